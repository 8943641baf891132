package filter

import (
	"bytes"
	"errors"
	"slices"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// columnSeeker is the base of the filters that seek to a qualifier in the current family.
type columnSeeker struct {
	passive
	target []byte
	hint   cell.Key
}

func (f *columnSeeker) Hooks() Hooks { return TestsCells | hinting }

func (f *columnSeeker) Hint(at cell.Key) cell.Key {
	f.hint = cell.FirstOnColumn(f.hint[:0], at.Row(), at.Family(), f.target)
	return f.hint
}

// columnPrefixes is ColumnPrefixFilter and MultipleColumnPrefixFilter.
type columnPrefixes struct {
	columnSeeker
	// prefixes are sorted, and none starts with another.
	prefixes [][]byte
}

func newColumnPrefix(_ *decoder, m *filterpb.ColumnPrefixFilter) (Filter, error) {
	return &columnPrefixes{prefixes: [][]byte{m.Prefix}}, nil
}

func newColumnPrefixes(_ *decoder, m *filterpb.QualifiersFilter) (Filter, error) {
	slices.SortFunc(m.Qualifiers, bytes.Compare)
	var prefixes [][]byte
	for i, p := range m.Qualifiers {
		if i > 0 && bytes.Equal(p, m.Qualifiers[i-1]) {
			return nil, errors.New("its prefixes must be distinct")
		}
		if i == 0 || !bytes.HasPrefix(p, prefixes[len(prefixes)-1]) {
			prefixes = append(prefixes, p)
		}
	}
	if len(prefixes) == 0 {
		prefixes = [][]byte{nil}
	}
	return &columnPrefixes{prefixes: prefixes}, nil
}

func (f *columnPrefixes) Cell(c cell.KV) Code {
	qualifier := c.Qualifier()
	next, equal := slices.BinarySearchFunc(f.prefixes, qualifier, bytes.Compare)
	switch {
	case equal || next > 0 && bytes.HasPrefix(qualifier, f.prefixes[next-1]):
		return Include
	case next == len(f.prefixes):
		return NextRow
	default:
		f.target = f.prefixes[next]
		return Seek
	}
}

type columnRange struct {
	columnSeeker
	span span
}

func newColumnRange(_ *decoder, m *filterpb.Range) (Filter, error) {
	return &columnRange{columnSeeker{target: m.Start}, newSpan(m)}, nil
}

func (f *columnRange) Cell(c cell.KV) Code {
	switch qualifier := c.Qualifier(); {
	case f.span.startsAfter(qualifier):
		if bytes.Equal(qualifier, f.span.start) {
			return NextColumn
		}
		return Seek
	case f.span.endsBefore(qualifier):
		return NextRow
	default:
		return Include
	}
}

// columnPage is ColumnPaginationFilter. Its page starts at the target, or else after offset columns.
type columnPage struct {
	columnSeeker
	offset, end, seen int64
}

func newColumnPage(_ *decoder, m *filterpb.ColumnPaginationFilter) (Filter, error) {
	f := &columnPage{columnSeeker: columnSeeker{target: m.FirstColumn}}
	if m.FirstColumn == nil {
		f.offset = int64(m.GetOffset())
	}
	if f.offset < 0 || m.GetLimit() < 0 {
		return nil, errNegative
	}
	f.end = f.offset + int64(m.GetLimit())
	return f, nil
}

func (f *columnPage) Hooks() Hooks { return TestsCells | Resets }
func (f *columnPage) Reset()       { f.seen = 0 }

func (f *columnPage) Cell(c cell.KV) Code {
	if f.seen >= f.end {
		return NextRow
	}
	if f.seen == 0 && bytes.Compare(c.Qualifier(), f.target) < 0 {
		return Seek
	}
	if f.seen++; f.seen <= f.offset {
		return NextColumn
	}
	return IncludeAndNextColumn
}

// columnCount is ColumnCountGetFilter. In a scan it ends everything at the first row that is too wide.
type columnCount struct {
	passive
	limit, seen int64
}

func newColumnCount(_ *decoder, m *filterpb.ColumnCountGetFilter) (Filter, error) {
	if m.GetLimit() < 0 {
		return nil, errNegative
	}
	return &columnCount{limit: int64(m.GetLimit())}, nil
}

func (f *columnCount) Hooks() Hooks { return Finishes | TestsCells | Resets }
func (f *columnCount) Done() bool   { return f.seen > f.limit }
func (f *columnCount) Reset()       { f.seen = 0 }

func (f *columnCount) Cell(cell.KV) Code {
	if f.seen++; f.Done() {
		return NextColumn
	}
	return IncludeAndNextColumn
}

type firstKey struct {
	passive
	found bool
}

func newFirstKey(*decoder, *filterpb.Empty) (Filter, error) { return new(firstKey), nil }

func (f *firstKey) Hooks() Hooks { return TestsCells | Resets }
func (f *firstKey) Reset()       { f.found = false }

func (f *firstKey) Cell(cell.KV) Code {
	if f.found {
		return NextRow
	}
	f.found = true
	return Include
}

// upToQualifier is FirstKeyValueMatchingQualifiersFilter: a row's cells up to the first with one of the qualifiers.
type upToQualifier struct {
	firstKey
	sorted [][]byte
}

func newUpToQualifier(_ *decoder, m *filterpb.QualifiersFilter) (Filter, error) {
	slices.SortFunc(m.Qualifiers, bytes.Compare)
	return &upToQualifier{sorted: m.Qualifiers}, nil
}

func (f *upToQualifier) Cell(c cell.KV) Code {
	if f.found {
		return NextRow
	}
	_, f.found = slices.BinarySearchFunc(f.sorted, c.Qualifier(), bytes.Compare)
	return Include
}
