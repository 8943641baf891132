package pb

import (
	"fmt"
	"net"
	"strconv"
)

// NewServerName returns the name of the server that started at startCode, as seen at a host:port address.
func NewServerName(address string, startCode int64) (*ServerName, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("address %s has no valid port", address)
	}
	return &ServerName{HostName: &host, Port: new(uint32(number)), StartCode: new(uint64(startCode))}, nil
}

// Address returns the host:port to dial.
func (x *ServerName) Address() string {
	return net.JoinHostPort(x.GetHostName(), strconv.Itoa(int(x.GetPort())))
}

// Text returns "host,port,startcode", as HBase prints a server.
func (x *ServerName) Text() string {
	return fmt.Sprintf("%s,%d,%d", x.GetHostName(), x.GetPort(), int64(x.GetStartCode()))
}
