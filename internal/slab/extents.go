package slab

import (
	"math/bits"
	"unsafe"
)

// span is a range of mapped addresses.
type span struct{ start, end int }

func spanOf(b []byte) span {
	start := int(uintptr(unsafe.Pointer(unsafe.SliceData(b))))
	return span{start, start + cap(b)}
}

func (s span) size() int { return s.end - s.start }

func (s span) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Add(nil, s.start)), s.size()) }

// extent is a free span. It is described on the Go heap, so that free pages are never touched.
type extent struct {
	span
	previous, next *extent // in its size class
	older, newer   *extent
}

// extents is a set of free spans, none adjacent to another, found by size, address or age.
type extents struct {
	bytes          int
	byEdge         map[int]*extent // by start and by end, which never coincide
	classes        [classCount]*extent
	occupied       [classCount / 64]uint64
	oldest, newest *extent
	spare          *extent
}

// add frees a span, and returns it joined with its free neighbours.
func (x *extents) add(s span) span {
	s = x.absorb(s, 1<<62)
	e := x.spare
	if e == nil {
		e = new(extent)
	}
	x.spare = e.next
	class := classOf(s.size())
	*e = extent{span: s, next: x.classes[class], older: x.newest}
	if e.next != nil {
		e.next.previous = e
	}
	x.classes[class] = e
	x.occupied[class/64] |= 1 << (class % 64)
	if x.newest != nil {
		x.newest.newer = e
	} else {
		x.oldest = e
	}
	x.newest = e
	if x.byEdge == nil {
		x.byEdge = map[int]*extent{}
	}
	x.byEdge[s.start], x.byEdge[s.end] = e, e
	x.bytes += s.size()
	return s
}

// absorb removes the neighbours of s that are smaller than limit, and returns s widened by them.
func (x *extents) absorb(s span, limit int) span {
	before, after := x.byEdge[s.start], x.byEdge[s.end]
	if before != nil && before.end != s.start || after != nil && after.start != s.end {
		panic("slab: memory freed twice")
	}
	if before != nil && before.size() < limit {
		s.start = x.remove(before).start
	}
	if after != nil && after.size() < limit {
		s.end = x.remove(after).end
	}
	return s
}

func (x *extents) remove(e *extent) span {
	if e.next != nil {
		e.next.previous = e.previous
	}
	if class := classOf(e.size()); e.previous != nil {
		e.previous.next = e.next
	} else if x.classes[class] = e.next; e.next == nil {
		x.occupied[class/64] &^= 1 << (class % 64)
	}
	if e.newer != nil {
		e.newer.older = e.older
	} else {
		x.newest = e.older
	}
	if e.older != nil {
		e.older.newer = e.newer
	} else {
		x.oldest = e.newer
	}
	s := e.span
	delete(x.byEdge, s.start)
	delete(x.byEdge, s.end)
	x.bytes -= s.size()
	*e = extent{next: x.spare}
	x.spare = e
	return s
}

// bestFit returns an extent of the smallest class that holds a rounded size, or nil.
func (x *extents) bestFit(size int) *extent {
	for class := classOf(size); class < classCount; class = alignDown(class, 64) + 64 {
		if above := x.occupied[class/64] >> (class % 64); above != 0 {
			return x.classes[class+bits.TrailingZeros64(above)]
		}
	}
	return nil
}

// cut takes at most size bytes from the start of an extent.
func (x *extents) cut(e *extent, size int) span {
	s := x.remove(e)
	if s.size() > size {
		x.add(span{s.start + size, s.end})
		s.end = s.start + size
	}
	return s
}
