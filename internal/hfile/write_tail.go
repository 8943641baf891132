package hfile

import (
	"math"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb/hfilepb"
	"github.com/minkedb/minke/internal/schema"
)

// tally is what the file info says about the cells.
type tally struct {
	cells, markers, familyMarkers int64
	keyBytes, valueBytes          int64
	minTime, maxTime, earliestPut int64
	maxSeq                        uint64
	maxTags                       int
}

func newTally() tally { return tally{minTime: math.MaxInt64, maxTime: -1, earliestPut: cell.Latest} }

func (t *tally) add(c cell.KV, tags int, seq uint64) {
	key := c.Key()
	time := key.Timestamp()
	t.cells++
	t.keyBytes += int64(len(key))
	t.valueBytes += int64(len(c.Value()))
	t.minTime, t.maxTime = min(t.minTime, time), max(t.maxTime, time)
	t.maxSeq, t.maxTags = max(t.maxSeq, seq), max(t.maxTags, tags)
	if !key.Type().IsDelete() {
		t.earliestPut = min(t.earliestPut, time)
		return
	}
	t.markers++
	if isFamilyMarker(key.Type()) {
		t.familyMarkers++
	}
	if key.Type() >= cell.DeleteColumn { // It hides all earlier versions too.
		t.minTime = min(t.minTime, 0)
	}
}

// writeTail writes all that follows the last data block.
func (w *Writer) writeTail(s Summary) error {
	w.bloom.writeChunk(1)
	w.markerBloom.writeChunk(1)
	trailer := &hfilepb.Trailer{
		CellCount: new(uint64(w.tally.cells)), MetaIndexCount: new(uint32(0)),
		Comparator: &comparators[0], Compression: new(uint32(w.options.Compression)),
		FirstDataOffset: new(uint64(math.MaxUint64)), LastDataOffset: new(uint64(w.out.previous[w.dataKind()])),
	}
	if w.tally.cells > 0 {
		*trailer.FirstDataOffset = 0
	}
	w.index.finish(trailer)
	w.out.write(rootIndex, nil) // the index of meta blocks

	properties, err := w.properties(s).marshal()
	if err != nil {
		return err
	}
	trailer.FileInfoOffset = new(uint64(w.out.write(fileInfo, properties).offset))
	w.bloom.writeRoot(bloomMeta)
	w.markerBloom.writeRoot(markerBloomMeta)

	trailer.UnpackedSize = new(uint64(w.out.unpackedSize + trailerSize))
	if w.out.pending, err = appendTrailer(w.out.pending, trailer); err != nil {
		return err
	}
	return w.out.flush(0)
}

func (w *Writer) properties(s Summary) Properties {
	t := &w.tally
	p := Properties{encodingKey: []byte(w.encoding.String())}
	p.setInt(extensionsKey, extensionsVersion)
	p.setLong(createdKey, s.Created)
	p.setLong(maxSeqKey, int64(max(s.MaxSeq, t.maxSeq)))
	p.setBool(majorKey, s.Major)
	if s.BulkLoad {
		p.setLong(bulkLoadKey, s.Created)
	}

	p.setInt(averageKeyKey, int(t.keyBytes/max(1, t.cells)))
	p.setInt(averageValueKey, int(t.valueBytes/max(1, t.cells)))
	p.setLong(markersKey, t.markers)
	p.setLong(familyMarkersKey, t.familyMarkers)
	p.setLong(earliestPutKey, t.earliestPut)
	p[timeRangeKey] = be.AppendUint64(be.AppendUint64(nil, uint64(t.minTime)), uint64(t.maxTime))
	if w.last != nil {
		p[lastKeyKey] = w.last
	}
	if w.layout.tags {
		p.setInt(maxTagsKey, t.maxTags)
		p.setBool(packedTagsKey, false)
	}
	if w.layout.seqs {
		p.setInt(cellVersionKey, cellVersionWithSeq)
		p.setLong(maxCellSeqKey, int64(t.maxSeq))
	}
	if w.bloom.keys > 0 {
		p[bloomKey], p[lastBloomKey] = []byte(w.options.Bloom.String()), w.bloom.last
		if w.options.Bloom == schema.BloomRowPrefix {
			p.setInt(bloomPrefixKey, w.options.BloomPrefixLength)
		}
	}
	return p
}
