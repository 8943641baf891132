package rowfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/schema"
)

// role is what a field is for.
type role uint8

const (
	valueRole role = iota
	keyRole
	timestampRole
	ttlRole
	ignoredRole
	// unnamedRole is a field that must be empty, as after a trailing separator.
	unnamedRole
)

type column struct {
	name              string
	role              role
	family, qualifier []byte
}

// usualKeys are the names that mark the row key without being asked to.
var usualKeys = []string{RowKey, "row", "rowkey", "row_key", "row key", "key", "id"}

// findKey returns which of the names in a file is the row key's.
func findKey(names []string, wanted string) (string, error) {
	if exact := cmp.Or(wanted, RowKey); slices.Contains(names, exact) {
		return exact, nil
	}
	candidates := usualKeys
	if wanted != "" {
		candidates = []string{wanted}
	}
	switch found := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isName([]byte(name), candidates...) }); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return "", fmt.Errorf("each of %s could be the row key; choose one with --key", listed(found))
	case wanted != "":
		return "", fmt.Errorf("no column is named %q; the names are %s", wanted, listed(names))
	}
	bare := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == "" || name == TimestampKey || name == TTLKey || strings.Contains(name, ":")
	})
	if len(bare) == 1 && slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, ":") }) {
		return bare[0], nil
	}
	return "", fmt.Errorf("none of the names %s is %s, row, key or id; name the row key's column with --key", listed(names), RowKey)
}

func listed(names []string) string {
	const most = 8
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(names) > most {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}

// namer turns names into columns of a table.
type namer struct {
	table *schema.Table
	// key is the name of the row key's field, and family is for names without one.
	key, family string
	// listed is set for ImportTsv's list, where a name without a colon is a family's.
	listed bool
}

func (n namer) column(name string) (column, error) {
	c := column{name: name}
	switch name {
	case n.key:
		c.role = keyRole
	case TimestampKey:
		c.role = timestampRole
	case TTLKey:
		c.role = ttlRole
	case Ignored:
		c.role = ignoredRole
	case "":
		c.role = unnamedRole
	case "HBASE_ATTRIBUTES_KEY", "HBASE_CELL_VISIBILITY":
		return c, fmt.Errorf("%s is not supported; put %s in its place to ignore the field", name, Ignored)
	}
	if c.role != valueRole {
		return c, nil
	}
	family, qualifier, hasFamily := strings.Cut(name, ":")
	switch {
	case hasFamily && (n.family == "" || n.table.Family([]byte(family)) != nil):
	case n.family != "":
		family, qualifier = n.family, name
	case n.listed:
	case len(n.table.Families) == 1:
		family, qualifier = string(n.table.Families[0].Name), name
	default:
		return c, fmt.Errorf("the column %q has no family: write it as FAMILY:%s, or give --family", name, name)
	}
	c.family, c.qualifier = []byte(family), []byte(qualifier)
	return c, CheckFamily(n.table, c.family)
}

func (n namer) columns(names []string) (columns []column, err error) {
	seen := map[string]bool{}
	for _, name := range names {
		c, err := n.column(name)
		if err != nil {
			return nil, err
		}
		identity := fmt.Sprintf("%d %s:%s", c.role, c.family, c.qualifier)
		if seen[identity] && c.role < ignoredRole {
			return nil, fmt.Errorf("the column %q is named twice", name)
		}
		seen[identity], columns = true, append(columns, c)
	}
	if !slices.ContainsFunc(columns, func(c column) bool { return c.role == valueRole }) {
		return nil, fmt.Errorf("there is no column to load beside %s", listed(names))
	}
	return columns, nil
}

// CheckFamily returns an error, which lists the table's families, if it lacks this one.
func CheckFamily(table *schema.Table, family []byte) error {
	if table.Family(family) != nil {
		return nil
	}
	var names []string
	for _, f := range table.Families {
		names = append(names, string(f.Name))
	}
	return fmt.Errorf("table %s has no column family %.60q; it has %s", table.Name, family, listed(names))
}

// builder makes the cells of one row, and checks them as the server would.
type builder struct {
	table     *schema.Table
	skipEmpty bool

	cells cell.Block
	// next holds what the row's cells share.
	next cell.Parts
}

func (b *builder) start(timestamp int64) {
	b.next = cell.Parts{Timestamp: timestamp, Type: cell.Put, Tags: b.next.Tags[:0]}
}

// set takes a field that is not a value. All of them come before any add.
func (b *builder) set(c *column, field []byte) error {
	switch c.role {
	case keyRole:
		b.next.Row = field
	case timestampRole:
		timestamp, err := strconv.ParseInt(string(bytes.TrimSpace(field)), 10, 64)
		if err != nil || timestamp < 0 || timestamp == cell.Latest {
			return fmt.Errorf("the timestamp %.40q is not a whole number of milliseconds since 1970", field)
		}
		b.next.Timestamp = timestamp
	case ttlRole:
		ttl, err := strconv.ParseInt(string(bytes.TrimSpace(field)), 10, 64)
		if len(field) > 0 && (err != nil || ttl < 0) {
			return fmt.Errorf("the TTL %.40q is not a whole number of milliseconds", field)
		}
		if ttl > 0 {
			b.next.Tags = b.next.Tags[:0].Add(cell.TagTTL, binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(ttl)))
		}
	case unnamedRole:
		if len(bytes.TrimSpace(field)) > 0 {
			return fmt.Errorf("the value %.40q is in a column without a name", field)
		}
	}
	return nil
}

func (b *builder) checkKey() error {
	switch size := len(b.next.Row); {
	case size == 0:
		return errors.New("the row key is missing or empty")
	case size > cell.MaxRowLength:
		return fmt.Errorf("the row key has %d bytes, and the limit is %d", size, cell.MaxRowLength)
	}
	return nil
}

func (b *builder) add(family, qualifier, value []byte) error {
	if b.skipEmpty && len(value) == 0 {
		return nil
	}
	b.next.Family, b.next.Qualifier, b.next.Value = family, qualifier, value
	before := len(b.cells)
	b.cells = b.cells.AddParts(b.next)
	if size, limit := len(b.cells)-before, b.table.MaxCellSize; limit > 0 && size > limit {
		return fmt.Errorf("the cell in %s:%.60s has %d bytes, and the table's limit is %d", family, cell.Printable(qualifier), size, limit)
	}
	if len(b.cells) > maxRowBytes {
		return fmt.Errorf("the line's cells take over %d MiB; spread them over several lines", maxRowBytes>>20)
	}
	return nil
}

// maxRowBytes keeps a line's cells, each of which repeats the row key, within one request.
const maxRowBytes = 2 * MaxLine
