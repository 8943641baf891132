package scan

import (
	"bytes"
	"encoding/binary"
)

// qualifierMemo recognizes the last qualifier after its cell is gone. Most fit in a word, and are never copied.
type qualifierMemo struct {
	length int
	word   uint64
	long   []byte
}

// change remembers a qualifier, which ends with the word's last bytes, and reports whether it is a new one.
func (m *qualifierMemo) change(qualifier []byte, word uint64) bool {
	if len(qualifier) > 8 {
		return m.changeLong(qualifier)
	}
	word <<= uint(64 - 8*len(qualifier))
	changed := word != m.word || len(qualifier) != m.length
	m.word, m.length = word, len(qualifier)
	return changed
}

func (m *qualifierMemo) changeLong(qualifier []byte) bool {
	if len(qualifier) == m.length && bytes.Equal(qualifier, m.long) {
		return false
	}
	m.long, m.length = append(m.long[:0], qualifier...), len(qualifier)
	return true
}

// bytes returns the qualifier, valid until it changes.
func (m *qualifierMemo) bytes() []byte {
	if m.length <= 8 {
		m.long = binary.BigEndian.AppendUint64(m.long[:0], m.word)
	}
	return m.long[:m.length]
}
