package backup

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/tools/transfer/transfertest"
)

var must, refused = transfertest.Must, transfertest.Refused

const (
	firstCells  = "a@1=old z@2=DeleteColumn z@1=hidden"
	secondCells = "a@1=new z@2=DeleteColumn z@1=hidden"
)

// twoBackups returns a folder with the backups of two snapshots, of which the second has one more file.
func twoBackups(t *testing.T) (source transfertest.Cluster, folder string, first, second Result) {
	source, folder = transfertest.Start(t), t.TempDir()
	source.Create("t", schema.Attributes{"KEEP_DELETED_CELLS": "TRUE"})
	source.Write("t", "a", 1, cell.Put, "old")
	source.Write("t", "z", 1, cell.Put, "hidden")
	source.Write("t", "z", 2, cell.DeleteColumn, "")
	source.Take("first", "t")
	source.Write("t", "a", 1, cell.Put, "new")
	source.Take("second", "t")
	first, err := Run(t.Context(), source.Client, "first", storage.NewLocal(folder), Options{})
	must(t, err)
	second, err = Run(t.Context(), source.Client, "second", storage.NewLocal(folder), Options{})
	must(t, err)
	return source, folder, first, second
}

func restoreAs(t *testing.T, target transfertest.Cluster, folder, backup, table string) error {
	_, err := Restore(t.Context(), target.Client, storage.NewLocal(folder), backup, RestoreOptions{Table: schema.ParseTableName(table)})
	return err
}

func TestBackupsAreIncrementalAndRestoreElsewhere(t *testing.T) {
	_, folder, first, second := twoBackups(t)
	if first.Copied != first.Size || second.Copied != second.Size-first.Size || second.Copied == 0 {
		t.Errorf("the backups are %+v and %+v", first, second)
	}
	target := transfertest.Start(t)
	must(t, restoreAs(t, target, folder, "first", "other:t"))
	must(t, restoreAs(t, target, folder, second.Backup, "t"))
	target.Expect("other:t", firstCells)
	target.Expect("t", secondCells)
	// The new cluster's own writes must count as later than the restored ones.
	target.Write("t", "a", 1, cell.Put, "newest")
	target.Expect("t", "a@1=newest z@2=DeleteColumn z@1=hidden")
	if snapshots, err := target.Snapshots(t.Context()); len(snapshots) > 0 || err != nil {
		t.Errorf("restoring left the snapshots %v: %v", snapshots, err)
	}
	refused(t, restoreAs(t, target, folder, "first", "t"), "exists")
	refused(t, restoreAs(t, target, folder, "third", "u"), "no backup named third")
	_, missing := Run(t.Context(), target.Client, "t", storage.NewLocal(folder), Options{})
	refused(t, missing, "snapshot 'TABLE', 't'")
}

func TestARestoredSnapshotRollsATableBack(t *testing.T) {
	source, folder, _, _ := twoBackups(t)
	_, err := Restore(t.Context(), source.Client, storage.NewLocal(folder), "first", RestoreOptions{Snapshot: "back"})
	must(t, err)
	name := schema.ParseTableName("t")
	must(t, source.DisableTable(t.Context(), name))
	must(t, source.RestoreSnapshot(t.Context(), "back", name))
	must(t, source.EnableTable(t.Context(), name))
	source.Expect("t", firstCells)
}

func TestDeletingKeepsWhatOtherBackupsNeed(t *testing.T) {
	source, folder, first, second := twoBackups(t)
	store := storage.NewLocal(folder)
	_, err := Delete(store, "second")
	refused(t, err, "full name")
	if freed, err := Delete(store, second.Backup); err != nil || freed != second.Copied {
		t.Fatalf("freed %d of %d: %v", freed, second.Copied, err)
	}
	must(t, restoreAs(t, source, folder, "first", "u"))
	source.Expect("u", firstCells)
	_, err = Delete(store, first.Backup)
	if left, _ := store.List(""); err != nil || len(left) > 0 {
		t.Errorf("%v are left: %v", left, err)
	}
}

func change(t *testing.T, pattern string, edit func([]byte) []byte) {
	names, err := filepath.Glob(pattern)
	must(t, err)
	for _, name := range names {
		data, err := os.ReadFile(name)
		must(t, err)
		must(t, os.WriteFile(name, edit(data), 0o600))
	}
}

func flip(data []byte) []byte { data[40] ^= 1; return data }

func TestDamageIsRefusedAndRepaired(t *testing.T) {
	source, folder, _, second := twoBackups(t)
	again := func(o Options, copied int64) {
		t.Helper()
		if result, err := Run(t.Context(), source.Client, "second", storage.NewLocal(folder), o); err != nil || result.Copied != copied {
			t.Fatalf("copied %d bytes, want %d: %v", result.Copied, copied, err)
		}
	}
	change(t, filepath.Join(folder, "files/*"), flip)
	refused(t, restoreAs(t, source, folder, "second", "u"), "damaged at offset 0")
	again(Options{}, 0)
	again(Options{Recheck: true}, second.Size)

	// Without manifests, as after an interruption, sound files are kept and others are not.
	change(t, filepath.Join(folder, "backups/*"), func(data []byte) []byte { return data[:len(data)/2] })
	refused(t, restoreAs(t, source, folder, "second", "u"), "incomplete or damaged")
	again(Options{}, 0)
	change(t, filepath.Join(folder, "backups/*"), flip)
	change(t, filepath.Join(folder, "files/*"), flip)
	again(Options{}, second.Size)
	must(t, restoreAs(t, source, folder, "second", "u"))
	source.Expect("u", secondCells)

	change(t, filepath.Join(folder, "backups/second*"), func(data []byte) []byte {
		data[len(manifestMagic)+3]++
		return sealed(data[:len(data)-4])
	})
	refused(t, restoreAs(t, source, folder, "second", "v"), "has version 2")
}

func sealed(data []byte) []byte { return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)) }

func FuzzManifest(f *testing.F) {
	stored, _ := encodeManifest(&minkepb.Manifest{Snapshot: &pb.SnapshotDescription{Name: new("s")}, Table: pb.FromTable(transfertest.Descriptor("t", nil)),
		Files: []*minkepb.File{{Id: new(minkepb.FileID()), Family: []byte("f"), Size: new(int64(1))}}})
	f.Add(stored[:len(stored)-4])
	f.Fuzz(func(t *testing.T, data []byte) {
		manifest, _ := decodeManifest(sealed(data[:len(data):len(data)]))
		for _, file := range manifest.GetFiles() {
			if filepath.Dir(filePath(file)) != filesFolder {
				t.Errorf("a manifest points to %s", filePath(file))
			}
		}
	})
}
