package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/tools/progress"
	"github.com/minkedb/minke/internal/tools/transfer"
)

// stream is the results of a scan. *client.Scanner is one.
type stream interface {
	Next() bool
	Cells() cell.Block
	Err() error
	Close()
}

// cursor reads a stream a cell at a time.
type cursor struct {
	stream
	rest cell.Block
}

// next returns nil at the end and after an error. The cell is valid until the next call.
func (c *cursor) next() (kv cell.KV) {
	for len(c.rest) == 0 {
		if !c.Next() {
			return nil
		}
		c.rest = c.Cells()
	}
	kv, c.rest = c.rest.Cut()
	return kv
}

// store is one family of one region.
type store struct {
	rows   cell.Range
	family *schema.Family
}

func storesOf(source Source) (stores []store) {
	for _, rows := range source.regions() {
		for _, family := range source.Descriptor().Families {
			stores = append(stores, store{rows, family})
		}
	}
	return stores
}

// scan returns a scan of every version. Rows come in parts, so that a wide one takes no more memory than others.
func (s store) scan(raw bool) *op.Scan {
	scan := op.NewScan()
	scan.Start, scan.Stop, scan.Columns = s.rows.Start, s.rows.End, []op.Columns{{Family: s.family.Name}}
	scan.Raw, scan.MaxVersions, scan.CacheBlocks, scan.AllowPartial, scan.MaxResultSize = raw, math.MaxInt32, false, true, 2<<20
	return scan
}

func scanTable(ctx context.Context, table *client.Table, scan *op.Scan) stream {
	return table.Scan(ctx, scan, client.ScanOptions{KeepTags: true})
}

// errDiffers marks a comparison that ran, and found a difference.
var errDiffers = errors.New("the two sides differ")

// verify compares raw scans. A flush or a compaction on either side drops hidden cells and changes nothing that
// a reader sees, so where raw scans differ, the visible cells decide.
func verify(ctx context.Context, source Source, target *client.Table, result *Result, report io.Writer) error {
	stores := storesOf(source)
	meter := progress.Start(report, "verify "+target.Name().String(), "cells", int64(len(stores)))
	defer meter.Stop()
	var cells, visibleOnly atomic.Int64
	err := transfer.Each(ctx, stores, func(ctx context.Context, s store) error {
		attempt := func(raw bool) (int64, error) {
			return compare(source.scan(ctx, s.scan(raw)), scanTable(ctx, target, s.scan(raw)), s.family, meter)
		}
		count, err := int64(0), errDiffers
		if source.keepsRaw(s.family) {
			count, err = attempt(true)
		}
		if errors.Is(err, errDiffers) {
			visibleOnly.Add(1)
			count, err = attempt(false)
		}
		cells.Add(count)
		meter.Add(0, 1)
		return err
	})
	result.Cells, result.VisibleOnly = cells.Load(), visibleOnly.Load()
	return err
}

// compare closes both streams, and returns how many cells were equal.
func compare(source, target stream, family *schema.Family, meter *progress.Meter) (count int64, err error) {
	defer source.Close()
	defer target.Close()
	left, right := cursor{stream: source}, cursor{stream: target}
	for a, b := left.next(), right.next(); ; {
		if a == nil || b == nil {
			if err := errors.Join(source.Err(), target.Err()); err != nil || a == nil && b == nil {
				return count, err
			}
		}
		switch order := compareKeys(a, b); {
		case order == 0 && sameContents(a, b):
			a, b, count = left.next(), right.next(), count+1
			meter.Add(1, 0)
		case order == 0:
			return count, fmt.Errorf("%w: the cell %.300s has another value or TTL", errDiffers, a.Key())
		case order < 0 && expiring(a, family):
			a = left.next()
		case order > 0 && expiring(b, family):
			b = right.next()
		case order < 0:
			return count, fmt.Errorf("%w: only the source has the cell %.300s", errDiffers, a.Key())
		default:
			return count, fmt.Errorf("%w: the source lacks the cell %.300s", errDiffers, b.Key())
		}
	}
}

// compareKeys sorts the end of a stream last.
func compareKeys(a, b cell.KV) int {
	switch {
	case a == nil:
		return 1
	case b == nil:
		return -1
	}
	return cell.Compare(a.Key(), b.Key())
}

func sameContents(a, b cell.KV) bool {
	aTTL, aHas := a.Tags().TTL()
	bTTL, bHas := b.Tags().TTL()
	return bytes.Equal(a.Value(), b.Value()) && aTTL == bTTL && aHas == bHas
}

// clockSkew is how far the clocks of the two sides may be from this machine's.
const clockSkew = time.Minute

// expiring reports whether a cell is at the end of its life, so that one side may have let it go.
// A family's TTL does not end the cells that MIN_VERSIONS keeps, so it excuses nothing there.
func expiring(c cell.KV, family *schema.Family) bool {
	age := time.Now().Add(clockSkew).UnixMilli() - c.Timestamp()
	ttl, has := c.Tags().TTL()
	return has && age > ttl || family.MinVersions == 0 && age > family.TTLMillis
}
