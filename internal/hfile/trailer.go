package hfile

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb/hfilepb"
)

// The trailer is its magic, a message, zeros, and the version. HBase gives it no checksum and skips the zeros,
// so Minke keeps a checksum in the last four of them.
const (
	trailerSize       = 4096
	trailerMagic      = `TRABLK"$`
	trailerVersionAt  = trailerSize - 4
	trailerChecksumAt = trailerVersionAt - 4
	majorVersion      = 3
	minorVersion      = 3
)

// comparators are the names that HBase has had for byte order. Every version reads the first.
var comparators = []string{
	"org.apache.hadoop.hbase.KeyValue$KVComparator",
	"org.apache.hadoop.hbase.CellComparator",
	"org.apache.hadoop.hbase.CellComparatorImpl",
	"org.apache.hadoop.hbase.InnerStoreCellComparator",
}

func appendTrailer(dst []byte, trailer *hfilepb.Trailer) ([]byte, error) {
	stored, err := appendDelimited(append(make([]byte, 0, trailerSize), trailerMagic...), trailer)
	if err != nil {
		return nil, err
	}
	stored = stored[:trailerSize]
	be.PutUint32(stored[trailerVersionAt:], minorVersion<<24|majorVersion)
	be.PutUint32(stored[trailerChecksumAt:], trailerChecksum(stored))
	return append(dst, stored...), nil
}

func trailerChecksum(stored []byte) uint32 {
	return castagnoliChecksum.sum(stored[:trailerChecksumAt]) ^ be.Uint32(stored[trailerVersionAt:])
}

var (
	errNoTrailer       = errors.New("it does not end with the trailer of an HFile of version 3")
	errTrailer         = errors.New("the trailer does not agree with the rest of the file")
	errTrailerChecksum = errors.New("the trailer's checksum does not match")
)

// parseTrailer also reports whether the trailer has a checksum, which it has then verified.
func parseTrailer(stored []byte) (trailer *hfilepb.Trailer, checked bool, err error) {
	in := cursor{rest: stored[:trailerChecksumAt]}
	if string(in.take(len(trailerMagic))) != trailerMagic {
		return nil, false, errNoTrailer
	}
	sum := be.Uint32(stored[trailerChecksumAt:])
	if checked = sum == trailerChecksum(stored); !checked && sum != 0 {
		return nil, false, errTrailerChecksum
	}
	trailer = new(hfilepb.Trailer)
	if encoded := in.take(in.length()); in.failed || proto.Unmarshal(encoded, trailer) != nil {
		return nil, false, errTrailer
	}
	return trailer, checked, nil
}

// refuseTrailer returns why an intact file cannot be read, or nil.
func refuseTrailer(stored []byte, trailer *hfilepb.Trailer) error {
	version := be.Uint32(stored[trailerVersionAt:])
	switch major, minor := version&0xffffff, version>>24; {
	case major != majorVersion || minor > minorVersion:
		return op.Unsupported(fmt.Sprintf("HFile version %d.%d", major, minor))
	case trailer.EncryptionKey != nil:
		return op.Unsupported("encrypted HFiles")
	case !slices.Contains(comparators, trailer.GetComparator()):
		return op.Unsupported(fmt.Sprintf("HFiles in the order of %q", trailer.GetComparator()))
	}
	return nil
}
