package storage

const (
	// A write below smallWrite bytes is bound by the sync's latency, and one above by bandwidth.
	smallWrite = 32 << 10
	// The zeros grow with the file, so that a quiet node's log stays small.
	minAhead, maxAhead = 64 << 10, 1 << 20
)

var zeros [maxAhead]byte

// localLog writes zeros ahead of small writes. A sync of blocks that the file already has needs no
// journal commit, which halves its time. Large writes just extend the file, and so are written once.
type localLog struct {
	*localWriter
	written, allocated int64
}

func (l *localLog) Write(p []byte) (int, error) {
	n, err := l.localWriter.Write(p)
	l.written += int64(n)
	if err == nil && l.written > l.allocated && len(p) < smallWrite {
		ahead := min(max(l.written, minAhead), maxAhead)
		_, err = l.WriteAt(zeros[:ahead], l.written)
		l.allocated = l.written + ahead
	}
	return n, err
}
