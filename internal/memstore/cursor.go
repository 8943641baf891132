package memstore

import (
	"sync"

	"github.com/minkedb/minke/internal/slab"
)

// prefetchSize covers a record's header and the key of its first cell.
const prefetchSize = 96

// cursor walks a tree's records in order. It copies the rest of a leaf at a time, with the leaf's
// link, so it needs the lock once per leaf. A later split cannot make it skip or repeat a record:
// whatever moves to the new leaf is in the copy already.
type cursor struct {
	records   [maxEntries]address
	at, count int
	nextLeaf  address
}

// load starts the cursor at a position, which may be the zero one. The caller holds the lock.
func (c *cursor) load(p position) {
	c.at, c.count, c.nextLeaf = 0, 0, 0
	if n := p.node; n != nil {
		c.count, c.nextLeaf = copy(c.records[:], n.records()[p.index:n.count]), n.link
	}
}

// next returns the next record, or nil.
func (c *cursor) next(lock *sync.RWMutex) *record {
	if c.at == c.count {
		if c.nextLeaf == 0 {
			return nil
		}
		lock.RLock()
		c.load(position{node: c.nextLeaf.node()})
		lock.RUnlock()
	}
	c.at++
	if c.at%lineEntries == 2 {
		c.prefetch()
	}
	return c.records[c.at-1].record()
}

// prefetch overlaps the cache misses of the records to come, which lie in the order of their writes.
func (c *cursor) prefetch() {
	first := c.at + lineEntries
	if c.at == 2 {
		first = c.at
	}
	for i := first; i < min(c.at+2*lineEntries, c.count); i++ {
		slab.Prefetch(c.records[i].bytes(prefetchSize))
	}
}
