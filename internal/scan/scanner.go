package scan

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
)

// MaxReplySize is where a reply ends if the client sets no smaller size, in HBase's weights, which exceed the bytes sent.
const MaxReplySize = 100 << 20

// stage is the state of a scanner's sources.
type stage uint8

const (
	unopened stage = iota
	open
	released
)

// Scanner reads a range of one region's rows, a reply at a time. One goroutine uses it at a time.
type Scanner struct {
	reader
	stage stage
	// owned holds the scan's rows and qualifiers.
	owned []byte

	readPoint               uint64
	batch, maxWeight        int64
	needCursor, withMetrics bool
	// unfinished is the row of the last result if that was partial, and else empty.
	unfinished []byte
}

var scanners = sync.Pool{New: func() any { return new(Scanner) }}

// Open checks a scan and copies what it needs of it. Sources are opened by the first call of Next.
func Open(view *View, scan *op.Scan) (*Scanner, error) {
	s := scanners.Get().(*Scanner)
	s.stage, s.owned, s.unfinished = unopened, s.owned[:0], s.unfinished[:0]
	own := *scan
	own.Start, own.Stop = s.keep(scan.Start), s.keep(scan.Stop)
	if err := s.plan(view, &own, false); err != nil {
		s.Close()
		return nil, err
	}
	for i := range s.families {
		qualifiers := s.families[i].want.Qualifiers
		for j := range qualifiers {
			qualifiers[j] = s.keep(qualifiers[j])
		}
	}
	s.readPoint, s.needCursor, s.withMetrics = view.ReadPoint, scan.NeedCursor, scan.Metrics
	s.batch, s.maxWeight = unlimited, MaxReplySize
	if scan.Batch > 0 {
		s.batch = int64(scan.Batch)
	}
	if scan.MaxResultSize > 0 {
		s.maxWeight = min(scan.MaxResultSize, MaxReplySize)
	}
	return s, nil
}

func (s *Scanner) keep(b []byte) []byte {
	s.owned = append(s.owned, b...)
	return slices.Clip(s.owned[len(s.owned)-len(b):])
}

// Next appends the rows of one reply to out, and sets the reply's ReadPoint, More, MoreInRegion, Heartbeat, Cursor
// and Metrics. Of the request it reads Rows, LimitOfRows, HandlesPartials and HandlesHeartbeats.
// A client that handles both gets a heartbeat soon after the deadline, unless that is zero.
// After an error out is unchanged, and the scanner can only be closed.
func (s *Scanner) Next(request *op.ScanRequest, deadline time.Time, out *op.Results) (op.ScanReply, error) {
	reply := op.ScanReply{ReadPoint: s.readPoint, More: true, MoreInRegion: true}
	first := len(out.Rows)
	if request.Rows > 0 {
		s.setLimits(s.limitsFor(request, deadline))
		if s.fail(s.attach()); s.err == nil {
			s.fill(request, &reply, out)
		}
		if err := s.failure(); err != nil {
			out.Truncate(first)
			return op.ScanReply{}, err
		}
		reply.Metrics = s.metrics
	}
	if len(out.Rows) == first && s.filterDone() {
		reply.More = false
	}
	return reply, nil
}

func (s *Scanner) limitsFor(request *op.ScanRequest, deadline time.Time) limits {
	l := limits{cells: s.batch, weight: unlimited}
	if request.HandlesPartials && !s.hooks.Has(filter.WholeRows) {
		l.weight = s.maxWeight
	}
	if request.HandlesPartials && request.HandlesHeartbeats {
		l.deadline = deadline
	}
	return l
}

// attach makes sure that the sources are open.
func (s *Scanner) attach() error {
	was := s.stage
	s.stage = open
	switch was {
	case unopened:
		return s.begin()
	case released:
		return s.resume()
	default:
		return nil
	}
}

// fill appends results until the reply is full or the scan is over.
func (s *Scanner) fill(request *op.ScanRequest, reply *op.ScanReply, out *op.Results) {
	first, rowsLeft := len(out.Rows), request.LimitOfRows
	// completed counts a finished row, and reports whether it was the scan's last.
	completed := func() bool {
		rowsLeft--
		reply.More = rowsLeft != 0
		return !reply.More
	}
	for blockBytes := int64(0); ; blockBytes = s.metrics.BlockBytes {
		begin := len(out.Cells)
		result := s.next(out)
		if reply.MoreInRegion = result.more; s.err != nil {
			return
		}
		if result.count > 0 {
			// A row that was cut may turn out to have had no more cells.
			if len(s.unfinished) > 0 && !bytes.Equal(s.unfinished, s.row) && completed() {
				out.Cells = out.Cells[:begin]
				return
			}
			s.endResult(result, s.metrics.BlockBytes-blockBytes, out)
			if !result.partial && completed() {
				return
			}
		} else if !result.more && len(out.Rows) > first {
			out.Rows[len(out.Rows)-1].Partial = false
		}
		if result.more && s.late {
			if reply.Heartbeat = true; s.needCursor {
				reply.Cursor = bytes.Clone(s.row)
			}
			return
		}
		if !result.more || s.weight >= s.maxWeight || len(out.Rows)-first >= request.Rows {
			return
		}
	}
}

func (s *Scanner) endResult(result outcome, blockBytes int64, out *op.Results) {
	row := out.EndRow(result.count)
	if s.withMetrics {
		row.BlockBytes = blockBytes
	}
	s.unfinished = s.unfinished[:0]
	if row.Partial = result.partial; row.Partial {
		s.unfinished = append(s.unfinished, s.row...)
	}
}

// Release closes the scanner's sources, so that it pins nothing. The next call of Next asks the supplier for
// the current ones and continues at the same cell. It is cheap enough to call after every reply.
func (s *Scanner) Release() {
	if s.stage != open {
		return
	}
	s.stage = released
	for i := range s.families {
		s.families[i].release()
	}
}

// Close releases the scanner for reuse. Nothing may be called after it.
func (s *Scanner) Close() {
	s.recycle()
	scanners.Put(s)
}
