package client

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/minkedb/minke/internal/wire"
)

const dialTimeout = 5 * time.Second

var errClosed = errors.New("the client is closed")

// route is what a connection is for: HBase wants one for each service of a server.
type route struct{ address, service string }

// connections keeps one live connection per route.
type connections struct {
	user string

	mu     sync.Mutex
	open   map[route]*dialing
	closed bool
}

// dialing is a connection, or the failure to make it, once done is closed.
type dialing struct {
	done       chan struct{}
	connection *connection
	err        error
}

func (p *connections) get(ctx context.Context, to route) (*connection, error) {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, errClosed
	}
	d := p.open[to]
	if d == nil {
		if p.open == nil {
			p.open = map[route]*dialing{}
		}
		d = &dialing{done: make(chan struct{})}
		p.open[to] = d
		go p.run(to, d)
	}
	p.mu.Unlock()
	select {
	case <-d.done:
		return d.connection, d.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// run dials, reads replies for as long as the connection lasts, and forgets it.
func (p *connections) run(to route, d *dialing) {
	socket, err := net.DialTimeout("tcp", to.address, dialTimeout)
	p.mu.Lock()
	switch {
	case err != nil:
		d.err = networkFailure(to.address, err)
		delete(p.open, to)
	case p.closed:
		d.err = errClosed
		_ = socket.Close()
	default:
		d.connection = newConnection(socket, to.address, wire.AppendGreeting(nil, p.user, to.service, wire.Codec{Format: wire.KeyValuesWithTags}))
	}
	p.mu.Unlock()
	close(d.done)
	if d.err != nil {
		return
	}
	err = d.connection.readReplies()
	p.mu.Lock()
	delete(p.open, to)
	p.mu.Unlock()
	d.connection.fail(err)
}

func (p *connections) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, d := range p.open {
		if d.connection != nil {
			d.connection.fail(errClosed)
		}
	}
}
