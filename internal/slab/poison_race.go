//go:build race

package slab

// poison overwrites freed memory, which the race detector cannot watch, so that a late reader fails.
func poison(b []byte) {
	b[0] = 0xDD
	for filled := 1; filled < len(b); {
		filled += copy(b[filled:], b[:filled])
	}
}
