package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// draft is a descriptor that create or alter is changing. It owns its maps.
type draft struct {
	*call
	attributes, configuration schema.Attributes
	families                  map[string]*schema.Family
	splits                    [][]byte
}

func (c *call) newDraft(from *schema.Table) *draft {
	d := &draft{call: c, attributes: schema.Attributes{}, configuration: schema.Attributes{}, families: map[string]*schema.Family{}}
	maps.Copy(d.attributes, from.Attributes)
	maps.Copy(d.configuration, from.Configuration)
	for _, family := range from.Families {
		d.families[string(family.Name)] = family
	}
	return d
}

func (d *draft) table() *schema.Table {
	return schema.NewTable(d.tableName(0), d.attributes, d.configuration, slices.Collect(maps.Values(d.families))...)
}

// changes returns the arguments after the table's name. A family's name alone stands for {NAME => name}.
func (c *call) changes() (changes []options) {
	for _, given := range ruby.Flatten(c.Rest(1)...) {
		switch given.(type) {
		case nil:
		case *ruby.String:
			changes = append(changes, optionsOf(hashOf("NAME", given)))
		case *ruby.Hash:
			changes = append(changes, optionsOf(given))
		default:
			fail("%s of %.60s is not of Hash or String type", ruby.ToS(c.Send(given, "class", nil, nil)), ruby.Inspect(given))
		}
	}
	return changes
}

func (c *call) create() ruby.Value {
	d := c.newDraft(&schema.Table{})
	for _, o := range c.changes() {
		if o.has("NAME") {
			d.setFamily(o, true)
			continue
		}
		if method := o.text("METHOD"); method != "" && method != "table_att" {
			fail("table_att is currently the only supported method")
		}
		d.takeSplits(o)
		d.setTable(o, "An argument ignored (unknown or overridden): %s")
	}
	if len(d.families) == 0 {
		failWithHint(usage("create"), "Table must have at least one column family")
	}
	c.check(c.cluster.CreateTable(c.ctx, d.table(), d.splits))
	c.out.note("Created table %s", ruby.ToS(c.Arg(0)))
	return c.reference()
}

// setFamily adds a family, or changes the settings that are given. A name alone resets all of them.
func (d *draft) setFamily(o options, creating bool) {
	name := ruby.As[*ruby.String](o.take("NAME"), "a family's name in quotes").Text()
	d.check(schema.CheckFamilyName([]byte(name)))
	attributes, configuration := schema.FamilyDefaults(), schema.Attributes{}
	old := d.families[name]
	if old != nil && o.left.Len() > 0 {
		maps.Copy(attributes, old.Attributes)
		maps.Copy(configuration, old.Configuration)
	}
	if old != nil && creating {
		d.out.note("Family '%s' already exists, the old one will be replaced", name)
	}
	takeSettings(o, familySettings(), attributes)
	setPairs(attributes, o.take("METADATA"))
	setPairs(configuration, o.take("CONFIGURATION"))
	for _, key := range o.unread() {
		d.out.note("Unknown argument ignored for column family %s: %s", name, key)
	}
	d.families[name] = schema.NewFamily(name, attributes, configuration)
}

func (d *draft) setTable(o options, ignored string) {
	takeSettings(o, tableSettings(), d.attributes)
	setPairs(d.attributes, o.take("METADATA"))
	setPairs(d.attributes, o.take("CONFIGURATION")) // HBase 2 keeps a table's configuration among its attributes.
	for _, key := range o.unread() {
		if strings.Contains(strings.ToLower(key), "coprocessor") {
			d.addCoprocessor(o.take(key))
		} else {
			d.out.note(ignored, key)
		}
	}
}

// addCoprocessor takes "jar|class|priority|arguments", or a class's name.
func (d *draft) addCoprocessor(given ruby.Value) {
	const userPriority = 1<<30 - 1
	spec := strings.TrimSpace(ruby.As[*ruby.String](given, "a coprocessor as 'jar|class|priority|arguments'").Text())
	if !strings.Contains(spec, "|") {
		spec = fmt.Sprintf("|%s|%d|", spec, userPriority)
	}
	number := 1
	for d.attributes[fmt.Sprintf("coprocessor$%d", number)] != "" {
		number++
	}
	d.attributes[fmt.Sprintf("coprocessor$%d", number)] = spec
}

// setPairs copies a hash, or nil, into attributes. A value that is nil or empty removes its key.
func setPairs(into schema.Attributes, pairs ruby.Value) {
	for key, value := range optionsOf(pairs).left.All() {
		if into[ruby.ToS(key)] = ruby.ToS(value); ruby.ToS(value) == "" {
			delete(into, ruby.ToS(key))
		}
	}
}

func (c *call) alter(wait bool) {
	c.stateOr(cannotFind)
	changes := c.changes()
	if len(changes) == 0 {
		failWithHint(usage("alter"), "There should be at least one argument but the table name")
	}
	d, reopen := c.newDraft(c.descriptor()), true
	for _, o := range changes {
		reopen = o.flag("REOPEN_REGIONS", reopen)
		d.apply(o)
	}
	table := d.table()
	request := &pb.ModifyTableRequest{TableName: pb.FromTableName(table.Name), TableSchema: pb.FromTable(table), ReopenRegions: &reopen}
	// Even alter_async waits for the outcome, or a refused change would pass for a success.
	if c.check(c.cluster.RunProcedure(c.ctx, "ModifyTable", request, &pb.ModifyTableResponse{})); wait {
		c.out.layout("Updating all regions with the new schema...")
		c.alterStatus()
	}
}

func (d *draft) apply(o options) {
	const ignored = "Unknown argument ignored: %s"
	method := o.text("METHOD")
	if o.has("delete") {
		method = "delete"
		o.left.Set(ruby.NewString("NAME"), o.take("delete"))
	}
	switch method {
	case "", "table_att":
		if method == "" && o.has("NAME") {
			d.setFamily(o, false)
		} else {
			d.setTable(o, ignored)
		}
		return
	case "delete":
		for _, name := range o.names(method) {
			delete(d.families, name)
		}
	case "table_att_unset":
		d.unset(o.names(method), "attribute")
	case "table_conf_unset":
		d.unset(o.names(method), "configuration")
	case "table_remove_coprocessor":
		for _, class := range texts(o.take("CLASSNAME")) {
			maps.DeleteFunc(d.attributes, func(key, spec string) bool {
				return strings.HasPrefix(key, "coprocessor$") && strings.Contains(spec, "|"+class+"|")
			})
		}
	default:
		fail("Unknown method: %s", method)
	}
	for _, key := range o.unread() {
		d.out.note(ignored, key)
	}
}

func (o options) names(method string) []string {
	if !o.has("NAME") {
		fail("NAME parameter missing for %s method", method)
	}
	return texts(o.take("NAME"))
}

func (d *draft) unset(keys []string, kind string) {
	for _, key := range keys {
		if d.attributes[key]+d.configuration[key] == "" {
			fail("Could not find %s: %s", kind, key)
		}
		delete(d.attributes, key)
		delete(d.configuration, key)
	}
}
