package model

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

// RowSpec is the part of a path that follows the table: ROW[,END][/COLUMN,...[/[FROM,]TO]].
type RowSpec struct {
	Row []byte
	// IsRange marks "START,END" and "PREFIX*", whose rows end before End.
	IsRange bool
	End     []byte
	// Columns is sorted, and has no repeats.
	Columns [][]byte
	Time    op.TimeRange
}

// ParseRowSpec reads a path that is still percent-encoded. Its keys are also in base64 if encoding names an alphabet.
func ParseRowSpec(path, encoding string) (spec RowSpec, err error) {
	keys := keyDecoder{}
	switch encoding {
	case "":
	case "b64", "base64", "b64url", "base64url":
		keys.alphabet = base64.RawURLEncoding
	case "b64basic", "base64basic":
		keys.alphabet = base64.RawStdEncoding
	default:
		return spec, fmt.Errorf("%.100q is not a key encoding: use b64 or b64basic", encoding)
	}
	rows, rest, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
	columns, rest, _ := strings.Cut(rest, "/")
	times, _, _ := strings.Cut(rest, "/")
	spec.Time, err = parseTimes(times)
	return spec, errors.Join(spec.parseRows(rows, keys), spec.parseColumns(columns, keys), err)
}

type keyDecoder struct{ alphabet *base64.Encoding }

func (k keyDecoder) decode(escaped string) ([]byte, error) {
	text, err := url.QueryUnescape(escaped)
	if err != nil || k.alphabet == nil {
		return []byte(text), err
	}
	return decodeBase64(k.alphabet, text)
}

func (s *RowSpec) parseRows(text string, keys keyDecoder) (err error) {
	start, end, hasEnd := strings.Cut(text, ",")
	if start == "" {
		return errors.New("the path names no row")
	}
	isPrefix := false
	for _, star := range [...]string{"*", "%2A", "%2a"} {
		if start, isPrefix = strings.CutSuffix(start, star); isPrefix {
			break
		}
	}
	s.IsRange = isPrefix || hasEnd
	switch s.Row, err = keys.decode(start); {
	case err != nil:
	case isPrefix && hasEnd:
		err = errors.New("a range of rows cannot start with a wildcard")
	case isPrefix:
		s.End = cell.AfterPrefix(bytes.Clone(s.Row))
	case hasEnd:
		s.End, err = keys.decode(end)
	}
	return err
}

func (s *RowSpec) parseColumns(text string, keys keyDecoder) error {
	if text == "" {
		return nil
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		if name == "" {
			return errors.New("the path's list of columns has a gap")
		}
		column, err := keys.decode(name)
		if err != nil {
			return err
		}
		s.Columns = append(s.Columns, column)
	}
	s.Columns = SortColumns(s.Columns)
	return nil
}

func parseTimes(text string) (op.TimeRange, error) {
	if text == "" {
		return op.AllTime, nil
	}
	first, second, isPair := strings.Cut(text, ",")
	from, err := strconv.ParseInt(first, 10, 64)
	var to int64
	if isPair && err == nil {
		to, err = strconv.ParseInt(second, 10, 64)
	}
	if err != nil {
		return op.AllTime, fmt.Errorf("%.100q is not a timestamp, or two with a comma between", text)
	}
	if to == 0 {
		from, to = 0, from
	}
	return op.TimeRange{From: from, To: to}, nil
}

// SortColumns sorts columns in place, and drops repeats.
func SortColumns(columns [][]byte) [][]byte {
	slices.SortFunc(columns, bytes.Compare)
	return slices.CompactFunc(columns, bytes.Equal)
}

// SplitColumn cuts "family:qualifier". A name without a colon is a whole family.
func SplitColumn(column []byte) (family, qualifier []byte, hasQualifier bool) {
	return bytes.Cut(column, []byte{':'})
}

// NewQuery returns a query for some columns, or for all if there are none. As in Java's API, a family replaces
// the columns of it that came earlier, and later ones narrow it.
func NewQuery(columns [][]byte, time op.TimeRange, versions int) (op.Query, error) {
	query := op.NewQuery()
	if time.From < 0 || time.To < time.From {
		return query, fmt.Errorf("from %d to %d is not a range of timestamps", time.From, time.To)
	}
	if versions < 1 {
		return query, fmt.Errorf("the number of versions must be 1 or more, not %d", versions)
	}
	query.Time, query.MaxVersions = time, versions
	places := map[string]int{}
	for _, column := range columns {
		family, qualifier, hasQualifier := SplitColumn(column)
		i, seen := places[string(family)]
		if !seen {
			i = len(query.Columns)
			places[string(family)], query.Columns = i, append(query.Columns, op.Columns{Family: family})
		}
		if chosen := &query.Columns[i]; hasQualifier {
			chosen.Qualifiers = append(chosen.Qualifiers, qualifier)
		} else {
			chosen.Qualifiers = nil
		}
	}
	return query, nil
}

// NewScan returns a scan that stops before a row, unless that is also its start.
func NewScan(query op.Query, start, stop []byte) *op.Scan {
	return &op.Scan{Query: query, Start: start, IncludeStart: true, Stop: stop, IncludeStop: len(stop) > 0 && bytes.Equal(start, stop)}
}
