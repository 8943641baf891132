package rpc_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/api/rpc"
	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
	"github.com/minkedb/minke/internal/wire"
)

var one = binary.BigEndian.AppendUint64(nil, 1)

func increment(row string) op.Mutation {
	m := op.NewMutation(op.Increment, []byte(row))
	m.Add([]byte("f"), []byte("q"), cell.Latest, cell.Put, one)
	return m
}

// hooked is the real service with faults put in. It also keeps count of the budget.
type hooked struct {
	rpc.Backend
	// before runs ahead of each get and batch, which is not made if it fails.
	before   func(*op.Call, op.RegionName) error
	then     func(uint64, op.Waiter)
	full     atomic.Bool
	reserved atomic.Int64
	gets     atomic.Int64
}

type fixture struct {
	servertest.Server
	*hooked
	regions []op.RegionName
}

func start(t testing.TB) fixture {
	s := servertest.Start(t, server.Options{})
	h := &hooked{Backend: s.Service, before: func(*op.Call, op.RegionName) error { return nil }, then: s.Service.Then}
	t.Cleanup(func() {
		if left := h.reserved.Load(); left != 0 {
			t.Errorf("%d bytes are still charged to the budget", left)
		}
	})
	return fixture{s, h, s.CreateTable("t", "m")}
}

func (f fixture) connect(t testing.TB) client {
	address, _ := serve(t, f.hooked)
	return dial(t, address, greeting)
}

func (h *hooked) Get(call *op.Call, region op.RegionName, get *op.Get, out *op.Results) error {
	if err := h.before(call, region); err != nil {
		return err
	}
	err := h.Backend.Get(call, region, get, out)
	if err == nil {
		h.gets.Add(1)
	}
	return err
}

func (h *hooked) Batch(call *op.Call, region op.RegionName, actions []op.Action, out *op.Results) error {
	if err := h.before(call, region); err != nil {
		return err
	}
	return h.Backend.Batch(call, region, actions, out)
}

func (h *hooked) Then(seq uint64, w op.Waiter) { h.then(seq, w) }

func (h *hooked) Reserve(_ op.Share, bytes int, _ time.Duration) error {
	if h.full.Load() {
		return op.Errorf(op.CallQueueTooBig, "full")
	}
	h.reserved.Add(int64(bytes))
	return nil
}

func (h *hooked) Release(_ op.Share, bytes int) { h.reserved.Add(-int64(bytes)) }

