//go:build !linux

package slab

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHuge has nothing to ask for: only Linux takes such advice.
func adviseHuge([]byte, bool) {}

// discard maps fresh pages over the old ones, because madvise on macOS leaves them counted as resident.
func discard(pages []byte) {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_FIXED)
	if err != nil {
		panic(fmt.Sprintf("slab: remapping %d bytes: %v", len(pages), err))
	}
}
