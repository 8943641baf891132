package hfile

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/minkedb/minke/internal/compress"
	"github.com/minkedb/minke/internal/pb/hfilepb"
)

// writeSize is how much is gathered for one write.
const writeSize = 512 << 10

// blockWriter frames blocks, and gathers them into large writes.
type blockWriter struct {
	out   io.Writer
	codec *compress.Codec
	slot  Slot
	// pending follows the written bytes.
	pending      []byte
	written      int64
	unpackedSize int64
	// previous is the offset of the last block of each kind, or -1.
	previous [kindCount]int64
}

func newBlockWriter(out io.Writer, codec *compress.Codec, slot Slot) blockWriter {
	w := blockWriter{out: out, codec: codec, slot: slot}
	for k := range w.previous {
		w.previous[k] = -1
	}
	return w
}

func (w *blockWriter) offset() int64 { return w.written + int64(len(w.pending)) }

func (w *blockWriter) write(k kind, body []byte) location {
	offset, start := w.offset(), len(w.pending)
	w.pending = w.codec.Compress(append(w.pending, make([]byte, headerSize)...), body)
	w.pending = sealFrame(w.pending, start, k, len(body), w.previous[k])
	w.previous[k] = offset
	w.unpackedSize += headerSize + int64(len(body))
	return location{offset, len(w.pending) - start}
}

// flush writes what is pending, if it is at least that much.
func (w *blockWriter) flush(atLeast int) error {
	if len(w.pending) < atLeast {
		return nil
	}
	if _, err := w.out.Write(w.pending); err != nil {
		return fmt.Errorf("writing an HFile at offset %d: %w", w.written, err)
	}
	w.written, w.pending = w.offset(), w.pending[:0]
	return nil
}

// indexEntries are the entries of one index block, before it is written.
type indexEntries struct {
	entries []indexEntry
	size    int
}

type indexEntry struct {
	key   []byte
	child location
}

func (e *indexEntries) add(key []byte, child location) {
	e.entries = append(e.entries, indexEntry{bytes.Clone(key), child})
	e.size += 4 + locationSize + len(key)
}

// minIndexEntries makes each level smaller than the one below, however long the keys are.
const minIndexEntries = 16

func (e *indexEntries) fill(blockSize int) bool {
	return e.size >= blockSize && len(e.entries) >= minIndexEntries
}

func (e *indexEntries) appendRoot(dst []byte) []byte {
	for _, entry := range e.entries {
		dst = appendCounted(entry.child.appendTo(dst), entry.key)
	}
	return dst
}

func (e *indexEntries) appendInner(dst []byte) []byte {
	dst = be.AppendUint32(be.AppendUint32(dst, uint32(len(e.entries))), 0)
	end := 0
	for _, entry := range e.entries {
		end += locationSize + len(entry.key)
		dst = be.AppendUint32(dst, uint32(end))
	}
	for _, entry := range e.entries {
		dst = append(entry.child.appendTo(dst), entry.key...)
	}
	return dst
}

// indexWriter writes leaves between the data blocks, and the levels above them at the end.
type indexWriter struct {
	out       *blockWriter
	blockSize int
	// leaf points to the latest data blocks, and leaves to the leaves written so far.
	leaf, leaves indexEntries
	// leafEnds counts the data blocks up to the end of each leaf.
	leafEnds     []int
	blocks       int
	unpackedSize int
}

func (w *indexWriter) add(separator []byte, data location) {
	w.blocks++
	if w.leaf.add(separator, data); w.leaf.fill(w.blockSize) {
		w.writeLeaf()
	}
}

func (w *indexWriter) writeLeaf() {
	w.writeInner(leafIndex, &w.leaf, &w.leaves)
	w.leafEnds = append(w.leafEnds, w.blocks)
}

// writeInner writes the entries as one block, empties them, and enters the block in its parent.
func (w *indexWriter) writeInner(k kind, e, parent *indexEntries) {
	body := e.appendInner(nil)
	at := w.out.write(k, body)
	w.unpackedSize += len(body)
	parent.add(e.entries[0].key, at)

	var cells tableBuilder
	var data []byte
	for _, entry := range e.entries {
		cells.add(len(data), true)
		data = appendIndexCell(data, entry.key, entry.child)
	}
	w.out.slot.offer(at.offset, k, &cells, data)
	*e = indexEntries{entries: e.entries[:0]}
}

