package scan_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/memstore"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/scan"
	"github.com/minkedb/minke/internal/schema"
)

// store is the least region that the read rules need. Frozen memstores stand in for files.
type store struct {
	tb    testing.TB
	table *schema.Table
	// layers holds each family's sources, newest first. The first takes the writes.
	layers [][]*memstore.Memstore
	seq    uint64
	now    int64

	// moves counts the calls that moved an iterator. The one numbered failAt fails, if that is not zero.
	moves, failAt int
	openIterators int
}

// newStore takes families as NAME or NAME:ATTRIBUTE=VALUE,...
func newStore(tb testing.TB, families ...string) *store {
	var described []*schema.Family
	for _, text := range families {
		name, settings, _ := strings.Cut(text, ":")
		family := &schema.Family{Name: []byte(name), Attributes: schema.Attributes{}}
		for setting := range strings.SplitSeq(settings, ",") {
			if key, value, ok := strings.Cut(setting, "="); ok {
				family.Attributes[key] = value
			}
		}
		described = append(described, family)
	}
	s := &store{tb: tb, table: schema.NewTable(schema.TableName{}, nil, nil, described...)}
	for range families {
		s.layers = append(s.layers, []*memstore.Memstore{memstore.New()})
	}
	tb.Cleanup(func() {
		if s.openIterators != 0 {
			tb.Errorf("%d iterators were left open", s.openIterators)
		}
		for _, layers := range s.layers {
			for _, layer := range layers {
				layer.Release()
			}
		}
	})
	return s
}

func (s *store) view() *scan.View {
	return &scan.View{Table: s.table, Supplier: s, ReadPoint: s.seq, Now: s.now}
}

func (s *store) Sources(want *scan.Want, dst []scan.Source) ([]scan.Source, error) {
	for i, layer := range s.layers[want.Index] {
		dst = append(dst, scan.Source{Iterator: s.iterator(layer), File: i > 0, OnlyPuts: !layer.HasDeletes()})
	}
	return dst, nil
}

func (s *store) write(p cell.Parts) {
	s.seq++
	for i, family := range s.table.Families {
		if bytes.Equal(family.Name, p.Family) {
			s.layers[i][0].Insert(cell.Block(nil).AddParts(p), s.seq)
			return
		}
	}
	s.tb.Fatalf("no family %q", p.Family)
}

// freeze starts a new source in every family, and keeps the old one as it is.
func (s *store) freeze() {
	for i := range s.layers {
		s.layers[i] = append([]*memstore.Memstore{memstore.New()}, s.layers[i]...)
	}
}

// rewrite replaces the newest count sources of every family with what a compaction keeps of them.
func (s *store) rewrite(count int, major bool, oldestReadPoint uint64) {
	for i, layers := range s.layers {
		inputs := layers[:min(count, len(layers))]
		rewrite := scan.Rewrite{Family: s.table.Families[i], Major: major, OldestReadPoint: oldestReadPoint, Now: s.now, EarliestPut: cell.Latest}
		var sources []cell.Iterator
		for _, layer := range inputs {
			sources = append(sources, s.iterator(layer))
			rewrite.EarliestPut = min(rewrite.EarliestPut, earliestPut(layer))
			layer.Release()
		}
		s.layers[i] = append([]*memstore.Memstore{memstore.New(), s.collect(scan.Compact(rewrite, sources))}, layers[len(inputs):]...)
	}
}

func earliestPut(layer *memstore.Memstore) int64 {
	earliest, it := cell.Latest, layer.Iterator()
	defer it.Close()
	for e := it.Seek(cell.FirstOnRow(nil, nil)); e.KV != nil; e = it.Next() {
		if e.KV.Type() == cell.Put {
			earliest = min(earliest, e.KV.Timestamp())
		}
	}
	return earliest
}

