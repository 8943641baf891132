package schema

import (
	"strings"
	"testing"
	"time"
)

var testName = ParseTableName("t")

func TestSettingsComeFromAttributes(t *testing.T) {
	table := NewTable(testName,
		Attributes{"READONLY": "TRUE", "DURABILITY": "async_wal", "hbase.hstore.compactionThreshold": "7", "hbase.hregion.majorcompaction": "0"},
		Attributes{"hbase.hregion.max.filesize": "4194304"},
		NewFamily("b", Attributes{"VERSIONS": "3", "TTL": "2", "COMPRESSION": "snappy", "DATA_BLOCK_ENCODING": "Row_Index_V1"},
			Attributes{"hbase.hstore.compaction.min": "1", "hbase.hregion.majorcompaction": "1500"}),
		NewFamily("a", nil, nil))
	if err := table.Check(); err != nil {
		t.Fatal(err)
	}
	if !table.ReadOnly || table.Durability != 2 || table.MaxFileSize != 4<<20 || table.MaxCellSize != DefaultMaxCellSize || !table.SplitEnabled {
		t.Errorf("table settings: %+v", table)
	}
	a, b := table.Families[0], table.Families[1]
	if a.MaxVersions != 1 || a.TTLMillis != Forever || a.Compression != Uncompressed || a.Bloom != BloomRow || a.MinFilesToCompact != 7 || a.MajorInterval >= 0 {
		t.Errorf("a has not the defaults and the table's configuration: %+v", a)
	}
	if b.MaxVersions != 3 || b.TTLMillis != 2000 || b.Compression != Snappy || b.Encoding != RowIndex || b.MinFilesToCompact != 2 || b.MajorInterval != 1500*time.Millisecond {
		t.Errorf("b has not its own settings: %+v", b)
	}
}

func TestCheckNamesTheCause(t *testing.T) {
	const endpoint = "|org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint|1073741823|"
	for _, c := range []struct {
		table, family Attributes
		cause         string
	}{
		{nil, Attributes{"VERSIONS": "many"}, "VERSIONS"},
		{nil, Attributes{"VERSIONS": "0"}, "VERSIONS"},
		{nil, Attributes{"MIN_VERSIONS": "2"}, "MIN_VERSIONS"},
		{nil, Attributes{"TTL": "0"}, "TTL"},
		{nil, Attributes{"BLOCKSIZE": "100"}, "BLOCKSIZE"},
		{Attributes{sanityChecksKey: "false"}, Attributes{"BLOCKSIZE": "100"}, ""},
		{Attributes{sanityChecksKey: "false"}, Attributes{"COMPRESSION": "LZO"}, "LZO"},
		{nil, Attributes{"BLOOMFILTER": "ROWPREFIX_FIXED_LENGTH"}, "prefix_length"},
		{nil, Attributes{"ENCRYPTION": "AES"}, "ENCRYPTION"},
		{nil, Attributes{"note": strings.Repeat("x", maxAttributeBytes)}, "limit"},
		{Attributes{"hbase.hstore.datatiering.type": "TIME_RANGE"}, nil, "DateTieredStoreEngine"},
		{Attributes{"MAX_FILESIZE": "1024"}, nil, "MAX_FILESIZE"},
		{Attributes{"MEMSTORE_FLUSHSIZE": "1024"}, nil, "MEMSTORE_FLUSHSIZE"},
		{Attributes{"SPLIT_POLICY": "com.example.Policy"}, nil, "com.example.Policy"},
		{Attributes{"REGION_REPLICATION": "2"}, nil, "replicas"},
		{Attributes{"coprocessor$1": "|com.example.Observer|1|"}, nil, "com.example.Observer"},
		{Attributes{"coprocessor$1": endpoint}, nil, ""},
	} {
		err := NewTable(testName, c.table, nil, NewFamily("f", c.family, nil)).Check()
		if (err == nil) != (c.cause == "") || err != nil && !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.60v %.60v: got %v, want the cause %q", c.table, c.family, err, c.cause)
		}
	}
}

func TestLegalNames(t *testing.T) {
	for name, legal := range map[string]bool{
		"t": true, "ns_1:a-b.c": true, "表:数据": true, "": false, "-t": false, ".t": false, "a b": false, "a,b": false, "a/b": false,
		"n-s:t": false, "a:b:c": false, "zookeeper": false, "\xff": false, strings.Repeat("t", MaxNameLength+1): false,
	} {
		if err := ParseTableName(name).Check(); (err == nil) != legal {
			t.Errorf("table %q: %v", name, err)
		}
	}
	for name, legal := range map[string]bool{"f": true, "a b\xff": true, "": false, "..": false, "a:b": false, "a/b": false, "a\x00": false} {
		if err := CheckFamilyName([]byte(name)); (err == nil) != legal {
			t.Errorf("family %q: %v", name, err)
		}
	}
}

func TestSplitPointKeepsPrefixesTogether(t *testing.T) {
	const policy, restriction = "org.apache.hadoop.hbase.regionserver.", "hbase.regionserver.region.split_restriction."
	for want, attributes := range map[string]Attributes{
		"abc_d": nil,
		"ab":    {"SPLIT_POLICY": policy + "KeyPrefixRegionSplitPolicy", "KeyPrefixRegionSplitPolicy.prefix_length": "2"},
		"abc":   {restriction + "type": "DelimitedKeyPrefix", restriction + "delimiter": "_"},
	} {
		if got := NewTable(testName, attributes, nil).SplitPoint([]byte("abc_d")); string(got) != want {
			t.Errorf("%v: split at %q, want %q", attributes, got, want)
		}
	}
}
