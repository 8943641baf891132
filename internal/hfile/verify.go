package hfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

// Verify reads the whole file from its store, past the cache. It checks every checksum, the cells' form and order,
// that they have one family, and that the index, the bloom filters and the file info are true of them.
// A file that passes gives the same cells however it is read.
func (r *Reader) Verify(ctx context.Context) error {
	v := verifier{Reader: &Reader{name: r.name, file: r.file}, tally: newTally()}
	if err := v.open(); err != nil {
		return err
	}
	v.index.open(v.Reader)
	defer v.release()
	more := !v.info.Empty()
	if more {
		if _, err := v.index.seek(cell.FirstOnRow(nil, nil), before, access{}); err != nil {
			return err
		}
	}
	for err := error(nil); more; {
		if err = errors.Join(ctx.Err(), v.checkBlock()); err != nil {
			return err
		}
		if more, err = v.index.next(access{}); err != nil {
			return err
		}
	}
	if err := v.checkOtherBlocks(v.blocksEnd); err != nil {
		return err
	}
	if err := v.checkInfo(); err != nil {
		return v.corrupt(v.blocksEnd, err)
	}
	return nil
}

// VerifyIn opens and verifies the file at a path in a store. Errors call it by the given name.
func VerifyIn(ctx context.Context, store storage.FS, path, name string) (*Info, error) {
	file, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := Open(file, name, Slot{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	info := r.info
	info.FirstKey = bytes.Clone(info.FirstKey) // Otherwise it would keep the root index.
	return &info, r.Verify(ctx)
}

type verifier struct {
	*Reader
	index                       indexCursor
	data, bloomBits, markerBits heldBlock
	other                       scratch
	// checked is the offset up to which all blocks were checked.
	checked int64
	last    cell.Key
	tally   tally
}

func (v *verifier) release() {
	v.index.close()
	v.data.release()
	v.bloomBits.release()
	v.markerBits.release()
}

var (
	errUnindexed = errors.New("the index does not list the data blocks in their order")
	errSeparator = errors.New("an index key does not lie between its block and the one before")
)

// checkOtherBlocks checks the blocks up to an offset, none of which may hold data.
func (v *verifier) checkOtherBlocks(end int64) error {
	for v.checked < end {
		header, err := v.read(&v.other, location{v.checked, headerSize}, 0)
		if err != nil {
			return err
		}
		stored, err := v.read(&v.other, location{v.checked, int(storedSize(header))}, 0)
		if err != nil {
			return err
		}
		f, _, err := v.unpack(&v.other, stored)
		if err == nil && f.kind.isData() {
			err = errUnindexed
		}
		if err != nil {
			return v.corrupt(v.checked, err)
		}
		v.checked += int64(f.size)
	}
	if v.checked != end {
		return v.corrupt(end, errUnindexed)
	}
	return nil
}

func (v *verifier) checkBlock() error {
	at := v.index.location()
	if err := v.checkOtherBlocks(at.offset); err != nil {
		return err
	}
	if err := v.hold(&v.data, at, v.dataKind(), access{}); err != nil {
		return err
	}
	if v.checked = at.end(); !v.separatorsHold() {
		return v.corrupt(at.offset, errSeparator)
	}
	previous := v.last
	for rest := v.data.data; len(rest) > 0; {
		c, seq, size := v.layout.cut(rest)
		if err := v.checkCell(c.Key(), previous); err != nil {
			return err
		}
		v.tally.add(c, len(c.Tags()), seq)
		previous, rest = c.Key(), rest[size:]
	}
	v.last = append(v.last[:0], previous...)
	return nil
}

// separatorsHold checks the key of each index entry whose first data block is the one in hand.
func (v *verifier) separatorsHold() bool {
	for depth := len(v.index.levels) - 1; depth >= 0; depth-- {
		entry := v.index.levels[depth].entry
		separator := v.index.blockAt(depth).firstKey(entry)
		if cell.Compare(separator, v.data.firstKey(0)) > 0 || v.last != nil && cell.Compare(v.last, separator) >= 0 {
			return false
		}
		if entry > 0 {
			break
		}
	}
	return true
}

func (v *verifier) checkCell(key, previous cell.Key) error {
	problem := ""
	switch kind := key.Type(); {
	case len(key.Row()) == 0:
		problem = "has no row"
	case kind != cell.Put && (!kind.IsDelete() || kind%2 != 0):
		problem = "has an unknown type"
	case !bytes.Equal(key.Family(), v.info.FirstKey.Family()):
		problem = "is not in the file's family"
	default:
		found, err := v.inBlooms(key, previous)
		if found || err != nil {
			return err
		}
		problem = "is missing from a bloom filter"
	}
	return v.corrupt(v.data.at.offset, fmt.Errorf("cell %.200s %s", key, problem))
}

func (v *verifier) inBlooms(key, previous cell.Key) (bool, error) {
	if v.markerBloom != nil && isFamilyMarker(key.Type()) {
		if found, err := v.probe(v.markerBloom, &v.markerBits, key.Row(), nil, false); !found {
			return false, err
		}
	}
	switch {
	case v.bloom == nil:
	case v.info.Bloom == schema.BloomRowCol:
		return v.probe(v.bloom, &v.bloomBits, key.Row(), key.Qualifier(), false)
	case previous == nil || !bytes.Equal(previous.Row(), key.Row()):
		return v.probe(v.bloom, &v.bloomBits, v.bloomRow(key.Row()), nil, false)
	}
	return true, nil
}

func (v *verifier) checkInfo() error {
	info, t := &v.info, &v.tally
	switch {
	case info.Cells != t.cells:
		return fmt.Errorf("the trailer counts %d cells, but there are %d", info.Cells, t.cells)
	case !bytes.Equal(info.LastKey, v.last):
		return errors.New("the last key in the file info is not the last cell's")
	case info.Markers != Unknown && info.Markers != t.markers, info.FamilyMarkers != Unknown && info.FamilyMarkers != t.familyMarkers:
		return errors.New("the file info miscounts the delete markers")
	case t.cells > 0 && (info.MinTimestamp > t.minTime || info.MaxTimestamp < t.maxTime):
		return errors.New("the time range in the file info leaves cells out")
	case t.maxTags > 0 && !info.HasTags:
		return errors.New("the file info says that no cell has tags")
	case t.maxSeq > info.MaxCellSeq:
		return errors.New("a cell's sequence number is above the largest in the file info")
	}
	return nil
}
