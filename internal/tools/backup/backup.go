// Package backup copies snapshots to another store and back. Store files never change, so a backup
// copies only those that no earlier one has.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/tools/transfer"
)

// Result describes a backup or a restore.
type Result struct {
	Backup string
	Table  schema.TableName
	// Size is that of all the snapshot's files, and Copied how much of it had to move.
	Size, Copied int64
}

// Options is how a backup is made.
type Options struct {
	// Recheck also reads the files that earlier backups wrote, and replaces any that is damaged.
	Recheck  bool
	Progress io.Writer
}

// Run copies a snapshot to a store. After an interruption, running it again copies only the rest.
func Run(ctx context.Context, cluster *client.Client, snapshot string, store storage.FS, o Options) (Result, error) {
	manifest, err := transfer.Describe(ctx, cluster, snapshot)
	if err == nil {
		err = check(manifest)
	} else if op.ClassOf(err) == op.SnapshotDoesNotExist {
		err = fmt.Errorf("%w; a backup is a copy of a snapshot, which the shell takes: snapshot 'TABLE', '%s'", err, snapshot)
	}
	if err != nil {
		return Result{}, err
	}
	trusted, _, err := listedFiles(store, "")
	if err != nil {
		return Result{}, err
	}
	meter := transfer.NewMeter(o.Progress, "backup "+snapshot, manifest.Size())
	defer meter.Stop()
	err = transfer.Each(ctx, manifest.GetFiles(), func(ctx context.Context, file *minkepb.File) error {
		if present, err := has(ctx, store, file, trusted[file.GetId()] && !o.Recheck); present || err != nil {
			meter.Skip(file.GetSize())
			return err
		}
		err := replace(store, filePath(file), func(out io.Writer) error {
			return transfer.Download(ctx, cluster, snapshot, file, io.MultiWriter(out, meter))
		})
		if err == nil {
			_, err = hfile.VerifyIn(ctx, store, filePath(file), file.GetPath())
		}
		return err
	})
	if err == nil {
		err = writeManifest(store, manifest)
	}
	return Result{nameOf(manifest), manifest.GetTable().GetTableName().Schema(), manifest.Size(), meter.Moved()}, err
}

// listedFiles returns the ids of the files in all backups but one, and why any manifest could not be read.
func listedFiles(store storage.FS, except string) (ids map[string]bool, unread, err error) {
	backups, err := List(store)
	ids = map[string]bool{}
	for backup := range backups {
		if backup.Name == except {
			continue
		}
		unread = errors.Join(unread, backup.Err)
		for _, file := range backup.Manifest.GetFiles() {
			ids[file.GetId()] = true
		}
	}
	return ids, unread, err
}

// has reports whether the store has a sound copy of a file. One that no manifest vouches for is read in full.
func has(ctx context.Context, store storage.FS, file *minkepb.File, trusted bool) (bool, error) {
	stored, err := store.Open(filePath(file))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	size := stored.Size()
	if err := stored.Close(); err != nil || size != file.GetSize() || trusted {
		return size == file.GetSize(), err
	}
	_, err = hfile.VerifyIn(ctx, store, filePath(file), filePath(file))
	if _, damaged := errors.AsType[*hfile.CorruptError](err); damaged {
		return false, nil
	}
	return err == nil, err
}

// replace writes a file durably, in place of what an interrupted run may have left.
func replace(store storage.FS, name string, write func(io.Writer) error) error {
	if err := removeIfPresent(store, name); err != nil {
		return err
	}
	out, err := store.Create(name)
	if err != nil {
		return err
	}
	if err = write(out); err == nil {
		err = out.Sync()
	}
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, store.Remove(name))
	}
	return nil
}

