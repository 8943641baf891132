package zookeeper

import (
	"encoding/binary"
	"errors"
)

var errShortRecord = errors.New("a request ends before its last field")

// decoder reads ZooKeeper's encoding: big-endian numbers, and bytes after their length. After an error it returns zeros.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) take(size int) []byte {
	if size > len(d.rest) {
		d.rest, d.err = nil, errShortRecord
		return nil
	}
	taken := d.rest[:size]
	d.rest = d.rest[size:]
	return taken
}

func (d *decoder) number(size int) (value int64) {
	for _, b := range d.take(size) {
		value = value<<8 | int64(b)
	}
	return value
}

func (d *decoder) int() int32  { return int32(d.number(4)) }
func (d *decoder) long() int64 { return d.number(8) }

// string reads a length of -1, which is null, as empty.
func (d *decoder) string() string { return string(d.take(max(int(d.int()), 0))) }

// record is the reverse of decoder.
type record []byte

func (r record) int(value int32) record  { return binary.BigEndian.AppendUint32(r, uint32(value)) }
func (r record) long(value int64) record { return binary.BigEndian.AppendUint64(r, uint64(value)) }
func (r record) string(value string) record {
	return append(r.int(int32(len(value))), value...)
}

func (r record) strings(values []string) record {
	r = r.int(int32(len(values)))
	for _, value := range values {
		r = r.string(value)
	}
	return r
}
