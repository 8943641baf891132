package filter

import (
	"bytes"
	"fmt"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// member is a filter in a list. A list calls only the methods that its hooks name.
type member struct {
	Filter
	hooks Hooks
	// code is its decision on the last cell that the list saw.
	code Code
}

func (m *member) done() bool { return m.hooks.Has(Finishes) && m.Done() }

// list is what AND and OR have in common.
type list struct {
	members  []member
	hooks    Hooks
	reversed bool
}

func newList(d *decoder, m *filterpb.FilterList) (Filter, error) {
	l := list{members: make([]member, len(m.Filters)), reversed: d.Reversed}
	for i, named := range m.Filters {
		child, err := d.child(named)
		if err != nil {
			return nil, err
		}
		l.members[i] = member{Filter: child, hooks: child.Hooks()}
		l.hooks |= child.Hooks() &^ hinting
	}
	switch join := m.GetJoin(); {
	case join != filterpb.FilterList_MUST_PASS_ALL && join != filterpb.FilterList_MUST_PASS_ONE:
		return nil, fmt.Errorf("there is no list operator %d", join)
	case len(l.members) == 0:
		return passive{}, nil
	case join == filterpb.FilterList_MUST_PASS_ALL:
		return newAll(l), nil
	default:
		return newAny(l), nil
	}
}

func (l *list) Hooks() Hooks { return l.hooks }

func (l *list) Transform(c cell.KV) cell.KV {
	for i := range l.members {
		if m := &l.members[i]; m.hooks.Has(Transforms) && m.code.Includes() {
			c = m.Transform(c)
		}
	}
	return c
}

func (l *list) Trim(row cell.Block) cell.Block {
	for i := range l.members {
		if m := &l.members[i]; m.hooks.Has(Trims) {
			row = m.Trim(row)
		}
	}
	return row
}

func (l *list) Reset() {
	for i := range l.members {
		if m := &l.members[i]; m.hooks.Has(Resets) {
			m.Reset()
		}
	}
}

func (l *list) Essential(family []byte) bool {
	for i := range l.members {
		if l.members[i].Essential(family) {
			return true
		}
	}
	return false
}

// precedes reports whether the scan meets a before b. A reversed scan still reads each row forwards.
func (l *list) precedes(a, b cell.Key) bool {
	if rows := bytes.Compare(a.Row(), b.Row()); rows != 0 {
		return rows < 0 != l.reversed
	}
	return cell.CompareInRow(a, b) < 0
}

// allOf is MUST_PASS_ALL.
type allOf struct{ list }

func newAll(l list) Filter {
	if l.hooks.Has(Finishes) {
		l.hooks |= TestsCells
	}
	return &allOf{l}
}

func (l *allOf) Done() bool {
	for i := range l.members {
		if l.members[i].done() {
			return true
		}
	}
	return false
}

// RejectsKey lets a refused row through to Cell if a member may then know how far to seek.
func (l *allOf) RejectsKey(row []byte) bool {
	rejected, maySeek := false, false
	for i := range l.members {
		if m := &l.members[i]; m.hooks.Has(TestsKey) && m.RejectsKey(row) {
			rejected = true
		} else if m.hooks.Has(hinting) {
			maySeek = true
		}
	}
	return rejected && !maySeek
}

// Cell hides the cell from the members after the first that refuses it, unless they may give a hint.
// Members that count cells make this order visible.
func (l *allOf) Cell(c cell.KV) Code {
	merged := Include
	for i := range l.members {
		m := &l.members[i]
		m.code = Include
		switch {
		case !merged.Includes():
			if m.hooks.Has(hinting) && m.Cell(c) == Seek {
				m.code = Seek
			}
		case m.done():
			m.code = NextRow
		case m.hooks.Has(TestsCells):
			m.code = m.Cell(c)
		}
		merged |= m.code
	}
	if merged&hasHint != 0 {
		return Seek
	}
	return merged
}

// Hint returns the farthest of the members' hints.
func (l *allOf) Hint(at cell.Key) (farthest cell.Key) {
	for i := range l.members {
		if m := &l.members[i]; m.code == Seek && !m.done() {
			if hint := m.Hint(at); hint != nil && (farthest == nil || l.precedes(farthest, hint)) {
				farthest = hint
			}
		}
	}
	return farthest
}

func (l *allOf) RejectsRow() bool {
	for i := range l.members {
		if m := &l.members[i]; m.hooks.Has(TestsRow) && m.RejectsRow() {
			return true
		}
	}
	return false
}

// anyOf is MUST_PASS_ONE. It moves only as far as its slowest member, so it also keeps from each
// member the cells that the member has asked to pass over.
type anyOf struct {
	list
	// previous is the last cell's key if some member asked to pass over more than that cell, and else empty.
	previous cell.Key
}

func newAny(l list) Filter {
	l.hooks |= TestsCells | Resets
	for _, m := range l.members {
		if !m.hooks.Has(Finishes) {
			l.hooks &^= Finishes
		}
	}
	return &anyOf{list: l}
}

func (l *anyOf) Done() bool {
	for i := range l.members {
		if !l.members[i].done() {
			return false
		}
	}
	return true
}

func (l *anyOf) RejectsKey(row []byte) bool {
	rejected := true
	for i := range l.members {
		// Every member must see the key, since it may remember its decision.
		if m := &l.members[i]; !m.done() && (!m.hooks.Has(TestsKey) || !m.RejectsKey(row)) {
			rejected = false
		}
	}
	return rejected
}

func (l *anyOf) Cell(c cell.KV) Code {
	const unasked = ^Include
	merged, asked := unasked, Include
	for i := range l.members {
		m := &l.members[i]
		if m.done() {
			m.code = Skip
			continue
		}
		m.code = l.decide(m, c)
		merged &= m.code
		asked |= m.code
	}
	l.previous = l.previous[:0]
	if asked&^dropsCell != 0 {
		l.previous = append(l.previous, c.Key()...)
	}
	if merged == unasked {
		return Skip
	}
	return merged
}

func (l *anyOf) decide(m *member, c cell.KV) Code {
	switch {
	case !m.hooks.Has(TestsCells):
		return Include
	case len(l.previous) == 0:
	case m.code == Seek:
		if hint := m.Hint(l.previous); hint != nil && l.precedes(c.Key(), hint) {
			return Seek
		}
	case m.code&endsColumn != 0 && bytes.Equal(c.Family(), l.previous.Family()):
		if m.code&endsRow != 0 || bytes.Equal(c.Qualifier(), l.previous.Qualifier()) {
			return m.code | dropsCell
		}
	}
	return m.Cell(c)
}

// Hint returns the nearest of the members' hints.
func (l *anyOf) Hint(at cell.Key) (nearest cell.Key) {
	for i := range l.members {
		if m := &l.members[i]; !m.done() {
			hint := m.Hint(at)
			if hint == nil {
				return nil
			}
			if nearest == nil || l.precedes(hint, nearest) {
				nearest = hint
			}
		}
	}
	return nearest
}

func (l *anyOf) RejectsRow() bool {
	for i := range l.members {
		if m := &l.members[i]; !m.hooks.Has(TestsRow) || !m.RejectsRow() {
			return false
		}
	}
	return true
}

func (l *anyOf) Reset() {
	l.previous = l.previous[:0]
	l.list.Reset()
}
