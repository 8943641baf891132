package wal

import (
	"bytes"
	"cmp"
	"hash/crc32"
)

// frameAt returns the header at an offset in a file, and the payload if the file is long enough for it.
func frameAt(file []byte, offset int64) (header frameHeader, payload []byte, ok bool) {
	start := offset + FrameHeaderSize
	if start > int64(len(file)) {
		return header, nil, false
	}
	if header, ok = decodeFrameHeader(file[offset:], offset); !ok || start+header.length > int64(len(file)) {
		return header, nil, false
	}
	return header, file[start : start+header.length], true
}

// Mend corrects the frame at an offset in a file, if one flipped bit explains its checksum, and returns that bit's byte.
// Wider damage looks like one bit with a chance of the payload's bits in 2^32, which maxPayload bounds.
func Mend(file []byte, offset int64, maxPayload int) (at int64, mended bool) {
	header, payload, ok := frameAt(file, offset)
	if !ok {
		return mendHeader(file, offset)
	}
	// A checksum is linear: a flipped bit changes it by a value that depends only on the distance from the end.
	difference, effect := crc32.Checksum(payload, castagnoli)^header.checksum, uint32(1)
	for bit := 8*len(payload) - 1; bit >= 0 && len(payload) <= maxPayload; bit-- {
		if effect = effect>>1 ^ effect&1*crc32.Castagnoli; effect == difference {
			payload[bit/8] ^= 1 << (bit % 8)
			return offset + FrameHeaderSize + int64(bit/8), true
		}
	}
	return 0, false
}

func mendHeader(file []byte, offset int64) (at int64, mended bool) {
	for at := offset; at < min(offset+FrameHeaderSize, int64(len(file))); at++ {
		for bit := range 8 {
			file[at] ^= 1 << bit
			if _, whole := wholeFrameAt(file, offset); whole {
				return at, true
			}
			file[at] ^= 1 << bit
		}
	}
	return 0, false
}

func wholeFrameAt(file []byte, offset int64) ([]byte, bool) {
	header, payload, ok := frameAt(file, offset)
	return payload, ok && crc32.Checksum(payload, castagnoli) == header.checksum
}

// Gap is a part of a log file that holds no whole frame.
type Gap struct {
	From, To int64
	// Before and After are the records next to it, or nil at an end of the file. They share the file's bytes.
	Before, After []byte
}

// Salvage writes the whole frames of a damaged log file to out, and returns what lies between them.
// Synced is the size that was durable, or zero if that is unknown. A torn tail beyond it is no gap.
func Salvage(file []byte, synced int64, out *Writer) (gaps []Gap, err error) {
	var end int64
	var last []byte
	explained := 0
	note := func(_ uint64, record []byte) error {
		for last = record; explained < len(gaps); explained++ {
			gaps[explained].After = record
		}
		return nil
	}
	for offset := int64(0); offset < int64(len(file)); offset++ {
		payload, whole := wholeFrameAt(file, offset)
		if !whole {
			continue
		}
		if offset > end {
			gaps = append(gaps, Gap{From: end, To: offset, Before: last})
		}
		if offset > 0 && len(payload) > 0 {
			if err := eachRecord(payload, note); err != nil {
				return nil, err
			}
			if err := out.Write(payload); err != nil {
				return nil, err
			}
		}
		end = offset + FrameHeaderSize + int64(len(payload))
		offset = end - 1
	}
	if to := cmp.Or(synced, int64(len(bytes.TrimRight(file, "\x00")))); to > end {
		gaps = append(gaps, Gap{From: end, To: to, Before: last})
	}
	return gaps, nil
}
