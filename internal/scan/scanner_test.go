package scan_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/scan"
)

// grid returns a store with one family, in which every row has every version of every column.
func grid(tb testing.TB, rows, columns, versions int) *store {
	s := newStore(tb, "f:VERSIONS=100000")
	for i := range rows * columns * versions {
		s.write(cell.Parts{
			Row: fmt.Appendf(nil, "r%05d", i/versions/columns), Family: []byte("f"), Qualifier: fmt.Appendf(nil, "q%05d", i/versions%columns),
			Timestamp: int64(i % versions), Type: cell.Put, Value: []byte("v"),
		})
	}
	return s
}

func TestReadsCostWhatTheyReturn(t *testing.T) {
	wide, deep, tall := grid(t, 2, 5000, 1), grid(t, 2, 2, 2000), grid(t, 5000, 2, 1)
	for name, c := range map[string]struct {
		store   *store
		options []string
		where   string
		cells   int
	}{
		"named columns":   {wide, []string{"column=f:q00100", "column=f:q04000"}, "", 4},
		"column range":    {wide, nil, "ColumnRangeFilter('q03000', true, 'q03002', false)", 4},
		"paged range":     {wide, nil, "ColumnRangeFilter('q03000', true, 'r', false) AND ColumnPaginationFilter(2, 0)", 4},
		"first key":       {wide, []string{"reversed"}, "FirstKeyOnlyFilter()", 2},
		"store limit":     {wide, []string{"store-limit=2"}, "", 4},
		"newest versions": {deep, nil, "", 4},
		"old versions":    {deep, []string{"time=10-20"}, "", 4},
		"reversed":        {tall, []string{"reversed", "from=r03000", "limit=2"}, "", 4},
		"prefix":          {tall, nil, "PrefixFilter('r03000')", 2},
		"reversed prefix": {tall, []string{"reversed"}, "PrefixFilter('r03000')", 2},
	} {
		s := &script{store: c.store, t: t}
		s.configure(c.options, c.where)
		s.moves = 0
		replies, err := s.drain(s.view(), s.spec, s.request, time.Time{}, (*scan.Scanner).Release)
		if cells := len(cellsOf(replies)); err != nil || cells != c.cells || s.moves > 100 {
			t.Errorf("%s: %d cells for %d moves, error %v", name, cells, s.moves, err)
		}
	}
}

func TestHeartbeatsMakeProgressAndLoseNothing(t *testing.T) {
	past := time.Unix(1, 0)
	request := op.ScanRequest{Rows: 1 << 20, HandlesPartials: true, HandlesHeartbeats: true}
	wide, tall := grid(t, 2, 5000, 1), grid(t, 5000, 2, 1)
	for name, c := range map[string]struct {
		store       *store
		where       string
		reversed    bool
		wantPartial bool
	}{
		"within a row":       {wide, "ValueFilter(=, 'binary:v')", false, true},
		"whole rows":         {wide, "PageFilter(5)", false, false},
		"refused cells":      {wide, "ValueFilter(=, 'binary:w')", false, false},
		"refused keys":       {tall, "RowFilter(=, 'substring:4999')", false, false},
		"refused in reverse": {tall, "RowFilter(=, 'substring:00000')", true, false},
	} {
		spec := op.NewScan()
		spec.Filter, spec.NeedCursor, spec.Reversed = parseFilter(t, c.where), true, c.reversed
		whole, err := c.store.drain(c.store.view(), spec, request, time.Time{}, (*scan.Scanner).Release)
		if err != nil || len(whole) != 1 {
			t.Fatalf("%s: %d replies without a deadline, error %v", name, len(whole), err)
		}
		beats, err := c.store.drain(c.store.view(), spec, request, past, (*scan.Scanner).Release)
		if err != nil || !slices.Equal(cellsOf(beats), cellsOf(whole)) {
			t.Fatalf("%s: the cells differ, error %v", name, err)
		}
		first := beats[0]
		if partial := len(first.Rows) > 0 && first.Rows[0].Partial; !first.Heartbeat || len(first.Cursor) == 0 || partial != c.wantPartial {
			t.Errorf("%s: the first reply is %+v, partial %t", name, first.ScanReply, partial)
		}
	}
}

func TestLongGetsRefuseToRunWithoutWaiting(t *testing.T) {
	wide, large := grid(t, 1, 5000, 1), newStore(t, "f")
	large.write(cell.Parts{Row: []byte("r00000"), Family: []byte("f"), Type: cell.Put, Value: make([]byte, 1<<20)})
	for _, s := range []*store{wide, large} {
		var out op.Results
		get := op.NewGet([]byte("r00000"))
		if err := scan.Get(s.view(), get, true, &out); !errors.Is(err, op.ErrWouldBlock) || len(out.Cells)+len(out.Rows) > 0 {
			t.Errorf("error %v with %d bytes", err, len(out.Cells))
		}
		if err := scan.Get(s.view(), get, false, &out); err != nil || out.Rows[0].Count == 0 {
			t.Errorf("error %v with rows %v", err, out.Rows)
		}
	}
}

func TestARowThatIsTooBigCanBeReadInBatches(t *testing.T) {
	s := grid(t, 1, 100, 1)
	s.table.MaxRowSize = 1000
	if err := scan.Get(s.view(), op.NewGet([]byte("r00000")), false, new(op.Results)); op.ClassOf(err) != op.RowTooBig {
		t.Errorf("the get gave %v", err)
	}
	spec := op.NewScan()
	spec.Batch = 10
	if replies, err := s.drain(s.view(), spec, op.ScanRequest{Rows: 100}, time.Time{}, nil); err != nil || len(cellsOf(replies)) != 100 {
		t.Errorf("the scan gave %d cells, error %v", len(cellsOf(replies)), err)
	}
}

func TestAScannerKeepsNoneOfItsCallersBytes(t *testing.T) {
	s, spec := grid(t, 5, 5, 1), op.NewScan()
	spec.Start, spec.Stop = []byte("r00001"), []byte("r00002")
	spec.Columns = []op.Columns{{Family: []byte("f"), Qualifiers: [][]byte{[]byte("q00003")}}}
	scanner, err := scan.Open(s.view(), spec)
	if err != nil {
		t.Fatal(err)
	}
	defer scanner.Close()
	for _, b := range [][]byte{spec.Start, spec.Stop, spec.Columns[0].Family, spec.Columns[0].Qualifiers[0]} {
		copy(b, bytes.Repeat([]byte("z"), len(b)))
	}
	var r reply
	_, err = scanner.Next(&op.ScanRequest{Rows: 10}, time.Time{}, &r.Results)
	if got := cellsOf([]reply{r}); err != nil || !slices.Equal(got, []string{"r00001/f:q00003@0=v"}) {
		t.Errorf("got %q, error %v", got, err)
	}
}
