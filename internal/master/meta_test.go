package master

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/scan"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

func (c *cluster) read(table schema.TableName, request *op.Scan, rows int) *op.Results {
	view := SystemTableNamed(table).View(c.state(), must(pb.NewServerName("localhost:16000", 7)), c.time())
	scanner, out := must(scan.Open(view, request)), new(op.Results)
	defer scanner.Close()
	must(scanner.Next(&op.ScanRequest{Rows: rows}, c.time().AddDate(100, 0, 0), out))
	return out
}

func rowKeys(results *op.Results) (rows []string) {
	for i := range results.Rows {
		first, _ := results.RowCells(i).Cut()
		rows = append(rows, string(first.Row()))
	}
	return rows
}

func compareRows(a, b string) int { return CompareMetaRows([]byte(a), []byte(b)) }

func TestMetaOrder(t *testing.T) {
	ordered := []string{"", "t", "t,", "t,,", "t,,1", "t,,2", "t,\x00,1", "t,a", "t,a,9", "t,a ,1", "t,a,,1", "t,b,1", "t!", "t-,,1"}
	for i, a := range ordered {
		for j, b := range ordered {
			if got := compareRows(a, b); (got < 0) != (i < j) || (got == 0) != (i == j) {
				t.Errorf("%q against %q: %d", a, b, got)
			}
		}
	}
}

func TestMetaScansAgreeWithASortedList(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	all := []string{"hbase:namespace", string(SystemTableNamed(schema.NamespaceTable).Region.Info.Name())}
	for table, splits := range map[string][]string{"a": nil, "hbase:x": {"a"}, "t": {"\x00", ",", "a", "a ", "a,", "a,1"}, "t-": {"t"}} {
		c.create(table, splits...)
		all = append(all, table)
		for _, region := range c.regions(table) {
			all = append(all, string(region.Info.Name()))
		}
	}
	slices.SortFunc(all, compareRows)
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "t", "t-", "hbase:namespace", ",", ",", " ", "\x00", "1", "99999999999999"}), 0, 5)
	bound := rapid.OneOf(rapid.SampledFrom(all), rapid.Map(pieces, func(parts []string) (row string) {
		for _, part := range parts {
			row += part
		}
		return row
	}))
	rapid.Check(t, func(t *rapid.T) {
		request, start := op.NewScan(), bound.Draw(t, "start")
		request.Start, request.IncludeStart, request.Reversed = []byte(start), rapid.Bool().Draw(t, "inclusive"), rapid.Bool().Draw(t, "reversed")
		want := slices.DeleteFunc(slices.Clone(all), func(row string) bool {
			order := compareRows(row, start)
			return start != "" && (order == 0 && !request.IncludeStart || order != 0 && (order > 0) == request.Reversed)
		})
		if request.Reversed {
			slices.Reverse(want)
		}
		if got := rowKeys(c.read(schema.MetaTable, request, 100)); !slices.Equal(got, want) {
			t.Fatalf("got %q\nwant %q", got, want)
		}
	})
}

// locate is the scan with which a client finds the region of a row.
func locate(table, row string) *op.Scan {
	request := op.NewScan()
	request.Start, request.Stop = fmt.Appendf(nil, "%s,%s,99999999999999", table, row), fmt.Appendf(nil, "%s,,", table)
	request.Reversed, request.IncludeStop, request.Columns = true, true, []op.Columns{{Family: []byte("info")}}
	return request
}

func TestClientLocatesAMergedRegion(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	c.create("t", "g", "p")
	c.ok(c.Merge(patient, c.regionNames("t", 1, 2)))
	var qualifiers []string
	for kv := range c.read(schema.MetaTable, locate("t", "x"), 1).Cells.All() {
		qualifiers = append(qualifiers, string(kv.Qualifier()))
		if !slices.Equal(kv.Row(), c.regions("t")[1].Info.Name()) {
			t.Errorf("found %s", kv)
		}
	}
	if want := []string{"merge0000", "merge0001", "regioninfo", "seqnumDuringOpen", "server", "serverstartcode", "sn", "state"}; !slices.Equal(qualifiers, want) {
		t.Errorf("columns %q, want %q", qualifiers, want)
	}
	if rows := rowKeys(c.read(schema.MetaTable, locate("u", "x"), 1)); rows != nil {
		t.Errorf("a missing table has rows %q", rows)
	}
}

func TestNamespaceTableListsNamespaces(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	c.ok(c.CreateNamespace(patient, "e", nil))
	request := op.NewScan()
	request.Reversed = true
	if got, want := rowKeys(c.read(schema.NamespaceTable, request, 10)), []string{"hbase", "e", "default"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheReplicasOfMetaCanChange(t *testing.T) {
	c := newCluster(t, new(storage.Memory))
	meta := func() *schema.Table { return must(FindTable(c.state(), schema.MetaTable)).Schema }
	c.ok(c.ModifyTable(patient, schema.MetaTable, Replace(meta().WithAttribute(replicationKey, "3"))))
	for _, edit := range []Edit{Replace(meta().WithAttribute(replicationKey, "0")), Replace(meta().WithAttribute("READONLY", "true")), DeleteFamily([]byte("table"))} {
		if _, err := c.ModifyTable(patient, schema.MetaTable, edit); op.ClassOf(err).Retried() {
			t.Errorf("got %v, want a refusal", err)
		}
	}
	c.halt()
	c.boot()
	if meta().Lookup(replicationKey) != "3" || SystemTableOf(MetaReplicaName(2)) != SystemTableOf(MetaReplicaName(0)) {
		t.Error("the replicas are not served after a restart")
	}
}

func BenchmarkLocateRegion(b *testing.B) {
	for _, regions := range []int{50, 50_000} {
		b.Run(fmt.Sprint(regions), func(b *testing.B) {
			c := newCluster(b, new(storage.Memory))
			c.create("t", numberedKeys(regions)...)
			for b.Loop() {
				c.read(schema.MetaTable, locate("t", "00000025"), 1)
			}
		})
	}
}
