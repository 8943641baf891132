package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"sync"
	"time"

	"github.com/minkedb/minke/internal/wire"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// connection carries any number of calls at once. One goroutine writes their frames and one reads
// the replies, so that a caller can always give up at once.
type connection struct {
	socket  net.Conn
	address string
	frames  chan *[]byte

	broken  chan struct{} // closed once err is set
	err     error
	breakUp sync.Once

	mu      sync.Mutex
	lastID  uint32
	waiting map[uint32]chan answer
}

// answer is a reply, and the buffer that it points into.
type answer struct {
	wire.Reply
	frame *bytes.Buffer
}

var frames = sync.Pool{New: func() any { return new([]byte) }}

func newConnection(socket net.Conn, address string, greeting []byte) *connection {
	c := &connection{socket: socket, address: address, frames: make(chan *[]byte, 64), broken: make(chan struct{}), waiting: map[uint32]chan answer{}}
	c.frames <- &greeting
	go c.writeFrames()
	return c
}

func (c *connection) fail(err error) {
	c.breakUp.Do(func() {
		c.err = err
		close(c.broken)
		_ = c.socket.Close()
	})
}

func (c *connection) call(ctx context.Context, method string, timeout time.Duration, request wire.Message, decode func(wire.Message) error) error {
	answered := make(chan answer, 1)
	c.mu.Lock()
	c.lastID = (c.lastID + 1) & math.MaxInt32
	id := c.lastID
	c.waiting[id] = answered
	c.mu.Unlock()
	defer c.claim(id)

	frame := frames.Get().(*[]byte)
	*frame = wire.AppendCall((*frame)[:0], id, method, timeout, request)
	expiry := time.NewTimer(timeout)
	defer expiry.Stop()
	for send := c.frames; ; send = nil {
		select {
		case send <- frame:
		case a := <-answered:
			return a.decode(decode)
		case <-c.broken:
			if len(answered) > 0 {
				return (<-answered).decode(decode)
			}
			return c.err
		case <-expiry.C:
			return networkFailure(c.address, fmt.Errorf("no reply to %s within %v: %w", method, timeout, os.ErrDeadlineExceeded))
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (a answer) decode(decode func(wire.Message) error) error {
	defer buffers.Put(a.frame)
	if a.Err != nil {
		return a.Err
	}
	return decode(a.Message)
}

// claim returns where a call's answer goes, or nil if nobody waits for it any more.
func (c *connection) claim(id uint32) chan answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	answered := c.waiting[id]
	delete(c.waiting, id)
	return answered
}

func (c *connection) writeFrames() {
	out := bufio.NewWriterSize(c.socket, 32<<10)
	for {
		select {
		case frame := <-c.frames:
			_, err := out.Write(*frame)
			frames.Put(frame)
			if err == nil && len(c.frames) == 0 {
				err = out.Flush()
			}
			if err != nil {
				// The reader ends the connection, after any last words of the server's.
				_ = c.socket.SetReadDeadline(time.Now().Add(time.Second))
				return
			}
		case <-c.broken:
			return
		}
	}
}

// readReplies returns what ended the connection.
func (c *connection) readReplies() error {
	in := bufio.NewReaderSize(c.socket, 32<<10)
	for {
		// An idle connection must hold no buffer, which may be as large as the largest reply.
		if _, err := in.Peek(1); err != nil {
			return networkFailure(c.address, err)
		}
		frame := buffers.Get().(*bytes.Buffer)
		if err := readFrame(in, frame); err != nil {
			return networkFailure(c.address, err)
		}
		reply, err := wire.ParseReply(frame.Bytes())
		if err != nil {
			return fmt.Errorf("%s does not speak HBase's RPC protocol", c.address)
		}
		if reply.ID == wire.ConnectionID && reply.Err != nil {
			return reply.Err
		}
		if answered := c.claim(reply.ID); answered != nil {
			answered <- answer{reply, frame}
		}
	}
}

// readFrame grows the buffer only as bytes arrive, so that a false length costs nothing.
func readFrame(in io.Reader, frame *bytes.Buffer) error {
	var length [wire.LengthSize]byte
	if _, err := io.ReadFull(in, length[:]); err != nil {
		return err
	}
	frame.Reset()
	_, err := io.CopyN(frame, in, int64(binary.BigEndian.Uint32(length[:])))
	return err
}
