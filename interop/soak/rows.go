package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

const (
	valueSize = 1000
	// largeValueSize leaves room for the key within the largest cell.
	largeValueSize = 10<<20 - 100
	// One row in largeEvery has a large value.
	largeEvery  = 100_000
	noiseStarts = 1 << 20
)

var family, column = []byte("f"), []byte("q")

// rows is the model of the table. A value is its version, and then noise that depends on its row and version.
// A row has one writer at a time, so a read must see a version from the last acknowledged one to the one being written.
type rows struct {
	acknowledged []atomic.Uint32
	writing      []atomic.Bool
	noise        []byte
}

func newRows(count int) *rows {
	r := &rows{make([]atomic.Uint32, count), make([]atomic.Bool, count), make([]byte, largeValueSize+noiseStarts)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(r.noise) // It cannot fail.
	return r
}

func (r *rows) count() int { return len(r.acknowledged) }

func key(row int) []byte { return fmt.Appendf(nil, "row%010d", row) }

func (r *rows) noiseOf(row int, version uint32) []byte {
	size := valueSize
	if row%largeEvery == 0 {
		size = largeValueSize
	}
	return r.noise[(row*7919+int(version)*104729)%noiseStarts:][:size-4]
}

func (r *rows) put(row int, version uint32) op.Mutation {
	put := op.NewMutation(op.Put, key(row))
	put.Add(family, column, cell.Latest, cell.Put, append(binary.BigEndian.AppendUint32(nil, version), r.noiseOf(row, version)...))
	return put
}

// check compares a row that was read with the model. oldest is its acknowledged version from before the read.
func (r *rows) check(row int, oldest uint32, cells cell.Block) error {
	if len(cells) == 0 {
		return fmt.Errorf("row %d is missing", row)
	}
	c, rest := cells.Cut()
	if len(rest) > 0 || !bytes.Equal(c.Row(), key(row)) || len(c.Value()) < 4 {
		return fmt.Errorf("got %s and %d more bytes for row %d", c.Key(), len(rest), row)
	}
	version, newest := binary.BigEndian.Uint32(c.Value()), r.acknowledged[row].Load()+1
	if version < oldest || version > newest || !bytes.Equal(c.Value()[4:], r.noiseOf(row, version)) {
		return fmt.Errorf("row %d has a damaged value, or its version %d is not from %d to %d", row, version, oldest, newest)
	}
	return nil
}
