package model

import (
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/pb/restpb"
	"github.com/minkedb/minke/internal/schema"
)

const (
	nameMember     = "name"
	familiesMember = "ColumnSchema"
)

// descriptor is a table or a family in JSON or XML. Its name is among its attributes.
type descriptor struct {
	XMLName    xml.Name
	Attributes []xml.Attr   `xml:",any,attr"`
	Families   []descriptor `xml:"ColumnSchema"`
}

func (d *descriptor) add(name, value string) {
	d.Attributes = append(d.Attributes, xml.Attr{Name: xml.Name{Local: name}, Value: value})
}

func (d *descriptor) split() (name string, attributes schema.Attributes) {
	attributes = schema.Attributes{}
	for _, a := range d.Attributes {
		switch {
		case a.Name.Local == nameMember:
			name = a.Value
		case a.Value != "" && a.Name.Space == "" && a.Name.Local != "xmlns":
			attributes[a.Name.Local] = a.Value
		}
	}
	return name, attributes
}

// ReadSchema decodes the descriptor of a table. A name in the body has no effect.
func ReadSchema(format Format, body []byte, name schema.TableName) (table *schema.Table, err error) {
	var d descriptor
	switch format {
	case JSON:
		err = d.fromJSON(body, true)
	case XML:
		if err = decodeXML(body, &d); err == nil && d.XMLName.Local != "TableSchema" {
			err = fmt.Errorf("expected <TableSchema>, not <%.100s>", d.XMLName.Local)
		}
	default:
		err = d.fromProtobuf(body)
	}
	if err != nil {
		return nil, err
	}
	var families []*schema.Family
	for _, family := range d.Families {
		name, attributes := family.split()
		if err := schema.CheckFamilyName([]byte(name)); err != nil {
			return nil, err
		}
		families = append(families, schema.NewFamily(name, attributes, nil))
	}
	_, attributes := d.split()
	return schema.NewTable(name, attributes, nil, families...), nil
}

func (d *descriptor) fromJSON(body []byte, isTable bool) error {
	var members map[string]jsontext.Value
	if err := decodeJSON(body, &members); err != nil {
		return err
	}
	var families []jsontext.Value
	for name, value := range members {
		var text scalar
		into := any(&text)
		if isTable && name == familiesMember {
			into = &families
		}
		if err := decodeJSON(value, into); err != nil {
			return fmt.Errorf("in %.100q: %w", name, err)
		}
		d.add(name, string(text))
	}
	d.Families = make([]descriptor, len(families))
	for i, family := range families {
		if err := d.Families[i].fromJSON(family, false); err != nil {
			return err
		}
	}
	return nil
}

func (d *descriptor) fromProtobuf(body []byte) error {
	var m restpb.TableSchema
	err := proto.Unmarshal(body, &m)
	d.addAll(m.Attributes)
	addIfSet(d, "READONLY", m.ReadOnly)
	d.Families = make([]descriptor, len(m.Families))
	for i, given := range m.Families {
		family := &d.Families[i]
		family.addAll(given.Attributes)
		family.add(nameMember, given.GetName())
		addIfSet(family, "TTL", given.Ttl)
		addIfSet(family, "VERSIONS", given.MaxVersions)
		addIfSet(family, "COMPRESSION", given.Compression)
	}
	return err
}

func (d *descriptor) addAll(attributes []*restpb.Attribute) {
	for _, a := range attributes {
		d.add(a.GetName(), a.GetValue())
	}
}

func addIfSet[T any](d *descriptor, name string, value *T) {
	if value != nil {
		d.add(name, fmt.Sprint(*value))
	}
}

// described is attributes in each format, sorted by name.
type described struct {
	members  object
	text     string
	messages []*restpb.Attribute
}

func describe(attributes schema.Attributes) (d described) {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		d.members = append(d.members, member{key, attributes[key]})
		d.messages = append(d.messages, &restpb.Attribute{Name: &key, Value: new(attributes[key])})
		fmt.Fprintf(&text, ", %s => '%s'", key, attributes[key])
	}
	d.text = text.String()
	return d
}

// flatten merges attributes and configuration, without the keys that would pass for the descriptor's own members.
func flatten(layers ...schema.Attributes) schema.Attributes {
	all := schema.Attributes{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	delete(all, nameMember)
	delete(all, familiesMember)
	return all
}

// Schema describes a table.
func Schema(table *schema.Table) Document {
	name := table.Name.String()
	all := flatten(schema.Attributes{"IS_META": strconv.FormatBool(table.Name == schema.MetaTable)}, table.Attributes, table.Configuration)
	own := describe(all)
	message := &restpb.TableSchema{Name: &name, Attributes: own.messages}
	if all["READONLY"] != "" {
		message.ReadOnly = &table.ReadOnly
	}
	var families []any
	var texts []string
	for _, family := range table.Families {
		name, all := string(family.Name), flatten(schema.FamilyDefaults(), family.Attributes, family.Configuration)
		d := describe(all)
		ttl, _ := strconv.ParseInt(all["TTL"], 10, 32) // The master has checked it.
		families = append(families, append(object{{nameMember, name}}, d.members...))
		texts = append(texts, fmt.Sprintf("{ NAME => '%s'%s }", name, d.text))
		message.Families = append(message.Families, &restpb.FamilySchema{
			Name: &name, Attributes: d.messages, Ttl: new(int32(ttl)), MaxVersions: new(int32(family.MaxVersions)), Compression: new(all["COMPRESSION"]),
		})
	}
	text := fmt.Sprintf("{ NAME=> '%s'%s, COLUMNS => [ %s ] }", name, own.text, strings.Join(texts, ", "))
	return Document{"TableSchema", append(object{{nameMember, name}, {familiesMember, families}}, own.members...), text, message}
}

// Namespace describes a namespace.
func Namespace(name string, properties schema.Attributes) Document {
	d := describe(properties)
	members := object{{"properties", nil}}
	if len(properties) > 0 {
		members[0].value = entries(d.members)
	}
	return Document{"NamespaceProperties", members, fmt.Sprintf("{NAME => '%s'%s}", name, d.text), &restpb.NamespaceProperties{Properties: d.messages}}
}

// ReadNamespace decodes the properties of a namespace. An empty body has none.
func ReadNamespace(format Format, body []byte) (properties schema.Attributes, err error) {
	var given struct {
		XMLName    xml.Name          `json:"-" xml:"NamespaceProperties"`
		Properties map[string]scalar `json:"properties" xml:"-"`
		Entries    []struct {
			Key   string `xml:"key"`
			Value string `xml:"value"`
		} `json:"-" xml:"properties>entry"`
	}
	var message restpb.NamespaceProperties
	switch {
	case len(body) == 0:
	case format == JSON:
		err = decodeJSON(body, &given)
	case format == XML:
		err = decodeXML(body, &given)
	default:
		err = proto.Unmarshal(body, &message)
	}
	properties = schema.Attributes{}
	for key, value := range given.Properties {
		properties[key] = string(value)
	}
	for _, entry := range given.Entries {
		properties[entry.Key] = entry.Value
	}
	for _, property := range message.Properties {
		properties[property.GetName()] = property.GetValue()
	}
	return properties, err
}
