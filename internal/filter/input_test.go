package filter_test

import (
	"bytes"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
)

const javaPackage = "org.apache.hadoop.hbase.filter."

func wantError(t *testing.T, what any, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.80v: got %v, want an error with %q", what, err, want)
	}
}

func TestLanguageStructure(t *testing.T) {
	a, b, c := object(t, "PrefixFilter", "it's"), object(t, "PageFilter", int64(2)), object(t, "KeyOnlyFilter")
	or := func(parts ...any) *filter.Object {
		return object(t, "FilterList", filter.Constant("MUST_PASS_ONE"), parts)
	}
	and := func(parts ...any) *filter.Object { return object(t, "FilterList", parts...) }
	expand := strings.NewReplacer("$a", "PrefixFilter ('it''s')", "$b", "PageFilter( 2 )", "$c", "KeyOnlyFilter()")
	for text, want := range map[string]*filter.Object{
		"$a AND $b AND $c":        and(a, b, c),
		"($a AND $b)AND($c)":      and(and(a, b), c),
		"($a OR $b AND $c)":       or(a, and(b, c)),
		"$a AND $b\n\tOR $c":      or(and(a, b), c),
		"SKIP $a AND WHILE($b)":   and(object(t, "SkipFilter", a), object(t, "WhileMatchFilter", b)),
		"(($a":                    a,
		"KeyOnlyFilter(FALSE)":    c,
		"RowFilter(= 'binary:)')": object(t, "RowFilter", equal, ")"),
	} {
		got, wanted := specOf(t, expand.Replace(text)), specOf(t, want)
		if !bytes.Equal(got.Name, wanted.Name) || !bytes.Equal(got.Message, wanted.Message) {
			t.Errorf("%s: got %q, want %q", text, got, wanted)
		}
	}
}

var badTexts = map[string]string{
	"":                                      "expected a filter",
	"Nonsense(":                             `no filter named "Nonsense"`,
	"PrefixFilter('a'":                      "not closed with )",
	"PrefixFilter('a)":                      "quote is not closed",
	"PrefixFilter(‘a’)":                     "byte 14: argument 1 of PrefixFilter: expected text in straight",
	"PrefixFilter()":                        "lacks an argument",
	"PrefixFilter('a', 'b')":                "too many",
	"FirstKeyOnlyFilter(true)":              "does not take",
	"PrefixFilter('a') and KeyOnlyFilter()": "expected AND, OR",
	"PrefixFilter('a') AND":                 "expected a filter",
	"PageFilter(-1)":                        "PageFilter: its numbers must not be negative",
	"ColumnCountGetFilter(3000000000)":      "does not take",
	"ValueFilter(=, 'Tern')":                "starts with binary, binaryprefix",
	"ValueFilter(==, 'binary:a')":           "expected one of",
	"ValueFilter(>, 'substring:T')":         "only with = and !=",
	"ValueFilter(=, 'regexstring:(')":       ") is missing",
	"MultipleColumnPrefixFilter('a', 'a')":  "distinct",
	strings.Repeat("(", 1000):               "nested more than",
}

func TestLanguageErrors(t *testing.T) {
	for text, want := range badTexts {
		_, err := filter.Parse([]byte(text))
		wantError(t, text, err, want)
	}
}

func TestObjectsSeeLaterChanges(t *testing.T) {
	test := object(t, "SingleColumnValueFilter", "f", "x", equal, "5")
	list := object(t, "FilterList")
	for _, err := range []error{list.Call("addFilter", test), test.Call("set_filter_if_missing", true)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := run(t, specOf(t, list), filter.Options{}, parseTable(sample)); got.String() != "c/x=5" {
		t.Errorf("got %q", got)
	}
	wantError(t, "setter", test.Call("setFilterIfMissing", "yes"), "does not take")
	wantError(t, "method", test.Call("addFilter", list), "no method")
	if err := list.Call("addFilter", list); err != nil {
		t.Fatal(err)
	}
	_, err := list.Filter()
	wantError(t, "a list in itself", err, "nested more than")
}

func TestConstructorErrors(t *testing.T) {
	for want, call := range map[string][]any{
		"it takes (operator, comparator)": {"RowFilter", equal, object(t, "KeyOnlyFilter")},
		"it takes (filter)":               {"SkipFilter", object(t, "NullComparator")},
		"it takes (value)":                {"LongComparator", "12345678"},
		"it has no comparator":            {"ValueFilter", equal, nil},
		"backwards":                       {"MultiRowRangeFilter", object(t, "RowRange", "b", true, "a", true)},
		"differ in length":                {"FuzzyRowFilter", object(t, "Pair", "ab", []any{int64(0)})},
		"no filter or comparator":         {"MyFilter"},
	} {
		_, err := filter.Construct(call[0].(string), call[1:]...)
		wantError(t, call, err, want)
	}
}

func skipAround(inner op.Filter, times int) op.Filter {
	field := func(dst []byte, number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(dst, number, protowire.BytesType), value)
	}
	for range times {
		inner = op.Filter{Name: []byte(javaPackage + "SkipFilter"), Message: field(nil, 1, field(field(nil, 1, inner.Name), 2, inner.Message))}
	}
	return inner
}

