package tcp

import (
	"context"
	"io"
	"net"
	"testing"
)

func TestAFullPortClosesNewConnectionsUntilThereIsRoom(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := Serve(listener, func(_ context.Context, conn *net.TCPConn) { _, _ = io.WriteString(conn, "served") })
	defer s.Close()
	expect := func(want string) {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if got, _ := io.ReadAll(conn); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	// These were never opened, since a test may not have so many descriptors.
	held := make([]net.TCPConn, MaxConnections)
	for i := range held {
		s.admit(t.Context(), &held[i])
	}
	expect("")
	s.forget(&held[0])
	expect("served")
}
