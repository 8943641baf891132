package wire

import "google.golang.org/protobuf/encoding/protowire"

// fields walks the fields of one protobuf message in place. The numbers that its users switch on are those in package pb.
// A field of an unexpected wire type reads as zero or empty. A walk is declared before its loop, which would copy it at each turn.
type fields struct {
	number uint64
	// value holds a varint field, and bytes a length-delimited one.
	value uint64
	bytes []byte

	rest []byte
	// failure receives errMalformed if the message is broken, and ends the walk once it holds any error.
	failure *error
}

func fieldsOf(message []byte, failure *error) fields { return fields{rest: message, failure: failure} }

func (f *fields) next() bool {
	if len(f.rest) == 0 || *f.failure != nil {
		return false
	}
	tag := f.varint()
	f.number, f.value, f.bytes = tag>>3, 0, nil
	switch kind := protowire.Type(tag & 7); kind {
	case protowire.VarintType:
		f.value = f.varint()
	case protowire.BytesType:
		f.bytes = f.take(f.varint())
	case protowire.Fixed32Type:
		f.take(4)
	case protowire.Fixed64Type:
		f.take(8)
	default:
		*f.failure = errMalformed
	}
	return *f.failure == nil
}

func (f *fields) varint() uint64 {
	if len(f.rest) > 0 && f.rest[0] < 0x80 {
		value := f.rest[0]
		f.rest = f.rest[1:]
		return uint64(value)
	}
	value, size := protowire.ConsumeVarint(f.rest)
	if size < 0 {
		*f.failure = errMalformed
		return 0
	}
	f.rest = f.rest[size:]
	return value
}

func (f *fields) take(size uint64) []byte {
	if size > uint64(len(f.rest)) {
		*f.failure = errMalformed
		return nil
	}
	taken := f.rest[:size:size]
	f.rest = f.rest[size:]
	return taken
}

func (f *fields) flag() bool { return f.value != 0 }

// int reads a 32-bit field as Java does, with a sign.
func (f *fields) int() int { return int(int32(f.value)) }

// inner returns a walk over the message in the current field.
func (f *fields) inner() fields { return fieldsOf(f.bytes, f.failure) }

// pair reads the current field as a message of two byte strings, numbered 1 and 2.
func (f *fields) pair() (first, second []byte) {
	p := f.inner()
	for p.next() {
		switch p.number {
		case 1:
			first = p.bytes
		case 2:
			second = p.bytes
		}
	}
	return first, second
}

// wrapped reads the current field as a message that holds a varint numbered 1.
func (f *fields) wrapped() (value uint64) {
	w := f.inner()
	for w.next() {
		if w.number == 1 {
			value = w.value
		}
	}
	return value
}

// appendVarints reads the current field as part of a repeated one, packed or not.
func (f *fields) appendVarints(dst []uint64) []uint64 {
	if f.bytes == nil {
		return append(dst, f.value)
	}
	for packed := f.inner(); len(packed.rest) > 0 && *f.failure == nil; {
		dst = append(dst, packed.varint())
	}
	return dst
}

// builder appends protobuf fields to itself.
type builder []byte

func (b *builder) raw(value uint64) {
	if value < 0x80 {
		*b = append(*b, byte(value))
		return
	}
	*b = protowire.AppendVarint(*b, value)
}

func (b *builder) varint(number, value uint64) {
	b.raw(number << 3)
	b.raw(value)
}

func (b *builder) flag(number uint64, value bool) { b.varint(number, protowire.EncodeBool(value)) }

// nonzero and ifSet leave out a field that has its default value.
func (b *builder) nonzero(number, value uint64) {
	if value != 0 {
		b.varint(number, value)
	}
}

func (b *builder) ifSet(number uint64, value bool) { b.nonzero(number, protowire.EncodeBool(value)) }

func (b *builder) bytes(number uint64, value []byte) {
	b.raw(number<<3 | uint64(protowire.BytesType))
	b.raw(uint64(len(value)))
	*b = append(*b, value...)
}

// begin opens a length-delimited field, which end closes.
func (b *builder) begin(number uint64) (start int) {
	b.raw(number<<3 | uint64(protowire.BytesType))
	return b.beginDelimited()
}

// beginDelimited leaves one byte for a length. Most messages need no more, and end moves the others up.
func (b *builder) beginDelimited() (start int) {
	*b = append(*b, 0)
	return len(*b)
}

func (b *builder) end(start int) {
	size := len(*b) - start
	if extra := protowire.SizeVarint(uint64(size)) - 1; extra > 0 {
		*b = append(*b, make([]byte, extra)...)
		copy((*b)[start+extra:], (*b)[start:])
	}
	protowire.AppendVarint((*b)[:start-1], uint64(size))
}

func (b *builder) pair(number uint64, first, second []byte) {
	start := b.begin(number)
	b.bytes(1, first)
	b.bytes(2, second)
	b.end(start)
}

func (b *builder) wrapped(number, value uint64) {
	start := b.begin(number)
	b.varint(1, value)
	b.end(start)
}
