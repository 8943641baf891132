package rowfile

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/minkedb/minke/internal/cell"
)

const base64Suffix = "_base64"

// AppendJSON appends cells of one row as a line in the exact form, which a Reader turns into the same cells.
func AppendJSON(dst []byte, cells cell.Block) []byte {
	first, _ := cells.Cut()
	dst = append(appendMember(append(dst, '{'), "row", first.Row()), `,"cells":[`...)
	name := make([]byte, 0, 128)
	for c := range cells.All() {
		name = AppendColumnName(name[:0], c)
		dst = appendMember(append(dst, '{'), "column", name)
		dst = strconv.AppendInt(append(dst, `,"timestamp":`...), c.Timestamp(), 10)
		if ttl, ok := c.Tags().TTL(); ok {
			dst = strconv.AppendInt(append(dst, `,"ttl":`...), ttl, 10)
		}
		dst = append(appendMember(append(dst, ','), "value", c.Value()), "},"...)
	}
	return append(dst[:len(dst)-1], "]}\n"...)
}

// AppendColumnName appends a cell's FAMILY:QUALIFIER.
func AppendColumnName(dst []byte, c cell.KV) []byte {
	return append(append(append(dst, c.Family()...), ':'), c.Qualifier()...)
}

func appendMember(dst []byte, name string, value []byte) []byte {
	dst = append(append(dst, '"'), name...)
	if !slices.ContainsFunc(value, func(b byte) bool { return b < ' ' && b != '\t' && b != '\n' && b != '\r' }) {
		if quoted, err := jsontext.AppendQuote(append(dst, `":`...), value); err == nil {
			return quoted
		}
	}
	return append(base64.StdEncoding.AppendEncode(append(dst, base64Suffix+`":"`...), value), '"')
}

// Grid writes rows as TSV or CSV, with the newest version of each column. One goroutine uses it at a time.
type Grid struct {
	dialect Dialect
	names   []string
	places  map[string]int
	// listed means that the columns were chosen, so that others are left out without an error.
	listed bool

	fields  [][]byte
	filled  []bool
	scratch []byte
}

// NewGrid returns a writer of the named columns, each FAMILY:QUALIFIER, RowKey or TimestampKey.
// The last is the newest timestamp in the row. Unless the names are complete, other cells are left out.
func NewGrid(dialect Dialect, names []string, complete bool) *Grid {
	g := &Grid{dialect: dialect, names: names, places: map[string]int{}, listed: !complete}
	for i, name := range names {
		g.places[name] = i
	}
	g.fields, g.filled = make([][]byte, len(names)), make([]bool, len(names))
	return g
}

// AppendHeader appends the line that names the columns.
func (g *Grid) AppendHeader(dst []byte) ([]byte, error) {
	for i, name := range g.names {
		g.fields[i] = []byte(name)
	}
	return g.appendLine(dst, "the name of column")
}

// AppendRow appends the line of a whole row.
func (g *Grid) AppendRow(dst []byte, cells cell.Block) ([]byte, error) {
	clear(g.fields)
	clear(g.filled)
	first, _ := cells.Cut()
	newest := cell.Oldest
	for c := range cells.All() {
		g.scratch = AppendColumnName(g.scratch[:0], c)
		if at, ok := g.places[string(g.scratch)]; ok && !g.filled[at] {
			g.fields[at], g.filled[at], newest = c.Value(), true, max(newest, c.Timestamp())
		} else if !ok && !g.listed {
			return dst, fmt.Errorf("the column %s was added during the export; run it again, or give --columns", cell.Printable(g.scratch))
		}
	}
	if at, ok := g.places[RowKey]; ok {
		g.fields[at] = first.Row()
	}
	if at, ok := g.places[TimestampKey]; ok {
		g.fields[at] = strconv.AppendInt(nil, newest, 10)
	}
	dst, err := g.appendLine(dst, "column")
	if err != nil {
		err = fmt.Errorf("row %s: %w", cell.Printable(first.Row()), err)
	}
	return dst, err
}

func (g *Grid) appendLine(dst []byte, what string) ([]byte, error) {
	separator := g.dialect.separator()
	for i, field := range g.fields {
		if g.dialect.Escaped {
			g.scratch = appendEscaped(g.scratch[:0], field, separator)
			field = g.scratch
		}
		breaksLine := slices.ContainsFunc(field, func(b byte) bool { return b == separator || b == '\n' || b == '\r' })
		switch {
		case !utf8.Valid(field):
			return dst, fmt.Errorf("%s %s is not UTF-8 text; give --escaped, or --format jsonl", what, cell.Printable([]byte(g.names[i])))
		case g.dialect.Format == CSV:
			dst = appendCSV(dst, field, breaksLine, !g.dialect.Verbatim && looksLikeFormula(field))
		case breaksLine:
			return dst, fmt.Errorf("%s %s has a separator or a line break, which TSV cannot hold; give --escaped, or --format csv or jsonl", what, cell.Printable([]byte(g.names[i])))
		default:
			dst = append(dst, field...)
		}
		dst = append(dst, separator)
	}
	dst[len(dst)-1] = '\n'
	return dst, nil
}

func appendCSV(dst, field []byte, quote, guard bool) []byte {
	if len(field) == 0 || !quote && !guard && field[0] != ' ' && field[len(field)-1] != ' ' && bytes.IndexByte(field, '"') < 0 {
		return append(dst, field...)
	}
	if dst = append(dst, '"'); guard {
		dst = append(dst, '\'')
	}
	for _, b := range field {
		if dst = append(dst, b); b == '"' {
			dst = append(dst, '"')
		}
	}
	return append(dst, '"')
}
