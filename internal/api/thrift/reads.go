package thrift

import (
	"bytes"
	"slices"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

func checked(name schema.TableName) (schema.TableName, error) {
	if err := name.Check(); err != nil {
		return name, illegal("%w", err)
	}
	return name, nil
}

func parseTableName(name []byte) (schema.TableName, error) {
	return checked(schema.ParseTableName(string(name)))
}

// rowsOf returns the table with that name.
func (c *call) rowsOf(name []byte) (*client.Table, error) {
	parsed, err := parseTableName(name)
	return c.Client.Table(parsed), err
}

func checkRow(row []byte) error {
	if len(row) == 0 || len(row) > cell.MaxRowLength {
		return illegal("a row key must have 1 to %d bytes, and this one has %d", cell.MaxRowLength, len(row))
	}
	return nil
}

func timeRange(from, to int64) (op.TimeRange, error) {
	if from < 0 || to < from {
		return op.TimeRange{}, illegal("a time range must be neither negative nor backwards, and this one is from %d to %d", from, to)
	}
	return op.TimeRange{From: from, To: to}, nil
}

func checkVersions(count int32) error {
	if count <= 0 {
		return op.Errorf(op.IO, "versions must be positive")
	}
	return nil
}

// column names one column or, with a nil qualifier, a whole family.
type column struct{ family, qualifier []byte }

// selection returns the columns of a read. As in HBase's client the order counts: a whole family replaces
// the qualifiers before it, and a qualifier narrows the whole family before it.
func selection[T any](items []T, convert func(T) column) (selected []op.Columns) {
	places := map[string]int{}
	for _, item := range items {
		next := convert(item)
		at, known := places[string(next.family)]
		if !known {
			at, selected = len(selected), append(selected, op.Columns{Family: next.family})
			places[string(next.family)] = at
		}
		if next.qualifier == nil {
			selected[at].Qualifiers = nil
		} else {
			selected[at].Qualifiers = append(selected[at].Qualifiers, next.qualifier)
		}
	}
	return selected
}

// setAttributes passes each attribute of an operation to one of wire's functions for them.
func setAttributes[T any](target *T, attributes map[string][]byte, set func(target *T, name, value []byte) error) error {
	for name, value := range attributes {
		if err := set(target, []byte(name), value); err != nil {
			return err
		}
	}
	return nil
}

// getsAtOnce bounds how far a batch of gets can outgrow its charge to the budget.
const getsAtOnce = 256

// get adds a row to the call's results for each of the gets.
func (c *call) get(gets []op.Get) error {
	table, err := c.rowsOf(c.table)
	if err != nil {
		return err
	}
	for i := range gets {
		if err := checkRow(gets[i].Row); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(gets, getsAtOnce) {
		if err := c.getSome(table, some); err != nil {
			return err
		}
		if err := c.chargeResults(); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) getSome(table *client.Table, gets []op.Get) error {
	if len(gets) == 1 {
		return table.Get(c.ctx, &gets[0], &c.results)
	}
	actions := make([]op.Action, len(gets))
	for i := range gets {
		actions[i].Get = &gets[i]
	}
	return table.Batch(c.ctx, actions, &c.results)
}

// newScan returns a scan between two rows. The same row for both means that row alone.
func newScan(start, stop []byte) (*op.Scan, error) {
	scan := op.NewScan()
	scan.Start, scan.Stop, scan.IncludeStop = start, stop, len(start) > 0 && bytes.Equal(start, stop)
	if longest := max(len(start), len(stop)); longest > cell.MaxRowLength {
		return scan, illegal("a scan's bound has %d bytes, and a row key at most %d", longest, cell.MaxRowLength)
	}
	return scan, nil
}

// gather adds up to count results of a scanner to the call's.
func (c *call) gather(rows *client.Scanner) error {
	for range c.count {
		if !rows.Next() {
			return rows.Err()
		}
		row := rows.Row()
		c.results.Cells = append(c.results.Cells, rows.Cells()...)
		c.results.EndRow(row.Count).Partial = row.Partial
		if err := c.chargeResults(); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) checkCount() error {
	if c.count < 0 {
		return illegal("the number of rows must not be negative, and is %d", c.count)
	}
	return nil
}
