// Package cell defines HBase's KeyValue bytes and their order. Minke keeps cells in this layout
// from the socket to the disk and back, so none of these types copies or allocates.
package cell

import (
	"encoding/binary"
	"math"
)

// Type says whether a cell holds a value or is a delete marker. Larger types sort first.
type Type byte

// Minimum and Maximum appear only in seek keys and index keys.
const (
	Minimum             Type = 0
	Put                 Type = 4
	DeleteVersion       Type = 8
	DeleteFamilyVersion Type = 10
	DeleteColumn        Type = 12
	DeleteFamily        Type = 14
	Maximum             Type = 255
)

// IsDelete reports whether t is one of the four delete markers.
func (t Type) IsDelete() bool { return t >= DeleteVersion && t <= DeleteFamily }

const (
	// Latest sorts before every other timestamp. In a mutation it asks the server for a stamp.
	Latest int64 = math.MaxInt64
	// Oldest sorts after every other timestamp.
	Oldest int64 = math.MinInt64

	// MaxRowLength and MaxFamilyLength are what the layout's signed length fields can hold.
	MaxRowLength    = math.MaxInt16
	MaxFamilyLength = math.MaxInt8

	// HeaderSize counts the key and value lengths that open a KV.
	HeaderSize = 8
	// KeyOverhead counts a key's row length, family length, timestamp and type.
	KeyOverhead = 2 + 1 + keyTail
	keyTail     = 8 + 1
)

// Key is row length (2), row, family length (1), family, qualifier, timestamp (8), type (1).
// Its methods assume well-formed bytes and return slices of the key itself.
type Key []byte

func (k Key) rowEnd() int { return 2 + int(binary.BigEndian.Uint16(k)) }

// Row returns the row key.
func (k Key) Row() []byte { return k[2:k.rowEnd()] }

// Family returns the family name.
func (k Key) Family() []byte {
	at := k.rowEnd()
	return k[at+1 : at+1+int(k[at])]
}

// Qualifier returns the column's name within its family.
func (k Key) Qualifier() []byte {
	at := k.rowEnd()
	return k[at+1+int(k[at]) : len(k)-keyTail]
}

// Column returns the key without timestamp and type: equal for all versions of one column of one row.
func (k Key) Column() []byte { return k[:len(k)-keyTail] }

// Timestamp returns the version, by convention in milliseconds.
func (k Key) Timestamp() int64 { return int64(binary.BigEndian.Uint64(k[len(k)-keyTail:])) }

// SetTimestamp overwrites the version in place.
func (k Key) SetTimestamp(timestamp int64) {
	binary.BigEndian.PutUint64(k[len(k)-keyTail:], uint64(timestamp))
}

// Type returns the kind of cell.
func (k Key) Type() Type { return Type(k[len(k)-1]) }

// KV is key length (4), value length (4), key, value and, only if the cell has tags,
// their length (2) and the tags. Its methods assume well-formed bytes: see Validate.
type KV []byte

func (c KV) keyEnd() int   { return HeaderSize + int(binary.BigEndian.Uint32(c)) }
func (c KV) valueEnd() int { return c.keyEnd() + int(binary.BigEndian.Uint32(c[4:])) }

// Key returns the part that orders the cell.
func (c KV) Key() Key { return Key(c[HeaderSize:c.keyEnd()]) }

// Row returns the row key.
func (c KV) Row() []byte { return Key(c[HeaderSize:]).Row() }

// Family returns the family name.
func (c KV) Family() []byte { return Key(c[HeaderSize:]).Family() }

// Qualifier returns the column's name within its family.
func (c KV) Qualifier() []byte { return c.Key().Qualifier() }

// Timestamp returns the version.
func (c KV) Timestamp() int64 { return int64(binary.BigEndian.Uint64(c[c.keyEnd()-keyTail:])) }

// Type returns the kind of cell.
func (c KV) Type() Type { return Type(c[c.keyEnd()-1]) }

// Value returns the cell's value.
func (c KV) Value() []byte { return c[c.keyEnd():c.valueEnd()] }

// Tags returns the cell's tags, or nil.
func (c KV) Tags() Tags {
	if end := c.valueEnd(); end < len(c) {
		return Tags(c[end+2:])
	}
	return nil
}

// WithoutTags returns the cell cut off after its value, as KeyValueCodec sends it.
func (c KV) WithoutTags() KV { return c[:c.valueEnd()] }

// Parts is a cell taken apart, for building one.
type Parts struct {
	Row, Family, Qualifier []byte
	Timestamp              int64
	Type                   Type
	Value                  []byte
	Tags                   Tags
}

// Parts returns slices of the cell's own bytes.
func (c KV) Parts() Parts {
	k := c.Key()
	return Parts{k.Row(), k.Family(), k.Qualifier(), k.Timestamp(), k.Type(), c.Value(), c.Tags()}
}

// AppendKey appends a key to dst. Row and family must be within their maximum lengths.
func AppendKey(dst, row, family, qualifier []byte, timestamp int64, kind Type) Key {
	dst = append(binary.BigEndian.AppendUint16(dst, uint16(len(row))), row...)
	dst = append(append(append(dst, byte(len(family))), family...), qualifier...)
	return append(binary.BigEndian.AppendUint64(dst, uint64(timestamp)), byte(kind))
}

// Append appends the cell to dst. Row and family must be within their maximum lengths.
func Append(dst []byte, p Parts) KV {
	dst = binary.BigEndian.AppendUint32(dst, uint32(KeyOverhead+len(p.Row)+len(p.Family)+len(p.Qualifier)))
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(p.Value)))
	dst = append(AppendKey(dst, p.Row, p.Family, p.Qualifier, p.Timestamp, p.Type), p.Value...)
	if len(p.Tags) > 0 {
		dst = append(binary.BigEndian.AppendUint16(dst, uint16(len(p.Tags))), p.Tags...)
	}
	return dst
}
