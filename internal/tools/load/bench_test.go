package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/tools/count"
	"github.com/minkedb/minke/internal/tools/load"
)

// BenchmarkMillionRows has client and server in one process, so that one profile shows both.
func BenchmarkMillionRows(b *testing.B) {
	const rows = 1_000_000
	var text strings.Builder
	text.WriteString("id\tf:name\tf:city\tf:score\n")
	for i := range uint32(rows) {
		fmt.Fprintf(&text, "user%010d\tname %d\tcity %d\t%d\n", i*2654435761, i, i%1000, i%9973)
	}
	f := newFixture(b)
	b.Run("import", func(b *testing.B) {
		for b.Loop() {
			if _, err := f.load(text.String(), load.Options{}); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("count", func(b *testing.B) {
		for b.Loop() {
			if counts, err := count.Run(b.Context(), f.cluster, name, count.Options{}); err != nil || counts.Rows != rows {
				b.Fatal(counts, err)
			}
		}
	})
}
