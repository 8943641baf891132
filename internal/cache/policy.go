package cache

import "math/bits"

const (
	maxHits = 3
	// hitsToStay is more than one because a scan that resumes inside a block reads it twice.
	hitsToStay = 2
)

// policy chooses what to evict, by S3-FIFO. A new block waits in a short probation queue, so a scan
// pushes out only other new blocks. One that is read again there, or that comes back soon after its
// eviction, joins the main queue, where each hit buys it another pass. A hit moves nothing.
type policy struct {
	capacity                  int64
	probation, main, favoured queue
	ghosts                    []uint32 // hashes of blocks evicted from probation, overwritten as more come
}

func (p *policy) bytes() int64 { return p.probation.bytes + p.main.bytes + p.favoured.bytes }
func (p *policy) blocks() int  { return p.probation.blocks + p.main.blocks + p.favoured.blocks }

func (p *policy) admit(b *Block, priority Priority) {
	if priority == High {
		p.favoured.push(b)
	} else if slot, mark := p.ghost(b.key); *slot == mark {
		*slot = 0
		p.main.push(b)
	} else {
		p.probation.push(b)
	}
}

// ghost returns where the key would be remembered, and as what.
func (p *policy) ghost(key Key) (slot *uint32, mark uint32) {
	if blocks := p.blocks(); blocks/2 >= len(p.ghosts) {
		p.ghosts = make([]uint32, 1<<bits.Len(uint(blocks/2)))
	}
	h := key.hash()
	return &p.ghosts[int(h>>32)&(len(p.ghosts)-1)], uint32(h) | 1
}

// victim returns the block to evict from a cache that is not empty. It is still in its queue.
func (p *policy) victim() *Block {
	// Readers could renew blocks as fast as they are passed over, so patience has an end.
	for patience := (maxHits + 2) * p.blocks(); ; patience-- {
		b := p.nextQueue().oldest
		hits := b.hits.Load()
		if patience == 0 {
			return b
		}
		switch {
		case b.queue == &p.probation && hits < hitsToStay:
			slot, mark := p.ghost(b.key)
			*slot = mark
			return b
		case b.queue == &p.main && hits == 0:
			return b
		case b.queue == &p.probation || hits == 0:
			b.hits.Store(0)
			p.main.move(b)
		default:
			b.hits.Add(-1)
			b.queue.move(b)
		}
	}
}

func (p *policy) nextQueue() *queue {
	switch {
	case p.favoured.bytes > p.capacity/4 || p.probation.blocks+p.main.blocks == 0:
		return &p.favoured
	case p.probation.bytes > p.capacity/10 || p.main.blocks == 0:
		return &p.probation
	}
	return &p.main
}

// queue is a list of blocks, first in, first out.
type queue struct {
	oldest, newest *Block
	bytes          int64
	blocks         int
}

func (q *queue) push(b *Block) {
	b.queue, b.older = q, q.newest
	if q.newest != nil {
		q.newest.newer = b
	} else {
		q.oldest = b
	}
	q.newest = b
	q.bytes += b.cost()
	q.blocks++
}

func (q *queue) remove(b *Block) {
	if b.older != nil {
		b.older.newer = b.newer
	} else {
		q.oldest = b.newer
	}
	if b.newer != nil {
		b.newer.older = b.older
	} else {
		q.newest = b.older
	}
	b.queue, b.older, b.newer = nil, nil, nil
	q.bytes -= b.cost()
	q.blocks--
}

// move takes the block from its queue to the end of q.
func (q *queue) move(b *Block) {
	b.queue.remove(b)
	q.push(b)
}
