package model

import (
	"encoding/xml"
	"math"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb/restpb"
)

type scannerBody struct {
	XMLName     xml.Name `json:"-" xml:"Scanner"`
	StartRow    Bytes    `json:"startRow" xml:"startRow,attr"`
	EndRow      Bytes    `json:"endRow" xml:"endRow,attr"`
	Columns     []Bytes  `json:"column" xml:"column"`
	Batch       Number   `json:"batch" xml:"batch,attr"`
	Caching     Number   `json:"caching" xml:"caching,attr"`
	StartTime   Number   `json:"startTime" xml:"startTime,attr"`
	EndTime     Number   `json:"endTime" xml:"endTime,attr"`
	MaxVersions Number   `json:"maxVersions" xml:"maxVersions,attr"`
	CacheBlocks scalar   `json:"cacheBlocks" xml:"cacheBlocks,attr"`
	Filter      string   `json:"filter" xml:"filter"`
	// Labels have no effect, as on an HBase without the visibility coprocessor.
	Labels []string `json:"labels" xml:"labels"`
}

// ReadScanner decodes the request for a scanner: its scan, and the cells in each reply. An empty body takes the defaults.
func ReadScanner(format Format, body []byte) (scan *op.Scan, batch int, err error) {
	var s scannerBody
	switch {
	case len(body) == 0:
	case format == JSON:
		err = decodeJSON(body, &s)
	case format == XML:
		err = decodeXML(body, &s)
	default:
		err = s.fromProtobuf(body)
	}
	if err != nil {
		return nil, 0, err
	}
	columns := make([][]byte, len(s.Columns))
	for i, column := range s.Columns {
		columns[i] = column
	}
	time := op.TimeRange{From: s.StartTime.Or(op.AllTime.From), To: s.EndTime.Or(op.AllTime.To)}
	query, err := NewQuery(SortColumns(columns), time, int(min(s.MaxVersions.Or(math.MaxInt32), math.MaxInt32)))
	if err == nil && s.Filter != "" {
		query.Filter, err = ReadFilter([]byte(s.Filter))
	}
	query.CacheBlocks = s.CacheBlocks.truthOr(true)
	scan = NewScan(query, s.StartRow, s.EndRow)
	scan.Caching = int(min(max(s.Caching.Or(0), 0), math.MaxInt32))
	return scan, int(max(s.Batch.Or(math.MaxInt32), 1)), err
}

func (s *scannerBody) fromProtobuf(body []byte) error {
	var m restpb.Scanner
	err := proto.Unmarshal(body, &m)
	*s = scannerBody{
		StartRow: m.StartRow, EndRow: m.EndRow, Batch: optional(m.Batch), Caching: optional(m.Caching), Filter: m.GetFilter(),
		StartTime: optional(m.StartTime), EndTime: optional(m.EndTime), MaxVersions: optional(m.MaxVersions),
	}
	if m.CacheBlocks != nil {
		s.CacheBlocks = scalar(strconv.FormatBool(*m.CacheBlocks))
	}
	for _, column := range m.Columns {
		s.Columns = append(s.Columns, column)
	}
	return err
}
