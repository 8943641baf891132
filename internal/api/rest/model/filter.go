package model

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// jsonFilter has the members of every class of filter and comparator.
type jsonFilter struct {
	Type                string          `json:"type"`
	Op                  filter.Constant `json:"op"`
	Value               *scalar         `json:"value"`
	Comparator          *jsonFilter     `json:"comparator"`
	Filters             []*jsonFilter   `json:"filters"`
	Limit               Number          `json:"limit"`
	Offset              Number          `json:"offset"`
	Family              *scalar         `json:"family"`
	Qualifier           *scalar         `json:"qualifier"`
	IfMissing           scalar          `json:"ifMissing"`
	LatestVersion       scalar          `json:"latestVersion"`
	MinColumn           *scalar         `json:"minColumn"`
	MinColumnInclusive  scalar          `json:"minColumnInclusive"`
	MaxColumn           *scalar         `json:"maxColumn"`
	MaxColumnInclusive  scalar          `json:"maxColumnInclusive"`
	DropDependentColumn scalar          `json:"dropDependentColumn"`
	Chance              scalar          `json:"chance"`
	Prefixes            []*scalar       `json:"prefixes"`
	Timestamps          []Number        `json:"timestamps"`
	Ranges              []jsonRange     `json:"ranges"`
	FuzzyKeys           []jsonFuzzyKey  `json:"fuzzyKeys"`
}

type jsonRange struct {
	Start        []byte `json:"startRow"`
	IncludeStart scalar `json:"startRowInclusive"`
	Stop         []byte `json:"stopRow"`
	IncludeStop  scalar `json:"stopRowInclusive"`
}

type jsonFuzzyKey struct {
	Key  []byte `json:"key"`
	Mask []byte `json:"mask"`
}

// ReadFilter decodes a scanner's filter, which is JSON in every format.
func ReadFilter(text []byte) (op.Filter, error) {
	var root jsonFilter
	var b filterBuilder
	if err := decodeJSON(text, &root); err != nil {
		return op.Filter{}, fmt.Errorf("in the filter: %w", err)
	}
	object := b.build(&root)
	if b.err != nil {
		return op.Filter{}, b.err
	}
	return object.Filter()
}

// filterBuilder keeps its first error, after which it builds nothing.
type filterBuilder struct {
	depth int
	err   error
}

func (b *filterBuilder) fail(err error) { b.err = cmp.Or(b.err, err) }

func (b *filterBuilder) build(f *jsonFilter) *filter.Object {
	switch {
	case f == nil:
		b.fail(errors.New("a filter or comparator is missing"))
	case b.depth > filter.MaxDepth:
		b.fail(fmt.Errorf("filters are nested more than %d deep", filter.MaxDepth))
	}
	if b.err != nil {
		return nil
	}
	b.depth++
	defer func() { b.depth-- }()
	return b.construct(f.Type, b.arguments(f)...)
}

func (b *filterBuilder) construct(class string, arguments ...any) (object *filter.Object) {
	if b.err == nil {
		object, b.err = filter.Construct(class, arguments...)
	}
	return object
}

// arguments returns what the constructor of the filter's class takes.
func (b *filterBuilder) arguments(f *jsonFilter) []any {
	switch f.Type {
	case "FirstKeyOnlyFilter", "KeyOnlyFilter", "NullComparator":
		return nil
	case "PrefixFilter", "ColumnPrefixFilter", "InclusiveStopFilter", "BinaryComparator", "BinaryPrefixComparator":
		return []any{b.bytes(b.need(f, "value", f.Value))}
	case "BitComparator":
		return []any{b.bytes(b.need(f, "value", f.Value)), f.Op}
	case "RegexStringComparator", "SubstringComparator":
		return []any{string(*b.need(f, "value", f.Value))}
	case "RowFilter", "FamilyFilter", "QualifierFilter", "ValueFilter":
		return []any{f.Op, b.build(f.Comparator)}
	case "SingleColumnValueFilter", "SingleColumnValueExcludeFilter":
		return []any{b.bytes(b.need(f, "family", f.Family)), b.bytes(f.Qualifier), f.Op, b.build(f.Comparator), f.IfMissing.truthOr(false), f.LatestVersion.truthOr(true)}
	case "DependentColumnFilter":
		return []any{b.bytes(b.need(f, "family", f.Family)), b.bytes(f.Qualifier), f.DropDependentColumn.truthOr(false), f.Op, b.build(f.Comparator)}
	case "ColumnRangeFilter":
		return []any{b.bytes(f.MinColumn), f.MinColumnInclusive.truthOr(false), b.bytes(f.MaxColumn), f.MaxColumnInclusive.truthOr(false)}
	case "ColumnCountGetFilter":
		return []any{number(f.Limit)}
	case "ColumnPaginationFilter":
		return []any{number(f.Limit), f.Offset.Or(0)}
	case "PageFilter":
		var size Number
		b.fail(size.UnmarshalText([]byte(*b.need(f, "value", f.Value))))
		return []any{size.value}
	case "RandomRowFilter":
		chance, err := strconv.ParseFloat(string(f.Chance), 32)
		b.fail(err)
		return []any{chance}
	}
	return b.listArguments(f)
}

