//go:build interop

// Package hfile_test has HBase read the files that Minke writes, and Minke those that HBase writes.
package hfile_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func randomCells(full bool) (cells []cell.Entry) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func(most int) (b []byte) {
		for range random.IntN(most + 1) {
			b = append(b, "\x00a\x7f\xfe"[random.IntN(4)])
		}
		return b
	}
	for range 5000 {
		p := cell.Parts{Row: fmt.Appendf(nil, "%03d%s", random.IntN(400), letters(2)), Family: []byte("family"), Qualifier: letters(2),
			Timestamp: []int64{0, 7, 1_800_000_000_000 + random.Int64N(70_000)}[random.IntN(3)], Type: cell.Put, Value: letters(1 << random.IntN(10))}
		if random.IntN(10) == 0 {
			if p.Type, p.Value = cell.DeleteVersion+cell.Type(2*random.IntN(4)), nil; p.Type == cell.DeleteFamily || p.Type == cell.DeleteFamilyVersion {
				p.Qualifier = nil
			}
		}
		var seq uint64
		if full {
			// There are more distinct tags than HBase's dictionary holds.
			for seq = random.Uint64() >> (15 + random.IntN(49)); random.IntN(3) == 0; {
				p.Tags = p.Tags.Add(70, fmt.Append(nil, random.IntN(200)))
			}
		}
		cells = append(cells, cell.NewEntry(cell.Append(nil, p), seq, false))
	}
	slices.SortFunc(cells, func(a, b cell.Entry) int {
		return cmp.Or(cell.Compare(a.KV.Key(), b.KV.Key()), cmp.Compare(b.Seq(), a.Seq()))
	})
	return cells
}

func writeFile(t *testing.T, folder, name string, data []byte) {
	must(t, os.MkdirAll(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
}

func writeHFile(t *testing.T, folder string, o hfile.WriterOptions, set string, cells []cell.Entry) {
	o.BlockSize, o.IndexBlockSize, o.BloomPrefixLength, o.NoTags, o.NoSeqs = 1024, 256, 5, set != "full", set != "full"
	if o.Bloom == schema.BloomNone {
		o.BlockSize = 600_000 // more than a codec's chunk
	}
	var out bytes.Buffer
	w, err := hfile.NewWriter(&out, o)
	must(t, err)
	for _, e := range cells {
		must(t, w.Append(e.KV, e.Seq()))
	}
	must(t, w.Finish(hfile.Summary{MaxSeq: 1 << 50, Major: true}))
	writeFile(t, filepath.Join(folder, "minke"), fmt.Sprintf("%s-%s-%s-%s", o.Compression, o.Encoding, o.Bloom, set), out.Bytes())
}

func TestFilesGoBothWays(t *testing.T) {
	folder, sets := t.TempDir(), map[string][]cell.Entry{"full": randomCells(true), "bare": randomCells(false), "none": nil}
	for set, cells := range sets {
		var listed cell.Block
		for _, e := range cells {
			listed = binary.BigEndian.AppendUint64(listed.Add(e.KV), e.Seq())
		}
		writeFile(t, filepath.Join(folder, "cells"), set, listed)
	}
	written := 0
	for i, compression := range []schema.Compression{schema.Uncompressed, schema.GZ, schema.Snappy, schema.LZ4, schema.Zstd} {
		for j, encoding := range []schema.Encoding{schema.Unencoded, schema.Prefix, schema.Diff, schema.FastDiff, schema.RowIndex} {
			for set, cells := range sets {
				if set == "full" || set == "bare" && i == 0 || set == "none" && j == 0 {
					writeHFile(t, folder, hfile.WriterOptions{Compression: compression, Encoding: encoding, Bloom: schema.Bloom((i + j) % 4)}, set, cells)
					written++
				}
			}
		}
	}
	runHBase(t, folder)

	store := storage.NewLocal(folder)
	names, err := store.List("hbase")
	if must(t, err); len(names) != written+1 {
		t.Fatalf("HBase wrote %d files for %d", len(names), written)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { checkFile(t, store, name, sets[strings.Split(path.Base(name), "-")[3]]) })
	}
}

func runHBase(t *testing.T, folder string) {
	zstd, err := exec.Command("../hbase/hbase", "classpath", "zstd").Output()
	must(t, err)
	java := exec.Command("../hbase/hbase", "java", "server", "StoreFiles.java", folder)
	java.Env = append(os.Environ(), "EXTRA_CLASSPATH="+strings.TrimSpace(string(zstd)))
	if output, err := java.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func checkFile(t *testing.T, store storage.FS, name string, cells []cell.Entry) {
	r, err := hfile.OpenIn(store, name, hfile.Slot{})
	must(t, err)
	defer r.Close()
	must(t, r.Verify(t.Context())) // This asks the bloom filters about every cell.
	if info := r.Info(); !info.Empty() && !strings.HasPrefix(path.Base(name), fmt.Sprintf("%s-%s-%s-", info.Compression, info.Encoding, info.Bloom)) {
		t.Fatalf("the file describes itself as %+v", info)
	}
	scan, seeks := r.Iterator(hfile.ScanOptions{}), r.Iterator(hfile.ScanOptions{})
	defer scan.Close()
	defer seeks.Close()
	got := scan.First()
	for _, want := range cells {
		if !bytes.Equal(got.KV, want.KV) || got.Seq() != want.Seq() {
			t.Fatalf("got %q with number %d, want %s: %v", []byte(got.KV), got.Seq(), want.KV, scan.Err())
		}
		if found := seeks.Seek(want.KV.Key()); found.KV == nil || !bytes.Equal(found.KV.Key(), want.KV.Key()) {
			t.Fatalf("a seek to %s found %q: %v", want.KV, []byte(found.KV), seeks.Err())
		}
		got = scan.Next()
	}
	if must(t, scan.Err()); got.KV != nil {
		t.Fatalf("the file goes on with %s", got.KV)
	}
}
