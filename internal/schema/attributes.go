package schema

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Lookup returns the value of a key among the table's attributes and configuration.
func (t *Table) Lookup(key string) string { return cmp.Or(t.Configuration[key], t.Attributes[key]) }

// reader turns attributes into settings. A value that it cannot read gives the default, and is remembered.
type reader struct {
	// layers are searched in order. An empty value counts as absent.
	layers []Attributes
	err    error
}

// text returns the value of the first of the keys that is set, and that key.
func (r *reader) text(keys ...string) (value, key string) {
	for _, key := range keys {
		for _, layer := range r.layers {
			if value := strings.TrimSpace(layer[key]); value != "" {
				return value, key
			}
		}
	}
	return "", ""
}

func (r *reader) fail(key, value, want string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s is %q, and must be %s", key, value, want)
	}
}

// flag reads a boolean as Java does: anything but "true" is false.
func (r *reader) flag(otherwise bool, keys ...string) bool {
	if value, _ := r.text(keys...); value != "" {
		return strings.EqualFold(value, "true")
	}
	return otherwise
}

func (r *reader) number(bits int, otherwise int64, keys ...string) int64 {
	value, key := r.text(keys...)
	if value == "" {
		return otherwise
	}
	n, err := strconv.ParseInt(value, 10, bits)
	if err != nil {
		r.fail(key, value, fmt.Sprintf("a whole number of at most %d bits", bits))
		return otherwise
	}
	return n
}

func (r *reader) int(otherwise int, keys ...string) int {
	return int(r.number(32, int64(otherwise), keys...))
}

// choice reads one of the names, in any case, and returns its index. Empty names fill the gaps in a numbering.
func choice[T ~uint8](r *reader, names []string, otherwise T, key string) T {
	value, _ := r.text(key)
	if value == "" {
		return otherwise
	}
	for i, name := range names {
		if strings.EqualFold(name, value) {
			return T(i)
		}
	}
	r.fail(key, value, "one of "+strings.Join(strings.Fields(strings.Join(names, " ")), ", "))
	return otherwise
}

// HBase's names for the values of each setting, by number.
var (
	keepDeletedNames = []string{"FALSE", "TRUE", "TTL"}
	bloomNames       = []string{"NONE", "ROW", "ROWCOL", "ROWPREFIX_FIXED_LENGTH"}
	compressionNames = []string{"LZO", "GZ", "NONE", "SNAPPY", "LZ4", "BZIP2", "ZSTD", "LZMA", "BROTLI"}
	encodingNames    = []string{Unencoded: "NONE", Prefix: "PREFIX", Diff: "DIFF", FastDiff: "FAST_DIFF", RowIndex: "ROW_INDEX_V1"}
	durabilityNames  = []string{"USE_DEFAULT", "SKIP_WAL", "ASYNC_WAL", "SYNC_WAL", "FSYNC_WAL"}
)

func nameOf[T ~uint8](names []string, value T) string {
	if int(value) < len(names) && names[value] != "" {
		return names[value]
	}
	return strconv.Itoa(int(value))
}

// String returns the value's name in a descriptor.
func (k KeepDeleted) String() string { return nameOf(keepDeletedNames, k) }

// String returns the value's name in a descriptor.
func (b Bloom) String() string { return nameOf(bloomNames, b) }

// String returns the value's name in a descriptor.
func (c Compression) String() string { return nameOf(compressionNames, c) }

// String returns the value's name in a descriptor.
func (e Encoding) String() string { return nameOf(encodingNames, e) }
