package thrift

import (
	"bytes"
	"context"
	"net"
	"time"
)

// ServeWithLease is Serve1 with another lease for scanners.
func ServeWithLease(listener net.Listener, options Options, lease time.Duration) *Server {
	return serve(listener, newGateway(options, methodsOfOne(), lease))
}

// Answer returns the reply to one message, and whether another could follow it.
func (s *Server) Answer(ctx context.Context, message []byte) ([]byte, bool) {
	x := newExchange(s.gateway)
	defer x.finish()
	x.in.source.Reset(bytes.NewReader(message))
	reply, inStep := x.respond(ctx)
	return bytes.Clone(reply), inStep
}
