// Package compress holds the codecs of HFile blocks and RPC cell blocks, framed as Hadoop frames them.
package compress

import (
	"errors"
	"fmt"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// ErrTooLarge means that data unpacks to more than the limit that the caller set.
var ErrTooLarge = errors.New("the data unpacks to more than its limit")

// Codec is one compressed format. It is safe for concurrent use.
type Codec struct {
	name string
	// pack is nil for a format that is only read.
	pack   packFunc
	unpack unpackFunc
}

type (
	packFunc   func(dst, src []byte) []byte
	unpackFunc func(dst, src []byte, limit int) ([]byte, error)
)

// String returns the name that a family's COMPRESSION has for the codec.
func (c *Codec) String() string { return c.name }

// Compress appends the packed form of src to dst. The codec must come from ForWriting or ForClass.
func (c *Codec) Compress(dst, src []byte) []byte { return c.pack(dst, src) }

// Decompress appends to dst what src unpacks to, or fails with ErrTooLarge if that is over limit bytes.
// src is untrusted: memory grows with the data, never with a length that it only claims.
// Bytes of dst beyond its length may be overwritten.
func (c *Codec) Decompress(dst, src []byte, limit int) ([]byte, error) {
	out, err := c.unpack(dst, src, limit)
	if err != nil {
		return nil, fmt.Errorf("unpacking %s data: %w", c.name, err)
	}
	return out, nil
}

var (
	noneCodec       = Codec{"NONE", packNone, unpackNone}
	gzipCodec       = Codec{"GZ", packGzip, unpackGzip}
	zlibCodec       = Codec{"DEFLATE", packZlib, unpackZlib}
	snappyCodec     = Codec{"SNAPPY", packFramedSnappy, unpackFramedSnappy}
	lz4Codec        = Codec{"LZ4", packFramedLZ4, unpackFramedLZ4}
	zstdCodec       = Codec{"ZSTD", packZstd, unpackAnyZstd}
	framedZstdCodec = Codec{"ZSTD", packFramedZstd, unpackAnyZstd}
	bzip2Codec      = Codec{"BZIP2", nil, unpackBzip2}
)

// ForReading returns the codec with the number that an HFile's trailer holds.
func ForReading(kind schema.Compression) (*Codec, error) {
	const lzma, brotli = schema.Zstd + 1, schema.Zstd + 2
	switch kind {
	case schema.Uncompressed:
		return &noneCodec, nil
	case schema.GZ:
		return &gzipCodec, nil
	case schema.Snappy:
		return &snappyCodec, nil
	case schema.LZ4:
		return &lz4Codec, nil
	case schema.Zstd:
		return &zstdCodec, nil
	case schema.BZip2:
		return &bzip2Codec, nil
	case schema.LZO:
		return nil, op.Unsupported("LZO compression")
	case lzma:
		return nil, op.Unsupported("LZMA compression")
	case brotli:
		return nil, op.Unsupported("BROTLI compression")
	}
	return nil, op.Unsupported(fmt.Sprintf("compression number %d", kind))
}

// ForWriting is ForReading for a codec that must also compress.
func ForWriting(kind schema.Compression) (*Codec, error) {
	codec, err := ForReading(kind)
	if err == nil && codec.pack == nil {
		return nil, op.Unsupported("writing with " + codec.name + " compression")
	}
	return codec, err
}

// ForClass returns the codec that a connection header names by its Java class. It works in both directions.
func ForClass(class string) (*Codec, error) {
	const hadoop, hbase = "org.apache.hadoop.io.compress.", "org.apache.hadoop.hbase.io.compress."
	switch class {
	case hadoop + "GzipCodec", hbase + "ReusableStreamGzipCodec":
		return &gzipCodec, nil
	case hadoop + "DefaultCodec", hadoop + "DeflateCodec":
		return &zlibCodec, nil
	case hadoop + "SnappyCodec", hbase + "xerial.SnappyCodec", hbase + "aircompressor.SnappyCodec":
		return &snappyCodec, nil
	case hadoop + "Lz4Codec", hbase + "lz4.Lz4Codec", hbase + "aircompressor.Lz4Codec":
		return &lz4Codec, nil
	case hadoop + "ZStandardCodec":
		return &zstdCodec, nil
	case hbase + "zstd.ZstdCodec", hbase + "aircompressor.ZstdCodec":
		return &framedZstdCodec, nil
	}
	return nil, op.Unsupported(fmt.Sprintf("the compression codec %q", class))
}

func packNone(dst, src []byte) []byte { return append(dst, src...) }

func unpackNone(dst, src []byte, limit int) ([]byte, error) {
	if len(src) > limit {
		return nil, ErrTooLarge
	}
	return append(dst, src...), nil
}
