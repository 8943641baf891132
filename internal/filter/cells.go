package filter

import (
	"encoding/binary"
	"slices"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// partCompare is FamilyFilter, QualifierFilter and ValueFilter.
type partCompare struct {
	passive
	part    func(cell.KV) []byte
	test    comparison
	refusal Code
}

func newFamilyCompare(d *decoder, m *filterpb.CompareFilter) (Filter, error) {
	return newPartCompare(d, m, cell.KV.Family, NextRow)
}

func newQualifierCompare(d *decoder, m *filterpb.CompareFilter) (Filter, error) {
	return newPartCompare(d, m, cell.KV.Qualifier, Skip)
}

func newValueCompare(d *decoder, m *filterpb.CompareFilter) (Filter, error) {
	return newPartCompare(d, m, cell.KV.Value, Skip)
}

func newPartCompare(d *decoder, m *filterpb.CompareFilter, part func(cell.KV) []byte, refusal Code) (Filter, error) {
	test, err := d.comparison(m.Comparison.GetOperator(), m.Comparison.Comparator)
	return &partCompare{part: part, test: test, refusal: refusal}, err
}

func (f *partCompare) Hooks() Hooks { return TestsCells }

func (f *partCompare) Cell(c cell.KV) Code {
	if f.test.passes(f.part(c)) {
		return Include
	}
	return f.refusal
}

// keyOnly drops a cell's tags, and its value or all but the value's length.
type keyOnly struct {
	passive
	lengthAsValue bool
	buffer        []byte
}

func newKeyOnly(_ *decoder, m *filterpb.KeyOnlyFilter) (Filter, error) {
	return &keyOnly{lengthAsValue: m.GetLengthAsValue()}, nil
}

func (f *keyOnly) Hooks() Hooks { return Transforms }

func (f *keyOnly) Transform(c cell.KV) cell.KV {
	keyEnd := cell.HeaderSize + len(c.Key())
	f.buffer = append(f.buffer[:0], c[:keyEnd]...)
	if f.lengthAsValue {
		f.buffer = binary.BigEndian.AppendUint32(f.buffer, uint32(len(c.Value())))
	}
	binary.BigEndian.PutUint32(f.buffer[4:], uint32(len(f.buffer)-keyEnd))
	return f.buffer
}

type timestamps struct {
	passive
	sorted []int64
	// between is the code for a version that is newer than some wanted one. Clients must ask for Seek,
	// since it jumps over delete markers.
	between Code
	hint    cell.Key
}

func newTimestamps(_ *decoder, m *filterpb.TimestampsFilter) (Filter, error) {
	slices.Sort(m.Timestamps)
	if len(m.Timestamps) > 0 && m.Timestamps[0] < 0 {
		return nil, errNegative
	}
	f := &timestamps{sorted: m.Timestamps, between: Skip}
	if m.GetCanHint() {
		f.between = Seek
	}
	return f, nil
}

func (f *timestamps) Hooks() Hooks { return TestsCells | hinting }

func (f *timestamps) Cell(c cell.KV) Code {
	switch older, wanted := slices.BinarySearch(f.sorted, c.Timestamp()); {
	case wanted:
		return Include
	case older == 0:
		return NextColumn
	default:
		return f.between
	}
}

func (f *timestamps) Hint(at cell.Key) cell.Key {
	f.hint = cell.LastOnColumn(f.hint[:0], at.Row(), at.Family(), at.Qualifier())
	if older, _ := slices.BinarySearch(f.sorted, at.Timestamp()); older > 0 {
		f.hint = cell.AppendKey(f.hint[:0], at.Row(), at.Family(), at.Qualifier(), f.sorted[older-1], cell.Maximum)
	}
	return f.hint
}
