// Package zookeeper speaks enough of ZooKeeper's protocol for HBase's clients to find the server: a few read-only nodes.
//
// A session holds no state, so any id that a client presents is taken as valid, also after a restart.
package zookeeper

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/api/tcp"
	"github.com/minkedb/minke/internal/op"
)

const (
	// maxRequestSize is in bytes. A read is a path and little else.
	maxRequestSize = 64 << 10
	// The session timeout is the client's wish within these bounds. A client that is silent for so long is dropped.
	minTimeout = 4 * time.Second
	maxTimeout = 90 * time.Second
	// connectTimeout is how long a new connection may take to ask for a session.
	connectTimeout = 30 * time.Second
	passwordSize   = 16
)

// words holds the answers to the four-letter commands that health checks send in place of a frame.
var words = map[string]string{"ruok": "imok", "isro": "rw", "srvr": "Zookeeper version: Minke's read-only view\nMode: standalone\n"}

// Registry answers the calls of ClientMetaService.
type Registry interface {
	Admin(call *op.Call, service, method string, request []byte) (proto.Message, error)
}

// Serve starts to answer clients. address gives the host:port of the RPC port for a connection with that local address.
func Serve(listener net.Listener, registry Registry, address func(local net.Addr) string) *tcp.Server {
	var sessions atomic.Int64
	return tcp.Serve(listener, func(ctx context.Context, conn *net.TCPConn) {
		s := session{conn: conn, in: bufio.NewReaderSize(conn, 256), id: sessions.Add(1), timeout: connectTimeout}
		s.tree = tree{registry, op.Call{User: &op.User{}, Address: address(conn.LocalAddr())}}
		slog.Debug("a ZooKeeper session has ended", "client", conn.RemoteAddr(), "error", s.run(ctx))
	})
}

type session struct {
	conn    net.Conn
	in      *bufio.Reader
	tree    tree
	id      int64
	timeout time.Duration
}

func (s *session) run(ctx context.Context) error {
	if err := s.conn.SetDeadline(time.Now().Add(s.timeout)); err != nil {
		return err
	}
	if start, _ := s.in.Peek(4); words[string(start)] != "" {
		_, err := io.WriteString(s.conn, words[string(start)])
		return err
	}
	last, err := s.exchange(s.connect)
	for err == nil && !last && ctx.Err() == nil {
		last, err = s.exchange(s.tree.answer)
	}
	return err
}

// exchange reads one request and writes its reply.
func (s *session) exchange(answer func(request []byte) (record, bool, error)) (last bool, err error) {
	var size uint32
	if err := binary.Read(s.in, binary.BigEndian, &size); err != nil {
		return false, err
	}
	if size > maxRequestSize {
		return false, fmt.Errorf("a request has %d bytes, and the limit is %d", size, maxRequestSize)
	}
	request, err := io.ReadAll(io.LimitReader(s.in, int64(size)))
	if err != nil {
		return false, err
	}
	reply, last, err := answer(request)
	if err != nil {
		return false, err
	}
	if err := s.conn.SetDeadline(time.Now().Add(s.timeout)); err != nil {
		return false, err
	}
	_, err = s.conn.Write(record{}.string(string(reply)))
	return last, err
}

// connect answers the request that opens or resumes a session.
func (s *session) connect(request []byte) (reply record, last bool, err error) {
	d := decoder{rest: request}
	d.int()  // The protocol's version.
	d.long() // The last transaction that the client saw.
	s.timeout = min(max(time.Duration(d.int())*time.Millisecond, minTimeout), maxTimeout)
	s.id = cmp.Or(d.long(), s.id)
	d.string() // The session's password.
	reply = reply.int(0).int(int32(s.timeout.Milliseconds())).long(s.id).string(string(make([]byte, passwordSize)))
	// Clients from 3.4 on add a read-only flag, and expect one back. Saying yes would turn most of them away.
	if len(d.rest) > 0 {
		reply = append(reply, 0)
	}
	return reply, false, d.err
}
