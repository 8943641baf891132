package filter

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"regexp"
	"strconv"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/filter/javaregex"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// javaClass says how a class's constructors and setters fill its message.
type javaClass struct {
	// defaults is the message before any argument is applied.
	defaults proto.Message
	// forms lists the constructors, each as the fields that its arguments set. A repeated field
	// takes a list or, if it comes last, all remaining arguments.
	forms []string
	// setters maps a method, in lower case, to the field that it sets or adds to.
	setters map[string]string
	// convert, if set, turns a value into what the field holds. It returns others unchanged.
	convert func(any) any
}

// javaClasses is built on first use, which a server never makes.
var javaClasses = sync.OnceValue(func() map[string]*javaClass {
	class := func(defaults proto.Message, forms ...string) *javaClass {
		return &javaClass{defaults: defaults, forms: forms}
	}
	const (
		compared  = "comparison.operator comparison.comparator"
		valueTest = "family qualifier operator comparator"
		testTest  = "test.family test.qualifier test.operator test.comparator"
		bounds    = "start include_start stop include_stop"
	)
	singleValue := &filterpb.SingleColumnValueFilter{FilterIfMissing: new(false), LatestVersionOnly: new(true)}
	compare := class(&filterpb.CompareFilter{}, compared)
	wrapping := class(&filterpb.WrappingFilter{}, "filter")
	return map[string]*javaClass{
		"FilterList": {
			defaults: &filterpb.FilterList{Join: filterpb.FilterList_MUST_PASS_ALL.Enum()},
			forms:    []string{"filters", "join filters"},
			setters:  map[string]string{"addfilter": "filters"},
		},
		"SkipFilter": wrapping, "WhileMatchFilter": wrapping, "FilterWrapper": wrapping,
		"RowFilter": compare, "FamilyFilter": compare, "QualifierFilter": compare, "ValueFilter": compare,

		"PrefixFilter":        class(&filterpb.RowKeyFilter{}, "row"),
		"InclusiveStopFilter": class(&filterpb.RowKeyFilter{}, "row"),
		"PageFilter":          class(&filterpb.PageFilter{}, "size"),
		"RandomRowFilter":     {defaults: &filterpb.RandomRowFilter{}, forms: []string{"chance"}, setters: map[string]string{"setchance": "chance"}},
		"FuzzyRowFilter":      class(&filterpb.FuzzyRowFilter{MaskV2: new(true)}, "pairs"),
		"Pair":                class(&filterpb.Pair{}, "key mask"),
		"MultiRowRangeFilter": {defaults: &filterpb.MultiRowRangeFilter{}, forms: []string{"ranges"}, convert: rangeOfPrefix},
		"RowRange":            class(&filterpb.Range{IncludeStart: new(true)}, "", bounds),

		"ColumnCountGetFilter":                  class(&filterpb.ColumnCountGetFilter{}, "limit"),
		"ColumnPaginationFilter":                class(&filterpb.ColumnPaginationFilter{}, "limit offset", "limit first_column"),
		"ColumnPrefixFilter":                    class(&filterpb.ColumnPrefixFilter{}, "prefix"),
		"MultipleColumnPrefixFilter":            class(&filterpb.QualifiersFilter{}, "qualifiers"),
		"ColumnRangeFilter":                     class(&filterpb.Range{}, bounds),
		"FirstKeyOnlyFilter":                    class(&filterpb.Empty{}, ""),
		"FirstKeyValueMatchingQualifiersFilter": class(&filterpb.QualifiersFilter{}, "qualifiers"),
		"KeyOnlyFilter":                         class(&filterpb.KeyOnlyFilter{LengthAsValue: new(false)}, "", "length_as_value"),
		"TimestampsFilter":                      class(&filterpb.TimestampsFilter{}, "timestamps", "timestamps can_hint"),

		"ColumnValueFilter": class(&filterpb.ColumnValueFilter{Qualifier: []byte{}}, valueTest),
		"SingleColumnValueFilter": {
			defaults: singleValue,
			forms:    []string{valueTest, valueTest + " filter_if_missing latest_version_only"},
			setters:  map[string]string{"setfilterifmissing": "filter_if_missing", "setlatestversiononly": "latest_version_only"},
		},
		"SingleColumnValueExcludeFilter": {
			defaults: &filterpb.SingleColumnValueExcludeFilter{Test: singleValue},
			forms:    []string{testTest, testTest + " test.filter_if_missing test.latest_version_only"},
			setters:  map[string]string{"setfilterifmissing": "test.filter_if_missing", "setlatestversiononly": "test.latest_version_only"},
		},
		"DependentColumnFilter": class(
			&filterpb.DependentColumnFilter{Comparison: &filterpb.Comparison{Operator: filterpb.Operator_NO_OP.Enum()}},
			"family qualifier", "family qualifier drop_column", "family qualifier drop_column "+compared),

		"BinaryComparator":          class(&filterpb.OperandComparator{}, "operand.value"),
		"BinaryPrefixComparator":    class(&filterpb.OperandComparator{}, "operand.value"),
		"BinaryComponentComparator": class(&filterpb.BinaryComponentComparator{}, "value offset"),
		"LongComparator":            {defaults: &filterpb.OperandComparator{}, forms: []string{"operand.value"}, convert: longBytes},
		"BigDecimalComparator":      {defaults: &filterpb.OperandComparator{}, forms: []string{"operand.value"}, convert: decimalBytes},
		"BitComparator":             class(&filterpb.BitComparator{}, "operand.value bitwise"),
		"NullComparator":            class(&filterpb.Empty{}, ""),
		"SubstringComparator":       class(&filterpb.SubstringComparator{}, "text"),
		"RegexStringComparator": {
			defaults: &filterpb.RegexStringComparator{Flags: new(int32(javaregex.DotAll)), Charset: new("UTF-8"), Engine: new("JAVA")},
			forms:    []string{"pattern", "pattern flags", "pattern engine", "pattern flags engine"},
			setters:  map[string]string{"setcharset": "charset"},
		},
	}
})

// unfit is what convert returns for a value that no field takes.
type unfit struct{}

func rangeOfPrefix(value any) any {
	prefix, ok := asBytes(value)
	if !ok {
		return value
	}
	return &Object{name: "RowRange", message: &filterpb.Range{Start: prefix, IncludeStart: new(true), Stop: cell.AfterPrefix(bytes.Clone(prefix))}}
}

func longBytes(value any) any {
	if number, ok := value.(int64); ok {
		return binary.BigEndian.AppendUint64(nil, uint64(number))
	}
	return unfit{}
}

var decimalSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?\d{0,1000})\.?(\d{0,1000})(?:[eE]([-+]?\d{1,9}))?$`)
})

// decimalBytes takes a number or its text.
func decimalBytes(value any) any {
	text, _ := asBytes(value)
	switch number := value.(type) {
	case int64:
		text = strconv.AppendInt(nil, number, 10)
	case float64:
		text = strconv.AppendFloat(nil, number, 'g', -1, 64)
	}
	parts := decimalSyntax().FindStringSubmatch(string(text))
	if parts == nil {
		return unfit{}
	}
	digits, ok := new(big.Int).SetString(parts[1]+parts[2], 10)
	if !ok {
		return unfit{}
	}
	exponent, _ := strconv.Atoi(parts[3])
	size := digits.BitLen()/8 + 1
	if digits.Sign() < 0 {
		digits.Add(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(parts[2])-exponent)), digits.FillBytes(make([]byte, size))...)
}
