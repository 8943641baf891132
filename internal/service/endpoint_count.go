package service

import (
	"bytes"
	"cmp"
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
	t := &tally{CountRequest: &request, reply: &pb.CountResponse{Rows: new(uint64)}, deadline: time.Now().Add(countPeriod)}
	second := e.countSecondHalf(scan, request.GetEvery() > 0, t.deadline)
	err = e.scan(firstCells(scan), func(rows *op.Results) (bool, error) {
		return t.add(len(rows.Rows), func(i int) []byte { return rowKey(rows, i) }), nil
	})
	if second != nil {
		err = cmp.Or(err, second.addTo(t))
	}
	return t.reply, err
}

// tally builds the reply to one call of Count.
type tally struct {
	*pb.CountRequest
	reply    *pb.CountResponse
	keyBytes int
	deadline time.Time
}

// add counts the next rows, and reports whether the call goes on. It asks for the last key and for those that the client wants.
func (t *tally) add(rows int, key func(index int) []byte) bool {
	count := uint64(rows)
	if every := min(t.GetEvery(), 1<<62); every > 0 {
		for i := every - 1 - (t.GetBefore()+*t.reply.Rows)%every; i < count; i += every {
			wanted := bytes.Clone(key(int(i)))
			t.reply.Keys, t.keyBytes = append(t.reply.Keys, wanted), t.keyBytes+len(wanted)
		}
	}
	*t.reply.Rows += count
	if count > 0 && (t.keyBytes > maxCountKeys || time.Now().After(t.deadline)) {
		t.reply.ResumeAfter = bytes.Clone(key(rows - 1))
	}
	return t.reply.ResumeAfter == nil
}

func rowKey(rows *op.Results, index int) []byte {
	first, _ := rows.RowCells(index).Cut()
	return first.Row()
}
