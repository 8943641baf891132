package shell

import (
	"slices"
	"time"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/shell/ruby"
)

func snapshotCommands() map[string]command {
	return map[string]command{
		"snapshot":               {2, 3, (*call).snapshot},
		"clone_snapshot":         action(2, 3, (*call).cloneSnapshot),
		"restore_snapshot":       action(1, 2, (*call).restoreSnapshot),
		"delete_snapshot":        action(1, 1, func(c *call) { c.check(c.cluster.DeleteSnapshot(c.ctx, c.Text(0))) }),
		"delete_all_snapshot":    action(1, 1, (*call).deleteAllSnapshots),
		"delete_table_snapshots": action(1, 2, (*call).deleteTableSnapshots),
		"list_snapshots":         {0, 1, func(c *call) ruby.Value { return c.listSnapshots(".*", c.TextOr(0, ".*")) }},
		"list_table_snapshots":   {1, 2, func(c *call) ruby.Value { return c.listSnapshots(c.Text(0), c.TextOr(1, ".*")) }},
	}
}

func (c *call) snapshot() ruby.Value {
	c.check(schema.CheckSnapshotName(c.Text(1)))
	o := optionsOf(c.Or(2, nil))
	snapshot := &pb.SnapshotDescription{Name: new(c.Text(1)), Table: new(c.tableName(0).String()), Type: pb.SnapshotDescription_FLUSH.Enum()}
	if o.flag("SKIP_FLUSH", false) {
		snapshot.Type = pb.SnapshotDescription_SKIPFLUSH.Enum()
	}
	if o.has("TTL") {
		snapshot.Ttl = new(o.number("TTL", 0))
	}
	if o.has("MAX_FILESIZE") {
		snapshot.MaxFileSize = new(o.number("MAX_FILESIZE", 0))
	}
	c.warnUnread(o)
	if c.check(c.cluster.Snapshot(c.ctx, snapshot)); c.Len() > 2 {
		return ruby.NewArray(c.Arg(2)) // HBase's shell returns the options.
	}
	return nil
}

func (c *call) snapshots() []*pb.SnapshotDescription {
	snapshots, err := c.cluster.Snapshots(c.ctx)
	c.check(err)
	return snapshots
}

func (c *call) restoreInto(table schema.TableName, o options) {
	request := &pb.RestoreSnapshotRequest{
		Snapshot:   &pb.SnapshotDescription{Name: new(c.Text(0)), Table: new(table.String())},
		RestoreACL: new(o.flag("RESTORE_ACL", false)),
	}
	if o.has("CLONE_SFT") {
		request.CustomSFT = new(o.text("CLONE_SFT"))
	}
	c.warnUnread(o)
	err := c.cluster.RunProcedure(c.ctx, "RestoreSnapshot", request, &pb.RestoreSnapshotResponse{})
	if err != nil && op.ClassOf(err) == op.NamespaceNotFound {
		fail("Unknown namespace: %s!", table.Namespace)
	}
	c.check(err)
}

// cloneSnapshot looks first because the call is the one that restores, and would overwrite a disabled table.
func (c *call) cloneSnapshot() {
	c.requireAbsent(1)
	c.restoreInto(c.tableName(1), optionsOf(c.Or(2, nil)))
}

func (c *call) restoreSnapshot() {
	snapshots := c.snapshots()
	at := slices.IndexFunc(snapshots, func(s *pb.SnapshotDescription) bool { return s.GetName() == c.Text(0) })
	if at < 0 {
		failWithHint("There is no snapshot of that name; try list_snapshots.", "Unable to find the table name for snapshot=%s", c.Text(0))
	}
	table := schema.ParseTableName(snapshots[at].GetTable())
	if state, found := c.lookUp(table); found && state != pb.TableState_DISABLED {
		fail("Table %s should be disabled!", table)
	}
	c.restoreInto(table, optionsOf(c.Or(1, nil)))
}

// showSnapshots prints those whose tables and names match, and returns the names.
func (c *call) showSnapshots(tablePattern, namePattern string) (names []string) {
	tableMatches, nameMatches, snapshots := c.wholeMatcher(tablePattern), c.wholeMatcher(namePattern), c.snapshots()
	c.out.heading("SNAPSHOT", "TABLE + CREATION TIME")
	for _, s := range snapshots {
		if table := schema.ParseTableName(s.GetTable()).String(); tableMatches(table) && nameMatches(s.GetName()) {
			names = append(names, s.GetName())
			c.out.columns([]byte(s.GetName()), []byte(table+" ("+ruby.ToS(time.UnixMilli(s.GetCreationTime()))+")"))
			c.out.record("snapshot", s.GetName(), "table", table, "created", s.GetCreationTime(), "ttl", s.GetTtl())
		}
	}
	return names
}

func (c *call) listSnapshots(tablePattern, namePattern string) ruby.Value {
	names := c.showSnapshots(tablePattern, namePattern)
	c.out.footer(len(names))
	return ruby.Strings(names)
}

func (c *call) deleteAllSnapshots() {
	switch names := c.showSnapshots(".*", c.Text(0)); {
	case names == nil:
		c.out.note("No snapshots matched the regex %s", c.Text(0))
	case c.confirm("Delete the above %d snapshots", len(names)):
		for _, name := range names {
			c.check(c.cluster.DeleteSnapshot(c.ctx, name))
		}
		c.out.note("%d snapshots successfully deleted.", len(names))
	}
}

func (c *call) deleteTableSnapshots() {
	namePattern := c.TextOr(1, ".*")
	switch names := c.showSnapshots(c.Text(0), namePattern); {
	case names == nil:
		c.out.note("No snapshots matched the table name regular expression %s and the snapshot name regular expression %s", c.Text(0), namePattern)
	case c.confirm("Delete the above %d snapshots", len(names)):
		for _, name := range names {
			c.check(c.cluster.DeleteSnapshot(c.ctx, name))
			c.out.note("Successfully deleted snapshot: %s", name)
		}
	}
}
