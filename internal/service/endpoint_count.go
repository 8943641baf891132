package service

import (
	"bytes"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
)

// A call of Count ends after this long or this many bytes of keys, so that its client can show progress and give up.
const (
	countPeriod  = time.Second
	maxCountKeys = 4 << 20
)

// firstCells narrows a scan to the first cell of each row, unless that could change which rows it finds.
func firstCells(scan *op.Scan) *op.Scan {
	if len(scan.Filter.Name) == 0 && scan.StoreOffset == 0 {
		scan.Filter.Name = []byte("org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter")
	}
	return scan
}

func (e *endpointCall) countRows(scan *op.Scan) (count int64, err error) {
	err = e.scan(firstCells(scan), func(rows *op.Results) (bool, error) {
		count += int64(len(rows.Rows))
		return true, nil
	})
	return count, err
}

func (e *endpointCall) count() (proto.Message, error) {
	if e.method != "Count" {
		return nil, e.unknownMethod()
	}
	var request pb.CountRequest
	scan, err := e.readScan(&request)
	if err != nil {
		return nil, err
	}
	reply := &pb.CountResponse{Rows: new(uint64)}
	keyBytes, deadline := 0, time.Now().Add(countPeriod)
	return reply, e.scan(firstCells(scan), func(rows *op.Results) (bool, error) {
		count := uint64(len(rows.Rows))
		if every := min(request.GetEvery(), 1<<62); every > 0 {
			for i := every - 1 - (request.GetBefore()+*reply.Rows)%every; i < count; i += every {
				key := rowKey(rows, int(i))
				reply.Keys, keyBytes = append(reply.Keys, key), keyBytes+len(key)
			}
		}
		*reply.Rows += count
		if count > 0 && (keyBytes > maxCountKeys || time.Now().After(deadline)) {
			reply.ResumeAfter = rowKey(rows, len(rows.Rows)-1)
		}
		return reply.ResumeAfter == nil, nil
	})
}

func rowKey(rows *op.Results, index int) []byte {
	first, _ := rows.RowCells(index).Cut()
	return bytes.Clone(first.Row())
}
