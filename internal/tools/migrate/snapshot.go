package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/pb/snapshotpb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/tools/transfer"
)

const (
	snapshotsFolder = ".hbase-snapshot"
	manifestName    = "data.manifest"
	maxManifestSize = 256 << 20
	// mobRegionStart, with an id of 0, marks the region under which a snapshot lists a table's MOB files.
	mobRegionStart = ".mob"
)

// snapshot is an HBase snapshot in a store. Its files move as they are.
type snapshot struct {
	root       storage.FS
	descriptor *schema.Table
	// layout and files are the regions and the files of the manifest that Minke imports.
	layout []*minkepb.Region
	files  []*minkepb.File
	// places has where each file is below one of the dataFolders, by id.
	places map[string]string
}

// OpenSnapshot returns a snapshot as a source. The store is HBase's root folder, or one that ExportSnapshot filled.
func OpenSnapshot(ctx context.Context, root storage.FS, name string) (Source, error) {
	manifest, err := readManifest(root, name)
	if err != nil {
		return nil, err
	}
	s := &snapshot{root: root, descriptor: manifest.GetTableSchema().Schema(), places: map[string]string{}}
	regions, err := servingRegions(manifest)
	for i := 0; i < len(regions) && err == nil; i++ {
		err = errors.Join(ctx.Err(), s.addRegion(regions[i]))
	}
	if err != nil {
		return nil, fmt.Errorf("the snapshot %s: %w", name, err)
	}
	return s, nil
}

func readManifest(root storage.FS, name string) (*snapshotpb.SnapshotDataManifest, error) {
	if err := schema.CheckSnapshotName(name); err != nil {
		return nil, err
	}
	file, err := root.Open(path.Join(snapshotsFolder, name, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s in HBase's root folder; %s", path.Join(snapshotsFolder, name, manifestName), snapshotsIn(root))
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	stored, err := io.ReadAll(io.NewSectionReader(file, 0, min(file.Size(), maxManifestSize)))
	if err != nil {
		return nil, err
	}
	manifest := new(snapshotpb.SnapshotDataManifest)
	if err := proto.Unmarshal(stored, manifest); err != nil {
		return nil, fmt.Errorf("the manifest of the snapshot %s is damaged: %w", name, err)
	}
	return manifest, nil
}

func snapshotsIn(root storage.FS) string {
	paths, _ := root.List(snapshotsFolder) // The list is only a hint.
	var names []string
	for _, p := range paths {
		if path.Base(p) == manifestName && path.Dir(path.Dir(p)) == snapshotsFolder {
			names = append(names, path.Base(path.Dir(p)))
		}
	}
	if len(names) == 0 {
		return "it has no snapshots"
	}
	return fmt.Sprintf("it has the snapshots %.500s", strings.Join(names, ", "))
}

// servingRegions returns the regions that hold the rows, in order. The parents of splits are listed too, for their files' sake.
func servingRegions(manifest *snapshotpb.SnapshotDataManifest) (regions []*snapshotpb.SnapshotRegionManifest, err error) {
	for _, region := range manifest.GetRegionManifests() {
		info := region.GetRegionInfo()
		if info.GetRegionId() == 0 && string(info.GetStartKey()) == mobRegionStart {
			for _, family := range region.GetFamilyFiles() {
				if len(family.GetStoreFiles()) > 0 {
					return nil, fmt.Errorf("the family %s keeps values in MOB files, so its own files hold only pointers; "+
						"migrate the table from the running cluster, which returns the values", cell.Printable(family.GetFamilyName()))
				}
			}
		} else if !info.GetSplit() && info.GetReplicaId() == 0 {
			regions = append(regions, region)
		}
	}
	slices.SortFunc(regions, func(a, b *snapshotpb.SnapshotRegionManifest) int {
		return bytes.Compare(a.GetRegionInfo().GetStartKey(), b.GetRegionInfo().GetStartKey())
	})
	var next []byte
	for i, region := range regions {
		rows := region.GetRegionInfo().Schema().Range
		if !bytes.Equal(rows.Start, next) || !rows.Contains(next) || (len(rows.End) == 0) != (i == len(regions)-1) {
			return nil, fmt.Errorf("its regions overlap or leave a gap near the row '%s'; take it again", cell.Printable(next))
		}
		next = rows.End
	}
	if len(regions) == 0 {
		return nil, errors.New("it has no regions")
	}
	return regions, nil
}

func (s *snapshot) addRegion(listed *snapshotpb.SnapshotRegionManifest) error {
	info := listed.GetRegionInfo().Schema()
	region := &minkepb.Region{Start: info.Start, End: info.End}
	for _, family := range listed.GetFamilyFiles() {
		// The folder of a deleted family can linger.
		if s.descriptor.Family(family.GetFamilyName()) == nil {
			continue
		}
		store, err := s.resolveStore(info, family)
		if err != nil {
			return err
		}
		region.Stores = append(region.Stores, store)
	}
	s.layout = append(s.layout, region)
	return nil
}

func (s *snapshot) Descriptor() *schema.Table  { return s.descriptor }
func (*snapshot) keepsRaw(*schema.Family) bool { return true }

func (*snapshot) is(context.Context, *client.Table) (bool, error) { return false, nil }

func (s *snapshot) regions() (rows []cell.Range) {
	for _, region := range s.layout {
		rows = append(rows, cell.Range{Start: region.Start, End: region.End})
	}
	return rows
}

func (s *snapshot) upload(ctx context.Context, target *client.Client, manifest *minkepb.Manifest, report io.Writer) (int64, error) {
	manifest.Regions, manifest.Files = s.layout, s.files
	return transfer.UploadFiles(ctx, target, manifest, func(file *minkepb.File) (storage.Reader, error) { return s.open(file.GetPath()) }, report)
}
