package scan_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/scan"
)

const benchRows = 3000

func userKey(i int) []byte { return fmt.Appendf(nil, "user%019d", i*7919) }

// direct supplies a store's sources without the checks of strictIterator.
type direct struct{ *store }

func (d direct) Sources(want *scan.Want, dst []scan.Source) ([]scan.Source, error) {
	for _, layer := range d.layers[want.Index] {
		if !want.OneRow {
			dst = append(dst, scan.Source{Iterator: layer.Iterator()})
		} else if it, found := layer.RowIterator(want.First); found {
			dst = append(dst, scan.Source{Iterator: it})
		}
	}
	return dst, nil
}

// users returns rows of ten 100-byte values, spread at random over three sources.
func users(tb testing.TB) *scan.View {
	s, random := newStore(tb, "f"), rand.New(rand.NewPCG(1, 1))
	s.freeze()
	s.freeze()
	for i := range benchRows {
		var row cell.Block
		for field := range 10 {
			row = row.AddParts(cell.Parts{
				Row: userKey(i), Family: []byte("f"), Qualifier: fmt.Append(nil, "field", field), Timestamp: 1, Type: cell.Put, Value: make([]byte, 100),
			})
		}
		s.seq++
		s.layers[0][random.IntN(3)].Insert(row, s.seq)
	}
	view := s.view()
	view.Supplier = direct{s}
	return view
}

func BenchmarkScan(b *testing.B) {
	view := users(b)
	for _, c := range []struct {
		name, where string
		reversed    bool
	}{
		{name: "all"},
		{name: "reversed", reversed: true},
		{name: "count", where: "FirstKeyOnlyFilter() AND KeyOnlyFilter()"},
		{name: "reject", where: "SingleColumnValueFilter('f', 'field3', =, 'binaryprefix:~~~')"},
	} {
		b.Run(c.name, func(b *testing.B) {
			spec := op.NewScan()
			if spec.Reversed = c.reversed; c.where != "" {
				spec.Filter = parseFilter(b, c.where)
			}
			var out op.Results
			for b.Loop() {
				scanAll(b, view, spec, &out)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchRows), "ns/row")
		})
	}
}

func scanAll(b *testing.B, view *scan.View, spec *op.Scan, out *op.Results) {
	scanner, err := scan.Open(view, spec)
	if err != nil {
		b.Fatal(err)
	}
	defer scanner.Close()
	for reply := (op.ScanReply{MoreInRegion: true}); reply.MoreInRegion; scanner.Release() {
		out.Truncate(0)
		if reply, err = scanner.Next(&op.ScanRequest{Rows: 500, HandlesPartials: true}, time.Time{}, out); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkGet(b *testing.B) {
	view := users(b)
	for name, columns := range map[string][]op.Columns{
		"row":    nil,
		"column": {{Family: []byte("f"), Qualifiers: [][]byte{[]byte("field3")}}},
	} {
		b.Run(name, func(b *testing.B) {
			get := op.NewGet(userKey(benchRows / 2))
			get.Columns = columns
			var out op.Results
			b.ReportAllocs()
			for b.Loop() {
				out.Truncate(0)
				if err := scan.Get(view, get, true, &out); err != nil || out.Rows[0].Count == 0 {
					b.Fatal(err, out.Rows)
				}
			}
		})
	}
}
