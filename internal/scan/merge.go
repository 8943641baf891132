package scan

import (
	"bytes"
	"slices"

	"github.com/minkedb/minke/internal/cell"
)

// patience is how many cells a skip steps over before it seeks: a seek costs about as much as that many steps.
const patience = 5

// cursor is a source and the cell that it stands on.
type cursor struct {
	Source
	kv  cell.KV
	seq uint64
	// age breaks ties between equal keys with equal sequence numbers: the newest source has 0.
	age int
}

// precedes orders two cursors in the same row.
func (c *cursor) precedes(other *cursor) bool {
	if order := cell.CompareInFamily(c.kv.Key(), other.kv.Key()); order != 0 {
		return order < 0
	}
	return c.seq > other.seq || c.seq == other.seq && c.age < other.age
}

// spot is a position within one row of one family.
type spot struct {
	qualifier []byte
	timestamp int64
	kind      cell.Type
}

func columnStart(qualifier []byte) spot { return spot{qualifier, cell.Latest, cell.Maximum} }
func columnEnd(qualifier []byte) spot   { return spot{qualifier, cell.Oldest, cell.Minimum} }
func spotOf(key cell.Key) spot          { return spot{key.Qualifier(), key.Timestamp(), key.Type()} }

// follows reports whether the spot lies after a key of its row.
func (s *spot) follows(key cell.Key) bool {
	if order := bytes.Compare(key.Qualifier(), s.qualifier); order != 0 {
		return order < 0
	}
	timestamp := key.Timestamp()
	return timestamp > s.timestamp || timestamp == s.timestamp && key.Type() > s.kind
}

// direction is the order in which a read meets rows.
type direction struct {
	order    cell.RowOrder
	reversed bool
}

// compare is negative if the read meets row a before row b.
func (d *direction) compare(a, b []byte) int {
	if d.reversed {
		a, b = b, a
	}
	if d.order != nil {
		return d.order(a, b)
	}
	return bytes.Compare(a, b)
}

// merge walks the cells of one family's sources that are at or below a read point. Rows follow its direction,
// and cells within a row always ascend.
//
// Sources with cells in the current row are active, and are compared by column alone; the others wait, and are
// compared by row alone. So a row that lies in one source costs one comparison, however many cells it has.
type merge struct {
	// top stands on the current cell, and is nil at the end and after an error.
	top *cursor
	// newRow is set whenever top enters a row, and at the end. The user clears it.
	newRow    bool
	readPoint uint64
	active    []*cursor // in cell order, so top is the first
	waiting   []*cursor // the nearest row last
	row       []byte

	direction
	// oneRow ends the merge with the row that it was started on.
	oneRow  bool
	name    []byte
	cursors []cursor
	err     error

	seekKey   cell.Key
	hiddenRow []byte
}

// add takes over a source, which must be older than those before it. Call start after the last.
func (m *merge) add(source Source) {
	m.cursors = append(m.cursors, cursor{Source: source, age: len(m.cursors)})
}

// close closes the sources.
func (m *merge) close() {
	for i := range m.cursors {
		m.cursors[i].Close()
	}
	clear(m.cursors)
	m.cursors = m.cursors[:0]
	m.finish()
}

// finish ends the merge early.
func (m *merge) finish() {
	m.top, m.newRow, m.active, m.waiting = nil, true, m.active[:0], m.waiting[:0]
}

// start moves every source to the spot in the row or, if past is set, to the row that follows it.
// An empty row is the first in the merge's direction.
func (m *merge) start(row []byte, at spot, past bool) {
	m.finish()
	for i := range m.cursors {
		m.active = append(m.active, &m.cursors[i])
	}
	m.seekActive(row, at, past)
}

// seekRow is start for a row that lies ahead. Sources that are already beyond it stay where they are.
func (m *merge) seekRow(row []byte, at spot, past bool) {
	if m.oneRow {
		m.finish()
		return
	}
	for n := len(m.waiting); n > 0 && m.compare(m.waiting[n-1].kv.Row(), row) <= 0; n-- {
		m.active, m.waiting = append(m.active, m.waiting[n-1]), m.waiting[:n-1]
	}
	m.seekActive(row, at, past)
}

func (m *merge) seekActive(row []byte, at spot, past bool) {
	m.seekKey = cell.AppendKey(m.seekKey[:0], row, m.name, at.qualifier, at.timestamp, at.kind)
	row = m.seekKey.Row()
	for _, c := range m.active {
		entry := m.visible(c, m.seek(c, row, past))
		if entry.KV == nil || !m.oneRow || bytes.Equal(entry.KV.Row(), row) {
			m.park(c, entry)
		}
	}
	m.active = m.active[:0]
	m.activateNearest()
}

// seek moves one source to seekKey, which is in the row, or else on to the next row in the merge's direction.
func (m *merge) seek(c *cursor, row []byte, past bool) cell.Entry {
	if m.reversed && (past || len(row) == 0) {
		return c.SeekRowBefore(row)
	}
	entry := c.Seek(m.seekKey)
	if !m.reversed && !past {
		return entry
	}
	inRow := entry.KV != nil && bytes.Equal(entry.KV.Row(), row)
	switch {
	case m.reversed && !inRow:
		return c.SeekRowBefore(row)
	case past && inRow:
		return c.NextRow()
	}
	return entry
}

