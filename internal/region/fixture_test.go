package region

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/cache"
	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/wal"
)

// startTime is the test clock's first reading, in milliseconds.
const startTime = 1000

// testClock moves only when it is told to, or slept on.
type testClock struct{ nanos, slept atomic.Int64 }

func (c *testClock) Now() time.Time       { return time.Unix(0, c.nanos.Load()) }
func (c *testClock) tick(d time.Duration) { c.nanos.Add(int64(d)) }
func (c *testClock) Sleep(d time.Duration) {
	c.slept.Add(int64(d))
	c.tick(d)
}

// fixture is the least node that can host a region: a real log, cache and files, and a catalog in a map.
type fixture struct {
	t      testing.TB
	clock  testClock
	disk   storage.Memory
	cache  *cache.Cache
	log    *wal.Log
	env    *Env
	table  *schema.Table
	rows   cell.Range
	id     uint64
	region *Region
	memory atomic.Int64
	names  atomic.Uint64
	// syncs is locked to keep the log from syncing.
	syncs sync.RWMutex
	// beforeCommit, if set, can delay or fail a commit.
	beforeCommit func([]StoreChange) error
	scanner      *Scanner

	mu      sync.Mutex
	stores  map[uint64]schema.Store
	open    map[string]*sharedFile
	commits int
}

