package server_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, options server.Options, advice string) {
	t.Helper()
	s, err := server.Start(options)
	if err == nil {
		check(t, s.Close())
		t.Fatalf("%+v started", options)
	}
	if !strings.Contains(err.Error(), advice) || strings.Contains(err.Error(), "\n") {
		t.Errorf("the refusal is %q, not one line with %q", err, advice)
	}
}

func TestABusyPortIsRefusedAndLeavesTheFolderFree(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	folder := t.TempDir()
	refused(t, server.Options{Data: folder, ZooKeeperPort: server.Port(taken.Addr().(*net.TCPAddr).Port)}, "--port-offset")
	servertest.Start(t, server.Options{Data: folder})
}

func TestAFolderInUseIsRefused(t *testing.T) {
	folder := t.TempDir()
	servertest.Start(t, server.Options{Data: folder})
	refused(t, server.Options{Data: folder}, "in use by another Minke")
}

func TestSomebodyElsesFolderIsLeftAlone(t *testing.T) {
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, "notes.txt"), nil, 0o600))
	refused(t, server.Options{Data: folder}, "not a Minke data folder")
	if entries, _ := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}
}

func TestFilesWithoutTheirCatalogAreRefusedAndKept(t *testing.T) {
	options := server.Options{Data: t.TempDir()}
	s := servertest.Start(t, options)
	region := s.CreateTable("t")[0]
	s.Write(region, servertest.Put("row", "q", []byte("kept")))
	check(t, s.Close())

	own, aside := filepath.Join(options.Data, catalog.LocalFolder), filepath.Join(t.TempDir(), "aside")
	check(t, os.Rename(own, aside))
	refused(t, options, "put back the catalog folder")
	check(t, os.RemoveAll(own))
	check(t, os.Rename(aside, own))
	if got := servertest.Start(t, options).Value(region, "row"); string(got) != "kept" {
		t.Errorf("the row holds %q", got)
	}
}

func TestUnsafeOrImpossibleOptionsAreRefused(t *testing.T) {
	refused(t, server.Options{Listen: "0.0.0.0"}, "--insecure")
	refused(t, server.Options{Memory: 1 << 20}, "--memory")
	refused(t, server.Options{Advertise: "host:port"}, "--advertise")
	refused(t, server.Options{Advertise: "a:b:c"}, "--advertise")
	refused(t, server.Options{RPCPort: server.Off}, "--zookeeper-port off")
}
