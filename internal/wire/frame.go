// Package wire is HBase's RPC format: frames, cell blocks, exceptions, and the data calls in both directions.
// It does no I/O. What it decodes points into the bytes that it was given, and it reuses its buffers, so that
// a call costs no allocation.
package wire

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
)

// The six bytes that open a connection: to call without authentication, to ask for the cluster id,
// and to ask for the server's principal.
const (
	Preamble         = "HBas\x00\x50"
	RegistryPreamble = "Regist"
	SecurityPreamble = "Securi"
)

// The services that a connection header can name.
const (
	ClientService   = "ClientService"
	MasterService   = "MasterService"
	AdminService    = "AdminService"
	RegistryService = "ClientMetaService"
)

// The methods of ClientService that this package encodes and decodes.
const (
	GetMethod    = "Get"
	MutateMethod = "Mutate"
	MultiMethod  = "Multi"
	ScanMethod   = "Scan"
)

const (
	// LengthSize is the size of the length before each frame.
	LengthSize = 4
	// MaxRequestSize is the largest frame of a call in bytes, and the most that its cell block may unpack to.
	MaxRequestSize = 256 << 20
	// ConnectionID stands in for a call id in a reply that concerns the whole connection.
	ConnectionID = math.MaxUint32
)

// Message is a request or a reply without its header: a protobuf message, and the cells that travel after it.
type Message struct {
	Body, Block []byte
}

// Reset empties the message and keeps its buffers.
func (m *Message) Reset() { m.Body, m.Block = m.Body[:0], m.Block[:0] }

// Encode replaces the message with a generated one.
func (m *Message) Encode(message proto.Message) (err error) {
	m.Reset()
	m.Body, err = proto.MarshalOptions{}.MarshalAppend(m.Body, message)
	return err
}

// AppendGreeting appends what a client sends before its first call.
func AppendGreeting(dst []byte, user, service string, codec Codec) []byte {
	b := builder(append(dst, Preamble+"\x00\x00\x00\x00"...))
	start := len(b)
	// HBase withholds cell blocks and some exception classes from clients that state no version.
	version := &pb.VersionInfo{
		Version: new("2.6.4"), VersionMajor: new(uint32(2)), VersionMinor: new(uint32(6)),
		Url: new(""), Revision: new(""), User: new(""), Date: new(""), SrcChecksum: new(""),
	}
	header := &pb.ConnectionHeader{UserInfo: &pb.UserInformation{EffectiveUser: &user}, ServiceName: &service, VersionInfo: version}
	if codec.Format != NoCells {
		header.CellBlockCodecClass = new(codecClasses[codec.Format])
	}
	b, _ = proto.MarshalOptions{}.MarshalAppend(b, header) // Only a missing required field could fail it.
	binary.BigEndian.PutUint32(b[start-LengthSize:], uint32(len(b)-start))
	return b
}

// Header is what precedes a request.
type Header struct {
	ID      uint32
	Method  []byte
	Timeout time.Duration

	hasBody   bool
	blockSize uint64
	size      int
	// err is here because, as a local variable, it would be allocated.
	err error
}

// Parse reads the header at the start of a frame, of which the rest need not have arrived.
func (h *Header) Parse(frame []byte) error {
	header, size := protowire.ConsumeBytes(frame)
	if size < 0 {
		return errMalformed
	}
	*h = Header{size: size}
	f := fieldsOf(header, &h.err)
	for f.next() {
		switch f.number {
		case 1:
			h.ID = uint32(f.value)
		case 3:
			h.Method = f.bytes
		case 4:
			h.hasBody = f.flag()
		case 5:
			h.blockSize = f.wrapped()
		case 7:
			h.Timeout = time.Duration(max(f.int(), 0)) * time.Millisecond
		}
	}
	return h.err
}

// Message returns what follows the header in the whole frame.
func (h *Header) Message(frame []byte) (Message, error) {
	if !h.hasBody {
		return Message{}, op.Errorf(op.DoNotRetry, "the call's header announces no request")
	}
	return cutMessage(frame[h.size:], h.blockSize)
}

func cutMessage(data []byte, blockSize uint64) (Message, error) {
	body, size := protowire.ConsumeBytes(data)
	if size < 0 || blockSize > uint64(len(data)-size) {
		return Message{}, errMalformed
	}
	return Message{body, slices.Clip(data[size : size+int(blockSize)])}, nil
}

// AppendCall appends the whole frame of a call, with its length. A timeout of zero is none.
func AppendCall(dst []byte, id uint32, method string, timeout time.Duration, m Message) []byte {
	b, start := beginFrame(dst, id)
	b.bytes(3, []byte(method))
	b.flag(4, true)
	if len(m.Block) > 0 {
		b.wrapped(5, uint64(len(m.Block)))
	}
	b.nonzero(7, uint64(min(max(timeout.Milliseconds(), 0), math.MaxInt32)))
	return append(b.endFrame(start, len(dst), m), m.Block...)
}

// AppendReply appends the frame of a reply up to its cell block, which the caller sends next.
func AppendReply(dst []byte, id uint32, m Message) []byte {
	b, start := beginFrame(dst, id)
	if len(m.Block) > 0 {
		b.wrapped(3, uint64(len(m.Block)))
	}
	return b.endFrame(start, len(dst), m)
}

// AppendFailure appends the whole frame of a reply that is an exception.
func AppendFailure(dst []byte, id uint32, err error) []byte {
	b, start := beginFrame(dst, id)
	b.exception(2, err)
	b.end(start)
	binary.BigEndian.PutUint32(b[len(dst):], uint32(len(b)-len(dst)-LengthSize))
	return b
}

func beginFrame(dst []byte, id uint32) (b builder, header int) {
	b = append(dst, 0, 0, 0, 0)
	header = b.beginDelimited()
	b.varint(1, uint64(id))
	return b, header
}

func (b builder) endFrame(header, frame int, m Message) []byte {
	b.end(header)
	b.raw(uint64(len(m.Body)))
	b = append(b, m.Body...)
	binary.BigEndian.PutUint32(b[frame:], uint32(len(b)-frame-LengthSize+len(m.Block)))
	return b
}

// Reply is a frame from a server.
type Reply struct {
	ID uint32
	Message
	// Err is the server's exception, as an *op.Error.
	Err error
}

// ParseReply reads a frame without its length. An error means that the connection is of no further use.
func ParseReply(frame []byte) (reply Reply, err error) {
	var blockSize uint64
	outer := fieldsOf(frame, &err)
	f := fieldsOf(outer.take(outer.varint()), &err)
	for f.next() {
		switch f.number {
		case 1:
			reply.ID = uint32(f.value)
		case 2:
			reply.Err = f.exception()
		case 3:
			blockSize = f.wrapped()
		}
	}
	if err == nil && reply.Err == nil {
		reply.Message, err = cutMessage(outer.rest, blockSize)
	}
	return reply, err
}
