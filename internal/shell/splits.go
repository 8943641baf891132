package shell

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/shell/java"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// mostRegions bounds NUMREGIONS before any key is made. Servers have lower limits of their own.
const mostRegions = 1_000_000

// takeSplits reads the keys at which a new table is split, if the options give any.
func (d *draft) takeSplits(o options) {
	if o.has("SPLITS_FILE") {
		d.attributes["SPLITS_FILE"] = o.text("SPLITS_FILE")
		o.left.Set(ruby.NewString("SPLITS"), d.readSplits(d.attributes["SPLITS_FILE"]))
	}
	switch {
	case o.has("SPLITS"):
		d.splits = givenSplits(ruby.As[*ruby.Array](o.take("SPLITS"), "SPLITS to be an Array"))
	case o.has("NUMREGIONS") && o.has("SPLITALGO"):
		d.splits = evenSplits(o.text("SPLITALGO"), o.number("NUMREGIONS", 0))
	case o.has("NUMREGIONS"):
		failWithHint("Add SPLITALGO => 'HexStringSplit', 'DecimalStringSplit' or 'UniformSplit'.", "Split algorithm must be specified")
	case o.has("SPLITALGO"):
		failWithHint("Add NUMREGIONS.", "Number of regions must be specified")
	}
}

// readSplits reads one key a line. Empty lines are no keys.
func (d *draft) readSplits(path string) *ruby.Array {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		fail("Splits file %s doesn't exist", path)
	}
	d.check(err)
	defer file.Close()
	var keys []string
	for lines := scriptLines(file); len(keys) < mostRegions; {
		line, err := lines(ruby.RestOfString)
		if errors.Is(err, io.EOF) {
			return ruby.Strings(keys)
		}
		if d.check(err); line != "" {
			keys = append(keys, line)
		}
	}
	fail("the splits file %s has more than %d keys", path, mostRegions)
	return nil
}

// givenSplits reads \xNN in text, so that the output of get_splits can be given back.
func givenSplits(given *ruby.Array) (keys [][]byte) {
	for _, v := range given.Items {
		key := java.Bytes(v)
		if _, isText := v.(*ruby.String); isText {
			key = cell.FromPrintable(string(key))
		}
		keys = append(keys, key)
	}
	slices.SortFunc(keys, bytes.Compare)
	for i, key := range keys {
		if len(key) == 0 {
			fail("Empty split key must not be passed in the split keys.")
		}
		if i > 0 && bytes.Equal(key, keys[i-1]) {
			fail("All split keys must be unique, found duplicate: %s", cell.Printable(key))
		}
	}
	return keys
}

// evenSplits cuts the keys from zero to the algorithm's last into equal parts.
func evenSplits(algorithm string, regions int64) (keys [][]byte) {
	if regions < 2 {
		fail("Number of regions must be greater than 1")
	}
	if regions > mostRegions {
		fail("Number of regions must be at most %d", mostRegions)
	}
	last, key := uint64(math.MaxUint64), func(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
	switch choice("SPLITALGO", ruby.NewString(algorithm[strings.LastIndexByte(algorithm, '$')+1:]), "HexStringSplit DecimalStringSplit UniformSplit") {
	case "HexStringSplit":
		last, key = math.MaxUint32, func(n uint64) []byte { return fmt.Appendf(nil, "%08x", n) }
	case "DecimalStringSplit":
		last, key = 99_999_999, func(n uint64) []byte { return fmt.Appendf(nil, "%08d", n) }
	}
	step := (last-uint64(regions)+1)/uint64(regions) + 1 // (last+1)/regions, without overflow
	for i := uint64(1); i < uint64(regions); i++ {
		keys = append(keys, key(i*step))
	}
	return keys
}
