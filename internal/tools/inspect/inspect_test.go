package inspect

import (
	"errors"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

func TestAFileIsShownAsPrintableText(t *testing.T) {
	var store storage.Memory
	out, _ := store.Create("file")
	w, _ := hfile.NewWriter(out, hfile.WriterOptions{Compression: schema.LZ4, Encoding: schema.Diff})
	put := cell.Parts{Row: []byte("a\n"), Family: []byte("f"), Timestamp: 5, Type: cell.Put, Value: []byte("\x1b"), Tags: cell.Tags{}.Add(8, []byte{1})}
	marker := cell.Parts{Row: []byte("b"), Family: []byte("f"), Timestamp: 6, Type: cell.DeleteFamily}
	written := errors.Join(w.Append(cell.Append(nil, put), 3), w.Append(cell.Append(nil, marker), 4), w.Finish(hfile.Summary{}))
	r, err := hfile.OpenIn(&store, "file", hfile.Slot{})
	if err = errors.Join(written, err); err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := errors.Join(Summary(&text, r), Properties(&text, r), Cells(&text, r, cell.Range{End: []byte("b")}, true)); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(text.String()), " ")
	for _, want := range []string{"cells 2 delete markers 1, for whole families 1", "last key b/f:/6/DeleteFamily", "compression LZ4", "DATA_BLOCK_ENCODING = DIFF"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from %q", want, got)
		}
	}
	if last := `a\x0A/f:/5/Put seq=3 tag8=01 value=\x1B`; !strings.HasSuffix(got, last) {
		t.Errorf("%q does not end with %q", got, last)
	}
}
