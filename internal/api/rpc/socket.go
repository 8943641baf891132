package rpc

import "golang.org/x/sys/unix"

// maxVectors is the most buffers that one writev takes.
const maxVectors = 1024

// readNow and writeNow work on a non-blocking socket, which signals do not interrupt.

func readNow(fd uintptr, dst []byte) (int, error) { return unix.Read(int(fd), dst) }

// writeNow returns how much the socket took. After an error that is nothing, and a blocking write finds the cause.
func writeNow(fd uintptr, buffers [][]byte) int {
	count, _ := unix.Writev(int(fd), buffers[:min(len(buffers), maxVectors)])
	return max(count, 0)
}
