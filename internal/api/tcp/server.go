// Package tcp accepts connections for a protocol, bounds their number, and ends them gracefully.
package tcp

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"
)

const (
	// MaxConnections is the most that one port keeps open. Further ones are closed at once.
	MaxConnections = 10_000
	// closeGrace is how long Close lets clients take the replies to their last calls.
	closeGrace = 5 * time.Second
	// acceptPause follows a failure to accept, which is nearly always a lack of file descriptors.
	acceptPause = 100 * time.Millisecond
)

// Handler serves one connection, which is closed when it returns. When the server closes, the context ends and so does
// the connection's input. The handler should then answer what it has read, and return.
type Handler func(ctx context.Context, conn *net.TCPConn)

// Server runs a handler for each connection to a listener.
type Server struct {
	listener net.Listener
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu    sync.Mutex
	conns map[*net.TCPConn]struct{}
}

// Serve starts to accept connections. It takes over the listener, which must be a TCP one.
func Serve(listener net.Listener, handle Handler) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{listener: listener, stop: stop, conns: map[*net.TCPConn]struct{}{}}
	s.running.Go(func() { s.accept(ctx, handle) })
	return s
}

func (s *Server) accept(ctx context.Context, handle Handler) {
	for {
		accepted, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			slog.Warn("cannot accept a connection", "address", s.listener.Addr(), "error", err)
			time.Sleep(acceptPause)
			continue
		}
		conn := accepted.(*net.TCPConn)
		if !s.admit(ctx, conn) {
			conn.Close()
			continue
		}
		s.running.Go(func() {
			handle(ctx, conn)
			s.forget(conn)
		})
	}
}

func (s *Server) admit(ctx context.Context, conn *net.TCPConn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil || len(s.conns) >= MaxConnections {
		return false
	}
	if s.conns[conn] = struct{}{}; len(s.conns) == MaxConnections {
		slog.Warn("the port is full, and refuses connections until some close", "address", s.listener.Addr(), "connections", MaxConnections)
	}
	return true
}

func (s *Server) forget(conn *net.TCPConn) {
	s.mu.Lock()
	delete(s.conns, conn)
	s.mu.Unlock()
	conn.Close()
}

// Close stops accepting and reading, and returns once every handler has.
func (s *Server) Close() {
	s.stop()
	s.listener.Close()
	s.each((*net.TCPConn).CloseRead)
	force := time.AfterFunc(closeGrace, func() { s.each((*net.TCPConn).Close) })
	defer force.Stop()
	s.running.Wait()
}

func (s *Server) each(end func(*net.TCPConn) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.conns {
		_ = end(conn) // It fails only if the connection has ended already.
	}
}
