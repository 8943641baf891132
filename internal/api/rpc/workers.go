package rpc

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
)

const (
	// laneWidth is how many of a connection's reads, and how many of its writes, run on workers at once.
	laneWidth = 32
	// maxIdleWorkers is how many goroutines are kept for their grown stacks.
	maxIdleWorkers = 32
)

// lane bounds the calls of one connection that run at once, and queues the rest in order.
type lane struct {
	mu      sync.Mutex
	running int
	waiting []*call
}

// enter reports whether the call may start now. Otherwise leave returns it later.
func (l *lane) enter(c *call) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running == laneWidth {
		l.waiting = append(l.waiting, c)
		return false
	}
	l.running++
	return true
}

// leave returns the call that takes the place of a finished one, or nil.
func (l *lane) leave() (next *call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		l.running--
		return nil
	}
	next, l.waiting[0], l.waiting = l.waiting[0], nil, l.waiting[1:]
	return next
}

// workers runs the calls that may block.
type workers struct {
	idle      chan *call
	idleCount atomic.Int32
}

// start runs a call on an idle goroutine or a new one, which lasts until ctx ends.
func (w *workers) start(ctx context.Context, c *call) {
	select {
	case w.idle <- c:
	default:
		go func() {
			for next := c; next != nil; next = w.await(ctx) {
				runLane(next)
			}
		}()
	}
}

func (w *workers) await(ctx context.Context) *call {
	defer w.idleCount.Add(-1)
	if w.idleCount.Add(1) > maxIdleWorkers {
		return nil
	}
	select {
	case c := <-w.idle:
		return c
	case <-ctx.Done():
		return nil
	}
}

// runLane runs a call, and then those that wait behind it.
func runLane(c *call) {
	for lane, out := c.lane(), &c.conn.out; c != nil; c = lane.leave() {
		if out.awaitRoom(math.MaxInt) {
			c.run(c.frame, false)
		}
		c.answer()
		out.flush()
	}
}