// finish writes the levels above the leaves, the root last, and describes them in the trailer.
func (w *indexWriter) finish(trailer *hfilepb.Trailer) {
	root, levels, middle := w.leaf, 1, []byte(nil)
	if len(w.leaves.entries) > 0 {
		if len(w.leaf.entries) > 0 {
			w.writeLeaf()
		}
		root, levels, middle = w.leaves, 2, w.middleKey()
		for ; root.fill(w.blockSize); levels++ {
			root = w.writeLevel(root)
		}
	}
	body := append(root.appendRoot(nil), middle...)
	trailer.LoadOnOpenOffset = new(uint64(w.out.write(rootIndex, body).offset))
	trailer.RootIndexCount, trailer.IndexLevels = new(uint32(len(root.entries))), new(uint32(levels))
	trailer.UnpackedIndexSize = new(uint64(w.unpackedSize + len(body)))
}

func (w *indexWriter) writeLevel(level indexEntries) (parent indexEntries) {
	var part indexEntries
	for i, entry := range level.entries {
		if part.add(entry.key, entry.child); part.fill(w.blockSize) || i == len(level.entries)-1 {
			w.writeInner(middleIndex, &part, &parent)
		}
	}
	return parent
}

// middleKey returns the leaf, and the entry in it, of the middle data block: where HBase would split.
func (w *indexWriter) middleKey() []byte {
	entry := (w.blocks - 1) / 2
	leaf, _ := slices.BinarySearch(w.leafEnds, entry+1)
	if leaf > 0 {
		entry -= w.leafEnds[leaf-1]
	}
	return be.AppendUint32(w.leaves.entries[leaf].child.appendTo(nil), uint32(entry))
}

// Ten bits and seven hashes a key make under 1% of probes for absent keys pass.
const (
	bloomBitsPerKey = 10
	bloomHashes     = 7
	bloomChunkKeys  = 24 << 10
	// minBloomChunkSize keeps that rate in files of a few rows.
	minBloomChunkSize = 32
)

// bloomWriter gathers the hashes of a chunk's keys first, so that it can give the chunk just the size it needs.
type bloomWriter struct {
	out   *blockWriter
	byRow bool
	// hashes are those of the keys from first to last.
	hashes      []bloomHash
	first, last []byte
	chunks      indexEntries
	keys, size  int64
}

// add takes keys in order, and ignores repeats.
func (w *bloomWriter) add(key []byte) {
	if w.keys > 0 && bytes.Equal(key, w.last) {
		return
	}
	if len(w.hashes) == 0 {
		w.first = append(w.first[:0], key...)
	}
	w.hashes, w.last = append(w.hashes, hashOf(key)), append(w.last[:0], key...)
	w.keys++
}

// writeChunk writes a chunk if at least that many keys are waiting.
func (w *bloomWriter) writeChunk(atLeast int) {
	if len(w.hashes) < atLeast {
		return
	}
	bits := make([]byte, max(minBloomChunkSize, len(w.hashes)*bloomBitsPerKey/8))
	for _, hash := range w.hashes {
		for range bloomHashes {
			at, mask := hash.bit(len(bits))
			bits[at] |= mask
		}
	}
	at := w.out.write(bloomChunk, bits)
	w.out.slot.offer(at.offset, bloomChunk, new(tableBuilder), bits)
	w.chunks.add(w.first, at)
	w.hashes, w.size = w.hashes[:0], w.size+int64(len(bits))
}

// writeRoot writes the filter's description, unless it has no keys.
func (w *bloomWriter) writeRoot(k kind) {
	if w.keys == 0 {
		return
	}
	body := be.AppendUint64(be.AppendUint32(nil, bloomVersion), uint64(w.size))
	body = be.AppendUint32(be.AppendUint32(body, bloomHashes), murmurHash)
	body = be.AppendUint64(be.AppendUint64(body, uint64(w.keys)), uint64(8*w.size/bloomBitsPerKey))
	body = be.AppendUint32(body, uint32(len(w.chunks.entries)))
	var comparator []byte
	if !w.byRow {
		comparator = []byte(comparators[0])
	}
	w.out.write(k, w.chunks.appendRoot(appendCounted(body, comparator)))
}
