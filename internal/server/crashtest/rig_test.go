package crashtest

import (
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/node"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/service"
	"github.com/minkedb/minke/internal/storage"
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// inBubble runs a test in which sleeping takes no time.
func inBubble(t *testing.T, test func(*testing.T)) {
	// Pooled objects hold channels, which must not cross a bubble's border. Two collections empty the pools.
	emptyPools := func() { runtime.GC(); runtime.GC() }
	emptyPools()
	defer emptyPools()
	synctest.Test(t, test)
}

// settle lets a server in a bubble do all that it would do in that time.
func settle(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// clock moves a millisecond each time that it is read, so that later writes have later timestamps.
type clock struct{ atomic.Int64 }

const startTime = 1_800_000_000_000

func clockAt(millis int64) *clock {
	c := &clock{}
	c.Store(millis)
	return c
}

func (c *clock) now() time.Time { return time.UnixMilli(c.Add(1)) }

// rig is a running server and a client of it.
type rig struct {
	*client.Client
	server *server.Server
	door   *door
}

// door gives increments the test's nonce in place of the client's, so that they can be retried on another server.
type door struct {
	*service.Service
	nonce uint64
}

func (d *door) Mutate(call *op.Call, region op.RegionName, write *op.Write, out *op.Results) (bool, error) {
	if m := &write.Mutations[0]; m.Kind == op.Increment {
		m.Nonce = op.Nonce{Group: 1, ID: d.nonce}
	}
	return d.Service.Mutate(call, region, write, out)
}

func start(store storage.FS, c *clock) (*rig, error) {
	s, err := server.Start(server.Options{
		Store: store, Now: c.now, Memory: server.MinMemory, RPCPort: server.Off, ZooKeeperPort: server.Off,
		Tuning: node.Tuning{SegmentSize: 1 << 10, MajorInterval: node.Never},
	})
	if err != nil {
		return nil, err
	}
	d := &door{Service: s.Service}
	return &rig{client.New(client.Config{Local: d}), s, d}, nil
}

func (r *rig) stop() error {
	r.Close()
	return r.server.Close()
}

func (r *rig) table(name string) *client.Table { return r.Table(schema.ParseTableName(name)) }

// world is all that a server holds, as flat keys: "table/NAME/" for a table's state, and below it
// "FAMILY/" and "FAMILY/ROW/QUALIFIER". Snapshots are the same, below "snapshot/NAME/".
type world map[string]string

const enabled, disabled, counter = "ENABLED", "DISABLED", "count"

func tableKey(name string) string    { return "table/" + name + "/" }
func snapshotKey(name string) string { return "snapshot/" + name + "/" }

func (w world) drop(prefix string) {
	maps.DeleteFunc(w, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
}

// duplicate replaces a table or snapshot by another, in the given state.
func (w world) duplicate(to, from, state string) {
	w.drop(to)
	for key, value := range maps.Clone(w) {
		if rest, ok := strings.CutPrefix(key, from); ok {
			w[to+rest] = value
		}
	}
	w[to] = state
}

func (w world) families(table string) []string {
	return slices.DeleteFunc([]string{"f", "g", "h"}, func(family string) bool { return w[tableKey(table)+family+"/"] == "" })
}

func (w world) setRow(table, row, value string) {
	for _, family := range w.families(table) {
		w[tableKey(table)+family+"/"+row+"/q"] = value
	}
}

// differences describes how w departs from want.
func (w world) differences(want world) (lines []string) {
	keys := slices.Concat(slices.Collect(maps.Keys(w)), slices.Collect(maps.Keys(want)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if w[key] != want[key] {
			lines = append(lines, fmt.Sprintf("%s is %q, not %q", key, w[key], want[key]))
		}
	}
	return lines
}

// read returns all that the server holds. To do so it enables tables and clones snapshots.
func (r *rig) read() (world, error) {
	w := world{}
	tables, err := r.Descriptors(ctx, ".*")
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		state, err := r.TableState(ctx, table.Name)
		if err == nil && state == pb.TableState_DISABLED {
			err = r.EnableTable(ctx, table.Name)
		}
		if err == nil {
			err = r.readTable(w, tableKey(table.Name.String()), table.Name, state.String())
		}
		if err != nil {
			return nil, err
		}
	}
	snapshots, err := r.Snapshots(ctx)
	for _, snapshot := range snapshots {
		clone := schema.ParseTableName("clone_of_" + snapshot.GetName())
		if err := r.RestoreSnapshot(ctx, snapshot.GetName(), clone); err != nil {
			return nil, err
		}
		if err := r.readTable(w, snapshotKey(snapshot.GetName()), clone, disabled); err != nil {
			return nil, err
		}
	}
	return w, err
}

func (r *rig) readTable(w world, prefix string, name schema.TableName, state string) error {
	descriptor, err := r.Descriptor(ctx, name)
	if err != nil {
		return err
	}
	w[prefix] = state
	for _, family := range descriptor.Families {
		w[prefix+string(family.Name)+"/"] = "exists"
	}
	scanner := r.Table(name).Scan(ctx, op.NewScan(), client.ScanOptions{})
	defer scanner.Close()
	for scanner.Next() {
		for c := range scanner.Cells().All() {
			value := string(c.Value())
			if string(c.Qualifier()) == counter {
				value = fmt.Sprint(binary.BigEndian.Uint64(c.Value()))
			}
			w[fmt.Sprintf("%s%s/%s/%s", prefix, c.Family(), c.Row(), c.Qualifier())] = value
		}
	}
	return scanner.Err()
}

// expect reads the server, and returns which of the allowed worlds it holds.
func (r *rig) expect(allowed ...world) (world, error) {
	got, err := r.read()
	if err != nil {
		return nil, fmt.Errorf("reading: %w", err)
	}
	var report []string
	for _, want := range allowed {
		if maps.Equal(got, want) {
			return want, nil
		}
		report = append(report, strings.Join(got.differences(want), "\n\t"))
	}
	return nil, fmt.Errorf("wrong contents:\n\t%s", strings.Join(report, "\nor else:\n\t"))
}
