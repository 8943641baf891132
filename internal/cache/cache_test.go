package cache

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/minkedb/minke/internal/slab"
)

const (
	blockSize = 1024
	blockCost = blockSize + blockOverhead
)

func newCache(t testing.TB, blocks int64) *Cache {
	c := New(blocks * blockCost)
	t.Cleanup(func() {
		if c.SetCapacity(0); slab.InUse() != 0 {
			t.Errorf("%d bytes leaked", slab.InUse())
		}
	})
	return c
}

func blockFor(key Key) *Block {
	b := NewBlock(blockSize)
	binary.BigEndian.PutUint64(b.Bytes(), key.hash())
	return b
}

func holds(b *Block, key Key) bool { return binary.BigEndian.Uint64(b.Bytes()) == key.hash() }

// read fetches a file's first blocks as a reader does, and returns how many were cached.
func read(c *Cache, file uint64, blocks int64, priority Priority) (hits int64) {
	for offset := range blocks {
		key := Key{file, offset}
		b := c.Get(key)
		if b != nil {
			hits++
		} else {
			b = blockFor(key)
			c.Add(key, b, priority)
		}
		b.Release()
	}
	return hits
}

func TestScanDoesNotEvictBlocksInUse(t *testing.T) {
	c := newCache(t, 1000)
	for range 3 {
		read(c, 1, 500, Normal)
	}
	read(c, 2, 200, High)
	read(c, 3, 20_000, Normal)
	if hot, favoured := read(c, 1, 500, Normal), read(c, 2, 200, High); hot != 500 || favoured != 200 {
		t.Errorf("%d of 500 hot and %d of 200 favoured blocks survived a scan", hot, favoured)
	}
}

func TestNewWorkingSetReplacesTheOld(t *testing.T) {
	for _, old := range []Priority{Normal, High} {
		c := newCache(t, 1000)
		for range 5 {
			read(c, 1, 1000, old)
		}
		for range 6 {
			read(c, 2, 600, Normal)
		}
		if hits := read(c, 2, 600, Normal); hits < 570 {
			t.Errorf("after priority %d: %d of 600 blocks are cached", old, hits)
		}
		c.SetCapacity(0)
	}
}

func TestPinnedBlockOutlivesEviction(t *testing.T) {
	c := newCache(t, 10)
	read(c, 1, 1, Normal)
	pinned := c.Get(Key{1, 0})
	defer pinned.Release()
	c.DropFile(1)
	read(c, 2, 100, Normal)
	if !holds(pinned, Key{1, 0}) || c.Peek(Key{1, 0}) != nil {
		t.Error("the block was reused while pinned, or is still cached")
	}
}

func TestAddIfRoomEvictsNothing(t *testing.T) {
	c := newCache(t, 10)
	read(c, 1, 9, Normal)
	for offset, want := range []bool{true, false} {
		key := Key{2, int64(offset)}
		b := blockFor(key)
		if room, added := c.HasRoom(blockSize), c.AddIfRoom(key, b, Normal); room != want || added != want {
			t.Errorf("block %d: room %v, added %v", offset, room, added)
		}
		b.Release()
	}
	read(c, 1, 9, Normal)
	want := Stats{Capacity: 10 * blockCost, Bytes: 10 * blockCost, Blocks: 10, Hits: 9, Misses: 9}
	if got := c.Stats(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestDropFileKeepsOtherFiles(t *testing.T) {
	c := newCache(t, 1000)
	read(c, 1, 600, Normal)
	read(c, 2, 300, High)
	c.DropFile(1)
	if blocks := c.Stats().Blocks; blocks != 300 || read(c, 2, 300, High) != 300 {
		t.Errorf("%d blocks are left, want the other file's 300", blocks)
	}
}

func TestConcurrentUse(t *testing.T) {
	c := newCache(t, 100)
	var group sync.WaitGroup
	for seed := range uint64(4) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 30_000 {
				key := Key{random.Uint64N(4), random.Int64N(60)}
				switch random.IntN(200) {
				case 0:
					c.DropFile(key.File)
				case 1:
					c.SetCapacity(random.Int64N(200) * blockCost)
				}
				b := c.Get(key)
				if b == nil {
					b = blockFor(key)
					c.Add(key, b, Priority(key.File%2))
				}
				if !holds(b, key) {
					t.Errorf("%v has another block's bytes", key)
				}
				b.Release()
			}
		})
	}
	group.Wait()
	if stats := c.Stats(); stats.Bytes > stats.Capacity || stats.Bytes != stats.Blocks*blockCost {
		t.Errorf("inconsistent: %+v", stats)
	}
}

func BenchmarkHit(b *testing.B) {
	const blocks = 1 << 14
	c := newCache(b, blocks)
	read(c, 1, blocks, Normal)
	b.ReportAllocs()
	for i := int64(0); b.Loop(); i += 7919 {
		c.Get(Key{1, i % blocks}).Release()
	}
}

func BenchmarkMiss(b *testing.B) {
	c := newCache(b, 1<<14)
	b.ReportAllocs()
	read(c, 1, int64(b.N), Normal)
}
