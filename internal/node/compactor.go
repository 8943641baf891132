package node

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/minkedb/minke/internal/region"
)

const (
	// A compaction of more than longCompaction bytes is long. One worker takes none, so that short ones never queue behind them.
	longCompaction = 1 << 30
	// reviewPeriod is how often every family is checked for work that only time brings: expiry and major compactions.
	reviewPeriod = time.Minute
	// paceSlice is how long a compaction runs before it gives way to calls for as long.
	paceSlice = 2 * time.Millisecond
)

// Compactions says which kinds are queued or running in a region.
type Compactions struct{ Minor, Major bool }

// Compacting reports the region's compactions.
func (r *Region) Compacting() Compactions {
	return Compactions{r.minors.Load() > 0, r.majors.Load() > 0}
}

// ShowCompactions is Compacting for a client. Scripts request a compaction and then wait to see it, and a small one
// is over before they ask, so a requested one shows at least once if they ask within a second.
func (r *Region) ShowCompactions() Compactions {
	shown := r.Compacting()
	if last := r.unseen.Swap(nil); last != nil && time.Since(last.at) < time.Second {
		shown = Compactions{shown.Minor || !last.major, shown.Major || last.major}
	}
	return shown
}

// requested is the latest compaction that a client asked of a region.
type requested struct {
	major bool
	at    time.Time
}

type compaction struct {
	region *Region
	family uint64
	urge   region.Urge
}

func (c compaction) count(delta int32) {
	if c.urge == region.Major {
		c.region.majors.Add(delta)
	} else {
		c.region.minors.Add(delta)
	}
}

// compactor runs compactions, those of the most crowded regions first.
type compactor struct {
	node *Node

	mu      sync.Mutex
	changed sync.Cond
	// queued holds the bytes that each would read.
	queued map[compaction]int64
	// enabled is cancelled while compactions are switched off.
	enabled context.Context
	disable context.CancelFunc
}

func newCompactor(n *Node) *compactor {
	c := &compactor{node: n, queued: map[compaction]int64{}}
	c.changed.L = &c.mu
	c.enabled, c.disable = context.WithCancel(n.stopping)
	return c
}

func (c *compactor) start() {
	for worker := range backgroundWorkers() {
		c.node.background.Go(func() { c.work(worker > 0) })
	}
	c.node.background.Go(func() {
		c.reviewAll()
		c.node.every(reviewPeriod, c.reviewAll)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.changed.Broadcast()
	})
}

func (c *compactor) reviewAll() {
	for _, r := range c.node.routes.Load().byID {
		r.reviewFiles()
	}
}

// reviewFiles starts the compactions and the split that the region's files call for.
func (r *Region) reviewFiles() {
	var size int64
	most := 0
	for _, stats := range r.Stats().Families {
		size, most = size+stats.FileBytes, max(most, stats.Files)
		if stats.Files > 0 {
			r.node.compactor.request(compaction{r, stats.Family.ID, region.Routine})
		}
	}
	r.mostFiles.Store(int32(most))
	r.node.steering.splitIfLarge(r, size)
}

// request queues a compaction if it would find work. It shows as running from then on.
func (c *compactor) request(wanted compaction) {
	size, due := wanted.region.CompactionDue(wanted.family, wanted.urge)
	if !due {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.enabled.Err() != nil {
		return
	}
	if _, queued := c.queued[wanted]; !queued {
		wanted.count(1)
	}
	if wanted.urge != region.Routine {
		wanted.region.unseen.Store(&requested{wanted.urge == region.Major, time.Now()})
	}
	c.queued[wanted] = size
	c.changed.Broadcast()
}

func (c *compactor) work(takesLong bool) {
	for {
		next, enabled := c.take(takesLong)
		if enabled == nil {
			return
		}
		did, err := next.region.Compact(enabled, next.family, next.urge, next.region.pacer())
		if did {
			next.region.reviewFiles()
		}
		next.count(-1)
		if err != nil && enabled.Err() == nil && c.node.hosts(next.region) {
			slog.Error("a compaction failed; its files stay as they were", "region", next.region.encodedName, "error", err)
			c.node.pause(tick)
		}
	}
}

// take waits for a compaction to run. The context is nil if the node is stopping.
func (c *compactor) take(takesLong bool) (compaction, context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.node.stopping.Err() == nil {
		var best compaction
		for candidate, size := range c.queued {
			if (takesLong || size <= longCompaction) && (best.region == nil || candidate.region.mostFiles.Load() > best.region.mostFiles.Load()) {
				best = candidate
			}
		}
		if best.region != nil {
			delete(c.queued, best)
			return best, c.enabled
		}
		c.changed.Wait()
	}
	return compaction{}, nil
}

// pacer returns the function that holds one compaction to half of a core while calls are being served,
// unless the region's files are piling up.
func (r *Region) pacer() func(int) {
	resumed := time.Now()
	return func(int) {
		if time.Since(resumed) < paceSlice {
			return
		}
		if r.node.served.Swap(false) && r.mostFiles.Load() <= crowdedFiles {
			time.Sleep(paceSlice)
		}
		resumed = time.Now()
	}
}

// SetCompactions turns compactions on or off, and returns whether they were on. Off also ends those that are running.
func (n *Node) SetCompactions(on bool) bool {
	c := n.compactor
	c.mu.Lock()
	was := c.enabled.Err() == nil
	if !on {
		c.disable()
	} else if !was {
		c.enabled, c.disable = context.WithCancel(n.stopping)
	}
	c.mu.Unlock()
	if !on {
		n.ClearCompactionQueue()
	} else if !was {
		c.reviewAll()
	}
	return was
}

// ClearCompactionQueue drops the compactions that have not started.
func (n *Node) ClearCompactionQueue() {
	c := n.compactor
	c.mu.Lock()
	defer c.mu.Unlock()
	for dropped := range c.queued {
		dropped.count(-1)
	}
	clear(c.queued)
}
