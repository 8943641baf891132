package scan

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// verdict says whether a cell is included and where to go next. Rules and filters speak the same language.
type verdict = filter.Code

// Skips that no filter has a code for.
const (
	// tooNew is for a cell that is newer than the read's time range.
	tooNew = filter.Seek | filter.NextRow
	// expired is for a cell that has outlived its own TTL.
	expired = filter.Seek | filter.NextColumn
)

// policy is what stays the same for all rows of one read or rewrite of one family.
type policy struct {
	// oldestLive is the oldest timestamp that the family's TTL lets through.
	oldestLive, now int64
	// from and until bound the timestamps that a read returns, both inclusive.
	from, until int64
	// maxVersions is how many versions of a column are looked at, and maxPassed how many may pass a filter.
	minVersions, maxVersions, maxPassed int
	// qualifiers is sorted, and empty for the whole family.
	qualifiers [][]byte
	// raw treats markers as ordinary cells.
	raw bool
	// byWriteOrder is NEW_VERSION_BEHAVIOR.
	byWriteOrder bool
	keepDeleted  schema.KeepDeleted
}

// rules judges the cells of one family, which it must be shown in order.
type rules struct {
	policy
	markers markers
	history history

	// wanted is the index of the first qualifier that the row has not yet passed.
	wanted int

	// The current column. It is selected until it has been left, unless it was never asked for.
	selected         bool
	column           qualifierMemo
	versions, passed int
	lastStamp        int64
	lastKind         cell.Type
}

// configure sets the family's own policy: every version that it keeps, of every column, at any time.
func (r *rules) configure(family *schema.Family, now int64) {
	r.policy = policy{
		oldestLive: cell.Oldest, now: now, from: cell.Oldest, until: cell.Latest,
		minVersions: family.MinVersions, maxVersions: family.MaxVersions,
		byWriteOrder: family.NewVersionBehavior, keepDeleted: family.KeepDeleted,
	}
	if family.TTLMillis != schema.Forever {
		r.oldestLive = now - family.TTLMillis
	}
	r.history.maxVersions = family.MaxVersions
}

// narrow restricts the policy to what a read asks for. A filter is shown every version that the family keeps,
// so that it can pick an older one.
func (r *rules) narrow(time op.TimeRange, versions int, qualifiers [][]byte, raw, filtered bool) {
	if time != op.AllTime {
		r.from, r.until = time.From, time.To-1
	}
	if raw {
		r.raw, r.byWriteOrder, r.oldestLive, r.maxVersions = true, false, cell.Oldest, math.MaxInt
	}
	r.qualifiers, r.maxPassed = qualifiers, min(versions, r.maxVersions)
	if !filtered || r.byWriteOrder {
		r.maxVersions = r.maxPassed
	}
}

func (r *rules) startRow() {
	r.wanted, r.column.length = 0, -1
	r.markers.startRow()
	if r.byWriteOrder {
		r.history.startRow()
	}
}

// track notes which column a cell is in, and returns its timestamp and type.
func (r *rules) track(c cell.KV) (int64, cell.Type) {
	key := c.Key()
	// A key has the lengths before it, so there are always eight bytes that end with the qualifier.
	tail := c[len(key)-9:][:17]
	if qualifier := key.Qualifier(); r.column.change(qualifier, binary.BigEndian.Uint64(tail)) {
		r.selected, r.versions, r.passed, r.lastKind = true, 0, 0, cell.Minimum
		r.markers.startColumn()
		if r.byWriteOrder {
			r.history.startColumn()
		}
		if len(r.qualifiers) > 0 {
			r.selectColumn(qualifier)
		}
	}
	return int64(binary.BigEndian.Uint64(tail[8:])), cell.Type(tail[16])
}

func (r *rules) selectColumn(qualifier []byte) {
	for r.selected = false; r.wanted < len(r.qualifiers); r.wanted++ {
		if order := bytes.Compare(r.qualifiers[r.wanted], qualifier); order >= 0 {
			r.selected = order == 0
			return
		}
	}
}

// leaveColumn gives up on the current column, and returns the move that follows as an inclusion.
func (r *rules) leaveColumn() verdict {
	if len(r.qualifiers) == 0 {
		return filter.IncludeAndNextColumn
	}
	if r.selected {
		r.selected = false
		r.wanted++
	}
	if r.wanted == len(r.qualifiers) {
		return filter.IncludeAndNextRow
	}
	return filter.IncludeAndNextColumn
}

func (r *rules) skipColumn() verdict { return r.leaveColumn() | filter.Skip }

