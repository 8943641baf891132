package cell

import (
	"encoding/binary"
	"iter"
)

// Tags is a run of tags, each a 2-byte length, then that many bytes: a type and its data.
type Tags []byte

// TagTTL holds a cell's own lifetime: 8 bytes of milliseconds, counted from its timestamp.
const TagTTL byte = 8

// Add appends a tag.
func (t Tags) Add(kind byte, data []byte) Tags {
	return append(append(binary.BigEndian.AppendUint16(t, uint16(1+len(data))), kind), data...)
}

// All yields the type and data of each well-formed tag.
func (t Tags) All() iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest := t; len(rest) > 0; {
			end := 2 + int(binary.BigEndian.Uint16(rest))
			if !yield(rest[2], rest[3:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// TTL returns the lifetime in the first TTL tag, in milliseconds.
func (t Tags) TTL() (int64, bool) {
	for kind, data := range t.All() {
		if kind == TagTTL && len(data) == 8 {
			return int64(binary.BigEndian.Uint64(data)), true
		}
	}
	return 0, false
}

// Valid reports whether untrusted bytes are a whole number of tags.
func (t Tags) Valid() bool {
	for len(t) >= 3 {
		end := 2 + int(binary.BigEndian.Uint16(t))
		if end < 3 || end > len(t) {
			return false
		}
		t = t[end:]
	}
	return len(t) == 0
}
