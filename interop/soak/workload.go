package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

const (
	regions   = 8
	loaders   = 4
	batchRows = 1000
	scanRows  = 50
	counters  = 16
	// scatter is a prime above any number of rows, so multiplying by it visits each row once.
	scatter = 2_147_483_647
	// failuresShown keeps a dead server from flooding the terminal.
	failuresShown = 20
)

var tableName = schema.ParseTableName("soak")

// tally sums up calls. Their times include the client's retries.
type tally struct {
	mu                        sync.Mutex
	calls, failed             int
	slowestRead, slowestWrite time.Duration
}

func (t *tally) record(slowest *time.Duration, start time.Time, err error) {
	took := time.Since(start)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls++
	*slowest = max(*slowest, took)
	if err != nil {
		if t.failed++; t.failed <= failuresShown {
			log.Print(err)
		}
	}
}

func (t *tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return fmt.Sprintf("%d calls, %d failed, slowest read %s, slowest write %s",
		t.calls, t.failed, t.slowestRead.Round(time.Millisecond), t.slowestWrite.Round(time.Millisecond))
}

type workload struct {
	*rows
	address        string
	loading, mixed tally
	// lateness is the most that a timer was late during the mixed load, which tells a busy machine from a slow server.
	lateness time.Duration
	// The increments of each counter that have been sent, and those that have been acknowledged.
	sent, counted [counters]atomic.Int64
}

func newWorkload(address string, rows int) *workload {
	return &workload{rows: newRows(max(rows, batchRows)), address: address}
}

func (w *workload) connect() *client.Client {
	return client.New(client.Config{Servers: []string{w.address}})
}

// load writes every row in scattered order, as fast as the server takes them, while another client reads one back.
func (w *workload) load(ctx context.Context) error {
	writer, reader := w.connect(), w.connect()
	defer writer.Close()
	defer reader.Close()
	var splits [][]byte
	for i := 1; i < regions; i++ {
		splits = append(splits, key(w.count()*i/regions))
	}
	if err := writer.CreateTable(ctx, schema.NewTable(tableName, nil, nil, schema.NewFamily(string(family), nil, nil)), splits); err != nil {
		return err
	}
	var next atomic.Int64
	var group sync.WaitGroup
	for range loaders {
		group.Go(func() {
			for first := int(next.Add(batchRows)) - batchRows; first < w.count() && ctx.Err() == nil; first = int(next.Add(batchRows)) - batchRows {
				w.loadBatch(ctx, writer.Table(tableName), first)
				start := time.Now()
				w.loading.record(&w.loading.slowestRead, start, w.get(ctx, reader.Table(tableName), first*scatter%w.count()))
			}
		})
	}
	group.Wait()
	return ctx.Err()
}

func (w *workload) loadBatch(ctx context.Context, table *client.Table, first int) {
	var actions []op.Action
	for i := first; i < min(first+batchRows, w.count()); i++ {
		actions = append(actions, op.Action{Mutation: new(w.put(i*scatter%w.count(), 0))})
	}
	start := time.Now()
	w.loading.record(&w.loading.slowestWrite, start, table.Batch(ctx, actions, new(op.Results)))
}

// mix runs the clients for a time, and calls progress each minute and at the end.
func (w *workload) mix(ctx context.Context, length time.Duration, progress func()) error {
	// Each client connects and finds its regions first: that is no part of a write's time.
	tables := make([]*client.Table, *connections)
	for i := range tables {
		c := w.connect()
		defer c.Close()
		tables[i] = c.Table(tableName)
		for region := range regions {
			if err := w.get(ctx, tables[i], w.count()*region/regions+1); err != nil {
				return err
			}
		}
	}
	running, stop := context.WithTimeout(ctx, length)
	defer stop()
	meanPause := float64(*connections) / *rate * float64(time.Second)
	var group sync.WaitGroup
	for i, table := range tables {
		group.Go(func() {
			for random := rand.New(rand.NewPCG(uint64(i), 0)); sleep(running, time.Duration(random.ExpFloat64()*meanPause)); {
				w.call(ctx, table, random)
			}
		})
	}
	group.Go(func() {
		const tick = 20 * time.Millisecond
		for start := time.Now(); sleep(running, tick); start = time.Now() {
			w.lateness = max(w.lateness, time.Since(start)-tick)
		}
	})
	for sleep(running, time.Minute) {
		progress()
	}
	group.Wait()
	progress()
	return ctx.Err()
}

func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// call makes one random call: half are gets, a tenth scans, three tenths puts and a tenth increments. One in 1,000 is on a large value.
func (w *workload) call(ctx context.Context, table *client.Table, random *rand.Rand) {
	row, t, start := random.IntN(w.count()), &w.mixed, time.Now()
	if random.IntN(1000) == 0 {
		row -= row % largeEvery
	}
	switch choice := random.IntN(10); {
	case choice < 5:
		t.record(&t.slowestRead, start, w.get(ctx, table, row))
	case choice < 6:
		t.record(&t.slowestRead, start, w.scan(ctx, table, row))
	case choice < 9:
		t.record(&t.slowestWrite, start, w.overwrite(ctx, table, row))
	default:
		t.record(&t.slowestWrite, start, w.increment(ctx, table, random.IntN(counters)))
	}
}

func (w *workload) get(ctx context.Context, table *client.Table, row int) error {
	var results op.Results
	oldest := w.acknowledged[row].Load()
	if err := table.Get(ctx, op.NewGet(key(row)), &results); err != nil {
		return err
	}
	return w.check(row, oldest, results.Cells)
}

func (w *workload) scan(ctx context.Context, table *client.Table, first int) error {
	oldest := make([]uint32, min(scanRows, w.count()-first))
	for i := range oldest {
		oldest[i] = w.acknowledged[first+i].Load()
	}
	scan := op.NewScan()
	scan.Start = key(first)
	scanner := table.Scan(ctx, scan, client.ScanOptions{Limit: len(oldest)})
	defer scanner.Close()
	for i := range oldest {
		if !scanner.Next() {
			return errors.Join(fmt.Errorf("a scan ended before row %d", first+i), scanner.Err())
		}
		if err := w.check(first+i, oldest[i], scanner.Cells()); err != nil {
			return err
		}
	}
	return nil
}

func (w *workload) overwrite(ctx context.Context, table *client.Table, row int) error {
	if w.writing[row].Swap(true) {
		return nil
	}
	defer w.writing[row].Store(false)
	_, err := table.Mutate(ctx, w.put(row, w.acknowledged[row].Load()+1))
	if err == nil {
		w.acknowledged[row].Add(1)
	}
	return err
}

func (w *workload) increment(ctx context.Context, table *client.Table, counter int) error {
	increment := op.NewMutation(op.Increment, fmt.Append(nil, "counter", counter))
	increment.Add(family, column, cell.Latest, cell.Put, binary.BigEndian.AppendUint64(nil, 1))
	least := w.counted[counter].Load() + 1
	w.sent[counter].Add(1)
	cells, err := table.Mutate(ctx, increment)
	if err != nil {
		return err
	}
	w.counted[counter].Add(1)
	c, _ := cells.Cut()
	if got, most := int64(binary.BigEndian.Uint64(c.Value())), w.sent[counter].Load(); got < least || got > most {
		return fmt.Errorf("counter %d is %d, and not from %d to %d", counter, got, least, most)
	}
	return nil
}
