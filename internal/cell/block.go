package cell

import (
	"encoding/binary"
	"errors"
	"iter"
)

// Block is a run of cells, each a 4-byte length and a KV: the layout of an RPC cell block.
type Block []byte

// Cut returns the first cell of a well-formed, non-empty block, and the rest.
func (b Block) Cut() (KV, Block) {
	end := 4 + int(binary.BigEndian.Uint32(b))
	return KV(b[4:end:end]), b[end:]
}

// All yields the cells of a well-formed block.
func (b Block) All() iter.Seq[KV] {
	return func(yield func(KV) bool) {
		for rest := b; len(rest) > 0; {
			var c KV
			if c, rest = rest.Cut(); !yield(c) {
				return
			}
		}
	}
}

// Add appends a cell.
func (b Block) Add(c KV) Block {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(c))), c...)
}

// AddParts builds a cell at the end of the block.
func (b Block) AddParts(p Parts) Block {
	start := len(b)
	b = Block(Append(append(b, 0, 0, 0, 0), p))
	binary.BigEndian.PutUint32(b[start:], uint32(len(b)-start-4))
	return b
}

var (
	errShortBlock = errors.New("the cell block ends inside a cell")
	errLengths    = errors.New("a cell's key and value lengths do not match its size")
	errKey        = errors.New("a cell's row and family lengths do not fit its key")
	errTags       = errors.New("a cell's tag lengths do not match its size")
)

// Take validates the first count cells of untrusted bytes, and returns them and the rest.
func (b Block) Take(count int) (taken, rest Block, err error) {
	rest = b
	for range count {
		if len(rest) < 4 || int64(binary.BigEndian.Uint32(rest)) > int64(len(rest)-4) {
			return nil, nil, errShortBlock
		}
		var c KV
		c, rest = rest.Cut()
		if err := c.Validate(); err != nil {
			return nil, nil, err
		}
	}
	end := len(b) - len(rest)
	return b[:end:end], rest, nil
}

// Validate checks that the lengths in untrusted bytes agree, so that no method of KV can panic.
func (c KV) Validate() error {
	if len(c) < HeaderSize || c.valueEnd() > len(c) {
		return errLengths
	}
	if err := c.Key().Validate(); err != nil {
		return err
	}
	tail := c[c.valueEnd():]
	if len(tail) > 0 && (len(tail) < 2 || int(binary.BigEndian.Uint16(tail)) != len(tail)-2 || !Tags(tail[2:]).Valid()) {
		return errTags
	}
	return nil
}

// Validate checks that the lengths in untrusted bytes agree, so that no method of Key can panic.
func (k Key) Validate() error {
	if len(k) < KeyOverhead {
		return errKey
	}
	at := k.rowEnd()
	if at-2 > MaxRowLength || at+1+keyTail > len(k) || k[at] > MaxFamilyLength || at+1+int(k[at])+keyTail > len(k) {
		return errKey
	}
	return nil
}
