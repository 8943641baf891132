package shell

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// setting turns what was typed for a key into the text that a descriptor stores.
type setting func(key string, v ruby.Value) string

// settings has space-separated keys.
type settings map[string]setting

func takeSettings(o options, known settings, into schema.Attributes) {
	for keys, read := range known {
		for key := range strings.FieldsSeq(keys) {
			if v := o.take(key); v != nil {
				into[key] = read(key, v)
			}
		}
	}
}

func familySettings() settings {
	return settings{
		`BLOCKCACHE IN_MEMORY CACHE_DATA_ON_WRITE CACHE_INDEX_ON_WRITE CACHE_BLOOMS_ON_WRITE EVICT_BLOCKS_ON_CLOSE
			PREFETCH_BLOCKS_ON_OPEN COMPRESS_TAGS IS_MOB NEW_VERSION_BEHAVIOR`: flagSetting,
		"MIN_VERSIONS REPLICATION_SCOPE DFS_REPLICATION": numberSetting,
		"COMPRESSION COMPRESSION_COMPACT COMPRESSION_COMPACT_MAJOR COMPRESSION_COMPACT_MINOR": oneOf(
			"NONE GZ SNAPPY LZ4 ZSTD LZO BZIP2 LZMA BROTLI"),
		"BLOCKSIZE MOB_THRESHOLD":      sizeSetting,
		"TTL":                          durationSetting,
		"BLOOMFILTER":                  oneOf("NONE ROW ROWCOL ROWPREFIX_FIXED_LENGTH"),
		"DATA_BLOCK_ENCODING":          oneOf("NONE PREFIX DIFF FAST_DIFF ROW_INDEX_V1"),
		"INDEX_BLOCK_ENCODING":         oneOf("NONE PREFIX_TREE"),
		"KEEP_DELETED_CELLS":           oneOf("FALSE TRUE TTL"),
		"IN_MEMORY_COMPACTION":         oneOf("NONE BASIC EAGER ADAPTIVE"),
		"MOB_COMPACT_PARTITION_POLICY": oneOf("DAILY WEEKLY MONTHLY"),
		"STORAGE_POLICY ENCRYPTION":    func(_ string, v ruby.Value) string { return strings.ToUpper(ruby.ToS(v)) },
		"ENCRYPTION_KEY": func(string, ruby.Value) string {
			fail("ENCRYPTION_KEY is not supported: this shell has no key store with which to wrap it")
			return ""
		},
		"VERSIONS": func(key string, v ruby.Value) string {
			if number(key, v) < 1 {
				fail("Maximum versions must be positive")
			}
			return numberSetting(key, v)
		},
	}
}

func tableSettings() settings {
	return settings{
		"READONLY COMPACTION_ENABLED SPLIT_ENABLED MERGE_ENABLED NORMALIZATION_ENABLED REGION_MEMSTORE_REPLICATION":                 flagSetting,
		"PRIORITY REGION_REPLICATION NORMALIZER_TARGET_REGION_COUNT NORMALIZER_TARGET_REGION_SIZE NORMALIZER_TARGET_REGION_SIZE_MB": numberSetting,

		"MAX_FILESIZE MEMSTORE_FLUSHSIZE": sizeSetting,
		"DURABILITY":                      oneOf("USE_DEFAULT SKIP_WAL ASYNC_WAL SYNC_WAL FSYNC_WAL"),
		"OWNER FLUSH_POLICY SPLIT_POLICY": func(_ string, v ruby.Value) string { return ruby.ToS(v) },
	}
}

func flagSetting(key string, v ruby.Value) string { return strconv.FormatBool(flag(key, v)) }

func numberSetting(key string, v ruby.Value) string {
	n := number(key, v)
	if n > math.MaxInt32 || n < math.MinInt32 {
		fail("%s must be at most %d", key, math.MaxInt32)
	}
	return strconv.FormatInt(n, 10)
}

func oneOf(names string) setting {
	return func(key string, v ruby.Value) string { return choice(key, v, names) }
}

// forever is the TTL, in seconds, of cells that do not expire.
const forever = math.MaxInt32

type unit struct {
	name string
	size int64
}

var (
	timeUnits = []unit{{"DAY", 86400}, {"HOUR", 3600}, {"MINUTE", 60}, {"SECOND", 1}}
	sizeUnits = []unit{{"T", 1 << 40}, {"G", 1 << 30}, {"M", 1 << 20}, {"K", 1 << 10}, {"", 1}}
)

func durationSetting(key string, v ruby.Value) string {
	if strings.EqualFold(ruby.ToS(v), "FOREVER") {
		return strconv.Itoa(forever)
	}
	return numberSetting(key, measure(key, v, timeUnits, "S", "86400, '1 DAY 12 HOURS' or 'FOREVER'"))
}

func sizeSetting(key string, v ruby.Value) string {
	return strconv.FormatInt(measure(key, v, sizeUnits, "B", "1048576 or '1MB'"), 10)
}

// measure reads a number, a sum such as '1 DAY 2 HOURS', or both as describe shows them: '90 SECONDS (1 MINUTE 30 SECONDS)'.
func measure(key string, v ruby.Value, units []unit, suffix, example string) int64 {
	text, quoted := v.(*ruby.String)
	if !quoted {
		return ruby.ToInt(v)
	}
	if n, err := strconv.ParseInt(text.Text(), 10, 64); err == nil {
		return n
	}
	pattern := `(?i)^\s*`
	for _, u := range units {
		pattern += `(?:(\d{1,13})\s*` + u.name + suffix + `?\s*)?`
	}
	sum := func(part string) (total int64) {
		amounts := regexp.MustCompile(pattern + `$`).FindStringSubmatch(part)
		for i, u := range units {
			if amounts == nil || strings.TrimSpace(part) == "" {
				fail("%s must be like %s, not %.60s", key, example, ruby.Inspect(v))
			}
			amount, _ := strconv.ParseInt(amounts[i+1], 10, 64) // An absent one is zero.
			if amount > math.MaxInt64/8/u.size {
				fail("%s is too large", key)
			}
			total += amount * u.size
		}
		return total
	}
	first, second, both := strings.Cut(strings.TrimSuffix(text.Text(), ")"), "(")
	if both && sum(first) != sum(second) {
		fail("the two forms of %s in %s differ", key, ruby.Inspect(v))
	}
	return sum(first)
}
