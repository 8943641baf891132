package memstore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/slab"
)

var family = []byte("f")

// workload makes random rows and cells, in shapes that stress prefixes, heads and folding.
type workload struct {
	*rand.Rand
	shape, rows, columns int
	made                 int
}

func (w *workload) name(choices int) []byte {
	n := w.IntN(choices)
	switch w.shape {
	case 0:
		return fmt.Appendf(nil, "%d", n)
	case 1:
		return fmt.Appendf(nil, "%s%d", strings.Repeat("long-prefix/", 1+n%7), n)
	case 2:
		name := []byte{0}
		for ; n > 0; n /= 3 {
			name = append(name, bytes.Repeat([]byte{"\x00\x01\xff"[n%3]}, 1+n%4)...)
		}
		return name
	case 3:
		return bytes.Repeat([]byte{0xff}, 1+n%100)
	}
	w.made++
	return binary.BigEndian.AppendUint64([]byte("in order"), uint64(w.made/8-n%3*w.IntN(2)))
}

func (w *workload) parts(row []byte) cell.Parts {
	p := cell.Parts{
		Row: row, Family: family,
		Timestamp: []int64{cell.Oldest, -1, 0, 1, 2, 300, cell.Latest}[w.IntN(7)],
		Type:      []cell.Type{cell.Put, cell.Put, cell.DeleteColumn}[w.IntN(3)],
		Value:     binary.BigEndian.AppendUint32(nil, w.Uint32()),
	}
	if w.IntN(10) > 0 {
		p.Qualifier = w.name(w.columns)
	}
	return p
}

func (w *workload) run() []cell.KV {
	row := w.name(w.rows)
	cells := make([]cell.KV, 1+w.IntN(1+w.IntN(6)))
	for i := range cells {
		p := w.parts(row)
		if w.IntN(500) == 0 {
			p.Value = make([]byte, w.IntN(100_000))
		}
		cells[i] = cell.Append(nil, p)
	}
	slices.SortFunc(cells, func(a, b cell.KV) int { return cell.Compare(a.Key(), b.Key()) })
	return cells
}

func (w *workload) seekKey(row []byte) cell.Key {
	p := w.parts(row)
	p.Family = []byte([]string{"f", "f", "f", "f", "", "g"}[w.IntN(6)])
	return cell.Append(nil, p).Key()
}

// model is the plain version of a memstore: a sorted slice.
type model []cell.Entry

func (m model) first(holds func(cell.KV) bool) int {
	return sort.Search(len(m), func(i int) bool { return holds(m[i].KV) })
}

func (m model) rowStart(row []byte) int {
	return m.first(func(c cell.KV) bool { return bytes.Compare(c.Row(), row) >= 0 })
}

func (m model) rowEnd(row []byte) int { return m.rowStart(append(slices.Clone(row), 0)) }

func fill(m *Memstore, w *workload, inserts int) (want model) {
	for i := range inserts {
		var block cell.Block
		seq := uint64(1 + i/3)
		for _, c := range slices.Backward(w.run()) {
			block = append(cell.Block(nil).Add(c), block...)
			want = append(want, cell.NewEntry(c, seq, false))
		}
		m.Insert(block, seq)
	}
	slices.Reverse(want)
	slices.SortStableFunc(want, func(a, b cell.Entry) int {
		return cmp.Or(cell.Compare(a.KV.Key(), b.KV.Key()), cmp.Compare(b.Seq(), a.Seq()))
	})
	return want
}

func expect(t *testing.T, move string, got cell.Entry, want model, at int) {
	t.Helper()
	var wanted cell.Entry
	if at < len(want) {
		wanted = want[at]
		wanted = cell.NewEntry(wanted.KV, wanted.Seq(), move != "Next" || !bytes.Equal(want[at-1].KV.Row(), wanted.KV.Row()))
	}
	if !bytes.Equal(got.KV, wanted.KV) || got.KV != nil && (got.Seq() != wanted.Seq() || got.NewRow() != wanted.NewRow()) {
		t.Fatalf("%s gave %v, want %v", move, got, wanted)
	}
}

// wander makes random moves with an iterator, and closes it.
func wander(t *testing.T, it *Iterator, want model, w *workload, moves int) {
	defer it.Close()
	at := len(want)
	for range moves {
		row := w.name(w.rows)
		if near := at + w.IntN(8) - 2; w.IntN(2) == 0 && len(want) > 0 {
			row = want[max(0, near)%len(want)].KV.Row()
		}
		switch move := w.IntN(10); {
		case move < 4 && at < len(want):
			at++
			expect(t, "Next", it.Next(), want, at)
		case move < 6 && at < len(want):
			at = want.rowEnd(want[at].KV.Row())
			expect(t, "NextRow", it.NextRow(), want, at)
		case move < 9:
			key := w.seekKey(row)
			at = want.first(func(c cell.KV) bool { return cell.Compare(c.Key(), key) >= 0 })
			expect(t, "Seek", it.Seek(key), want, at)
		default:
			if at = want.rowStart(row); w.IntN(10) == 0 {
				row, at = nil, len(want)
			}
			if at == 0 {
				at = len(want)
			} else {
				at = want.rowStart(want[at-1].KV.Row())
			}
			expect(t, "SeekRowBefore", it.SeekRowBefore(row), want, at)
		}
	}
}

func TestAgainstModel(t *testing.T) {
	sizes := []struct{ rows, columns, inserts int }{{1, 1, 0}, {5, 3, 20}, {2, 5000, 4000}, {300, 4, 2500}, {50_000, 3, 9000}}
	for seed := range 25 {
		size := sizes[seed/5]
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &workload{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), shape: seed % 5, rows: size.rows, columns: size.columns}
			m := New()
			want := fill(m, w, size.inserts)
			it := m.Iterator()
			expect(t, "Seek", it.Seek(cell.FirstOnRow(nil, nil)), want, 0)
			for at := range want {
				expect(t, "Next", it.Next(), want, at+1)
			}
			wander(t, it, want, w, 5000)
			for i := range 1000 {
				row := w.name(w.rows)
				if i%2 == 0 && len(want) > 0 {
					row = want[w.IntN(len(want))].KV.Row()
				}
				cells := want[want.rowStart(row):want.rowEnd(row)]
				if it, ok := m.RowIterator(row); ok != (len(cells) > 0) {
					t.Fatalf("RowIterator(%q) = %v for %d cells", row, ok, len(cells))
				} else if ok {
					wander(t, it, cells, w, 10)
				}
			}
			if m.Release(); slab.InUse() != 0 {
				t.Errorf("%d bytes leaked", slab.InUse())
			}
		})
	}
}
