package memstore

import (
	"sort"

	"github.com/minkedb/minke/internal/cell"
)

// runMerge merges the runs of one row. Its moves return a cell, or nil, and its sequence number:
// a cell.Entry is too large for the compiler to keep in registers, and passing it on is slow.
type runMerge struct {
	// The runs that have cells left, sorted so that the last is at the current cell.
	open  [maxRuns]runCursor
	count int
}

type runCursor struct {
	cell cell.KV
	rest cell.Block
	run  *record
}

// seek moves to the first cell at or after key, or with a nil key to the first, in a chain of runs.
func (m *runMerge) seek(newest *record, key cell.Key) (cell.KV, uint64) {
	m.count = 0
	for run := newest; run != nil; run = run.link.record() {
		if rest := run.seek(key); len(rest) > 0 {
			c := &m.open[m.count]
			c.cell, c.rest = rest.Cut()
			c.run = run
			m.count++
			m.settle()
		}
	}
	return m.current()
}

func (m *runMerge) next() (cell.KV, uint64) {
	if c := &m.open[m.count-1]; len(c.rest) == 0 {
		m.count--
	} else if c.cell, c.rest = c.rest.Cut(); m.count > 1 {
		m.settle()
	}
	return m.current()
}

func (m *runMerge) current() (cell.KV, uint64) {
	if m.count == 0 {
		return nil, 0
	}
	c := &m.open[m.count-1]
	return c.cell, c.run.seq
}

// settle moves the last cursor to its place.
func (m *runMerge) settle() {
	for i := m.count - 1; i > 0; i-- {
		a, b := &m.open[i], &m.open[i-1]
		order := cell.CompareInFamily(a.cell.Key(), b.cell.Key())
		if order < 0 || order == 0 && a.run.runs > b.run.runs {
			return
		}
		*a, *b = *b, *a
	}
}

// seek returns a run's cells from the first at or after key; with a nil key, all of them.
func (r *record) seek(key cell.Key) cell.Block {
	startsAtOrAfter := func(cells cell.Block) bool {
		first, _ := cells.Cut()
		return cell.CompareInFamily(first.Key(), key) >= 0
	}
	if key == nil || startsAtOrAfter(r.block()) {
		return r.block()
	}
	index := 1 + sort.Search(int(r.cells)-1, func(i int) bool { return startsAtOrAfter(r.from(i + 1)) })
	if index == int(r.cells) {
		return nil
	}
	return r.from(index)
}
