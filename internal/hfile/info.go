package hfile

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb/hfilepb"
	"github.com/minkedb/minke/internal/schema"
)

// Unknown stands for a count that a file does not record.
const Unknown = -1

// Info is what a file says about itself. It is read-only.
type Info struct {
	// Size is the file's length, and UnpackedSize about what it would be without compression.
	Size, UnpackedSize int64
	// Cells counts all cells, Markers the delete markers among them, and FamilyMarkers those for whole families.
	// The last two may be Unknown in a file from elsewhere.
	Cells, Markers, FamilyMarkers int64
	// FirstKey and LastKey are nil in an empty file.
	FirstKey, LastKey cell.Key
	// MinTimestamp and MaxTimestamp bound, inclusively, the timestamps that the file has a say in:
	// a marker for a column or a family takes the range down to 0.
	MinTimestamp, MaxTimestamp int64
	// EarliestPut is the smallest timestamp of a put; cell.Latest if there is none, and cell.Oldest if unknown.
	EarliestPut int64
	// MaxSeq is the sequence number that the writer gave the file, and MaxCellSeq the largest of any cell.
	MaxSeq, MaxCellSeq uint64
	// HasTags reports whether any cell has tags.
	HasTags bool
	// Created is a time in milliseconds.
	Created int64
	// Major and BulkLoad say what wrote the file. KeepsSeqs is set in a bulk-loaded file whose cells keep their own numbers.
	Major, BulkLoad, KeepsSeqs bool

	Compression schema.Compression
	Encoding    schema.Encoding
	Bloom       schema.Bloom
	IndexLevels int
}

// Empty reports whether the file has no cells.
func (i *Info) Empty() bool { return i.FirstKey == nil }

// format is how a file's data blocks are stored.
type format struct {
	layout     layout
	encoding   schema.Encoding
	packedTags bool
}

func (f *format) dataKind() kind {
	if f.encoding == schema.Unencoded {
		return plainData
	}
	return encodedData
}

var encodings = []schema.Encoding{schema.Unencoded, schema.Prefix, schema.Diff, schema.FastDiff, schema.RowIndex}

// The keys of the file info block. Those of Minke start with "hfile.", so that HBase does not copy them
// into the halves of a file that it cuts for a bulk load.
const (
	lastKeyKey         = "hfile.LASTKEY"
	averageKeyKey      = "hfile.AVG_KEY_LEN"
	averageValueKey    = "hfile.AVG_VALUE_LEN"
	createdKey         = "hfile.CREATE_TIME_TS"
	maxTagsKey         = "hfile.MAX_TAGS_LEN"
	packedTagsKey      = "hfile.TAGS_COMPRESSED"
	cellVersionKey     = "KEY_VALUE_VERSION"
	maxCellSeqKey      = "MAX_MEMSTORE_TS_KEY"
	maxSeqKey          = "MAX_SEQ_ID_KEY"
	majorKey           = "MAJOR_COMPACTION_KEY"
	encodingKey        = "DATA_BLOCK_ENCODING"
	indexEncodingKey   = "INDEX_BLOCK_ENCODING"
	timeRangeKey       = "TIMERANGE"
	earliestPutKey     = "EARLIEST_PUT_TS"
	bloomKey           = "BLOOM_FILTER_TYPE"
	bloomPrefixKey     = "BLOOM_FILTER_PARAM"
	lastBloomKey       = "LAST_BLOOM_KEY"
	familyMarkersKey   = "DELETE_FAMILY_COUNT"
	bulkLoadKey        = "BULKLOAD_TIMESTAMP"
	keepsSeqsKey       = "SKIP_RESET_SEQ_ID"
	markersKey         = "hfile.minke.DELETE_COUNT"
	extensionsKey      = "hfile.minke.VERSION"
	extensionsVersion  = 1
	fileInfoMagic      = "PBUF"
	cellVersionWithSeq = 1
)

// Properties is a file's info block, as it is stored.
type Properties map[string][]byte

