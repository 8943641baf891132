package server_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/node"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/wire"
)

func expectClass(t *testing.T, what string, err error, want op.Class) {
	t.Helper()
	if err == nil || op.ClassOf(err) != want {
		t.Errorf("%s: got %v, want a %s", what, err, want.Short())
	}
}

func tryWrite(s servertest.Server, call op.Call, region op.RegionName, mutation op.Mutation) error {
	_, err := s.Service.Mutate(&call, region, &op.Write{Mutations: []op.Mutation{mutation}}, new(op.Results))
	return err
}

func TestSizesAreBounded(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Options{})
	region := s.CreateTable("t")[0]
	value := make([]byte, schema.DefaultMaxCellSize-len(servertest.Put("a", "q", nil).Cells))
	s.Write(region, servertest.Put("a", "q", value), servertest.Put(strings.Repeat("r", cell.MaxRowLength), "q", nil))
	grow := servertest.Put("a", "q", []byte("+"))
	grow.Kind = op.Append
	for what, mutation := range map[string]op.Mutation{
		"a cell one byte too large":  servertest.Put("a", "qq", value),
		"an append beyond the limit": grow,
		"an empty row key":           op.NewMutation(op.Delete, nil),
		"a row key too long":         op.NewMutation(op.Delete, make([]byte, cell.MaxRowLength+1)),
	} {
		expectClass(t, what, tryWrite(s, op.Call{}, region, mutation), op.DoNotRetry)
	}

	gets := make([]op.Action, 12)
	for i := range gets {
		gets[i].Get = op.NewGet([]byte("a"))
	}
	check(t, s.Service.Batch(&op.Call{}, region, gets, &op.Results{Cells: make(cell.Block, 0, 11*schema.DefaultMaxCellSize)}))
	check(t, gets[10].Err)
	expectClass(t, "the get after 100 MiB of reply", gets[11].Err, op.MultiResultTooLarge)
}

func TestOpenScannersAreBounded(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Options{})
	region := s.CreateTable("t")[0]
	scan := func(request op.ScanRequest) (op.ScanReply, error) {
		return s.Service.Scan(&op.Call{}, &request, new(op.Results))
	}
	open := op.ScanRequest{Region: region, Scan: op.NewScan()}
	var last op.ScanReply
	for range 20_000 {
		var err error
		last, err = scan(open)
		check(t, err)
	}
	_, err := scan(open)
	expectClass(t, "one scanner more", err, op.RegionTooBusy)
	_, err = scan(op.ScanRequest{ScannerID: last.ScannerID, Close: true})
	check(t, err)
	_, err = scan(open)
	check(t, err)
}

// slowStore is a disk on which new store files wait while stalled is locked.
type slowStore struct {
	storage.Memory
	stalled sync.RWMutex
}

func (s *slowStore) Create(name string) (storage.Writer, error) {
	if strings.HasPrefix(name, node.DataFolder) {
		s.stalled.RLock()
		defer s.stalled.RUnlock()
	}
	return s.Memory.Create(name)
}

func TestWritersWaitForAStalledDiskAndReadersDoNot(t *testing.T) {
	t.Parallel()
	var store slowStore
	s := servertest.Start(t, server.Options{Store: &store, Memory: server.MinMemory})
	region, value := s.CreateTable("t")[0], make([]byte, 2<<20)
	store.stalled.Lock()
	var err error
	for written := 0; err == nil && written < server.MinMemory; written += len(value) {
		err = tryWrite(s, op.Call{Timeout: 20 * time.Millisecond}, region, servertest.Put(fmt.Sprint(written), "q", value))
	}
	expectClass(t, "a write beyond the budget", err, op.RegionTooBusy)
	if got := s.Value(region, "0"); len(got) != len(value) {
		t.Errorf("a read meanwhile got %d bytes", len(got))
	}
	store.stalled.Unlock()
	s.Write(region, servertest.Put("after", "q", value))
}

func TestWritersNeverWaitForACompaction(t *testing.T) {
	t.Parallel()
	var store slowStore
	const files = 60
	s := servertest.Start(t, server.Options{Store: &store, Tuning: node.Tuning{MinFilesToCompact: files + 1}})
	region := s.CreateTable("t")[0]
	specifier := pb.FromRegionName(region)
	for i := range files {
		s.Write(region, servertest.Put(fmt.Sprint(i), "q", nil))
		_, err := s.Admin(wire.AdminService, "FlushRegion", &pb.FlushRegionRequest{Region: specifier})
		check(t, err)
	}
	store.stalled.Lock()
	defer store.stalled.Unlock()
	_, err := s.Admin(wire.AdminService, "CompactRegion", &pb.CompactRegionRequest{Region: specifier, Major: new(true)})
	check(t, err)
	put := servertest.Put("during", "q", nil)
	if err := tryWrite(s, op.Call{NoWait: true}, region, put); !errors.Is(err, op.ErrWouldBlock) {
		t.Errorf("a write was not slowed: %v", err)
	}
	s.Write(region, put)
}
