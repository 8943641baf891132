//go:build linux && !race

package rpc

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// These use recv and send, which also skip the file layer's checks.

func readUnannounced(fd int, dst []byte) (int, error) { return transfer(unix.SYS_RECVFROM, fd, dst, 0) }

func writeUnannounced(fd int, src []byte) (int, error) {
	return transfer(unix.SYS_SENDTO, fd, src, unix.MSG_NOSIGNAL)
}

func transfer(call uintptr, fd int, data []byte, flags uintptr) (int, error) {
	count, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(count), nil
}
