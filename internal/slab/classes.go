package slab

import "math/bits"

// Sizes are rounded to 32 steps per doubling. That wastes 3% at most, and makes blocks of nearly
// equal size interchangeable, where exact sizes would leave holes that are just too small.
const (
	granule    = 64
	stepBits   = 5
	classCount = 640 // enough for an extent of 1 GiB; larger ones share the last class
)

// Rounded returns the capacity that Alloc gives for size.
func Rounded(size int) int {
	step := max(granule, 1<<bits.Len(uint(size))>>(stepBits+1))
	return alignUp(size, step)
}

// classOf returns the largest class whose size is at most size.
func classOf(size int) int {
	granules := uint(size / granule)
	shift := max(0, bits.Len(granules)-stepBits-1)
	return min(shift<<stepBits+int(granules>>shift), classCount-1)
}

func alignUp(n, to int) int   { return (n + to - 1) &^ (to - 1) }
func alignDown(n, to int) int { return n &^ (to - 1) }
