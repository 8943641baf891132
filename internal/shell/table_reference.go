package shell

import (
	"strings"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// tableReference is what create and get_table return.
type tableReference struct{ name schema.TableName }

func (t tableReference) String() string  { return "Hbase::Table - " + t.name.String() }
func (t tableReference) Inspect() string { return t.String() }

// The commands that take a table first are its reference's methods. As in HBase's shell, those that
// read and write are given the reference itself, which their errors show, and the others its name.
const (
	dataMethods  = "put get scan count delete deleteall incr append get_counter get_splits"
	adminMethods = `alter alter_async alter_status clear_block_cache clone_table_schema compact compaction_state desc describe disable drop
		enable exists flush is_disabled is_enabled list_regions locate_region major_compact snapshot split truncate truncate_preserve`
)

func (s *Shell) tableClass() *ruby.Class {
	name := func(c *ruby.Call) ruby.Value {
		return ruby.NewString(c.Self.(*ruby.Object).Data.(tableReference).name.String())
	}
	withFirst := func(first, function ruby.Function) ruby.Function {
		return func(c *ruby.Call) ruby.Value {
			return c.Invoke(function, nil, c.Name, append([]ruby.Value{first(c)}, c.Rest(0)...), c.Block)
		}
	}
	silent := func(run func(*call) ruby.Value) ruby.Function {
		return withFirst(name, func(c *ruby.Call) ruby.Value { return run(s.newCall(c)) })
	}
	methods := ruby.Methods{
		"name":           name,
		"help":           func(c *ruby.Call) ruby.Value { return s.showHelp(c.TextOr(0, "table_help")) },
		"close":          func(*ruby.Call) ruby.Value { return nil }, // A reference holds nothing open.
		"_get_internal":  silent((*call).rowAsHash),
		"_scan_internal": silent((*call).rowsAsHash),
		"_count_internal": silent(func(c *call) ruby.Value {
			return c.countRows(op.NewScan(), 0, client.CountOptions{})
		}),
		"get_all_columns": silent(func(c *call) ruby.Value {
			return ruby.Strings(familyColumns(c.descriptor()))
		}),
	}
	for method := range strings.FieldsSeq(dataMethods) {
		methods[method] = withFirst(func(c *ruby.Call) ruby.Value { return c.Self }, s.function(method))
	}
	for method := range strings.FieldsSeq(adminMethods) {
		methods[method] = withFirst(name, s.function(method))
	}
	return ruby.NewClass("Hbase::Table", methods, nil)
}

func familyColumns(table *schema.Table) (columns []string) {
	for _, family := range table.Families {
		columns = append(columns, string(family.Name)+":")
	}
	return columns
}

func (c *call) reference() ruby.Value {
	return &ruby.Object{Class: c.shell.tables, Data: tableReference{c.tableName(0)}}
}

// tableName returns the table that argument i names or refers to.
func (c *call) tableName(i int) schema.TableName {
	if object, ok := c.Arg(i).(*ruby.Object); ok && object.Class == c.shell.tables {
		return object.Data.(tableReference).name
	}
	name := schema.ParseTableName(ruby.As[*ruby.String](c.Arg(i), "a table's name in quotes").Text())
	c.check(name.Check())
	return name
}

// table returns the table of the first argument.
func (c *call) table() *client.Table { return c.cluster.Table(c.tableName(0)) }

func addCells(row *ruby.Hash, cells cell.Block, format *cellFormat) *ruby.Hash {
	for kv := range cells.All() {
		row.Set(ruby.NewString(string(format.appendColumn(nil, kv))), ruby.NewString(string(format.appendCell(nil, kv))))
	}
	return row
}

// rowAsHash is a get that returns its text by column, which is how scripts read a value.
func (c *call) rowAsHash() ruby.Value {
	cells, format := c.readRow()
	if len(cells) == 0 {
		return nil
	}
	return addCells(&ruby.Hash{}, cells, format)
}

// rowsAsHash is a scan that returns its text by row and column.
func (c *call) rowsAsHash() ruby.Value {
	o, rows := optionsOf(c.Or(1, nil)), &ruby.Hash{}
	scan, format := c.scanOf(o)
	scan.Batch, scan.AllowPartial = 0, false
	c.eachResult(c.table(), scan, client.ScanOptions{Limit: o.limit()}, func(cells cell.Block) {
		first, _ := cells.Cut()
		rows.Set(ruby.NewString(string(format.appendRow(nil, first))), addCells(&ruby.Hash{}, cells, format))
	})
	return rows
}
