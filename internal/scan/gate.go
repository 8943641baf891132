package scan

import (
	"bytes"
	"math"
	"slices"

	"github.com/minkedb/minke/internal/filter"
)

// gateStreak is how many rows in succession must be rejected before the next is expected to be.
// A wrong guess costs a seek in every source.
const gateStreak = 16

// gate is a column on which the filter rejects whole rows. While it keeps doing so, the reader looks
// there first, and neither judges nor copies the cells before it.
type gate struct {
	// family is nil if the read has no gate.
	family    *family
	qualifier []byte
	// streak counts the rows rejected since one passed or the gate could not tell.
	streak int
}

// findGate must follow the choice of families. A store limit could end a row before its gate.
func (r *reader) findGate() {
	name, qualifier := r.filter.Gate()
	for _, f := range r.essential.members {
		if bytes.Equal(f.name, name) && len(qualifier) > 0 && r.storeLimit == math.MaxInt {
			r.gate = gate{family: f, qualifier: qualifier}
		}
	}
}

// rejectAtGate leaves the current row if its gate rejects it or a source fails. Otherwise it changes nothing.
func (r *reader) rejectAtGate() bool {
	f := r.gate.family
	// A row that opens with the empty qualifier may have family markers.
	if !slices.Contains(r.essential.front, f) || len(f.top.KV.Qualifier()) == 0 {
		return false
	}
	f.enterRow()
	if at := columnStart(r.gate.qualifier); at.follows(f.top.KV.Key()) {
		f.skipTo(at)
	}
	if f.newRow || !f.rules.judge(f.top.KV, f.top.Seq()).Includes() || r.filter.Cell(f.top.KV) != filter.NextRow {
		r.gate.streak = 0
		r.resetFilter()
		if f.start(r.row, columnStart(nil), false); f.err == nil {
			return false
		}
	}
	r.skipFront()
	return true
}
