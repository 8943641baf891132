package scan_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/scan"
)

// TestScripts runs testdata/*.txt. A line is a comment (#), a command, or a line of the last command's output (>).
//
//	table FAMILY[:ATTRIBUTE=VALUE,...]...     start afresh
//	write CELL...                             ROW/FAMILY:QUALIFIER@STAMP, then =VALUE[+TTL] or /MARKER
//	atomic CELL...                            the same in one write
//	now MILLIS
//	freeze                                    start a new source
//	flush | minor | major [READ_POINT]        rewrite the newest source, the newest three, or all
//	get ROW OPTION... | scan OPTION...        see option; "where FILTER" ends the line
//
// Each result is a line of cells, followed by "..." if it is partial.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no scripts: ", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			(&script{t: t}).run(path, strings.Split(string(text), "\n"))
		})
	}
}

type script struct {
	*store
	t *testing.T

	spec          *op.Scan
	request       op.ScanRequest
	readPoint     uint64
	exists        bool
	replies, sums bool
}

func (s *script) run(path string, lines []string) {
	for i, line := range lines {
		if line == "" || line[0] == '#' || line[0] == '>' {
			continue
		}
		var want []string
		for j := i + 1; j < len(lines) && strings.HasPrefix(lines[j], "> "); j++ {
			want = append(want, lines[j][2:])
		}
		if got := s.command(line); !slices.Equal(got, want) {
			s.t.Errorf("%s:%d: %s\n> %s\nwant\n> %s", path, i+1, line, strings.Join(got, "\n> "), strings.Join(want, "\n> "))
		}
	}
}

func (s *script) command(line string) []string {
	line, where, _ := strings.Cut(line, " where ")
	words := strings.Fields(line)
	switch name, args := words[0], words[1:]; name {
	case "table":
		s.store = newStore(s.t, args...)
	case "write":
		for _, text := range args {
			s.write(s.parseCell(text))
		}
	case "atomic":
		before := s.seq
		for _, text := range args {
			s.seq = before
			s.write(s.parseCell(text))
		}
	case "now":
		s.now = s.number(args[0])
	case "freeze":
		s.freeze()
	case "flush", "minor", "major":
		oldest := s.seq
		if len(args) > 0 {
			oldest = uint64(s.number(args[0]))
		}
		s.rewrite(map[string]int{"flush": 1, "minor": 3, "major": 100}[name], name == "major", oldest)
	case "get":
		s.configure(args[1:], where)
		return s.get(args[0])
	case "scan":
		s.configure(args, where)
		return s.scan()
	default:
		s.t.Fatalf("unknown command %q", line)
	}
	return nil
}

var (
	cellSyntax  = regexp.MustCompile(`^(\w+)/(\w+):(\w*)@(\d+)(?:=(\w*)(?:\+(\d+))?|/(\w+))$`)
	markerKinds = map[string]cell.Type{
		"": cell.Put, "Delete": cell.DeleteVersion, "DeleteColumn": cell.DeleteColumn,
		"DeleteFamily": cell.DeleteFamily, "DeleteFamilyVersion": cell.DeleteFamilyVersion,
	}
)

func (s *script) parseCell(text string) cell.Parts {
	m := cellSyntax.FindStringSubmatch(text)
	if m == nil || markerKinds[m[7]] == cell.Minimum {
		s.t.Fatalf("bad cell %q", text)
	}
	p := cell.Parts{Row: []byte(m[1]), Family: []byte(m[2]), Qualifier: []byte(m[3]), Timestamp: s.number(m[4]), Value: []byte(m[5]), Type: markerKinds[m[7]]}
	if m[6] != "" {
		p.Tags = p.Tags.Add(cell.TagTTL, binary.BigEndian.AppendUint64(nil, uint64(s.number(m[6]))))
	}
	return p
}

func (s *script) number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		s.t.Fatal(err)
	}
	return n
}

func (s *script) timeRange(text string) op.TimeRange {
	from, to, _ := strings.Cut(text, "-")
	return op.TimeRange{From: s.number(from), To: s.number(to)}
}

