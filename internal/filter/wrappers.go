package filter

import (
	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// watcher is the base of the filters that react when another refuses a cell. As in HBase, they
// pass on neither its hints nor its trimming.
type watcher struct {
	passive
	inner   Filter
	refused bool
}

func (f *watcher) Cell(c cell.KV) Code {
	code := f.inner.Cell(c)
	f.refused = f.refused || code != Include
	return code
}

func (f *watcher) Transform(c cell.KV) cell.KV  { return f.inner.Transform(c) }
func (f *watcher) Essential(family []byte) bool { return f.inner.Essential(family) }

// skip drops a row if any of its cells is refused. The inner filter never sees the row's key.
type skip struct{ watcher }

func newSkip(d *decoder, m *filterpb.WrappingFilter) (Filter, error) {
	inner, err := d.child(m.Filter)
	return &skip{watcher{inner: inner}}, err
}

func (f *skip) Hooks() Hooks {
	return f.inner.Hooks()&(TestsCells|Transforms) | TestsRow | WholeRows | Resets
}

func (f *skip) RejectsRow() bool { return f.refused }

func (f *skip) Reset() {
	f.inner.Reset()
	f.refused = false
}

// whileMatch ends the scan at the first key, cell or row that is refused.
type whileMatch struct{ watcher }

func newWhileMatch(d *decoder, m *filterpb.WrappingFilter) (Filter, error) {
	inner, err := d.child(m.Filter)
	return &whileMatch{watcher{inner: inner}}, err
}

func (f *whileMatch) Hooks() Hooks               { return f.inner.Hooks()&^(Trims|hinting) | Finishes | WholeRows }
func (f *whileMatch) Done() bool                 { return f.refused || f.inner.Done() }
func (f *whileMatch) RejectsKey(row []byte) bool { return f.note(f.inner.RejectsKey(row)) }
func (f *whileMatch) RejectsRow() bool           { return f.note(f.inner.RejectsRow()) }
func (f *whileMatch) Reset()                     { f.inner.Reset() }

func (f *whileMatch) note(refused bool) bool {
	f.refused = f.refused || refused
	return refused
}

// wrapper is FilterWrapper. It asks the inner filter about the row while trimming it, and so twice in all.
type wrapper struct{ Filter }

func newWrapper(d *decoder, m *filterpb.WrappingFilter) (Filter, error) {
	inner, err := d.child(m.Filter)
	return &wrapper{inner}, err
}

func (f *wrapper) Hooks() Hooks {
	hooks := f.Filter.Hooks() &^ hinting
	if hooks.Has(WholeRows) {
		hooks |= Trims
	}
	return hooks
}

func (f *wrapper) Trim(row cell.Block) cell.Block {
	if row = f.Filter.Trim(row); len(row) > 0 && f.RejectsRow() {
		return row[:0]
	}
	return row
}
