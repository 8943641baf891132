//go:build !race

package region

import "testing"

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
