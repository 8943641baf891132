package model

import (
	"reflect"
	"testing"

	"github.com/minkedb/minke/internal/filter"
)

func TestJSONFiltersEqualThoseOfTheLanguage(t *testing.T) {
	const (
		comparison = `"op": "LESS", "comparator": {"type": "BinaryPrefixComparator", "value": "Yg=="}`
		column     = `"family": "Zg", "qualifier": "cQ==", `
	)
	for language, members := range map[string]string{
		"PageFilter(3)":                            `"PageFilter", "value": 3`,
		"ColumnCountGetFilter(2)":                  `"ColumnCountGetFilter", "limit": "2"`,
		"ColumnPaginationFilter(2, 1)":             `"ColumnPaginationFilter", "limit": 2, "offset": 1`,
		"ColumnRangeFilter('a', true, 'b', false)": `"ColumnRangeFilter", "minColumn": "YQ==", "minColumnInclusive": true, "maxColumn": "Yg=="`,
		"MultipleColumnPrefixFilter('a', 'b')":     `"MultipleColumnPrefixFilter", "prefixes": ["YQ==", "Yg=="]`,
		"TimestampsFilter(1, 2)":                   `"TimestampsFilter", "timestamps": [1, 2]`,
		"SKIP ValueFilter(<, 'binaryprefix:b')":    `"SkipFilter", "filters": [{"type": "ValueFilter", ` + comparison + `}]`,

		"DependentColumnFilter('f', 'q', true, <, 'binaryprefix:b')":          `"DependentColumnFilter", "dropDependentColumn": true, ` + column + comparison,
		"SingleColumnValueFilter('f', 'q', <, 'binaryprefix:b', true, false)": `"SingleColumnValueFilter", "ifMissing": true, "latestVersion": false, ` + column + comparison,
	} {
		want, _ := filter.Parse([]byte(language))
		if got, err := ReadFilter([]byte(`{"type": ` + members + `}`)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v; want %q", language, got, err, want)
		}
	}
}
