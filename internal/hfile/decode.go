package hfile

import (
	"errors"
	"math"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/schema"
)

var errEncoding = errors.New("an encoded block is malformed")

// decoder turns an untrusted encoded block into plain cells, which are still untrusted.
type decoder struct {
	in  cursor
	out []byte
	// key and value are the last cell's, and family has its length in front.
	key, value, family []byte
	tags               tagDictionary
}

// decode returns the plain cells of an encoded body: a part of it, or bytes that are valid until the next call.
func (d *decoder) decode(body []byte, f *format) ([]byte, error) {
	d.in = cursor{rest: body}
	if d.in.fixed(2) != uint64(f.encoding) {
		return nil, errEncoding
	}
	if f.encoding == schema.RowIndex {
		return withoutRowIndex(d.in.rest)
	}
	size := d.in.fixed(4)
	d.out, d.key, d.value, d.family = d.out[:0], nil, nil, nil
	d.tags.reset()
	for len(d.in.rest) > 0 && uint64(len(d.out)) < min(size, maxBlockSize) {
		start := len(d.out) + cell.HeaderSize
		d.out = be.AppendUint64(d.out, 0)
		keyLength := deltas[f.encoding].decode(d)
		if d.in.failed || keyLength < cell.KeyOverhead || start+keyLength > len(d.out) {
			return nil, errEncoding
		}
		d.key, d.value = d.out[start:start+keyLength], d.out[start+keyLength:]
		be.PutUint64(d.out[start-cell.HeaderSize:], uint64(keyLength)<<32|uint64(len(d.value)))
		d.tagsAndSeq(f)
	}
	if !d.in.done() || uint64(len(d.out)) != size {
		return nil, errEncoding
	}
	return d.out, nil
}

// withoutRowIndex drops the row offsets that end a ROW_INDEX_V1 block. Loading finds them again.
func withoutRowIndex(body []byte) ([]byte, error) {
	if len(body) < 4 {
		return nil, errEncoding
	}
	in := cursor{rest: body}
	plain := in.take(int(be.Uint32(body[len(body)-4:])))
	if rows := in.fixed(4); in.failed || uint64(len(in.rest)) != 4*rows+4 {
		return nil, errEncoding
	}
	return plain, nil
}

// copy moves bytes from the input to the output.
func (d *decoder) copy(n int) { d.out = append(d.out, d.in.take(n)...) }

// repeat outputs the first n bytes of something that an earlier cell had.
func (d *decoder) repeat(earlier []byte, n int) {
	if n > len(earlier) {
		d.in.fail()
		return
	}
	d.out = append(d.out, earlier[:n]...)
}

func (d *decoder) tagsAndSeq(f *format) {
	if f.layout.tags {
		size := d.in.length()
		if size > math.MaxUint16 {
			d.in.fail()
		}
		if d.out = be.AppendUint16(d.out, uint16(size)); f.packedTags {
			d.out = d.tags.unpack(d.out, &d.in, size)
		} else {
			d.copy(size)
		}
	}
	if f.layout.seqs {
		d.out = append(d.out, d.in.rawVlong()...)
	}
}

func (d *decoder) prefix() int {
	rest, valueLength, shared := d.in.length(), d.in.length(), d.in.length()
	d.repeat(d.key, shared)
	d.copy(rest + valueLength)
	return shared + rest
}

// column reads what appendColumn wrote. Without a known family, it takes one from the input.
func (d *decoder) column(same likeness) (keyLength, valueLength int) {
	if keyLength = len(d.key); !same.keyLength {
		keyLength = d.in.length()
	}
	if valueLength = len(d.value); !same.valueLength {
		valueLength = d.in.length()
	}
	start, shared := len(d.out), d.in.length()
	d.repeat(d.key, shared)
	if shared < 2 {
		d.copy(2 - shared)
	}
	if d.in.failed {
		return 0, 0
	}
	if rowEnd := start + familyOffset(d.out[start:]); start+shared < rowEnd {
		d.copy(rowEnd - len(d.out))
		if d.family == nil {
			d.takeFamily()
		}
		d.out = append(d.out, d.family...)
	}
	d.copy(start + keyLength - keyTail - len(d.out))
	return keyLength, valueLength
}

