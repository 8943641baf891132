package load

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/memstore"
	"github.com/minkedb/minke/internal/scan"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/tools/progress"
)

// sortedCells is one family's cells: the newest in memory, and the rest in staged files, oldest first.
type sortedCells struct {
	family *schema.Family
	memory *memstore.Memstore
	files  []string
}

// stream is merged cells, with the next one in hand.
type stream struct {
	*scan.Compaction
	next cell.KV
}

// newStream merges sources, given newest first. It drops only a cell whose very key comes again later
// in the input: versions and age are for the server to judge.
func newStream(family []byte, sources []cell.Iterator) *stream {
	keepAll := schema.NewFamily(string(family), schema.Attributes{"VERSIONS": "2147483647"}, nil)
	merged := scan.Compact(scan.Rewrite{Family: keepAll, OldestReadPoint: scan.Everything}, sources)
	return &stream{merged, merged.Next().KV}
}

func (s *sortedCells) spill(ctx context.Context, to *staging) error {
	if s.memory.Empty() {
		return nil
	}
	cells := newStream(s.family.Name, []cell.Iterator{s.memory.Iterator()})
	defer cells.Close()
	name, err := to.write(ctx, cells, nil, hfile.WriterOptions{Compression: schema.Uncompressed}, nil)
	if err != nil {
		return err
	}
	s.memory.Release()
	s.memory, s.files = memstore.New(), append(s.files, name)
	return nil
}

// merge streams all the cells, and then deletes the files that held them.
func (s *sortedCells) merge(from *staging, read func(*stream) error) error {
	store := storage.NewLocal(from.folder)
	var readers []*hfile.Reader
	for _, name := range slices.Backward(s.files) {
		reader, err := hfile.OpenIn(store, name, hfile.Slot{})
		if err != nil {
			return err
		}
		defer os.Remove(filepath.Join(from.folder, name))
		defer reader.Close()
		readers = append(readers, reader)
	}
	sources := []cell.Iterator{s.memory.Iterator()}
	for _, reader := range readers {
		sources = append(sources, reader.Iterator(hfile.ScanOptions{NoCache: true}))
	}
	cells := newStream(s.family.Name, sources)
	defer cells.Close()
	return read(cells)
}

// staging is a folder of numbered HFiles.
type staging struct {
	folder string
	files  int
}

func (s *staging) url(name string) string { return "file://" + filepath.Join(s.folder, name) }

// sync makes a file durable, for HBase moves it into the table as it is.
func (s *staging) sync(name string) error {
	file, err := os.Open(filepath.Join(s.folder, name))
	if err != nil {
		return err
	}
	return cmp.Or(file.Sync(), file.Close())
}

// write moves the cells before the row end, or all if it is empty, to a new file. With no such cell it returns no name.
func (s *staging) write(ctx context.Context, cells *stream, end []byte, options hfile.WriterOptions, meter *progress.Meter) (name string, err error) {
	more := func() bool { return cells.next != nil && (len(end) == 0 || bytes.Compare(cells.next.Row(), end) < 0) }
	if !more() {
		return "", cells.Err()
	}
	s.files++
	name, options.NoSeqs = fmt.Sprintf("%032x", s.files), true
	file, err := os.Create(filepath.Join(s.folder, name))
	if err != nil {
		return "", err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	w, err := hfile.NewWriter(file, options)
	for ; err == nil && more(); cells.next = cells.Next().KV {
		meter.Add(1, 1)
		err = cmp.Or(w.Append(cells.next, 0), ctx.Err())
	}
	if err = cmp.Or(err, cells.Err()); err == nil {
		err = w.Finish(hfile.Summary{Created: time.Now().UnixMilli(), BulkLoad: true})
	}
	return name, err
}
