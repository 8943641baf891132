package region

import (
	"time"

	"github.com/minkedb/minke/internal/op"
)

// lockTimeout is how long a write waits for its rows. It is HBase's.
const lockTimeout = 30 * time.Second

// lock takes the rows and a stamp. If the descriptor changed while it waited, it returns false with nothing locked.
func (w *writer) lock() (bool, error) {
	r := w.region
	if w.call.NoWait && (w.cost > quickCost || r.longWrites.Load() > 0) {
		return false, op.ErrWouldBlock
	}
	now := r.now()
	r.mu.Lock()
	defer r.mu.Unlock()
	locked, err := w.claimRows(now)
	if !locked {
		r.locks.leave(&w.claim)
	}
	w.claim.held = locked
	return locked, err
}

// claimRows is lock's work under mu, which it lets go while it waits.
func (w *writer) claimRows(now int64) (bool, error) {
	r := w.region
	if !r.locks.enter(&w.claim) {
		if err := w.awaitRows(); err != nil {
			return false, err
		}
		now = r.now()
	}
	if r.state.Load() != serving {
		return false, r.notServing()
	}
	if r.Table() != w.table {
		return false, nil
	}
	if w.stamp = r.stamps.advance(now); w.collides() {
		if w.call.NoWait {
			return false, op.ErrWouldBlock
		}
		w.takeNextStamp()
	}
	w.now, w.putStamp = now, w.stamp
	return true, nil
}

func (w *writer) awaitRows() error {
	if w.call.NoWait {
		return op.ErrWouldBlock
	}
	r := w.region
	r.mu.Unlock()
	select {
	case <-w.claim.granted:
	case <-time.After(lockTimeout):
	}
	r.mu.Lock()
	if w.claim.blockers > 0 {
		return op.Errorf(op.RegionTooBusy, "a row of region %s has been locked for %v", r.info.EncodedName(), lockTimeout)
	}
	return nil
}

// takeNextStamp waits for the clock's next millisecond, and moves to a later stamp whatever the clock then says.
// It waits even if the clock is behind, or a busy row would push the stamps ever further ahead of it.
func (w *writer) takeNextStamp() {
	r := w.region
	if now := r.env.Clock.Now(); now.UnixMilli() <= w.stamp {
		r.mu.Unlock()
		r.env.Clock.Sleep(time.UnixMilli(now.UnixMilli() + 1).Sub(now))
		r.mu.Lock()
	}
	w.stamp = r.stamps.advance(w.stamp + 1)
}

// collides reports whether any edit must not take the region's newest stamp.
func (w *writer) collides() bool {
	stamps := &w.region.stamps
	if !stamps.inherited && len(stamps.marks) == 0 {
		return false
	}
	acknowledged := w.region.published()
	for i := range w.edits {
		if e := &w.edits[i]; e.serverStamped && stamps.collides(e.rowHash, e.footprint, acknowledged) {
			return true
		}
	}
	return false
}

// unlock lets the rows go, unless commit has done so.
func (w *writer) unlock() {
	if w.claim.held {
		w.claim.held = false
		w.region.unlockRows(&w.claim)
	}
}
