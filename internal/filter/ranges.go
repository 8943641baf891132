package filter

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// span is a range of rows or qualifiers. A nil bound is open.
type span struct {
	start, stop               []byte
	includeStart, includeStop bool
}

func newSpan(m *filterpb.Range) span {
	return span{m.Start, m.Stop, m.GetIncludeStart(), m.GetIncludeStop()}
}

func (s *span) startsAfter(key []byte) bool {
	order := bytes.Compare(s.start, key)
	return order > 0 || order == 0 && !s.includeStart && s.start != nil
}

func (s *span) endsBefore(key []byte) bool {
	order := bytes.Compare(s.stop, key)
	return s.stop != nil && (order < 0 || order == 0 && !s.includeStop)
}

// absorb widens s by a span that starts no earlier, unless a gap parts them.
func (s *span) absorb(next span) bool {
	if s.endsBefore(next.start) && (!next.includeStart || !bytes.Equal(s.stop, next.start)) {
		return false
	}
	if bytes.Equal(s.start, next.start) {
		s.includeStart = s.includeStart || next.includeStart
	}
	if next.stop == nil || s.endsBefore(next.stop) {
		s.stop, s.includeStop = next.stop, next.includeStop
	}
	return true
}

// rowRanges is MultiRowRangeFilter.
type rowRanges struct {
	passive
	// spans are disjoint, and in the scan's order.
	spans               []span
	reversed, unordered bool

	// current is the first span that the scan has not left behind.
	current int
	code    Code
	// seesKeys is false under a SkipFilter, which never calls RejectsKey.
	seesKeys bool
	hint     cell.Key
}

func newRowRanges(d *decoder, m *filterpb.MultiRowRangeFilter) (Filter, error) {
	if len(m.Ranges) == 0 {
		return nil, errors.New("it has no ranges")
	}
	spans := make([]span, len(m.Ranges))
	for i, given := range m.Ranges {
		s := newSpan(given)
		if len(s.stop) == 0 {
			s.stop = nil
		}
		if s.endsBefore(s.start) {
			return nil, fmt.Errorf("the range from %.200s to %.200s is backwards or empty", cell.Printable(s.start), cell.Printable(s.stop))
		}
		spans[i] = s
	}
	slices.SortFunc(spans, func(a, b span) int { return bytes.Compare(a.start, b.start) })
	merged := spans[:1]
	for _, s := range spans[1:] {
		if !merged[len(merged)-1].absorb(s) {
			merged = append(merged, s)
		}
	}
	if d.Reversed {
		slices.Reverse(merged)
	}
	return &rowRanges{spans: merged, reversed: d.Reversed, unordered: d.Unordered}, nil
}

func (f *rowRanges) Hooks() Hooks { return Finishes | TestsKey | TestsCells | hinting }
func (f *rowRanges) Done() bool   { return f.current == len(f.spans) }

// RejectsKey leaves the refusal to Cell, which can seek.
func (f *rowRanges) RejectsKey(row []byte) bool {
	f.seesKeys = true
	f.code = f.locate(row)
	return false
}

func (f *rowRanges) Cell(c cell.KV) Code {
	if !f.seesKeys {
		return f.locate(c.Row())
	}
	return f.code
}

func (f *rowRanges) locate(row []byte) Code {
	if f.unordered || f.Done() || f.behind(f.current, row) {
		next := sort.Search(len(f.spans), func(i int) bool { return !f.behind(i, row) })
		if next == len(f.spans) {
			if !f.unordered {
				f.current = next
			}
			return NextRow
		}
		f.current = next
	}
	switch s := &f.spans[f.current]; {
	case f.reversed && !s.endsBefore(row), !f.reversed && !s.startsAfter(row):
		return Include
	case f.unordered || bytes.Equal(row, f.entrance()):
		return NextRow
	default:
		return Seek
	}
}

// behind reports whether a scan at the row has left a span behind.
func (f *rowRanges) behind(index int, row []byte) bool {
	if f.reversed {
		return f.spans[index].startsAfter(row)
	}
	return f.spans[index].endsBefore(row)
}

// entrance returns the bound at which the scan enters the current span.
func (f *rowRanges) entrance() []byte {
	if f.reversed {
		return f.spans[f.current].stop
	}
	return f.spans[f.current].start
}

func (f *rowRanges) Hint(cell.Key) cell.Key {
	if f.Done() {
		return nil
	}
	f.hint = rowHint(f.hint[:0], f.entrance())
	return f.hint
}
