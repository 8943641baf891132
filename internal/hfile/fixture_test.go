package hfile

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/schema"
)

// memoryFile is a storage.Reader that counts its reads.
type memoryFile struct {
	*bytes.Reader
	reads int
}

func (f *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	f.reads++
	return f.Reader.ReadAt(p, offset)
}

func (*memoryFile) Close() error { return nil }

func fileOf(stored []byte) *memoryFile { return &memoryFile{Reader: bytes.NewReader(stored)} }

func write(t testing.TB, cells []cell.Entry, o WriterOptions) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, o)
	must(t, err)
	for _, c := range cells {
		must(t, w.Append(c.KV, c.Seq()))
	}
	must(t, w.Finish(Summary{MaxSeq: 77, Created: 1234, Major: true}))
	if w.Size() != int64(out.Len()) {
		t.Fatalf("the writer counts %d bytes of %d", w.Size(), out.Len())
	}
	return out.Bytes()
}

func open(t testing.TB, stored []byte, slot Slot) *Reader {
	t.Helper()
	r, err := Open(fileOf(stored), "test", slot)
	must(t, err)
	t.Cleanup(func() { r.Close() })
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readAll(r *Reader) (cells []cell.Entry, err error) {
	it := r.Iterator(ScanOptions{})
	defer it.Close()
	for e := it.First(); e.KV != nil; e = it.Next() {
		cells = append(cells, cell.NewEntry(bytes.Clone(e.KV), e.Seq(), false))
	}
	return cells, it.Err()
}

func sameCell(a, b cell.Entry) bool { return bytes.Equal(a.KV, b.KV) && a.Seq() == b.Seq() }

var family = []byte("fam")

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// generator makes names from few letters, so that they often tie, share long prefixes, or are prefixes of each other.
type generator struct {
	*rand.Rand
	stems              []string
	rowSize, qualifier int
}

func newGenerator(seed uint64) *generator {
	random := rand.New(rand.NewPCG(seed, 1))
	long := string(bytes.Repeat([]byte("long"), 70))
	return &generator{random, pick(random, []string{""}, []string{"user00000000"}, []string{"a", "m-0123456789", long}),
		pick(random, 1, 3, 9), pick(random, 1, 4)}
}

func (g *generator) name(least, most int) []byte {
	name := make([]byte, least+g.IntN(most-least+1))
	for i := range name {
		name[i] = pick[byte](g.Rand, 0, 'a', 'b', 0x7f, 0xff)
	}
	return name
}

func (g *generator) row() []byte {
	return append([]byte(pick(g.Rand, g.stems...)), g.name(1, g.rowSize)...)
}

func (g *generator) parts() cell.Parts {
	p := cell.Parts{Row: g.row(), Family: family, Qualifier: g.name(0, g.qualifier), Type: cell.Put,
		Timestamp: pick(g.Rand, 0, 5, -3, 1_800_000_000_000+g.Int64N(500), cell.Latest-1, cell.Oldest+1)}
	if g.IntN(8) == 0 {
		p.Type = pick(g.Rand, cell.DeleteVersion, cell.DeleteColumn, cell.DeleteFamily, cell.DeleteFamilyVersion)
	} else {
		p.Value = g.name(0, pick(g.Rand, 1, 1, 20, 300))
	}
	if isFamilyMarker(p.Type) {
		p.Qualifier = nil
	}
	return p
}

func (g *generator) options() WriterOptions {
	return WriterOptions{
		BlockSize: pick(g.Rand, 1, 200, 1000, 0), IndexBlockSize: pick(g.Rand, 1, 1, 1000, 0),
		Compression: pick(g.Rand, schema.Uncompressed, schema.Uncompressed, schema.GZ, schema.Snappy, schema.LZ4, schema.Zstd),
		Encoding:    pick(g.Rand, encodings...), Bloom: schema.Bloom(g.IntN(4)), BloomPrefixLength: 1 + g.IntN(14),
		NoTags: g.IntN(2) == 0, NoSeqs: g.IntN(3) == 0,
	}
}

func (g *generator) cells(count int, o WriterOptions) []cell.Entry {
	cells := make([]cell.Entry, count)
	for i := range cells {
		p := g.parts()
		for !o.NoTags && g.IntN(5) == 0 {
			p.Tags = p.Tags.Add(cell.TagTTL, g.name(0, 8))
		}
		if cells[i].KV = cell.Append(nil, p); !o.NoSeqs {
			cells[i] = cell.NewEntry(cells[i].KV, g.Uint64()>>(1+g.IntN(64)), false)
		}
	}
	slices.SortFunc(cells, func(a, b cell.Entry) int {
		return cmp.Or(cell.Compare(a.KV.Key(), b.KV.Key()), cmp.Compare(b.Seq(), a.Seq()))
	})
	return cells
}

// evenRows returns rows of one cell each, with even numbers.
func evenRows(count int) []cell.Entry {
	cells := make([]cell.Entry, count)
	for i := range cells {
		cells[i].KV = cell.Append(nil, cell.Parts{Row: numberedRow(2 * i), Family: family, Qualifier: []byte("q"), Timestamp: 9, Type: cell.Put, Value: make([]byte, 60)})
	}
	return cells
}

func numberedRow(n int) []byte { return fmt.Appendf(nil, "row%07d", n) }

var plainOptions = WriterOptions{Compression: schema.Uncompressed, Bloom: schema.BloomRow}
