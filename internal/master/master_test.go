package master

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

func TestRefusalsHaveTheClassesOfHBase(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	c.ok(c.CreateNamespace(patient, "ns", nil))
	c.create("t", "g", "p")
	c.create("ns:off")
	off, missing, family := schema.ParseTableName("ns:off"), schema.ParseTableName("missing"), schema.NewFamily("f", nil, nil)
	c.ok(c.DisableTable(patient, off))
	c.snapshot("t", "s", 0)
	region := c.regionNames("t", 1)[0]

	want := func(class op.Class) func(*catalog.Procedure, error) {
		return func(procedure *catalog.Procedure, err error) {
			t.Helper()
			if err == nil {
				err = procedure.Failure
			}
			if err == nil || op.ClassOf(err) != class {
				t.Errorf("got %s (%v), want %s", op.ClassOf(err).Short(), err, class.Short())
			}
		}
	}
	want(op.NamespaceExists)(c.CreateNamespace(patient, "ns", nil))
	want(op.DoNotRetry)(c.CreateNamespace(patient, "a-b", nil))
	want(op.Constraint)(c.CreateNamespace(patient, "q", schema.Attributes{"hbase.namespace.quota.maxtables": "0"}))
	want(op.NamespaceNotFound)(c.ModifyNamespace(patient, "missing", nil))
	want(op.Constraint)(c.DeleteNamespace(patient, "ns"))
	want(op.Constraint)(c.DeleteNamespace(patient, "hbase"))

	want(op.TableExists)(c.CreateTable(patient, descriptor("t"), nil))
	want(op.TableExists)(c.CreateTable(patient, descriptor("hbase:meta"), nil))
	want(op.NamespaceNotFound)(c.CreateTable(patient, descriptor("missing:t"), nil))
	want(op.DoNotRetry)(c.CreateTable(patient, descriptor("u").WithFamilies(), nil))
	want(op.DoNotRetry)(c.CreateTable(patient, descriptor("u"), keys("a", "a")))
	want(op.DoNotRetry)(c.CreateTable(patient, descriptor("u"), keys("")))
	want(op.TableNotDisabled)(c.DeleteTable(patient, nameT))
	want(op.TableNotDisabled)(c.EnableTable(patient, nameT))
	want(op.TableNotDisabled)(c.TruncateTable(patient, nameT, true))
	want(op.TableNotEnabled)(c.DisableTable(patient, off))
	want(op.TableNotEnabled)(c.FlushTable(patient, off, nil))
	want(op.NoSuchFamily)(c.FlushTable(patient, nameT, keys("g")))
	want(op.TableNotFound)(c.DisableTable(patient, missing))
	want(op.Constraint)(c.DisableTable(patient, schema.MetaTable))
	want(op.InvalidFamily)(c.ModifyTable(patient, nameT, AddFamily(family)))
	want(op.InvalidFamily)(c.ModifyTable(patient, nameT, DeleteFamily(family.Name)))
	want(op.DoNotRetry)(c.ModifyTable(patient, nameT, Replace(descriptor("u"))))

	want(op.DoNotRetry)(c.SetTracker(patient, nameT, nil, "MIGRATION"))
	want(op.NoSuchFamily)(c.SetTracker(patient, nameT, []byte("g"), "FILE"))

	want(op.Constraint)(c.TruncateRegion(patient, schema.MetaRegion.Name()))
	want(op.UnknownRegion)(c.Split(patient, []byte("0123"), nil))
	want(op.DoNotRetry)(c.Split(patient, region, []byte("g")))
	want(op.DoNotRetry)(c.Split(patient, region, []byte("z")))
	want(op.DoNotRetry)(c.Split(patient, region, nil))
	want(op.MergeRegion)(c.Merge(patient, c.regionNames("t", 0, 2)))
	want(op.MergeRegion)(c.Merge(patient, c.regionNames("t", 0, 0)))
	want(op.MergeRegion)(c.Merge(patient, append(c.regionNames("t", 0), c.regionNames("ns:off", 0)...)))
	want(op.DoNotRetryRegion)(c.Assign(patient, region))
	want(op.NotServingRegion)(nil, c.Maintain(patient, catalog.Flush, c.regionNames("ns:off", 0)[0], nil))
	want(op.DoNotRetry)(nil, c.Maintain(patient, catalog.Compact, region, nil))
	must(c.SetSwitches(false, catalog.SplitSwitch, catalog.MergeSwitch))
	want(op.DoNotRetry)(c.Split(patient, region, []byte("h")))
	want(op.DoNotRetry)(c.Merge(patient, c.regionNames("t", 0, 1)))

	want(op.SnapshotExists)(c.TakeSnapshot(patient, nameT, catalog.Snapshot{Name: "s"}))
	want(op.SnapshotCreation)(c.TakeSnapshot(patient, missing, catalog.Snapshot{Name: "x"}))
	want(op.SnapshotDoesNotExist)(c.RestoreSnapshot(patient, "x", missing, ""))
	want(op.TableNotDisabled)(c.RestoreSnapshot(patient, "s", nameT, ""))
	want(op.NamespaceNotFound)(c.RestoreSnapshot(patient, "s", schema.ParseTableName("missing:t"), ""))
	want(op.SnapshotDoesNotExist)(nil, c.DeleteSnapshot("x"))

	if state := c.state(); len(state.Sets()) != 2 || len(slices.Collect(state.AllOrders())) != 0 || len(Running(state)) != 0 {
		t.Errorf("the refusals left sets %v, orders or procedures behind", state.Sets())
	}
}

