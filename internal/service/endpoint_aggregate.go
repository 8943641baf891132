package service

import (
	"bytes"
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
)

const interpreterPackage = "org.apache.hadoop.hbase.client.coprocessor."

func (e *endpointCall) aggregate() (proto.Message, error) {
	var request pb.AggregateRequest
	scan, err := e.readScan(&request)
	if err != nil {
		return nil, err
	}
	switch e.method {
	case "GetRowNum":
		count, err := e.countRows(scan)
		return &pb.AggregateResponse{FirstPart: [][]byte{javaLong(count)}}, err
	case "GetMax", "GetMin", "GetSum", "GetAvg", "GetStd", "GetMedian":
	default:
		return nil, e.unknownMethod()
	}
	switch name := request.GetInterpreterClassName(); name {
	case interpreterPackage + "LongColumnInterpreter":
		return summarize(e, scan, longs{})
	case interpreterPackage + "DoubleColumnInterpreter":
		return summarize(e, scan, doubles{})
	case interpreterPackage + "BigDecimalColumnInterpreter":
		return summarize(e, scan, decimals{})
	default:
		return nil, op.Unsupported("the column interpreter " + name)
	}
}

func javaLong(value int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(value)) }

// summary holds every statistic of a region's values, from which each method picks its answer.
type summary[T any] struct {
	numbers numbers[T]
	// weighted is set for a median with weights, which are in weightColumn.
	weighted     bool
	weightColumn []byte

	rows, values int64
	// squares sums the square of each row's sum.
	least, most, sum, squares, weights T
}

func summarize[T any](e *endpointCall, scan *op.Scan, numbers numbers[T]) (proto.Message, error) {
	s := summary[T]{numbers: numbers, sum: numbers.zero(), squares: numbers.zero(), weights: numbers.zero()}
	if e.method == "GetMedian" && len(scan.Columns) > 0 && len(scan.Columns[0].Qualifiers) > 1 {
		s.weighted, s.weightColumn = true, slices.MaxFunc(scan.Columns[0].Qualifiers, bytes.Compare)
	}
	err := e.scan(scan, func(rows *op.Results) (bool, error) {
		for i := range rows.Rows {
			if err := s.addRow(rows.RowCells(i)); err != nil {
				return false, err
			}
		}
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	return s.answer(e.method)
}

func (s *summary[T]) addRow(row cell.Block) error {
	n := s.numbers
	rowSum := n.zero()
	for c := range row.All() {
		value, isNumber, err := n.read(c.Value())
		switch {
		case err != nil:
			return op.Errorf(op.DoNotRetry, "cell %s: %w", c.Key(), err)
		case !isNumber:
		case s.weighted && bytes.Equal(c.Qualifier(), s.weightColumn):
			s.weights = n.add(s.weights, value)
		default:
			if s.values == 0 || n.compare(value, s.least) < 0 {
				s.least = value
			}
			if s.values == 0 || n.compare(value, s.most) > 0 {
				s.most = value
			}
			rowSum = n.add(rowSum, value)
			s.values++
		}
	}
	s.sum, s.squares = n.add(s.sum, rowSum), n.add(s.squares, n.square(rowSum))
	s.rows++
	return nil
}

func (s *summary[T]) answer(method string) (proto.Message, error) {
	reply := new(pb.AggregateResponse)
	// The client takes an empty reply as a region without values, except for a median.
	if s.values == 0 && method != "GetMedian" {
		return reply, nil
	}
	parts := map[string][]T{
		"GetMax": {s.most}, "GetMin": {s.least}, "GetSum": {s.sum}, "GetAvg": {s.sum}, "GetStd": {s.sum, s.squares}, "GetMedian": {s.sum, s.weights},
	}
	for _, value := range parts[method] {
		part, err := proto.Marshal(s.numbers.message(value))
		if err != nil {
			return nil, err
		}
		reply.FirstPart = append(reply.FirstPart, part)
	}
	if method == "GetAvg" || method == "GetStd" {
		reply.SecondPart = javaLong(s.rows)
	}
	return reply, nil
}
