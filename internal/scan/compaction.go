package scan

import (
	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/schema"
)

// Rewrite describes a flush or a compaction of one family.
type Rewrite struct {
	Family *schema.Family
	// Major is set when the sources are all of the family's files, so that markers may be dropped.
	Major bool
	// OldestReadPoint is the smallest read point in use. No cell is dropped on account of a later write.
	OldestReadPoint uint64
	// EarliestPut is at most the timestamp of every put in the sources. Under KEEP_DELETED_CELLS,
	// a major compaction drops the markers that are older.
	EarliestPut int64
	// Now is the time in milliseconds by which cells expire.
	Now int64
}

// Compaction yields, in order, the cells that a flush or a compaction keeps.
type Compaction struct {
	rewrite Rewrite
	family  family
	// owed is the move away from the cell last returned, which must stay valid until the next call.
	owed    verdict
	started bool
}

// Compact merges unpositioned sources, given newest first, and takes over closing them.
func Compact(rewrite Rewrite, sources []cell.Iterator) *Compaction {
	c := &Compaction{rewrite: rewrite}
	f := &c.family
	f.name, f.readPoint = rewrite.Family.Name, Everything
	f.rules.configure(rewrite.Family, rewrite.Now)
	for _, source := range sources {
		f.add(Source{Iterator: source})
	}
	return c
}

// Next returns the next cell to keep, valid until the following call. Its KV is nil at the end and after an error.
// NewRow is set on the first kept cell of each row.
func (c *Compaction) Next() cell.Entry {
	f := &c.family
	if !c.started {
		c.started = true
		f.start(nil, columnStart(nil), false)
	} else if f.top != nil {
		f.follow(c.owed)
	}
	for f.top != nil {
		f.enterRow()
		if c.owed = c.judge(f.top.KV, f.top.Seq()); c.owed.Includes() {
			f.included++
			return cell.NewEntry(f.top.KV, f.top.Seq(), f.included == 1)
		}
		f.follow(c.owed)
	}
	return cell.Entry{}
}

// Err returns what stopped the compaction, or nil.
func (c *Compaction) Err() error { return c.family.err }

// Close closes the sources.
func (c *Compaction) Close() { c.family.close() }

func (c *Compaction) judge(kv cell.KV, seq uint64) verdict {
	r := &c.family.rules
	// What hides what depends on the order of all writes, which only a major compaction sees.
	if r.byWriteOrder && !c.rewrite.Major {
		return filter.Include
	}
	timestamp, kind := r.track(kv)
	if v := r.age(kv); v != filter.Include {
		return v
	}
	// Some reader does not see a later write yet, so it must neither hide nor count.
	later := seq > c.rewrite.OldestReadPoint
	switch {
	case later && (kind.IsDelete() || r.byWriteOrder):
		return filter.Include
	case kind.IsDelete():
		return c.judgeMarker(timestamp, kind, seq)
	case r.markers.any || r.byWriteOrder:
		if v := r.deleted(timestamp, seq); v != filter.Include {
			return v
		}
	}
	if later {
		return filter.Include
	}
	return r.count(timestamp, kind)
}

func (c *Compaction) judgeMarker(timestamp int64, kind cell.Type, seq uint64) verdict {
	r := &c.family.rules
	keepsPast := r.keepDeleted == schema.KeepDeletedTrue || r.keepDeleted == schema.KeepDeletedTTL && timestamp >= r.oldestLive
	if !keepsPast {
		r.addMarker(kind, timestamp, seq)
	}
	delay := c.rewrite.Family.PurgeDelayMillis
	switch {
	case !c.rewrite.Major || delay > 0 && r.now-timestamp <= delay:
		return filter.Include
	case !keepsPast:
		return filter.Skip
	case timestamp < c.rewrite.EarliestPut:
		return r.skipColumn()
	case r.byWriteOrder:
		return filter.Include
	case kind == cell.DeleteFamily || kind == cell.DeleteFamilyVersion:
		// It covers the other columns, so surplus versions of the empty qualifier must not take it with them.
		r.versions = min(r.versions, r.maxVersions)
	}
	return r.count(timestamp, kind)
}
