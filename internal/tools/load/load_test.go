package load_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/tools/count"
	"github.com/minkedb/minke/internal/tools/export"
	"github.com/minkedb/minke/internal/tools/load"
	"github.com/minkedb/minke/internal/tools/rowfile"
	"github.com/minkedb/minke/internal/tools/selection"
)

var name = schema.ParseTableName("t")

// fixture is a server with a table of two families and three regions.
type fixture struct {
	testing.TB
	server  *server.Server
	cluster *client.Client
}

func newFixture(t testing.TB) fixture {
	s, err := server.Start(server.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f := fixture{t, s, client.New(client.Config{Servers: []string{s.RPC}})}
	t.Cleanup(func() {
		f.cluster.Close()
		f.check(s.Close())
	})
	table := schema.NewTable(name, nil, nil,
		schema.NewFamily("f", schema.Attributes{"VERSIONS": "5"}, nil), schema.NewFamily("g", schema.Attributes{"COMPRESSION": "SNAPPY"}, nil))
	f.check(f.cluster.CreateTable(t.Context(), table, [][]byte{[]byte("r3"), []byte("r7")}))
	return f
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) load(text string, options load.Options) (load.Report, error) {
	options.Files, options.Stdin = append(options.Files, "-"), strings.NewReader(text)
	return load.Run(f.Context(), f.cluster, name, options)
}

func (f fixture) export(format rowfile.Format, options export.Options) string {
	f.Helper()
	var out strings.Builder
	options.Format = format
	_, err := export.Run(f.Context(), f.cluster, name, &out, options)
	f.check(err)
	return out.String()
}

func (f fixture) expect(got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("got\n%.600s\nwant\n%.600s", got, want)
	}
}

func byEachRoute(t *testing.T, test func(fixture, load.Options)) {
	t.Run("puts", func(t *testing.T) { test(newFixture(t), load.Options{}) })
	t.Run("bulk", func(t *testing.T) {
		f, staging := newFixture(t), t.TempDir()
		test(f, load.Options{Bulk: true, Staging: staging, SortMemory: 500_000})
		if left, _ := os.ReadDir(staging); len(left) > 0 {
			t.Errorf("%s is left in the staging folder", left[0])
		}
	})
}

func TestLastLineWins(t *testing.T) {
	byEachRoute(t, func(f fixture, options load.Options) {
		const header = "HBASE_ROW_KEY\tf:a\tg:b\n"
		random := rand.New(rand.NewPCG(1, 1))
		var text strings.Builder
		last := make([]string, 1000)
		for line := range 40_000 {
			key := random.IntN(len(last))
			last[key] = fmt.Sprintf("r%03d\t%d\t%d\n", key, line, -line)
			text.WriteString(last[key])
		}
		report, err := f.load(header+text.String(), options)
		if f.check(err); report.Rows != 40_000 {
			f.Errorf("report: %+v", report)
		}
		f.expect(f.export(rowfile.TSV, export.Options{}), header+strings.Join(last, ""))
	})
}

func TestJSONLinesRoundTrip(t *testing.T) {
	const text = `{"row_base64":"AP8=","cells":[{"column_base64":"ZjoA","timestamp":3,"value":""},{"column":"g:","timestamp":0,"value_base64":"gA=="}]}
{"row":"r5","cells":[{"column":"f:a","timestamp":9,"ttl":9000000000000,"value":"new\n"},{"column":"f:a","timestamp":2,"value":"öld"}]}
`
	byEachRoute(t, func(f fixture, options load.Options) {
		_, err := f.load(text, options)
		f.check(err)
		f.expect(f.export(rowfile.JSONL, export.Options{}), text)
	})
}

func TestWideRowGoesOnInAnotherLine(t *testing.T) {
	f, copied := newFixture(t), newFixture(t)
	var text strings.Builder
	for column := range 10 {
		fmt.Fprintf(&text, `{"row":"r","f:%d":%q}`+"\n", column, strings.Repeat("x", 1<<20))
	}
	_, err := f.load(text.String(), load.Options{})
	f.check(err)
	lines := f.export(rowfile.JSONL, export.Options{})
	if report, err := copied.load(lines, load.Options{}); err != nil || report.Rows != 2 || strings.Count(lines, `"column"`) != 10 {
		t.Errorf("%+v, %v", report, err)
	}
	f.expect(copied.export(rowfile.JSONL, export.Options{}), lines)
}

const withBadLine = "id,f:a\nr1,x\n\nr2,y,z\nr9,w"

func TestBadLineStops(t *testing.T) {
	byEachRoute(t, func(f fixture, options load.Options) {
		report, err := f.load(withBadLine, options)
		want, rows := "r1,x\n", int64(1)
		if options.Bulk {
			want, rows = "", 0
		}
		if bad, ok := errors.AsType[*rowfile.BadLine](err); !ok || bad.Line != 4 || report.Rows != rows {
			f.Errorf("%+v, %v", report, err)
		}
		f.expect(f.export(rowfile.CSV, export.Options{NoHeader: true}), want)
	})
}

