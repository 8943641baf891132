package selection

import (
	"fmt"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/schema"
)

func TestScans(t *testing.T) {
	table := schema.NewTable(schema.ParseTableName("t"), nil, nil, schema.NewFamily("f", nil, nil), schema.NewFamily("g", nil, nil))
	for _, c := range []struct {
		Selection
		want string
	}{
		{Selection{Ranges: `x,;a,c;b,d;y,z;\x2C,0;`}, "[,-0] [a-d] [x-] "},
		{Selection{Ranges: "a"}, "is not START,STOP"},
		{Selection{Ranges: "b,a"}, "stops before it starts"},
		{Selection{StartTime: "1970-01-02", EndTime: "1970-01-02T01:00:01+01:00"}, "[-] {86400000 86401000}"},
		{Selection{StartTime: "5", EndTime: "4"}, "before the start"},
		{Selection{StartTime: "01/02/2024"}, "is not a time"},
		{Selection{Columns: []string{"f", "g:a", "f:b", "g:c"}}, "[{f []} {g [a c]}]"},
		{Selection{Columns: []string{"h:a"}}, `no column family "h"`},
	} {
		scans, err := c.Scans(table)
		got := fmt.Sprint(err)
		for _, scan := range scans {
			got += fmt.Sprintf("[%s-%s] ", scan.Start, scan.Stop)
		}
		if err == nil {
			got += fmt.Sprintf("%v %s", scans[0].Time, scans[0].Columns)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s, want %s", c.Selection, got, c.want)
		}
	}
}
