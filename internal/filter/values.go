package filter

import (
	"bytes"
	"errors"
	"slices"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// column is the base of the filters that test the value of one column.
type column struct {
	passive
	family, qualifier []byte
	test              comparison
}

func (f *column) holds(c cell.KV) bool {
	key := c.Key()
	return bytes.Equal(key.Qualifier(), f.qualifier) && bytes.Equal(key.Family(), f.family)
}

// columnValue is ColumnValueFilter: only the column's matching cells pass.
type columnValue struct {
	column
	found bool
}

func newColumnValue(d *decoder, m *filterpb.ColumnValueFilter) (Filter, error) {
	test, err := d.comparison(m.GetOperator(), m.Comparator)
	return &columnValue{column: column{family: m.Family, qualifier: m.Qualifier, test: test}}, err
}

func (f *columnValue) Hooks() Hooks                 { return TestsCells | Resets }
func (f *columnValue) Reset()                       { f.found = false }
func (f *columnValue) Essential(family []byte) bool { return bytes.Equal(family, f.family) }

func (f *columnValue) Cell(c cell.KV) Code {
	if !f.holds(c) {
		if f.found {
			return NextRow
		}
		return NextColumn
	}
	if f.found = true; f.test.passes(c.Value()) {
		return Include
	}
	return Skip
}

// singleValue is SingleColumnValueFilter: the column decides for the whole row.
type singleValue struct {
	column
	rejectMissing, latestOnly bool
	found, matched            bool
}

func newSingleValue(d *decoder, m *filterpb.SingleColumnValueFilter) (Filter, error) {
	return d.singleValue(m)
}

func (d *decoder) singleValue(m *filterpb.SingleColumnValueFilter) (*singleValue, error) {
	if m.GetOperator() == filterpb.Operator_NO_OP {
		return nil, errors.New("its operator must not be NO_OP")
	}
	test, err := d.comparison(m.GetOperator(), m.Comparator)
	return &singleValue{
		column:        column{family: m.Family, qualifier: m.Qualifier, test: test},
		rejectMissing: m.GetFilterIfMissing(),
		latestOnly:    m.GetLatestVersionOnly(),
	}, err
}

func (f *singleValue) Hooks() Hooks     { return TestsCells | TestsRow | WholeRows | Resets }
func (f *singleValue) RejectsRow() bool { return !f.matched && (f.found || f.rejectMissing) }
func (f *singleValue) Reset()           { f.found, f.matched = false, false }

func (f *singleValue) Essential(family []byte) bool {
	return !f.rejectMissing || bytes.Equal(family, f.family)
}

func (f *singleValue) failed() bool { return f.found && f.latestOnly && !f.matched }

func (f *singleValue) Cell(c cell.KV) Code {
	if !f.matched && !f.failed() && f.holds(c) {
		f.found, f.matched = true, f.test.passes(c.Value())
	}
	if f.failed() {
		return NextRow
	}
	return Include
}

// singleValueExclude also leaves the tested column out of the result.
type singleValueExclude struct{ *singleValue }

func newSingleValueExclude(d *decoder, m *filterpb.SingleColumnValueExcludeFilter) (Filter, error) {
	test, err := d.singleValue(m.Test)
	return singleValueExclude{test}, err
}

func (f singleValueExclude) Hooks() Hooks { return f.singleValue.Hooks() | Trims }

func (f singleValueExclude) Trim(row cell.Block) cell.Block {
	return keepIf(row, func(c cell.KV) bool { return !f.holds(c) })
}

// dependent is DependentColumnFilter: it keeps the cells that share a timestamp with a matching cell of the column.
type dependent struct {
	column
	dropColumn bool
	stamps     []int64
}

func newDependent(d *decoder, m *filterpb.DependentColumnFilter) (Filter, error) {
	f := &dependent{column: column{family: m.Family, qualifier: m.Qualifier}, dropColumn: m.GetDropColumn()}
	var err error
	if m.Comparison.Comparator != nil {
		f.test, err = d.comparison(m.Comparison.GetOperator(), m.Comparison.Comparator)
	}
	return f, err
}

func (f *dependent) Hooks() Hooks { return TestsCells | Trims | WholeRows | Resets }
func (f *dependent) Reset()       { f.stamps = f.stamps[:0] }

func (f *dependent) Cell(c cell.KV) Code {
	if !f.holds(c) {
		return Include
	}
	if f.test.compare != nil && !f.test.passes(c.Value()) {
		return Skip
	}
	if f.stamps = append(f.stamps, c.Timestamp()); f.dropColumn {
		return Skip
	}
	return Include
}

func (f *dependent) Trim(row cell.Block) cell.Block {
	slices.Sort(f.stamps)
	return keepIf(row, func(c cell.KV) bool {
		_, shared := slices.BinarySearch(f.stamps, c.Timestamp())
		return shared
	})
}
