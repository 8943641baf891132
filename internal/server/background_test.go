package server_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/node"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
	"github.com/minkedb/minke/internal/storage"
)

// rig is a server on a store that the test can look into, with a clock that it can move on.
type rig struct {
	servertest.Server
	t      *testing.T
	store  storage.Memory
	ahead  atomic.Int64
	client *client.Client
}

var tableName = schema.ParseTableName("t")

func newRig(t *testing.T, options server.Options) *rig {
	t.Parallel()
	r := &rig{t: t}
	options.Store = &r.store
	options.Now = func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }
	r.Server = servertest.Start(t, options)
	r.client = client.New(client.Config{Local: r.Service})
	t.Cleanup(r.client.Close)
	return r
}

func (r *rig) create(attributes schema.Attributes) {
	families := []*schema.Family{schema.NewFamily("f", nil, nil), schema.NewFamily("idle", nil, nil)}
	check(r.t, r.client.CreateTable(r.t.Context(), schema.NewTable(tableName, attributes, nil, families...), nil))
}

func (r *rig) load(rows, valueSize int) {
	value := bytes.Repeat([]byte("v"), valueSize)
	for i := range rows {
		_, err := r.client.Table(tableName).Mutate(r.t.Context(), servertest.Put(fmt.Sprintf("%06d", i*7919%rows), "q", value))
		check(r.t, err)
	}
}

func (r *rig) expectRows(want int64) {
	r.t.Helper()
	if got, err := r.client.Table(tableName).Count(r.t.Context(), op.NewScan(), client.CountOptions{}); got != want {
		r.t.Errorf("the table has %d rows, not %d (%v)", got, want, err)
	}
}

func (r *rig) files(folder string) []string {
	names, _ := r.store.List(folder)
	return names
}

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("it never came true that %s", what)
		}
	}
}

func TestMoreDataThanMemoryIsFlushedWithoutTheIdleFamily(t *testing.T) {
	r := newRig(t, server.Options{Memory: server.MinMemory})
	r.create(nil)
	put := op.NewMutation(op.Put, []byte("000000"))
	put.Add([]byte("idle"), nil, 1, cell.Put, nil)
	_, err := r.client.Table(tableName).Mutate(t.Context(), put)
	check(t, err)
	r.load(500, 100<<10)
	r.expectRows(500)
	if len(r.files(node.DataFolder)) == 0 {
		t.Error("nothing was flushed")
	}
	for _, name := range r.files(node.DataFolder) {
		if strings.Contains(name, "/idle/") {
			t.Errorf("the idle family has the file %s", name)
		}
	}
}

func TestAGrowingRegionSplitsByItself(t *testing.T) {
	r := newRig(t, server.Options{})
	r.create(schema.Attributes{"MEMSTORE_FLUSHSIZE": "1048576", "MAX_FILESIZE": "2097152"})
	r.load(1000, 8<<10)
	r.eventually("the table has three regions", func() bool {
		regions, _ := r.client.Table(tableName).Regions(t.Context())
		return len(regions) >= 3
	})
	r.expectRows(1000)
}

func TestSpaceComesBackOnceNothingRefersToIt(t *testing.T) {
	r := newRig(t, server.Options{Tuning: node.Tuning{SegmentSize: 64 << 10}})
	r.create(nil)
	r.load(100, 4<<10)
	check(t, r.client.Snapshot(t.Context(), &pb.SnapshotDescription{Name: new("s"), Table: new("t")}))
	check(t, r.client.DisableTable(t.Context(), tableName))
	check(t, r.client.DeleteTable(t.Context(), tableName))
	if len(r.files(node.LogFolder)) < 5 {
		t.Error("flushed log files were not kept for their nonces")
	}
	r.ahead.Store(int64(time.Hour))
	r.eventually("one log file is left", func() bool { return len(r.files(node.LogFolder)) == 1 })
	if len(r.files(node.DataFolder)) == 0 {
		t.Fatal("the snapshot's files were removed")
	}
	check(t, r.client.DeleteSnapshot(t.Context(), "s"))
	r.eventually("no store file is left", func() bool { return len(r.files(node.DataFolder)) == 0 })
}

func TestScannersKeepTheirOrderAndTheirLease(t *testing.T) {
	r := newRig(t, server.Options{})
	region := r.CreateTable("t")[0]
	r.load(10, 1)
	scan := func(user string, request op.ScanRequest) (op.ScanReply, error) {
		return r.Service.Scan(&op.Call{User: &op.User{Name: user}}, &request, new(op.Results))
	}
	opened, err := scan("a", op.ScanRequest{Region: region, Scan: op.NewScan(), Rows: 1})
	check(t, err)
	next := func(seq uint64) op.ScanRequest {
		return op.ScanRequest{ScannerID: opened.ScannerID, Rows: 1, CallSeq: seq, HasCallSeq: true}
	}
	for i, step := range []struct {
		wait    time.Duration
		user    string
		request op.ScanRequest
		want    op.Class
	}{
		{0, "a", next(0), ""},
		{0, "a", next(0), op.ScannerOutOfOrder},
		{0, "b", next(1), op.UnknownScanner},
		{40 * time.Second, "a", op.ScanRequest{ScannerID: opened.ScannerID, Renew: true, CallSeq: 1, HasCallSeq: true}, ""},
		{40 * time.Second, "a", next(2), ""},
		{61 * time.Second, "a", next(3), op.UnknownScanner},
		{0, "a", op.ScanRequest{ScannerID: opened.ScannerID, Close: true}, ""},
	} {
		r.ahead.Add(int64(step.wait))
		if _, err := scan(step.user, step.request); (err == nil) != (step.want == "") || err != nil && op.ClassOf(err) != step.want {
			t.Errorf("step %d gave %v, not %q", i, err, step.want)
		}
	}
}
