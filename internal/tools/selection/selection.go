// Package selection turns the row ranges, times and columns of a command line into scans.
package selection

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/tools/rowfile"
)

// Selection is a part of a table, written as for RowCounter. The zero value is all of it. Keys and names may have \xNN.
type Selection struct {
	// Ranges is "START,STOP;START,STOP". STOP is not included, and an empty bound is open.
	Ranges string
	// StartTime and EndTime are milliseconds or RFC 3339 times. The end is not included.
	StartTime, EndTime string
	// Columns are FAMILY or FAMILY:QUALIFIER.
	Columns []string
}

// Scans returns scans of the selection, in order, that share no row.
func (s Selection) Scans(table *schema.Table) (scans []*op.Scan, err error) {
	whole := op.NewScan()
	whole.CacheBlocks = false
	if whole.Time, err = s.timeRange(); err != nil {
		return nil, err
	}
	if whole.Columns, err = s.columns(table); err != nil {
		return nil, err
	}
	ranges, err := parseRanges(s.Ranges)
	for _, r := range ranges {
		scan := *whole
		scan.Start, scan.Stop = r.Start, r.End
		scans = append(scans, &scan)
	}
	return scans, err
}

func unescaped(text string) []byte { return cell.AppendUnescaped(nil, []byte(text)) }

func (s Selection) columns(table *schema.Table) (columns []op.Columns, err error) {
	whole := map[string]bool{}
	for _, name := range s.Columns {
		family, qualifier, hasQualifier := bytes.Cut(unescaped(name), []byte(":"))
		if err := rowfile.CheckFamily(table, family); err != nil {
			return nil, err
		}
		at := slices.IndexFunc(columns, func(c op.Columns) bool { return bytes.Equal(c.Family, family) })
		if at < 0 {
			at, columns = len(columns), append(columns, op.Columns{Family: family})
		}
		columns[at].Qualifiers = append(columns[at].Qualifiers, qualifier)
		if whole[string(family)] = whole[string(family)] || !hasQualifier; whole[string(family)] {
			columns[at].Qualifiers = nil
		}
	}
	return columns, nil
}

func (s Selection) timeRange() (r op.TimeRange, err error) {
	if r.From, err = ParseTime(s.StartTime, op.AllTime.From); err != nil {
		return r, err
	}
	if r.To, err = ParseTime(s.EndTime, op.AllTime.To); err == nil && r.To < r.From {
		err = fmt.Errorf("the end time %s is before the start time %s", s.EndTime, s.StartTime)
	}
	return r, err
}

// ParseTime reads milliseconds since 1970, an RFC 3339 time, or a date, which starts at midnight UTC.
func ParseTime(text string, ifEmpty int64) (int64, error) {
	if text == "" {
		return ifEmpty, nil
	}
	if millis, err := strconv.ParseInt(text, 10, 64); err == nil && millis >= 0 {
		return millis, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil && t.Year() >= 1970 {
			return max(0, t.UnixMilli()), nil
		}
	}
	return 0, fmt.Errorf("%q is not a time: give milliseconds since 1970, 2024-01-31 or 2024-01-31T12:00:00Z", text)
}

func parseRanges(text string) (merged []cell.Range, err error) {
	var ranges []cell.Range
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		start, stop, found := strings.Cut(part, ",")
		if !found || strings.Contains(stop, ",") {
			return nil, fmt.Errorf(`the range %q is not START,STOP; write a comma in a key as \x2C, and a semicolon as \x3B`, part)
		}
		r := cell.Range{Start: unescaped(start), End: unescaped(stop)}
		if len(r.End) > 0 && bytes.Compare(r.Start, r.End) > 0 {
			return nil, fmt.Errorf("the range %q stops before it starts; keys are compared byte by byte", part)
		}
		ranges = append(ranges, r)
	}
	if len(ranges) == 0 {
		return []cell.Range{{}}, nil
	}
	slices.SortFunc(ranges, func(a, b cell.Range) int { return bytes.Compare(a.Start, b.Start) })
	for _, r := range ranges {
		if n := len(merged) - 1; n < 0 || !merged[n].Contains(r.Start) {
			merged = append(merged, r)
		} else if len(r.End) == 0 || len(merged[n].End) > 0 && bytes.Compare(r.End, merged[n].End) > 0 {
			merged[n].End = r.End
		}
	}
	return merged, nil
}
