package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/compress"
	"github.com/minkedb/minke/internal/op"
)

// Format is the layout of the cells in a cell block.
type Format uint8

// The formats. With NoCells there are no blocks, and cells travel as protobuf.
const (
	NoCells Format = iota
	KeyValues
	KeyValuesWithTags
	Parts
	PartsWithTags
)

var codecClasses = [...]string{
	KeyValues:         "org.apache.hadoop.hbase.codec.KeyValueCodec",
	KeyValuesWithTags: "org.apache.hadoop.hbase.codec.KeyValueCodecWithTags",
	Parts:             "org.apache.hadoop.hbase.codec.CellCodec",
	PartsWithTags:     "org.apache.hadoop.hbase.codec.CellCodecWithTags",
}

const (
	unsupportedCodec      op.Class = "org.apache.hadoop.hbase.ipc.UnsupportedCellCodecException"
	unsupportedCompressor op.Class = "org.apache.hadoop.hbase.ipc.UnsupportedCompressionCodecException"
)

// Codec is how one connection's cell blocks are written.
type Codec struct {
	Format     Format
	compressor *compress.Codec
}

// NewCodec returns the codec that a connection header names by Java classes, either of which may be empty.
func NewCodec(codecClass, compressorClass string) (Codec, error) {
	format := slices.Index(codecClasses[:], codecClass)
	if format < 0 {
		return Codec{}, op.Errorf(unsupportedCodec, "Minke does not support the cell codec %s", codecClass)
	}
	if codecClass == "" || compressorClass == "" {
		return Codec{Format: Format(format)}, nil
	}
	compressor, err := compress.ForClass(compressorClass)
	if err != nil {
		return Codec{}, op.Errorf(unsupportedCompressor, "%w", err)
	}
	return Codec{Format(format), compressor}, nil
}

// KeepsTags reports whether cells travel with their tags.
func (c Codec) KeepsTags() bool { return c.Format == KeyValuesWithTags || c.Format == PartsWithTags }

// Compressed reports whether a block's size says little about the work in it.
func (c Codec) Compressed() bool { return c.compressor != nil }

// encode returns the block for some cells. For plain KeyValues, which nearly every client asks for, that is the cells themselves.
func (c Codec) encode(cells cell.Block) []byte {
	if len(cells) == 0 || c.Format == NoCells {
		return nil
	}
	block := []byte(cells)
	if c.Format >= Parts {
		block = c.appendParts(make([]byte, 0, len(cells)+len(cells)/2), cells)
	}
	if c.compressor != nil {
		block = c.compressor.Compress(nil, block)
	}
	return block
}

// decode is the reverse of encode. The cells are still to be validated.
func (c Codec) decode(block []byte) (cells cell.Block, err error) {
	if len(block) == 0 {
		return nil, nil
	}
	if c.Format == NoCells {
		return nil, op.Errorf(op.DoNotRetry, "the call has a cell block, but its connection named no codec")
	}
	if c.compressor != nil {
		block, err = c.compressor.Decompress(nil, block, MaxRequestSize)
		if errors.Is(err, compress.ErrTooLarge) {
			return nil, op.Errorf(op.RequestTooBig, "the cell block unpacks to more than %d bytes", MaxRequestSize)
		} else if err != nil {
			return nil, op.Errorf(op.DoNotRetry, "the cell block cannot be unpacked: %w", err)
		}
	}
	if c.Format >= Parts {
		return c.readParts(block)
	}
	return block, nil
}

func (c Codec) appendParts(dst []byte, cells cell.Block) []byte {
	add := func(part []byte) { dst = append(binary.BigEndian.AppendUint32(dst, uint32(len(part))), part...) }
	for kv := range cells.All() {
		p := kv.Parts()
		add(p.Row)
		add(p.Family)
		add(p.Qualifier)
		dst = append(binary.BigEndian.AppendUint64(dst, uint64(p.Timestamp)), byte(p.Type))
		add(p.Value)
		if c.KeepsTags() {
			add(p.Tags)
		}
		dst = binary.BigEndian.AppendUint64(dst, 0) // The sequence number, which clients ignore.
	}
	return dst
}

func (c Codec) readParts(block []byte) (cells cell.Block, err error) {
	f := fieldsOf(block, &err)
	number := func(size uint64) (value uint64) {
		for _, b := range f.take(size) {
			value = value<<8 | uint64(b)
		}
		return value
	}
	part := func() []byte { return f.take(number(4)) }
	for len(f.rest) > 0 {
		p := cell.Parts{Row: part(), Family: part(), Qualifier: part(), Timestamp: int64(number(8)), Type: cell.Type(number(1)), Value: part()}
		if c.KeepsTags() {
			p.Tags = part()
		}
		if number(8); err != nil {
			return nil, op.Errorf(op.DoNotRetry, "the cell block ends inside a cell")
		}
		if err := checkParts(&p); err != nil {
			return nil, err
		}
		cells = cells.AddParts(p)
	}
	return cells, nil
}

// checkParts refuses parts that a KeyValue cannot hold.
func checkParts(p *cell.Parts) error {
	switch {
	case len(p.Row) > cell.MaxRowLength:
		return op.Errorf(op.DoNotRetry, "Row length %d is > %d", len(p.Row), cell.MaxRowLength)
	case len(p.Family) > cell.MaxFamilyLength:
		return op.Errorf(op.DoNotRetry, "Family length %d is > %d", len(p.Family), cell.MaxFamilyLength)
	case len(p.Tags) > math.MaxUint16 || !p.Tags.Valid():
		return op.Errorf(op.DoNotRetry, "a cell's tags are malformed")
	default:
		return nil
	}
}

// takeCells validates and returns the next count cells of a block.
func takeCells(block *cell.Block, count int, failure *error) cell.Block {
	taken, rest, err := block.Take(count)
	if err != nil {
		*failure = op.Errorf(op.DoNotRetry, "the cell block does not hold the %d cells announced: %w", count, err)
	}
	*block = rest
	return taken
}
