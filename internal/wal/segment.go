package wal

import (
	"encoding/binary"
	"errors"

	"github.com/minkedb/minke/internal/storage"
)

// A frame of a Log holds the records of one group commit, each a sequence number and a length (uvarints), then its bytes.

var errMalformed = errors.New("a frame's records do not add up to its length")

func appendRecord(frame []byte, seq uint64, parts [][]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	frame = binary.AppendUvarint(binary.AppendUvarint(frame, seq), uint64(size))
	for _, part := range parts {
		frame = append(frame, part...)
	}
	return frame
}

// ReadSegment calls visit with each record in one file of a Log, as Read does with frames. The records of a
// failed write are repeated in the next file, so a caller skips the numbers that it has already seen.
func ReadSegment(store storage.FS, name string, visit func(seq uint64, record []byte) error) (end int64, err error) {
	return Read(store, name, func(frame []byte) error { return eachRecord(frame, visit) })
}

func eachRecord(frame []byte, visit func(seq uint64, record []byte) error) error {
	for len(frame) > 0 {
		seq, n := binary.Uvarint(frame)
		if n <= 0 {
			return errMalformed
		}
		size, m := binary.Uvarint(frame[n:])
		if m <= 0 || size > uint64(len(frame)-n-m) {
			return errMalformed
		}
		frame = frame[n+m:]
		if err := visit(seq, frame[:size]); err != nil {
			return err
		}
		frame = frame[size:]
	}
	return nil
}