func (s *script) configure(options []string, where string) {
	*s = script{store: s.store, t: s.t, spec: op.NewScan(), request: op.ScanRequest{Rows: 100, HandlesPartials: true}, readPoint: s.seq}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		s.option(name, value)
	}
	if where != "" {
		s.spec.Filter = parseFilter(s.t, where)
	}
}

func parseFilter(tb testing.TB, text string) op.Filter {
	parsed, err := filter.Parse([]byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	return parsed
}

func (s *script) option(name, value string) {
	spec := s.spec
	counts := map[string]*int{
		"versions": &spec.MaxVersions, "batch": &spec.Batch, "store-limit": &spec.StoreLimit, "store-offset": &spec.StoreOffset,
		"rows": &s.request.Rows, "limit": &s.request.LimitOfRows,
	}
	switches := map[string]*bool{
		"raw": &spec.Raw, "reversed": &spec.Reversed, "on-demand": &spec.OnDemandFamilies, "partials": &s.request.HandlesPartials,
		"exists": &s.exists, "replies": &s.replies, "metrics": &s.sums,
	}
	switch {
	case counts[name] != nil:
		*counts[name] = int(s.number(value))
	case switches[name] != nil:
		*switches[name] = value != "no"
	case name == "from" || name == "after":
		spec.Start, spec.IncludeStart = []byte(value), name == "from"
	case name == "through" || name == "before":
		spec.Stop, spec.IncludeStop = []byte(value), name == "through"
	case name == "size":
		spec.MaxResultSize = s.number(value)
	case name == "at":
		s.readPoint = uint64(s.number(value))
	case name == "time":
		spec.Time = s.timeRange(value)
	case name == "family-time":
		family, times, _ := strings.Cut(value, ":")
		spec.FamilyTimes = append(spec.FamilyTimes, op.FamilyTime{Family: []byte(family), Time: s.timeRange(times)})
	case name == "column":
		family, qualifier, named := strings.Cut(value, ":")
		spec.Columns = append(spec.Columns, op.Columns{Family: []byte(family)})
		if named {
			spec.Columns[len(spec.Columns)-1].Qualifiers = [][]byte{[]byte(qualifier)}
		}
	default:
		s.t.Fatalf("unknown option %q", name)
	}
}

func (s *script) viewAtReadPoint() *scan.View {
	view := s.view()
	view.ReadPoint = s.readPoint
	return view
}

func (s *script) get(row string) []string {
	var out op.Results
	err := scan.Get(s.viewAtReadPoint(), &op.Get{Query: s.spec.Query, Row: []byte(row), ExistenceOnly: s.exists}, false, &out)
	switch {
	case err != nil:
		return []string{op.ClassOf(err).Short()}
	case s.exists:
		return []string{fmt.Sprint(out.Rows[0].Exists, " with ", len(out.Cells), " bytes")}
	case len(out.Cells) == 0:
		return nil
	}
	return s.render(&out)
}

func (s *script) scan() (lines []string) {
	replies, err := s.drain(s.viewAtReadPoint(), s.spec, s.request, time.Time{}, (*scan.Scanner).Release)
	var sum op.ScanMetrics
	for _, r := range replies {
		lines = append(lines, s.render(&r.Results)...)
		sum.RowsScanned += r.Metrics.RowsScanned
		sum.RowsFiltered += r.Metrics.RowsFiltered
		if s.replies {
			lines = append(lines, fmt.Sprintf("more=%t in-region=%t", r.More, r.MoreInRegion))
		}
	}
	if err != nil {
		return append(lines, op.ClassOf(err).Short())
	}
	if s.sums {
		lines = append(lines, fmt.Sprintf("scanned=%d filtered=%d", sum.RowsScanned, sum.RowsFiltered))
	}
	return lines
}

func (s *script) render(out *op.Results) (lines []string) {
	for i, row := range out.Rows {
		var words []string
		for c := range out.RowCells(i).All() {
			words = append(words, describe(c))
		}
		if len(words) != row.Count {
			s.t.Errorf("%q is counted as %d cells", words, row.Count)
		}
		if row.Partial {
			words = append(words, "...")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}
