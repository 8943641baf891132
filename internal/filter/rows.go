package filter

import (
	"bytes"
	"errors"
	"math/rand/v2"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// rowHint appends the hint for a row. No stored row lies between an overlong one and its cut form.
func rowHint(dst, row []byte) cell.Key {
	return cell.FirstOnRow(dst, row[:min(len(row), cell.MaxRowLength)])
}

// ahead turns the order of a row to some key into their order in the scan.
func ahead(order int, reversed bool) int {
	if reversed {
		return -order
	}
	return order
}

// keyVerdict is the base of the filters that decide by the key, and repeat it when a list asks again.
type keyVerdict struct {
	passive
	rejected bool
}

func (f *keyVerdict) Hooks() Hooks     { return TestsKey | TestsCells | TestsRow | Resets }
func (f *keyVerdict) RejectsRow() bool { return f.rejected }
func (f *keyVerdict) Reset()           { f.rejected = false }

func (f *keyVerdict) Cell(cell.KV) Code {
	if f.rejected {
		return NextRow
	}
	return Include
}

type rowCompare struct {
	keyVerdict
	test comparison
}

func newRowCompare(d *decoder, m *filterpb.CompareFilter) (Filter, error) {
	test, err := d.comparison(m.Comparison.GetOperator(), m.Comparison.Comparator)
	return &rowCompare{test: test}, err
}

func (f *rowCompare) RejectsKey(row []byte) bool {
	f.rejected = f.rejected || !f.test.passes(row)
	return f.rejected
}

type randomRow struct {
	keyVerdict
	chance float32
	random func() float32
}

func newRandomRow(d *decoder, m *filterpb.RandomRowFilter) (Filter, error) {
	f := &randomRow{chance: m.GetChance(), random: d.Random}
	if f.random == nil {
		f.random = rand.Float32
	}
	return f, nil
}

func (f *randomRow) Hooks() Hooks { return f.keyVerdict.Hooks() | WholeRows }

func (f *randomRow) RejectsKey([]byte) bool {
	chosen := f.random() < f.chance
	f.rejected = !chosen
	return f.rejected
}

// prefix seeks to the rows that start with its bytes, and finishes after them.
type prefix struct {
	passive
	// prefix is nil if the client sent none, and then no row passes.
	prefix              []byte
	reversed, unordered bool
	hint                cell.Key

	matched, early, passed bool
}

func newPrefix(d *decoder, m *filterpb.RowKeyFilter) (Filter, error) {
	return &prefix{prefix: m.Row, reversed: d.Reversed, unordered: d.Unordered}, nil
}

func (f *prefix) Hooks() Hooks {
	return Finishes | TestsKey | TestsCells | TestsRow | Resets | hinting
}

func (f *prefix) Done() bool       { return f.passed }
func (f *prefix) RejectsRow() bool { return !f.matched }
func (f *prefix) Reset()           { f.matched = false }

func (f *prefix) RejectsKey(row []byte) bool {
	if f.prefix == nil {
		return true
	}
	order := ahead(bytes.Compare(row[:min(len(row), len(f.prefix))], f.prefix), f.reversed)
	if f.matched = order == 0; f.unordered {
		return !f.matched
	}
	f.early, f.passed = order < 0, order > 0
	return f.passed
}

func (f *prefix) Cell(cell.KV) Code {
	switch {
	case f.early:
		return Seek
	case f.matched:
		return Include
	default:
		return NextRow
	}
}

func (f *prefix) Hint(cell.Key) cell.Key {
	if f.hint == nil {
		target := f.prefix
		if f.reversed {
			target = cell.AfterPrefix(bytes.Clone(target))
		}
		f.hint = rowHint(nil, target)
	}
	return f.hint
}

type inclusiveStop struct {
	keyVerdict
	stop     []byte
	reversed bool
}

func newInclusiveStop(d *decoder, m *filterpb.RowKeyFilter) (Filter, error) {
	if m.Row == nil {
		return nil, errors.New("it has no stop row")
	}
	return &inclusiveStop{stop: m.Row, reversed: d.Reversed}, nil
}

func (f *inclusiveStop) Hooks() Hooks     { return Finishes | TestsKey | TestsCells }
func (f *inclusiveStop) Done() bool       { return f.rejected }
func (f *inclusiveStop) RejectsRow() bool { return false }
func (f *inclusiveStop) Reset()           {}

func (f *inclusiveStop) RejectsKey(row []byte) bool {
	f.rejected = ahead(bytes.Compare(row, f.stop), f.reversed) > 0
	return f.rejected
}

// page counts the rows that it is asked about, whatever becomes of them.
type page struct {
	passive
	left int64
}

func newPage(_ *decoder, m *filterpb.PageFilter) (Filter, error) {
	if m.GetSize() < 0 {
		return nil, errNegative
	}
	return &page{left: m.GetSize()}, nil
}

func (f *page) Hooks() Hooks { return Finishes | TestsRow | WholeRows }
func (f *page) Done() bool   { return f.left <= 0 }

func (f *page) RejectsRow() bool {
	f.left--
	return f.left < 0
}
