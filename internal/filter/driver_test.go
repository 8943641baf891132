package filter_test

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
)

// table is sorted cells, written as row/qualifier@timestamp=value. Family f is implied, and so is timestamp 1.
type table []cell.KV

func parseTable(text string) table {
	var cells table
	for field := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(field, "=")
		key, stamp, _ := strings.Cut(key, "@")
		row, qualifier, _ := strings.Cut(key, "/")
		timestamp, _ := strconv.ParseInt(stamp, 10, 64)
		cells = append(cells, put([]byte(row), qualifier, max(timestamp, 1), value))
	}
	return cells
}

func put(row []byte, qualifier string, timestamp int64, value string) cell.KV {
	return cell.Append(nil, cell.Parts{
		Row: row, Family: []byte("f"), Qualifier: []byte(qualifier), Timestamp: timestamp, Type: cell.Put, Value: []byte(value),
	})
}

func (cells table) String() string {
	var fields []string
	for _, c := range cells {
		field := string(c.Row()) + "/" + string(c.Qualifier())
		if c.Timestamp() != 1 {
			field += "@" + strconv.FormatInt(c.Timestamp(), 10)
		}
		fields = append(fields, field+"="+string(c.Value()))
	}
	return strings.Join(fields, " ")
}

// driver reads a table through a filter by the Filter contract, and calls only the methods that have hooks.
type driver struct {
	*filter.Tree
	hooks    filter.Hooks
	reversed bool
	// ahead holds the cells still to come, in the scan's order.
	ahead table
	// visits counts the cells that the filter was shown.
	visits int
}

func run(t testing.TB, spec op.Filter, options filter.Options, cells table) (table, *driver) {
	t.Helper()
	tree, err := filter.New(spec, options)
	if err != nil {
		t.Fatal(err)
	}
	d := &driver{Tree: tree, hooks: tree.Hooks(), reversed: options.Reversed, ahead: slices.Clone(cells)}
	if d.reversed {
		slices.SortStableFunc(d.ahead, func(a, b cell.KV) int { return bytes.Compare(b.Row(), a.Row()) })
	}
	var out table
	for len(d.ahead) > 0 && !d.done() {
		out = slices.AppendSeq(out, d.row().All())
		if d.hooks.Has(filter.Resets) {
			d.Reset()
		}
	}
	return out, d
}

func (d *driver) done() bool { return d.hooks.Has(filter.Finishes) && d.Done() }

func (d *driver) skipWhile(behind func(cell.KV) bool) {
	for d.ahead = d.ahead[1:]; len(d.ahead) > 0 && behind(d.ahead[0]); {
		d.ahead = d.ahead[1:]
	}
}

func (d *driver) row() (row cell.Block) {
	key := d.ahead[0].Row()
	inRow := func(c cell.KV) bool { return bytes.Equal(c.Row(), key) }
	if d.hooks.Has(filter.TestsKey) && d.RejectsKey(key) {
		d.skipWhile(inRow)
		return nil
	}
	for len(d.ahead) > 0 && inRow(d.ahead[0]) && !d.done() {
		c, code := d.ahead[0], filter.Include
		if d.visits++; d.hooks.Has(filter.TestsCells) {
			code = d.Cell(c)
		}
		if code.Includes() && d.hooks.Has(filter.Transforms) {
			row = row.Add(d.Transform(c))
		} else if code.Includes() {
			row = row.Add(c)
		}
		d.skipWhile(d.behind(c, code))
	}
	if d.hooks.Has(filter.Trims) {
		row = d.Trim(row)
	}
	if len(row) > 0 && d.hooks.Has(filter.TestsRow) && d.RejectsRow() {
		return nil
	}
	return row
}

// behind returns the test for the cells that a code passes over.
func (d *driver) behind(at cell.KV, code filter.Code) func(cell.KV) bool {
	var hint cell.Key
	if code == filter.Seek {
		hint = d.Hint(at.Key())
	}
	return func(c cell.KV) bool {
		switch {
		case hint != nil && d.reversed:
			return bytes.Compare(c.Row(), hint.Row()) > 0
		case hint != nil:
			return cell.Compare(c.Key(), hint) < 0
		case code|filter.Skip == filter.NextRow:
			return bytes.Equal(c.Row(), at.Row())
		default:
			return code|filter.Skip == filter.NextColumn && bytes.Equal(c.Key().Column(), at.Key().Column())
		}
	}
}

func object(t testing.TB, class string, args ...any) *filter.Object {
	t.Helper()
	o, err := filter.Construct(class, args...)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// specOf takes text in the filter language, or an object.
func specOf(t testing.TB, given any) (spec op.Filter) {
	t.Helper()
	var err error
	if text, isText := given.(string); isText {
		spec, err = filter.Parse([]byte(text))
	} else {
		spec, err = given.(*filter.Object).Filter()
	}
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

const equal = filter.Constant("EQUAL")
