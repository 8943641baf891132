package shell

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/shell/ruby"
)

func readCommands() map[string]command {
	return map[string]command{
		"get":         action(2, unlimited, (*call).get),
		"get_counter": action(3, 4, (*call).getCounter),
		"scan":        action(1, 2, (*call).scan),
		"count":       {1, 2, (*call).count},
		"get_splits":  {1, 1, (*call).getSplits},
	}
}

func (c *call) fetch(get *op.Get) cell.Block {
	var results op.Results
	c.check(c.table().Get(c.ctx, get, &results))
	return results.Cells
}

// readRow runs the get that the arguments describe: after the row come options, or columns.
func (c *call) readRow() (cell.Block, *cellFormat) {
	given, isHash := c.Or(2, nil).(*ruby.Hash)
	if !isHash {
		given = hashOf("COLUMNS", ruby.NewArray(c.Rest(2)...))
	}
	o := optionsOf(given)
	if o.has("VERSIONS") && !slices.ContainsFunc([]string{"COLUMN", "COLUMNS", "TIMESTAMP", "TIMERANGE", "ATTRIBUTES"}, o.has) {
		failWithHint("VERSIONS needs COLUMN, TIMESTAMP or TIMERANGE beside it.", "Failed parse of %s, Hash", ruby.Inspect(given))
	}
	query, format := c.query(o)
	if query.MaxVersions < 1 {
		fail("versions must be positive")
	}
	c.warnUnread(o)
	return c.fetch(&op.Get{Query: query, Row: rowKey(c.Arg(1))}), format
}

func (c *call) get() {
	cells, format := c.readRow()
	c.out.heading("COLUMN", "CELL")
	for kv := range cells.All() {
		if c.out.json {
			format.record(c.out, kv)
		} else {
			c.out.columns(format.appendColumn(nil, kv), format.appendCell(nil, kv))
		}
	}
	c.out.footer(min(1, len(cells)))
}

func (c *call) getCounter() {
	get := op.NewGet(rowKey(c.Arg(1)))
	counter := parseColumn(c.Arg(2))
	get.Columns = []op.Columns{{Family: counter.family, Qualifiers: [][]byte{append([]byte{}, counter.qualifier...)}}}
	c.showCounter(c.fetch(get))
}

func (c *call) showCounter(cells cell.Block) {
	if len(cells) == 0 {
		c.out.note("No counter found at specified coordinates")
		return
	}
	kv, _ := cells.Cut()
	if len(kv.Value()) != 8 {
		failWithHint("A counter is a 64-bit number, as incr writes it.", "Wrong length: %d, expected 8", len(kv.Value()))
	}
	value := int64(binary.BigEndian.Uint64(kv.Value()))
	c.out.layout("COUNTER VALUE = " + strconv.FormatInt(value, 10))
	c.out.record("counter", value)
}

func (o options) limit() int { return int(max(0, min(o.number("LIMIT", 0), math.MaxInt32))) }

// eachResult gives visit the cells of each result, which are valid until it returns.
func (c *call) eachResult(table *client.Table, scan *op.Scan, extra client.ScanOptions, visit func(cell.Block)) client.ScanMetrics {
	results := table.Scan(c.ctx, scan, extra)
	defer results.Close()
	for results.Next() {
		c.CheckInterrupt()
		visit(results.Cells())
	}
	c.check(results.Err())
	return results.Metrics()
}

func (c *call) scan() {
	o := optionsOf(c.Or(1, nil))
	scan, format := c.scanOf(o)
	wanted := texts(o.take("METRICS"))
	extra := client.ScanOptions{Limit: o.limit(), Metrics: o.flag("ALL_METRICS", false) || wanted != nil}
	c.warnUnread(o)
	c.out.heading("ROW", "COLUMN+CELL")
	var rows int
	var left, right []byte
	metrics := c.eachResult(c.table(), scan, extra, func(cells cell.Block) {
		rows++
		for kv := range cells.All() {
			if c.out.json {
				format.record(c.out, kv)
				continue
			}
			left, right = format.appendRow(left[:0], kv), format.appendColumn(append(right[:0], "column="...), kv)
			right = format.appendCell(append(right, ", "...), kv)
			c.out.columns(left, right)
		}
		if c.shell.typed { // A filter may take long to find the next row.
			c.check(c.out.flush())
		}
	})
	if c.out.footer(rows); extra.Metrics {
		c.showMetrics(metrics, wanted)
	}
}

func (c *call) showMetrics(m client.ScanMetrics, wanted []string) {
	all := map[string]int64{
		"BLOCK_BYTES_SCANNED": m.BlockBytes, "BYTES_IN_RESULTS": m.ResultBytes, "REGIONS_SCANNED": m.Regions,
		"ROWS_FILTERED": m.RowsFiltered, "ROWS_SCANNED": m.RowsScanned, "RPC_CALLS": m.Calls, "RPC_RETRIES": m.Retries,
	}
	c.out.layout("")
	c.out.heading("METRIC", "VALUE")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if wanted == nil || slices.Contains(wanted, name) {
			c.out.columns([]byte(name), strconv.AppendInt(nil, all[name], 10))
			c.out.record("metric", name, "value", all[name])
		}
	}
}

func (c *call) count() ruby.Value {
	given := c.Or(1, nil)
	if interval, ok := given.(int64); ok {
		given = hashOf("INTERVAL", interval)
	}
	o := optionsOf(given)
	scan, _ := c.scanOf(o)
	limit, marks := o.limit(), client.CountOptions{Every: o.number("INTERVAL", 1000)}
	if marks.Every < 1 {
		fail("INTERVAL must be positive")
	}
	c.warnUnread(o)
	marks.Mark = func(number int64, row []byte) {
		if c.out.layout("Current count: " + strconv.FormatInt(number, 10) + ", row: " + cell.Printable(row)); c.shell.typed {
			_ = c.out.flush() // The statement's own flush reports it.
		}
	}
	if c.out.json {
		marks.Every = math.MaxInt64
	}
	rows := c.countRows(scan, limit, marks)
	c.out.footer(int(rows))
	return rows
}

// countRows counts on the servers, unless the order of the rows matters.
func (c *call) countRows(scan *op.Scan, limit int, marks client.CountOptions) (rows int64) {
	if limit == 0 && !scan.Reversed {
		rows, err := c.table().Count(c.ctx, scan, marks)
		c.check(err)
		return rows
	}
	scan.Batch, scan.AllowPartial = 0, false
	c.eachResult(c.table(), scan, client.ScanOptions{Limit: limit}, func(cells cell.Block) {
		if rows++; rows%marks.Every == 0 {
			first, _ := cells.Cut()
			marks.Mark(rows, first.Row())
		}
	})
	return rows
}

// splitKeys returns the keys at which the table's regions start, but for the first.
func (c *call) splitKeys() (keys [][]byte) {
	for _, region := range c.regions(c.tableName(0)) {
		if len(region.Region.Start) > 0 {
			keys = append(keys, region.Region.Start)
		}
	}
	return keys
}

func (c *call) getSplits() ruby.Value {
	keys := c.splitKeys()
	c.out.layout("Total number of splits = " + strconv.Itoa(len(keys)+1))
	var shown []string
	for _, key := range keys {
		shown = append(shown, cell.Printable(key))
		c.out.layout(cell.Printable(key))
	}
	return ruby.Strings(shown)
}
