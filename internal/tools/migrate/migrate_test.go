package migrate

import (
	"io"
	"path"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/pb/snapshotpb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/tools/transfer/transfertest"
)

var must, refused = transfertest.Must, transfertest.Refused

var tableName = schema.ParseTableName("t")

func fromLive(t *testing.T, source, target transfertest.Cluster, o Options) (Result, error) {
	table, err := OpenLive(t.Context(), source.Client, tableName)
	must(t, err)
	return Run(t.Context(), table, target.Client, o)
}

func TestALiveTableArrivesWithItsMarkers(t *testing.T) {
	source, target := transfertest.Start(t), transfertest.Start(t)
	source.Create("t", schema.Attributes{"COMPRESSION": "ZSTD"})
	source.Write("t", "a", 1, cell.Put, "hidden")
	source.Write("t", "a", 2, cell.DeleteColumn, "")
	source.Write("t", "a", 3, cell.Put, "seen")
	result, err := fromLive(t, source, target, Options{})
	if must(t, err); result.Cells != 3 || result.Regions != 2 || result.VisibleOnly != 0 {
		t.Errorf("got %+v", result)
	}
	target.Expect("t", "a@3=seen a@2=DeleteColumn a@1=hidden")
	_, err = fromLive(t, source, source, Options{})
	refused(t, err, "the same table")
	want, _ := source.Descriptor(t.Context(), tableName)
	if got, _ := target.Descriptor(t.Context(), tableName); !proto.Equal(pb.FromTable(got), pb.FromTable(want)) {
		t.Errorf("the descriptor is %v, want %v", got.Attributes, want.Attributes)
	}

	source.Take("flush", "t") // This drops the hidden cell.
	if result, err = fromLive(t, source, target, Options{}); err != nil || !result.Existed || result.VisibleOnly != 1 {
		t.Errorf("a second run returned %+v: %v", result, err)
	}
	source.Write("t", "z", 1, cell.Put, "late")
	_, err = fromLive(t, source, target, Options{})
	refused(t, err, "only the source has the cell z/f:q/1/Put")
	target.Write("t", "z", 1, cell.Put, "other")
	_, err = fromLive(t, source, target, Options{})
	refused(t, err, "another value")
}

func TestAWriteAfterAMarkerStaysVisibleUnderNewVersionBehavior(t *testing.T) {
	source, target := transfertest.Start(t), transfertest.Start(t)
	source.Create("t", schema.Attributes{"NEW_VERSION_BEHAVIOR": "true"})
	source.Write("t", "a", 1, cell.Put, "hidden")
	source.Write("t", "a", 5, cell.DeleteColumn, "")
	source.Write("t", "a", 2, cell.Put, "seen")
	_, err := fromLive(t, source, target, Options{})
	must(t, err)
	target.Expect("t", "a@2=seen")
}

// root is an HBase root folder with the snapshot s of the table t.
type root struct {
	t        *testing.T
	store    storage.Memory
	manifest snapshotpb.SnapshotDataManifest
}

func (r *root) create(name string, write func(io.Writer)) {
	out, err := r.store.Create(name)
	must(r.t, err)
	write(out)
}

// file writes the same value to the rows a and z.
func (r *root) file(name string, seq uint64, value string) {
	r.create(name, func(out io.Writer) {
		w, err := hfile.NewWriter(out, hfile.WriterOptions{Compression: schema.GZ})
		must(r.t, err)
		for _, row := range []string{"a", "z"} {
			must(r.t, w.Append(cell.Append(nil, cell.Parts{Row: []byte(row), Family: []byte("f"), Qualifier: []byte("q"), Timestamp: 1, Type: cell.Put, Value: []byte(value)}), 0))
		}
		must(r.t, w.Finish(hfile.Summary{MaxSeq: seq}))
	})
}

func (r *root) region(start, end string, files ...*snapshotpb.SnapshotRegionManifest_StoreFile) *pb.RegionInfo {
	info := pb.FromRegion(schema.Region{Table: tableName, Range: cell.Range{Start: []byte(start), End: []byte(end)}})
	r.manifest.RegionManifests = append(r.manifest.RegionManifests, &snapshotpb.SnapshotRegionManifest{RegionInfo: info,
		FamilyFiles: []*snapshotpb.SnapshotRegionManifest_FamilyFiles{{FamilyName: []byte("f"), StoreFiles: files}}})
	return info
}

func (r *root) open() (Source, error) {
	name := path.Join(snapshotsFolder, "s", manifestName)
	_ = r.store.Remove(name)
	stored, err := proto.Marshal(&r.manifest)
	must(r.t, err)
	r.create(name, func(out io.Writer) { _, _ = out.Write(stored) })
	return OpenSnapshot(r.t.Context(), &r.store, "s")
}

func listed(name string) *snapshotpb.SnapshotRegionManifest_StoreFile {
	return &snapshotpb.SnapshotRegionManifest_StoreFile{Name: &name}
}

func half(name string, which snapshotpb.Reference_Range) *snapshotpb.SnapshotRegionManifest_StoreFile {
	return &snapshotpb.SnapshotRegionManifest_StoreFile{Name: &name, Reference: &snapshotpb.Reference{Splitkey: cell.FirstOnRow(nil, []byte("m")), Range: &which}}
}

func TestASnapshotsFilesKeepTheirOrderAndHalves(t *testing.T) {
	r := &root{t: t}
	r.manifest.TableSchema = pb.FromTable(transfertest.Descriptor("t", nil).WithAttribute("coprocessor$1", "|com.example.Observer|1|"))
	r.file("archive/data/default/t/aa/f/01", 20, "parent")
	r.file("data/ns/other.table/bb/f/02", 10, "linked")
	r.file("data/ns/other.table/bb/f/03_SeqId_30_", 0, "bulk")
	r.region("", "").Split = new(true)
	r.region("q", "", half("ns=other.table=bb-03_SeqId_30_.cc", snapshotpb.Reference_TOP), half("01.aa", snapshotpb.Reference_TOP))
	_, err := r.open()
	refused(t, err, "leave a gap")
	r.region("", "q", half("01.aa", snapshotpb.Reference_BOTTOM), listed("ns=other.table=bb-02"), half("ns=other.table=bb-03_SeqId_30_.cc", snapshotpb.Reference_TOP))
	source, err := r.open()
	must(t, err)

	target := transfertest.Start(t)
	_, err = Run(t.Context(), source, target.Client, Options{})
	refused(t, err, "com.example.Observer")
	result, err := Run(t.Context(), source, target.Client, Options{Without: []string{"coprocessor"}})
	if must(t, err); result.Cells != 2 {
		t.Errorf("got %+v", result)
	}
	target.Expect("t", "a@1=parent z@1=bulk")

	must(t, r.store.Remove("data/ns/other.table/bb/f/02"))
	_, err = r.open()
	refused(t, err, "ns/other.table/bb/f/02 is in neither")
	r.region(mobRegionStart, "", listed("04"))
	_, err = r.open()
	refused(t, err, "MOB files")
	_, err = OpenSnapshot(t.Context(), &r.store, "missing")
	refused(t, err, "it has the snapshots s")
}
