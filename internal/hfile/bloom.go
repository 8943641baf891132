package hfile

import (
	"bytes"
	"errors"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/schema"
)

const (
	bloomVersion = 3
	murmurHash   = 1
	// maxBloomHashes and maxBloomChunkSize bound the work of a probe, and keep bit numbers within 31 bits.
	maxBloomHashes    = 64
	maxBloomChunkSize = 128 << 20
)

// murmur is MurmurHash2 as HBase has it: the last bytes count as signed.
func murmur(key []byte, seed uint32) uint32 {
	const m = 0x5bd1e995
	h := seed ^ uint32(len(key))
	for ; len(key) >= 4; key = key[4:] {
		k := le.Uint32(key) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(key) > 0 {
		for i, c := range key {
			h ^= uint32(int8(c)) << (8 * i)
		}
		h *= m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}

// bloomHash yields the bits that stand for one key.
type bloomHash struct{ next, step uint32 }

func hashOf(key []byte) bloomHash {
	first := murmur(key, 0)
	return bloomHash{first, murmur(key, first)}
}

// bit returns the place of the next bit in a chunk of that many bytes.
func (h *bloomHash) bit(size int) (at uint32, mask byte) {
	magnitude := uint32(max(int64(int32(h.next)), -int64(int32(h.next))))
	h.next += h.step
	n := magnitude % uint32(8*size)
	return n / 8, 1 << (n % 8)
}

// columnBloomKey appends what a ROWCOL filter hashes.
func columnBloomKey(dst, row, qualifier []byte) cell.Key {
	return cell.FirstOnColumn(dst, row, nil, qualifier)
}

// bloomFilter is the root of a filter: an index of its chunks, each of which covers a range of keys.
type bloomFilter struct {
	chunks block
	hashes int
	// size is the bytes of all chunks.
	size int64
	// byRow says that keys are rows or their prefixes, and not those of columnBloomKey.
	byRow bool
}

var errBloom = errors.New("a bloom filter is malformed")

// parseBloom returns nil for a filter of a kind that Minke does not read. The file is then read without it.
func parseBloom(body []byte, byRow bool) (*bloomFilter, error) {
	in := cursor{rest: body}
	version, size, hashes, hashType := in.fixed(4), in.fixed(8), in.fixed(4), in.fixed(4)
	if version != bloomVersion || hashType != murmurHash || hashes > maxBloomHashes {
		return nil, nil
	}
	_, _, count, _ := in.fixed(8), in.fixed(8), in.fixed(4), in.counted()
	chunks, err := readRoot(&in, int(count), byRow)
	if err != nil || !in.done() {
		return nil, errBloom
	}
	return &bloomFilter{chunks, int(hashes), int64(size), byRow}, nil
}

func (r *Reader) openBlooms(t *tail) (err error) {
	r.bloomPrefix = cell.MaxRowLength
	if r.info.Bloom == schema.BloomRowPrefix {
		r.bloomPrefix = int(t.properties.number(bloomPrefixKey, 0))
	}
	for _, b := range t.blocks {
		if b.kind == bloomMeta && r.info.Bloom != schema.BloomNone && r.bloomPrefix > 0 {
			r.bloom, err = parseBloom(b.body, r.info.Bloom != schema.BloomRowCol)
		} else if b.kind == markerBloomMeta {
			r.markerBloom, err = parseBloom(b.body, true)
		}
		if err != nil {
			return r.corrupt(b.offset, err)
		}
	}
	return nil
}

// probe asks a filter about a row, or a column of it. It leaves the chunk in held.
func (r *Reader) probe(f *bloomFilter, held *heldBlock, row, qualifier []byte, noWait bool) (bool, error) {
	var buffer [128]byte
	key := columnBloomKey(buffer[:0], row, qualifier)
	chunk := f.chunks.countRows(key, through) - 1
	if chunk < 0 {
		return false, nil
	}
	if err := r.hold(held, f.chunks.child(chunk), bloomChunk, access{noWait: noWait}); err != nil {
		return false, err
	}
	if len(held.data) > maxBloomChunkSize {
		return true, nil
	}
	hashed := []byte(key)
	if f.byRow {
		hashed = row
	}
	hash := hashOf(hashed)
	for range f.hashes {
		if at, mask := hash.bit(len(held.data)); held.data[at]&mask == 0 {
			return false, nil
		}
	}
	return true, nil
}

func (r *Reader) probeOnce(f *bloomFilter, row, qualifier []byte, noWait bool) (bool, error) {
	var held heldBlock
	found, err := r.probe(f, &held, row, qualifier, noWait)
	held.release()
	return found, err
}

func (r *Reader) spans(row []byte) bool {
	return !r.info.Empty() && bytes.Compare(row, r.info.FirstKey.Row()) >= 0 && bytes.Compare(row, r.lastRow) <= 0
}

func (r *Reader) bloomRow(row []byte) []byte { return row[:min(len(row), r.bloomPrefix)] }

// MayContainRow reports false only if the file has no cell of the row. With noWait it fails with
// op.ErrWouldBlock instead of reading the disk, as the other May methods do.
func (r *Reader) MayContainRow(row []byte, noWait bool) (bool, error) {
	if spans := r.spans(row); !spans || r.bloom == nil || !r.bloom.byRow {
		return spans, nil
	}
	return r.probeOnce(r.bloom, r.bloomRow(row), nil, noWait)
}

// MayContainColumn reports false only if the file has neither a cell of the column nor a family marker in its row.
func (r *Reader) MayContainColumn(row, qualifier []byte, noWait bool) (bool, error) {
	if r.bloom == nil || r.bloom.byRow || !r.spans(row) {
		return r.MayContainRow(row, noWait)
	}
	if found, err := r.probeOnce(r.bloom, row, qualifier, noWait); found || err != nil {
		return found, err
	}
	return r.MayContainFamilyMarker(row, noWait)
}

// MayContainFamilyMarker reports false only if the row has no DeleteFamily or DeleteFamilyVersion marker in the file.
func (r *Reader) MayContainFamilyMarker(row []byte, noWait bool) (bool, error) {
	switch {
	case r.info.FamilyMarkers == 0 || !r.spans(row):
		return false, nil
	case r.markerBloom != nil:
		return r.probeOnce(r.markerBloom, row, nil, noWait)
	case r.bloom != nil && !r.bloom.byRow:
		return r.probeOnce(r.bloom, row, nil, noWait) // A family marker is a cell with no qualifier.
	}
	return true, nil
}

// MayContainRange reports false only if the file has no cell in the range. A filter by row prefix
// answers for a range whose bounds share that prefix.
func (r *Reader) MayContainRange(rows cell.Range, noWait bool) (bool, error) {
	if r.info.Empty() || bytes.Compare(rows.Start, r.lastRow) > 0 || len(rows.End) > 0 && bytes.Compare(rows.End, r.info.FirstKey.Row()) <= 0 {
		return false, nil
	}
	if r.bloom == nil || r.info.Bloom != schema.BloomRowPrefix || commonPrefix(rows.Start, rows.End) < r.bloomPrefix {
		return true, nil
	}
	return r.probeOnce(r.bloom, r.bloomRow(rows.Start), nil, noWait)
}
