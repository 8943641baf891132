//go:build interop

// Package migrate_test migrates tables that real HBase wrote, by both routes.
package migrate_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/tools/migrate"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startHBase returns a client of an HBase that holds the tables of Tables.java, and its root folder.
func startHBase(t *testing.T) (*client.Client, storage.FS) {
	offset, err := strconv.Atoi(cmp.Or(os.Getenv("PORT_OFFSET"), "1100"))
	must(t, err)
	t.Setenv("PORT_OFFSET", strconv.Itoa(offset))
	folder := t.TempDir()
	hbase := exec.Command("../hbase/hbase", "serve", folder)
	must(t, hbase.Start())
	t.Cleanup(func() {
		_ = hbase.Process.Kill()
		_ = hbase.Wait()
	})
	for _, args := range [][]string{{"wait", "200"}, {"java", "server", "Tables.java", folder}} {
		if output, err := exec.Command("../hbase/hbase", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	return connect(t, client.Config{ZooKeeper: []string{fmt.Sprint("127.0.0.1:", 2181+offset)}}), storage.NewLocal(filepath.Join(folder, "root"))
}

func connect(t *testing.T, config client.Config) *client.Client {
	cluster := client.New(config)
	t.Cleanup(cluster.Close)
	return cluster
}

func TestTablesOfHBaseMigrate(t *testing.T) {
	hbase, root := startHBase(t)
	address := servertest.Start(t, server.Options{}).RPC
	minke := connect(t, client.Config{Servers: []string{address}})
	run := func(t *testing.T, source migrate.Source, name string) schema.TableName {
		result, err := migrate.Run(t.Context(), source, minke, migrate.Options{Name: schema.ParseTableName(name)})
		if must(t, err); result.Cells == 0 || result.VisibleOnly > 0 {
			t.Errorf("the raw scans were not equal: %+v", result)
		}
		return result.Table
	}
	// The tables keep their compactions off here too, so that raw scans stay comparable after the migration.
	must(t, minke.CallAdmin(t.Context(), address, "CompactionSwitch", &pb.CompactionSwitchRequest{Enabled: new(false)}, &pb.CompactionSwitchResponse{}))

	for snapshot, table := range map[string]string{"orders": "shop:orders.v1", "clone": "clone", "mob": "mob"} {
		name := schema.ParseTableName(table)
		t.Run("live "+snapshot, func(t *testing.T) {
			source, err := migrate.OpenLive(t.Context(), hbase, name)
			must(t, err)
			expectEqual(t, hbase, name, minke, run(t, source, "live:"+snapshot))
		})
		t.Run("snapshot "+snapshot, func(t *testing.T) {
			source, err := migrate.OpenSnapshot(t.Context(), root, snapshot)
			if snapshot == "mob" {
				expectError(t, err, "MOB files")
				return
			}
			must(t, err)
			expectEqual(t, hbase, name, minke, run(t, source, "files:"+snapshot))
		})
	}
	t.Run("archived files", func(t *testing.T) {
		source, err := migrate.OpenSnapshot(t.Context(), root, "dropped")
		must(t, err)
		if got := rawCells(t, minke, run(t, source, "dropped")); len(got) != 1 || got[0].String() != "row001/a:row002/3/Put=row004" {
			t.Errorf("got %v", got)
		}
	})
	t.Run("into HBase itself", func(t *testing.T) {
		source, err := migrate.OpenLive(t.Context(), hbase, schema.ParseTableName("clone"))
		must(t, err)
		_, err = migrate.Run(t.Context(), source, hbase, migrate.Options{})
		expectError(t, err, "must be a running Minke")
	})
	t.Run("the snapshots have every kind of file", func(t *testing.T) {
		names, err := root.List("data/default/clone")
		must(t, err)
		for _, kind := range []string{`/shop=orders\.v1=\w+-\w+$`, `/shop=orders\.v1=\w+-\w+\.\w+$`, `/\w+\.\w+$`, `_SeqId_`} {
			if !slices.ContainsFunc(names, regexp.MustCompile(kind).MatchString) {
				t.Errorf("no file matches %s", kind)
			}
		}
	})
}

func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func rawCells(t *testing.T, cluster *client.Client, name schema.TableName) (cells []cell.KV) {
	scan := op.NewScan()
	scan.Raw, scan.MaxVersions = true, math.MaxInt32
	rows := cluster.Table(name).Scan(t.Context(), scan, client.ScanOptions{KeepTags: true})
	defer rows.Close()
	for rows.Next() {
		cells = slices.AppendSeq(cells, cell.Block(bytes.Clone(rows.Cells())).All())
	}
	must(t, rows.Err())
	return cells
}

// expectEqual does not rely on the migration's own comparison.
func expectEqual(t *testing.T, hbase *client.Client, from schema.TableName, minke *client.Client, to schema.TableName) {
	want, got := rawCells(t, hbase, from), rawCells(t, minke, to)
	if !slices.EqualFunc(want, got, func(a, b cell.KV) bool { return bytes.Equal(a, b) }) {
		t.Errorf("HBase has %d raw cells, and Minke %d that are not the same", len(want), len(got))
	}
	if a, b := layout(t, hbase, from), layout(t, minke, to); a != b {
		t.Errorf("HBase has\n%s\nand Minke\n%s", a, b)
	}
	t.Logf("%d equal cells", len(got))
}

// layout describes a table's attributes and splits.
func layout(t *testing.T, cluster *client.Client, name schema.TableName) string {
	table, err := cluster.Descriptor(t.Context(), name)
	must(t, err)
	text := fmt.Sprint(table.Attributes)
	for _, family := range table.Families {
		text += fmt.Sprintf("\n%s %v", family.Name, family.Attributes)
	}
	regions, err := cluster.Table(name).Regions(t.Context())
	must(t, err)
	for _, region := range regions {
		text += fmt.Sprintf("\n%q", region.Region.Start)
	}
	return text
}
