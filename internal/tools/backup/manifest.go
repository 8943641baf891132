package backup

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"path"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

// A store of backups has the files of all its snapshots in one folder, by id, and a manifest for each backup in another.
// A manifest is the magic, the version, the message, and a CRC-32 of all that. It is written last.
const (
	filesFolder     = "files"
	manifestsFolder = "backups"
	manifestMagic   = "MINKEBAK"
	manifestVersion = 1
	maxManifestSize = 256 << 20
	timeLayout      = "20060102T150405.000Z"
)

// ErrDamaged marks a manifest that was cut short or changed.
var ErrDamaged = errors.New("is incomplete or damaged")

func filePath(file *minkepb.File) string { return path.Join(filesFolder, file.GetId()) }

// nameOf returns a backup's name: the snapshot's, and when that was taken. A snapshot's name can be used again.
func nameOf(manifest *minkepb.Manifest) string {
	snapshot := manifest.GetSnapshot()
	return snapshot.GetName() + "@" + time.UnixMilli(snapshot.GetCreationTime()).UTC().Format(timeLayout)
}

func encodeManifest(manifest *minkepb.Manifest) ([]byte, error) {
	stored, err := proto.MarshalOptions{}.MarshalAppend(binary.BigEndian.AppendUint32([]byte(manifestMagic), manifestVersion), manifest)
	return binary.BigEndian.AppendUint32(stored, crc32.ChecksumIEEE(stored)), err
}

func decodeManifest(stored []byte) (*minkepb.Manifest, error) {
	body, found := bytes.CutPrefix(stored, []byte(manifestMagic))
	if !found || len(body) < 8 || crc32.ChecksumIEEE(stored[:len(stored)-4]) != binary.BigEndian.Uint32(body[len(body)-4:]) {
		return nil, ErrDamaged
	}
	if version := binary.BigEndian.Uint32(body); version != manifestVersion {
		return nil, fmt.Errorf("has version %d, and this Minke reads only version %d", version, manifestVersion)
	}
	manifest := new(minkepb.Manifest)
	if proto.Unmarshal(body[4:len(body)-4], manifest) != nil || check(manifest) != nil {
		return nil, ErrDamaged
	}
	return manifest, nil
}

// check refuses names that are not safe in a path.
func check(manifest *minkepb.Manifest) error {
	for _, file := range manifest.GetFiles() {
		if !minkepb.ValidID(file.GetId()) {
			return fmt.Errorf("%q is not the id of a file", file.GetId())
		}
	}
	return schema.CheckSnapshotName(manifest.GetSnapshot().GetName())
}

func readManifest(store storage.FS, name string) (*minkepb.Manifest, error) {
	file, err := store.Open(path.Join(manifestsFolder, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stored, err := io.ReadAll(io.NewSectionReader(file, 0, min(file.Size(), maxManifestSize)))
	if err != nil {
		return nil, err
	}
	manifest, err := decodeManifest(stored)
	if err != nil {
		return nil, fmt.Errorf("the manifest of the backup %s %w", name, err)
	}
	return manifest, nil
}

// Backup is one snapshot in a store.
type Backup struct {
	// Name is SNAPSHOT@TIME.
	Name string
	// Manifest is nil if Err says why it cannot be read.
	Manifest *minkepb.Manifest
	Err      error
}

// names returns those of a store's backups, oldest first.
func names(store storage.FS) ([]string, error) {
	paths, err := store.List(manifestsFolder)
	var found []string
	for _, p := range paths {
		if strings.Contains(path.Base(p), "@") {
			found = append(found, path.Base(p))
		}
	}
	slices.SortFunc(found, func(a, b string) int {
		return cmp.Or(strings.Compare(a[strings.IndexByte(a, '@'):], b[strings.IndexByte(b, '@'):]), strings.Compare(a, b))
	})
	return found, err
}

// List yields a store's backups, oldest first, reading one manifest at a time.
func List(store storage.FS) (iter.Seq[Backup], error) {
	all, err := names(store)
	return func(yield func(Backup) bool) {
		for _, name := range all {
			if manifest, err := readManifest(store, name); !yield(Backup{name, manifest, err}) {
				return
			}
		}
	}, err
}

// find returns the backup with a full name, or the latest of a snapshot's.
func find(store storage.FS, name string) (Backup, error) {
	all, err := names(store)
	if err != nil {
		return Backup{}, err
	}
	for _, full := range slices.Backward(all) {
		if full == name || strings.HasPrefix(full, name+"@") {
			manifest, err := readManifest(store, full)
			return Backup{full, manifest, err}, nil
		}
	}
	if len(all) == 0 {
		return Backup{}, errors.New("there are no backups there")
	}
	return Backup{}, fmt.Errorf("there is no backup named %s; the latest is %s", name, all[len(all)-1])
}
