// Package hfile writes and reads HBase's store files, HFile version 3. The bytes are described in docs/formats/hfile.md.
//
// However a block is stored, it has one form in memory: plain cells and a search table (see block).
// A block is checked once, when it is loaded, and trusted from then on.
package hfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/minkedb/minke/internal/op"
)

// CorruptError reports damage. It arrives inside an *op.Error of class CorruptHFile.
type CorruptError struct {
	File string
	// Offset is where the damaged block, or the trailer, starts.
	Offset int64
	Cause  error
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("HFile %s is damaged at offset %d: %v", e.File, e.Offset, e.Cause)
}

func (e *CorruptError) Unwrap() error { return e.Cause }

func corrupt(file string, offset int64, cause error) error {
	return op.Errorf(op.CorruptHFile, "%w", &CorruptError{file, offset, cause})
}

// kind is the type of a block.
type kind uint8

const (
	plainData kind = iota
	encodedData
	leafIndex
	middleIndex
	rootIndex
	bloomChunk
	bloomMeta
	markerBloomMeta
	fileInfo
	metaData
	kindCount
)

var magics = [kindCount]string{
	plainData: "DATABLK*", encodedData: "DATABLKE", leafIndex: "IDXLEAF2", middleIndex: "IDXINTE2", rootIndex: "IDXROOT2",
	bloomChunk: "BLMFBLK2", bloomMeta: "BLMFMET2", markerBloomMeta: "DFBLMET2", fileInfo: "FILEINF2", metaData: "METABLKc",
}

func (k kind) isData() bool { return k <= encodedData }

// location is a block's place in its file. The size includes header and checksums.
type location struct {
	offset int64
	size   int
}

const locationSize = 8 + 4

func (l location) end() int64 { return l.offset + int64(l.size) }

func (l location) appendTo(dst []byte) []byte {
	return be.AppendUint32(be.AppendUint64(dst, uint64(l.offset)), uint32(l.size))
}

func parseLocation(b []byte) location {
	return location{int64(be.Uint64(b)), int(be.Uint32(b[8:]))}
}

// The file is big-endian; the tables that exist only in memory are little-endian.
var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

const (
	headerSize       = 33
	bytesPerChecksum = 16 << 10
	// maxBlockSize bounds a block in any form. It is twice the largest request, so any cell fits.
	maxBlockSize = 512 << 20
)

// checksumType is the algorithm that a block's header names.
type checksumType uint8

const (
	noChecksum checksumType = iota
	ieeeChecksum
	castagnoliChecksum
)

func (t checksumType) sum(data []byte) uint32 {
	if t == ieeeChecksum {
		return crc32.ChecksumIEEE(data)
	}
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) // The table is built once.
}

func checksumBytes(covered, each int64) int64 { return 4 * ((covered + each - 1) / each) }

// frame is a block as it is stored.
type frame struct {
	kind     kind
	checksum checksumType
	// size counts all the stored bytes, and unpackedSize those of the body once it is decompressed.
	size, unpackedSize int
	// previous is the offset of the last block of the same kind, or -1.
	previous int64
	body     []byte
}

// sealFrame fills in the header at dst[start:], which the body follows, and appends the checksums.
func sealFrame(dst []byte, start int, k kind, unpackedSize int, previous int64) []byte {
	covered := dst[start:]
	header := append(covered[:0], magics[k]...)
	header = be.AppendUint32(header, uint32(int64(len(covered))-headerSize+checksumBytes(int64(len(covered)), bytesPerChecksum)))
	header = be.AppendUint64(be.AppendUint32(header, uint32(unpackedSize)), uint64(previous))
	header = be.AppendUint32(append(header, byte(castagnoliChecksum)), bytesPerChecksum)
	be.AppendUint32(header, uint32(len(covered)))
	for chunk := range slices.Chunk(covered, bytesPerChecksum) {
		dst = be.AppendUint32(dst, castagnoliChecksum.sum(chunk))
	}
	return dst
}

var (
	errHeader   = errors.New("the sizes in a block's header do not agree")
	errChecksum = errors.New("a block's checksum does not match")
)

// storedSize returns the size that a header claims for its block.
func storedSize(header []byte) int64 { return headerSize + int64(be.Uint32(header[8:])) }

// openFrame checks the block that untrusted bytes start with.
func openFrame(stored []byte) (frame, error) {
	if len(stored) < headerSize {
		return frame{}, errHeader
	}
	k := slices.Index(magics[:], string(stored[:8]))
	if k < 0 {
		return frame{}, fmt.Errorf("%q is not the magic of a block", string(stored[:8]))
	}
	size, unpackedSize := storedSize(stored), be.Uint32(stored[12:])
	checksum, each, covered := checksumType(stored[24]), int64(be.Uint32(stored[25:])), int64(be.Uint32(stored[29:]))
	if size > int64(len(stored)) || unpackedSize > maxBlockSize || checksum > castagnoliChecksum ||
		each == 0 || covered < headerSize || covered+checksumBytes(covered, each) != size {
		return frame{}, errHeader
	}
	for at, sums := int64(0), stored[covered:]; at < covered && checksum != noChecksum; at, sums = at+each, sums[4:] {
		if checksum.sum(stored[at:min(at+each, covered)]) != be.Uint32(sums) {
			return frame{}, errChecksum
		}
	}
	return frame{kind(k), checksum, int(size), int(unpackedSize), int64(be.Uint64(stored[16:])), stored[headerSize:covered]}, nil
}
