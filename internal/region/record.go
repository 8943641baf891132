package region

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

// recordVersion opens each log record. See docs/formats/log-records.md.
const recordVersion = 1

// record is the payload of one log record: everything that one call wrote to one region.
type record struct {
	region uint64
	stamp  int64
	// families holds the ids of the families that cells names.
	families []uint64
	nonce    op.Nonce
	// outcome is what a retry with the nonce is answered from.
	outcome []byte
	cells   cell.Block
}

// appendHeader appends everything but the cells, which follow as they are.
func (r *record) appendHeader(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, recordVersion), r.region)
	dst = binary.AppendUvarint(dst, uint64(r.stamp))
	dst = binary.AppendUvarint(dst, uint64(len(r.families)))
	for _, id := range r.families {
		dst = binary.AppendUvarint(dst, id)
	}
	if r.nonce.ID == 0 {
		return append(dst, 0)
	}
	dst = binary.AppendUvarint(dst, uint64(nonceSize+len(r.outcome)))
	dst = binary.BigEndian.AppendUint64(dst, r.nonce.Group)
	return append(binary.BigEndian.AppendUint64(dst, r.nonce.ID), r.outcome...)
}

const nonceSize = 16

var errShortRecord = errors.New("the log record ends inside its header")

// parse reads a payload's header. The cells are not validated.
func (r *record) parse(payload []byte) error {
	if len(payload) == 0 {
		return errShortRecord
	}
	if payload[0] != recordVersion {
		return fmt.Errorf("the log record has format version %d, and this Minke reads only version %d", payload[0], recordVersion)
	}
	in := decoder{rest: payload[1:]}
	*r = record{region: in.number(), stamp: int64(in.number()), families: r.families[:0]}
	for count := in.number(); count > 0 && !in.failed; count-- {
		r.families = append(r.families, in.number())
	}
	if size := in.number(); size > 0 {
		section := in.bytes(size)
		if len(section) < nonceSize {
			return errShortRecord
		}
		r.nonce = op.Nonce{Group: binary.BigEndian.Uint64(section), ID: binary.BigEndian.Uint64(section[8:])}
		r.outcome = section[nonceSize:]
	}
	if in.failed {
		return errShortRecord
	}
	r.cells = in.rest
	return nil
}

// RegionOf returns the id of the region that wrote a log record, or zero if the payload is not a region's.
func RegionOf(payload []byte) uint64 {
	if len(payload) == 0 || payload[0] != recordVersion {
		return 0
	}
	id, _ := binary.Uvarint(payload[1:])
	return id
}

// StampOf returns when a log record was written, in milliseconds, or why it cannot be read.
func StampOf(payload []byte) (int64, error) {
	var r record
	err := r.parse(payload)
	return r.stamp, err
}

// decoder reads untrusted bytes. After a failure it returns zeros.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) number() uint64 {
	value, size := binary.Uvarint(d.rest)
	if size <= 0 {
		*d = decoder{failed: true}
		return 0
	}
	d.rest = d.rest[size:]
	return value
}

func (d *decoder) bytes(size uint64) []byte {
	if size > uint64(len(d.rest)) {
		*d = decoder{failed: true}
		return nil
	}
	taken := d.rest[:size]
	d.rest = d.rest[size:]
	return taken
}
