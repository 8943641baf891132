package scan

import (
	"cmp"
	"slices"

	"github.com/minkedb/minke/internal/cell"
)

// markers remembers the delete markers that can still hide a cell of the current row. Markers hide by timestamp,
// whenever the cell was written, and sort before everything that they hide.
type markers struct {
	// any is false until the row's first marker, so that rows without one pay a single test.
	any bool

	hasFamily   bool
	familyStamp int64
	// familyVersions descends, as the markers do.
	familyVersions []int64

	// columnKind is the strongest marker in the current column, or Minimum.
	columnKind  cell.Type
	columnStamp int64
}

func (m *markers) startRow() {
	m.any, m.hasFamily, m.familyVersions = false, false, m.familyVersions[:0]
}

func (m *markers) startColumn() { m.columnKind = cell.Minimum }

func (m *markers) add(kind cell.Type, timestamp int64) {
	m.any = true
	switch {
	case m.hasFamily && timestamp <= m.familyStamp:
	case kind == cell.DeleteFamily:
		m.hasFamily, m.familyStamp = true, timestamp
	case kind == cell.DeleteFamilyVersion:
		m.familyVersions = append(m.familyVersions, timestamp)
	case kind >= m.columnKind:
		m.columnKind, m.columnStamp = kind, timestamp
	}
}

// hides reports whether a put of the current column is deleted, and whether to give up on the column.
// Which marker answers first is HBase's choice, and shows in the older markers that a flush keeps.
func (m *markers) hides(timestamp int64) (hidden, olderToo bool) {
	if m.hasFamily && timestamp <= m.familyStamp {
		return true, true
	}
	if _, hidden = slices.BinarySearchFunc(m.familyVersions, timestamp, descending); hidden {
		return true, false
	}
	olderToo = m.columnKind == cell.DeleteColumn
	return olderToo || m.columnKind == cell.DeleteVersion && timestamp == m.columnStamp, olderToo
}

func descending(a, b int64) int { return cmp.Compare(b, a) }
