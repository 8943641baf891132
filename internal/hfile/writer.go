package hfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/compress"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// WriterOptions says how a file is stored. Start from OptionsFor.
type WriterOptions struct {
	// BlockSize is the unpacked size at which a data block ends, and IndexBlockSize an index block; zero is the default.
	BlockSize, IndexBlockSize int
	Compression               schema.Compression
	Encoding                  schema.Encoding
	Bloom                     schema.Bloom
	BloomPrefixLength         int
	// NoTags promises that no cell has tags, and NoSeqs that every sequence number is 0. Each saves space in every cell.
	NoTags, NoSeqs bool
	// Slot, if set, receives the blocks that are written while its cache has room.
	Slot Slot
	// NoCache keeps data blocks out of the slot, which then receives only the index and the bloom filters.
	NoCache bool
}

// OptionsFor returns the options that a family's settings ask for.
func OptionsFor(f *schema.Family) WriterOptions {
	return WriterOptions{BlockSize: f.BlockSize, Compression: f.Compression, Encoding: f.Encoding,
		Bloom: f.Bloom, BloomPrefixLength: f.BloomPrefixLength, NoCache: !f.BlockCache}
}

// Summary is what the writer of a file knows about it beyond its cells.
type Summary struct {
	// MaxSeq is the file's sequence number.
	MaxSeq uint64
	// Created is the time in milliseconds.
	Created int64
	// Major marks the output of a major compaction, and BulkLoad a file that is made to be bulk-loaded.
	Major, BulkLoad bool
}

const (
	defaultBlockSize      = 64 << 10
	defaultIndexBlockSize = 32 << 10
)

// Writer writes the cells of one family to a new file. One goroutine uses it at a time. A failure lasts.
type Writer struct {
	format
	options WriterOptions
	out     blockWriter
	err     error

	// plain is the block being filled, and cells where its cells start.
	plain   []byte
	cells   tableBuilder
	encoded []byte
	// last is the latest key: a part of plain, or of lastOfBlock while plain is empty.
	last, lastOfBlock cell.Key
	// separator is the index's key for the block being filled.
	separator cell.Key
	family    []byte

	index              indexWriter
	bloom, markerBloom bloomWriter
	bloomKey           []byte
	tally              tally
}

// NewWriter starts a file. It writes in large pieces; syncing and closing out, after Finish, is the caller's job.
func NewWriter(out io.Writer, o WriterOptions) (*Writer, error) {
	codec, err := compress.ForWriting(o.Compression)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(encodings, o.Encoding) {
		return nil, op.Unsupported("the data block encoding " + o.Encoding.String())
	}
	if o.Bloom == schema.BloomRowPrefix && o.BloomPrefixLength < 1 {
		return nil, errors.New("a bloom filter by row prefix needs the prefix's length")
	}
	o.BlockSize, o.IndexBlockSize = cmp.Or(o.BlockSize, defaultBlockSize), cmp.Or(o.IndexBlockSize, defaultIndexBlockSize)
	w := &Writer{options: o, format: format{layout: layout{!o.NoTags, !o.NoSeqs}, encoding: o.Encoding}, tally: newTally()}
	w.out = newBlockWriter(out, codec, o.Slot)
	w.index = indexWriter{out: &w.out, blockSize: o.IndexBlockSize}
	w.bloom = bloomWriter{out: &w.out, byRow: o.Bloom != schema.BloomRowCol}
	w.markerBloom = bloomWriter{out: &w.out, byRow: true}
	return w, nil
}

// Append adds a well-formed cell, which it copies. Cells come in cell.Compare order.
func (w *Writer) Append(c cell.KV, seq uint64) error {
	key, tags := c.Key(), c.Tags()
	step := stepBetween(w.last, key)
	if step == backwards || len(tags) > 0 && !w.layout.tags || seq > 0 && !w.layout.seqs || string(key.Family()) != string(w.family) {
		w.err = cmp.Or(w.err, w.admit(c, seq, step))
	}
	// Equal keys stay in one block, so that the index leads to the first of them.
	if len(w.plain) >= w.options.BlockSize && step != sameKey && w.err == nil {
		w.err = w.finishBlock()
	}
	if w.err != nil {
		return w.err
	}
	start := len(w.plain)
	if start == 0 {
		w.separator = appendSeparator(w.separator[:0], w.last, key)
	}
	if tags != nil && len(tags) == 0 {
		c = c.WithoutTags()
	}
	w.cells.add(start, start == 0 || step == newRow)
	w.plain = w.layout.append(w.plain, c, seq)
	w.last = w.plain[start+cell.HeaderSize:][:len(key)]
	w.tally.add(c, len(tags), seq)
	w.addToBlooms(key, step)
	return nil
}