// next moves to the next cell.
func (m *merge) next() {
	c := m.top
	entry := c.Next()
	if entry.NewRow || entry.Seq > m.readPoint || entry.KV == nil {
		m.moved(entry)
		return
	}
	c.kv, c.seq = entry.KV, entry.Seq
	if len(m.active) > 1 {
		m.sink()
	}
}

// skipTo moves to a spot after the current cell, or to the next row if nothing is there.
func (m *merge) skipTo(at spot) {
	steps := patience + len(m.active)
	for m.next(); !m.newRow && at.follows(m.top.kv.Key()); steps-- {
		if steps > 0 {
			m.next()
			continue
		}
		m.seekKey = cell.AppendKey(m.seekKey[:0], m.row, m.name, at.qualifier, at.timestamp, at.kind)
		entry := m.top.Seek(m.seekKey)
		entry.NewRow = entry.KV == nil || !bytes.Equal(entry.KV.Row(), m.row)
		m.moved(entry)
	}
}

// nextRow skips the rest of the row.
func (m *merge) nextRow() {
	if m.oneRow {
		m.finish()
		return
	}
	for n := len(m.active); n > 0 && m.top != nil; n-- {
		if m.reversed {
			m.leaveRow(cell.Entry{})
		} else {
			m.leaveRow(m.top.NextRow())
		}
	}
}

// moved restores the order after top has moved forwards to an entry whose NewRow is exact.
func (m *merge) moved(entry cell.Entry) {
	c := m.top
	for entry.KV != nil && !entry.NewRow {
		if entry.Seq <= m.readPoint {
			c.kv, c.seq = entry.KV, entry.Seq
			m.sink()
			return
		}
		entry = c.Next()
	}
	m.leaveRow(entry)
}

// sink moves the first active cursor back to its place.
func (m *merge) sink() {
	c, at := m.active[0], 0
	for ; at+1 < len(m.active) && m.active[at+1].precedes(c); at++ {
		m.active[at] = m.active[at+1]
	}
	m.active[at] = c
	m.top = m.active[0]
}

// leaveRow takes top out of the row. In a forward merge, entry is where it has moved to.
func (m *merge) leaveRow(entry cell.Entry) {
	c := m.top
	if m.reversed {
		entry = c.SeekRowBefore(m.row)
	}
	if !m.oneRow && entry.Seq > m.readPoint {
		entry = m.visible(c, entry)
	}
	if len(m.active) == 1 && entry.KV != nil && !m.oneRow {
		row := entry.KV.Row()
		if n := len(m.waiting); n == 0 || m.compare(row, m.waiting[n-1].kv.Row()) < 0 {
			c.kv, c.seq = entry.KV, entry.Seq
			m.row, m.newRow = append(m.row[:0], row...), true
			return
		}
	}
	if entry.KV == nil || !m.oneRow {
		m.park(c, entry)
	}
	m.active = m.active[:copy(m.active, m.active[1:])]
	if len(m.active) == 0 || m.err != nil {
		m.activateNearest()
	} else {
		m.top = m.active[0]
	}
}

// visible moves a source on from the entry, in the merge's direction, until the read point lets a cell through.
func (m *merge) visible(c *cursor, entry cell.Entry) cell.Entry {
	for entry.KV != nil && entry.Seq > m.readPoint {
		if !m.reversed {
			entry = c.Next()
			continue
		}
		m.hiddenRow = append(m.hiddenRow[:0], entry.KV.Row()...)
		if entry = c.Next(); entry.KV == nil || entry.NewRow {
			entry = c.SeekRowBefore(m.hiddenRow)
		}
	}
	return entry
}

// park makes a source wait at the entry, or drops it if it has ended.
func (m *merge) park(c *cursor, entry cell.Entry) {
	if entry.KV == nil {
		if m.err == nil {
			m.err = c.Err()
		}
		return
	}
	c.kv, c.seq = entry.KV, entry.Seq
	row := entry.KV.Row()
	m.waiting = append(m.waiting, c)
	at := len(m.waiting) - 1
	for ; at > 0 && m.compare(m.waiting[at-1].kv.Row(), row) < 0; at-- {
		m.waiting[at] = m.waiting[at-1]
	}
	m.waiting[at] = c
}

// activateNearest enters the nearest row that a source waits at.
func (m *merge) activateNearest() {
	n := len(m.waiting)
	if n == 0 || m.err != nil {
		m.finish()
		return
	}
	m.top, m.newRow = m.waiting[n-1], true
	m.active = append(m.active, m.top)
	m.row = append(m.row[:0], m.top.kv.Row()...)
	for n--; n > 0 && bytes.Equal(m.waiting[n-1].kv.Row(), m.row); n-- {
		m.active = slices.Insert(m.active, 0, m.waiting[n-1])
		m.sink()
	}
	m.waiting = m.waiting[:n]
}
