package migrate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/tools/progress"
	"github.com/minkedb/minke/internal/tools/transfer"
)

// live is a table of a running cluster. Each store's raw scan becomes one HFile.
type live struct {
	table      *client.Table
	descriptor *schema.Table
	rows       []cell.Range
	// identity tells the table from those of other clusters, and from an earlier one with its name.
	identity []string
}

// OpenLive returns an enabled table of a running cluster as a source.
func OpenLive(ctx context.Context, cluster *client.Client, name schema.TableName) (Source, error) {
	descriptor, err := transfer.FindTable(ctx, cluster, name)
	if err != nil {
		return nil, err
	}
	if descriptor == nil {
		return nil, fmt.Errorf("the source has no table %s", name)
	}
	if state, err := cluster.TableState(ctx, name); err != nil || state != pb.TableState_ENABLED {
		return nil, cmp.Or(err, fmt.Errorf("the source's table %s is not enabled: enable it, or migrate a snapshot of it", name))
	}
	source := &live{table: cluster.Table(name), descriptor: descriptor}
	regions, err := source.table.Regions(ctx)
	for _, region := range regions {
		source.rows, source.identity = append(source.rows, region.Region.Range), append(source.identity, string(region.Name))
	}
	return source, err
}

// A region's name has the time when it was made, so a copy's regions have other names.
func (l *live) is(ctx context.Context, table *client.Table) (bool, error) {
	regions, err := table.Regions(ctx)
	return slices.ContainsFunc(regions, func(region *client.Location) bool { return string(region.Name) == l.identity[0] }), err
}

func (l *live) Descriptor() *schema.Table { return l.descriptor }
func (l *live) regions() []cell.Range     { return l.rows }

// Under NEW_VERSION_BEHAVIOR a marker hides only earlier writes, and a scan does not tell which those are.
func (*live) keepsRaw(family *schema.Family) bool { return !family.NewVersionBehavior }

func (l *live) scan(ctx context.Context, scan *op.Scan) stream { return scanTable(ctx, l.table, scan) }

func (l *live) upload(ctx context.Context, target *client.Client, manifest *minkepb.Manifest, report io.Writer) (int64, error) {
	type job struct {
		store
		id  string
		out *minkepb.Store
	}
	table := manifest.GetTable().Schema()
	var jobs []job
	for i, rows := range l.rows {
		region := &minkepb.Region{Start: rows.Start, End: rows.End}
		for _, family := range table.Families {
			out := &minkepb.Store{Family: family.Name}
			jobs = append(jobs, job{store{rows, family}, minkepb.FileID(l.identity[i], rows.End, family.Name), out})
			region.Stores = append(region.Stores, out)
		}
		manifest.Regions = append(manifest.Regions, region)
	}
	meter := progress.Start(report, "copy "+table.Name.String(), "cells", int64(len(jobs)))
	defer meter.Stop()
	var sent atomic.Int64
	err := transfer.Each(ctx, jobs, func(ctx context.Context, j job) error {
		upload, err := transfer.OpenUpload(ctx, target, table.Name, j.id, j.family.Name)
		if err == nil && !upload.Done() {
			if err = l.copyStore(ctx, j.store, upload, meter); upload.Done() {
				sent.Add(upload.Size())
			}
		}
		if meter.Add(0, 1); upload.Done() {
			j.out.Entries = append(j.out.Entries, minkepb.FromEntry(j.id, schema.StoreFile{Range: j.rows, Seq: 1, Share: upload.Size(), Created: time.Now().UnixMilli()}))
		}
		return err
	})
	return sent.Load(), err
}

// copyStore uploads nothing for an empty store.
func (l *live) copyStore(ctx context.Context, s store, upload *transfer.Upload, meter *progress.Meter) error {
	options := hfile.OptionsFor(s.family)
	options.NoSeqs = true
	writer, err := hfile.NewWriter(upload, options)
	if err != nil {
		return err
	}
	cells := cursor{stream: l.scan(ctx, s.scan(l.keepsRaw(l.descriptor.Family(s.family.Name))))}
	defer cells.Close()
	for c := cells.next(); c != nil; c = cells.next() {
		if err := writer.Append(c, 0); err != nil {
			return err
		}
		meter.Add(1, 0)
	}
	if err := cells.Err(); err != nil || writer.Cells() == 0 {
		return err
	}
	if err := writer.Finish(hfile.Summary{MaxSeq: 1, Created: time.Now().UnixMilli()}); err != nil {
		return err
	}
	return upload.Finish()
}