func TestRepeatedRequestRunsOnce(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	request := Request{Nonce: op.Nonce{Group: 1, ID: 2}, Patience: time.Minute}
	var tries sync.WaitGroup
	ids := make([]uint64, 8)
	for i := range ids {
		tries.Go(func() { ids[i] = must(c.CreateTable(request, descriptor("t"), nil)).ID })
	}
	tries.Wait()
	c.halt()
	c.boot()
	ids = append(ids, c.ok(c.CreateTable(request, descriptor("t"), nil)).ID)
	if len(slices.Compact(ids)) != 1 {
		t.Errorf("one nonce started procedures %v", ids)
	}

	request.Nonce.ID++
	parent := c.regionNames("t", 0)[0]
	if first := c.ok(c.Split(request, parent, []byte("m"))); c.ok(c.Split(request, parent, []byte("m"))).ID != first.ID {
		t.Error("a repeated split started again")
	}

	c.clock.Add(resultLifetime.Milliseconds())
	c.create("u")
	if c.state().ProcedureCount() != 1 {
		t.Errorf("%d results are kept, want only the newest", c.state().ProcedureCount())
	}
}

func TestRestartFinishesEveryProcedure(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	for _, name := range []string{"disabled", "split", "t"} {
		c.create(name)
	}
	c.stopNode()
	started := []*catalog.Procedure{
		must(c.CreateTable(hasty, descriptor("created"), keys("m"))),
		must(c.DisableTable(hasty, schema.ParseTableName("disabled"))),
		must(c.Split(hasty, c.regionNames("split", 0)[0], []byte("m"))),
		must(c.TakeSnapshot(hasty, nameT, catalog.Snapshot{Name: "s", Type: 1})),
	}
	if _, err := c.DisableTable(hasty, nameT); err == nil || !op.ClassOf(err).Retried() {
		t.Errorf("a second change to a busy table: %v", err)
	}
	if done := must(SnapshotDone(c.state(), "s")); done || len(Running(c.state())) != len(started) || !c.state().Table(nameT).Snapshotting {
		t.Fatal("procedures finished without the node")
	}
	abandoned := must(c.catalog.NewSet())
	check(c.catalog.Stage(abandoned, []*catalog.Region{{Owner: "node"}}))

	c.halt()
	c.boot()
	c.await("all is finished and swept", func(state *catalog.State) bool {
		return len(Running(state)) == 0 && !slices.Contains(state.Sets(), abandoned)
	})
	state := c.state()
	for _, procedure := range started {
		c.ok(state.Procedure(procedure.ID), nil)
	}
	if state.Table(started[0].Table).State != catalog.Enabled || state.Table(started[1].Table).State != catalog.Disabled ||
		len(c.regions("split")) != 2 || state.Snapshot("s") == nil || state.Table(nameT).Snapshotting {
		t.Error("a procedure finished without its effect")
	}
}

func TestFamilyAddedAgainStartsEmpty(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	c.create("t")
	c.ok(c.FlushTable(patient, nameT, nil))
	first := c.state().Table(nameT).Schema.Families[0]
	c.ok(c.ModifyTable(patient, nameT, AddFamily(schema.NewFamily("g", nil, nil))))
	if c.state().Table(nameT).Schema.Families[0].ID != first.ID || len(c.files("t")) != 1 {
		t.Error("adding a family changed another")
	}
	c.ok(c.ModifyTable(patient, nameT, DeleteFamily(first.Name)))
	c.ok(c.ModifyTable(patient, nameT, AddFamily(first)))
	c.awaitTrash(1)
	if c.state().Table(nameT).Schema.Families[0].ID == first.ID {
		t.Error("a family id was used again")
	}
}

