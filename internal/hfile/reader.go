package hfile

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/compress"
	"github.com/minkedb/minke/internal/pb/hfilepb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

// Reader reads one file. It is safe for concurrent use. It keeps only the roots of the index and of the
// bloom filters; all other blocks go through the cache.
type Reader struct {
	format
	root    block
	lastRow []byte
	slot    Slot
	info    Info

	// bloom is keyed as info.Bloom says, by bloomPrefix bytes if by prefix; markerBloom by the rows with family markers.
	bloom, markerBloom *bloomFilter
	bloomPrefix        int

	name     string
	file     storage.Reader
	codec    *compress.Codec
	checksum checksumType
	// blocksEnd is where the root index starts: all blocks that are loaded on demand lie before it.
	blocksEnd int64
	// indexSize is the unpacked size of all levels of the index.
	indexSize int64
}

// Open reads a file's trailer and root index. The name is for errors. The reader owns the file, and closes it
// if Open fails.
func Open(file storage.Reader, name string, slot Slot) (*Reader, error) {
	r := &Reader{name: name, file: file, slot: slot}
	if err := r.open(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// OpenIn is Open for a file in a store.
func OpenIn(store storage.FS, name string, slot Slot) (*Reader, error) {
	file, err := store.Open(name)
	if err != nil {
		return nil, err
	}
	return Open(file, name, slot)
}

// Close closes the file and drops its blocks from the cache.
func (r *Reader) Close() error {
	r.slot.Drop()
	return r.file.Close()
}

// Evict drops the file's blocks from the cache.
func (r *Reader) Evict() { r.slot.Drop() }

// Info returns what the file says about itself.
func (r *Reader) Info() *Info { return &r.info }

// Memory returns about how many bytes the open reader holds outside the cache.
func (r *Reader) Memory() int {
	size := int(unsafe.Sizeof(*r)) + len(r.name) + len(r.info.LastKey) + len(r.root.rows) + len(r.root.data)
	for _, filter := range []*bloomFilter{r.bloom, r.markerBloom} {
		if filter != nil {
			size += int(unsafe.Sizeof(*filter)) + len(filter.chunks.rows) + len(filter.chunks.data)
		}
	}
	return size
}

// LookupSizes returns the unpacked bytes of the whole index and of the bloom filter, as the file states them.
func (r *Reader) LookupSizes() (index, bloom int64) {
	if r.bloom != nil {
		bloom = r.bloom.size
	}
	return r.indexSize, bloom
}

// Properties reads the file's info block again.
func (r *Reader) Properties() (Properties, error) {
	probe := Reader{name: r.name, file: r.file}
	tail, err := probe.readTail()
	if err != nil {
		return nil, err
	}
	return tail.properties, nil
}

func (r *Reader) corrupt(offset int64, cause error) error { return corrupt(r.name, offset, cause) }

func (r *Reader) refuse(err error) error { return fmt.Errorf("HFile %s: %w", r.name, err) }

// tail is the end of a file, which is read on opening.
type tail struct {
	trailer   *hfilepb.Trailer
	trailerAt int64
	checked   bool
	// blocks are the root index, the index of meta blocks, the file info, and any bloom filters' roots.
	blocks     []tailBlock
	properties Properties
}

type tailBlock struct {
	kind   kind
	offset int64
	body   []byte
}

// maxTailSize is far above the root index of any real file.
const maxTailSize = 256 << 20

// readTail also sets what the reader needs to unpack blocks.
func (r *Reader) readTail() (*tail, error) {
	t := &tail{trailerAt: r.file.Size() - trailerSize}
	if err := r.readTrailer(t); err != nil {
		return nil, err
	}
	start := t.trailer.GetLoadOnOpenOffset()
	if start >= uint64(t.trailerAt) || uint64(t.trailerAt)-start > maxTailSize {
		return nil, r.corrupt(t.trailerAt, errTrailer)
	}
	r.blocksEnd = int64(start)
	if err := r.readTailBlocks(t); err != nil {
		return nil, err
	}
	if b := t.blocks; len(b) < 3 || b[0].kind != rootIndex || b[1].kind != rootIndex || b[2].kind != fileInfo ||
		uint64(b[2].offset) != t.trailer.GetFileInfoOffset() {
		return nil, r.corrupt(t.trailerAt, errTrailer)
	}
	var err error
	if t.properties, err = parseProperties(t.blocks[2].body); err != nil {
		return nil, r.corrupt(t.blocks[2].offset, err)
	}
	if _, ours := t.properties[extensionsKey]; ours && !t.checked {
		return nil, r.corrupt(t.trailerAt, errTrailerChecksum)
	}
	return t, nil
}

func (r *Reader) readTrailer(t *tail) (err error) {
	if t.trailerAt < 0 {
		return r.corrupt(0, errNoTrailer)
	}
	stored := make([]byte, trailerSize)
	if err := r.readAt(stored, t.trailerAt); err != nil {
		return err
	}
	if t.trailer, t.checked, err = parseTrailer(stored); err != nil {
		return r.corrupt(t.trailerAt, err)
	}
	if err := refuseTrailer(stored, t.trailer); err != nil {
		return r.refuse(err)
	}
	r.info.Compression = schema.Compression(min(t.trailer.GetCompression(), math.MaxUint8))
	if r.codec, err = compress.ForReading(r.info.Compression); err != nil {
		return r.refuse(err)
	}
	return nil
}

func (r *Reader) readTailBlocks(t *tail) error {
	stored := make([]byte, t.trailerAt-r.blocksEnd)
	if err := r.readAt(stored, r.blocksEnd); err != nil {
		return err
	}
	root, err := openFrame(stored)
	if err != nil {
		return r.corrupt(r.blocksEnd, err)
	}
	r.checksum = root.checksum
	for offset := r.blocksEnd; offset < t.trailerAt; {
		f, body, err := r.unpack(new(scratch), stored[offset-r.blocksEnd:])
		if err != nil {
			return r.corrupt(offset, err)
		}
		t.blocks = append(t.blocks, tailBlock{f.kind, offset, body})
		offset += int64(f.size)
	}
	return nil
}

func (r *Reader) open() error {
	t, err := r.readTail()
	if err != nil {
		return err
	}
	if r.format, err = t.properties.format(); err != nil {
		return r.refuse(err)
	}
	t.properties.describe(&r.info)
	r.info.Size, r.info.Encoding = r.file.Size(), r.encoding
	r.info.Cells, r.info.UnpackedSize = int64(t.trailer.GetCellCount()), int64(t.trailer.GetUnpackedSize())
	r.indexSize = int64(t.trailer.GetUnpackedIndexSize())
	if err := r.openIndex(t); err != nil {
		return r.corrupt(r.blocksEnd, err)
	}
	return r.openBlooms(t)
}

// middleKeySize is what follows the entries of a root that has levels below it.
const middleKeySize = locationSize + 4

// openIndex takes nothing from the trailer on trust, since HBase's has no checksum: the root must be used up by
// exactly the entries that it states, and each block below must have the magic of its level.
func (r *Reader) openIndex(t *tail) (err error) {
	levels, in := t.trailer.GetIndexLevels(), cursor{rest: t.blocks[0].body}
	if r.root, err = readRoot(&in, int(t.trailer.GetRootIndexCount()), false); err != nil {
		return err
	}
	if levels > 1 {
		in.take(middleKeySize)
	}
	empty := r.root.rowCount() == 0
	if !in.done() || levels < 1 || levels > maxIndexLevels || empty != (r.info.LastKey == nil) || empty != (r.info.Cells == 0) {
		return errTrailer
	}
	if r.info.IndexLevels = int(levels); empty {
		return nil
	}
	r.info.FirstKey = r.root.firstKey(0)
	if r.info.LastKey.Validate() != nil || cell.Compare(r.info.FirstKey, r.info.LastKey) > 0 {
		return errFileInfo
	}
	r.lastRow = r.info.LastKey.Row()
	return nil
}