func TestBadLineIsSetAside(t *testing.T) {
	f := newFixture(t)
	var rejects strings.Builder
	report, err := f.load(withBadLine, load.Options{Rejects: &rejects})
	if f.check(err); report.Rows != 2 || report.Rejected != 1 || report.Skipped != (rowfile.Skipped{Blank: 1}) {
		t.Errorf("report: %+v", report)
	}
	f.expect(rejects.String(), "id,f:a\nr2,y,z\n")
}

func TestNothingIsWrittenBeforeTheChecks(t *testing.T) {
	f, folder := newFixture(t), t.TempDir()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte("id,f:a\nr1,x\n"))
	good, bad := filepath.Join(folder, "a.csv.gz"), filepath.Join(folder, "b.csv")
	f.check(errors.Join(err, w.Close(), os.WriteFile(good, packed.Bytes(), 0o600), os.WriteFile(bad, []byte("id,h:a\nr1,x\n"), 0o600)))
	if _, err := f.load("", load.Options{Files: []string{good, bad}}); err == nil || !strings.Contains(err.Error(), `no column family "h"`) {
		t.Errorf("got %v", err)
	}
	if report, err := f.load("", load.Options{Files: []string{good}, DryRun: true}); err != nil || report.Rows != 1 {
		t.Errorf("dry run: %+v, %v", report, err)
	}
	if report, err := f.load(packed.String(), load.Options{DryRun: true}); err != nil || report.Rows != 1 {
		t.Errorf("gzip from a pipe: %+v, %v", report, err)
	}
	f.expect(f.export(rowfile.JSONL, export.Options{}), "")
	f.check(f.cluster.DisableTable(t.Context(), name))
	if _, err := f.load("", load.Options{}); err == nil || !strings.Contains(err.Error(), "disabled") {
		t.Errorf("got %v", err)
	}
}

// splitting is a server on which something happens just before the first bulk load.
type splitting struct {
	client.Service
	before *func()
}

func (s splitting) Admin(call *op.Call, service, method string, request []byte) (proto.Message, error) {
	if before := *s.before; method == "PrepareBulkLoad" {
		*s.before = func() {}
		before()
	}
	return s.Service.Admin(call, service, method, request)
}

func TestBulkLoadOutlivesASplit(t *testing.T) {
	f := newFixture(t)
	split := func() {
		at, err := f.cluster.Table(name).Locate(t.Context(), []byte("r1"))
		f.check(err)
		request := &pb.SplitTableRegionRequest{RegionInfo: pb.FromRegion(at.Region), SplitRow: []byte("r1")}
		f.check(f.cluster.RunProcedure(t.Context(), "SplitRegion", request, &pb.SplitTableRegionResponse{}))
	}
	const text = "HBASE_ROW_KEY,f:a,g:b\nr0,1,2\nr2,3,4\nr8,5,6\n"
	loader := fixture{t, f.server, client.New(client.Config{Local: splitting{f.server.Service, &split}})}
	_, err := loader.load(text, load.Options{Bulk: true})
	f.check(err)
	f.expect(f.export(rowfile.CSV, export.Options{}), text)
}

func TestCountAndExportSelect(t *testing.T) {
	f := newFixture(t)
	options := load.Options{ReadOptions: rowfile.ReadOptions{SkipEmpty: true}}
	_, err := f.load("id,HBASE_TS_KEY,f:a,g:b\nr1,10,a,\nr4,20,,b\nr5,30,c,d\nr8,40,e,\nr9,50,,x\n", options)
	f.check(err)
	_, err = f.cluster.Table(name).Mutate(t.Context(), op.NewMutation(op.Delete, []byte("r9")))
	f.check(err)
	for want, chosen := range map[string]selection.Selection{
		"HBASE_ROW_KEY,f:a,g:b\nr1,a,\nr4,,b\nr5,c,d\nr8,e,\n": {},
		"HBASE_ROW_KEY,f:a\nr1,a\nr8,e\n":                      {Ranges: "r8,;,r4"},
		"HBASE_ROW_KEY,f:a,g:b\nr4,,b\nr5,c,d\n":               {StartTime: "20", EndTime: "40"},
		"HBASE_ROW_KEY,g:b\nr4,b\nr5,d\n":                      {Columns: []string{"g"}},
		"HBASE_ROW_KEY,f:a\nr1,a\nr5,c\nr8,e\n":                {Columns: []string{"f:a"}},
	} {
		f.expect(f.export(rowfile.CSV, export.Options{Selection: chosen}), want)
		counts, err := count.Run(t.Context(), f.cluster, name, count.Options{Selection: chosen})
		if f.check(err); counts.Rows != int64(strings.Count(want, "\n")-1) {
			t.Errorf("%+v: counted %d", chosen, counts.Rows)
		}
	}
	ordered := selection.Selection{Columns: []string{"g:b", rowfile.TimestampKey, rowfile.RowKey}}
	f.expect(f.export(rowfile.TSV, export.Options{Selection: ordered, Filter: "PrefixFilter('r5')"}), "g:b\tHBASE_TS_KEY\tHBASE_ROW_KEY\nd\t30\tr5\n")
	counts, err := count.Run(t.Context(), f.cluster, name, count.Options{Markers: true})
	if f.check(err); counts.Rows != 5 || counts.RowsWithMarkers != 1 || counts.Markers[cell.DeleteFamily] != 2 {
		t.Errorf("with markers: %+v", counts)
	}
}
