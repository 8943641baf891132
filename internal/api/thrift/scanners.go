package thrift

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/minkedb/minke/internal/api/scanners"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
)

const (
	// The leases are HBase's.
	scannerLeaseOfOne = 2 * time.Minute
	scannerLeaseOfTwo = time.Minute
	// maxScanners is per port, and so is maxScanBytes, which bounds the decoded requests that the open ones keep.
	maxScanners  = 2048
	maxScanBytes = 64 << 20
	// readAhead is the bytes that a scanner fetches at a time, and so about what it holds between calls.
	readAhead = 64 << 10
)

var errNoScanner = declaredError{illegalArgumentField, "scanner ID is invalid: it was closed, or has expired"}

// scanner is a scan between the calls that read it.
type scanner struct {
	// rows is nil once the scan has ended, so that a client that never closes it costs little.
	rows   *client.Scanner
	err    error
	sorted bool
	// size is this scanner's part of total.
	size  int64
	total *atomic.Int64
}

func (s *scanner) Close() {
	if s.rows != nil {
		s.rows.Close()
		s.rows = nil
		s.total.Add(-s.size)
	}
}

// openScanner calls no server, so as in HBase a missing table or family shows at the first read.
func (c *call) openScanner(scan *op.Scan, limit int, sorted bool) (value, error) {
	table, err := c.rowsOf(c.table)
	if err != nil {
		return value{}, err
	}
	scan.MaxResultSize = readAhead
	// The scanner outlives this call, and may outlive its connection.
	rows := table.Scan(context.Background(), scan, client.ScanOptions{Limit: limit})
	s := &scanner{rows: rows, sorted: sorted, size: int64(c.requestSize), total: &c.scanBytes}
	if s.total.Add(s.size) > maxScanBytes {
		s.Close()
		return value{}, op.Errorf(op.RegionTooBusy, "the columns and filters of the open scanners may take %d MiB: close each when it is done", maxScanBytes>>20)
	}
	id, err := c.scanners.Add(s)
	if err != nil {
		return value{}, op.Errorf(op.RegionTooBusy, "%w", err)
	}
	return integer(id), nil
}

// continueScanner adds the next rows of the call's scanner to its results.
func (c *call) continueScanner() (sorted bool, err error) {
	err = c.scanners.Use(c.scanner, func(s *scanner) error {
		if err := cmp.Or(s.err, c.checkCount()); err != nil || s.rows == nil {
			return err
		}
		sorted = s.sorted
		// A failed call has dropped rows, so the scan must not go on.
		if s.err = c.gather(s.rows); s.err != nil || len(c.results.Rows) < int(c.count) {
			s.Close()
		}
		return s.err
	})
	if errors.Is(err, scanners.ErrUnknown) {
		return false, errNoScanner
	}
	return sorted, err
}
