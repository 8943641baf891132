package memstore

import (
	"encoding/binary"
	"unsafe"

	"github.com/minkedb/minke/internal/cell"
)

// record is what a tree indexes: a header, then a body that contains its key. There are three kinds.
//
//   - A run is the cells of one Insert. Its body is their block and a table of their offsets,
//     and it links to the row's previous run.
//   - A folded row stands for a row that has had more than maxRuns runs. Its body is the row key,
//     and it links to the root of the row's own tree of cell records.
//   - A cell record links to a KV inside a run. Its body is the cell's sort key.
//
// Only a folded row's link changes after a record is published.
type record struct {
	link      address
	seq       uint64
	size      uint32 // of a run's block, or of a cell record's KV
	cells     uint32 // in a run
	keyLength uint32
	keyOffset uint8 // in the body
	runs      uint8 // the length of the chain that starts here; 0 unless this is a run
}

const (
	recordHeader = unsafe.Offsetof(record{}.runs) + 1
	// rowOffset is where a block has its first row key: after the lengths of cell, key, value and row.
	rowOffset = 4 + cell.HeaderSize + 2
	// maxRuns is how many runs a reader merges before the row gets an index of its own.
	maxRuns = 8
)

func (a address) record() *record { return (*record)(a.pointer()) }

func (r *record) address() address { return address(unsafe.Pointer(r)) }
func (r *record) body() address    { return r.address() + address(recordHeader) }
func (r *record) key() []byte      { return (r.body() + address(r.keyOffset)).bytes(r.keyLength) }
func (r *record) folded() bool     { return r.runs == 0 }

// block returns a run's cells.
func (r *record) block() cell.Block { return r.body().bytes(r.size) }

// offsets returns where each of a run's cells starts in its block, as 4 bytes each.
func (r *record) offsets() []byte { return (r.body() + address(r.size)).bytes(4 * r.cells) }

// from returns a run's cells from the one at index on.
func (r *record) from(index int) cell.Block {
	return r.block()[binary.LittleEndian.Uint32(r.offsets()[4*index:]):]
}

// newRun copies count cells into the arena.
func newRun(a *arena, cells cell.Block, count int, row []byte, seq uint64) *record {
	r := a.record(int(recordHeader) + len(cells) + 4*count).record()
	*r = record{seq: seq, size: uint32(len(cells)), cells: uint32(count), keyLength: uint32(len(row)), keyOffset: rowOffset, runs: 1}
	copy(r.block(), cells)
	for offsets, rest := r.offsets(), cells; len(rest) > 0; offsets = offsets[4:] {
		binary.LittleEndian.PutUint32(offsets, uint32(len(cells)-len(rest)))
		_, rest = rest.Cut()
	}
	return r
}

// newKeyed returns a record whose body is a copy of key.
func newKeyed(a *arena, key []byte) *record {
	r := a.record(int(recordHeader) + len(key)).record()
	*r = record{keyLength: uint32(len(key))}
	copy(r.key(), key)
	return r
}

// appendSortKey appends bytes whose plain order is cell.CompareInFamily's: the qualifier, with its
// zeros escaped and two zeros after it, then timestamp and type, inverted.
func appendSortKey(dst []byte, key cell.Key) []byte {
	for _, b := range key.Qualifier() {
		if dst = append(dst, b); b == 0 {
			dst = append(dst, 1)
		}
	}
	dst = binary.BigEndian.AppendUint64(append(dst, 0, 0), uint64(key.Timestamp())^(1<<63-1))
	return append(dst, ^byte(key.Type()))
}