func (d *decoder) takeFamily() {
	if len(d.in.rest) > 0 {
		d.family = d.in.take(1 + int(d.in.rest[0]))
	}
}

// previousTail returns the last cell's timestamp and type, or zeros at the start.
func (d *decoder) previousTail() (tail [keyTail]byte) {
	if d.key != nil {
		tail = [keyTail]byte(d.key[len(d.key)-keyTail:])
	}
	return tail
}

func (d *decoder) diff() int {
	if d.key == nil {
		d.takeFamily()
	}
	flags, tail := d.in.byte(), d.previousTail()
	keyLength, valueLength := d.column(likeness{keyLength: flags&diffSameKeyLength != 0, valueLength: flags&diffSameValueLength != 0})
	var digits [8]byte
	copy(digits[:], d.in.take(1+int(flags>>diffTimeSizeShift&7)))
	time := le.Uint64(digits[:])
	if flags&diffNegativeTime != 0 {
		time = -time
	}
	if flags&diffRelativeTime != 0 {
		time = be.Uint64(tail[:]) - time
	}
	if be.PutUint64(tail[:], time); flags&diffSameType == 0 {
		tail[8] = d.in.byte()
	}
	d.out = append(d.out, tail[:]...)
	d.copy(valueLength)
	return keyLength
}

func (d *decoder) fastDiff() int {
	flags, tail := d.in.byte(), d.previousTail()
	keyLength, valueLength := d.column(likeness{keyLength: flags&fastSameKeyLength != 0, valueLength: flags&fastSameValueLength != 0})
	sharedTime := int(flags & fastSharedTimeMask)
	if copy(tail[sharedTime:], d.in.take(8-sharedTime)); flags&fastSameType == 0 {
		tail[8] = d.in.byte()
	}
	if d.out = append(d.out, tail[:]...); flags&fastSameValue != 0 {
		d.repeat(d.value, valueLength)
	} else {
		d.copy(valueLength)
	}
	return keyLength
}

// tagDictionary undoes the tag compression of HBase's encoded blocks, where a tag is spelled out or is the
// number of one of the most recently used.
type tagDictionary struct {
	entries []recentTag
	clock   int
}

type recentTag struct {
	tag  []byte
	used int
}

const (
	tagDictionarySize = 127
	tagSpelledOut     = 0xff
)

func (t *tagDictionary) reset() { t.entries = t.entries[:0] }

// unpack appends size bytes of tags.
func (t *tagDictionary) unpack(dst []byte, in *cursor, size int) []byte {
	end := len(dst) + size
	for len(dst) < end && !in.failed {
		tag := t.next(in)
		dst = append(be.AppendUint16(dst, uint16(len(tag))), tag...)
	}
	if len(dst) != end {
		in.fail()
	}
	return dst
}

func (t *tagDictionary) next(in *cursor) []byte {
	t.clock++
	first := in.byte()
	if first == tagSpelledOut {
		tag := in.take(in.length())
		*t.freeEntry() = recentTag{tag, t.clock}
		return tag
	}
	number := int(first)<<8 | int(in.byte())
	if number >= len(t.entries) {
		in.fail()
		return nil
	}
	t.entries[number].used = t.clock
	return t.entries[number].tag
}

func (t *tagDictionary) freeEntry() *recentTag {
	if len(t.entries) < tagDictionarySize {
		t.entries = append(t.entries, recentTag{})
		return &t.entries[len(t.entries)-1]
	}
	oldest := &t.entries[0]
	for i := range t.entries {
		if t.entries[i].used < oldest.used {
			oldest = &t.entries[i]
		}
	}
	return oldest
}
