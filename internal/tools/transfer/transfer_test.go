package transfer

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/tools/transfer/transfertest"
)

var must, refused = transfertest.Must, transfertest.Refused

// flakyFile fails to read past a limit.
type flakyFile struct {
	*bytes.Reader
	limit int64
}

func (f flakyFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= f.limit {
		return 0, errors.New("the disk has gone")
	}
	return f.Reader.ReadAt(p, offset)
}

func (flakyFile) Close() error { return nil }

// oneFile returns a snapshot of one cell with the sequence number 9, and a way to open its file.
func oneFile(t *testing.T, valueSize int) (*minkepb.Manifest, func(limit int64) Opener) {
	var stored bytes.Buffer
	w, err := hfile.NewWriter(&stored, hfile.WriterOptions{Compression: schema.Uncompressed})
	must(t, err)
	must(t, w.Append(cell.Append(nil, cell.Parts{Row: []byte("r"), Family: []byte("f"), Type: cell.Put, Value: make([]byte, valueSize)}), 9))
	must(t, w.Finish(hfile.Summary{}))
	id := minkepb.FileID("one")
	manifest := &minkepb.Manifest{
		Snapshot: &pb.SnapshotDescription{Name: new("s")}, Table: pb.FromTable(transfertest.Descriptor("t", nil)),
		Files:   []*minkepb.File{{Id: &id, Family: []byte("f"), Size: new(int64(stored.Len()))}},
		Regions: []*minkepb.Region{{Stores: []*minkepb.Store{{Family: []byte("f"), Entries: []*minkepb.Entry{{File: &id, Seq: new(uint64(9))}}}}}},
	}
	return manifest, func(limit int64) Opener {
		return func(*minkepb.File) (storage.Reader, error) {
			return flakyFile{bytes.NewReader(stored.Bytes()), limit}, nil
		}
	}
}

func TestAnUploadGoesOnWhereItStopped(t *testing.T) {
	cluster := transfertest.Start(t)
	manifest, upTo := oneFile(t, 2*pieceSize)
	_, err := UploadFiles(t.Context(), cluster.Client, manifest, upTo(pieceSize+1), nil)
	refused(t, err, "the disk has gone")
	refused(t, Import(t.Context(), cluster.Client, manifest), "has not been uploaded")
	for _, want := range []int64{manifest.Size() - pieceSize, 0} {
		if sent, err := UploadFiles(t.Context(), cluster.Client, manifest, upTo(manifest.Size()), nil); err != nil || sent != want {
			t.Fatalf("sent %d bytes, want %d: %v", sent, want, err)
		}
	}
	must(t, Import(t.Context(), cluster.Client, manifest))

	described, err := Describe(t.Context(), cluster.Client, "s")
	must(t, err)
	var got bytes.Buffer
	must(t, Download(t.Context(), cluster.Client, "s", described.Files[0], &got))
	original, _ := upTo(manifest.Size())(nil)
	if want, _ := io.ReadAll(io.NewSectionReader(original, 0, original.Size())); !bytes.Equal(got.Bytes(), want) {
		t.Error("the file came back with other bytes")
	}
	described.Files[0].Path = new("catalog/other")
	refused(t, Download(t.Context(), cluster.Client, "s", described.Files[0], io.Discard), "has no file")

	// Two snapshots must not each believe that they alone list the file.
	manifest.Snapshot.Name = new("again")
	refused(t, Import(t.Context(), cluster.Client, manifest), "has not been uploaded")
}

func TestTheServerChecksAManifest(t *testing.T) {
	cluster := transfertest.Start(t)
	manifest, upTo := oneFile(t, 1)
	_, err := UploadFiles(t.Context(), cluster.Client, manifest, upTo(manifest.Size()), nil)
	must(t, err)
	for text, spoil := range map[string]func(*minkepb.Manifest, *minkepb.Store){
		"cover every row":   func(m *minkepb.Manifest, _ *minkepb.Store) { m.Regions[0].End = []byte("m") },
		"sequence number 8": func(_ *minkepb.Manifest, s *minkepb.Store) { s.Entries[0].Seq = new(uint64(8)) },
		"listed twice":      func(_ *minkepb.Manifest, s *minkepb.Store) { s.Entries = append(s.Entries, s.Entries[0]) },
		"the table lacks":   func(_ *minkepb.Manifest, s *minkepb.Store) { s.Family = []byte("g") },
		"another family": func(m *minkepb.Manifest, s *minkepb.Store) {
			s.Family, m.Table.ColumnFamilies[0].Name = []byte("g"), []byte("g")
		},
	} {
		spoiled := proto.CloneOf(manifest)
		spoil(spoiled, spoiled.Regions[0].Stores[0])
		refused(t, Import(t.Context(), cluster.Client, spoiled), text)
	}
	must(t, CreateTable(t.Context(), cluster.Client, manifest)) // No refusal used the upload up.
	cluster.Expect("t", "r@0=\x00")
}
