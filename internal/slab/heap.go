package slab

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	// arenaSize is the address space mapped at a time. It costs nothing until it is touched.
	arenaSize = 256 << 20
	// maxPooled is the largest allocation that does not get a mapping of its own.
	maxPooled = 32 << 20
	// hugeFrom is the use above which new memory comes in huge pages.
	hugeFrom = 16 << 20
	// hugeSpan is the unit of huge-page advice: coarse, because the kernel limits a process's mappings.
	hugeSpan = 8 << 20
	// minIdle is the freed memory that is kept however little is in use.
	minIdle = 4 << 20
	// releaseStep bounds the memory given back in one hold of the lock.
	releaseStep = 4 << 20
	// sliver is the size below which a cold extent is not worth keeping apart from a warm neighbour.
	sliver = 16 << 10
)

// heap is a best-fit allocator over two sets of free memory: warm, whose pages are resident, and
// cold, whose pages are not. Warm memory beyond idleLimit turns cold when it has gone unused for a
// while, or when it does not fit a request. So the resident size never passes the peak of use by
// more than that limit, and follows use down after a pause.
type heap struct {
	later func(trim func()) // calls trim after a pause
	inUse atomic.Int64

	mu         sync.Mutex
	warm, cold extents
	trimDue    bool
	unwanted   int // the least that warm has held since the trim became due
}

func (h *heap) idleLimit() int { return max(minIdle, int(h.inUse.Load()/32)) }

func (h *heap) alloc(size int) []byte {
	if size == 0 {
		return nil
	}
	rounded := Rounded(size)
	large := h.inUse.Add(int64(rounded)) > hugeFrom
	if rounded > maxPooled {
		b := mapMemory(rounded)
		adviseHuge(b, true)
		return b[:size]
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	var s span
	if e := h.warm.bestFit(rounded); e != nil {
		s = h.warm.cut(e, rounded)
	} else {
		s = h.takeCold(rounded, large)
	}
	h.unwanted = min(h.unwanted, h.warm.bytes)
	return s.bytes()[:size]
}

func (h *heap) takeCold(size int, huge bool) span {
	for released := 0; released < size && h.warm.bytes > h.idleLimit(); {
		released += h.releaseOldest()
	}
	e := h.cold.bestFit(size)
	if e == nil {
		h.cold.add(spanOf(mapMemory(arenaSize)))
		e = h.cold.bestFit(size)
	}
	entered := span{alignUp(e.start, hugeSpan), min(alignUp(e.start+size, hugeSpan), alignDown(e.end, hugeSpan))}
	if huge && entered.size() > 0 {
		adviseHuge(entered.bytes(), true)
	}
	return h.cold.cut(e, size)
}

func (h *heap) free(b []byte) {
	if cap(b) == 0 {
		return
	}
	b = b[:cap(b)]
	h.inUse.Add(-int64(len(b)))
	if len(b) > maxPooled {
		if err := unix.Munmap(b); err != nil {
			panic(fmt.Sprintf("slab: freeing %d bytes: %v", len(b), err))
		}
		return
	}
	poison(b)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.warm.add(h.cold.absorb(spanOf(b), sliver))
	h.scheduleTrim()
}

func (h *heap) scheduleTrim() {
	if !h.trimDue && h.warm.bytes > h.idleLimit() {
		h.trimDue, h.unwanted = true, h.warm.bytes
		h.later(h.trim)
	}
}

// trim gives back the warm memory that nobody has wanted since it was scheduled.
func (h *heap) trim() {
	for h.trimStep() {
	}
}

func (h *heap) trimStep() (more bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unwanted > h.idleLimit() {
		h.unwanted -= h.releaseOldest()
		return true
	}
	h.trimDue = false
	h.scheduleTrim()
	return false
}

// releaseOldest turns some warm memory cold, and returns how much.
func (h *heap) releaseOldest() int {
	s := h.warm.cut(h.warm.oldest, releaseStep)
	joined, page := h.cold.add(s), os.Getpagesize()
	pages := span{
		max(alignDown(s.start, page), alignUp(joined.start, page)),
		min(alignUp(s.end, page), alignDown(joined.end, page)),
	}
	if pages.size() > 0 {
		// Left as huge, the hole would be filled in again by the kernel.
		adviseHuge(span{alignDown(pages.start, hugeSpan), alignUp(pages.end, hugeSpan)}.bytes(), false)
		discard(pages.bytes())
	}
	return s.size()
}

func mapMemory(size int) []byte {
	b, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		panic(fmt.Sprintf("slab: out of memory: mapping %d bytes: %v", size, err))
	}
	return b
}