// nextColumn returns where a move to the next column leads from the key. Family markers live among the cells
// of the empty qualifier, so that column is never jumped over.
func (r *rules) nextColumn(key cell.Key) spot {
	switch {
	case r.column.length == 0:
		return spot{nil, key.Timestamp(), key.Type() - 1}
	case r.wanted < len(r.qualifiers) && !r.selected:
		return columnStart(r.qualifiers[r.wanted])
	}
	return columnEnd(r.column.bytes())
}

// judge decides on a cell for a get or a scan, before any filter. The order of its tests is HBase's.
func (r *rules) judge(c cell.KV, seq uint64) verdict {
	timestamp, kind := r.track(c)
	if !r.selected && (r.column.length > 0 || r.wanted > 0 && r.wanted == len(r.qualifiers)) {
		return r.skipColumn()
	}
	if timestamp < r.oldestLive || len(c.WithoutTags()) < len(c) {
		if v := r.age(c); v != filter.Include {
			return v
		}
	}
	if kind.IsDelete() && !r.raw {
		// A marker newer than the range still hides, unless the family keeps its past readable.
		if timestamp >= r.from && (timestamp <= r.until || r.keepDeleted == schema.KeepDeletedFalse) {
			r.addMarker(kind, timestamp, seq)
		}
		return filter.Skip
	}
	if r.markers.any || r.byWriteOrder {
		if v := r.deleted(timestamp, seq); v != filter.Include {
			return v
		}
	}
	switch {
	case timestamp > r.until:
		return tooNew
	case timestamp < r.from || !r.selected:
		return r.skipColumn()
	}
	return r.count(timestamp, kind)
}

// age applies the family's TTL, where no MIN_VERSIONS can override it, and the cell's own.
func (r *rules) age(c cell.KV) verdict {
	timestamp := c.Timestamp()
	if timestamp < r.oldestLive && r.minVersions <= 0 && !r.byWriteOrder {
		return r.skipColumn()
	}
	// Timestamp plus lifetime could overflow, and an expiry beyond the end of time is none.
	if lifetime, has := c.Tags().TTL(); has && lifetime < r.now-timestamp {
		return expired
	}
	return filter.Include
}

func (r *rules) addMarker(kind cell.Type, timestamp int64, seq uint64) {
	if r.byWriteOrder {
		r.history.add(kind, timestamp, seq)
	} else {
		r.markers.add(kind, timestamp)
	}
}

// deleted applies the markers so far to a put.
func (r *rules) deleted(timestamp int64, seq uint64) verdict {
	var hidden, olderToo bool
	if r.byWriteOrder {
		hidden = r.history.hides(timestamp, seq)
	} else {
		hidden, olderToo = r.markers.hides(timestamp)
	}
	switch {
	case olderToo:
		return r.skipColumn()
	case hidden:
		return filter.Skip
	}
	return filter.Include
}

// count applies the limits on versions. Of equal keys only the first, the latest write, counts.
func (r *rules) count(timestamp int64, kind cell.Type) verdict {
	if timestamp == r.lastStamp && kind == r.lastKind {
		return filter.Skip
	}
	if !kind.IsDelete() {
		r.versions++
	}
	tooOld := timestamp < r.oldestLive
	// Asked for by name, a column gives its first expired version even beyond MIN_VERSIONS, as in HBase.
	named := len(r.qualifiers) > 0 && !r.byWriteOrder
	if !named && (r.versions > r.maxVersions || tooOld && r.versions > r.minVersions) {
		return r.skipColumn()
	}
	r.lastStamp, r.lastKind = timestamp, kind
	if (named || r.byWriteOrder) && (r.versions >= r.maxVersions || tooOld && r.versions >= r.minVersions) {
		return r.leaveColumn()
	}
	return filter.Include
}

// combine merges a filter's code with the verdict that included the cell.
func (r *rules) combine(own, code verdict) verdict {
	// The empty qualifier is stepped through for its markers, but the filter has seen enough of it.
	if code&filter.IncludeAndNextColumn != 0 && len(r.qualifiers) == 0 {
		r.selected = false
	}
	switch code {
	case filter.Seek, filter.NextRow:
		return code
	case filter.Skip:
		return own | code
	case filter.NextColumn:
		return own | r.skipColumn()
	}
	own |= code
	if r.passed++; r.passed > r.maxPassed {
		own |= filter.NextColumn
	}
	if own != filter.Include {
		r.leaveColumn()
	}
	return own
}
