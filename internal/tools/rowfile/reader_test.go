package rowfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/minkedb/minke/internal/schema"
)

func tableWith(families ...string) *schema.Table {
	var descriptors []*schema.Family
	for _, name := range families {
		descriptors = append(descriptors, schema.NewFamily(name, nil, nil))
	}
	return schema.NewTable(schema.ParseTableName("t"), nil, nil, descriptors...)
}

// transcript lists what a file gives: cells as row/family:qualifier=value, and errors.
func transcript(name, text string, options ReadOptions) string {
	r, err := NewReader(iotest.OneByteReader(strings.NewReader(text)), name, tableWith("f", "g"), options)
	var out []string
	for err == nil {
		cells, failure := r.Next()
		if bad, ok := errors.AsType[*BadLine](failure); ok {
			out = append(out, fmt.Sprintf("[bad %d: %v]", bad.Line, bad.Cause))
		} else {
			err = failure
		}
		for c := range cells.All() {
			item := fmt.Sprintf("%s/%s:%s=%s", c.Row(), c.Family(), c.Qualifier(), c.Value())
			if c.Timestamp() != 0 {
				item += fmt.Sprint("@", c.Timestamp())
			}
			if ttl, ok := c.Tags().TTL(); ok {
				item += fmt.Sprint(" ttl ", ttl)
			}
			out = append(out, item)
		}
	}
	if errors.Is(err, io.EOF) {
		out = append(out, r.Notes...)
	} else {
		out = append(out, fmt.Sprintf("[stop: %v]", err))
	}
	return strings.Join(out, " ")
}

func list(columns string) ReadOptions { return ReadOptions{Columns: strings.Split(columns, ",")} }

func TestSpellingsOfOneTable(t *testing.T) {
	const want = "r1/f:name=Zoë r1/f:age=31 r2/f:name=Al r2/f:age=7"
	listed, named := list("HBASE_ROW_KEY, f:name, f:age"), ReadOptions{Family: "f"}
	for _, c := range []struct {
		name, text string
		options    ReadOptions
	}{
		{"plain", "r1\tZoë\t31\nr2\tAl\t7\n", listed},
		{"commas in a pipe", "r1,Zoë,31\nr2,\"Al\",7", listed},
		{"header.tsv", "ID\tName \tf:age\nr1\tZoë\t31\nr2\tAl\t7\n", listed},
		{"other header.tsv", "a\tb\tc\nr1\tZoë\t31\nr2\tAl\t7\n", ReadOptions{Columns: listed.Columns, Header: new(true)}},
		{"quoted.tsv", "\"id\"\t\"name\"\t\"age\"\n\"r1\"\t\"Zoë\"\t31\nr2\tAl\t7\n", named},
		{"families.csv", "user,f:name,f:age\nr1,Zoë,31\nr2,Al,7\n", ReadOptions{}},
		{"excel.CSV", "\uFEFFsep=;\r\nname;ID;age;\r\nZoë;r1;31;\r\n;;;\r\nAl;r2;7;\r\n\r\n", named},
		{"semicolons.csv", "id;name;age\nr1;Zoë;31\n   \nr2;Al;7\n", named},
		{"mac.csv", "id,name,age\rr1,Zoë,31\rr2,Al,7\r", named},
		{"typed.csv", "id, name, age\nr1, \"Zoë\", 31\nr2, Al, 7\n", named},
		{"joined.csv", "id,name,age\nr1,Zoë,31\nid,name,age\nr2,Al,7\n", named},
		{"trailing.csv", "r1,Zoë,31,\nr2,Al,7,\n", listed},
		{"title.csv", "People\n\nwho,name,age\nr1,Zoë,31\nr2,Al,7\n", ReadOptions{Family: "f", Key: "who", SkipLines: 1}},
		{"latin.csv", "r1,Zo\xeb,31\nr2,Al,7\n", ReadOptions{Columns: listed.Columns, Encoding: "windows-1252"}},
		{"utf16.txt", "\xff\xfer\x001\x00\t\x00Z\x00o\x00\xeb\x00\t\x003\x001\x00\n\x00r\x002\x00\t\x00A\x00l\x00\t\x007\x00", listed},
		{"flat", `{"name":"Zo\u00eb","id":"r1","age":31}` + "\r\n\n" + `{"id":"r2","name":"Al","f:age":"7","x":null}`, named},
		{"exact.jsonl", `{"cells":[{"column":"f:name","value":"Zoë"},{"value":31,"column":"f:age"}],"row":"r1"}` + "\n" +
			`{"row_base64":"cjI=","cells":[{"column":"f:name","value_base64":"QWw="},{"column":"f:age","value":"7"}]}`, ReadOptions{}},
	} {
		if got := transcript(c.name, c.text, c.options); got != want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, want)
		}
	}
}

