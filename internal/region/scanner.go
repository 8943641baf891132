package region

import (
	"time"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/scan"
)

// Scanner reads a range of rows at one read point. Between calls it pins no memstore and no file:
// flushes and compactions keep what its read point needs instead. One goroutine uses it at a time.
type Scanner struct {
	region *Region
	rows   *scan.Scanner
	// view is set during Next.
	view *view
}

// OpenScanner checks a scan, and copies what it needs of it. The caller must close the scanner.
func (r *Region) OpenScanner(call *op.Call, request *op.Scan) (*Scanner, error) {
	if r.state.Load() == closed {
		return nil, r.notServing()
	}
	point := r.readPoint(call)
	if request.ReadPoint != 0 {
		point = min(point, request.ReadPoint)
	} else if request.ReadUncommitted {
		point = scan.Everything
	}
	s := &Scanner{region: r}
	point = r.scanners.enter(s, point)
	var err error
	s.rows, err = scan.Open(&scan.View{Table: r.Table(), Supplier: (*scannerSupplier)(s), ReadPoint: point, Now: r.now()}, request)
	if err != nil {
		r.scanners.leave(s)
		return nil, err
	}
	return s, nil
}

// Region returns the region that the scanner reads.
func (s *Scanner) Region() *Region { return s.region }

// Next appends the rows of one reply to out: see scan.Scanner.Next. After an error the scanner can only be closed.
func (s *Scanner) Next(call *op.Call, request *op.ScanRequest, deadline time.Time, out *op.Results) (reply op.ScanReply, err error) {
	if call.NoWait {
		return reply, op.ErrWouldBlock
	}
	if s.view, err = s.region.acquire(); err != nil {
		return reply, err
	}
	defer s.unbind()
	rows := len(out.Rows)
	if reply, err = s.rows.Next(request, deadline, out); err == nil {
		s.region.reads.Add(int64(len(out.Rows) - rows))
		s.region.filtered.Add(reply.Metrics.RowsFiltered)
	}
	return reply, err
}

func (s *Scanner) unbind() {
	s.rows.Release()
	s.view.release()
	s.view = nil
}

// Close ends the scan. Nothing may be called after it.
func (s *Scanner) Close() {
	s.rows.Close()
	s.region.scanners.leave(s)
}

// scannerSupplier finds families by id, since the schema may have changed since the scan began.
type scannerSupplier Scanner

func (s *scannerSupplier) Sources(want *scan.Want, dst []scan.Source) ([]scan.Source, error) {
	if f := s.view.familyByID(want.Family.ID); f != nil {
		return f.sources(want, dst)
	}
	return dst, nil
}
