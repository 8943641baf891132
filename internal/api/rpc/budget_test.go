package rpc_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
	"github.com/minkedb/minke/internal/wire"
)

// smallShare is each share of the smallest budget.
const smallShare = server.MinMemory / 16

// startSmall returns a server with the smallest budget, whose row "a" is more than half of a share.
func startSmall(t *testing.T) (servertest.Server, op.RegionName, op.Mutation) {
	t.Parallel()
	s := servertest.Start(t, server.Options{Memory: server.MinMemory})
	region, put := s.CreateTable("t")[0], servertest.Put("a", "q", make([]byte, smallShare*7/8))
	s.Write(region, put)
	return s, region, put
}

// awaitFull returns once a share has no room for half of itself.
func awaitFull(t *testing.T, s servertest.Server, share op.Share) {
	for deadline := time.Now().Add(patience); s.Service.Reserve(share, smallShare/2, 0) == nil; time.Sleep(time.Millisecond) {
		if s.Service.Release(share, smallShare/2); time.Now().After(deadline) {
			t.Fatal("the share never filled")
		}
	}
}

func TestLargeRepliesTakeTurns(t *testing.T) {
	s, region, _ := startSmall(t)
	const calls = 6
	c := dial(t, s.RPC, slices.Concat(greeting, bytes.Repeat(getCall(1, region, "a"), calls)))
	for range calls {
		if size := len(valueIn(t, c.reply())); size != smallShare*7/8 {
			t.Fatalf("got a value of %d bytes", size)
		}
	}
}

func TestStalledReaderGivesWay(t *testing.T) {
	s, region, _ := startSmall(t)
	stalled := dial(t, s.RPC, slices.Concat(greeting, bytes.Repeat(getCall(1, region, "a"), 4)))
	stalled.read(1)
	awaitFull(t, s, op.Replies)
	dial(t, s.RPC, slices.Concat(greeting, getCall(2, region, "a"))).expect(2, "")
}

func TestStalledWriterGivesWayAndNeverHoldsUpReads(t *testing.T) {
	s, region, put := startSmall(t)
	write := mutateCall(1, region, put)
	stalled := dial(t, s.RPC, slices.Concat(greeting, write[:len(write)/2]))
	awaitFull(t, s, op.Requests)
	c := dial(t, s.RPC, slices.Concat(greeting, getCall(2, region, "a")))
	c.expect(2, "")
	for c.send(write); c.reply().Err != nil; {
		c.send(write)
	}
	stalled.expectEnd()
}

func BenchmarkLargeCell(b *testing.B) {
	s := servertest.Start(b, server.Options{Data: b.TempDir(), Memory: 512 << 20})
	region := s.CreateTable("t")[0]
	write := mutateCall(1, region, servertest.Put("a", "q", make([]byte, 10<<20-100)))
	c := dial(b, s.RPC, greeting)
	b.ReportAllocs()
	for b.Loop() {
		c.send(write)
		c.expect(1, "")
		c.send(getCall(2, region, "a"))
		_, err := c.in.Discard(int(binary.BigEndian.Uint32(c.read(wire.LengthSize))))
		must(b, err)
	}
}
