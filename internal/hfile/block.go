package hfile

import (
	"bytes"
	"errors"
	"math/bits"
	"sort"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/slab"
)

// block is the form in memory of a data block, an index block or a bloom chunk. It is a view of two runs of
// bytes, which the cache keeps one after the other: a search table and the data.
//
// An index block holds a cell for each entry, with a location as its value, and each counts as a row.
// A bloom chunk has its bits as data, and no rows.
type block struct {
	kind kind
	// shared is the prefix that all rows have.
	shared []byte
	// rows has 8 bytes for each row: under offsetMask, where its first cell starts, and above it as many bits of
	// the row key after shared as fit. A search touches a cell only when those bits tie.
	rows       []byte
	offsetMask uint64
	// later has 4 bytes for each cell that does not start a row: where it starts.
	later []byte
	data  []byte
}

// A table opens with the kind (2), and the sizes of shared (2), rows (4) and later (4), which follow in that order.
const tableHeaderSize = 12

// view points b at a table and its data. If data is nil, it follows the table.
func (b *block) view(table, data []byte) {
	rowsAt := tableHeaderSize + int(le.Uint16(table[2:]))
	laterAt := rowsAt + int(le.Uint32(table[4:]))
	end := laterAt + int(le.Uint32(table[8:]))
	if data == nil {
		data = table[end:]
	}
	b.kind, b.shared, b.rows, b.later = kind(table[0]), table[tableHeaderSize:rowsAt], table[rowsAt:laterAt], table[laterAt:end]
	b.data, b.offsetMask = data, offsetMask(data)
}

func offsetMask(data []byte) uint64 { return 1<<bits.Len(uint(len(data))) - 1 }

// leadingBits returns the first 8 bytes, padded with zeros, as a number that sorts as they do.
func leadingBits(b []byte) uint64 {
	if len(b) >= 8 {
		return be.Uint64(b)
	}
	var n uint64
	for i, c := range b {
		n |= uint64(c) << (56 - 8*i)
	}
	return n
}

func (b *block) rowCount() int { return len(b.rows) / 8 }

func (b *block) rowEntry(row int) uint64 { return le.Uint64(b.rows[8*row:]) }

// rowOffset returns where a row starts; for the row after the last, where the data ends.
func (b *block) rowOffset(row int) int {
	if row >= b.rowCount() {
		return len(b.data)
	}
	return int(b.rowEntry(row) & b.offsetMask)
}

func (b *block) keyAt(offset int) cell.Key { return cell.KV(b.data[offset:]).Key() }

func (b *block) firstKey(row int) cell.Key { return b.keyAt(b.rowOffset(row)) }

// child returns the location in an index block's entry.
func (b *block) child(entry int) location {
	return parseLocation(cell.KV(b.data[b.rowOffset(entry):]).Value())
}

// countAtMost returns how many row entries are at most limit, with no branch that depends on them.
func (b *block) countAtMost(limit uint64) int {
	base := 0
	for size := b.rowCount(); size > 0; size /= 2 {
		_, greater := bits.Sub64(limit, b.rowEntry(base+size/2), 0)
		base += (size - size/2) & (int(greater) - 1)
	}
	return base
}

// candidates returns the rows that the table cannot tell from the given one. Those before are smaller, and those after larger.
func (b *block) candidates(row []byte) (from, to int) {
	if order := bytes.Compare(row[:min(len(row), len(b.shared))], b.shared); order < 0 {
		return 0, 0
	} else if order > 0 {
		return b.rowCount(), b.rowCount()
	}
	prefix := leadingBits(row[len(b.shared):]) &^ b.offsetMask
	to = b.countAtMost(prefix | b.offsetMask)
	switch {
	case to == 0 || b.rowEntry(to-1) < prefix:
		return to, to
	case to == 1 || b.rowEntry(to-2) < prefix:
		return to - 1, to
	case prefix == 0:
		return 0, to
	}
	return b.countAtMost(prefix - 1), to
}

// bound says whether a search counts a key equal to its target.
type bound int

const (
	before  bound = 0
	through bound = 1
)

// countRows returns how many rows have a first key before, or up to and including, key.
func (b *block) countRows(key cell.Key, limit bound) int {
	from, to := b.candidates(key.Row())
	return b.narrow(from, to, key, limit)
}

// countRowsBefore returns how many rows sort before the given one.
func (b *block) countRowsBefore(row []byte) int {
	from, to := b.candidates(row)
	return from + sort.Search(to-from, func(i int) bool { return bytes.Compare(b.firstKey(from+i).Row(), row) >= 0 })
}

func (b *block) narrow(from, to int, key cell.Key, limit bound) int {
	for from < to {
		if middle := (from + to) / 2; cell.Compare(b.firstKey(middle), key) < int(limit) {
			from = middle + 1
		} else {
			to = middle
		}
	}
	return from
}

// rowPrefetchSize is how much of a row is requested from memory at once when a search lands on it.
// A reader that walks its cells would otherwise wait for each in turn.
const rowPrefetchSize = 1536

// find returns the row and offset of the first cell at or after key: past the end, rowCount and the data's length.
func (b *block) find(key cell.Key) (row, offset int) {
	from, to := b.candidates(key.Row())
	if to == from+1 {
		start := b.rowOffset(from)
		slab.Prefetch(b.data[start:min(b.rowOffset(to), start+rowPrefetchSize)])
	}
	row = b.narrow(from, to, key, before)
	offset = b.rowOffset(row)
	if row > from && bytes.Equal(b.firstKey(row-1).Row(), key.Row()) {
		if inRow := b.findInRow(b.rowOffset(row-1), offset, key); inRow < offset {
			return row - 1, inRow
		}
	}
	return row, offset
}

// findInRow returns the offset of the first cell at or after key that starts after start and before end; else end.
// The cells there have the key's row.
func (b *block) findInRow(start, end int, key cell.Key) int {
	for from, to := 0, len(b.later)/4; from < to; {
		middle := (from + to) / 2
		at := int(le.Uint32(b.later[4*middle:]))
		if at <= start || at < end && cell.CompareInRow(b.keyAt(at), key) < 0 {
			from = middle + 1
		} else {
			to, end = middle, min(at, end)
		}
	}
	return end
}

// tableBuilder makes the search table of a block.
type tableBuilder struct {
	rowStarts []uint32
	later     []byte
	table     []byte
}

func (t *tableBuilder) reset() { t.rowStarts, t.later = t.rowStarts[:0], t.later[:0] }

func (t *tableBuilder) add(offset int, startsRow bool) {
	if startsRow {
		t.rowStarts = append(t.rowStarts, uint32(offset))
	} else {
		t.later = le.AppendUint32(t.later, uint32(offset))
	}
}

var errEmptyBlock = errors.New("a block is empty")

// addAll checks the form and order of untrusted cells, and notes where they start.
func (t *tableBuilder) addAll(k kind, data []byte, l layout) error {
	var previous cell.Key
	for at := 0; at < len(data); {
		key, size := l.check(data[at:])
		if size == 0 {
			return errCell
		}
		step := stepBetween(previous, key)
		if step == backwards {
			return orderError(previous, key)
		}
		t.add(at, step == newRow || !k.isData())
		previous, at = key, at+size
	}
	return nil
}

// build returns the table for the cells that were added. It is valid until the next call.
func (t *tableBuilder) build(k kind, data []byte) []byte {
	rowAt := func(offset uint32) []byte { return cell.KV(data[offset:]).Row() }
	var shared []byte
	if n := len(t.rowStarts); n > 0 {
		shared = rowAt(0)
		shared = shared[:commonPrefix(shared, rowAt(t.rowStarts[n-1]))]
	}
	table := le.AppendUint16(le.AppendUint16(t.table[:0], uint16(k)), uint16(len(shared)))
	table = le.AppendUint32(le.AppendUint32(table, uint32(8*len(t.rowStarts))), uint32(len(t.later)))
	table = append(table, shared...)
	mask := offsetMask(data)
	for _, offset := range t.rowStarts {
		table = le.AppendUint64(table, leadingBits(rowAt(offset)[len(shared):])&^mask|uint64(offset))
	}
	t.table = append(table, t.later...)
	return t.table
}
