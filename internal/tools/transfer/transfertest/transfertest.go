// Package transfertest has what the tests of migrations and backups share.
package transfertest

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
)

// Cluster is a server in memory, and a client of it.
type Cluster struct {
	*client.Client
	t *testing.T
}

// Start starts a cluster that closes with the test.
func Start(t *testing.T) Cluster {
	c := client.New(client.Config{Servers: []string{servertest.Start(t, server.Options{}).RPC}})
	t.Cleanup(c.Close)
	return Cluster{c, t}
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Refused ends the test unless there is an error with the text.
func Refused(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

// Descriptor returns that of a table with the family f, which keeps three versions.
func Descriptor(name string, family schema.Attributes) *schema.Table {
	return schema.NewTable(schema.ParseTableName(name), nil, nil, schema.NewFamily("f", family.With("VERSIONS", "3"), nil))
}

// Create makes a table that is split at the row m.
func (c Cluster) Create(name string, family schema.Attributes) {
	c.t.Helper()
	Must(c.t, c.CreateTable(c.t.Context(), Descriptor(name, family), [][]byte{[]byte("m")}))
}

// Write stores a cell of the column f:q.
func (c Cluster) Write(table, row string, timestamp int64, kind cell.Type, value string) {
	c.t.Helper()
	m := op.NewMutation(op.Put, []byte(row))
	if m.Add([]byte("f"), []byte("q"), timestamp, kind, []byte(value)); kind != cell.Put {
		m.Kind = op.Delete
	}
	_, err := c.Table(schema.ParseTableName(table)).Mutate(c.t.Context(), m)
	Must(c.t, err)
}

// Take takes a snapshot, and so flushes the table.
func (c Cluster) Take(snapshot, table string) {
	c.t.Helper()
	Must(c.t, c.Snapshot(c.t.Context(), &pb.SnapshotDescription{Name: &snapshot, Table: &table}))
}

// Expect checks a table's raw cells, written as "row@timestamp=value", with a type instead of a marker's value.
func (c Cluster) Expect(table, want string) {
	c.t.Helper()
	scan := op.NewScan()
	scan.Raw, scan.MaxVersions = true, math.MaxInt32
	rows := c.Table(schema.ParseTableName(table)).Scan(c.t.Context(), scan, client.ScanOptions{})
	defer rows.Close()
	var cells []string
	for rows.Next() {
		for kv := range rows.Cells().All() {
			value := string(kv.Value())
			if kv.Type() != cell.Put {
				value = kv.Type().String()
			}
			cells = append(cells, fmt.Sprintf("%s@%d=%s", kv.Row(), kv.Timestamp(), value))
		}
	}
	if Must(c.t, rows.Err()); strings.Join(cells, " ") != want {
		c.t.Fatalf("%s has %q, want %q", table, strings.Join(cells, " "), want)
	}
}