// admit takes the family from the first cell, or says what is wrong with a cell.
func (w *Writer) admit(c cell.KV, seq uint64, step step) error {
	switch {
	case step == backwards:
		return orderError(w.last, c.Key())
	case len(c.Tags()) > 0 && !w.layout.tags:
		return fmt.Errorf("cell %.200s has tags, in a file without them", c.Key())
	case seq > 0 && !w.layout.seqs:
		return fmt.Errorf("cell %.200s has a sequence number, in a file without them", c.Key())
	case w.last != nil:
		return fmt.Errorf("cell %.200s is in a file of the family %s", c.Key(), cell.Printable(w.family))
	}
	w.family = bytes.Clone(c.Family())
	return nil
}

func isFamilyMarker(t cell.Type) bool { return t == cell.DeleteFamily || t == cell.DeleteFamilyVersion }

func (w *Writer) addToBlooms(key cell.Key, step step) {
	switch bloom := w.options.Bloom; {
	case bloom == schema.BloomRowCol:
		w.bloomKey = columnBloomKey(w.bloomKey[:0], key.Row(), key.Qualifier())
		w.bloom.add(w.bloomKey)
		return // This filter covers family markers too.
	case step != newRow:
	case bloom == schema.BloomRow:
		w.bloom.add(key.Row())
	case bloom == schema.BloomRowPrefix:
		w.bloom.add(key.Row()[:min(len(key.Row()), w.options.BloomPrefixLength)])
	}
	if isFamilyMarker(key.Type()) {
		w.markerBloom.add(key.Row())
	}
}

// appendSeparator appends a short key that is after left and at or before right. The first of a file is its first key.
func appendSeparator(dst []byte, left, right cell.Key) cell.Key {
	switch {
	case left == nil:
	case !bytes.Equal(left.Row(), right.Row()):
		return cell.FirstOnRow(dst, right.Row()[:commonPrefix(left.Row(), right.Row())+1])
	case !bytes.Equal(left.Qualifier(), right.Qualifier()):
		return cell.FirstOnColumn(dst, right.Row(), right.Family(), right.Qualifier()[:commonPrefix(left.Qualifier(), right.Qualifier())+1])
	}
	return append(dst, right...)
}

// finishBlock writes the data block, and then any index or bloom block that is full.
func (w *Writer) finishBlock() error {
	if len(w.plain) > maxBlockSize*3/4 { // A codec may make it larger.
		return fmt.Errorf("the cells up to %.200s make a block of %d bytes, which is too large", w.last, len(w.plain))
	}
	body := w.plain
	if w.encoding != schema.Unencoded {
		w.encoded = encode(w.encoded[:0], w.encoding, w.plain, w.layout, w.cells.rowStarts)
		body = w.encoded
	}
	at := w.out.write(w.dataKind(), body)
	if !w.options.NoCache {
		w.out.slot.offer(at.offset, w.dataKind(), &w.cells, w.plain)
	}
	w.index.add(w.separator, at)
	w.bloom.writeChunk(bloomChunkKeys)
	w.markerBloom.writeChunk(bloomChunkKeys)

	w.lastOfBlock = append(w.lastOfBlock[:0], w.last...)
	w.last, w.plain = w.lastOfBlock, w.plain[:0]
	w.cells.reset()
	return w.out.flush(writeSize)
}

// Cells returns how many cells were appended.
func (w *Writer) Cells() int64 { return w.tally.cells }

// Size returns about how long the file is so far, and after Finish exactly.
func (w *Writer) Size() int64 { return w.out.offset() + int64(len(w.plain)) }

var errFinished = errors.New("the HFile is finished")

// Finish writes the rest of the file.
func (w *Writer) Finish(s Summary) error {
	if w.err == nil && len(w.plain) > 0 {
		w.err = w.finishBlock()
	}
	if w.err == nil {
		w.err = w.writeTail(s)
	}
	err := w.err
	w.err = cmp.Or(err, errFinished)
	return err
}
