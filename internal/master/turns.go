package master

import (
	"context"
	"sync"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// turns lets one procedure at a time change a table, whether or not it exists. The zero value is ready.
type turns struct {
	mu     sync.Mutex
	queues map[schema.TableName]*queue
}

type queue struct {
	// turn is full while it is taken. Its senders are served in order.
	turn  chan struct{}
	users int
}

// take waits for the table's turn. Procedures without a table share the zero name.
func (t *turns) take(ctx context.Context, table schema.TableName) (release func(), err error) {
	q := t.join(table, 1)
	release = func() {
		<-q.turn
		t.join(table, -1)
	}
	select {
	case q.turn <- struct{}{}: // A free turn is taken even when there is no time to wait.
		return release, nil
	default:
	}
	select {
	case q.turn <- struct{}{}:
		return release, nil
	case <-ctx.Done():
		t.join(table, -1)
		return nil, op.Errorf(op.IO, "an earlier change to table %s is still running", table)
	}
}

func (t *turns) join(table schema.TableName, users int) *queue {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queues == nil {
		t.queues = map[schema.TableName]*queue{}
	}
	q := t.queues[table]
	if q == nil {
		q = &queue{turn: make(chan struct{}, 1)}
		t.queues[table] = q
	}
	if q.users += users; q.users == 0 {
		delete(t.queues, table)
	}
	return q
}
