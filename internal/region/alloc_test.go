//go:build !race

package region

import (
	"runtime"
	"testing"
)

// The race detector makes sync.Pool drop objects, so these counts hold only without it.
func TestHotPathsDoNotAllocate(t *testing.T) {
	h := newHotPath(t, "f")
	increment := h.mutator("incr", []string{"f:n=#1", "f:m=#1"})
	for name, step := range map[string]func(int){
		"get":          newHotPath(t, "f").getter(2, 100),
		"put":          h.mutator("put", h.columns(10, 100)),
		"unsorted put": h.mutator("put", []string{"f:b=1", "f:a=2"}),
		"batch":        h.batcher(h.columns(3, 10)),
		"increment":    func(n int) { increment(n % 10) },
	} {
		n := 0
		if allocations := testing.AllocsPerRun(1000, func() { n++; step(n) }); allocations > 0 {
			t.Errorf("%s allocates %v times", name, allocations)
		}
	}
}

func TestAnIdleRegionIsSmall(t *testing.T) {
	const count = 5000
	h := newHotPath(t, "f", "g:VERSIONS=3", "idle")
	put := h.mutator("put", []string{"f:a=1", "g:a=1"})
	used := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc) + h.memory.Load()
	}
	before := used()
	for range count {
		defer h.region.Abandon()
		h.region = Open(h.env, h.id, h.region.Info(), h.table, nil)
		for n := range 3 {
			put(n)
		}
	}
	each := (used() - before) / count
	if t.Logf("a region with three rows takes %d bytes", each); each > 10<<10 {
		t.Fail()
	}
}
