package rpc

import "golang.org/x/sys/unix"

// maxVectors is the most buffers that one writev takes.
const maxVectors = 1024

// readNow and writeNow work on a non-blocking socket, which signals do not interrupt.
//
// An ordinary system call wakes the runtime's monitor thread, which then polls every 20 microseconds. For a client
// that sends one short call at a time that costs more than the call, so short reads and writes go unannounced.

// readNow must be told of calls that have left for workers, since only the monitor preempts one that runs long.
func readNow(fd uintptr, dst []byte, workersStarted bool) (int, error) {
	if workersStarted {
		return unix.Read(int(fd), dst)
	}
	return readUnannounced(int(fd), dst)
}

// writeNow returns how much the socket took. After an error that is nothing, and a blocking write finds the cause.
func writeNow(fd uintptr, buffers [][]byte) (count int) {
	if len(buffers) == 1 && len(buffers[0]) <= flushSize {
		count, _ = writeUnannounced(int(fd), buffers[0])
	} else {
		count, _ = unix.Writev(int(fd), buffers[:min(len(buffers), maxVectors)])
	}
	return max(count, 0)
}
