package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/pb/snapshotpb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

// dataFolders are where a table's file can be, in the order in which HBase moves it, so that a search cannot miss it.
var dataFolders = []string{"data", ".tmp/data", "archive/data"}

func (s *snapshot) open(place string) (storage.Reader, error) {
	for _, folder := range dataFolders {
		if file, err := s.root.Open(path.Join(folder, place)); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	return nil, fmt.Errorf("the file %s is in neither data/ nor archive/data/", place)
}

func (s *snapshot) openHFile(place string) (*hfile.Reader, error) {
	file, err := s.open(place)
	if err != nil {
		return nil, err
	}
	return hfile.Open(file, place, hfile.Slot{})
}

// listedName matches FILE or, for a link to another table's file, [NAMESPACE=]TABLE=REGION-FILE.
// For half of a file, a dot and the parent region follow.
var listedName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:([^=/]+)=)?([^=/]+)=([0-9a-f]+)-)?([0-9a-f]+(?:_SeqId_([0-9]+)_|_del)?)(?:\.([0-9a-f]+))?$`)
})

// storeFile is an entry of a snapshot's store, with what orders it among the others.
type storeFile struct {
	schema.StoreFile
	name, id string
}

func (s *snapshot) resolveStore(region schema.Region, listed *snapshotpb.SnapshotRegionManifest_FamilyFiles) (*minkepb.Store, error) {
	var files []storeFile
	for _, entry := range listed.GetStoreFiles() {
		file, err := s.resolveFile(region, string(listed.GetFamilyName()), entry)
		if err != nil {
			return nil, err
		}
		if file.Share == 0 { // None of its rows is in this region.
			continue
		}
		if files = append(files, file); s.places[file.id] == "" {
			s.places[file.id] = file.Path
			s.files = append(s.files, &minkepb.File{Id: &file.id, Family: listed.GetFamilyName(), Size: &file.Size, Path: &file.Path})
		}
	}
	// This is HBase's order, in which the later of two files wins for cells with equal keys and numbers.
	slices.SortFunc(files, func(a, b storeFile) int {
		return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(b.Size, a.Size), strings.Compare(a.name, b.name))
	})
	store := &minkepb.Store{Family: listed.GetFamilyName()}
	for _, file := range files {
		store.Entries = append(store.Entries, minkepb.FromEntry(file.id, file.StoreFile))
	}
	return store, nil
}

func (s *snapshot) resolveFile(region schema.Region, family string, entry *snapshotpb.SnapshotRegionManifest_StoreFile) (storeFile, error) {
	parts := listedName().FindStringSubmatch(entry.GetName())
	if parts == nil {
		return storeFile{}, fmt.Errorf("%q is not the name of a store file, a link or a reference", entry.GetName())
	}
	table, folder, base, bulkSeq := region.Table, cmp.Or(parts[3], parts[6], region.EncodedName()), parts[4], parts[5]
	if parts[2] != "" {
		table = schema.TableName{Namespace: cmp.Or(parts[1], schema.DefaultNamespace), Qualifier: parts[2]}
	}
	if err := errors.Join(table.Check(), schema.CheckFamilyName([]byte(family))); err != nil {
		return storeFile{}, err
	}
	place := path.Join(table.Namespace, table.Qualifier, folder, family, base)
	reader, err := s.openHFile(place)
	if err != nil {
		return storeFile{}, err
	}
	defer reader.Close()
	info := reader.Info()
	if entry.FileSize != nil && entry.GetFileSize() != uint64(info.Size) {
		return storeFile{}, fmt.Errorf("the file %s has %d bytes, and had %d when the snapshot was taken", place, info.Size, entry.GetFileSize())
	}
	file := storeFile{name: entry.GetName(), id: minkepb.FileID(place, info.Size, info.Created),
		StoreFile: schema.StoreFile{Path: place, Size: info.Size, Created: info.Created, Major: info.Major}}
	rows, upper, err := halfOf(entry.GetReference())
	if err != nil {
		return file, fmt.Errorf("%s: %w", entry.GetName(), err)
	}
	file.number(info, bulkSeq, upper)
	var overlaps bool
	if file.Range, overlaps = rows.Intersect(region.Range); overlaps {
		file.Share, err = reader.BytesWithin(file.Range)
	}
	return file, err
}

// halfOf returns the rows that a reference keeps; without one, all. HBase cuts files only at the start of a row.
func halfOf(reference *snapshotpb.Reference) (rows cell.Range, upper bool, err error) {
	if reference == nil {
		return rows, false, nil
	}
	key := cell.Key(reference.GetSplitkey())
	if key.Validate() != nil || len(key.Family()) > 0 {
		return rows, false, errors.New("the reference does not cut its file at the start of a row")
	}
	if reference.GetRange() == snapshotpb.Reference_TOP {
		return cell.Range{Start: key.Row()}, true, nil
	}
	return cell.Range{End: key.Row()}, false, nil
}

// number gives the file the sequence number that HBase gives it on opening. A bulk load puts that in the name.
func (f *storeFile) number(info *hfile.Info, bulkSeq string, upperHalf bool) {
	f.Seq = info.MaxSeq
	if named, err := strconv.ParseUint(bulkSeq, 10, 63); err == nil {
		f.Seq = named
	}
	bulk := bulkSeq != "" || info.BulkLoad
	if upperHalf {
		f.Seq++
	}
	if bulk && info.KeepsSeqs {
		f.Seq++
	}
	if f.BulkLoaded = bulk && !info.KeepsSeqs; !f.BulkLoaded {
		f.Seq = max(f.Seq, info.MaxCellSeq)
	}
}
