package zookeeper_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
)

type quiet struct{}

func (quiet) Printf(string, ...any) {}

func TestRealClient(t *testing.T) {
	s := servertest.Start(t, server.Options{})
	client, _, err := zk.Connect([]string{s.ZooKeeper}, 10*time.Second, zk.WithLogger(quiet{}))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	children, stat, err := client.Children("/hbase")
	if err != nil || !slices.Contains(children, "meta-region-server") || int(stat.NumChildren) != len(children) {
		t.Fatalf("got %v, %+v, %v", children, stat, err)
	}
	var master pb.Master
	var meta pb.MetaRegionServer
	var id pb.ClusterId
	for path, message := range map[string]proto.Message{"master": &master, "meta-region-server": &meta, "hbaseid": &id} {
		data, stat, _, err := client.GetW("/hbase/" + path)
		if err != nil || data[0] != 0xff || int(stat.DataLength) != len(data) {
			t.Fatalf("%s: got %q, %+v, %v", path, data, stat, err)
		}
		if err := pb.UnmarshalMagic(data[5+binary.BigEndian.Uint32(data[1:]):], message); err != nil {
			t.Fatal(err)
		}
	}
	if master.GetMaster().Address() != s.RPC || meta.GetServer().Address() != s.RPC || meta.GetState() != pb.RegionState_OPEN || id.GetClusterId() == "" {
		t.Errorf("got %v, %v and %v for a server at %s", &master, &meta, &id, s.RPC)
	}

	if found, _, _, err := client.ExistsW("/hbase/root-region-server"); found || err != nil {
		t.Errorf("an absent node: got %v, %v", found, err)
	}
	if acl, _, err := client.GetACL("/hbase"); err != nil || !slices.Equal(acl, zk.WorldACL(zk.PermRead)) {
		t.Errorf("got the ACL %v, %v", acl, err)
	}
	_, createErr := client.Create("/hbase/new", nil, 0, zk.WorldACL(zk.PermAll))
	_, setErr := client.Set("/hbase/master", nil, -1)
	for _, err := range []error{createErr, setErr, client.Delete("/hbase/master", -1)} {
		if !errors.Is(err, zk.ErrNoAuth) {
			t.Errorf("a write gave %v", err)
		}
	}
}

// exchange sends bytes, and returns all that the server says before it closes.
func exchange(t *testing.T, address string, input []byte) []byte {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	socket := conn.(*net.TCPConn)
	// The server may close first, and then any of these fails.
	_, _ = socket.SetDeadline(time.Now().Add(20*time.Second)), socket.SetLinger(0)
	_, _ = socket.Write(input)
	_ = socket.CloseWrite()
	output, err := io.ReadAll(socket)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the server neither answered nor closed")
	}
	return output
}

// resume asks for session 7 with a timeout of 1 ms, and has the read-only flag.
var resume = slices.Concat([]byte{0, 0, 0, 45}, make([]byte, 15), []byte{1, 0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 16}, make([]byte, 17))

const (
	ping    = "\x00\x00\x00\x08\xff\xff\xff\xfe\x00\x00\x00\x0b"
	getData = "\x00\x00\x00\x1a\x00\x00\x00\x01\x00\x00\x00\x04\x00\x00\x00\x0d/hbase/master\x01"
)

func TestBytes(t *testing.T) {
	s := servertest.Start(t, server.Options{})
	resumed := "\x00\x00\x00\x25\x00\x00\x00\x00\x00\x00\x0f\xa0\x00\x00\x00\x00\x00\x00\x00\x07\x00\x00\x00\x10" + string(make([]byte, 17))
	for input, want := range map[string]string{
		"ruok":                "imok",
		"\x7f\xff\xff\xff":    "",
		string(resume) + ping: resumed + "\x00\x00\x00\x10\xff\xff\xff\xfe\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00",
		string(resume) + "\x00\x00\x00\x0c\x00\x00\x00\x01\x00\x00\x00\x04\x7f\xff\xff\xff": resumed,
	} {
		if got := exchange(t, s.ZooKeeper, []byte(input)); string(got) != want {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}

func FuzzSession(f *testing.F) {
	s := servertest.Start(f, server.Options{})
	f.Add(slices.Concat(resume, []byte(ping+getData)))
	f.Fuzz(func(t *testing.T, input []byte) {
		exchange(t, s.ZooKeeper, input)
		if got := exchange(t, s.ZooKeeper, slices.Concat(resume, []byte(getData))); !bytes.Contains(got, []byte("PBUF")) {
			t.Fatalf("the next session got %q", got)
		}
	})
}
