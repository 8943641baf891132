package crashtest

import (
	"errors"
	"os"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
)

var mainTable = schema.ParseTableName("a")

func descriptorOf(table string, families ...string) *schema.Table {
	var list []*schema.Family
	for _, family := range families {
		list = append(list, schema.NewFamily(family, schema.Attributes{"BLOCKSIZE": "1024"}, nil))
	}
	return schema.NewTable(schema.ParseTableName(table), nil, nil, list...)
}

// insist repeats a change that later ones depend on, until it has taken effect.
func (w *workload) insist(step, key, value string, model func(world), do func() error) {
	for w.world[key] != value {
		w.change(step, model, do)
	}
}

func (w *workload) create(table string) {
	key := tableKey(table)
	w.insist("create", key, enabled, func(next world) { next[key], next[key+"f/"], next[key+"g/"] = enabled, "exists", "exists" },
		func() error {
			return w.CreateTable(ctx, descriptorOf(table, "f", "g"), [][]byte{[]byte(rowName(rowCount / 2))})
		})
}

func (w *workload) setState(table, state string) {
	do := w.EnableTable
	if state == disabled {
		do = w.DisableTable
	}
	w.insist("becoming "+state, tableKey(table), state, func(next world) { next[tableKey(table)] = state },
		func() error { return do(ctx, schema.ParseTableName(table)) })
}

func (w *workload) regions() []*client.Location {
	regions, err := w.table("a").Regions(ctx)
	must(w.t, err)
	return regions
}

// maintain runs work that changes no contents: beside writes or, in a failing workload, under faults of its own.
func (w *workload) maintain(step string, work func() error) {
	if w.failing {
		w.change(step, func(world) {}, func() error { err := work(); settle(time.Millisecond); return err })
		return
	}
	done := make(chan error)
	go func() { done <- work() }()
	w.writes()
	must(w.t, <-done)
}

func (r *rig) flushTable(families ...[]byte) error {
	request := &pb.FlushTableRequest{TableName: pb.FromTableName(mainTable), ColumnFamily: families}
	return r.RunProcedure(ctx, "FlushTable", request, &pb.FlushTableResponse{})
}

// flush takes one family or all, so that a row is partly in files and partly in the log.
func (w *workload) flush() {
	families := [][]byte{[]byte("f"), []byte("g")}[w.random.IntN(3):]
	w.maintain("flush", func() error { return w.flushTable(families...) })
}

func (w *workload) compact() {
	regions := w.regions()
	w.maintain("compact", func() error {
		err := w.flushTable()
		for _, region := range regions {
			request := &pb.CompactRegionRequest{Region: pb.FromRegionName(region.Name), Major: new(true)}
			err = errors.Join(err, w.CallAdmin(ctx, "", "CompactRegion", request, &pb.CompactRegionResponse{}))
		}
		return err
	})
}

func (w *workload) split() {
	at := []byte(w.anyRow())
	for _, region := range w.regions() {
		if region.Region.Contains(at) && string(region.Region.Start) != string(at) {
			request := &pb.SplitTableRegionRequest{RegionInfo: pb.FromRegion(region.Region), SplitRow: at}
			w.maintain("split", func() error { return w.RunProcedure(ctx, "SplitRegion", request, &pb.SplitTableRegionResponse{}) })
		}
	}
}

func (w *workload) merge() {
	regions := w.regions()
	if len(regions) < 2 {
		return
	}
	pair := regions[w.random.IntN(len(regions)-1):]
	request := &pb.MergeTableRegionsRequest{Region: []*pb.RegionSpecifier{pb.FromRegionName(pair[0].Name), pb.FromRegionName(pair[1].Name)}}
	w.maintain("merge", func() error {
		return w.RunProcedure(ctx, "MergeTableRegions", request, &pb.MergeTableRegionsResponse{})
	})
}

// snapshot replaces the one snapshot.
func (w *workload) snapshot() {
	key := snapshotKey("s")
	w.insist("deleting the snapshot", key, "", func(next world) { next.drop(key) }, func() error { return w.DeleteSnapshot(ctx, "s") })
	w.needSnapshot()
}

func (w *workload) needSnapshot() {
	w.insist("snapshot", snapshotKey("s"), disabled, func(next world) { next.duplicate(snapshotKey("s"), tableKey("a"), disabled) },
		func() error { return w.Snapshot(ctx, &pb.SnapshotDescription{Name: new("s"), Table: new("a")}) })
}

// clone makes table b from the snapshot, or deletes it if it exists.
func (w *workload) clone() {
	key, name := tableKey("b"), schema.ParseTableName("b")
	if w.world[key] != "" {
		w.setState("b", disabled)
		w.change("deleting a table", func(next world) { next.drop(key) }, func() error { return w.DeleteTable(ctx, name) })
		return
	}
	w.needSnapshot()
	w.change("clone", func(next world) { next.duplicate(key, snapshotKey("s"), enabled) }, func() error { return w.RestoreSnapshot(ctx, "s", name) })
}

func (w *workload) restore() {
	w.needSnapshot()
	w.writes()
	w.setState("a", disabled)
	w.change("restore", func(next world) { next.duplicate(tableKey("a"), snapshotKey("s"), disabled) },
		func() error { return w.RestoreSnapshot(ctx, "s", mainTable) })
	w.setState("a", enabled)
}

func (w *workload) truncate() {
	w.setState("a", disabled)
	request := &pb.TruncateTableRequest{TableName: pb.FromTableName(mainTable), PreserveSplits: new(true)}
	w.change("truncate", func(next world) {
		for _, family := range next.families("a") {
			next.drop(tableKey("a") + family + "/")
			next[tableKey("a")+family+"/"] = "exists"
		}
		next[tableKey("a")] = enabled
	}, func() error { return w.RunProcedure(ctx, "truncateTable", request, &pb.TruncateTableResponse{}) })
	w.setState("a", enabled)
}

// alter adds family h, or deletes it.
func (w *workload) alter() {
	key, families := tableKey("a")+"h/", []string{"f", "g", "h"}
	model := func(next world) { next[key] = "exists" }
	if w.world[key] != "" {
		families, model = families[:2], func(next world) { next.drop(key) }
	}
	w.change("alter", model, func() error { return w.ModifyTable(ctx, descriptorOf("a", families...)) })
}

// bulkLoad loads one row from a file for each family.
func (w *workload) bulkLoad() {
	row, value, families := w.anyRow(), w.newValue(), w.world.families("a")
	var files []client.BulkFile
	for _, family := range families {
		parts := cell.Parts{Row: []byte(row), Family: []byte(family), Qualifier: []byte("q"), Timestamp: w.clock.Add(1), Type: cell.Put, Value: []byte(value)}
		files = append(files, client.BulkFile{Family: parts.Family, Path: writeLocalFile(w.t, func(file *os.File) error {
			writer, err := hfile.NewWriter(file, hfile.OptionsFor(schema.NewFamily(family, nil, nil)))
			if err != nil {
				return err
			}
			only, _ := cell.Block(nil).AddParts(parts).Cut()
			return errors.Join(writer.Append(only, 0), writer.Finish(hfile.Summary{BulkLoad: true}))
		})})
	}
	w.change("bulk load", func(next world) { next.setRow("a", row, value) }, func() error {
		_, err := w.table("a").BulkLoad(ctx, []byte(row), files, true)
		return err
	})
}
