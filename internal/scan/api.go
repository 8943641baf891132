package scan

import (
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// Get appends one row to out, which is unchanged after an error. It checks families and parses the filter;
// whether the row belongs to the region is the caller's to check. Without a filter it allocates nothing.
// With noWait it returns op.ErrWouldBlock rather than read the disk or do a long job.
func Get(view *View, get *op.Get, noWait bool, out *op.Results) error { return op.Unsupported("gets") }

// Scanner reads a range of one region's rows, a reply at a time. One goroutine uses it at a time.
type Scanner struct{}

// Open checks a scan and copies what it needs of it. Sources are opened by the first call of Next.
func Open(view *View, scan *op.Scan) (*Scanner, error) { return nil, op.Unsupported("scans") }

// Next appends the rows of one reply to out, and sets the reply's ReadPoint, More, MoreInRegion, Heartbeat, Cursor
// and Metrics. Of the request it reads Rows, LimitOfRows, HandlesPartials and HandlesHeartbeats.
// A client that handles both gets a heartbeat soon after the deadline, unless that is zero.
// After an error out is unchanged, and the scanner can only be closed.
func (s *Scanner) Next(request *op.ScanRequest, deadline time.Time, out *op.Results) (op.ScanReply, error) {
	return op.ScanReply{}, op.Unsupported("scans")
}

// Release closes the scanner's sources, so that it pins nothing. The next call of Next asks the supplier for
// the current ones and continues at the same cell. It is cheap enough to call after every reply.
func (s *Scanner) Release() {}

// Close releases the scanner for reuse. Nothing may be called after it.
func (s *Scanner) Close() {}

// Rewrite describes a flush or a compaction of one family.
type Rewrite struct {
	Family *schema.Family
	// Major is set when the sources are all of the family's files, so that markers may be dropped.
	Major bool
	// OldestReadPoint is the smallest read point in use. No cell is dropped on account of a later write.
	OldestReadPoint uint64
	// EarliestPut is at most the timestamp of every put in the sources. Under KEEP_DELETED_CELLS,
	// a major compaction drops the markers that are older.
	EarliestPut int64
	// Now is the time in milliseconds by which cells expire.
	Now int64
}

// Compaction yields, in order, the cells that a flush or a compaction keeps.
type Compaction struct{}

// Compact merges unpositioned sources, given newest first, and takes over closing them.
func Compact(rewrite Rewrite, sources []cell.Iterator) *Compaction { return nil }

// Next returns the next cell to keep, valid until the following call. Its KV is nil at the end and after an error.
// NewRow is set on the first kept cell of each row.
func (c *Compaction) Next() cell.Entry { return cell.Entry{} }

// Err returns what stopped the compaction, or nil.
func (c *Compaction) Err() error { return nil }

// Close closes the sources.
func (c *Compaction) Close() {}
