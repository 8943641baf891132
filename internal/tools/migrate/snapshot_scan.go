package migrate

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/scan"
)

// fileScan is a stream over a snapshot's files where they lie, by the server's own read rules.
type fileScan struct {
	ctx     context.Context
	entries []*minkepb.Entry
	readers []*hfile.Reader
	scanner *scan.Scanner
	results op.Results
	over    bool
	err     error
}

func (s *snapshot) scan(ctx context.Context, wanted *op.Scan) stream {
	f := &fileScan{ctx: ctx, results: op.Results{KeepTags: true}}
	at, _ := slices.BinarySearchFunc(s.layout, wanted.Start, func(r *minkepb.Region, row []byte) int { return bytes.Compare(r.Start, row) })
	for _, store := range s.layout[at].GetStores() {
		if bytes.Equal(store.GetFamily(), wanted.Columns[0].Family) {
			f.entries = store.GetEntries()
		}
	}
	for _, entry := range f.entries {
		reader, err := s.openHFile(s.places[entry.GetFile()])
		if f.err = err; err != nil {
			return f
		}
		f.readers = append(f.readers, reader)
	}
	f.scanner, f.err = scan.Open(&scan.View{Table: s.descriptor, Supplier: f, ReadPoint: scan.Everything, Now: time.Now().UnixMilli()}, wanted)
	return f
}

// Sources implements scan.Supplier.
func (f *fileScan) Sources(_ *scan.Want, sources []scan.Source) ([]scan.Source, error) {
	for i, reader := range slices.Backward(f.readers) {
		file := f.entries[i].Schema()
		cells := reader.Iterator(hfile.ScanOptions{Range: file.Range, ForceSeq: file.BulkLoaded, Seq: file.Seq})
		sources = append(sources, scan.Source{Iterator: cells, File: true})
	}
	return sources, nil
}

func (f *fileScan) Next() bool {
	if f.over || f.err != nil {
		return false
	}
	f.results.Truncate(0)
	reply, err := f.scanner.Next(&op.ScanRequest{Rows: math.MaxInt32, HandlesPartials: true, HandlesHeartbeats: true}, time.Now().Add(time.Second), &f.results)
	f.over, f.err = !reply.More || !reply.MoreInRegion, errors.Join(err, f.ctx.Err())
	return f.err == nil
}

func (f *fileScan) Cells() cell.Block { return f.results.Cells }
func (f *fileScan) Err() error        { return f.err }

func (f *fileScan) Close() {
	if f.scanner != nil {
		f.scanner.Close()
	}
	for _, reader := range f.readers {
		_ = reader.Close() // It was only read.
	}
}
