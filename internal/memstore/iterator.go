package memstore

import (
	"bytes"
	"sync"

	"github.com/minkedb/minke/internal/cell"
)

// Iterator is a cell.Iterator. It sees every Insert that returned before it was made, and any part
// of later ones, which the caller's read point hides. The cells it yields stay valid for as long as
// the memstore has a reference. Iterators are pooled, so making one does not allocate.
type Iterator struct {
	store *Memstore
	only  *record // if set, the one row that the iterator sees
	row   *record // the current row, or nil
	rows  cursor  // the rows after it

	runs    runMerge // the cells of an ordinary row
	cells   cursor   // or those of a folded one
	sortKey []byte
}

var _ cell.Iterator = (*Iterator)(nil)

var iterators = sync.Pool{New: func() any { return new(Iterator) }}

// maxKeptKey bounds the buffer that a pooled iterator holds on to.
const maxKeptKey = 4 << 10

// Iterator returns an iterator over all rows. The caller must hold a reference during the call.
func (m *Memstore) Iterator() *Iterator {
	m.Retain()
	it := iterators.Get().(*Iterator)
	it.store = m
	it.rows.load(position{})
	return it
}

// RowIterator returns an iterator that sees just one row, or false if the row has no cells here.
// It is the quickest way to a get: its seeks search only within the row, and it never reads the next.
func (m *Memstore) RowIterator(row []byte) (*Iterator, bool) {
	if m.Empty() {
		return nil, false
	}
	var p path
	m.mu.RLock()
	slot := p.find(m.rows, row)
	if slot == nil {
		m.mu.RUnlock()
		return nil, false
	}
	only := slot.record()
	m.mu.RUnlock()
	it := m.Iterator()
	it.only = only
	return it, true
}

// Seek moves to the first cell at or after key.
func (it *Iterator) Seek(key cell.Key) cell.Entry {
	if !it.seekRow(key.Row()) {
		return it.startRow()
	}
	var c cell.KV
	var seq uint64
	switch order := bytes.Compare(key.Family(), it.store.family); {
	case order < 0:
		return it.startRow()
	case order > 0:
		return it.NextRow()
	case it.row.folded():
		it.sortKey = appendSortKey(it.sortKey[:0], key)
		c, seq = it.seekFolded(it.sortKey)
	default:
		c, seq = it.runs.seek(it.row, key)
	}
	if c == nil {
		return it.NextRow()
	}
	return cell.NewEntry(c, seq, true)
}

// seekRow makes the first row at or after row the current one, and reports whether it is that row.
func (it *Iterator) seekRow(row []byte) bool {
	if it.only != nil {
		order := bytes.Compare(it.only.key(), row)
		if it.row = it.only; order < 0 {
			it.row = nil
		}
		return order == 0
	}
	if it.row != nil {
		order := bytes.Compare(it.row.key(), row)
		if order == 0 {
			return true
		}
		if order < 0 {
			if it.row = it.rows.next(&it.store.mu); it.row == nil {
				return false
			}
			if order = bytes.Compare(it.row.key(), row); order >= 0 {
				return order == 0
			}
		}
	}
	var p path
	it.store.mu.RLock()
	found := p.find(it.store.rows, row) != nil
	it.rows.load(p.leaf())
	it.store.mu.RUnlock()
	it.row = it.rows.next(&it.store.mu)
	return found
}

// SeekRowBefore moves to the first cell of the last row before row; if row is empty, of the last row.
func (it *Iterator) SeekRowBefore(row []byte) cell.Entry {
	it.row = nil
	if it.only != nil {
		if len(row) == 0 || bytes.Compare(it.only.key(), row) < 0 {
			it.row = it.only
		}
		return it.startRow()
	}
	var after position
	it.store.mu.RLock()
	if len(row) == 0 {
		after = end(it.store.rows)
	} else {
		var p path
		p.find(it.store.rows, row)
		after = p.leaf()
	}
	// A search stops at the start of a leaf only if that is the first leaf.
	if after.index > 0 {
		it.row = after.node.records()[after.index-1].record()
		it.rows.load(after)
	}
	it.store.mu.RUnlock()
	return it.startRow()
}

// Next moves to the next cell.
func (it *Iterator) Next() cell.Entry {
	var c cell.KV
	var seq uint64
	if it.row.folded() {
		c, seq = it.nextFolded()
	} else {
		c, seq = it.runs.next()
	}
	rowEnded := c == nil
	if rowEnded {
		it.row = it.rows.next(&it.store.mu)
		c, seq = it.firstCell()
	}
	return cell.NewEntry(c, seq, rowEnded)
}

// NextRow moves to the first cell of the next row.
func (it *Iterator) NextRow() cell.Entry {
	it.row = it.rows.next(&it.store.mu)
	c, seq := it.firstCell()
	return cell.NewEntry(c, seq, true)
}

func (it *Iterator) startRow() cell.Entry {
	c, seq := it.firstCell()
	return cell.NewEntry(c, seq, true)
}

func (it *Iterator) firstCell() (cell.KV, uint64) {
	switch {
	case it.row == nil:
		return nil, 0
	case it.row.folded():
		return it.seekFolded(nil)
	}
	return it.runs.seek(it.row, nil)
}

func (it *Iterator) seekFolded(sortKey []byte) (cell.KV, uint64) {
	var p path
	it.store.mu.RLock()
	p.find(it.row.link, sortKey)
	it.cells.load(p.leaf())
	it.store.mu.RUnlock()
	return it.nextFolded()
}

func (it *Iterator) nextFolded() (cell.KV, uint64) {
	r := it.cells.next(&it.store.mu)
	if r == nil {
		return nil, 0
	}
	return r.link.bytes(r.size), r.seq
}

// Err returns nil: memory cannot fail.
func (it *Iterator) Err() error { return nil }

// Close drops the iterator's reference to the memstore, and returns it to the pool.
func (it *Iterator) Close() {
	it.store.Release()
	it.store, it.only, it.row = nil, nil, nil
	if cap(it.sortKey) > maxKeptKey {
		it.sortKey = nil
	}
	iterators.Put(it)
}
