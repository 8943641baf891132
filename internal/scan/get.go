package scan

import (
	"sync"

	"github.com/minkedb/minke/internal/op"
)

var readers = sync.Pool{New: func() any { return new(reader) }}

// Get appends one row to out, which is unchanged after an error. It checks families and parses the filter;
// whether the row belongs to the region is the caller's to check. Without a filter it allocates nothing.
// With noWait it returns op.ErrWouldBlock rather than read the disk or do a long job.
func Get(view *View, get *op.Get, noWait bool, out *op.Results) error {
	r := readers.Get().(*reader)
	err := r.get(view, get, noWait, out)
	r.recycle()
	readers.Put(r)
	return err
}

func (r *reader) get(view *View, get *op.Get, noWait bool, out *op.Results) error {
	if len(get.Row) == 0 {
		return op.Errorf(op.DoNotRetry, "Row length is 0")
	}
	scan := op.Scan{Query: get.Query, Start: get.Row, Stop: get.Row, IncludeStart: true, IncludeStop: true}
	if err := r.plan(view, &scan, noWait); err != nil {
		return err
	}
	r.setLimits(limits{cells: unlimited, weight: unlimited})
	if get.ExistenceOnly && r.filter == nil {
		r.limits.cells = 1
	}
	if err := r.begin(); err != nil {
		return err
	}
	begin := len(out.Cells)
	count := r.next(out).count
	if err := r.failure(); err != nil {
		out.Cells = out.Cells[:begin]
		return err
	}
	exists := get.ExistenceOnly && count > 0
	if exists {
		out.Cells, count = out.Cells[:begin], 0
	}
	row := out.EndRow(count)
	if row.Exists = exists; get.Metrics {
		row.BlockBytes = r.metrics.BlockBytes
	}
	return nil
}
