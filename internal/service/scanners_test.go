package service

import (
	"testing"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
)

func TestLateCallsOnAScannerThatEnded(t *testing.T) {
	f := newAdminFixture(t)
	region := f.onlineRegions(pb.FromTableName(schema.ParseTableName("t")))[0].name()
	scan := func(request op.ScanRequest) (op.ScanReply, error) {
		return f.Scan(adminCall(), &request, new(op.Results))
	}
	last, err := scan(op.ScanRequest{Region: region, Scan: op.NewScan(), Rows: 1})
	stopOn(t, err)
	if late, err := scan(op.ScanRequest{ScannerID: last.ScannerID, Rows: 1}); err != nil || !late.More || late.MoreInRegion {
		t.Errorf("a late call should lead to the next region, and gave %+v, %v", late, err)
	}
	if _, err := scan(op.ScanRequest{ScannerID: last.ScannerID, Rows: 1, HasCallSeq: true}); op.ClassOf(err) != op.ScannerOutOfOrder {
		t.Errorf("a retry gave %v", err)
	}
	unread, err := scan(op.ScanRequest{Region: region, Scan: op.NewScan(), Close: true})
	stopOn(t, err)
	for _, id := range []uint64{0, unread.ScannerID, last.ScannerID + uint64(len(endedScanners{}))} {
		if _, err := scan(op.ScanRequest{ScannerID: id, Rows: 1}); op.ClassOf(err) != op.UnknownScanner {
			t.Errorf("scanner %d, which did not reach its end, gave %v", id, err)
		}
	}
}
