package wal

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/minkedb/minke/internal/storage"
)

// A file is a run of frames, each written with one call. See docs/formats/log.md.
const (
	// FrameHeaderSize counts a frame's payload length (4), synced offset (8), payload checksum (4) and own checksum (4).
	FrameHeaderSize = 20

	// The first frame of a file holds the magic and the version. Its own layout never changes.
	magic   = "MINKELOG"
	version = 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type frameHeader struct {
	length int64
	// synced is how much of the file was durable when the frame was written. It is what tells a torn tail from damage.
	synced   int64
	checksum uint32
}

func (h frameHeader) encode(dst []byte, offset int64) {
	binary.BigEndian.PutUint32(dst, uint32(h.length))
	binary.BigEndian.PutUint64(dst[4:], uint64(h.synced))
	binary.BigEndian.PutUint32(dst[12:], h.checksum)
	binary.BigEndian.PutUint32(dst[16:], headerChecksum(dst, offset))
}

func decodeFrameHeader(src []byte, offset int64) (frameHeader, bool) {
	h := frameHeader{int64(binary.BigEndian.Uint32(src)), int64(binary.BigEndian.Uint64(src[4:])), binary.BigEndian.Uint32(src[12:])}
	plausible := h != frameHeader{} && h.synced >= 0 && h.synced <= offset
	return h, plausible && binary.BigEndian.Uint32(src[16:]) == headerChecksum(src, offset)
}

// headerChecksum is seeded with the frame's offset, so that a frame stored inside a value is not taken for one of the file's.
func headerChecksum(header []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset), castagnoli, header[:FrameHeaderSize-4])
}

// Writer appends checksummed frames to a new file. After an error it is good only for Close.
type Writer struct {
	file         storage.Writer
	size, synced int64
}

// NewWriter starts the file with its format version. It takes over the file, and closes it on an error.
func NewWriter(file storage.Writer) (*Writer, error) {
	w := &Writer{file: file}
	if err := w.Write(append([]byte(magic), version)); err != nil {
		_ = file.Close() // The write's error is the cause.
		return nil, err
	}
	return w, nil
}

// Write appends one frame. Read gives back its payload whole or not at all, and skips an empty one.
func (w *Writer) Write(payload []byte) error {
	return w.writeFrame(append(make([]byte, FrameHeaderSize, FrameHeaderSize+len(payload)), payload...))
}

// writeFrame is Write for a payload that already has room for the header before it.
func (w *Writer) writeFrame(frame []byte) error {
	payload := frame[FrameHeaderSize:]
	if len(payload) > math.MaxUint32 {
		return fmt.Errorf("a log frame of %d bytes is too large", len(payload))
	}
	frameHeader{int64(len(payload)), w.synced, crc32.Checksum(payload, castagnoli)}.encode(frame, w.size)
	n, err := w.file.Write(frame)
	w.size += int64(n)
	return err
}

// Sync makes every frame so far durable.
func (w *Writer) Sync() error {
	if err := w.file.Sync(); err != nil {
		return err
	}
	w.synced = w.size
	return nil
}

// Confirm appends an empty frame that records the last sync, so that damage to the frames before it cannot pass for a torn tail.
func (w *Writer) Confirm() error { return w.Write(nil) }

// Size returns the bytes written.
func (w *Writer) Size() int64 { return w.size }

// Close closes the file without syncing it.
func (w *Writer) Close() error { return w.file.Close() }
