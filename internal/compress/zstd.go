package compress

import (
	"bytes"
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const zstdMagic = "\x28\xb5\x2f\xfd"

// The constructors fail only on bad options. HFile blocks have checksums of their own.
var (
	zstdEncoders = sync.Pool{New: func() any {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(256<<10), zstd.WithZeroFrames(true))
		return encoder
	}}
	zstdDecoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		return decoder
	}}
)

func packZstd(dst, src []byte) []byte {
	encoder := zstdEncoders.Get().(*zstd.Encoder)
	defer zstdEncoders.Put(encoder)
	return encoder.EncodeAll(src, dst)
}

func packFramedZstd(dst, src []byte) []byte { return packFramed(dst, src, packZstd) }

// unpackAnyZstd reads the bare frames of Hadoop's codec and the block framing of HBase's own, which share
// one number in a trailer. Read as a group's length, the magic is 683 MB, which no limit allows.
func unpackAnyZstd(dst, src []byte, limit int) ([]byte, error) {
	if bytes.HasPrefix(src, []byte(zstdMagic)) {
		return unpackZstd(dst, src, limit)
	}
	return unpackFramed(dst, src, limit, unpackZstd)
}

// unpackZstd starts again with more room when it runs out, since a frame need not state its size.
func unpackZstd(dst, src []byte, limit int) ([]byte, error) {
	// Spare bytes let the decoder copy in whole words.
	const spare = 64
	decoder := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(decoder)
	for size := max(cap(dst)-len(dst)-spare, 4*len(src), 1<<10); ; size *= 4 {
		size = min(size, limit)
		var free []byte
		dst, free = room(dst, size+spare)
		out, err := decoder.DecodeAll(src, free[:0:len(free)])
		switch {
		case err == nil && len(out) <= limit:
			return append(dst, out...), nil // Nothing moves unless the decoder left the array.
		case err != nil && !errors.Is(err, zstd.ErrDecoderSizeExceeded):
			return nil, err
		case size == limit:
			return nil, ErrTooLarge
		}
	}
}
