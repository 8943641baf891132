package thrift_test

import (
	"strings"
	"testing"
)

func TestTablesOfOne(t *testing.T) {
	f := start(t)
	c := f.dial(f.addressOne, dialect{})
	c.expect(done, "createTable", "u", list{fields{1: "f:", 3: "gz", 9: -1}})
	c.expect("{0:[f:={1:f: 2:3 3:GZ 4:false 5:NONE 6:0 7:0 8:false 9:2147483647}]}", "getColumnDescriptors", "u")
	c.expect(done, "majorCompact", "u")
	c.expect(ioError+"TableNotFoundException", "compact", "absent")
	c.expect(ioError+"TableNotDisabledException", "deleteTable", "u")
	c.expect(done, "disableTable", "u")
	c.expect("{0:[t=true u=false]}", "getTableNamesWithIsTableEnabled")
	c.expect(done, "deleteTable", "u")
	c.expect("{0:[]}", "getTableRegions", "u")
}

func TestSchemaOfTwo(t *testing.T) {
	f := start(t)
	c, name := f.dial(f.addressTwo, dialect{}), fields{1: "n", 2: "u"}
	c.expect(done, "createNamespace", fields{1: "n"})
	c.expect("{0:[{1:default} {1:hbase} {1:n}]}", "listNamespaceDescriptors")
	c.expect(done, "createTable", fields{1: name, 2: list{fields{1: "f"}}, 4: 2}, list{"m"})
	c.expect("{0:[{1:n 2:u}]}", "getTableNamesByPattern", "n:.*", false)
	c.expect("{0:[{1:n 2:u}]}", "getTableNamesByNamespace", "n")
	c.expect("{0:true}", "isTableAvailableWithSplit", name, list{"m"})
	c.expect("{0:false}", "isTableAvailableWithSplit", name, list{"x"})
	c.expect(done, "addColumnFamily", name, fields{1: "g"})
	c.expect(done, "modifyColumnFamily", name, fields{1: "g", 6: 1, 10: 4})
	c.expect(done, "deleteColumnFamily", name, "f")
	described := c.call("getTableDescriptorsByNamespace", "n")
	for _, want := range []string{"2:[{1:g ", "COMPRESSION=GZ", " 6:1 ", " 10:4 ", "DURABILITY=ASYNC_WAL"} {
		if !strings.Contains(described, want) {
			t.Errorf("%q is not in %s", want, described)
		}
	}
	c.expect(done, "disableTable", name)
	c.expect("{0:true}", "isTableDisabled", name)
	c.expect(done, "truncateTable", name, true)
	c.expect("{0:{1:{1:node 2:16020 ", "getRegionLocation", "n:u", "x")
	c.expect(ioError+"constraint.ConstraintException", "deleteNamespace", "n")
	c.expect("{0:[]}", "getSlowLogResponses", list{fields{1: "node", 2: 16020}})
}

func TestDeleteTypesOfTwo(t *testing.T) {
	f := start(t)
	c := f.dial(f.addressTwo, dialect{})
	const columns, family, familyVersion = 1, 2, 3
	remove := func(kind int, timestamp int64) fields {
		return fields{1: "r", 2: list{fields{1: "f", 3: timestamp}}, 4: kind}
	}
	c.expect(done, "put", "t", putOfTwo("r", "v"))
	c.expect("{0:[]}", "deleteMultiple", "t", list{remove(columns, 9), remove(family, 4), remove(familyVersion, 6)})
	c.expect("{0:true}", "exists", "t", fields{1: "r"})
	c.expect("{0:true}", "checkAndDelete", "t", "r", "f", "a", "v", remove(familyVersion, 5))
	c.expect("{0:false}", "exists", "t", fields{1: "r"})
}
