package server_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/node"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/wire"
)

// watchedStore runs a function, once, in the middle of the next read of a store file.
type watchedStore struct {
	storage.Memory
	duringRead atomic.Pointer[func()]
}

func (s *watchedStore) Open(name string) (storage.Reader, error) {
	file, err := s.Memory.Open(name)
	if err != nil || !strings.HasPrefix(name, node.DataFolder) {
		return file, err
	}
	return watchedReader{file, s}, nil
}

type watchedReader struct {
	storage.Reader
	store *watchedStore
}

func (r watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	if work := r.store.duringRead.Swap(nil); work != nil {
		(*work)()
	}
	return r.Reader.ReadAt(p, offset)
}

func TestACompactedFileIsRemovedOnlyAfterItsLastRead(t *testing.T) {
	t.Parallel()
	var store watchedStore
	var region op.RegionName
	t.Run("write", func(t *testing.T) {
		s := servertest.Start(t, server.Options{Store: &store})
		region = s.CreateTable("t")[0]
		s.Write(region, servertest.Put("r", "q", []byte("v")))
	})
	s, r := servertest.Start(t, server.Options{Store: &store}), rig{t: t}
	files := func() []string {
		names, _ := store.List(node.DataFolder)
		return names
	}
	old := files()[0]
	s.Value(region, "absent") // It opens the file, and reads no block.
	store.duringRead.Store(new(func() {
		_, err := s.Admin(wire.AdminService, "CompactRegion", &pb.CompactRegionRequest{Region: pb.FromRegionName(region), Major: new(true)})
		check(t, err)
		r.eventually("the compaction has written its file", func() bool { return !slices.Equal(files(), []string{old}) })
		if time.Sleep(500 * time.Millisecond); !slices.Contains(files(), old) {
			t.Error("the file was removed during a read")
		}
	}))
	if got := s.Value(region, "r"); string(got) != "v" {
		t.Errorf("got %q", got)
	}
	r.eventually("the old file is gone", func() bool { return !slices.Contains(files(), old) })
}
