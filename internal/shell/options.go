package shell

import (
	"strconv"
	"strings"

	"github.com/minkedb/minke/internal/filter/javaregex"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// optionNames are the constants that stand for their own names.
const optionNames = `ALLOW_PARTIAL_RESULTS ALL_METRICS ATTRIBUTES AUTHORIZATIONS BATCH BLOCKCACHE BLOCKSIZE BLOOMFILTER CACHE CACHE_BLOCKS
	CACHE_BLOOMS_ON_WRITE CACHE_DATA_IN_L1 CACHE_DATA_ON_WRITE CACHE_INDEX_ON_WRITE CLONE_SFT CLUSTER_KEY COLUMN COLUMNS COMPACTION_ENABLED
	COMPRESSION COMPRESSION_COMPACT COMPRESSION_COMPACT_MAJOR COMPRESSION_COMPACT_MINOR COMPRESS_TAGS CONFIG CONFIGURATION CONSISTENCY
	COPROCESSOR CLASSNAME DATA DATA_BLOCK_ENCODING DEFERRED_LOG_FLUSH DFS_REPLICATION DURABILITY ENCODE_ON_DISK ENCRYPTION ENCRYPTION_KEY
	ENDPOINT_CLASSNAME EVICT_BLOCKS_ON_CLOSE FILTER FLUSH_POLICY FOREVER FORMATTER FORMATTER_CLASS INDEX_BLOCK_ENCODING INTERVAL IN_MEMORY
	IN_MEMORY_COMPACTION ISOLATION_LEVEL IS_MOB KEEP_DELETED_CELLS LIMIT LOCALITY_THRESHOLD MAXLENGTH MAX_FILESIZE MAX_RESULT_SIZE
	MEMSTORE_FLUSHSIZE MERGE_ENABLED METADATA METHOD METRICS MIN_VERSIONS MOB_COMPACT_PARTITION_POLICY MOB_THRESHOLD NAME NAMESPACE
	NAMESPACES NEW_VERSION_BEHAVIOR NONE NORMALIZATION_ENABLED NORMALIZER_TARGET_REGION_COUNT NORMALIZER_TARGET_REGION_SIZE
	NORMALIZER_TARGET_REGION_SIZE_MB NUMREGIONS OWNER POLICY PREFETCH_BLOCKS_ON_OPEN PRIORITY RAW READONLY READ_TYPE REGEX REGIONSERVER
	REGION_MEMSTORE_REPLICATION REGION_REPLICATION REGION_REPLICA_ID REOPEN_REGIONS REPLICATION_SCOPE RESTORE_ACL REVERSED ROWPREFIXFILTER
	SERIAL SERVER_NAME SKIP_FLUSH SPLITALGO SPLITS SPLITS_FILE SPLIT_ENABLED SPLIT_POLICY STARTROW STATE STOPROW STORAGE_POLICY TABLE
	TABLE_CFS TABLE_NAME TABLE_NAMES THROTTLE TIMERANGE TIMESTAMP TTL TYPE USER VALUE VERSIONS VISIBILITY`

// options is a copy of a hash argument. Reading a key removes it, so that what is left was not understood.
type options struct{ left *ruby.Hash }

// optionsOf takes a hash, or nil for none.
func optionsOf(v ruby.Value) options {
	if v == nil {
		return options{&ruby.Hash{}}
	}
	return options{ruby.As[*ruby.Hash](v, "options, as in {NAME => 'f'}").Clone()}
}

func (o options) has(key string) bool {
	_, ok := o.left.Get(ruby.NewString(key))
	return ok
}

// take returns nil for a key that is absent.
func (o options) take(key string) ruby.Value {
	v, _ := o.left.Delete(ruby.NewString(key))
	return v
}

func (o options) text(key string) string { return ruby.ToS(o.take(key)) }

func (o options) number(key string, fallback int64) int64 {
	if v := o.take(key); v != nil {
		return number(key, v)
	}
	return fallback
}

func (o options) flag(key string, fallback bool) bool {
	if v := o.take(key); v != nil {
		return flag(key, v)
	}
	return fallback
}

// unread lists the keys that nothing has taken.
func (o options) unread() (keys []string) {
	for key := range o.left.All() {
		keys = append(keys, ruby.ToS(key))
	}
	return keys
}

// warnUnread tells a person about options that did nothing. A script's output stays as HBase's, which passes over them.
func (c *call) warnUnread(o options) {
	for _, key := range o.unread() {
		if c.shell.typed {
			c.out.note("%s is not an option of %s, and was ignored. %s", key, c.Name, ruby.Suggest(key, strings.Fields(optionNames)))
		}
	}
}

// number reads a whole number, which may be quoted.
func number(what string, v ruby.Value) int64 {
	if _, quoted := v.(*ruby.String); !quoted {
		return ruby.ToInt(v)
	}
	n, err := strconv.ParseInt(ruby.ToS(v), 10, 64)
	if err != nil {
		fail("%s must be a whole number, not %.60s", what, ruby.Inspect(v))
	}
	return n
}

// flag reads true or false, which may be quoted.
func flag(what string, v ruby.Value) bool {
	text := strings.ToLower(ruby.ToS(v))
	if text != "true" && text != "false" {
		fail("Expected %s value to be a boolean or the string 'true' or 'false'", what)
	}
	return text == "true"
}

// choice reads one of some space-separated names, in any case.
func choice(what string, v ruby.Value, names string) string {
	for name := range strings.FieldsSeq(names) {
		if strings.EqualFold(name, ruby.ToS(v)) {
			return name
		}
	}
	fail("%s %.60s is not supported. Use one of %s", what, ruby.ToS(v), names)
	return ""
}

// texts returns the strings among values and nested arrays of them.
func texts(values ...ruby.Value) (all []string) {
	for _, v := range ruby.Flatten(values...) {
		if v != nil {
			all = append(all, ruby.As[*ruby.String](v, "a String").Text())
		}
	}
	return all
}

// matcher returns a test of whether a Java regular expression matches anywhere in a name.
func (c *call) matcher(pattern string) func(name string) bool {
	compiled, err := javaregex.Compile(pattern, 0)
	c.check(err)
	matcher, err := compiled.Matcher("UTF-8")
	c.check(err)
	return func(name string) bool {
		found, err := matcher.Find([]byte(name))
		c.check(err)
		return found
	}
}

// wholeMatcher is matcher for a pattern that must cover the whole name.
func (c *call) wholeMatcher(pattern string) func(name string) bool {
	c.matcher(pattern) // Its error quotes the pattern as it was given.
	return c.matcher(`\A(?:` + pattern + `)\z`)
}
