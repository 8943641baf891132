package shell

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/shell/ruby"
)

func tableCommands() map[string]command {
	return map[string]command{
		"create":               {1, unlimited, (*call).create},
		"alter":                action(1, unlimited, func(c *call) { c.alter(true) }),
		"alter_async":          action(1, unlimited, func(c *call) { c.alter(false) }),
		"alter_status":         action(1, 1, (*call).alterStatus),
		"describe":             action(1, 1, (*call).describe),
		"clone_table_schema":   action(2, 3, (*call).cloneSchema),
		"get_table":            {1, unlimited, (*call).reference},
		"exists":               {1, 1, (*call).exists},
		"is_enabled":           {1, 1, func(c *call) ruby.Value { return c.answer(c.state() == pb.TableState_ENABLED) }},
		"is_disabled":          {1, 1, func(c *call) ruby.Value { return c.answer(c.state() == pb.TableState_DISABLED) }},
		"enable":               action(1, 1, func(c *call) { c.bringTo(pb.TableState_ENABLED, c.cluster.EnableTable) }),
		"disable":              action(1, 1, (*call).disable),
		"drop":                 action(1, 1, (*call).drop),
		"enable_all":           onMatchingTables("Enable", "enabled", (*client.Client).EnableTable),
		"disable_all":          onMatchingTables("Disable", "disabled", (*client.Client).DisableTable),
		"drop_all":             onMatchingTables("Drop", "dropped", (*client.Client).DeleteTable),
		"truncate":             action(1, 1, func(c *call) { c.truncate(false) }),
		"truncate_preserve":    action(1, 1, func(c *call) { c.truncate(true) }),
		"list":                 {0, 1, func(c *call) ruby.Value { return c.showTables(c.matchingTables(c.TextOr(0, ".*"))) }},
		"list_enabled_tables":  {0, 0, func(c *call) ruby.Value { return c.showTables(c.tablesIn(pb.TableState_ENABLED)) }},
		"list_disabled_tables": {0, 0, func(c *call) ruby.Value { return c.showTables(c.tablesIn(pb.TableState_DISABLED)) }},
		"show_filters":         action(0, 0, (*call).showFilters),
	}
}

// answer prints true or false, and returns it.
func (c *call) answer(yes bool) ruby.Value {
	c.out.layout(strconv.FormatBool(yes))
	return yes
}

func tableNames(ctx context.Context, cluster *client.Client, request *pb.GetTableNamesRequest) (names []string, err error) {
	var reply pb.GetTableNamesResponse
	err = cluster.CallMaster(ctx, "GetTableNames", request, &reply)
	for _, name := range reply.GetTableNames() {
		names = append(names, name.Schema().String())
	}
	return names, err
}

func (c *call) matchingTables(pattern string) []string {
	c.matcher(pattern) // HBase would have its client retry a bad pattern.
	names, err := tableNames(c.ctx, c.cluster, &pb.GetTableNamesRequest{Regex: &pattern})
	c.check(err)
	return names
}

func (c *call) tablesIn(wanted pb.TableState_State) []string {
	return slices.DeleteFunc(c.matchingTables(".*"), func(name string) bool {
		state, found := c.lookUp(schema.ParseTableName(name))
		return !found || state != wanted
	})
}

func (c *call) showTables(names []string) ruby.Value {
	c.out.list("TABLE", names)
	return ruby.Strings(names)
}

// suggestTable and listFamilies give advice after an error, and none if the server fails again.
func (c *call) suggestTable(name string) string {
	names, _ := tableNames(c.ctx, c.cluster, &pb.GetTableNamesRequest{})
	for _, other := range names {
		if schema.ParseTableName(other).Qualifier == name {
			return "Did you mean " + other + "?"
		}
	}
	return ruby.Suggest(name, names)
}

func (c *call) listFamilies() (hint string) {
	_ = c.Try(func() { // Without the descriptor there is just no hint.
		hint = "A column is 'family:qualifier', and this table has " + strings.Join(familyColumns(c.descriptor()), " ")
	})
	return hint
}

func (c *call) lookUp(name schema.TableName) (state pb.TableState_State, found bool) {
	state, err := c.cluster.TableState(c.ctx, name)
	if err != nil && op.ClassOf(err) == op.TableNotFound {
		return state, false
	}
	c.check(err)
	return state, true
}

func (c *call) state() pb.TableState_State {
	state, err := c.cluster.TableState(c.ctx, c.tableName(0))
	c.check(err)
	return state
}

// HBase's shell has a third wording, for the commands that do not look first.
const (
	doesNotExist = "Table %s does not exist."
	cannotFind   = "Can't find a table: %s"
)