func TestFieldsAndFaults(t *testing.T) {
	two := list("HBASE_ROW_KEY,f:a,g:b")
	for _, c := range []struct {
		name, text string
		options    ReadOptions
		want       string // a part of the transcript
	}{
		{"a.csv", "r1,\"x,\"\"y\"\"\r\nz\",5\" disk\nr2,1\n", two, "r1/f:a=x,\"y\"\r\nz r1/g:b=5\" disk [bad 3: 2 fields where 3"},
		{"a.tsv", "r1\t\"x\t\nr2\t y \n", two, "r1/f:a=\"x r1/g:b= r2/f:a= y  a.tsv, line 2: this is the first line with fewer"},
		{"a.tsv", "r1\t\t2\n", ReadOptions{Columns: two.Columns, SkipEmpty: true}, "r1/g:b=2"},
		{"a.tsv", "x\tr1\t9\t60\ty\n", list("-,HBASE_ROW_KEY,HBASE_TS_KEY,HBASE_CELL_TTL,f"), "r1/f:=y@9 ttl 60"},
		{"a.csv", "r1,'=1+1,'tis\n", two, "r1/f:a==1+1 r1/g:b='tis"},
		{"a.jsonl", `{"row":7,"f:a":{"b": [1]},"HBASE_TS_KEY":5}`, ReadOptions{}, `7/f:a={"b": [1]}@5`},

		{"a.csv", "r1,1,2\nr2,Smith, J,\nr3,1,2\n", two, "[bad 2: 4 fields where 3 are expected; a value with ',' in it must be in quotes] r3/"},
		{"a.csv", "r1,\"open,2\nr2,1,2\n", two, "[bad 1: a quoted field is never closed] r2/"},
		{"a.csv", "r1,\"a\"b,2\n", two, "[bad 1: a quoted field goes on after"},
		{"a.csv", "r1, \"a,b\",2\n", two, "[bad 1: a field has spaces before"},
		{"a.tsv", "r1\t1\n\t1\t2\nr3 1 2\n", two, "[bad 2: the row key is missing or empty] [bad 3: there is no separator"},
		{"a.tsv", strings.Repeat("k", 32768) + "\t1\n", two, "[bad 1: the row key has 32768 bytes"},
		{"a.tsv", "r1\t\xff\n", two, "[bad 1: the text is not UTF-8"},
		{"a.tsv", "r1\tsoon\tx\n", list("HBASE_ROW_KEY,HBASE_TS_KEY,f:a"), `[bad 1: the timestamp "soon"`},
		{"a.csv", "id,f:a,\nr1,1,x\n", ReadOptions{}, `[bad 2: the value "x" is in a column without a name`},
		{"a.jsonl", "{\"row\":\"r\",\"h:a\":1}\n{\"row\":\"r\",\"f:a\":NaN}", ReadOptions{}, `no column family "h"; it has "f", "g"] [bad 2: not valid JSON at byte 18`},
		{"a.jsonl", `{"row":"r","f:a":1,"f:a":2}`, ReadOptions{}, "[bad 1: not valid JSON"},
		{"a.jsonl", `{"row":"r","f:a":1},`, ReadOptions{}, "[bad 1: something follows"},
		{"a.json", "[\n{\"row\":", ReadOptions{}, "converts it] [bad 2: the JSON object does not end"},
		{"a.jsonl", `{"row":"r","cells":[{"column":"f:a","value":"x","type":"Delete"}]}`, ReadOptions{}, `[bad 1: a cell has "type"`},

		{"a.csv", "b,x,id,a\n1,2,r1,3\n", two, `r1/g:b=1 r1/f:a=3 a.csv, line 1: the order of the columns is taken from the header; "x" is not`},
		{"a.csv", "r1,1,2\nTotal,1,2\n\n", two, "Total/g:b=2 a.csv, line 2: the last row looks like"},
		{"a.csv", "id,a,c\nr1,1,2\n", two, "[stop: a.csv, line 1: the line looks like a header"},
		{"a.csv", "Sales 2024,,\nr1,1,2\n", two, "[stop: a.csv, line 1: the line has no values"},
		{"a.csv", "id,row,f:seat\n", ReadOptions{}, `each of "id", "row" could be the row key`},
		{"a.csv", "Who,,What\nid,a,b\n", two, "[stop: a.csv, line 2: the column names are here"},
		{"a.csv", "r1,1,2\n", ReadOptions{}, "give --columns if there is none"},
		{"a.csv", "id,a\n", ReadOptions{}, `[stop: a.csv, line 1: the column "a" has no family`},
		{"a.csv", "id,a,f:a\n", ReadOptions{Family: "f"}, `"f:a" is named twice`},
		{"a.csv", "", list("HBASE_ROW_KEY,h:a"), `[stop: --columns: table t has no column family "h"`},
		{"a.csv", "", list("f:a,f:b"), "[stop: --columns must have HBASE_ROW_KEY"},
	} {
		if got := transcript(c.name, c.text, c.options); !strings.Contains(got, c.want) {
			t.Errorf("%.80q:\n got %.300s\nwant %s", c.text, got, c.want)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add("id,f:a\nr,\"x\"\"\n\"\n", false)
	f.Add("r\t1\t2\r\n", true)
	f.Add(`{"row":"r","cells":[{"column":"f:a","timestamp":1,"value_base64":"AA=="}]}`, false)
	f.Fuzz(func(t *testing.T, text string, listed bool) {
		options := ReadOptions{Dialect: Dialect{Escaped: true}}
		if listed {
			options.Columns = []string{"f:a", RowKey, "g:b"}
		}
		r, err := NewReader(strings.NewReader(text), "input", tableWith("f", "g"), options)
		for err == nil {
			cells, failure := r.Next()
			if _, bad := errors.AsType[*BadLine](failure); !bad {
				err = failure
			}
			for c := range cells.All() {
				if c.Validate() != nil || len(c.Row()) == 0 {
					t.Fatalf("bad cell %q", []byte(c))
				}
			}
		}
	})
}
