package memstore

import (
	"sync/atomic"
	"unsafe"

	"github.com/minkedb/minke/internal/slab"
)

const (
	minChunk = 512
	// maxChunk fits in the hole that an evicted cache block leaves.
	maxChunk = 64 << 10
	// maxShared is the largest piece for which the rest of a chunk is given up.
	maxShared = 4 << 10
)

// address locates slab memory. Links within the arena are addresses and not pointers, because the
// collector's write barrier would read the garbage that a pointer overwrites.
type address uintptr

func addressOf(b []byte) address { return address(unsafe.Pointer(unsafe.SliceData(b))) }

func (a address) pointer() unsafe.Pointer { return unsafe.Add(nil, a) }

func (a address) bytes(size uint32) []byte { return unsafe.Slice((*byte)(a.pointer()), size) }

// arena hands out memory that is all freed together. Records fill a chunk from its start and index
// nodes from its end, where they stay aligned to cache lines. Chunks grow with the arena.
type arena struct {
	chunks     [][]byte
	start, end address // what is left of the current chunk
	size       atomic.Int64
}

// record returns memory aligned to 8 bytes.
func (a *arena) record(size int) address {
	size = (size + 7) &^ 7
	if size > int(a.end-a.start) {
		if size > maxShared {
			return addressOf(a.addChunk(size))
		}
		a.refill(size)
	}
	a.start += address(size)
	return a.start - address(size)
}

// node returns memory aligned to 64 bytes, of which size must be a multiple.
func (a *arena) node(size int) address {
	if size > int(a.end-a.start) {
		a.refill(size)
	}
	a.end -= address(size)
	return a.end
}

func (a *arena) refill(size int) {
	chunk := a.addChunk(max(size, minChunk, min(int(a.size.Load())/2, maxChunk)))
	a.start = addressOf(chunk)
	a.end = a.start + address(cap(chunk))
}

func (a *arena) addChunk(size int) []byte {
	chunk := slab.Alloc(size)
	a.chunks = append(a.chunks, chunk)
	a.size.Add(int64(cap(chunk)))
	return chunk
}

func (a *arena) free() {
	for _, chunk := range a.chunks {
		slab.Free(chunk)
	}
	a.chunks, a.start, a.end = nil, 0, 0
}
