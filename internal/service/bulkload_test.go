package service_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
	"github.com/minkedb/minke/internal/wire"
)

// bulkLoadOutcome returns "loaded", "not loaded" or the short name of the exception.
func bulkLoadOutcome(s servertest.Server, region op.RegionName, paths ...string) string {
	request := &pb.BulkLoadHFileRequest{Region: pb.FromRegionName(region)}
	for _, path := range paths {
		request.FamilyPath = append(request.FamilyPath, &pb.BulkLoadHFileRequest_FamilyPath{Family: []byte("f"), Path: &path})
	}
	switch reply, err := s.Admin(wire.ClientService, "BulkLoadHFile", request); {
	case err != nil:
		return op.ClassOf(err).Short()
	case reply.(*pb.BulkLoadHFileResponse).GetLoaded():
		return "loaded"
	default:
		return "not loaded"
	}
}

func TestBulkLoad(t *testing.T) {
	data, allowed, other := t.TempDir(), t.TempDir(), t.TempDir()
	s := servertest.Start(t, server.Options{Data: data, BulkLoadFolders: []string{allowed, data}})
	source, target := s.CreateTable("source")[0], s.CreateTable("target", "m")
	s.Write(source, servertest.Put("a", "q", []byte("value")))
	_, err := s.Admin(wire.AdminService, "FlushRegion", &pb.FlushRegionRequest{Region: pb.FromRegionName(source)})
	storeFiles := func() []string {
		files, _ := filepath.Glob(data + "/data/default/*/*/f/*")
		return files
	}
	own := storeFiles()[0]
	content, readErr := os.ReadFile(own)
	damaged := append([]byte{}, content...)
	damaged[40] ^= 1
	if err := errors.Join(err, readErr,
		os.WriteFile(allowed+"/good", content, 0o600), os.WriteFile(other+"/good", content, 0o600),
		os.WriteFile(allowed+"/damaged", damaged, 0o600), os.WriteFile(allowed+"/text", []byte("no HFile"), 0o600),
		os.Symlink(other, allowed+"/out"), os.Symlink(own, allowed+"/own"), syscall.Mkfifo(allowed+"/pipe", 0o600),
	); err != nil {
		t.Fatal(err)
	}

	const denied, final, corrupt = "AccessDeniedException", "DoNotRetryIOException", "CorruptHFileException"
	for path, want := range map[string]string{
		own: denied, allowed + "/own": denied,
		other + "/good": denied, other + "/absent": denied, allowed + "/out/good": denied, allowed + "/out/absent": denied,
		allowed + "/../" + filepath.Base(other) + "/good": denied,
		allowed + "/absent": final, allowed + "/pipe": final, allowed: final, "good": final, "hdfs://namenode/good": final,
		allowed + "/damaged": corrupt, allowed + "/text": corrupt,
	} {
		if got := bulkLoadOutcome(s, target[0], allowed+"/good", path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	if got := bulkLoadOutcome(s, target[1], allowed+"/good"); got != "not loaded" {
		t.Errorf("a file outside the region: got %s", got)
	}
	if s.Value(target[0], "a") != nil || len(storeFiles()) != 1 {
		t.Errorf("refused loads left cells, or files among %v", storeFiles())
	}
	if got := bulkLoadOutcome(s, target[0], "file://"+allowed+"/good"); got != "loaded" || string(s.Value(target[0], "a")) != "value" {
		t.Errorf("got %s and the value %q", got, s.Value(target[0], "a"))
	}
}

func TestExposedServerLoadsNothingByDefault(t *testing.T) {
	s := servertest.Start(t, server.Options{Listen: "0.0.0.0", Insecure: true, RPCPort: server.Off, ZooKeeperPort: server.Off})
	if got := bulkLoadOutcome(s, s.CreateTable("t")[0], t.TempDir()+"/file"); got != "AccessDeniedException" {
		t.Errorf("got %s", got)
	}
}
