package compress

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/schema"
)

var writable = []*Codec{&noneCodec, &gzipCodec, &zlibCodec, &snappyCodec, &lz4Codec, &zstdCodec, &framedZstdCodec}

func TestRoundTripsWithinExactLimits(t *testing.T) {
	noise := make([]byte, 500_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, codec := range writable {
		for _, plain := range [][]byte{nil, []byte("x"), noise, make([]byte, 3<<20)} {
			packed := codec.Compress([]byte("kept"), plain)[4:]
			got, err := codec.Decompress([]byte("kept"), packed, len(plain))
			if err != nil || string(got[:4]) != "kept" || !bytes.Equal(got[4:], plain) {
				t.Errorf("%s turned %d bytes into %d: %v", codec, len(plain), len(got)-4, err)
			}
			if _, err := codec.Decompress(nil, packed, len(plain)-1); len(plain) > 0 && !errors.Is(err, ErrTooLarge) {
				t.Errorf("%s unpacked %d bytes past its limit: %v", codec, len(plain), err)
			}
		}
	}
}

// Hadoop splits one large write into several chunks under a single length.
func TestAGroupMayHaveSeveralChunks(t *testing.T) {
	for codec, pack := range map[*Codec]packFunc{&snappyCodec: packSnappy, &lz4Codec: packLZ4, &zstdCodec: packZstd} {
		framed := binary.BigEndian.AppendUint32(nil, 11)
		for _, part := range []string{"hello ", "world"} {
			chunk := pack(nil, []byte(part))
			framed = append(binary.BigEndian.AppendUint32(framed, uint32(len(chunk))), chunk...)
		}
		if got, err := codec.Decompress(nil, framed, 100); string(got) != "hello world" {
			t.Errorf("%s returned %q: %v", codec, got, err)
		}
	}
}

func TestBzip2IsRead(t *testing.T) {
	const packed = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\xee\x23\xa4\x9e\x00\x00\x01\x81\x00\x02\x2b\x20\x00\x21\x86\x81\x9a\x0a\x63\x71\x77\x24\x53\x85\x09\x0e\xe2\x3a\x49\xe0"
	if got, err := bzip2Codec.Decompress(nil, []byte(packed), 5); string(got) != "minke" {
		t.Errorf("got %q: %v", got, err)
	}
}

func TestRefusalsNameTheCodec(t *testing.T) {
	_, lzo := ForReading(schema.LZO)
	_, bzip2 := ForWriting(schema.BZip2)
	_, class := ForClass("com.example.Codec")
	for name, err := range map[string]error{"LZO": lzo, "BZIP2": bzip2, "com.example.Codec": class} {
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzDecompress(f *testing.F) {
	for _, codec := range writable {
		f.Add(codec.Compress(nil, bytes.Repeat([]byte("minke "), 50)))
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		const limit = 1000
		for _, codec := range append(writable, &bzip2Codec) {
			if got, _ := codec.Decompress(nil, packed, limit); len(got) > limit {
				t.Errorf("%s returned %d bytes", codec, len(got))
			}
		}
	})
}