// block makes the calls on a region wait on a worker. It returns a channel that tells of each, and one to close to let them go.
func (h *hooked) block(t *testing.T, blocked op.RegionName) (waiting, release chan struct{}) {
	waiting, release = make(chan struct{}, 10_000), make(chan struct{})
	h.before = func(call *op.Call, region op.RegionName) error {
		switch {
		case !bytes.Equal(region, blocked):
		case call.NoWait:
			return op.ErrWouldBlock
		default:
			waiting <- struct{}{}
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		return nil
	}
	return waiting, release
}

// The sizes fall on both sides of each threshold, and there are more calls and bytes than a connection may have in flight.
func TestPipelinedCallsOfEverySizeGetTheirOwnReplies(t *testing.T) {
	f := start(t)
	c := f.connect(t)
	const calls = 3000
	valueOf := func(id uint32) []byte {
		size := []int{1, 100, 5000, 20_000, 40_000, 100_000}[id%6]
		if id%1000 == 0 {
			size = 3 << 20
		} else if id%7 != 0 {
			size = 8
		}
		return bytes.Repeat([]byte{byte(id)}, size)
	}
	for _, writing := range []bool{true, false} {
		var frames []byte
		for id := range uint32(calls) {
			if row := fmt.Sprint(id); writing {
				frames = append(frames, mutateCall(id, f.regions[0], servertest.Put(row, "q", valueOf(id)))...)
			} else {
				frames = append(frames, getCall(id, f.regions[0], row)...)
			}
		}
		go func() {
			for chunk := range slices.Chunk(frames, 9973) {
				_, _ = c.socket.Write(chunk) // A failure shows as a missing reply.
			}
		}()
		answered := map[uint32]bool{}
		for range calls {
			reply := c.reply()
			if must(t, reply.Err); answered[reply.ID] || !writing && !bytes.Equal(valueIn(t, reply), valueOf(reply.ID)) {
				t.Fatalf("call %d was answered twice, or wrongly", reply.ID)
			}
			answered[reply.ID] = true
		}
	}
}

func TestBlockedMultiResumesWithoutHoldingUpOthers(t *testing.T) {
	f := start(t)
	_, release := f.block(t, f.regions[1])
	c := f.connect(t)
	batches := []wire.Batch{
		{Region: f.regions[0], Actions: []op.Action{{Mutation: new(increment("a"))}}},
		{Region: f.regions[1], Actions: []op.Action{{Mutation: new(increment("z"))}}},
		{Region: []byte("elsewhere"), Actions: []op.Action{{Get: op.NewGet([]byte("a"))}}},
	}
	var m wire.Message
	method := m.EncodeBatches(batches...)
	c.send(wire.AppendCall(nil, 1, method, 0, m))
	for id := range uint32(3) {
		c.send(getCall(2+id, f.regions[0], "b"))
		c.expect(2+id, "")
	}
	close(release)

	var results op.Results
	must(t, c.expect(1, "").DecodeBatches(batches, &results))
	if len(results.Rows) != 2 || op.ClassOf(batches[2].Err) != op.NotServingRegion {
		t.Errorf("got %d results, and %v for the unknown region", len(results.Rows), batches[2].Err)
	}
	if a, z := f.Value(f.regions[0], "a"), f.Value(f.regions[1], "z"); !bytes.Equal(a, one) || !bytes.Equal(z, one) {
		t.Errorf("the counters are %x and %x, want each incremented once", a, z)
	}
}

func TestWriteIsAnsweredOnlyOnceTheLogHasSpoken(t *testing.T) {
	f := start(t)
	waiters := make(chan op.Waiter, 2)
	f.then = func(_ uint64, w op.Waiter) { waiters <- w }
	c := f.connect(t)
	put := servertest.Put("a", "q", one)
	c.send(slices.Concat(mutateCall(1, f.regions[0], put), mutateCall(2, f.regions[0], put), getCall(3, f.regions[0], "b")))
	c.expect(3, "")
	first, second := <-waiters, <-waiters
	first.Durable(nil)
	second.Durable(op.Errorf(op.IO, "the disk failed"))
	first.Flush()
	second.Flush()
	c.expect(1, "")
	c.expect(2, "IOException")
}

func TestRefusedCallsLeaveTheConnectionUsable(t *testing.T) {
	f := start(t)
	c := f.connect(t)
	c.send(wire.AppendCall(nil, 1, "NoSuchMethod", 0, wire.Message{}))
	c.expect(1, "DoNotRetryIOException")
	c.send(wire.AppendCall(nil, 2, wire.MutateMethod, 0, wire.Message{Body: []byte{0xff}}))
	c.expect(2, "DoNotRetryIOException")

	f.full.Store(true)
	c.send(mutateCall(3, f.regions[0], servertest.Put("a", "q", make([]byte, 1<<20))))
	c.expect(3, "CallQueueTooBigException")

	huge, padding := getCall(4, f.regions[0], "a"), make([]byte, 1<<20)
	binary.BigEndian.PutUint32(huge, uint32(len(huge)-wire.LengthSize+wire.MaxRequestSize))
	c.send(append(huge, padding...))
	c.expect(4, "RequestTooBigException")
	for range wire.MaxRequestSize/len(padding) - 1 {
		c.send(padding)
	}

	c.send(getCall(5, f.regions[0], "a"))
	c.expect(5, "")
}

func TestClientThatDoesNotReadIsNotServedWithoutBound(t *testing.T) {
	f := start(t)
	f.Write(f.regions[0], servertest.Put("a", "q", make([]byte, 1<<20)))
	c, served := f.connect(t), &f.gets
	const calls = 200
	c.send(bytes.Repeat(getCall(1, f.regions[0], "a"), calls))
	for last := int64(-1); served.Load() == 0 || served.Load() != last; time.Sleep(50 * time.Millisecond) {
		last = served.Load()
	}
	if served.Load() > calls/4 {
		t.Errorf("%d replies of 1 MiB were made for a client that reads none", served.Load())
	}
	// The fixture checks that what was queued is released once the client has gone.
	must(t, c.socket.SetLinger(0))
	c.socket.Close()
}

func TestCloseAnswersRunningCalls(t *testing.T) {
	f := start(t)
	waiting, release := f.block(t, f.regions[0])
	address, port := serve(t, f.hooked)
	idle, c := dial(t, address, slices.Concat(greeting, getCall(1, f.regions[1], "z"))), dial(t, address, greeting)
	idle.expect(1, "")
	c.send(getCall(1, f.regions[0], "a"))
	<-waiting
	closed := make(chan struct{})
	go func() { port.Close(); close(closed) }()
	idle.expectEnd()
	select {
	case <-closed:
		t.Error("Close returned while a call was running")
	default:
	}
	close(release)
	c.expect(1, "")
	c.expectEnd()
	<-closed
}

// BenchmarkGets has 32 calls in flight on one connection, as a Java client with 32 threads does.
func BenchmarkGets(b *testing.B) {
	s := servertest.Start(b, server.Options{})
	region := s.CreateTable("t")[0]
	s.Write(region, servertest.Put("a", "q", make([]byte, 1000)))
	c := dial(b, s.RPC, slices.Concat(greeting, getCall(1, region, "a")))
	size := wire.LengthSize + int(binary.BigEndian.Uint32(c.read(wire.LengthSize)))
	c.read(size - wire.LengthSize)
	const depth = 32
	frames := bytes.Repeat(getCall(1, region, "a"), depth)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%depth == 0 {
			c.send(frames)
			_, err := c.in.Discard(depth * size)
			must(b, err)
		}
	}
}