// stateOr returns the state of the table, or fails with the message.
func (c *call) stateOr(missing string) pb.TableState_State {
	state, found := c.lookUp(c.tableName(0))
	if given := ruby.ToS(c.Arg(0)); !found {
		failWithHint(c.suggestTable(given), missing, given)
	}
	return state
}

func (c *call) descriptor() *schema.Table {
	table, err := c.cluster.Descriptor(c.ctx, c.tableName(0))
	c.check(err)
	return table
}

func (c *call) exists() ruby.Value {
	_, found := c.lookUp(c.tableName(0))
	c.out.note("Table %s %s", ruby.ToS(c.Arg(0)), map[bool]string{true: "does exist", false: "does not exist"}[found])
	return found
}

func (c *call) bringTo(wanted pb.TableState_State, change func(context.Context, schema.TableName) error) {
	if c.stateOr(doesNotExist) != wanted {
		c.check(change(c.ctx, c.tableName(0)))
	}
}

func (c *call) disable() { c.bringTo(pb.TableState_DISABLED, c.cluster.DisableTable) }

func (c *call) drop() {
	if c.stateOr(doesNotExist) == pb.TableState_ENABLED {
		fail("Table %s is enabled. Disable it first.", ruby.ToS(c.Arg(0)))
	}
	c.check(c.cluster.DeleteTable(c.ctx, c.tableName(0)))
}

// onMatchingTables changes exactly the tables that it showed when it asked.
func onMatchingTables(verb, done string, change func(*client.Client, context.Context, schema.TableName) error) command {
	return action(1, 1, func(c *call) {
		names := c.matchingTables(c.Text(0))
		for _, name := range names {
			c.out.note("%s", name)
		}
		if len(names) == 0 {
			c.out.note("No tables matched the regex %s", c.Text(0))
		}
		if len(names) == 0 || !c.confirm("%s the above %d tables", verb, len(names)) {
			return
		}
		var failed []string
		for _, name := range names {
			if err := change(c.cluster, c.ctx, schema.ParseTableName(name)); err != nil {
				c.CheckInterrupt()
				c.out.note("table:%s, error:%s: %v", name, op.ClassOf(err), err)
				failed = append(failed, name)
			}
		}
		if c.out.note("%d tables successfully %s", len(names)-len(failed), done); failed != nil {
			c.out.note("%d tables not %s due to an exception: %s", len(failed), done, strings.Join(failed, ","))
		}
	})
}

func (c *call) truncate(keepSplits bool) {
	state := c.state()
	if c.out.layout("Truncating '" + ruby.ToS(c.Arg(0)) + "' table (it may take a while):"); state == pb.TableState_ENABLED {
		c.out.layout("Disabling table...")
		c.disable()
	}
	c.out.layout("Truncating table...")
	request := &pb.TruncateTableRequest{TableName: pb.FromTableName(c.tableName(0)), PreserveSplits: &keepSplits}
	c.check(c.cluster.RunProcedure(c.ctx, "truncateTable", request, &pb.TruncateTableResponse{}))
}

func (c *call) cloneSchema() {
	table := c.descriptor().WithName(c.tableName(1))
	var splits [][]byte
	if flag("the third argument", c.Or(2, true)) {
		splits = c.splitKeys()
	}
	c.requireAbsent(1)
	c.check(c.cluster.CreateTable(c.ctx, table, splits))
}

func (c *call) requireAbsent(argument int) {
	if _, found := c.lookUp(c.tableName(argument)); found {
		fail("Table already exists: %s!", ruby.ToS(c.Arg(argument)))
	}
}

func (c *call) alterStatus() {
	c.stateOr(cannotFind)
	for {
		status := askMaster[pb.GetSchemaAlterStatusResponse](c, "GetSchemaAlterStatus", &pb.GetSchemaAlterStatusRequest{TableName: pb.FromTableName(c.tableName(0))})
		if total := status.GetTotalRegions(); total == 0 {
			c.out.layout("All regions updated.")
		} else {
			c.out.note("%d/%d regions updated.", total-status.GetYetToUpdateRegions(), total)
		}
		if status.GetYetToUpdateRegions() == 0 {
			c.out.layout("Done.")
			return
		}
		c.check(c.out.flush())
		c.shell.Sleep(c.ctx, time.Second)
	}
}

func (c *call) showFilters() {
	for name := range strings.FieldsSeq(`DependentColumnFilter KeyOnlyFilter ColumnCountGetFilter SingleColumnValueFilter PrefixFilter
		SingleColumnValueExcludeFilter FirstKeyOnlyFilter ColumnRangeFilter ColumnValueFilter TimestampsFilter FamilyFilter QualifierFilter
		ColumnPrefixFilter RowFilter MultipleColumnPrefixFilter InclusiveStopFilter PageFilter ValueFilter ColumnPaginationFilter`) {
		c.out.layout(name)
		c.out.record("name", name)
	}
}
