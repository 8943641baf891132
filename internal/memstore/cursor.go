package memstore

import "sync"

// cursor walks a tree's records in order. It copies the rest of a leaf at a time, with the leaf's
// link, so it needs the lock once per leaf. A later split cannot make it skip or repeat a record:
// whatever moves to the new leaf is in the copy already.
type cursor struct {
	records   [maxEntries]address
	at, count int
	nextLeaf  address
	touched   uint32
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
		// Records lie in the order of their writes. Reading several at once overlaps the cache misses.
		for _, ahead := range c.records[c.at:min(c.at+lineEntries, c.count)] {
			c.touched += ahead.record().size
		}
	}
	return c.records[c.at-1].record()
}