func (p Properties) setInt(key string, n int)    { p[key] = be.AppendUint32(nil, uint32(n)) }
func (p Properties) setLong(key string, n int64) { p[key] = be.AppendUint64(nil, uint64(n)) }
func (p Properties) setBool(key string, b bool)  { p[key] = []byte{flagIf(b, 0xff)} }

// number reads a value of 1, 4 or 8 bytes.
func (p Properties) number(key string, otherwise int64) int64 {
	if size := len(p[key]); size == 1 || size == 4 || size == 8 {
		in := cursor{rest: p[key]}
		return int64(in.fixed(size))
	}
	return otherwise
}

func (p Properties) marshal() ([]byte, error) {
	var message hfilepb.FileInfo
	for _, key := range slices.Sorted(maps.Keys(p)) {
		message.Entries = append(message.Entries, &hfilepb.FileInfo_Entry{Key: []byte(key), Value: p[key]})
	}
	return appendDelimited([]byte(fileInfoMagic), &message)
}

func appendDelimited(dst []byte, message proto.Message) ([]byte, error) {
	return proto.MarshalOptions{}.MarshalAppend(appendLength(dst, proto.Size(message)), message)
}

var errFileInfo = errors.New("the file info is malformed")

func parseProperties(body []byte) (Properties, error) {
	in := cursor{rest: body}
	magic, encoded := in.take(len(fileInfoMagic)), in.take(in.length())
	var message hfilepb.FileInfo
	if string(magic) != fileInfoMagic || in.failed || proto.Unmarshal(encoded, &message) != nil {
		return nil, errFileInfo
	}
	p := Properties{}
	for _, entry := range message.Entries {
		p[string(entry.Key)] = entry.Value
	}
	return p, nil
}

// format returns how the data blocks are stored, or refuses a way that is unknown.
func (p Properties) format() (format, error) {
	if version := p.number(extensionsKey, 0); version > extensionsVersion {
		return format{}, op.Unsupported(fmt.Sprintf("files of a newer Minke (version %d)", version))
	}
	if name, set := p[indexEncodingKey]; set && string(name) != "NONE" {
		return format{}, op.Unsupported(fmt.Sprintf("the index block encoding %q", name))
	}
	_, tags := p[maxTagsKey]
	f := format{layout: layout{tags, p.number(cellVersionKey, 0) == cellVersionWithSeq}, packedTags: p.number(packedTagsKey, 0) != 0}
	if name, set := p[encodingKey]; set {
		at := slices.IndexFunc(encodings, func(e schema.Encoding) bool { return e.String() == string(name) })
		if at < 0 {
			return format{}, op.Unsupported(fmt.Sprintf("the data block encoding %q", name))
		}
		f.encoding = encodings[at]
	}
	return f, nil
}

// describe fills in what the properties say. Where they are silent, it assumes whatever hides no cell.
func (p Properties) describe(info *Info) {
	info.LastKey = p[lastKeyKey]
	info.Markers, info.FamilyMarkers = p.number(markersKey, Unknown), p.number(familyMarkersKey, Unknown)
	info.MinTimestamp, info.MaxTimestamp = p.timeRange()
	info.EarliestPut = p.number(earliestPutKey, cell.Oldest)
	info.MaxSeq, info.MaxCellSeq = uint64(max(0, p.number(maxSeqKey, 0))), uint64(p.number(maxCellSeqKey, 0))
	info.HasTags, info.Created = p.number(maxTagsKey, 0) > 0, p.number(createdKey, 0)
	info.Major, info.KeepsSeqs = p.number(majorKey, 0) != 0, p.number(keepsSeqsKey, 0) != 0
	_, info.BulkLoad = p[bulkLoadKey]
	for bloom := schema.BloomRow; bloom <= schema.BloomRowPrefix; bloom++ {
		if bloom.String() == string(p[bloomKey]) {
			info.Bloom = bloom
		}
	}
}

func (p Properties) timeRange() (from, to int64) {
	// HBase 2.0 and 2.1 briefly wrote a protobuf here, which counts as unknown.
	if value := p[timeRangeKey]; len(value) == 16 && string(value[:4]) != fileInfoMagic {
		return int64(be.Uint64(value)), int64(be.Uint64(value[8:]))
	}
	return math.MinInt64, math.MaxInt64
}
