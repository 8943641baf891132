package slab

import "golang.org/x/sys/unix"

// adviseHuge asks for huge pages, or for small ones. A kernel that refuses only costs speed.
func adviseHuge(b []byte, huge bool) {
	advice := unix.MADV_NOHUGEPAGE
	if huge {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(b, advice)
}

// discard gives pages back to the system. If it refuses, they stay resident and usable.
func discard(pages []byte) { _ = unix.Madvise(pages, unix.MADV_DONTNEED) }
