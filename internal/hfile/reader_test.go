package hfile

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/minkedb/minke/internal/cache"
	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

func entry(row string, timestamp int64, kind cell.Type, seq uint64) cell.Entry {
	return cell.NewEntry(cell.Append(nil, cell.Parts{Row: []byte(row), Family: family, Timestamp: timestamp, Type: kind}), seq, false)
}

func TestInfoDescribesTheCells(t *testing.T) {
	cells := []cell.Entry{entry("a", 30, cell.Put, 3), entry("b", 50, cell.DeleteFamily, 9), entry("c", 40, cell.DeleteVersion, 1), entry("c", 20, cell.Put, 0)}
	stored := write(t, cells, plainOptions)
	got := *open(t, stored, Slot{}).Info()
	want := Info{Size: int64(len(stored)), UnpackedSize: got.UnpackedSize, Cells: 4, Markers: 2, FamilyMarkers: 1,
		FirstKey: cells[0].KV.Key(), LastKey: cells[3].KV.Key(), MinTimestamp: 0, MaxTimestamp: 50, EarliestPut: 20,
		MaxSeq: 77, MaxCellSeq: 9, Created: 1234, Major: true, Compression: schema.Uncompressed, Bloom: schema.BloomRow, IndexLevels: 1}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestWriterRefusesWhatItCannotStore(t *testing.T) {
	other := cell.Parts{Row: []byte("z"), Family: []byte("other"), Type: cell.Put}
	tagged := cell.Parts{Row: []byte("z"), Family: family, Type: cell.Put, Tags: cell.Tags{}.Add(1, nil)}
	for message, bad := range map[string]cell.Entry{
		"out of order": entry("m", 6, cell.Put, 0), "sequence number": entry("z", 1, cell.Put, 1),
		"family": {KV: cell.Append(nil, other)}, "tags": {KV: cell.Append(nil, tagged)},
	} {
		w, err := NewWriter(io.Discard, WriterOptions{Compression: schema.GZ, NoTags: true, NoSeqs: true})
		must(t, err)
		must(t, w.Append(entry("m", 5, cell.Put, 0).KV, 0))
		if err := w.Append(bad.KV, bad.Seq()); err == nil || !strings.Contains(err.Error(), message) || w.Finish(Summary{}) == nil {
			t.Errorf("got %v, want a lasting error about %s", err, message)
		}
	}
}

func TestBloomFiltersRejectMostAbsentRows(t *testing.T) {
	const rows = 60_000 // several chunks
	for _, bloom := range []schema.Bloom{schema.BloomRow, schema.BloomRowCol, schema.BloomRowPrefix} {
		o := WriterOptions{Compression: schema.Uncompressed, Bloom: bloom, BloomPrefixLength: 10}
		r := open(t, write(t, evenRows(rows), o), NewSlot(cache.New(1<<20)))
		var passed [2]int
		for n := range 2 * rows {
			found, err := r.MayContainColumn(numberedRow(n), []byte("q"), false)
			if must(t, err); found {
				passed[n%2]++
			}
		}
		if passed[0] != rows || passed[1] > rows*12/1000 {
			t.Errorf("%s passed %d present and %d absent rows of %d each", bloom, passed[0], passed[1], rows)
		}
		if r.Memory() > 8<<10 {
			t.Errorf("a reader of %d bytes holds %d", r.Info().Size, r.Memory())
		}
	}
}

func TestEstimatesFollowTheRange(t *testing.T) {
	r := open(t, write(t, evenRows(20_000), WriterOptions{Compression: schema.Uncompressed, BlockSize: 4096, IndexBlockSize: 1}), Slot{})
	quarter := cell.Range{Start: numberedRow(10_000), End: numberedRow(20_000)}
	size, err := r.BytesWithin(quarter)
	if must(t, err); size < r.Info().Size*24/100 || size > r.Info().Size*26/100 {
		t.Errorf("a quarter of %d bytes is %d", r.Info().Size, size)
	}
	middle, err := r.MiddleRow(quarter)
	if must(t, err); !(cell.Range{Start: numberedRow(14_950), End: numberedRow(15_050)}).Contains(middle) {
		t.Errorf("the middle row is %s", middle)
	}
}

func TestNoWaitNeverReadsTheDisk(t *testing.T) {
	blocks := cache.New(64 << 20)
	o := plainOptions
	o.Slot, o.IndexBlockSize, o.BlockSize = NewSlot(blocks), 1, 4096
	r := open(t, write(t, evenRows(5000), o), o.Slot)
	file, row := r.file.(*memoryFile), numberedRow(4000)
	get := func(noWait bool) error {
		_, err := r.MayContainRow(row, noWait)
		it := r.Iterator(ScanOptions{NoWait: noWait})
		defer it.Close()
		if e := it.Seek(cell.FirstOnRow(nil, row)); (e.KV == nil) != (it.Err() != nil) || !errors.Is(err, it.Err()) {
			t.Fatalf("the filter said %v, and the iterator %v with %q", err, it.Err(), []byte(e.KV))
		}
		return err
	}
	file.reads = 0
	must(t, get(true)) // The writer left every block in the cache.
	r.Evict()
	if err := get(true); !errors.Is(err, op.ErrWouldBlock) || file.reads > 0 {
		t.Fatalf("got %v after %d reads", err, file.reads)
	}
	must(t, get(false))
	must(t, get(true))
}

func TestUncachedScansReadInLargePieces(t *testing.T) {
	blocks := cache.New(64 << 20)
	r := open(t, write(t, evenRows(40_000), WriterOptions{Compression: schema.Uncompressed, BlockSize: 8192}), NewSlot(blocks))
	var blockBytes, cellBytes int64
	it := r.Iterator(ScanOptions{NoCache: true, BlockBytes: &blockBytes})
	defer it.Close()
	for e := it.First(); e.KV != nil; e = it.Next() {
		cellBytes += int64(len(e.KV)) + 3
	}
	if reads := r.file.(*memoryFile).reads; reads > 20 || blocks.Stats().Blocks > 0 || blockBytes != cellBytes || cellBytes < 3<<20 {
		t.Errorf("%d reads cached %d blocks, and counted %d bytes of %d", reads, blocks.Stats().Blocks, blockBytes, cellBytes)
	}
}

func TestReadersShareASmallCache(t *testing.T) {
	stored := write(t, evenRows(5000), WriterOptions{Compression: schema.Snappy, BlockSize: 2048, IndexBlockSize: 1})
	r, err := Open(sharedFile{bytes.NewReader(stored)}, "test", NewSlot(cache.New(32<<10)))
	must(t, err)
	defer r.Close()
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for i := range 2000 {
				row := numberedRow(2 * (i * (37 + worker) % 5000))
				it := r.Iterator(ScanOptions{})
				if got := rowOf(it.Seek(cell.FirstOnRow(nil, row))); !bytes.Equal(got, row) {
					t.Errorf("got %s for %s: %v", got, row, it.Err())
				}
				it.Close()
			}
		})
	}
	group.Wait()
}

type sharedFile struct{ *bytes.Reader }

func (sharedFile) Close() error { return nil }
