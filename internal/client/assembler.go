package client

import (
	"bytes"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

// assembler turns the pieces that servers send into the results that a scan asked for: whole rows,
// batches of cells, or the pieces as they come. Cells after the last of its Rows wait for more of their row.
type assembler struct {
	op.Results
	batch, limit int
	allowPartial bool

	held      int // cells that wait
	wholeRows int
	// last is the key of the last cell received in this region, and midRow whether its row may go on.
	last   cell.Key
	midRow bool
	// resent is set while a reopened scanner repeats the start of that row.
	resent bool
}

func (a *assembler) full() bool { return a.limit > 0 && a.wholeRows >= a.limit }

func (a *assembler) heldFrom() int {
	if len(a.Rows) == 0 {
		return 0
	}
	return a.Rows[len(a.Rows)-1].End
}

// dropResults forgets the finished results.
func (a *assembler) dropResults() {
	a.Cells, a.Rows = a.Cells[:copy(a.Cells, a.Cells[a.heldFrom():])], a.Rows[:0]
}

// resume returns where a new scanner must start, or nil if the region has sent nothing.
func (a *assembler) resume() (row []byte, inclusive bool) {
	if len(a.last) == 0 {
		return nil, false
	}
	a.resent = a.midRow
	return bytes.Clone(a.last.Row()), a.midRow
}

func (a *assembler) add(reply *op.Results) {
	for i, piece := range reply.Rows {
		cells := reply.RowCells(i)
		if len(cells) == 0 {
			continue
		}
		if first, _ := cells.Cut(); a.midRow && !bytes.Equal(first.Row(), a.last.Row()) {
			a.endRow()
		}
		if a.full() {
			return
		}
		a.addCells(cells, piece.Partial)
		if a.midRow = piece.Partial; !a.midRow {
			a.endRow()
		} else if a.allowPartial {
			a.emit(true)
		}
	}
}

func (a *assembler) addCells(cells cell.Block, partial bool) {
	var newest cell.KV
	for len(cells) > 0 {
		var c cell.KV
		if c, cells = cells.Cut(); a.resent && cell.CompareInRow(c.Key(), a.last) <= 0 {
			continue
		}
		a.Cells, a.resent, newest = a.Cells.Add(c), false, c
		if a.held++; a.held == a.batch {
			a.emit(partial || len(cells) > 0)
		}
	}
	if newest != nil {
		a.last = append(a.last[:0], newest.Key()...)
	}
}

func (a *assembler) emit(partial bool) {
	if a.held > 0 {
		a.EndRow(a.held).Partial = partial
		a.held = 0
	}
}

func (a *assembler) endRow() {
	a.emit(false)
	a.wholeRows++
	a.midRow, a.resent = false, false
}

func (a *assembler) endRegion() {
	if a.midRow {
		a.endRow()
	}
	a.last = a.last[:0]
}
