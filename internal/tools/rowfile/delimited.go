package rowfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// delimited makes rows of the records of TSV and CSV.
type delimited struct {
	*Reader
	columns []column
	// width is the number of fields in the first record, or zero before it. Those past the columns are empty.
	width int
	// header is the fields of the line that named the columns, if there was one.
	header  []string
	scratch []byte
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
	key := RowKey
	if o.Key != "" {
		key = o.Key
	}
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
		return string(AppendUnescaped(nil, []byte(text)))
	}
	return text
}

func (d *delimited) parse() (isData bool, err error) {
	if d.width == 0 {
		if isHeader, err := d.readFirst(); err != nil {
			return false, fatal{err}
		} else if isHeader {
			d.Header = bytes.Clone(d.lines.Bytes())
			return false, nil
		}
	} else if d.header != nil && slices.EqualFunc(d.fields, d.header, func(field []byte, name string) bool { return string(bytes.TrimSpace(field)) == name }) {
		d.Skipped.Headers++
		return false, nil
	} else if d.header == nil && d.repeatsNames() && isName(d.key(), usualKeys...) {
		return false, fatal{errors.New("the column names are here, so the lines above are not data; pass over them with --skip-lines")}
	}
	if err := d.checkShape(); err != nil {
		return false, err
	}
	return true, d.build()
}

func isName(field []byte, names ...string) bool {
	field = bytes.TrimSpace(field)
	for _, name := range names {
		if strings.EqualFold(string(field), name) {
			return true
		}
	}
	return false
}

// readFirst settles whether the first record is a header and, if there is no list of columns, takes them from it.
func (d *delimited) readFirst() (isHeader bool, err error) {
	if isHeader, err = d.startsWithHeader(); !isHeader || err != nil {
		if len(d.fields) <= len(d.columns) || d.blankFrom(len(d.columns)) {
			d.width = len(d.fields)
		}
		d.width = max(d.width, len(d.columns))
		return false, err
	}
	// A header typed as "a, b, c" shows that the spaces belong to the separator.
	if !slices.ContainsFunc(d.fields[1:], func(field []byte) bool { return !bytes.HasPrefix(field, []byte(" ")) }) && len(d.fields) > 1 || errors.Is(d.fault, errSpacedQuote) {
		d.trim = true
		_, _, _ = d.split(d.lines.Bytes(), true)
	}
	if d.fault != nil && d.columns == nil {
		return false, d.fault
	}
	var names []string
	for _, field := range d.fields {
		d.header = append(d.header, string(bytes.TrimSpace(field)))
		names = append(names, d.unescapedName(string(bytes.TrimSpace(d.unguarded(field)))))
	}
	if d.columns != nil {
		if d.Skipped.Headers++; d.blankFrom(len(d.columns)) {
			d.width = len(d.fields)
		}
		d.width = max(d.width, len(d.columns))
		return true, nil
	}
	d.width = len(d.fields)
	key, err := findKey(names, d.options.Key)
	if err == nil {
		d.columns, err = namer{table: d.row.table, key: key, family: d.options.Family}.columns(names)
	}
	if err != nil {
		err = fmt.Errorf("%w. This line was read as the header: give --columns if there is none, or --skip-lines if it comes after a title", err)
	}
	return true, err
}

func (d *delimited) startsWithHeader() (bool, error) {
	if d.columns == nil || d.options.Header != nil {
		return d.columns == nil || *d.options.Header, nil
	}
	keyIsData := bytes.ContainsAny(d.key(), "0123456789")
	if d.repeatsNames() && !keyIsData {
		return true, nil
	}
	names, values := 0, 0
	for _, c := range d.columns {
		if c.role == valueRole {
			if values++; slices.ContainsFunc(d.fields, c.isNamedBy) {
				names++
			}
		}
	}
	if names == values || !keyIsData && (2*names >= values || isName(d.key(), usualKeys...)) {
		return false, errors.New("the line looks like a header, but is not quite the names in --columns; " +
			"check their order, then give --header to skip it or --no-header to load it")
	}
	return false, nil
}

func (c column) isNamedBy(field []byte) bool {
	return isName(field, c.name) || len(c.qualifier) > 0 && bytes.EqualFold(bytes.TrimSpace(field), c.qualifier)
}

// repeatsNames reports whether every value in the record is its column's name.
func (d *delimited) repeatsNames() bool {
	for i := range d.columns {
		if c := &d.columns[i]; c.role == valueRole && (i >= len(d.fields) || !c.isNamedBy(d.fields[i])) {
			return false
		}
	}
	return true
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
			d.scratch = AppendUnescaped(d.scratch, fields[i])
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