func TestBadMessagesAreFinalErrors(t *testing.T) {
	named := func(class, message string) op.Filter {
		return op.Filter{Name: []byte(javaPackage + class), Message: []byte(message)}
	}
	for i, test := range []struct {
		spec op.Filter
		want string
	}{
		{skipAround(op.Filter{Name: []byte("com.example.PageFilter")}, 1), `class "com.example.PageFilter"`},
		{named("PageFilter", ""), "PageFilter: its message is malformed"},
		{named("PrefixFilter", "\x0a\x7f"), "malformed"},
		{named("RowFilter", "\x0a\x02\x08\x09"), "no compare operator 9"},
		{named("FilterList", "\x08\x03"), "no list operator 3"},
		{skipAround(named("FirstKeyOnlyFilter", ""), filter.MaxDepth), "nested more than"},
		{skipAround(specOf(t, object(t, "PrefixFilter", make([]byte, 1<<20))), 70), "larger than"},
		{named("MultiRowRangeFilter", strings.Repeat("\x0a\x00", filter.MaxFields+1)), "larger than"},
	} {
		_, err := filter.New(test.spec, filter.Options{})
		if wantError(t, i, err, test.want); op.ClassOf(err) != op.DoNotRetry {
			t.Errorf("case %d: the class is %s", i, op.ClassOf(err))
		}
	}
}

// checkSubset requires that a valid filter ends, and returns only cells of the table, each once.
func checkSubset(t *testing.T, spec op.Filter, reversed bool) {
	got, _ := run(t, spec, filter.Options{Reversed: reversed}, parseTable(sample))
	keys := map[string]bool{}
	for _, c := range parseTable(sample) {
		keys[string(c.Key())] = true
	}
	for _, c := range got {
		if c.Validate() != nil || !keys[string(c.Key())] {
			t.Fatalf("the cell %q is malformed, repeated or made up", []byte(c))
		}
		delete(keys, string(c.Key()))
	}
}

var fuzzTexts = append([]string{
	"SKIP (TimestampsFilter(1, 2) OR WHILE InclusiveStopFilter('b')) AND PageFilter(3)",
	"DependentColumnFilter('f', 'x', true, !=, 'regexstring:a+') OR ColumnCountGetFilter(1)",
	"SingleColumnValueExcludeFilter('f', 'x', <, 'binaryprefix:2', true, false) AND ColumnPaginationFilter(1, 1)",
}, common...)

func FuzzParse(f *testing.F) {
	for _, text := range fuzzTexts {
		f.Add(text, false)
	}
	for text := range badTexts {
		f.Add(text, true)
	}
	f.Fuzz(func(t *testing.T, text string, reversed bool) {
		if spec, err := filter.Parse([]byte(text)); err == nil {
			checkSubset(t, spec, reversed)
		}
	})
}

func FuzzMessages(f *testing.F) {
	seeds := []any{
		object(f, "FuzzyRowFilter", object(f, "Pair", "?b", []byte{1, 0})),
		object(f, "SkipFilter", object(f, "MultiRowRangeFilter", "a", "c")),
		object(f, "ValueFilter", equal, object(f, "BigDecimalComparator", "1.5")),
		object(f, "RowFilter", equal, object(f, "BinaryComponentComparator", "b", int64(1))),
		object(f, "RowFilter", equal, object(f, "BitComparator", "b", filter.Constant("OR"))),
	}
	for _, text := range fuzzTexts {
		seeds = append(seeds, text)
	}
	for _, seed := range seeds {
		spec := specOf(f, seed)
		f.Add(spec.Name, spec.Message, false)
	}
	f.Fuzz(func(t *testing.T, name, message []byte, reversed bool) {
		spec := op.Filter{Name: name, Message: message}
		if tree, err := filter.New(spec, filter.Options{}); tree != nil {
			checkSubset(t, spec, reversed)
		} else if err != nil && op.ClassOf(err) != op.DoNotRetry {
			t.Fatalf("%v is not final", err)
		}
	})
}
