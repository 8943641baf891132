package compress

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// Hadoop's block framing is a run of groups. A group is its unpacked length, then chunks until that is met,
// each a length and raw compressed bytes.
const (
	// maxChunkInput keeps a chunk within the 256 KiB buffer of Hadoop's readers, even if it grows.
	maxChunkInput = 192 << 10
	// maxExpansion is the most that a byte of raw snappy or LZ4 unpacks to.
	maxExpansion = 255
)

var errFraming = errors.New("a length in the framing does not match the data")

func packFramed(dst, src []byte, packChunk packFunc) []byte {
	if len(src) == 0 {
		return binary.BigEndian.AppendUint32(dst, 0)
	}
	for chunk := range slices.Chunk(src, maxChunkInput) {
		dst = append(binary.BigEndian.AppendUint32(dst, uint32(len(chunk))), 0, 0, 0, 0)
		start := len(dst)
		dst = packChunk(dst, chunk)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

func unpackFramed(dst, src []byte, limit int, unpackChunk unpackFunc) ([]byte, error) {
	for len(src) > 0 {
		if len(src) < 4 {
			return nil, errFraming
		}
		size := int64(binary.BigEndian.Uint32(src))
		if size > int64(limit) {
			return nil, ErrTooLarge
		}
		src, limit = src[4:], limit-int(size)
		for end := len(dst) + int(size); len(dst) < end; {
			if len(src) < 4 || int64(binary.BigEndian.Uint32(src)) > int64(len(src)-4) {
				return nil, errFraming
			}
			chunkEnd := 4 + int(binary.BigEndian.Uint32(src))
			var err error
			if dst, err = unpackChunk(dst, src[4:chunkEnd], end-len(dst)); err != nil {
				return nil, err
			}
			src = src[chunkEnd:]
		}
	}
	return dst, nil
}

// room returns dst, and the size bytes that follow it in the same array.
func room(dst []byte, size int) (grown, free []byte) {
	dst = slices.Grow(dst, size)
	return dst, dst[len(dst) : len(dst)+size]
}

func packFramedSnappy(dst, src []byte) []byte { return packFramed(dst, src, packSnappy) }

func unpackFramedSnappy(dst, src []byte, limit int) ([]byte, error) {
	return unpackFramed(dst, src, limit, unpackSnappy)
}

func packSnappy(dst, src []byte) []byte {
	dst, free := room(dst, s2.MaxEncodedLen(len(src)))
	return dst[:len(dst)+len(s2.EncodeSnappy(free, src))]
}

func unpackSnappy(dst, src []byte, limit int) ([]byte, error) {
	size, err := s2.DecodedLen(src)
	if err != nil {
		return nil, err
	}
	if size > min(limit, maxExpansion*len(src)) {
		return nil, errFraming
	}
	dst, free := room(dst, size)
	_, err = s2.Decode(free, src)
	return dst[:len(dst)+size], err
}

func packFramedLZ4(dst, src []byte) []byte { return packFramed(dst, src, packLZ4) }

func unpackFramedLZ4(dst, src []byte, limit int) ([]byte, error) {
	return unpackFramed(dst, src, limit, unpackLZ4)
}

var lz4Compressors = sync.Pool{New: func() any { return new(lz4.Compressor) }}

func packLZ4(dst, src []byte) []byte {
	compressor := lz4Compressors.Get().(*lz4.Compressor)
	defer lz4Compressors.Put(compressor)
	dst, free := room(dst, lz4.CompressBlockBound(len(src)))
	size, _ := compressor.CompressBlock(src, free) // It fails only with less room than the bound.
	return dst[:len(dst)+size]
}

func unpackLZ4(dst, src []byte, limit int) ([]byte, error) {
	dst, free := room(dst, min(limit, maxExpansion*len(src)))
	size, err := lz4.UncompressBlock(src, free)
	return dst[:len(dst)+size], err
}
