package region

import (
	"hash/maphash"
	"slices"
)

var hashSeed = maphash.MakeSeed()

// hash stands for a row or a qualifier where mistaking two for one costs only a wait.
func hash(name []byte) uint64 { return maphash.Bytes(hashSeed, name) }

// claim is one call's lock on its rows, or on the whole region.
type claim struct {
	rows   []uint64
	whole  bool
	sorted bool
	// held belongs to the claim's owner, who notes there that it has yet to leave.
	held bool
	// blockers counts the earlier claims that overlap this one. When it falls to zero, granted is closed.
	blockers int
	granted  chan struct{}
}

// rowLocks is the queue of a region's claims, granted or waiting, in order of arrival. It is guarded by Region.mu.
//
// A claim takes all its rows at once and waits only for earlier claims, so nothing deadlocks or starves,
// and a batch that meets nobody pays nothing per row.
type rowLocks struct{ queue []*claim }

// enter queues the claim and reports whether it is granted. If not, the caller waits on its channel or leaves.
func (l *rowLocks) enter(c *claim) bool {
	c.blockers, c.sorted = 0, false
	for _, earlier := range l.queue {
		if earlier.overlaps(c) {
			c.blockers++
		}
	}
	l.queue = append(l.queue, c)
	if c.blockers > 0 {
		c.granted = make(chan struct{})
	}
	return c.blockers == 0
}

// leave removes a claim, and grants those that waited only for it.
func (l *rowLocks) leave(c *claim) {
	at := slices.Index(l.queue, c)
	l.queue = slices.Delete(l.queue, at, at+1)
	for _, later := range l.queue[at:] {
		if later.blockers > 0 && later.overlaps(c) {
			if later.blockers--; later.blockers == 0 {
				close(later.granted)
			}
		}
	}
}

func (c *claim) overlaps(other *claim) bool {
	if c.whole || other.whole {
		return true
	}
	few, many := c, other
	if len(few.rows) > len(many.rows) {
		few, many = many, few
	}
	if !many.sorted {
		slices.Sort(many.rows)
		many.sorted = true
	}
	for _, row := range few.rows {
		if _, found := slices.BinarySearch(many.rows, row); found {
			return true
		}
	}
	return false
}
