package rpc

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"time"
)

const readBufferSize = 64 << 10

var readBuffers = sync.Pool{New: func() any { return new([readBufferSize]byte) }}

// input is a buffered reader that holds its buffer only while there are bytes in it, so an idle connection has none.
type input struct {
	// ctx ends when the server closes.
	ctx    context.Context
	socket *net.TCPConn
	raw    syscall.RawConn
	// beforeRead runs before each read of the socket, which may wait.
	beforeRead func()
	// idleUntil is when a wait between frames gives up; zero is never.
	idleUntil time.Time

	// workersStarted is set when a call has gone to a worker since the last read.
	workersStarted bool

	buffer *[readBufferSize]byte
	unread []byte
	// deadline is the socket's. tryRead is the method, bound once, and err its outcome.
	deadline time.Time
	tryRead  func(fd uintptr) bool
	err      error
}

func (in *input) init(ctx context.Context, socket *net.TCPConn, raw syscall.RawConn, beforeRead func()) {
	in.ctx, in.socket, in.raw, in.beforeRead, in.tryRead = ctx, socket, raw, beforeRead, in.readAvailable
}

// peek returns the next size bytes, at most readBufferSize, without consuming them. They stay valid until the next peek.
func (in *input) peek(size int) ([]byte, error) {
	for len(in.unread) < size {
		if err := in.prepare(); err != nil {
			return nil, err
		}
		if err := in.raw.Read(in.tryRead); err != nil {
			return nil, err
		}
		if in.err != nil {
			return nil, in.err
		}
	}
	return in.unread[:size:size], nil
}

func (in *input) skip(size int) { in.unread = in.unread[size:] }

// prepare precedes each read. Within a frame the client must keep sending.
func (in *input) prepare() error {
	in.beforeRead()
	deadline := in.idleUntil
	if len(in.unread) > 0 && deadline.IsZero() {
		deadline = time.Now().Add(stallTimeout)
	}
	if !deadline.Equal(in.deadline) {
		in.deadline = deadline
		_ = in.socket.SetReadDeadline(deadline) // If the socket is closed, the read says so.
	}
	return in.ctx.Err()
}

// readAvailable reads without blocking, and reports whether it got bytes or an error.
func (in *input) readAvailable(fd uintptr) bool {
	if in.buffer == nil {
		in.buffer = readBuffers.Get().(*[readBufferSize]byte)
	}
	kept := copy(in.buffer[:], in.unread)
	in.unread = in.buffer[:kept]
	count, err := readNow(fd, in.buffer[kept:], in.workersStarted)
	in.workersStarted = false
	switch {
	case errors.Is(err, syscall.EAGAIN):
		if kept == 0 {
			readBuffers.Put(in.buffer)
			in.buffer, in.unread = nil, nil
		}
		return false
	case err != nil:
		in.err = err
	case count == 0:
		in.err = io.EOF
	default:
		in.unread = in.buffer[:kept+count]
	}
	return true
}
