package client_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/server"
)

var (
	name   = schema.ParseTableName("t")
	family = []byte("f")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, options server.Options) *server.Server {
	s := must(server.Start(options))
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func connect(t *testing.T, config client.Config) *client.Client {
	c := client.New(config)
	t.Cleanup(c.Close)
	return c
}

func rowKey(i int) []byte { return fmt.Appendf(nil, "r%03d", i) }

// fill creates a table of four regions, with 100 rows of three cells.
func fill(t *testing.T, c *client.Client) *client.Table {
	check(t, c.CreateTable(t.Context(), schema.NewTable(name, nil, nil, schema.NewFamily("f", nil, nil)), [][]byte{rowKey(25), rowKey(50), []byte("r050,x")}))
	var actions []op.Action
	for i := range 100 {
		put := op.NewMutation(op.Put, rowKey(i*37%100))
		for _, qualifier := range []string{"a", "b", "c"} {
			put.Add(family, []byte(qualifier), 1, cell.Put, put.Row)
		}
		actions = append(actions, op.Action{Mutation: &put})
	}
	check(t, c.Table(name).Batch(t.Context(), actions, &op.Results{}))
	return c.Table(name)
}

func increment(row []byte) op.Mutation {
	m := op.NewMutation(op.Increment, row)
	m.Add(family, []byte("n"), cell.Latest, cell.Put, binary.BigEndian.AppendUint64(nil, 1))
	return m
}

func firstValue(cells cell.Block) string {
	first, _ := cells.Cut()
	return string(first.Value())
}

func TestEveryWayIn(t *testing.T) {
	for way, config := range map[string]func(*server.Server) client.Config{
		"rpc":       func(s *server.Server) client.Config { return client.Config{Servers: []string{closedPort(), s.RPC}} },
		"zookeeper": func(s *server.Server) client.Config { return client.Config{ZooKeeper: []string{s.ZooKeeper}} },
		"local":     func(s *server.Server) client.Config { return client.Config{Local: s.Service} },
	} {
		t.Run(way, func(t *testing.T) {
			table := fill(t, connect(t, config(start(t, server.Options{}))))
			bump, wrong := increment(rowKey(60)), op.NewMutation(op.Put, rowKey(1))
			wrong.Add([]byte("absent"), nil, 1, cell.Put, nil)
			actions := []op.Action{{Get: op.NewGet(rowKey(99))}, {Mutation: &wrong}, {Mutation: &bump}, {Get: op.NewGet(rowKey(0))}}
			var out op.Results
			if err := table.Batch(t.Context(), actions, &out); op.ClassOf(err) != op.NoSuchFamily || actions[1].Err == nil {
				t.Errorf("a put to an absent family gave %v", err)
			}
			check(t, table.Get(t.Context(), op.NewGet(rowKey(50)), &out))
			for i, want := range []string{"r099", "\x00\x00\x00\x00\x00\x00\x00\x01", "r000", "r050"} {
				if got := firstValue(out.RowCells(i)); got != want {
					t.Errorf("result %d is %q, want %q", i, got, want)
				}
			}
			if rows := must(table.Count(t.Context(), op.NewScan(), client.CountOptions{})); rows != 100 || actions[3].Row != 2 {
				t.Errorf("counted %d rows; the last action's result is %d", rows, actions[3].Row)
			}
		})
	}
}

func closedPort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func TestFinalErrors(t *testing.T) {
	get := func(c *client.Client, table string) error {
		return c.Table(schema.ParseTableName(table)).Get(t.Context(), op.NewGet(rowKey(1)), &op.Results{})
	}
	for _, config := range []client.Config{{Servers: []string{closedPort()}}, {ZooKeeper: []string{closedPort()}}} {
		if err := get(connect(t, config), "t"); err == nil || !strings.Contains(err.Error(), "connection refused") {
			t.Errorf("with nothing listening: %v", err)
		}
	}
	c := connect(t, client.Config{Servers: []string{start(t, server.Options{}).RPC}})
	fill(t, c)
	check(t, c.DisableTable(t.Context(), name))
	for class, err := range map[op.Class]error{
		op.TableNotEnabled: get(c, "t"), op.TableNotFound: get(c, "t2"),
		op.TableExists: c.CreateTable(t.Context(), must(c.Descriptor(t.Context(), name)), nil),
	} {
		if op.ClassOf(err) != class {
			t.Errorf("got %v, want %s", err, class)
		}
	}
}

func TestSilentServer(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	address := []string{listener.Addr().String()}
	for _, config := range []client.Config{{Servers: address}, {ZooKeeper: address}} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := connect(t, config).Snapshots(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after its context ended, a call gave %v", err)
		}
		cancel()
	}
	_, err := connect(t, client.Config{Servers: address, CallTimeout: 20 * time.Millisecond}).Snapshots(t.Context())
	if err == nil || !strings.Contains(err.Error(), "no reply") {
		t.Errorf("after its timeout, a call gave %v", err)
	}
}

func split(t *testing.T, c *client.Client, row []byte) {
	region := must(c.Table(name).Locate(t.Context(), row)).Region
	request := &pb.SplitTableRegionRequest{RegionInfo: pb.FromRegion(region), SplitRow: row}
	check(t, c.RunProcedure(t.Context(), "SplitRegion", request, &pb.SplitTableRegionResponse{}))
}

func TestCallsOutliveASplitAndARestart(t *testing.T) {
	options := server.Options{Data: t.TempDir(), NoSync: true}
	first := must(server.Start(options))
	config := client.Config{Servers: []string{first.RPC}}
	table := fill(t, connect(t, config))
	scan := op.NewScan()
	scan.Caching = 3
	rows, seen := table.Scan(t.Context(), scan, client.ScanOptions{}), 0
	defer rows.Close()
	for ; rows.Next(); seen++ {
		if got := firstValue(rows.Cells()); got != string(rowKey(seen)) {
			t.Fatalf("row %d is %s", seen, got)
		}
		switch seen {
		case 5:
			split(t, connect(t, config), rowKey(10))
			must(table.Mutate(t.Context(), increment(rowKey(2))))
		case 60:
			check(t, first.Close())
			check(t, options.RPCPort.UnmarshalText([]byte(first.RPC[strings.LastIndexByte(first.RPC, ':')+1:])))
			start(t, options)
		}
	}
	if regions := must(table.Regions(t.Context())); rows.Err() != nil || seen != 100 || len(regions) != 5 {
		t.Errorf("%d rows in %d regions, and %v", seen, len(regions), rows.Err())
	}
}
