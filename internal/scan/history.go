package scan

import (
	"cmp"
	"slices"

	"github.com/minkedb/minke/internal/cell"
)

// history decides what is visible under NEW_VERSION_BEHAVIOR, where the order of writes counts: a marker hides only
// earlier writes, and a version that newer ones once pushed out stays gone when they are deleted.
//
// Column and family markers cut the sequence numbers into eras. Version markers cut an era into moments,
// each of which lists the versions that were alive just before it.
type history struct {
	maxVersions int
	// family holds the row's family markers, and column those and the current column's. Both ascend by end.
	family, column eras

	afterPut  bool
	lastStamp int64
	lastSeq   uint64
}

type eras []era

// era ends with the write numbered end, which deletes every timestamp up to stamp.
type era struct {
	end     uint64
	stamp   int64
	deletes []versionDelete
	moments []moment // ascending
}

type versionDelete struct {
	stamp int64
	seq   uint64
}

type moment struct {
	seq   uint64
	alive []uint64 // ascending
}

func (h *history) startRow() {
	h.family = h.family[:0]
	h.family.open(Everything, cell.Oldest)
}

// startColumn copies the family's eras, into memory left by earlier columns.
func (h *history) startColumn() {
	h.afterPut = false
	h.column = resize(h.column, len(h.family))
	for i, from := range h.family {
		to := &h.column[i]
		to.end, to.stamp, to.deletes = from.end, from.stamp, append(to.deletes[:0], from.deletes...)
		to.moments = resize(to.moments, len(from.moments))
		for j := range to.moments {
			to.moments[j] = moment{from.moments[j].seq, to.moments[j].alive[:0]}
		}
	}
}

func (h *history) add(kind cell.Type, timestamp int64, seq uint64) {
	h.afterPut = false
	h.column.add(kind, timestamp, seq)
	if kind == cell.DeleteFamily || kind == cell.DeleteFamilyVersion {
		h.family.add(kind, timestamp, seq)
	}
}

// hides reports whether a put is deleted, overwritten or pushed out, and counts it where it was alive.
func (h *history) hides(timestamp int64, seq uint64) bool {
	overwritten := Everything
	if h.afterPut && timestamp == h.lastStamp {
		overwritten = h.lastSeq
	} else {
		h.afterPut, h.lastStamp, h.lastSeq = true, timestamp, seq
	}
	first, _ := h.column.find(seq)
	for i := first; i < len(h.column); i++ {
		era := &h.column[i]
		deleted := era.deletedAt(timestamp, seq)
		if !era.admit(seq, min(overwritten, deleted), h.maxVersions) || deleted != Everything || timestamp <= era.stamp {
			return true
		}
	}
	return overwritten != Everything
}

// find returns the first era that ends at or after seq.
func (e eras) find(seq uint64) (int, bool) {
	return slices.BinarySearchFunc(e, seq, func(era era, seq uint64) int { return cmp.Compare(era.end, seq) })
}

func (e *eras) add(kind cell.Type, timestamp int64, seq uint64) {
	if kind == cell.DeleteFamily || kind == cell.DeleteColumn {
		e.open(seq, timestamp)
		return
	}
	at, _ := e.find(seq)
	(*e)[at].deleteVersion(timestamp, seq)
}

// open adds an era. Of several markers in one write, the one that hides most counts.
func (e *eras) open(end uint64, stamp int64) {
	at, found := e.find(end)
	if found {
		(*e)[at].stamp = max((*e)[at].stamp, stamp)
		return
	}
	*e = insertSpare(*e, at)
	added := &(*e)[at]
	added.end, added.stamp, added.deletes = end, stamp, added.deletes[:0]
	added.moments = resize(added.moments, 1)
	added.moments[0] = moment{Everything, added.moments[0].alive[:0]}
}

// find returns the first moment at or after seq.
func (e *era) find(seq uint64) (int, bool) {
	return slices.BinarySearchFunc(e.moments, seq, func(m moment, seq uint64) int { return cmp.Compare(m.seq, seq) })
}

func (e *era) deleteVersion(timestamp int64, seq uint64) {
	e.deletes = append(e.deletes, versionDelete{timestamp, seq})
	at, found := e.find(seq)
	later := e.moments[at].alive
	earlier, _ := slices.BinarySearch(later, seq)
	if !found {
		e.moments = insertSpare(e.moments, at)
	}
	e.moments[at] = moment{seq, append(e.moments[at].alive[:0], later[:earlier]...)}
}

// deletedAt returns the first write since seq that deletes exactly that timestamp, or Everything.
func (e *era) deletedAt(timestamp int64, seq uint64) uint64 {
	first := Everything
	for _, marker := range e.deletes {
		if marker.stamp == timestamp && marker.seq >= seq {
			first = min(first, marker.seq)
		}
	}
	return first
}

// admit lists a put as alive from its own write until another, and reports whether it always found room.
func (e *era) admit(seq, until uint64, maxVersions int) bool {
	for at, _ := e.find(seq); at < len(e.moments) && e.moments[at].seq <= until; at++ {
		m := &e.moments[at]
		if len(m.alive) >= maxVersions {
			return false
		}
		if place, found := slices.BinarySearch(m.alive, seq); !found {
			m.alive = slices.Insert(m.alive, place, seq)
		}
	}
	return true
}

// resize returns s with length n. Elements beyond the old length keep what earlier use left in them.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s[:cap(s)], n-cap(s))
	}
	return s[:n]
}

// insertSpare makes room at an index, and puts a used or zero element there, whose buffers no other shares.
func insertSpare[T any](s []T, at int) []T {
	s = resize(s, len(s)+1)
	spare := s[len(s)-1]
	copy(s[at+1:], s[at:])
	s[at] = spare
	return s
}
