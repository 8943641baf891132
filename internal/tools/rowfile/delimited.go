package rowfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/minkedb/minke/internal/cell"
)

// delimited makes rows of the records of TSV and CSV.
type delimited struct {
	*Reader
	columns []column
	// width is the number of fields in the first record, or zero before it. Those past the columns are empty.
	width int
	// header is the fields of the line that named the columns, if there was one.
	header   []string
	sawShort bool
	scratch  []byte
}

func newDelimited(r *Reader) (d *delimited, err error) {
	d = &delimited{Reader: r}
	o := &r.options
	if len(o.Columns) == 0 {
		if o.Header != nil && !*o.Header {
			return d, errors.New("a file without a header needs --columns")
		}
		return d, nil
	}
	names := make([]string, len(o.Columns))
	for i, name := range o.Columns {
		names[i] = d.unescapedName(strings.TrimSpace(name))
	}
	key := cmp.Or(o.Key, RowKey)
	if !slices.Contains(names, key) {
		return d, fmt.Errorf("--columns must have %s, as in %s,f:a,f:b", key, key)
	}
	if d.columns, err = (namer{table: r.row.table, key: key, family: o.Family, listed: true}).columns(names); err != nil {
		err = fmt.Errorf("--columns: %w", err)
	}
	return d, err
}

func (d *delimited) unescapedName(text string) string {
	if d.options.Escaped {
		return string(cell.AppendUnescaped(nil, []byte(text)))
	}
	return text
}

func (d *delimited) parse() (isData bool, err error) {
	if isHeader, err := d.takeHeader(); err != nil {
		return false, fatal{err}
	} else if isHeader {
		return false, nil
	}
	if err := d.checkShape(); err != nil {
		return false, err
	}
	return true, d.build()
}

func (d *delimited) key() []byte {
	if at := slices.IndexFunc(d.columns, func(c column) bool { return c.role == keyRole }); at < len(d.fields) {
		return d.fields[at]
	}
	return nil
}

func (d *delimited) blankFrom(index int) bool {
	return !slices.ContainsFunc(d.fields[min(index, len(d.fields)):], func(field []byte) bool { return len(field) > 0 })
}

// checkShape allows empty fields past the columns only as the first line had them: elsewhere they
// may be the sign of a stray separator. As in ImportTsv, a line of TSV may leave out its last values.
func (d *delimited) checkShape() error {
	got, want := len(d.fields), len(d.columns)
	switch {
	case d.fault != nil:
		return d.fault
	case got == want || got > want && got == d.width && d.blankFrom(want):
		return nil
	case got == 1:
		return fmt.Errorf("there is no separator %q in the line, and %d fields are expected", d.separator, want)
	case got > want && d.quoted:
		return fmt.Errorf("%d fields where %d are expected; a value with %q in it must be in quotes", got, want, d.separator)
	case got < want && !slices.ContainsFunc(d.columns[got:], func(c column) bool { return !d.mayOmit(c) }):
		if !d.sawShort && d.columns[got].role == valueRole {
			d.sawShort = true
			d.note(d.line, fmt.Sprintf("this is the first line with fewer than %d fields; the missing values are not stored", want))
		}
		return nil
	}
	return fmt.Errorf("%d fields where %d are expected", got, want)
}

func (d *delimited) mayOmit(c column) bool {
	return c.role == unnamedRole || !d.quoted && len(d.options.Columns) > 0 && (c.role == valueRole || c.role == ignoredRole)
}

func (d *delimited) unguarded(field []byte) []byte {
	if len(field) > 0 && field[0] == '\'' && d.options.Format == CSV && !d.options.Verbatim && looksLikeFormula(field) {
		return field[1:]
	}
	return field
}

func (d *delimited) build() error {
	fields := d.fields[:min(len(d.fields), len(d.columns))]
	d.row.start(d.options.Timestamp)
	d.scratch = d.scratch[:0]
	for i := range fields {
		if fields[i] = d.unguarded(fields[i]); d.options.Escaped {
			start := len(d.scratch)
			d.scratch = cell.AppendUnescaped(d.scratch, fields[i])
			fields[i] = d.scratch[start:]
		}
		if err := d.row.set(&d.columns[i], fields[i]); err != nil {
			return err
		}
	}
	if err := d.row.checkKey(); err != nil {
		return err
	}
	for i, field := range fields {
		if c := &d.columns[i]; c.role == valueRole {
			if err := d.row.add(c.family, c.qualifier, field); err != nil {
				return err
			}
		}
	}
	return nil
}
