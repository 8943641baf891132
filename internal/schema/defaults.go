package schema

import (
	"maps"
	"math"
	"strconv"
)

// FamilyDefaults returns the attributes that HBase spells out in every family's descriptor.
func FamilyDefaults() Attributes {
	return Attributes{
		"VERSIONS": "1", "MIN_VERSIONS": "0", "TTL": strconv.Itoa(math.MaxInt32), "KEEP_DELETED_CELLS": "FALSE", "REPLICATION_SCOPE": "0",
		"DATA_BLOCK_ENCODING": "NONE", "INDEX_BLOCK_ENCODING": "NONE", "COMPRESSION": "NONE", "BLOOMFILTER": "ROW",
		"IN_MEMORY": "false", "BLOCKCACHE": "true", "BLOCKSIZE": strconv.Itoa(DefaultBlockSize),
	}
}

// WithDefaults returns the table with the defaults that its families leave out, as HBase's master stores it.
// An older client reads them back, and its shell's describe depends on their number for its order.
func (t *Table) WithDefaults() *Table {
	var families []*Family
	for _, family := range t.Families {
		complete := *family
		complete.Attributes = FamilyDefaults()
		maps.Copy(complete.Attributes, family.Attributes)
		families = append(families, &complete)
	}
	return t.WithFamilies(families...)
}
