package wal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/minkedb/minke/internal/storage"
)

// CorruptError is damage to a part of a file that had been synced.
type CorruptError struct {
	File   string
	Offset int64
	Cause  string
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %s", e.File, e.Offset, e.Cause)
}

const readBufferSize = 256 << 10

// Read calls visit with the payload of each frame of a file, in order. The payload is valid during the call.
// It returns the offset after the last good frame. A torn tail ends the file quietly; other damage is a *CorruptError.
func Read(store storage.FS, name string, visit func(payload []byte) error) (end int64, err error) {
	file, err := store.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	in := bufferedFrom(file, 0)
	var payload []byte
	for {
		var whole bool
		if payload, whole, err = readFrame(in, end, file.Size(), payload); err != nil {
			return end, fmt.Errorf("reading %s at offset %d: %w", name, end, err)
		}
		switch {
		case !whole:
			return end, checkTail(file, name, end)
		case end == 0:
			err = checkVersion(name, payload)
		case len(payload) > 0:
			err = visit(payload)
		}
		if errors.Is(err, errMalformed) {
			return end, &CorruptError{name, end, err.Error()}
		}
		if err != nil {
			return end, err
		}
		end += FrameHeaderSize + int64(len(payload))
	}
}

func bufferedFrom(file storage.Reader, offset int64) *bufio.Reader {
	size := file.Size() - offset
	return bufio.NewReaderSize(io.NewSectionReader(file, offset, size), int(min(size, readBufferSize)))
}

// readFrame reads the frame at offset into buffer, and reports whether it is whole.
func readFrame(in io.Reader, offset, fileSize int64, buffer []byte) ([]byte, bool, error) {
	room := fileSize - offset - FrameHeaderSize
	if room < 0 {
		return buffer, false, nil
	}
	buffer = slices.Grow(buffer[:0], FrameHeaderSize)[:FrameHeaderSize]
	if _, err := io.ReadFull(in, buffer); err != nil {
		return buffer, false, err
	}
	header, ok := decodeFrameHeader(buffer, offset)
	if !ok || header.length > room {
		return buffer, false, nil
	}
	buffer = slices.Grow(buffer[:0], int(header.length))[:header.length]
	_, err := io.ReadFull(in, buffer)
	return buffer, crc32.Checksum(buffer, castagnoli) == header.checksum, err
}

func checkVersion(name string, payload []byte) error {
	rest, ours := bytes.CutPrefix(payload, []byte(magic))
	if !ours || len(rest) == 0 {
		return &CorruptError{name, 0, "it is not a Minke log"}
	}
	if rest[0] != version {
		return fmt.Errorf("%s has log format %d, and this Minke reads format %d: use a newer Minke", name, rest[0], version)
	}
	return nil
}

// checkTail decides what the bad frame at offset bad is. A crash can keep any parts of the unsynced frames, so a good
// frame after a bad one proves nothing by itself. One that was written after the bad one was synced does.
func checkTail(file storage.Reader, name string, bad int64) error {
	in := bufferedFrom(file, bad)
	for offset := bad; offset+FrameHeaderSize <= file.Size(); {
		window, err := in.Peek(int(min(int64(in.Size()), file.Size()-offset)))
		if err != nil {
			return fmt.Errorf("reading %s at offset %d: %w", name, offset, err)
		}
		starts := len(window) - FrameHeaderSize + 1
		for i := range starts {
			if header, ok := decodeFrameHeader(window[i:], offset+int64(i)); ok && header.synced > bad {
				return &CorruptError{name, bad, "a frame that had been synced fails its checksum"}
			}
		}
		_, _ = in.Discard(starts) // These bytes are in the buffer.
		offset += int64(starts)
	}
	return nil
}
