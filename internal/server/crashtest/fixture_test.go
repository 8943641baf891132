package crashtest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/node"
	"github.com/minkedb/minke/internal/pb/catalogpb"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/tools/verify"
	"github.com/minkedb/minke/internal/wal"
)

// Each version of the formats has a data folder in testdata, as a killed node left it, and its contents in JSON.
// They are never written again.
const latestFixture = "testdata/format1"

var newFixture = flag.String("new-fixture", "", "write a data folder in today's formats there")

func TestWriteANewFixture(t *testing.T) {
	if *newFixture == "" {
		t.Skip("needs -new-fixture")
	}
	inBubble(t, func(t *testing.T) {
		w := newWorkload(t, 1, plainDisk)
		for i := range 100 {
			w.put("a", rowName(i))
		}
		w.snapshot()
		w.bulkLoad()
		w.trimLog()
		for range 10 {
			w.writes()
		}
		settle(2 * time.Second)
		copyFiles(t, storage.NewLocal(*newFixture), w.disk)
		contents, err := json.MarshalIndent(w.world, "", " ")
		must(t, errors.Join(err, os.WriteFile(*newFixture+".json", contents, 0o600)))
	})
}

func list(t *testing.T, store storage.FS, folder string) []string {
	names, err := store.List(folder)
	must(t, err)
	return names
}

func readFile(t *testing.T, store storage.FS, name string) []byte {
	file, err := store.Open(name)
	must(t, err)
	data, err := io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
	must(t, errors.Join(err, file.Close()))
	return data
}

func replaceFile(t *testing.T, store storage.FS, name string, data []byte) {
	_ = store.Remove(name) // It need not exist.
	file, err := store.Create(name)
	must(t, err)
	_, err = file.Write(data)
	must(t, errors.Join(err, file.Close()))
}

func copyFiles(t *testing.T, to, from storage.FS) {
	for _, name := range list(t, from, "") {
		replaceFile(t, to, name, readFile(t, from, name))
	}
}

func loadFixture(t *testing.T, folder string) (store *storage.Memory, contents world) {
	store = &storage.Memory{}
	copyFiles(t, store, storage.NewLocal(folder))
	encoded, err := os.ReadFile(folder + ".json")
	must(t, errors.Join(err, json.Unmarshal(encoded, &contents)))
	return store, contents
}

// readAll starts a server on a copy of a store, and reads it whole.
func readAll(t *testing.T, store storage.FS) (world, error) {
	var copied storage.Memory
	copyFiles(t, &copied, store)
	r, err := start(&copied, clockAt(startTime+time.Hour.Milliseconds()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.stop() }()
	return r.read()
}

func wantContents(t *testing.T, store storage.FS, want world) {
	t.Helper()
	got, err := readAll(t, store)
	must(t, err)
	if differences := got.differences(want); len(differences) > 0 {
		t.Fatal(differences)
	}
}

func TestTheFolderOfEveryFormatVersionIsReadWhole(t *testing.T) {
	folders, _ := filepath.Glob("testdata/format?")
	if len(folders) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, folder := range folders {
		store, contents := loadFixture(t, folder)
		must(t, noFindings(store, func(verify.Kind) bool { return true }))
		wantContents(t, store, contents)
	}
}

type buffer struct{ bytes.Buffer }

func (*buffer) Sync() error  { return nil }
func (*buffer) Close() error { return nil }

// framed returns a log file with one frame.
func framed(t *testing.T, payload []byte) []byte {
	var file buffer
	w, err := wal.NewWriter(&file)
	must(t, errors.Join(err, w.Write(payload)))
	return file.Bytes()
}

// newerFraming raises the version in a log file's first frame, as docs/formats/log.md lays it out.
func newerFraming(file []byte) []byte {
	castagnoli, payload := crc32.MakeTable(crc32.Castagnoli), file[wal.FrameHeaderSize:][:len("MINKELOG")+1]
	payload[len(payload)-1]++
	binary.BigEndian.PutUint32(file[12:], crc32.Checksum(payload, castagnoli))
	binary.BigEndian.PutUint32(file[16:], crc32.Checksum(file[:16], castagnoli))
	return file
}

// newerHFile raises the major version, and clears the trailer's checksum before it.
func newerHFile(file []byte) []byte {
	clear(file[len(file)-8 : len(file)-4])
	file[len(file)-1]++
	return file
}

func TestANewerFormatIsRefusedAndIsNotCalledDamage(t *testing.T) {
	newerCatalog, err := proto.Marshal(&catalogpb.Commit{Version: 2, EndsCheckpoint: true})
	must(t, err)
	for _, c := range []struct {
		folder  string
		newer   func(file []byte) []byte
		refusal string
	}{
		{catalog.LocalFolder, func([]byte) []byte { return framed(t, newerCatalog) }, "catalog format 2"},
		{node.LogFolder, newerFraming, "log format 2"},
		{node.LogFolder, func([]byte) []byte { return framed(t, []byte{0xff, 0x7f, 1, 2}) }, "format version 2"},
		{node.DataFolder, newerHFile, "HFile version 4."},
	} {
		store, _ := loadFixture(t, latestFixture)
		names := list(t, store, c.folder)
		name := names[len(names)-1]
		replaceFile(t, store, name, c.newer(readFile(t, store, name)))
		_, err := readAll(t, store)
		wantError(t, err, c.refusal)
		wantError(t, noFindings(store, verify.Kind.Problem), fmt.Sprint(verify.Unreadable, ": "), c.refusal)
	}
}
