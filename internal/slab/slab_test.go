package slab

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// newHeap returns a heap, and a function that makes its pause pass.
func newHeap() (h *heap, pause func()) {
	var due func()
	return &heap{later: func(trim func()) { due = trim }}, func() {
		if trim := due; trim != nil {
			due = nil
			trim()
		}
	}
}

func TestRoundingWastesLittleAndMatchesClasses(t *testing.T) {
	for size := 1; size <= maxPooled; size += 1 + size/200 {
		rounded := Rounded(size)
		if rounded < size || rounded-size >= max(granule, size/32+1) || Rounded(rounded) != rounded {
			t.Fatalf("Rounded(%d) = %d", size, rounded)
		}
		if classOf(rounded-granule) >= classOf(rounded) {
			t.Fatalf("the class of %d holds smaller extents", rounded)
		}
	}
}

func TestAllocationsKeepTheirBytes(t *testing.T) {
	h, pause := newHeap()
	random := rand.New(rand.NewPCG(1, 1))
	live := make([][]byte, 300)
	for step := range 20_000 {
		i := random.IntN(len(live))
		if b := live[i]; bytes.Count(b, []byte{byte(i) | 1}) != len(b) {
			t.Fatalf("step %d: an allocation of %d bytes was overwritten", step, len(b))
		}
		h.free(live[i])
		live[i] = nil
		if step/1000%2 == 0 {
			b := h.alloc(1 + random.IntN(1<<random.IntN(20)))
			live[i] = b[:cap(b)]
			copy(live[i], bytes.Repeat([]byte{byte(i) | 1}, cap(b)))
		}
		if step%100 == 0 {
			pause()
		}
	}
	for _, b := range live {
		h.free(b)
	}
	if h.inUse.Load() != 0 || (h.warm.bytes+h.cold.bytes)%arenaSize != 0 {
		t.Fatalf("%d bytes in use, %d warm and %d cold after freeing all", h.inUse.Load(), h.warm.bytes, h.cold.bytes)
	}
}

func TestFreedMemoryIsReusedThenGivenBack(t *testing.T) {
	h, pause := newHeap()
	var blocks [][]byte
	for range 1000 {
		blocks = append(blocks, h.alloc(66<<10))
	}
	blocks[500][8192] = 1
	for _, b := range blocks {
		h.free(b)
	}
	cold := h.cold.bytes
	for range 100 {
		h.alloc(64 << 10)
	}
	if h.cold.bytes != cold {
		t.Error("fresh memory was taken while freed memory was idle")
	}
	pause()
	pause()
	if h.warm.bytes > minIdle || blocks[500][8192] != 0 {
		t.Errorf("%d bytes are still resident after a pause", h.warm.bytes)
	}
}

func TestHolesThatDoNotFitAreGivenBackAsUseGrows(t *testing.T) {
	h, _ := newHeap()
	var blocks [][]byte
	for range 1000 {
		blocks = append(blocks, h.alloc(32<<10))
	}
	for i := 0; i < len(blocks); i += 2 {
		h.free(blocks[i])
	}
	for range 250 {
		h.alloc(64 << 10)
	}
	if h.warm.bytes > minIdle {
		t.Errorf("%d bytes of holes are resident", h.warm.bytes)
	}
}

func TestEmptyAndVeryLargeAllocations(t *testing.T) {
	before := InUse()
	Free(Alloc(0))
	b := Alloc(maxPooled + 1)
	b[len(b)-1] = 1
	if got := InUse() - before; got != int64(cap(b)) {
		t.Errorf("%d bytes in use, want %d", got, cap(b))
	}
	if Free(b[:1]); InUse() != before {
		t.Errorf("%d bytes in use after Free", InUse()-before)
	}
}

func BenchmarkReplaceBlock(b *testing.B) {
	h, _ := newHeap()
	random := rand.New(rand.NewPCG(1, 1))
	live := make([][]byte, 4000)
	for b.Loop() {
		i := random.IntN(len(live))
		h.free(live[i])
		live[i] = h.alloc(65<<10 + random.IntN(4<<10))
	}
	b.ReportMetric(100*float64(h.warm.bytes)/float64(h.inUse.Load()), "%idle")
}
