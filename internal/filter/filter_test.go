package filter_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
)

const sample = "a/x=1 a/y@3=2 a/y@2=3 ab/x@2=2 ab/xy=4 ab/z@2=1 b/y=2 c/x=5"

func TestFilters(t *testing.T) {
	for i, test := range []struct {
		filter any
		want   string
	}{
		{"PrefixFilter('ab')", "ab/x@2=2 ab/xy=4 ab/z@2=1"},
		{"PrefixFilter('a\x01f')", ""},
		{"RowFilter(>, 'binary:ab')", "b/y=2 c/x=5"},
		{"InclusiveStopFilter('a')", "a/x=1 a/y@3=2 a/y@2=3"},
		{"PageFilter(2) AND FirstKeyOnlyFilter()", "a/x=1 ab/x@2=2"},
		{"PageFilter(0)", ""},
		{"FamilyFilter(!=, 'binary:f')", ""},
		{"QualifierFilter(=, 'binaryprefix:x') AND ValueFilter(>=, 'binary:4')", "ab/xy=4 c/x=5"},
		{"ColumnPrefixFilter('y')", "a/y@3=2 a/y@2=3 b/y=2"},
		{"MultipleColumnPrefixFilter('z', 'xy')", "ab/xy=4 ab/z@2=1"},
		{"MultipleColumnPrefixFilter('x', 'xa')", "a/x=1 ab/x@2=2 ab/xy=4 c/x=5"},
		{"ColumnRangeFilter('x', false, 'y', false)", "ab/xy=4"},
		{"ColumnRangeFilter('z', true, '', false)", "ab/z@2=1"},
		{"ColumnPaginationFilter(1, 1)", "a/y@3=2 ab/xy=4"},
		{object(t, "ColumnPaginationFilter", int64(1), "xz"), "a/y@3=2 ab/z@2=1 b/y=2"},
		{"ColumnCountGetFilter(2) AND PrefixFilter('ab')", "ab/x@2=2 ab/xy=4"},
		{object(t, "FirstKeyValueMatchingQualifiersFilter", []any{"xy", "y"}), "a/x=1 a/y@3=2 ab/x@2=2 ab/xy=4 b/y=2 c/x=5"},
		{"TimestampsFilter(2)", "a/y@2=3 ab/x@2=2 ab/z@2=1"},
		{object(t, "TimestampsFilter", []any{int64(2)}, true), "a/y@2=3 ab/x@2=2 ab/z@2=1"},
		{"KeyOnlyFilter(true) AND PrefixFilter('c')", "c/x=\x00\x00\x00\x01"},
		{"ColumnValueFilter('f', 'y', =, 'binary:3')", "a/y@2=3"},
		{"SingleColumnValueFilter('f', 'x', =, 'binary:5')", "b/y=2 c/x=5"},
		{"SingleColumnValueFilter('f', 'y', =, 'binary:3', true, true)", ""},
		{"SingleColumnValueFilter('f', 'y', =, 'binary:3', true, false)", "a/x=1 a/y@3=2 a/y@2=3"},
		{"SingleColumnValueExcludeFilter('f', 'y', =, 'binary:2', true, true)", "a/x=1"},
		{"DependentColumnFilter('f', 'x', true)", "ab/z@2=1"},
		{"DependentColumnFilter('f', 'y', false, =, 'binary:3')", "a/y@2=3"},
		{"SKIP ValueFilter(!=, 'binary:1')", "b/y=2 c/x=5"},
		{"WHILE ValueFilter(!=, 'binary:3')", "a/x=1 a/y@3=2"},
		{"WHILE RowFilter(!=, 'binary:ab')", "a/x=1 a/y@3=2 a/y@2=3"},
		{object(t, "FilterWrapper", object(t, "PageFilter", int64(3))), "a/x=1 a/y@3=2 a/y@2=3"},
		{object(t, "RandomRowFilter", 0.0), ""},
		{object(t, "RandomRowFilter", int64(1)), sample},
		{object(t, "FilterList", filter.Constant("MUST_PASS_ONE")), sample},

		// OR transforms only what the transforming branch included, and keeps its members' skips.
		{"(ValueFilter(=, 'binary:5') AND KeyOnlyFilter()) OR PrefixFilter('b')", "b/y=2 c/x="},
		{"ColumnPaginationFilter(1, 1) OR ValueFilter(=, 'binary:5')", "a/y@3=2 ab/xy=4 c/x=5"},
		{"ColumnPrefixFilter('z') OR ColumnPrefixFilter('xy')", "ab/xy=4 ab/z@2=1"},
		// AND asks its members in order, so a page counts rows that a later member drops.
		{"PageFilter(1) AND SingleColumnValueFilter('f', 'z', =, 'binary:1', true, true)", ""},
		{"SingleColumnValueFilter('f', 'z', =, 'binary:1', true, true) AND PageFilter(1)", "ab/x@2=2 ab/xy=4 ab/z@2=1"},
	} {
		if got, _ := run(t, specOf(t, test.filter), filter.Options{}, parseTable(sample)); got.String() != test.want {
			t.Errorf("case %d, %v: got %q, want %q", i, test.filter, got, test.want)
		}
	}
}