// newFixture opens a region with families such as "f" or "f:VERSIONS=3,TTL=5".
func newFixture(t testing.TB, families ...string) *fixture {
	f := &fixture{t: t, id: 1, cache: cache.New(256 << 20), stores: map[uint64]schema.Store{}, open: map[string]*sharedFile{}}
	f.clock.tick(startTime * time.Millisecond)
	f.table = f.describe(families)
	f.start()
	t.Cleanup(func() {
		f.stop()
		f.cache.SetCapacity(0)
		if memory := f.memory.Load(); memory != 0 || len(f.open) != 0 {
			t.Errorf("a closed region holds %d bytes of memstores and %d files", memory, len(f.open))
		}
	})
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// start opens the region from the catalog, and replays the whole log.
func (f *fixture) start() {
	f.env = &Env{Host: f, Clock: &f.clock, Nonces: NewNonces(16 << 20), Policy: DefaultPolicy}
	info := schema.Region{Table: f.table.Name, Range: f.rows, Created: f.clock.Now().UnixMilli()}
	f.region = Open(f.env, f.id, info, f.table, f.stores)
	last := f.region.applied.Load()
	f.eachRecord(func(seq uint64, payload []byte) {
		f.must(f.env.Nonces.Replay(seq, payload))
		if last = max(last, seq); RegionOf(payload) == f.id {
			f.must(f.region.Replay(seq, payload))
		}
	})
	f.log = wal.Start(last, wal.Options{SegmentSize: 1 << 20, NextSegment: func(uint64, int64) (storage.Writer, error) {
		file, err := f.disk.CreateLog(fmt.Sprintf("log/%09d", f.names.Add(1)))
		return gatedWriter{file, &f.syncs}, err
	}})
	f.env.Log = f.log
}

func (f *fixture) eachRecord(visit func(seq uint64, payload []byte)) {
	for _, segment := range f.list("log") {
		_, err := wal.ReadSegment(&f.disk, segment, func(seq uint64, payload []byte) error {
			visit(seq, payload)
			return nil
		})
		f.must(err)
	}
}

// stop loses the memstores, as a crash does.
func (f *fixture) stop() {
	f.region.Abandon()
	f.must(f.log.Close())
}

func (f *fixture) restart() {
	f.stop()
	f.start()
}

// narrow replaces the region by one with a new id and these rows, as a split does.
func (f *fixture) narrow(rows cell.Range) {
	f.must(f.region.Flush(nil))
	f.stores = f.storesWithin(rows)
	f.rows, f.id = rows, f.id+1
	f.restart()
}

func (f *fixture) storesWithin(rows cell.Range) map[uint64]schema.Store {
	stores := map[uint64]schema.Store{}
	for id, store := range f.stores {
		narrowed := schema.Store{Flushed: store.Flushed}
		for _, entry := range store.Files {
			var overlaps, empty bool
			if entry.Range, overlaps = entry.Intersect(rows); overlaps {
				if entry.Share, empty = f.region.Measure(entry); !empty {
					narrowed.Files = append(narrowed.Files, entry)
				}
			}
		}
		stores[id] = narrowed
	}
	return stores
}

func (f *fixture) list(folder string) []string {
	names, err := f.disk.List(folder)
	f.must(err)
	return names
}

func (f *fixture) familyID(name string) uint64 { return f.table.Family([]byte(name)).ID }

// pauseLog keeps writes from becoming durable until the result is called.
func (f *fixture) pauseLog() (resume func()) {
	f.syncs.Lock()
	resume = sync.OnceFunc(f.syncs.Unlock)
	f.t.Cleanup(resume)
	return resume
}

type gatedWriter struct {
	storage.Writer
	gate *sync.RWMutex
}

func (w gatedWriter) Sync() error {
	w.gate.RLock()
	defer w.gate.RUnlock()
	return w.Writer.Sync()
}

// sharedFile closes its reader after the last release, so that a use after that fails.
type sharedFile struct {
	*fixture
	path   string
	slot   hfile.Slot
	refs   int
	reader atomic.Pointer[hfile.Reader]
}

func (f *fixture) RetainFile(path string) File {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.open[path] == nil {
		f.open[path] = &sharedFile{fixture: f, path: path, slot: hfile.NewSlot(f.cache)}
	}
	f.open[path].refs++
	return f.open[path]
}

func (s *sharedFile) Reader(noWait bool) (*hfile.Reader, error) {
	if reader := s.reader.Load(); reader != nil {
		return reader, nil
	}
	if noWait {
		return nil, op.ErrWouldBlock
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reader.Load() == nil {
		reader, err := hfile.OpenIn(&s.disk, s.path, s.slot)
		if err != nil {
			return nil, err
		}
		s.reader.Store(reader)
	}
	return s.reader.Load(), nil
}

func (s *sharedFile) Slot() hfile.Slot { return s.slot }

func (s *sharedFile) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refs--; s.refs == 0 {
		delete(s.open, s.path)
		s.slot.Drop()
		if reader := s.reader.Load(); reader != nil {
			reader.Close()
		}
	}
}

func (f *fixture) CreateFile(_ *Region, family *schema.Family) (string, storage.Writer, error) {
	path := fmt.Sprintf("data/%s/%d", family.Name, f.names.Add(1))
	file, err := f.disk.Create(path)
	return path, file, err
}

func (f *fixture) DiscardFile(path string) {
	if err := f.disk.Remove(path); err != nil {
		f.t.Error(err)
	}
}

func (f *fixture) Commit(_ *Region, changes []StoreChange) error {
	if f.beforeCommit != nil {
		if err := f.beforeCommit(changes); err != nil {
			return err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.commits++
	for _, change := range changes {
		store := f.stores[change.Family]
		kept := slices.DeleteFunc(slices.Clone(store.Files), func(entry schema.StoreFile) bool {
			return slices.ContainsFunc(change.Remove, func(removed schema.StoreFile) bool {
				return removed.Path == entry.Path && slices.Equal(removed.Start, entry.Start)
			})
		})
		if len(kept)+len(change.Remove) != len(store.Files) {
			return errors.New("the commit removes a file that the store does not have")
		}
		kept = append(kept, change.Add...)
		slices.SortStableFunc(kept, func(a, b schema.StoreFile) int { return int(a.Seq) - int(b.Seq) })
		f.stores[change.Family] = schema.Store{Files: kept, Flushed: max(store.Flushed, change.Flushed)}
	}
	return nil
}

func (f *fixture) MemstoreChanged(_ *Region, delta, _ int64) { f.memory.Add(delta) }
