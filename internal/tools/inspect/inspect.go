// Package inspect shows what an HFile holds.
package inspect

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/tools/progress"
)

// Summary prints what a file says about itself.
func Summary(out io.Writer, r *hfile.Reader) error {
	info := r.Info()
	middle, err := r.MiddleRow(cell.Range{})
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(name, format string, args ...any) { fmt.Fprintf(table, name+"\t"+format+"\n", args...) }
	line("size", "%s (%s unpacked)", progress.Amount(info.Size, progress.Bytes), progress.Amount(info.UnpackedSize, progress.Bytes))
	line("cells", "%d", info.Cells)
	line("delete markers", "%s, for whole families %s", count(info.Markers), count(info.FamilyMarkers))
	if !info.Empty() {
		line("first key", "%s", info.FirstKey)
		line("last key", "%s", info.LastKey)
	}
	if middle != nil {
		line("middle row", "%s", cell.Printable(middle))
	}
	if !info.Empty() && info.MinTimestamp != math.MinInt64 {
		line("timestamps", "%d to %d", info.MinTimestamp, info.MaxTimestamp)
	}
	line("sequence number", "%d", info.MaxSeq)
	line("written", "%s", origin(info))
	line("compression", "%s", info.Compression)
	line("encoding", "%s", info.Encoding)
	line("bloom filter", "%s", info.Bloom)
	line("index levels", "%d", info.IndexLevels)
	line("tags", "%t", info.HasTags)
	return table.Flush()
}

func count(n int64) string {
	if n == hfile.Unknown {
		return "not recorded"
	}
	return strconv.FormatInt(n, 10)
}

func origin(info *hfile.Info) string {
	text := "at an unknown time"
	if info.Created > 0 {
		text = time.UnixMilli(info.Created).UTC().Format(time.RFC3339)
	}
	if info.Major {
		text += ", by a major compaction"
	}
	if info.BulkLoad {
		text += ", for a bulk load"
	}
	return text
}

// Properties prints the file info block as it is stored.
func Properties(out io.Writer, r *hfile.Reader) error {
	properties, err := r.Properties()
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(out, "%s = %s\n", cell.Printable([]byte(key)), cell.Printable(properties[key]))
	}
	return err
}

// Cells prints a line for each cell in a range: its key, sequence number, tags and, if asked, value.
func Cells(out io.Writer, r *hfile.Reader, rows cell.Range, values bool) error {
	cells := r.Iterator(hfile.ScanOptions{Range: rows})
	defer cells.Close()
	var line []byte
	for e := cells.First(); e.KV != nil; e = cells.Next() {
		line = fmt.Appendf(line[:0], "%s seq=%d", e.KV.Key(), e.Seq())
		for kind, data := range e.KV.Tags().All() {
			line = fmt.Appendf(line, " tag%d=%x", kind, data)
		}
		if values {
			line = append(append(line, " value="...), cell.Printable(e.KV.Value())...)
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return cells.Err()
}
