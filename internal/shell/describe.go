package shell

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// The keys that describe shows by themselves, in HBase's order. It shows the others under METADATA.
const (
	familyKeys = `ENCRYPTION INDEX_BLOCK_ENCODING MOB_THRESHOLD VERSIONS KEEP_DELETED_CELLS DATA_BLOCK_ENCODING TTL MIN_VERSIONS ENCRYPTION_KEY
		REPLICATION_SCOPE BLOOMFILTER IN_MEMORY IS_MOB COMPRESSION BLOCKCACHE BLOCKSIZE MOB_COMPACT_PARTITION_POLICY`
	tableKeys = "DURABILITY ERASURE_CODING_POLICY IS_META MAX_FILESIZE MEMSTORE_FLUSHSIZE PRIORITY READONLY REGION_REPLICATION"
)

func (c *call) describe() {
	state := "DISABLED"
	if c.stateOr(doesNotExist) == pb.TableState_ENABLED {
		state = "ENABLED"
	}
	table, name := c.descriptor().WithDefaults(), ruby.ToS(c.Arg(0))
	c.out.layout("Table " + name + " is " + state)
	c.out.layout(name + describeAttributes(table))
	c.out.record("table", table.Name.String(), "state", state, "attributes", asHash(table.Attributes), "configuration", asHash(table.Configuration))
	c.out.layout("COLUMN FAMILIES DESCRIPTION")
	for _, family := range table.Families {
		c.out.record("family", cell.Printable(family.Name), "attributes", asHash(family.Attributes), "configuration", asHash(family.Configuration))
		c.out.layout(describeFamily(family) + "\n")
	}
	c.out.footer(len(table.Families))
}

func asHash(attributes schema.Attributes) *ruby.Hash {
	hash := &ruby.Hash{}
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		hash.Set(ruby.NewString(key), ruby.NewString(cell.Printable([]byte(attributes[key]))))
	}
	return hash
}

// takePairs removes the keys from the attributes, and returns KEY => 'value' for each that was there.
func takePairs(attributes schema.Attributes, keys []string, quote string) (pairs []string) {
	for _, key := range keys {
		if value, ok := attributes[key]; ok {
			pairs = append(pairs, fmt.Sprintf("%s => '%s'", quote+key+quote, cell.Printable([]byte(value))))
			delete(attributes, key)
		}
	}
	return pairs
}

// nested returns NAME => {'key' => 'value', ...}, or nothing if there are no attributes.
func nested(name string, attributes schema.Attributes) []string {
	if len(attributes) == 0 {
		return nil
	}
	return []string{name + " => {" + strings.Join(takePairs(maps.Clone(attributes), slices.Sorted(maps.Keys(attributes)), "'"), ", ") + "}"}
}

func describeAttributes(table *schema.Table) string {
	attributes, keys := maps.Clone(table.Attributes), strings.Fields(tableKeys)
	for key, unremarkable := range map[string]string{"IS_META": "false", "hbase.store.file-tracker.impl": "DEFAULT"} {
		if attributes[key] == unremarkable {
			delete(attributes, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		if strings.HasPrefix(key, "coprocessor$") {
			keys = append(keys, key)
		}
	}
	pairs := takePairs(attributes, keys, "")
	if pairs = slices.Concat(pairs, nested("METADATA", attributes), nested("CONFIGURATION", table.Configuration)); len(pairs) == 0 {
		return ""
	}
	return ", {TABLE_ATTRIBUTES => {" + strings.Join(pairs, ", ") + "}}"
}

func describeFamily(family *schema.Family) string {
	attributes := maps.Clone(family.Attributes)
	if seconds, err := strconv.ParseInt(attributes["TTL"], 10, 64); err == nil {
		attributes["TTL"] = describeTTL(seconds)
	}
	if attributes["INDEX_BLOCK_ENCODING"] == "NONE" {
		delete(attributes, "INDEX_BLOCK_ENCODING")
	}
	pairs := append([]string{"NAME => '" + string(family.Name) + "'"}, takePairs(attributes, strings.Fields(familyKeys), "")...)
	return "{" + strings.Join(slices.Concat(pairs, nested("METADATA", attributes), nested("CONFIGURATION", family.Configuration)), ", ") + "}"
}

func describeTTL(seconds int64) string {
	counted := func(n int64, name string, plural bool) string {
		if plural {
			name += "S"
		}
		return fmt.Sprintf("%d %s", n, name)
	}
	switch {
	case seconds == forever:
		return "FOREVER"
	case seconds < 60:
		return counted(seconds, "SECOND", seconds != 1)
	}
	var parts []string
	left := seconds
	for _, u := range timeUnits {
		n := left / u.size
		plural := n != 1
		if u.size == 1 {
			plural = seconds/60%60 != 1 // HBase goes by the minutes.
		}
		if left %= u.size; n > 0 {
			parts = append(parts, counted(n, u.name, plural))
		}
	}
	return fmt.Sprintf("%d SECONDS (%s)", seconds, strings.Join(parts, " "))
}
