package rpc_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/filter"
	"github.com/tsuna/gohbase/hrpc"

	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
)

// These tests use gohbase, a client that shares no code with HBase's or with Minke's.

// ok returns a value whose error would be a mistake in the test.
func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var table = []byte("t")

func startGoHBase(t *testing.T, options ...gohbase.Option) (context.Context, gohbase.AdminClient, gohbase.Client) {
	logrus.SetOutput(io.Discard)
	s := servertest.Start(t, server.Options{})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	admin := gohbase.NewAdminClient(s.ZooKeeper)
	must(t, admin.CreateTable(hrpc.NewCreateTable(ctx, table, map[string]map[string]string{"f": nil}, hrpc.SplitKeys([][]byte{[]byte("m")}))))
	client := gohbase.NewClient(s.ZooKeeper, append(options, gohbase.FlushInterval(time.Millisecond))...)
	t.Cleanup(client.Close)
	return ctx, admin, client
}

func column(qualifier, value string) map[string]map[string][]byte {
	return map[string]map[string][]byte{"f": {qualifier: []byte(value)}}
}

func expectRows(t *testing.T, scanner hrpc.Scanner, want string) {
	t.Helper()
	var cells []string
	for row, err := scanner.Next(); !errors.Is(err, io.EOF); row, err = scanner.Next() {
		must(t, err)
		for _, c := range row.Cells {
			cells = append(cells, fmt.Sprintf("%s:%s=%s", c.Row, c.Qualifier, c.Value))
		}
	}
	if got := strings.Join(cells, " "); got != want {
		t.Errorf("scanned %q, want %q", got, want)
	}
}

func TestGoHBaseReadsAndWrites(t *testing.T) {
	for name, options := range map[string][]gohbase.Option{"plain": nil, "snappy": {gohbase.CompressionCodec("snappy")}} {
		t.Run(name, func(t *testing.T) {
			ctx, _, client := startGoHBase(t, options...)
			for _, row := range []string{"a", "b", "x", "y"} {
				ok(client.Put(ok(hrpc.NewPutStr(ctx, "t", row, column("q", row)))))
			}
			ok(client.Delete(ok(hrpc.NewDelStr(ctx, "t", "b", nil))))
			appended := ok(client.Append(ok(hrpc.NewAppStr(ctx, "t", "x", column("q", "+"), hrpc.SkipBatch()))))
			swap := func(old string) bool {
				return ok(client.CheckAndPut(ok(hrpc.NewPutStr(ctx, "t", "y", column("r", "new"))), "f", "q", []byte(old)))
			}
			got := ok(client.Get(ok(hrpc.NewGetStr(ctx, "t", "a"))))
			if swap("wrong") || !swap("y") || string(appended.Cells[0].Value) != "x+" || string(got.Cells[0].Value) != "a" {
				t.Errorf("a check went wrong, or the append gave %v, or the get %v", appended, got)
			}

			expectRows(t, client.Scan(ok(hrpc.NewScan(ctx, table, hrpc.NumberOfRows(1), hrpc.MaxResultSize(1)))), "a:q=a x:q=x+ y:q=y y:r=new")
			expectRows(t, client.Scan(ok(hrpc.NewScanRangeStr(ctx, "t", "x", "", hrpc.Reversed()))), "x:q=x+ a:q=a")
			expectRows(t, client.Scan(ok(hrpc.NewScan(ctx, table, hrpc.Filters(filter.NewPrefixFilter([]byte("x")))))), "x:q=x+")

			ok(client.Increment(ok(hrpc.NewIncStrSingle(ctx, "t", "n", "f", "q", 2))))
			if sum := ok(client.Increment(ok(hrpc.NewIncStrSingle(ctx, "t", "n", "f", "q", 3)))); sum != 5 {
				t.Errorf("the counter is %d, want 5", sum)
			}
			if _, err := client.Get(ok(hrpc.NewGetStr(ctx, "absent", "a"))); !errors.Is(err, gohbase.TableNotFound) {
				t.Errorf("a get of an absent table gave %v", err)
			}
		})
	}
}

func TestGoHBaseAdministers(t *testing.T) {
	ctx, admin, client := startGoHBase(t)
	ok(client.Put(ok(hrpc.NewPutStr(ctx, "t", "a", column("q", "kept")))))
	snapshot := ok(hrpc.NewSnapshot(ctx, "s", "t"))
	must(t, admin.CreateSnapshot(snapshot))
	ok(client.Put(ok(hrpc.NewPutStr(ctx, "t", "z", column("q", "undone")))))
	must(t, admin.DisableTable(hrpc.NewDisableTable(ctx, table)))
	must(t, admin.RestoreSnapshot(snapshot))
	must(t, admin.EnableTable(hrpc.NewEnableTable(ctx, table)))
	expectRows(t, client.Scan(ok(hrpc.NewScan(ctx, table))), "a:q=kept")

	counts := func() []int {
		return []int{
			len(ok(admin.ClusterStatus()).GetLiveServers()),
			len(ok(admin.ListTableNames(ok(hrpc.NewListTableNames(ctx))))),
			len(ok(admin.ListSnapshots(hrpc.NewListSnapshots(ctx)))),
		}
	}
	before := counts()
	must(t, admin.DeleteSnapshot(snapshot))
	must(t, admin.DisableTable(hrpc.NewDisableTable(ctx, table)))
	must(t, admin.DeleteTable(hrpc.NewDeleteTable(ctx, table)))
	if after := counts(); !slices.Equal(before, []int{1, 1, 1}) || !slices.Equal(after, []int{1, 0, 0}) {
		t.Errorf("servers, tables and snapshots went from %v to %v", before, after)
	}
	ok(admin.SetBalancer(ok(hrpc.NewSetBalancer(ctx, false))))
	if ok(admin.SetBalancer(ok(hrpc.NewSetBalancer(ctx, true)))) {
		t.Error("the balancer did not stay off")
	}
}
