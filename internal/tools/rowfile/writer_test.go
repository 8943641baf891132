package rowfile

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/cell"
)

func awkward(random *rand.Rand, binary bool) []byte {
	pieces := []string{"a", "é", ",", "\t", `"`, "'", "=", "-", "5", " ", "\n", "\r", `\`, `\x41`, "\x00", "\xff"}
	if !binary {
		pieces = pieces[:len(pieces)-1]
	}
	var text []byte
	for range random.IntN(5) {
		text = append(text, pieces[random.IntN(len(pieces))]...)
	}
	return text
}

func put(dst cell.Block, row []byte, qualifier string, timestamp int64, value []byte) cell.Block {
	return dst.AddParts(cell.Parts{Row: row, Family: []byte("f"), Qualifier: []byte(qualifier), Timestamp: timestamp, Type: cell.Put, Value: value})
}

func TestRoundTrips(t *testing.T) {
	for _, dialect := range []Dialect{{Format: JSONL}, {Format: CSV}, {Format: CSV, Verbatim: true}, {Format: CSV, Escaped: true, Separator: ';'}, {Format: TSV, Escaped: true}} {
		random := rand.New(rand.NewPCG(1, 1))
		binary := dialect.Escaped || dialect.Format == JSONL
		grid := NewGrid(dialect, []string{RowKey, "f:a", TimestampKey, "f:b"}, true)
		var text []byte
		if dialect.Format != JSONL {
			text, _ = grid.AppendHeader(nil)
		}
		var rows []cell.Block
		for i := range int64(10_000) {
			key := append(awkward(random, binary), 'k')
			row := put(put(nil, key, "a", i, awkward(random, binary)), key, "b", i, awkward(random, binary))
			var err error
			if dialect.Format == JSONL {
				row = put(row, key, string(awkward(random, true)), i+1, nil)
				text = AppendJSON(text, row)
			} else if text, err = grid.AppendRow(text, row); err != nil {
				t.Fatal(err)
			}
			rows = append(rows, row)
		}
		r, err := NewReader(bytes.NewReader(text), "input", tableWith("f"), ReadOptions{Dialect: dialect})
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range rows {
			if got, err := r.Next(); !bytes.Equal(got, want) {
				t.Fatalf("%+v: got %v (%v), want %v", dialect, slices.Collect(got.All()), err, slices.Collect(want.All()))
			}
		}
	}
}

func TestSpreadsheetsGetNoFormula(t *testing.T) {
	grid := NewGrid(Dialect{Format: CSV}, []string{RowKey, "f:a"}, true)
	for value, want := range map[string]string{"=A1": "'=A1", "@x": "'@x", "-1+A1": "'-1+A1", "'=x": "''=x", "-1.5": "-1.5", `a,"b"`: `a,"b"`} {
		line, _ := grid.AppendRow(nil, put(nil, []byte("r"), "a", 1, []byte(value)))
		if fields, err := csv.NewReader(bytes.NewReader(line)).Read(); err != nil || fields[1] != want {
			t.Errorf("%q became %q (%v), want %q", value, line, err, want)
		}
	}
}

func TestGridRefusesWhatItCannotHold(t *testing.T) {
	grid := NewGrid(Dialect{Format: TSV}, []string{RowKey, "f:a"}, true)
	for _, c := range []struct{ qualifier, value, want string }{
		{"a", "x\ty", "row r: column f:a has a separator"}, {"a", "\xff", "row r: column f:a is not UTF-8"}, {"b", "", "f:b was added"},
	} {
		if _, err := grid.AppendRow(nil, put(nil, []byte("r"), c.qualifier, 1, []byte(c.value))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