func TestRegionTools(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	c.create("t", "p", "g")
	c.ok(c.FlushTable(patient, nameT, nil))
	old := c.regions("t")[1]
	c.ok(c.Unassign(patient, old.Info.Name()))
	if _, _, err := FindOpenRegion(c.state(), old.Info.Name()); op.ClassOf(err) != op.NotServingRegion {
		t.Errorf("an unassigned region: %v", err)
	}
	c.ok(c.Assign(patient, []byte(old.Info.EncodedName())))
	c.ok(c.TruncateRegion(patient, old.Info.Name()))
	if emptied := c.state().RegionNamed(old.Info.Name()); emptied.ID == old.ID || len(c.files("t")) != 2 {
		t.Error("a truncated region must keep only its name")
	}
	c.ok(c.Merge(patient, c.regionNames("t", 2, 1)))
	for _, regions := range []int{2, 1} {
		c.ok(c.DisableTable(patient, nameT))
		c.ok(c.TruncateTable(patient, nameT, regions > 1))
		if len(c.regions("t")) != regions || len(c.files("t")) != 0 {
			t.Errorf("truncating left %d regions, want %d, and files %v", len(c.regions("t")), regions, c.files("t"))
		}
	}
	c.awaitTrash(3)
}

func TestSnapshotsShareFilesUntilTheLastUserGoes(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	c.ok(c.CreateNamespace(patient, "ns", nil))
	c.create("t", "m")
	c.snapshot("t", "s", 0)
	taken, before := c.files("t"), c.regions("t")
	c.ok(c.FlushTable(patient, nameT, nil))
	c.ok(c.ModifyTable(patient, nameT, AddFamily(schema.NewFamily("later", nil, nil))))
	c.ok(c.DisableTable(patient, nameT))

	clone := schema.ParseTableName("ns:clone")
	for name, state := range map[schema.TableName]catalog.TableState{nameT: catalog.Disabled, clone: catalog.Enabled} {
		c.ok(c.RestoreSnapshot(patient, "s", name, ""))
		table, region := c.state().Table(name), c.regions(name.String())[0]
		if !slices.Equal(c.files(name.String()), taken) || table.State != state || len(table.Schema.Families) != 1 || region.Info.Table != name {
			t.Errorf("%s is not what the snapshot holds: %+v", name, table)
		}
		if region.ID == before[0].ID || region.MaxSeq() != before[0].MaxSeq() {
			t.Errorf("%s could replay old log records, or open below its files", name)
		}
	}
	c.awaitTrash(2)
	check(c.DeleteSnapshot("s"))
	c.ok(c.DeleteTable(patient, nameT))
	c.await("only the clone is left", func(state *catalog.State) bool { return len(state.Sets()) == 1 })
	c.awaitTrash(2)
	c.ok(c.DisableTable(patient, clone))
	c.ok(c.DeleteTable(patient, clone))
	c.awaitTrash(4)
}

func TestSnapshotExpires(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	c.create("t")
	c.snapshot("t", "brief", 5)
	c.snapshot("t", "kept", -1)
	c.clock.Add(5001)
	check(c.ExpireSnapshots())
	if procedure := must(c.RestoreSnapshot(patient, "brief", schema.ParseTableName("u"), "")); op.ClassOf(procedure.Failure) != op.SnapshotExpired {
		t.Errorf("cloning an expired snapshot: %v", procedure.Failure)
	}
	c.clock.Add(expiryGrace.Milliseconds())
	for _, on := range []bool{false, true} {
		must(c.SetSwitches(on, catalog.SnapshotCleanupSwitch))
		check(c.ExpireSnapshots())
		if (c.state().Snapshot("brief") == nil) != on || c.state().Snapshot("kept") == nil {
			t.Errorf("with the switch at %v, the wrong snapshots are left", on)
		}
	}
}

func numberedKeys(count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprintf("%08d", i))
	}
	return all
}

func BenchmarkCreateTableOf500Regions(b *testing.B) {
	c, splits := newCluster(b, storage.NewLocal(b.TempDir())), numberedKeys(499)
	for i := 0; b.Loop(); i++ {
		c.create(fmt.Sprint("t", i), splits...)
	}
}
