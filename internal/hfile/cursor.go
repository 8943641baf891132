package hfile

import (
	"encoding/binary"
	"math/bits"
)

// Hadoop's "vlong" is one byte up to 127. A larger number is a byte that counts down from vlongBase, then that
// many big-endian bytes. Negative numbers have other first bytes, and appear nowhere in a file.
const vlongBase = 0x90

func appendVlong(dst []byte, n uint64) []byte {
	if n < 0x80 {
		return append(dst, byte(n))
	}
	size := (bits.Len64(n) + 7) / 8
	dst = be.AppendUint64(append(dst, byte(vlongBase-size)), n<<(64-8*size))
	return dst[:len(dst)-8+size]
}

// vlongSize returns the size of the number that untrusted bytes start with, or 0 if they start with none.
func vlongSize(b []byte) int {
	if len(b) == 0 {
		return 0
	}
	if b[0] < 0x80 {
		return 1
	}
	if size := 1 + vlongBase - int(b[0]); size >= 2 && size <= min(9, len(b)) {
		return size
	}
	return 0
}

// vlong reads a number that vlongSize has accepted.
func vlong(b []byte) (n uint64, size int) {
	if b[0] < 0x80 {
		return uint64(b[0]), 1
	}
	size = 1 + vlongBase - int(b[0])
	for _, digit := range b[1:size] {
		n = n<<8 | uint64(digit)
	}
	return n, size
}

// cursor reads fields from untrusted bytes. After a failure it yields zeros, so callers check once, at the end.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

// done reports whether all the bytes, and no more, were read.
func (c *cursor) done() bool { return !c.failed && len(c.rest) == 0 }

func (c *cursor) take(n int) []byte {
	if uint(n) > uint(len(c.rest)) {
		c.fail()
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

// fixed reads a big-endian number of that many bytes.
func (c *cursor) fixed(size int) (n uint64) {
	for _, digit := range c.take(size) {
		n = n<<8 | uint64(digit)
	}
	return n
}

func (c *cursor) byte() byte { return byte(c.fixed(1)) }

// length reads a size in protobuf's varint form.
func (c *cursor) length() int {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 || n > maxBlockSize {
		c.fail()
		return 0
	}
	c.rest = c.rest[size:]
	return int(n)
}

// rawVlong reads the bytes of a vlong.
func (c *cursor) rawVlong() []byte {
	size := vlongSize(c.rest)
	if size == 0 {
		c.fail()
	}
	return c.take(size)
}

// counted reads a vlong, and then that many bytes.
func (c *cursor) counted() []byte {
	raw := c.rawVlong()
	if c.failed {
		return nil
	}
	n, _ := vlong(raw)
	return c.take(int(min(n, maxBlockSize)))
}

func appendCounted(dst, b []byte) []byte    { return append(appendVlong(dst, uint64(len(b))), b...) }
func appendLength(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }
