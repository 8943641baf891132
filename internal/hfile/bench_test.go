package hfile

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/minkedb/minke/internal/cache"
	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

// shape is a table like YCSB's, with random numbers in its row keys.
type shape struct{ rows, columns, valueSize int }

var (
	large = shape{1_000_000, 10, 100} // 1.4 GB
	small = shape{50_000, 10, 100}
	tiny  = shape{100_000, 10, 8}
)

func (s shape) rowKeys() (keys [][]byte) {
	random := rand.New(rand.NewPCG(1, 1))
	for range s.rows {
		keys = append(keys, fmt.Appendf(nil, "user%d", random.Int64()))
	}
	slices.SortFunc(keys, slices.Compare)
	return keys
}

func (s shape) each(use func(cell.KV)) {
	random, value := rand.NewChaCha8([32]byte{}), make([]byte, s.valueSize)
	var c cell.KV
	for _, row := range s.rowKeys() {
		for column := range s.columns {
			_, _ = random.Read(value[:len(value)/2])
			c = cell.Append(c[:0], cell.Parts{Row: row, Family: []byte("f"), Qualifier: []byte{'f', byte('0' + column)}, Timestamp: 1_800_000_000_000, Type: cell.Put, Value: value})
			use(c)
		}
	}
}

func (s shape) file(b *testing.B, o WriterOptions, capacity int64) *Reader {
	store := storage.NewLocal(b.TempDir())
	out, err := store.Create("file")
	must(b, err)
	o.Slot, o.NoTags = NewSlot(cache.New(capacity)), true
	w, err := NewWriter(out, o)
	must(b, err)
	s.each(func(c cell.KV) { _ = w.Append(c, 0) })
	must(b, w.Finish(Summary{}))
	must(b, out.Close())
	r, err := OpenIn(store, "file", o.Slot)
	must(b, err)
	b.Cleanup(func() { r.Close() })
	return r
}

// targets returns seek keys in random order, end to end, so that fetching one costs no cache miss.
func (s shape) targets() (all cell.Block) {
	rows := s.rowKeys()
	for _, i := range rand.Perm(len(rows)) {
		all = all.Add(cell.KV(cell.FirstOnRow(nil, rows[i])))
	}
	return all
}

func eachTarget(b *testing.B, targets cell.Block, use func(cell.Key)) {
	b.ReportAllocs()
	for rest := targets; b.Loop(); {
		var key cell.KV
		if key, rest = rest.Cut(); len(rest) == 0 {
			rest = targets
		}
		use(cell.Key(key))
	}
}

func get(r *Reader, cells int) func(cell.Key) {
	return func(key cell.Key) {
		it := r.Iterator(ScanOptions{})
		for n, e := 1, it.Seek(key); n < cells && e.KV != nil; n++ {
			e = it.Next()
		}
		it.Close()
	}
}

func BenchmarkCached(b *testing.B) {
	r, targets := large.file(b, plainOptions, 2<<30), large.targets()
	b.Run("Seek", func(b *testing.B) { eachTarget(b, targets, get(r, 1)) })
	b.Run("SeekAndReadRow", func(b *testing.B) { eachTarget(b, targets, get(r, 11)) })
	b.Run("Bloom", func(b *testing.B) {
		eachTarget(b, targets, func(key cell.Key) { _, _ = r.MayContainRow(key.Row(), false) })
	})
	it := r.Iterator(ScanOptions{})
	defer it.Close()
	b.Run("Next", func(b *testing.B) {
		for it.First(); b.Loop(); {
			if it.Next().KV == nil {
				it.First()
			}
		}
	})
	b.Run("NextRow", func(b *testing.B) {
		for it.First(); b.Loop(); {
			if it.NextRow().KV == nil {
				it.First()
			}
		}
	})
}

func eachFormat(b *testing.B, run func(*testing.B, shape, WriterOptions)) {
	b.Run("small-cells", func(b *testing.B) { run(b, tiny, plainOptions) })
	for _, o := range []WriterOptions{plainOptions, {Compression: schema.Snappy}, {Compression: schema.Zstd}, {Compression: schema.Uncompressed, Encoding: schema.FastDiff}} {
		b.Run(o.Compression.String()+"-"+o.Encoding.String(), func(b *testing.B) { run(b, small, o) })
	}
}

// BenchmarkUncachedSeek reads a block from the operating system's cache for nearly every seek.
func BenchmarkUncachedSeek(b *testing.B) {
	eachFormat(b, func(b *testing.B, s shape, o WriterOptions) { eachTarget(b, s.targets(), get(s.file(b, o, 2<<20), 1)) })
}

func BenchmarkWrite(b *testing.B) {
	eachFormat(b, func(b *testing.B, s shape, o WriterOptions) {
		var cells cell.Block
		s.each(func(c cell.KV) { cells = cells.Add(c) })
		b.SetBytes(int64(len(cells)))
		for b.Loop() {
			w, err := NewWriter(io.Discard, o)
			must(b, err)
			for c := range cells.All() {
				_ = w.Append(c, 1<<20)
			}
			must(b, w.Finish(Summary{}))
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*s.rows*s.columns), "ns/cell")
	})
}