func TestReversedScans(t *testing.T) {
	for text, want := range map[string]string{
		"PrefixFilter('a') AND FirstKeyOnlyFilter()":          "ab/x@2=2 a/x=1",
		"InclusiveStopFilter('b')":                            "c/x=5 b/y=2",
		"ColumnPrefixFilter('z') OR ColumnPrefixFilter('xy')": "ab/xy=4 ab/z@2=1",
	} {
		if got, _ := run(t, specOf(t, text), filter.Options{Reversed: true}, parseTable(sample)); got.String() != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

// rowTest is a filter on row keys of three bytes, and a plain statement of which ones it passes.
type rowTest struct {
	object *filter.Object
	passes func(row []byte) bool
}

var keyBytes = []byte{0, 1, 0x7F, 0xFE, 0xFF}

func drawKey(t *rapid.T, least int) []byte {
	return rapid.SliceOfN(rapid.SampledFrom(keyBytes), least, 3).Draw(t, "key")
}

func drawRowTest(t *rapid.T, tb testing.TB, depth int) rowTest {
	var parts []any
	var tests []func([]byte) bool
	anyPasses := func(row []byte) bool {
		return slices.ContainsFunc(tests, func(passes func([]byte) bool) bool { return passes(row) })
	}
	count := rapid.IntRange(1, 4).Draw(t, "count")
	switch rapid.IntRange(0, 2+min(depth, 2)).Draw(t, "kind") {
	case 0:
		prefix := drawKey(t, 0)
		return rowTest{object(tb, "PrefixFilter", prefix), func(row []byte) bool { return bytes.HasPrefix(row, prefix) }}
	case 1:
		for range count {
			key, mask := drawKey(t, 3), rapid.SliceOfN(rapid.ByteMax(1), 3, 3).Draw(t, "mask")
			parts = append(parts, object(tb, "Pair", key, mask))
			tests = append(tests, func(row []byte) bool {
				return (mask[0] == 1 || row[0] == key[0]) && (mask[1] == 1 || row[1] == key[1]) && (mask[2] == 1 || row[2] == key[2])
			})
		}
		return rowTest{object(tb, "FuzzyRowFilter", parts), anyPasses}
	case 2:
		for range count {
			start, stop := drawKey(t, 0), drawKey(t, 0)
			if len(stop) > 0 && bytes.Compare(start, stop) > 0 {
				start, stop = stop, start
			}
			withStart, withStop := rapid.Bool().Draw(t, "with start"), rapid.Bool().Draw(t, "with stop") || bytes.Equal(start, stop)
			parts = append(parts, object(tb, "RowRange", start, withStart, stop, withStop))
			tests = append(tests, func(row []byte) bool {
				from, to := bytes.Compare(row, start), bytes.Compare(row, stop)
				return (from > 0 || from == 0 && withStart) && (len(stop) == 0 || to < 0 || to == 0 && withStop)
			})
		}
		return rowTest{object(tb, "MultiRowRangeFilter", parts), anyPasses}
	case 3:
		a, b := drawRowTest(t, tb, 0), drawRowTest(t, tb, 0)
		return rowTest{object(tb, "FilterList", a.object, b.object), func(row []byte) bool { return a.passes(row) && b.passes(row) }}
	default:
		for range count {
			part := drawRowTest(t, tb, 0)
			parts, tests = append(parts, part.object), append(tests, part.passes)
		}
		return rowTest{object(tb, "FilterList", filter.Constant("MUST_PASS_ONE"), parts), anyPasses}
	}
}

func TestSeekingLosesNoRow(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var cells table
		for i := range 125 {
			if rapid.Bool().Draw(rt, "present") {
				cells = append(cells, put([]byte{keyBytes[i/25], keyBytes[i/5%5], keyBytes[i%5]}, "q", 1, ""))
			}
		}
		for range 20 {
			test := drawRowTest(rt, t, 2)
			options := filter.Options{Reversed: rapid.Bool().Draw(rt, "reversed"), Unordered: rapid.Bool().Draw(rt, "unordered")}
			given := cells
			if options.Unordered && !options.Reversed {
				given = slices.Concat(cells[len(cells)/2:], cells[:len(cells)/2])
			}
			var want table
			for _, c := range given {
				if test.passes(c.Row()) {
					want = append(want, c)
				}
			}
			if options.Reversed {
				slices.Reverse(want)
			}
			if got, _ := run(t, specOf(t, test.object), options, given); got.String() != want.String() {
				rt.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

func TestSeekingCostsWhatItReturns(t *testing.T) {
	var cells table
	for i := range 10_000 {
		cells = append(cells, put(fmt.Appendf(nil, "%04d", i), "q", 1, ""))
	}
	for _, seeker := range []any{
		"PrefixFilter('512')",
		"PrefixFilter('5120') OR PrefixFilter('8000') AND KeyOnlyFilter()",
		"RowFilter(!=, 'binary:') AND PrefixFilter('512')",
		object(t, "MultiRowRangeFilter", []any{"123", "789"}),
		object(t, "FuzzyRowFilter", object(t, "Pair", "?555", []byte{1, 0, 0, 0})),
	} {
		for _, reversed := range []bool{false, true} {
			got, d := run(t, specOf(t, seeker), filter.Options{Reversed: reversed}, cells)
			if len(got) == 0 || d.visits > 4*len(got)+2 {
				t.Errorf("%v, reversed %v: %d cells visited for %d returned", seeker, reversed, d.visits, len(got))
			}
		}
	}
}

func TestFuzzyMaskVersions(t *testing.T) {
	for form, message := range map[string]string{
		"as written": "\x0a\x08\x0a\x02?b\x12\x02\x01\x00",
		"version 1":  "\x0a\x08\x0a\x02\x00b\x12\x02\x00\xff",
		"version 2":  "\x0a\x08\x0a\x02\x00b\x12\x02\x02\xff\x10\x01",
	} {
		spec := op.Filter{Name: []byte(javaPackage + "FuzzyRowFilter"), Message: []byte(message)}
		if got, _ := run(t, spec, filter.Options{}, parseTable("aa/q=1 ab/q=2 bbc/q=3 bc/q=4")); got.String() != "ab/q=2 bbc/q=3" {
			t.Errorf("%s: got %q", form, got)
		}
	}
}

func TestEssentialFamilies(t *testing.T) {
	for text, want := range map[string]bool{
		"SingleColumnValueFilter('f', 'q', =, 'binary:1', true, true)":     false,
		"SingleColumnValueFilter('f', 'q', =, 'binary:1')":                 true,
		"SKIP ColumnValueFilter('f', 'q', =, 'binary:1')":                  false,
		"ColumnValueFilter('f', 'q', =, 'binary:1') AND PrefixFilter('a')": true,
	} {
		if _, d := run(t, specOf(t, text), filter.Options{}, nil); !d.Essential([]byte("f")) || d.Essential([]byte("g")) != want {
			t.Errorf("%s: the other family should be essential: %v", text, want)
		}
	}
}

// oneRow shows a filter the first row of the sample, as a scanner would.
func oneRow(tree *filter.Tree, cells table) {
	tree.RejectsKey(cells[0].Row())
	for _, c := range cells[:3] {
		if code := tree.Cell(c); code.Includes() {
			tree.Transform(c)
		} else if code == filter.Seek {
			tree.Hint(c.Key())
		}
	}
	tree.RejectsRow()
	tree.Reset()
}

var common = []string{
	"FirstKeyOnlyFilter() AND KeyOnlyFilter()",
	"SingleColumnValueFilter('f', 'y', =, 'binary:9')",
	"ColumnPrefixFilter('z') OR ColumnRangeFilter('y', true, 'z', true)",
	"ValueFilter(=, 'substring:É') OR PrefixFilter('b')",
}

func TestRowsAllocateNothing(t *testing.T) {
	cells := parseTable(sample)
	for _, text := range common {
		_, d := run(t, specOf(t, text), filter.Options{}, nil)
		if allocations := testing.AllocsPerRun(10, func() { oneRow(d.Tree, cells) }); allocations > 0 {
			t.Errorf("%s: %v allocations for a row", text, allocations)
		}
	}
}

func BenchmarkRowOfThreeCells(b *testing.B) {
	cells := parseTable(sample)
	for _, text := range append(common, "ValueFilter(=, 'regexstring:^[4-9]+$')") {
		_, d := run(b, specOf(b, text), filter.Options{}, nil)
		b.Run(strings.ReplaceAll(text, " ", ""), func(b *testing.B) {
			for b.Loop() {
				oneRow(d.Tree, cells)
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for _, text := range common {
		spec := specOf(b, text)
		b.Run(strings.ReplaceAll(text, " ", ""), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := filter.New(spec, filter.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
