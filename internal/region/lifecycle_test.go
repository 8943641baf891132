package region

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

// load writes count rows of about 1 KB, numbered from first, to the family f.
func (f *fixture) load(first, count int) {
	for row := first; row < first+count; row++ {
		f.begin(fmt.Sprintf("put %05d f:a=%s", row, strings.Repeat("x", 1000)), "")
	}
}

func TestAFlushOfAllFamiliesIsOneCommitAtOneNumber(t *testing.T) {
	f := newFixture(t, "f", "g", "idle")
	f.run("put r f:a=1", "put r g:a=1")
	if oldest := f.region.OldestUnflushed(); oldest != 1 || f.memory.Load() == 0 {
		t.Errorf("the oldest unflushed number is %d, in %d bytes", oldest, f.memory.Load())
	}
	f.run("flush", "flush")
	f.expect("files", "f=1 g=1 idle=0")
	if f.commits != 1 || f.stores[f.familyID("f")].Flushed != 2 || f.stores[f.familyID("g")].Flushed != 2 {
		t.Errorf("%d commits made %v", f.commits, f.stores)
	}
	if f.region.OldestUnflushed() != 0 || f.memory.Load() != 0 {
		t.Error("the flushed region still needs the log or memory")
	}
}

func TestAFailedFlushLosesNothing(t *testing.T) {
	f := newFixture(t, "f")
	f.run("put a f:x=1")
	f.beforeCommit = func([]StoreChange) error { return errors.New("the catalog is away") }
	f.expect("flush", "IOException")
	f.run("put b f:x=2")
	const both = "a f:x@1000=1\nb f:x@1000=2"
	if f.expect("scan", both); f.region.OldestUnflushed() != 1 {
		t.Error("the log record of the first write is not kept")
	}
	f.beforeCommit = nil
	f.run("flush", "restart")
	f.expect("files", "f=1")
	f.expect("scan", both)
}

func TestAFlushDuringReplayDoesNotCoverWhatIsYetToCome(t *testing.T) {
	f := newFixture(t, "f", "g")
	f.run("put a f:x=1", "put b f:x=1", "put c g:x=1", "flush g")
	f.region.Abandon()
	f.region = Open(f.env, f.id, f.region.Info(), f.table, f.stores)
	f.eachRecord(func(seq uint64, payload []byte) {
		if seq == 1 {
			f.must(f.region.Replay(seq, payload))
		}
	})
	f.run("flush", "restart")
	f.expect("scan f", "a f:x@1000=1\nb f:x@1000=1")
}

func TestAnIdleScannerPinsNothing(t *testing.T) {
	f := newFixture(t, "f")
	f.run("put a f:x=1", "flush", "put b f:x=1", "put c f:x=1", "open")
	f.expect("next 1", "a f:x@1000=1")
	f.run("flush", "major f")
	if f.memory.Load() != 0 || len(f.open) != 1 {
		t.Errorf("%d bytes of memstores and %d files are held", f.memory.Load(), len(f.open))
	}
	f.expect("next 1", "b f:x@1000=1")
	f.must(f.region.Close())
	f.expect("next 1", "NotServingRegionException")
	f.run("close")
}

func TestAReplacedFileWaitsForItsReaders(t *testing.T) {
	f := newFixture(t, "f")
	f.run("put a f:x=1", "flush")
	reading, err := f.region.acquire()
	f.must(err)
	if f.run("major f"); len(f.open) != 2 {
		t.Errorf("%d files are held during the read, want 2", len(f.open))
	}
	if reading.release(); len(f.open) != 1 {
		t.Errorf("%d files are held after it, want 1", len(f.open))
	}
}

// duringCompaction runs work in the middle of a major compaction of two files, and returns the compaction's error.
func (f *fixture) duringCompaction(ctx context.Context, work func()) error {
	for first := 0; first < 400; first += 200 {
		f.load(first, 200)
		f.run("flush")
	}
	calls := 0
	_, err := f.region.Compact(ctx, f.familyID("f"), Major, func(int) {
		if calls++; calls == 1 {
			work()
		}
	})
	return err
}

func TestFlushesAndMinorCompactionsDoNotWaitForAMajorOne(t *testing.T) {
	f := newFixture(t, "f")
	f.must(f.duringCompaction(t.Context(), func() {
		f.run("delete 00001", "flush", "put y f:a=1", "flush", "put z f:a=1", "flush", "compact f")
		f.expect("files", "f=3")
	}))
	f.run("restart", "get 00001")
	f.expect("files", "f=2")
}

func TestAMajorCompactionWaitsForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "f")
		f.must(f.duringCompaction(t.Context(), func() {
			f.run("put z f:a=1", "flush")
			go f.run("major f")
			synctest.Wait()
			f.expect("files", "f=3")
		}))
		synctest.Wait()
		f.expect("files", "f=1")
	})
}

func TestAnInterruptedCompactionLeavesNoFile(t *testing.T) {
	for name, interrupt := range map[string]func(*fixture, context.CancelFunc){
		"cancelled":      func(_ *fixture, cancel context.CancelFunc) { cancel() },
		"region closed":  func(f *fixture, _ context.CancelFunc) { f.must(f.region.Close()) },
		"family deleted": func(f *fixture, _ context.CancelFunc) { f.run("alter g") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "f", "g")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			err := f.duringCompaction(ctx, func() { interrupt(f, cancel) })
			if files := f.list("data"); len(files) != 2 || f.commits != 2 || (err == nil) != (name == "family deleted") {
				t.Errorf("got %v, %d commits and the files %v", err, f.commits, files)
			}
		})
	}
}

func TestHoldDelaysWritesAndServesReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "f", "g")
		f.run("put r f:a=1")
		outcome := make(chan string, 1)
		hold := func(work func() error) string {
			f.must(f.region.Hold(func() error {
				go func() { outcome <- f.do("put s f:a=1") }()
				if synctest.Wait(); len(outcome) > 0 {
					t.Error("a write did not wait")
				}
				f.expect("get r", "r f:a@1000=1")
				return work()
			}))
			return <-outcome
		}
		if got := hold(func() error { return f.region.Flush(nil) }); got != "" {
			t.Errorf("after a hold that changed nothing: %s", got)
		}
		if got := hold(f.region.Close); got != "NotServingRegionException" {
			t.Errorf("after a hold that closed the region: %q", got)
		}
	})
}

func TestNoCompactionCommitsWhileASplitCopiesTheFileList(t *testing.T) {
	f := newFixture(t, "f")
	f.run("put r f:a=1", "flush")
	outcome := make(chan string, 1)
	f.must(f.region.Hold(func() error {
		go func() { outcome <- f.do("major f") }()
		for len(f.list("data")) < 2 {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(50 * time.Millisecond)
		return f.region.Close()
	}))
	if got := <-outcome; got != "NotServingRegionException" || len(f.list("data")) != 1 {
		t.Errorf("the compaction gave %q, and left %v", got, f.list("data"))
	}
}

func TestCloseRefusesWritesThenFlushesThenRefusesReads(t *testing.T) {
	f := newFixture(t, "f")
	f.run("put r f:a=1")
	f.beforeCommit = func([]StoreChange) error { return errors.New("the catalog is away") }
	if f.region.Close() == nil {
		t.Fatal("the region closed without its flush")
	}
	f.expect("put r f:a=2", "NotServingRegionException")
	f.expect("get r", "r f:a@1000=1")
	f.beforeCommit = nil
	f.must(f.region.Close())
	for _, command := range []string{"get r", "scan", "put r f:a=2", "batch get r", "flush", "major f", "alter f"} {
		f.expect(command, "NotServingRegionException")
	}
	f.id++
	f.restart()
	f.expect("get r", "r f:a@1000=1")
}

func TestARegionOpensWithoutIO(t *testing.T) {
	f := newFixture(t, "f")
	f.run("put r f:a=1", "flush")
	f.must(f.disk.Remove(f.list("data")[0]))
	f.run("restart", "put s f:a=1")
	f.expect("files", "f=1")
	f.expect("get r", "IOException")
}

func TestSplitPointAndShares(t *testing.T) {
	f := newFixture(t, "f:BLOCKSIZE=4096", "g")
	splitPoint := func() string {
		row, err := f.region.SplitPoint()
		f.must(err)
		return string(row)
	}
	if f.run("put 00000 f:a=1 g:a=1", "flush"); splitPoint() != "" {
		t.Error("a single row has a split point")
	}
	f.load(0, 1000)
	if f.run("flush"); splitPoint() < "00450" || splitPoint() > "00550" {
		t.Errorf("rows 0 to 999 split at %q", splitPoint())
	}
	whole := f.region.Stats().Families[0].FileBytes
	f.narrow(cell.Range{Start: []byte("00800")})
	if f.expect("files", "f=1 g=0"); splitPoint() < "00880" || splitPoint() > "00920" {
		t.Errorf("rows 800 to 999 split at %q", splitPoint())
	}
	if share := f.region.Stats().Families[0].FileBytes; share < whole*18/100 || share > whole*22/100 {
		t.Errorf("a fifth of %d bytes is given as %d", whole, share)
	}
}

// bulkFiles returns files that another region wrote, with numbers of its own, copied into the fixture's store.
func (f *fixture) bulkFiles(commands ...string) (files []BulkFile) {
	other := newFixture(f.t, "f", "g", "h")
	other.run(append(commands, "flush")...)
	for _, path := range other.list("data") {
		in, err := other.disk.Open(path)
		f.must(err)
		content := make([]byte, in.Size())
		_, err = in.ReadAt(content, 0)
		f.must(err)
		file := BulkFile{Family: []byte(path[5:6]), Path: fmt.Sprint("bulk/", f.names.Add(1)), Size: in.Size()}
		out, err := f.disk.Create(file.Path)
		f.must(err)
		_, err = out.Write(content)
		f.must(err)
		files = append(files, file)
	}
	return files
}

func TestBulkLoadIsOneWrite(t *testing.T) {
	f := newFixture(t, "f", "g")
	f.run("put pad f:a=1", "put r f:a=old f:b=old", "open start=r")
	f.must(f.region.BulkLoad(f.bulkFiles("put r f:a=bulk f:b=bulk g:a=bulk")))
	f.expect("next 1", "r f:a@1000=old f:b@1000=old")
	f.run("close", "put r f:b=later")
	for _, command := range []string{"tick 0", "restart", "flush", "major f"} {
		f.run(command)
		f.expect("get r", "r f:a@1000=bulk f:b@1000=later g:a@1000=bulk")
	}
}

func TestBulkLoadTakesAllFilesOrNone(t *testing.T) {
	f := newFixture(t, "f", "g")
	f.narrow(cell.Range{End: []byte("m")})
	mislabelled := f.bulkFiles("put a f:a=1")
	mislabelled[0].Family = []byte("g")
	for class, files := range map[op.Class][]BulkFile{
		op.WrongRegion:  f.bulkFiles("put a f:a=1 g:a=1", "put m g:a=1"),
		op.NoSuchFamily: f.bulkFiles("put a f:a=1 h:a=1"),
		op.DoNotRetry:   mislabelled,
	} {
		if err := f.region.BulkLoad(files); err == nil || op.ClassOf(err) != class {
			t.Errorf("got %v, want a %s", err, class)
		}
		f.expect("files", "f=0 g=0")
	}
}
