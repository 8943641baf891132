package server_test

import (
	"fmt"
	"testing"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/server"
)

func TestALargeRegionIsCountedInHalvesWithTheRightKeys(t *testing.T) {
	r := newRig(t, server.Options{})
	r.create(nil)
	const rows, every = 6000, 7
	r.load(rows, 400)
	for _, where := range []string{"memory", "a file"} {
		for _, span := range [][2]int{{0, rows}, {10, 5000}, {10, 20}, {5000, rows}} {
			scan, marks := op.NewScan(), 0
			scan.Start, scan.Stop = fmt.Appendf(nil, "%06d", span[0]), fmt.Appendf(nil, "%06d", span[1])
			mark := func(number int64, row []byte) {
				if marks++; number != int64(marks*every) || string(row) != fmt.Sprintf("%06d", span[0]+marks*every-1) {
					t.Errorf("in %s, row %d of %v is %s", where, number, span, row)
				}
			}
			got, err := r.client.Table(tableName).Count(t.Context(), scan, client.CountOptions{Every: every, Mark: mark})
			if want := span[1] - span[0]; err != nil || got != int64(want) || marks != want/every {
				t.Errorf("in %s, %v has %d rows and %d marks (%v)", where, span, got, marks, err)
			}
		}
		r.expectRows(rows)
		check(t, r.client.RunProcedure(t.Context(), "FlushTable", &pb.FlushTableRequest{TableName: pb.FromTableName(tableName)}, &pb.FlushTableResponse{}))
	}
}
