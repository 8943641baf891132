package filter_test

import (
	"math/big"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
)

func comparator(t testing.TB, class string, args ...any) filter.Comparator {
	t.Helper()
	spec, err := object(t, class, args...).Comparator()
	if err != nil {
		t.Fatal(err)
	}
	built, err := filter.NewComparator(spec)
	if err != nil {
		t.Fatal(err)
	}
	return built
}

func TestComparators(t *testing.T) {
	for i, test := range []struct {
		filter.Comparator
		stored string
		want   int
	}{
		{comparator(t, "BinaryComparator", "b"), "\xff", -1},
		{comparator(t, "BinaryPrefixComparator", "ab"), "abc", 0},
		{comparator(t, "BinaryPrefixComparator", "ab"), "a", 1},
		{comparator(t, "BinaryComponentComparator", "bc", int64(1)), "abcd", 0},
		{comparator(t, "BinaryComponentComparator", "bc", int64(9)), "abcd", 1},
		{comparator(t, "LongComparator", int64(1)), "\xff\xff\xff\xff\xff\xff\xff\xff", 1},
		{comparator(t, "BigDecimalComparator", "-1.50"), "\x00\x00\x00\x01\xf1", 0},
		{comparator(t, "BigDecimalComparator", 2.5), "\x80\x00\x00\x00\x01", -1},
		{comparator(t, "BitComparator", "\x01\x02", filter.Constant("AND")), "\x02\x02", 0},
		{comparator(t, "BitComparator", "\x01\x02", filter.Constant("XOR")), "\x01\x02", 1},
		{comparator(t, "BitComparator", "\x01", filter.Constant("OR")), "\x01\x02", 1},
		{comparator(t, "NullComparator"), "", 1},
		{comparator(t, "SubstringComparator", "éA"), "\xffÉa!", 0},
		{comparator(t, "SubstringComparator", "οσ"), "ΟΣ", 1},
		{comparator(t, "RegexStringComparator", "a.b"), "xa\nb", 0},
		{comparator(t, "RegexStringComparator", "a.b", int64(0)), "xa\nb", 1},
		{comparator(t, "RegexStringComparator", "^é", int64(2), filter.Constant("JONI")), "É", 0},
	} {
		if got, err := test.Compare([]byte(test.stored)); got != test.want || err != nil {
			t.Errorf("case %d: got %d, %v; want %d", i, got, err, test.want)
		}
	}
}

func TestDecimalsCompareByValue(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		draw := func() (filter.Comparator, *big.Rat) {
			text := strconv.Itoa(rapid.IntRange(-1300, 1300).Draw(rt, "digits")) + "e" + strconv.Itoa(rapid.IntRange(-3, 3).Draw(rt, "exponent"))
			value, _ := new(big.Rat).SetString(text)
			return comparator(t, "BigDecimalComparator", text), value
		}
		a, aValue := draw()
		for range 20 {
			b, bValue := draw()
			if got, err := a.Compare(b.Operand); got != aValue.Cmp(bValue) || err != nil {
				rt.Fatalf("%v against %v: got %d, %v", aValue, bValue, got, err)
			}
		}
	})
}

func TestAValueOfTheWrongWidthFailsTheRead(t *testing.T) {
	for _, class := range []string{"LongComparator", "BigDecimalComparator"} {
		_, d := run(t, specOf(t, object(t, "ValueFilter", equal, object(t, class, int64(1)))), filter.Options{}, parseTable(sample))
		if err := d.Err(); op.ClassOf(err) != op.DoNotRetry || !strings.Contains(err.Error(), class) {
			t.Errorf("%s: got %v", class, err)
		}
	}
}
