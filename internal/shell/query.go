package shell

import (
	"bytes"
	"math"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/shell/java"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// rowKey returns the bytes of any value's text, as HBase's shell takes a row.
func rowKey(v ruby.Value) []byte {
	row := ruby.ToS(v)
	if row == "" {
		fail("Row length is 0")
	}
	if len(row) > cell.MaxRowLength {
		fail("Row length %d is > %d", len(row), cell.MaxRowLength)
	}
	return []byte(row)
}

// bound returns a key at which a scan starts or stops, which is empty for nil.
func bound(v ruby.Value) []byte {
	if v == nil || len(java.Bytes(v)) == 0 {
		return nil
	}
	return rowKey(v)
}

func timestamp(v ruby.Value) int64 {
	if _, quoted := v.(*ruby.String); quoted {
		fail("a timestamp is a number of milliseconds, without quotes, not %.60s", ruby.Inspect(v))
	}
	at := ruby.ToInt(v)
	if at < 0 {
		fail("Timestamp cannot be negative. ts=%d", at)
	}
	return at
}

func (o options) timeRange() op.TimeRange {
	within := op.AllTime
	if v := o.take("TIMESTAMP"); v != nil {
		within.From = timestamp(v)
		within.To = min(within.From, math.MaxInt64-1) + 1
	}
	if v := o.take("TIMERANGE"); v != nil {
		ends := ruby.Flatten(v)
		if len(ends) != 2 {
			fail("TIMERANGE takes two timestamps, as in [1000, 2000]")
		}
		if within = (op.TimeRange{From: timestamp(ends[0]), To: timestamp(ends[1])}); within.To < within.From {
			fail("maxStamp is smaller than minStamp")
		}
	}
	return within
}

func (o options) columns() (columns []column) {
	for _, given := range ruby.Flatten(o.take("COLUMNS"), o.take("COLUMN")) {
		switch given.(type) {
		case nil:
		case *ruby.String, *ruby.Object:
			columns = append(columns, parseColumn(given))
		default:
			fail("COLUMNS must be specified as a String or an Array")
		}
	}
	return columns
}

// selection groups columns by family. As in Java's client, the last word on a family stands: after "f", "f:a" narrows it.
func selection(columns []column) (selected []op.Columns) {
	places := map[string]int{}
	for _, column := range columns {
		if _, known := places[string(column.family)]; !known {
			places[string(column.family)], selected = len(selected), append(selected, op.Columns{Family: column.family})
		}
		if family := &selected[places[string(column.family)]]; column.qualifier == nil {
			family.Qualifiers = nil
		} else {
			family.Qualifiers = append(family.Qualifiers, column.qualifier)
		}
	}
	return selected
}

// takeCommon reads the options that any read or write may have. Attributes are for coprocessors, and are not sent.
func (o options) takeCommon() {
	if attributes := o.take("ATTRIBUTES"); attributes != nil {
		ruby.As[*ruby.Hash](attributes, "ATTRIBUTES to be a Hash")
	}
	if o.has("VISIBILITY") || o.has("AUTHORIZATIONS") {
		fail("visibility labels are not supported")
	}
}

// query reads the options that get, scan and count share.
func (c *call) query(o options) (op.Query, *cellFormat) {
	o.takeCommon()
	columns, query := o.columns(), op.NewQuery()
	query.Columns, query.Time = selection(columns), o.timeRange()
	query.MaxVersions = int(min(o.number("VERSIONS", 1), math.MaxInt32))
	if given := o.take("FILTER"); given != nil {
		var err error
		query.Filter, err = java.Filter(given)
		c.check(err)
	}
	if given := o.take("CONSISTENCY"); given != nil {
		choice("CONSISTENCY", given, "STRONG TIMELINE") // The primary's answer satisfies both.
	}
	if o.number("REGION_REPLICA_ID", 0) > 0 {
		fail("reading from a region replica is not supported")
	}
	return query, c.cellFormat(o, columns)
}

// scanOf reads the options of a scan, apart from LIMIT and the metrics.
func (c *call) scanOf(o options) (*op.Scan, *cellFormat) {
	query, format := c.query(o)
	size := func(key string) int { return int(max(0, min(o.number(key, 0), math.MaxInt32))) }
	scan := &op.Scan{
		Query: query, Start: bound(o.take("STARTROW")), Stop: bound(o.take("STOPROW")), IncludeStart: true,
		Reversed: o.flag("REVERSED", false), Raw: o.flag("RAW", false), AllowPartial: o.flag("ALLOW_PARTIAL_RESULTS", false),
		Batch: size("BATCH"), Caching: size("CACHE"), MaxResultSize: int64(size("MAX_RESULT_SIZE")),
	}
	scan.MaxVersions, scan.CacheBlocks = max(1, scan.MaxVersions), o.flag("CACHE_BLOCKS", c.Name != "count")
	scan.IncludeStop = len(scan.Stop) > 0 && bytes.Equal(scan.Start, scan.Stop)
	if prefix := o.take("ROWPREFIXFILTER"); prefix != nil {
		limitToPrefix(scan, bound(prefix))
	}
	if given := o.take("ISOLATION_LEVEL"); given != nil {
		scan.ReadUncommitted = choice("ISOLATION_LEVEL", given, "READ_COMMITTED READ_UNCOMMITTED") == "READ_UNCOMMITTED"
	}
	if given := o.take("READ_TYPE"); given != nil {
		choice("READ_TYPE", given, "DEFAULT STREAM PREAD") // A hint about files, which cannot change the answer.
	}
	return scan, format
}

func limitToPrefix(scan *op.Scan, prefix []byte) {
	scan.Start, scan.Stop, scan.IncludeStop = prefix, cell.AfterPrefix(bytes.Clone(prefix)), false
}
