// Package scan holds the read rules: it merges the sources of each family and decides, by read point, age,
// delete markers, versions, columns and filter, which cells a get or a scan returns and which a compaction keeps.
//
// From the bottom up: a merge orders the cells of one family's sources; rules judge them one by one; a family
// applies the verdicts to one row; a reader joins the families of a row; Get and Scanner turn rows into replies.
// Compaction runs the same merge and rules with no reader above them.
package scan

import (
	"math"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/schema"
)

// Everything is the read point that hides no write.
const Everything uint64 = math.MaxUint64

// View is the state of a region that one read sees. It is copied, so it may live on the caller's stack.
type View struct {
	Table    *schema.Table
	Supplier Supplier
	// Order is nil for byte order. The supplier's iterators must follow it.
	Order cell.RowOrder
	// ReadPoint hides the cells with a larger sequence number. The read's own ReadPoint and ReadUncommitted
	// are the caller's to apply.
	ReadPoint uint64
	// Now is the time in milliseconds by which cells expire.
	Now int64
}

// Supplier opens the sources of a region's families.
type Supplier interface {
	// Sources appends the sources that may hold wanted cells, newest first, each limited to the region's rows.
	// The reader closes them, also those returned with an error. It must not keep want.
	Sources(want *Want, dst []Source) ([]Source, error)
}

// Source is an unpositioned iterator over a memstore or a file.
type Source struct {
	cell.Iterator
	// File is false for a memstore. HBase weighs their cells differently, which decides where it cuts a reply.
	File bool
	// OnlyPuts promises that no cell up to the read point is a delete marker, so that a read may jump over versions.
	OnlyPuts bool
}

// Want tells a supplier what a read needs of one family, so that it can leave sources out.
type Want struct {
	// Family is View.Table.Families[Index].
	Family *schema.Family
	Index  int
	// First and Last bound the rows, both inclusive, in ascending order even for a reversed scan. Empty is open.
	First, Last []byte
	// OneRow is set when First and Last are the same row, so that a bloom filter applies.
	OneRow bool
	// Qualifiers is sorted, and empty for the whole family. Family markers, whose qualifier is empty, are always needed.
	Qualifiers [][]byte
	// Time is the timestamps asked for. Cells older than OldestLive have expired. See Overlaps.
	Time       op.TimeRange
	OldestLive int64

	CacheBlocks bool
	// NoWait asks for iterators that fail with op.ErrWouldBlock rather than read the disk.
	NoWait bool
	// BlockBytes is where iterators add the size of each file block that they enter. It outlives them.
	BlockBytes *int64
}

// Overlaps reports whether a source whose timestamps run from oldest to newest, inclusive, can affect the read.
// As in a file's TIMERANGE, oldest must be 0 if the source holds a column or family marker.
func (w *Want) Overlaps(oldest, newest int64) bool {
	return newest >= w.OldestLive && (w.Time == op.AllTime || oldest < w.Time.To && newest >= w.Time.From)
}
