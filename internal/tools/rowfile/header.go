package rowfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// takeHeader reports whether the current record names the columns, and learns from it if it is the first.
func (d *delimited) takeHeader() (isHeader bool, err error) {
	switch {
	case d.width == 0 && d.columns == nil:
		return true, d.learnColumns()
	case d.width == 0:
		if isHeader, err = d.startsWithHeader(); isHeader {
			d.keepHeader()
		}
		if d.width = len(d.columns); d.blankFrom(d.width) {
			d.width = max(d.width, len(d.fields))
		}
	case d.header != nil:
		isHeader = slices.EqualFunc(d.fields, d.header, func(field []byte, name string) bool { return string(bytes.TrimSpace(field)) == name })
	case d.options.Header == nil && d.repeatsNames() && isName(d.key(), usualKeys...):
		err = errors.New("the column names are here, so the lines above are not data; pass over them with --skip-lines")
	}
	if isHeader {
		d.Skipped.Headers++
	}
	return isHeader, err
}

func (d *delimited) keepHeader() {
	d.Header = bytes.Clone(d.lines.Bytes())
	// A header typed as "a, b, c" shows that the spaces belong to the separator.
	spaced := len(d.fields) > 1 && !slices.ContainsFunc(d.fields[1:], func(field []byte) bool { return !bytes.HasPrefix(field, []byte(" ")) })
	if d.fault == nil && spaced || errors.Is(d.fault, errSpacedQuote) {
		d.trim = true
		_, _, _ = d.split(d.Header, true) // It never fails.
	}
	for _, field := range d.fields {
		d.header = append(d.header, string(bytes.TrimSpace(field)))
	}
}

func (d *delimited) learnColumns() error {
	if d.keepHeader(); d.fault != nil {
		return d.fault
	}
	d.width = len(d.fields)
	var names []string
	for _, name := range d.header {
		names = append(names, d.unescapedName(string(d.unguarded([]byte(name)))))
	}
	key, err := findKey(names, d.options.Key)
	if err == nil {
		d.columns, err = namer{table: d.row.table, key: key, family: d.options.Family}.columns(names)
	}
	if err != nil {
		return fmt.Errorf("%w. This line was read as the header: give --columns if there is none, or --skip-lines if it comes after a title", err)
	}
	return nil
}

// startsWithHeader judges the first record against the list of columns. In doubt it fails.
func (d *delimited) startsWithHeader() (bool, error) {
	if d.options.Header != nil {
		return *d.options.Header, nil
	}
	keyIsData := bytes.ContainsAny(d.key(), "0123456789")
	if !keyIsData && d.repeatsNames() && d.blankFrom(len(d.columns)) || d.followHeader() {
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
	switch {
	case names == values || !keyIsData && names > 0 && (2*names >= values || isName(d.key(), usualKeys...)) || isName(d.key(), RowKey, "id", "rowkey"):
		return false, errors.New("the line looks like a header, but is not quite the names in --columns; " +
			"check them, then give --header to skip it or --no-header to load it")
	case len(d.fields) > 2 && d.blankFrom(1) && (!keyIsData || bytes.ContainsRune(d.fields[0], ' ')):
		return false, errors.New("the line has no values, like a title; pass over it with --skip-lines, or load it with --no-header")
	}
	return false, nil
}

// followHeader takes the order of the columns from a record that names every one of them, and ignores its other fields.
func (d *delimited) followHeader() bool {
	placed := make([]column, len(d.fields))
	for i := range placed {
		placed[i].role = ignoredRole
	}
	for _, c := range d.columns {
		named := func(field []byte) bool { return c.isNamedBy(field) || c.role == keyRole && isName(field, usualKeys...) }
		at := slices.IndexFunc(d.fields, named)
		if at < 0 || placed[at].role != ignoredRole || slices.ContainsFunc(d.fields[at+1:], named) {
			return false
		}
		placed[at] = c
	}
	d.columns = placed
	note := "the order of the columns is taken from the header"
	for i, c := range placed {
		if c.role == ignoredRole {
			note += fmt.Sprintf("; %.40q is not in --columns, and is left out", d.fields[i])
		}
	}
	d.note(d.line, note)
	return true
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