func (s *store) collect(c *scan.Compaction) *memstore.Memstore {
	defer c.Close()
	var kept []cell.Entry
	for e := c.Next(); e.KV != nil; e = c.Next() {
		if n := len(kept); e.NewRow() != (n == 0 || !bytes.Equal(kept[n-1].KV.Row(), e.KV.Row())) ||
			n > 0 && cell.Compare(kept[n-1].KV.Key(), e.KV.Key()) > 0 {
			s.tb.Fatalf("a compaction yielded %s, with NewRow %t, after %v", e.KV, e.NewRow(), kept)
		}
		kept = append(kept, cell.NewEntry(bytes.Clone(e.KV), e.Seq(), false))
	}
	if err := c.Err(); err != nil {
		s.tb.Fatal(err)
	}
	slices.SortStableFunc(kept, func(a, b cell.Entry) int { return cmp.Compare(a.Seq(), b.Seq()) })
	layer := memstore.New()
	for _, e := range kept {
		layer.Insert(cell.Block(nil).Add(e.KV), e.Seq())
	}
	return layer
}

// reply is what one call of a scanner gave.
type reply struct {
	op.ScanReply
	op.Results
}

// drain runs a scan to its end, as a client would. It calls between after each reply but the last.
func (s *store) drain(view *scan.View, spec *op.Scan, request op.ScanRequest, deadline time.Time, between func(*scan.Scanner)) ([]reply, error) {
	scanner, err := scan.Open(view, spec)
	if err != nil {
		return nil, err
	}
	defer scanner.Close()
	for replies := []reply(nil); ; between(scanner) {
		var r reply
		if r.ScanReply, err = scanner.Next(&request, deadline, &r.Results); err != nil {
			if len(r.Cells)+len(r.Rows) > 0 {
				s.tb.Errorf("%d bytes were left behind by: %v", len(r.Cells), err)
			}
			return replies, err
		}
		if replies = append(replies, r); !r.More || !r.MoreInRegion {
			return replies, nil
		}
		if len(r.Rows) == 0 && !r.Heartbeat {
			s.tb.Fatal("an empty reply without a heartbeat makes a client skip the region")
		}
		for _, row := range r.Rows {
			if request.LimitOfRows > 0 && !row.Partial {
				request.LimitOfRows--
			}
		}
	}
}

var errInjected = errors.New("injected failure")

// strictIterator holds its user to the contract: it overwrites each cell as soon as it moves on.
type strictIterator struct {
	cell.Iterator
	store *store
	last  cell.KV
	err   error
}

func (s *store) iterator(layer *memstore.Memstore) cell.Iterator {
	s.openIterators++
	return &strictIterator{Iterator: layer.Iterator(), store: s}
}

func (it *strictIterator) yield(e cell.Entry) cell.Entry {
	clear(it.last)
	if it.store.moves++; it.store.moves == it.store.failAt {
		it.err = errInjected
	}
	if it.err != nil {
		e = cell.Entry{}
	}
	e.KV = bytes.Clone(e.KV)
	it.last = e.KV
	return e
}

func (it *strictIterator) positioned() cell.Iterator {
	if it.last == nil {
		it.store.tb.Fatal("an iterator that stands on no cell was stepped")
	}
	return it.Iterator
}

func (it *strictIterator) Seek(key cell.Key) cell.Entry { return it.yield(it.Iterator.Seek(key)) }
func (it *strictIterator) Next() cell.Entry             { return it.yield(it.positioned().Next()) }
func (it *strictIterator) NextRow() cell.Entry          { return it.yield(it.positioned().NextRow()) }
func (it *strictIterator) Err() error                   { return it.err }

func (it *strictIterator) SeekRowBefore(row []byte) cell.Entry {
	return it.yield(it.Iterator.SeekRowBefore(row))
}

func (it *strictIterator) Close() {
	clear(it.last)
	it.store.openIterators--
	it.Iterator.Close()
}

// describe renders a cell for comparison.
func describe(c cell.KV) string {
	text := fmt.Sprintf("%s/%s:%s@%d", c.Row(), c.Family(), c.Qualifier(), c.Timestamp())
	if c.Type() != cell.Put {
		return text + "/" + c.Type().String()
	}
	return text + "=" + string(c.Value())
}

func cellsOf(replies []reply) (cells []string) {
	for _, r := range replies {
		for c := range r.Cells.All() {
			cells = append(cells, describe(c))
		}
	}
	return cells
}
