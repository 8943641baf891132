package cache

import (
	"sync"
	"sync/atomic"

	"github.com/minkedb/minke/internal/slab"
)

// blockOverhead is what a cached block costs on the Go heap: its handle and its place in the tables.
const blockOverhead = 144

// Block is a counted reference to slab memory, cached or not. Its maker fills it; once it is
// shared it is read-only. The bytes stay valid until the holder's Release, even if it is evicted.
type Block struct {
	data []byte
	refs atomic.Int32

	key          Key
	hits         atomic.Int32 // counted up to maxHits, and spent by eviction passes
	nextInBucket *Block       // guarded by the shard's lock

	// Guarded by Cache.mu.
	queue                  *queue
	older, newer           *Block
	prevInFile, nextInFile *Block
}

var handles = sync.Pool{New: func() any { return new(Block) }}

// NewBlock returns a block of size bytes, not zeroed, with one reference.
func NewBlock(size int) *Block {
	b := handles.Get().(*Block)
	b.data = slab.Alloc(size)
	b.refs.Store(1)
	return b
}

// Bytes returns the block's memory, which is aligned to 64 bytes.
func (b *Block) Bytes() []byte { return b.data }

// Truncate shortens a block that is not yet shared. It still costs its first size.
func (b *Block) Truncate(size int) { b.data = b.data[:size] }

// Retain adds a reference. The caller must hold one already.
func (b *Block) Retain() { b.refs.Add(1) }

// Release drops a reference; the last one frees the memory. On a nil block it does nothing.
func (b *Block) Release() {
	if b == nil {
		return
	}
	switch refs := b.refs.Add(-1); {
	case refs == 0:
		slab.Free(b.data)
		b.data = nil
		handles.Put(b)
	case refs < 0:
		panic("cache: block released twice")
	}
}

func (b *Block) cost() int64 { return int64(cap(b.data)) + blockOverhead }