func (b *filterBuilder) listArguments(f *jsonFilter) []any {
	switch f.Type {
	case "FilterList":
		return []any{f.Op, list(f.Filters, b.build)}
	case "SkipFilter", "WhileMatchFilter":
		return list(f.Filters[:min(1, len(f.Filters))], b.build)
	case "MultipleColumnPrefixFilter":
		return []any{list(f.Prefixes, b.bytes)}
	case "TimestampsFilter":
		return []any{list(f.Timestamps, number)}
	case "MultiRowRangeFilter":
		return []any{list(f.Ranges, func(r jsonRange) any {
			return b.construct("RowRange", r.Start, r.IncludeStart.truthOr(true), r.Stop, r.IncludeStop.truthOr(false))
		})}
	case "FuzzyRowFilter":
		return []any{list(f.FuzzyKeys, func(k jsonFuzzyKey) any { return b.construct("Pair", k.Key, k.Mask) })}
	}
	b.fail(fmt.Errorf("a JSON filter cannot have the type %.100q", f.Type))
	return nil
}

func (b *filterBuilder) need(f *jsonFilter, member string, value *scalar) *scalar {
	if value == nil {
		b.fail(fmt.Errorf("a %s needs a %s", f.Type, member))
		return new(scalar)
	}
	return value
}

func (b *filterBuilder) bytes(text *scalar) any {
	if text == nil {
		return nil
	}
	decoded, err := decodeBase64(base64.RawStdEncoding, string(*text))
	b.fail(err)
	return decoded
}

func number(n Number) any {
	if !n.given {
		return nil
	}
	return n.value
}

func list[T, U any](items []T, convert func(T) U) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// ParseFilter reads the filter language from whichever of two query parameters is given. Neither is no filter.
func ParseFilter(plain, inBase64 string) (op.Filter, error) {
	text, err := decodeBase64(base64.RawURLEncoding, inBase64)
	if inBase64 == "" {
		text = []byte(plain)
	}
	if err != nil || len(text) == 0 {
		return op.Filter{}, err
	}
	return filter.Parse(text)
}

// WithPrefix returns a filter that also keeps only the rows with a prefix.
func WithPrefix(given op.Filter, prefix string) (op.Filter, error) {
	object, err := filter.Construct("PrefixFilter", prefix)
	if err != nil {
		return given, err
	}
	added, err := object.Filter()
	if err != nil || given.Name == nil {
		return added, err
	}
	both := &filterpb.FilterList{Join: filterpb.FilterList_MUST_PASS_ALL.Enum()}
	for _, f := range []op.Filter{given, added} {
		both.Filters = append(both.Filters, &filterpb.Named{Name: new(string(f.Name)), Message: f.Message})
	}
	message, err := proto.Marshal(both)
	return op.Filter{Name: []byte("org.apache.hadoop.hbase.filter.FilterList"), Message: message}, err
}

// Equals returns the condition that a column has a value. An empty value also stands for none.
func Equals(row, family, qualifier, value []byte) (op.Condition, error) {
	condition := op.Condition{Row: row, Family: family, Qualifier: qualifier, Compare: op.Equal, Time: op.AllTime}
	comparator, err := filter.Construct("BinaryComparator", value)
	if err == nil {
		condition.Comparator, err = comparator.Comparator()
	}
	return condition, err
}
