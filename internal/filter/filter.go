// Package filter runs HBase's filters and comparators on cells in place, and builds their wire
// form from the filter language or from Java constructor arguments.
package filter

import "github.com/minkedb/minke/internal/cell"

// Filter chooses the rows and cells of one get, or of one region's part of a scan. It has state,
// and one goroutine uses it at a time. It keeps none of the bytes that it is shown.
//
// A scanner calls it in HBase's order, and may leave out each method whose hook is absent:
//
//	for each row    Done, then RejectsKey
//	  for each cell   Done, then Cell, then Hint after Seek or Transform after an inclusion
//	  then            Trim, then RejectsRow if any cell is left
//	  lastly          Reset, for a rejected row too
type Filter interface {
	// Hooks says which methods do anything. It never changes.
	Hooks() Hooks
	// Done reports that no further cell can pass (filterAllRemaining).
	Done() bool
	// RejectsKey reports that the row can be dropped by its key alone (filterRowKey).
	RejectsKey(row []byte) bool
	// Cell decides on one cell (filterCell).
	Cell(c cell.KV) Code
	// Hint returns where to go from the cell for which Cell just said Seek, valid until the next call
	// of any method. Forwards, go to the first cell at or after it. In reverse only its row counts: go
	// to the start of that row, or else of the last row before it. If the hint is nil or leads no
	// further, as one within the row does in reverse, go to the next cell.
	Hint(at cell.Key) cell.Key
	// Transform returns what to send for an included cell, valid until the next Transform.
	Transform(c cell.KV) cell.KV
	// Trim removes cells from the row's included ones, in place (filterRowCells).
	Trim(row cell.Block) cell.Block
	// RejectsRow reports that the row is dropped after all (filterRow). It may count its calls.
	RejectsRow() bool
	// Reset prepares for the next row.
	Reset()
	// Essential reports whether the family is needed to decide on a row (isFamilyEssential).
	Essential(family []byte) bool
}

// Hooks is the set of a Filter's methods that do anything. The others return false, Include or their argument.
type Hooks uint16

// The hooks, with the methods that they stand for.
const (
	Finishes   Hooks = 1 << iota // Done
	TestsKey                     // RejectsKey
	TestsCells                   // Cell and Hint
	Transforms                   // Transform
	Trims                        // Trim; only ever with WholeRows
	TestsRow                     // RejectsRow
	Resets                       // Reset
	// WholeRows is HBase's hasFilterRow: a row must not be cut into partial results or batches.
	WholeRows
	// hinting marks a filter that an AND list asks for a hint even after another has refused the cell.
	hinting
)

// Has reports whether h holds any of the wanted hooks.
func (h Hooks) Has(wanted Hooks) bool { return h&wanted != 0 }

// Code is a filter's decision on a cell. A move to the next row ends only the current family.
type Code uint8

// A code is a set of restrictions, so that AND is their union and OR their intersection.
const (
	dropsCell Code = 1 << iota
	endsColumn
	endsRow
	hasHint
)

// The codes.
const (
	Include              Code = 0
	IncludeAndNextColumn      = endsColumn
	IncludeAndNextRow         = endsColumn | endsRow
	Skip                      = dropsCell
	NextColumn                = dropsCell | endsColumn
	NextRow                   = dropsCell | endsColumn | endsRow
	Seek                      = dropsCell | hasHint
)

// Includes reports whether the cell passes.
func (c Code) Includes() bool { return c&dropsCell == 0 }

// Options describes the read that a filter serves.
type Options struct {
	Reversed bool
	// Unordered says that rows do not come in byte order, as in hbase:meta. Filters that match row
	// keys then look at every row, and neither seek nor finish early.
	Unordered bool
	// Random returns a number in [0, 1) for RandomRowFilter. Nil means math/rand's.
	Random func() float32
}

// Tree is a whole filter as a client sent it.
type Tree struct {
	Filter
	err error
}

// Err returns the first failure of a comparator, such as a value of the wrong width or a regular
// expression out of time. Every decision after it is void, so check it before sending a result.
func (t *Tree) Err() error { return t.err }

// passive supplies the methods that a filter has no hook for.
type passive struct{}

func (passive) Hooks() Hooks                   { return 0 }
func (passive) Done() bool                     { return false }
func (passive) RejectsKey([]byte) bool         { return false }
func (passive) Cell(cell.KV) Code              { return Include }
func (passive) Hint(cell.Key) cell.Key         { return nil }
func (passive) Transform(c cell.KV) cell.KV    { return c }
func (passive) Trim(row cell.Block) cell.Block { return row }
func (passive) RejectsRow() bool               { return false }
func (passive) Reset()                         {}
func (passive) Essential([]byte) bool          { return true }

// keepIf compacts a row in place to the cells that pass.
func keepIf(row cell.Block, passes func(cell.KV) bool) cell.Block {
	kept := row[:0]
	for c := range row.All() {
		if passes(c) {
			kept = kept.Add(c)
		}
	}
	return kept
}
