package load

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/memstore"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/tools/progress"
)

const (
	defaultSortMemory = 128 << 20
	// maxRecuts is how often a region may split under its own load.
	maxRecuts = 5
)

// bulk is an external sort. Rows gather in a memstore per family, and spill to sorted files. At the end
// these are merged and cut at the regions' bounds, and only then is anything loaded.
type bulk struct {
	ctx        context.Context
	table      *client.Table
	descriptor *schema.Table
	options    Options
	staging    *staging

	families    map[string]*sortedCells
	rows, cells int64
	held        int64
	order       []cell.KV
	run         cell.Block
}

func newBulk(ctx context.Context, table *client.Table, descriptor *schema.Table, options Options) (*bulk, error) {
	// A folder that the user has named may be for a server that runs as someone else.
	mode := os.FileMode(0o777)
	if options.Staging == "" {
		mode = 0o700
	}
	folder, err := filepath.Abs(filepath.Join(cmp.Or(options.Staging, os.TempDir()), "minke-import-"+rand.Text()[:10]))
	if err == nil {
		err = os.Mkdir(folder, mode)
	}
	if err != nil {
		return nil, fmt.Errorf("making a staging folder: %w", err)
	}
	options.SortMemory = cmp.Or(options.SortMemory, defaultSortMemory)
	return &bulk{ctx: ctx, table: table, descriptor: descriptor, options: options, staging: &staging{folder: folder}, families: map[string]*sortedCells{}}, nil
}

func (b *bulk) add(cells cell.Block) error {
	b.order = b.order[:0]
	for c := range cells.All() {
		b.order = append(b.order, c)
	}
	slices.Reverse(b.order) // so that of equal keys the later comes first
	slices.SortStableFunc(b.order, func(x, y cell.KV) int { return cell.CompareInRow(x.Key(), y.Key()) })
	for i, c := range b.order {
		b.run = b.run.Add(c)
		if i+1 == len(b.order) || string(b.order[i+1].Family()) != string(c.Family()) {
			b.held += b.family(c.Family()).memory.Insert(b.run, 0)
			b.run = b.run[:0]
		}
	}
	b.rows++
	if b.cells += int64(len(b.order)); b.held < b.options.SortMemory {
		return nil
	}
	b.held = 0
	for _, family := range b.families {
		if err := family.spill(b.ctx, b.staging); err != nil {
			return err
		}
	}
	return nil
}

func (b *bulk) family(name []byte) *sortedCells {
	family := b.families[string(name)]
	if family == nil {
		family = &sortedCells{family: b.descriptor.Family(name), memory: memstore.New()}
		b.families[string(name)] = family
	}
	return family
}

func (b *bulk) finish(complete bool) (rows int64, err error) {
	defer os.RemoveAll(b.staging.folder)
	var sources []*sortedCells
	for _, family := range b.families {
		defer family.memory.Release()
		sources = append(sources, family)
	}
	if !complete {
		return 0, nil
	}
	meter := progress.Start(b.options.Progress, "sort", "cells", b.cells)
	loads, err := b.cut(sources, meter)
	if meter.Stop(); err != nil {
		return 0, err
	}
	meter = progress.Start(b.options.Progress, "load", "regions", int64(len(loads)))
	defer meter.Stop()
	for i, load := range loads {
		if err := b.load(load, 0); err != nil && i > 0 {
			return 0, fmt.Errorf("after loading %d of %d regions: %w", i, len(loads), err)
		} else if err != nil {
			return 0, err
		}
		meter.Add(1, 1)
	}
	return b.rows, nil
}

// regionLoad is the files for the region that starts at a row: one for each family that has cells there.
type regionLoad struct {
	start []byte
	files []client.BulkFile
}

// cut merges each family's cells into a file for each of the table's present regions.
func (b *bulk) cut(sources []*sortedCells, meter *progress.Meter) ([]regionLoad, error) {
	regions, err := b.table.Regions(b.ctx)
	if err != nil {
		return nil, err
	}
	loads := make([]regionLoad, len(regions))
	for _, source := range sources {
		options := hfile.OptionsFor(source.family)
		err := source.merge(b.staging, func(cells *stream) error {
			for i, region := range regions {
				name, err := b.staging.write(b.ctx, cells, region.Region.End, options, meter)
				if err == nil && name != "" {
					err = b.staging.sync(name)
				}
				if err != nil {
					return err
				}
				if loads[i].start = region.Region.Start; name != "" {
					loads[i].files = append(loads[i].files, client.BulkFile{Family: source.family.Name, Path: b.staging.url(name)})
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(loads, func(l regionLoad) bool { return len(l.files) == 0 }), nil
}

// load hands a region its files. If it has split meanwhile, they are cut again.
func (b *bulk) load(load regionLoad, recuts int) error {
	loaded, err := b.table.BulkLoad(b.ctx, load.start, load.files, false)
	if err != nil {
		return fmt.Errorf("%w (the server reads --bulk's files from %s; see --staging)", err, filepath.Dir(b.staging.folder))
	}
	if loaded {
		return nil
	}
	if recuts == maxRecuts {
		return fmt.Errorf("the region at '%s' keeps refusing its files; see the server's log, and check that it may read and move those below %s", cell.Printable(load.start), filepath.Dir(b.staging.folder))
	}
	var sources []*sortedCells
	for _, file := range load.files {
		sources = append(sources, &sortedCells{family: b.descriptor.Family(file.Family), memory: memstore.New(), files: []string{filepath.Base(file.Path)}})
	}
	parts, err := b.cut(sources, nil)
	for _, part := range parts {
		if err == nil {
			err = b.load(part, recuts+1)
		}
	}
	return err
}
