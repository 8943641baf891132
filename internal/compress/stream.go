package compress

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

type streamWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

var (
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	zlibWriters = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

func packGzip(dst, src []byte) []byte { return packStream(dst, src, &gzipWriters) }
func packZlib(dst, src []byte) []byte { return packStream(dst, src, &zlibWriters) }

func packStream(dst, src []byte, writers *sync.Pool) []byte {
	writer := writers.Get().(streamWriter)
	defer writers.Put(writer)
	out := bytes.NewBuffer(dst)
	writer.Reset(out)
	_, _ = writer.Write(src) // A bytes.Buffer cannot fail.
	_ = writer.Close()
	return out.Bytes()
}

func unpackGzip(dst, src []byte, limit int) ([]byte, error) {
	reader := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	if err := reader.Reset(bytes.NewReader(src)); err != nil {
		return nil, err
	}
	return unpackStream(dst, reader, limit)
}

func unpackZlib(dst, src []byte, limit int) ([]byte, error) {
	reader, err := zlib.NewReader(bytes.NewReader(src))
	if err != nil {
		return nil, err
	}
	return unpackStream(dst, reader, limit)
}

func unpackBzip2(dst, src []byte, limit int) ([]byte, error) {
	return unpackStream(dst, bzip2.NewReader(bytes.NewReader(src)), limit)
}

func unpackStream(dst []byte, reader io.Reader, limit int) ([]byte, error) {
	for end := len(dst) + limit; ; {
		if len(dst) == cap(dst) {
			dst = slices.Grow(dst, 4<<10)
		}
		n, err := reader.Read(dst[len(dst):cap(dst)])
		switch dst = dst[:len(dst)+n]; {
		case len(dst) > end:
			return nil, ErrTooLarge
		case errors.Is(err, io.EOF):
			return dst, nil
		case err != nil:
			return nil, err
		}
	}
}
