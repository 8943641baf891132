package hfile

import (
	"bytes"
	"math/bits"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/schema"
)

// The flags that open a cell in the DIFF encoding. Three bits hold the size of its timestamp, less one.
const (
	diffSameKeyLength   = 1 << 0
	diffSameValueLength = 1 << 1
	diffSameType        = 1 << 2
	diffRelativeTime    = 1 << 3
	diffTimeSizeShift   = 4
	diffNegativeTime    = 1 << 7
)

// The flags that open a cell in the FAST_DIFF encoding.
const (
	fastSharedTimeMask  = 7
	fastSameKeyLength   = 1 << 3
	fastSameValueLength = 1 << 4
	fastSameType        = 1 << 5
	fastSameValue       = 1 << 6
)

// keyTail counts a key's timestamp and type.
const keyTail = 8 + 1

// delta is an encoding that stores each cell as its difference from the one before, which is nil at first.
type delta struct {
	// encode appends the key and the value.
	encode func(dst []byte, previous, c cell.KV) []byte
	// decode appends the key and the value to the decoder's output, and returns the key's length.
	decode func(d *decoder) int
}

var deltas = [...]delta{
	schema.Prefix:   {encodePrefix, (*decoder).prefix},
	schema.Diff:     {encodeDiff, (*decoder).diff},
	schema.FastDiff: {encodeFastDiff, (*decoder).fastDiff},
}

// encode appends the body of an encoded block. The cells are of one family.
func encode(dst []byte, encoding schema.Encoding, plain []byte, l layout, rowStarts []uint32) []byte {
	dst = be.AppendUint16(dst, uint16(encoding))
	if encoding == schema.RowIndex {
		dst = be.AppendUint32(append(dst, plain...), uint32(len(rowStarts)))
		for _, start := range rowStarts {
			dst = be.AppendUint32(dst, start)
		}
		return be.AppendUint32(dst, uint32(len(plain)))
	}
	dst = be.AppendUint32(dst, uint32(len(plain)))
	for previous := cell.KV(nil); len(plain) > 0; {
		c, seq, size := l.cut(plain)
		dst = deltas[encoding].encode(dst, previous, c)
		if l.tags {
			dst = append(appendLength(dst, len(c.Tags())), c.Tags()...)
		}
		if l.seqs {
			dst = appendVlong(dst, seq)
		}
		previous, plain = c, plain[size:]
	}
	return dst
}

// sharedColumn returns how many bytes two cells' keys share before their timestamps.
func sharedColumn(previous, c cell.KV) int {
	if previous == nil {
		return 0
	}
	return commonPrefix(previous.Key().Column(), c.Key().Column())
}

func encodePrefix(dst []byte, previous, c cell.KV) []byte {
	key, value, shared := c.Key(), c.Value(), sharedColumn(previous, c)
	// HBase's seeks assume that a shared part runs into the timestamp only within one column.
	if shared == len(key)-keyTail && len(key) == len(previous.Key()) {
		shared = commonPrefix(previous.Key(), key)
	}
	dst = appendLength(appendLength(appendLength(dst, len(key)-shared), len(value)), shared)
	return append(append(dst, key[shared:]...), value...)
}

// likeness is what a cell has in common with the one before.
type likeness struct{ keyLength, valueLength, kind bool }

func likenessOf(previous, c cell.KV) likeness {
	if previous == nil {
		return likeness{}
	}
	return likeness{len(previous.Key()) == len(c.Key()), len(previous.Value()) == len(c.Value()), previous.Type() == c.Type()}
}

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

// appendColumn appends what DIFF and FAST_DIFF have after their flags: the lengths that changed,
// the size of the shared part, and the rest of the row and qualifier.
func appendColumn(dst []byte, previous, c cell.KV, same likeness, withFamily bool) []byte {
	key, shared := c.Key(), sharedColumn(previous, c)
	if !same.keyLength {
		dst = appendLength(dst, len(key))
	}
	if !same.valueLength {
		dst = appendLength(dst, len(c.Value()))
	}
	dst = appendLength(dst, shared)
	if rowEnd := familyOffset(key); shared < rowEnd && !withFamily {
		return append(append(dst, key[shared:rowEnd]...), key.Qualifier()...)
	}
	return append(dst, key.Column()[shared:]...)
}

// magnitude returns a number without its sign, and how many bytes that needs.
func magnitude(n int64) (value uint64, size int) {
	if value = uint64(n); n < 0 {
		value = -value
	}
	return value, max(1, (bits.Len64(value)+7)/8)
}

func encodeDiff(dst []byte, previous, c cell.KV) []byte {
	same := likenessOf(previous, c)
	flags := flagIf(same.keyLength, diffSameKeyLength) | flagIf(same.valueLength, diffSameValueLength) | flagIf(same.kind, diffSameType)
	time := c.Timestamp()
	digits, size := magnitude(time)
	if previous == nil {
		dst = append(append(dst, byte(len(c.Family()))), c.Family()...)
	} else if gapDigits, gapSize := magnitude(previous.Timestamp() - time); gapSize < size {
		time, digits, size, flags = previous.Timestamp()-time, gapDigits, gapSize, flags|diffRelativeTime
	}
	dst = append(dst, flags|flagIf(time < 0, diffNegativeTime)|byte(size-1)<<diffTimeSizeShift)
	dst = le.AppendUint64(appendColumn(dst, previous, c, same, false), digits)
	if dst = dst[:len(dst)-8+size]; !same.kind {
		dst = append(dst, byte(c.Type()))
	}
	return append(dst, c.Value()...)
}

func timeBytes(k cell.Key) []byte { return k[len(k)-keyTail : len(k)-1] }

func encodeFastDiff(dst []byte, previous, c cell.KV) []byte {
	same, time := likenessOf(previous, c), timeBytes(c.Key())
	sameValue, sharedTime := same.valueLength && bytes.Equal(previous.Value(), c.Value()), 0
	if previous != nil {
		sharedTime = min(commonPrefix(timeBytes(previous.Key()), time), fastSharedTimeMask)
	}
	dst = append(dst, byte(sharedTime)|flagIf(same.keyLength, fastSameKeyLength)|flagIf(same.valueLength, fastSameValueLength)|
		flagIf(same.kind, fastSameType)|flagIf(sameValue, fastSameValue))
	dst = append(appendColumn(dst, previous, c, same, previous == nil), time[sharedTime:]...)
	if !same.kind {
		dst = append(dst, byte(c.Type()))
	}
	if !sameValue {
		dst = append(dst, c.Value()...)
	}
	return dst
}