func removeIfPresent(store storage.FS, name string) error {
	if err := store.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// writeManifest never replaces a sound one.
func writeManifest(store storage.FS, manifest *minkepb.Manifest) error {
	name := nameOf(manifest)
	switch existing, err := readManifest(store, name); {
	case err == nil && proto.Equal(existing, manifest):
		return nil
	case err == nil:
		return fmt.Errorf("the store has a backup named %s with other files, from another cluster or an earlier restore", name)
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrDamaged):
		return err
	}
	stored, err := encodeManifest(manifest)
	if err != nil {
		return err
	}
	return replace(store, path.Join(manifestsFolder, name), func(out io.Writer) error {
		_, err := out.Write(stored)
		return err
	})
}

// Delete removes a backup, by its full name, and the files that no other has. It returns their size.
// No backup to the store may be running.
func Delete(store storage.FS, name string) (freed int64, err error) {
	backup, err := find(store, name)
	if err != nil {
		return 0, err
	}
	if backup.Name != name {
		return 0, fmt.Errorf("give the backup's full name, as in %s", backup.Name)
	}
	if backup.Err != nil && !errors.Is(backup.Err, ErrDamaged) {
		return 0, backup.Err
	}
	needed, unread, err := listedFiles(store, name)
	if err = errors.Join(err, unread); err != nil && backup.Err == nil {
		return 0, fmt.Errorf("cannot tell which files are still needed: %w", err)
	}
	if err := store.Remove(path.Join(manifestsFolder, name)); err != nil {
		return 0, err
	}
	for _, file := range backup.Manifest.GetFiles() {
		if !needed[file.GetId()] {
			freed, err = freed+file.GetSize(), errors.Join(err, removeIfPresent(store, filePath(file)))
		}
	}
	return freed, err
}

// RestoreOptions says what a backup becomes.
type RestoreOptions struct {
	// Table, if set, replaces the name of the table that the snapshot was taken of.
	Table schema.TableName
	// Snapshot, if set, asks for a snapshot with that name instead of a table.
	Snapshot string
	Progress io.Writer
}

// Restore makes a new table or snapshot of a backup. After an interruption, running it again sends only the rest.
func Restore(ctx context.Context, cluster *client.Client, store storage.FS, name string, o RestoreOptions) (Result, error) {
	backup, err := find(store, name)
	if err = errors.Join(err, backup.Err); err != nil {
		return Result{}, err
	}
	manifest := backup.Manifest
	if o.Table != (schema.TableName{}) {
		manifest.Table.TableName = pb.FromTableName(o.Table)
	}
	result := Result{Backup: backup.Name, Table: manifest.GetTable().GetTableName().Schema(), Size: manifest.Size()}
	if err := errors.Join(result.Table.Check(), checkFree(ctx, cluster, result.Table, o.Snapshot)); err != nil {
		return result, err
	}
	open := func(file *minkepb.File) (storage.Reader, error) { return store.Open(filePath(file)) }
	for _, file := range manifest.GetFiles() {
		file.Path = new(filePath(file))
	}
	if result.Copied, err = transfer.UploadFiles(ctx, cluster, manifest, open, o.Progress); err != nil {
		return result, err
	}
	if o.Snapshot == "" {
		return result, transfer.CreateTable(ctx, cluster, manifest)
	}
	manifest.Snapshot.Name = &o.Snapshot
	return result, transfer.Import(ctx, cluster, manifest)
}

// checkFree refuses, before anything is sent, a name that is taken.
func checkFree(ctx context.Context, cluster *client.Client, table schema.TableName, snapshot string) error {
	if snapshot == "" {
		existing, err := transfer.FindTable(ctx, cluster, table)
		if existing != nil {
			return fmt.Errorf("the table %s exists: restore under another name with --table, or with --snapshot and then the shell's restore_snapshot", table)
		}
		return err
	}
	all, err := cluster.Snapshots(ctx)
	if slices.ContainsFunc(all, func(s *pb.SnapshotDescription) bool { return s.GetName() == snapshot }) {
		return fmt.Errorf("the snapshot %s exists", snapshot)
	}
	return errors.Join(err, schema.CheckSnapshotName(snapshot))
}
