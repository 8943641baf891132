package wal

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/minkedb/minke/internal/storage"
)

// disk is a store whose syncs can be failed, held up and counted.
type disk struct {
	storage.Memory
	files, syncs atomic.Int64
	failSyncs    atomic.Int64
	gate         sync.RWMutex
}

type diskFile struct {
	storage.Writer
	disk   *disk
	failed bool
}

func (f *diskFile) Sync() error {
	if f.failed {
		panic("a failed sync was retried in place")
	}
	f.disk.gate.RLock()
	defer f.disk.gate.RUnlock()
	f.disk.syncs.Add(1)
	if f.failed = f.disk.failSyncs.Add(-1) >= 0; f.failed {
		return errors.New("no space left on device")
	}
	return nil
}

func (d *disk) start(options Options) *Log {
	if options.SegmentSize == 0 {
		options.SegmentSize = 1 << 20
	}
	options.NextSegment = func(uint64, int64) (storage.Writer, error) {
		file, err := d.CreateLog(fmt.Sprintf("%06d", d.files.Add(1)))
		return &diskFile{Writer: file, disk: d}, err
	}
	return Start(0, options)
}

func (d *disk) replay(t *testing.T) (records []string) {
	t.Helper()
	names, _ := d.List("")
	last := uint64(0)
	for _, name := range names {
		_, err := ReadSegment(d, name, func(seq uint64, record []byte) error {
			if seq > last {
				records, last = append(records, string(record)), seq
			}
			return nil
		})
		must(t, err)
	}
	return records
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(l *Log, force bool, record string) error {
	seq, err := l.Append(force, []byte(record[:1]), []byte(record[1:]))
	if err != nil {
		return err
	}
	return l.Wait(seq)
}

func TestRecordsComeBackInOrderAcrossSegments(t *testing.T) {
	var d disk
	l := d.start(Options{SegmentSize: 200})
	var want []string
	for i := range 50 {
		want = append(want, fmt.Sprint("record ", i))
		must(t, write(l, false, want[i]))
	}
	must(t, l.Close())
	if got := d.replay(t); !slices.Equal(got, want) || d.files.Load() < 5 {
		t.Fatalf("%d files hold %q", d.files.Load(), got)
	}
	if err := write(l, false, "late"); err == nil {
		t.Fatal("a closed log took a record")
	}
}

type outcome chan error

func (o outcome) Durable(err error) { o <- err }
func (outcome) Flush()              {}

func TestWaitingWritesShareASyncAndNoneIsToldBeforeIt(t *testing.T) {
	var d disk
	l := d.start(Options{})
	defer l.Close()
	d.gate.Lock()
	told := make(outcome, 100)
	for range cap(told) {
		seq, err := l.Append(false, []byte("x"))
		must(t, err)
		l.Then(seq, told)
	}
	if len(told) > 0 || l.Durable() > 0 {
		t.Fatal("a record was durable before its sync")
	}
	d.gate.Unlock()
	for range cap(told) {
		must(t, <-told)
	}
	if syncs := d.syncs.Load(); syncs > 2 {
		t.Fatalf("100 waiting writes took %d syncs", syncs)
	}
}

func TestNoSyncWaitsOnlyForForcedRecords(t *testing.T) {
	var d disk
	l := d.start(Options{NoSync: true})
	defer l.Close()
	d.gate.Lock()
	must(t, write(l, false, "plain"))
	d.gate.Unlock()
	must(t, write(l, true, "forced"))
	if d.syncs.Load() == 0 {
		t.Fatal("a forced record was not synced")
	}
}

func TestAFailedSyncMovesItsRecordsToANewFile(t *testing.T) {
	var d disk
	l := d.start(Options{})
	must(t, write(l, false, "first"))
	d.failSyncs.Store(1)
	must(t, write(l, false, "second"))
	must(t, l.Close())
	must(t, d.Remove("000001"))
	if got := d.replay(t); !slices.Equal(got, []string{"second"}) {
		t.Fatalf("the new file holds %q", got)
	}
}

func TestAFullDiskRefusesWritesUntilThereIsSpace(t *testing.T) {
	var d disk
	l := d.start(Options{})
	defer l.Close()
	d.failSyncs.Store(1 << 30)
	for _, record := range []string{"in doubt", "refused"} {
		if err := write(l, false, record); err == nil || !strings.Contains(err.Error(), "no space left") {
			t.Fatalf("writing %q gave %v", record, err)
		}
	}
	d.failSyncs.Store(0)
	for write(l, false, "after") != nil {
	}
	if got := d.replay(t); !slices.Equal(got, []string{"in doubt", "after"}) {
		t.Fatalf("the log holds %q", got)
	}
}

func TestRaiseSkipsNumbers(t *testing.T) {
	var d disk
	l := d.start(Options{})
	defer l.Close()
	must(t, l.Raise(1000))
	if seq, _ := l.Append(false, []byte("x")); seq != 1001 || l.Durable() < 1000 {
		t.Fatalf("the next number is %d, and %d is durable", seq, l.Durable())
	}
}
