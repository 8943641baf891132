package rpc_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
	"github.com/minkedb/minke/internal/wire"
)

func framed(data []byte) string {
	return string(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...))
}

func TestBadOpeningsAreRefusedByName(t *testing.T) {
	s := servertest.Start(t, server.Options{})
	unknownCodec, err := proto.Marshal(&pb.ConnectionHeader{CellBlockCodecClass: new("com.example.Codec")})
	must(t, err)
	for opening, class := range map[string]string{
		"GET / HTTP/1.1\r\n\r\n":                    "FatalConnectionException",
		"HBas\x01\x50":                              "WrongVersionException",
		"HBas\x00\x01":                              "BadAuthException",
		wire.Preamble + "\xff\xff\xff\xff":          "FatalConnectionException",
		wire.Preamble + framed([]byte{0xff}):        "FatalConnectionException",
		wire.Preamble + framed(unknownCodec):        "UnsupportedCellCodecException",
		string(greeting) + framed([]byte{5, 1}):     "FatalConnectionException",
		string(greeting) + framed(nil) + "and more": "FatalConnectionException",
	} {
		c := dial(t, s.RPC, []byte(opening))
		c.expect(wire.ConnectionID, class)
		c.expectEnd()
		c.socket.Close()
	}
}

func TestRegistryPreamble(t *testing.T) {
	s := servertest.Start(t, server.Options{})
	c := dial(t, s.RPC, []byte(wire.RegistryPreamble))
	var answer pb.GetConnectionRegistryResponse
	must(t, proto.Unmarshal(c.expect(wire.ConnectionID, "").Body, &answer))
	want, err := s.Admin(wire.RegistryService, "GetClusterId", &pb.GetClusterIdRequest{})
	must(t, err)
	if id := want.(*pb.GetClusterIdResponse).GetClusterId(); id == "" || answer.GetClusterId() != id {
		t.Errorf("got the cluster id %q, want %q", answer.GetClusterId(), id)
	}
	c.expectEnd()
}

func TestKerberosClientIsToldToUseSimpleAuthentication(t *testing.T) {
	s := servertest.Start(t, server.Options{})
	region := s.CreateTable("t")[0]
	c := dial(t, s.RPC, []byte(wire.SecurityPreamble))
	c.expect(wire.ConnectionID, "SecurityNotEnabledException")
	c.send([]byte("HBas\x00\x51" + framed([]byte("token"))))
	if status, length := c.read(4), c.read(4); binary.BigEndian.Uint32(status) != 0 || int32(binary.BigEndian.Uint32(length)) != -88 {
		t.Fatalf("got status %x and length %x", status, length)
	}
	c.send(slices.Concat(greeting[len(wire.Preamble):], getCall(1, region, "r")))
	c.expect(1, "")
}

// FuzzConnection sends any bytes to a real server, which must finish with them and go on serving.
func FuzzConnection(f *testing.F) {
	s := servertest.Start(f, server.Options{})
	region := s.CreateTable("t")[0]
	// Real region names hold the time, so the inputs say this instead.
	placeholder := bytes.Repeat([]byte("R"), len(region))
	put := servertest.Put("r", "q", []byte("value"))
	var scan, batch wire.Message
	scan.EncodeScan(&op.ScanRequest{Region: placeholder, Scan: op.NewScan(), Rows: 5, Close: true})
	batch.EncodeBatches(wire.Batch{Region: placeholder, Actions: []op.Action{{Mutation: new(increment("n"))}, {Get: op.NewGet([]byte("r"))}}})
	f.Add([]byte(wire.SecurityPreamble + wire.RegistryPreamble))
	for _, call := range [][]byte{
		getCall(1, placeholder, "r"), mutateCall(1, placeholder, put), mutateCall(1, placeholder, put, increment("r")),
		wire.AppendCall(nil, 1, wire.ScanMethod, 0, scan), wire.AppendCall(nil, 1, wire.MultiMethod, 0, batch),
	} {
		f.Add(slices.Concat(greeting, call))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if bytes.Contains(input, []byte(wire.MasterService)) {
			t.Skip("it could drop the table")
		}
		c := dial(t, s.RPC, bytes.ReplaceAll(input, placeholder, region))
		_ = c.socket.SetLinger(0) // A long run would otherwise use up the ports.
		_ = c.socket.CloseWrite()
		if _, err := io.Copy(io.Discard, c.in); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("the server neither answered nor closed")
		}
		must(t, s.Service.Get(&op.Call{}, region, op.NewGet([]byte("absent")), new(op.Results)))
	})
}
