package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestReports(t *testing.T) {
	for _, c := range []struct {
		unit  string
		total int64
		runs  time.Duration
		want  string
	}{
		{"rows", 400, 9 * time.Second, ""},
		{"rows", 400, 11 * time.Second, "load: 20,480 rows, 2,048 rows/s, 25%, 30s left\n"},
		{Bytes, 0, 21 * time.Second, "load: 20 KiB, 2.0 KiB/s\nload: 20 KiB, 1.0 KiB/s\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			m := Start(&out, "load", c.unit, c.total)
			m.Add(20480, 100)
			time.Sleep(c.runs)
			if m.Stop(); out.String() != c.want {
				t.Errorf("got %q, want %q", out.String(), c.want)
			}
		})
	}
}
