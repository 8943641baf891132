package load

import (
	"cmp"
	"context"
	"hash/maphash"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
)

const (
	// laneCount is the number of batches in flight.
	laneCount = 4
	// batchRows stays under the size at which HBase logs a warning.
	batchRows  = 4096
	batchBytes = 1 << 20
)

// puts sends rows in batches. A row key always takes the same lane, and a lane sends one batch
// at a time, so lines with one key reach the server in the file's order.
type puts struct {
	ctx     context.Context
	table   *client.Table
	seed    maphash.Seed
	lanes   [laneCount]lane
	senders *errgroup.Group
	loaded  atomic.Int64
}

// lane has two batches: one fills while the other is sent.
type lane struct {
	filling     *batch
	full, empty chan *batch
}

type batch struct {
	cells cell.Block
	ends  []int // of each row
}

func newPuts(ctx context.Context, table *client.Table) *puts {
	p := &puts{table: table, seed: maphash.MakeSeed()}
	p.senders, p.ctx = errgroup.WithContext(ctx)
	for i := range p.lanes {
		l := &p.lanes[i]
		*l = lane{filling: new(batch), full: make(chan *batch, 1), empty: make(chan *batch, 2)}
		l.empty <- new(batch)
		p.senders.Go(func() error { return p.send(l) })
	}
	return p
}

func (p *puts) add(cells cell.Block) error {
	first, _ := cells.Cut()
	l := &p.lanes[maphash.Bytes(p.seed, first.Row())%laneCount]
	b := l.filling
	b.cells = append(b.cells, cells...)
	if b.ends = append(b.ends, len(b.cells)); len(b.ends) < batchRows && len(b.cells) < batchBytes {
		return nil
	}
	select {
	case l.filling = <-l.empty:
		l.full <- b
		return nil
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
}

func (p *puts) send(l *lane) error {
	var mutations []op.Mutation
	var actions []op.Action
	for b := range l.full {
		mutations, actions = mutations[:0], actions[:0]
		start := 0
		for _, end := range b.ends {
			first, _ := b.cells[start:].Cut()
			put := op.NewMutation(op.Put, first.Row())
			put.Cells, start = b.cells[start:end:end], end
			mutations = append(mutations, put)
		}
		for i := range mutations {
			actions = append(actions, op.Action{Mutation: &mutations[i]})
		}
		if err := p.table.Batch(p.ctx, actions, &op.Results{}); err != nil {
			return err
		}
		p.loaded.Add(int64(len(actions)))
		b.cells, b.ends = b.cells[:0], b.ends[:0]
		l.empty <- b
	}
	return nil
}

func (p *puts) finish(bool) (int64, error) {
	for i := range p.lanes {
		l := &p.lanes[i]
		select {
		case l.full <- l.filling:
		case <-p.ctx.Done():
		}
		close(l.full)
	}
	interrupted := context.Cause(p.ctx)
	err := p.senders.Wait()
	return p.loaded.Load(), cmp.Or(err, interrupted)
}
