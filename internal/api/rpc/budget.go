package rpc

import (
	"errors"
	"os"
	"time"

	"github.com/minkedb/minke/internal/op"
)

const (
	// unchargedSize is the largest frame, in bytes, that is not charged to the budget, so that short calls get through when that is full.
	unchargedSize = 4 << 10
	// readReserve is charged before a worker reads, and is the size of the replies that scans ask for by default.
	readReserve = 2 << 20
	// chargedExcess is the bytes from which a decoded request or a reply is charged, beyond what its call has reserved.
	chargedExcess = 1 << 20

	// frameWait is how long the reading goroutine waits for room in the budget, and workerWait how long a worker does.
	frameWait  = 250 * time.Millisecond
	workerWait = 10 * time.Second

	// While others wait for the memory that it holds, a client must move minPace bytes in each paceWindow.
	minPace    = 256 << 10
	paceWindow = 2 * time.Second
)

// charge replaces the call's reservation in a share. It gives the old one up first, so that a call never waits for itself.
func (c *call) charge(share op.Share, bytes int, wait time.Duration) error {
	s := c.conn.server
	c.uncharge(share)
	err := s.backend.Reserve(share, bytes, 0)
	for ; err != nil && wait > 0; wait -= paceWindow {
		s.wanted[share].Store(time.Now().UnixNano())
		err = s.backend.Reserve(share, bytes, min(wait, paceWindow))
	}
	if err == nil {
		c.charged[share] = bytes
	}
	return err
}

func (c *call) uncharge(share op.Share) {
	if c.charged[share] > 0 {
		c.conn.server.backend.Release(share, c.charged[share])
		c.charged[share] = 0
	}
}

// transfer repeats move, which sends or receives until it is done or meets its deadline, for as long as the client keeps up.
// It leaves no deadline set.
func (s *server) transfer(share op.Share, setDeadline func(time.Time) error, move func() (int64, error)) error {
	for lastMoved := time.Now(); ; {
		start := time.Now()
		_ = setDeadline(start.Add(paceWindow)) // If the socket is closed, move says so.
		moved, err := move()
		if err == nil {
			return setDeadline(time.Time{})
		}
		if moved > 0 {
			lastMoved = time.Now()
		}
		inTheWay := moved < minPace && s.wanted[share].Load() > start.UnixNano()
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		} else if inTheWay || time.Since(lastMoved) > stallTimeout {
			return errStalled
		}
	}
}

var errStalled = errors.New("the client has stalled in the middle of a request or a reply")
