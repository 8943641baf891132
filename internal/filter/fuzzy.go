package filter

import (
	"bytes"
	"errors"
	"slices"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// template is a row key with free positions. Its mask is 0xFF where the key is fixed and 0 where it is free.
// Both end at the last fixed position.
type template struct{ key, mask []byte }

// newTemplate reads either form of mask. Users write 0 for fixed and 1 for free. The Java client turns
// that into 0xFF for fixed and, for free, 0 in its first version and 2 in its second.
func newTemplate(m *filterpb.Pair, free byte) (template, error) {
	if len(m.Key) != len(m.Mask) {
		return template{}, errors.New("a key and its mask differ in length")
	}
	asWritten := slices.ContainsFunc(m.Mask, func(b byte) bool { return b != 0xFF && b != free })
	end := 0
	for i, b := range m.Mask {
		m.Mask[i] = 0
		if b >= 0x80 || asWritten && b == 0 {
			m.Mask[i], end = 0xFF, i+1
		}
		m.Key[i] &= m.Mask[i]
	}
	return template{m.Key[:end], m.Mask[:end]}, nil
}

// mismatch returns the first fixed position at which the row differs, or -1.
// As in HBase, a row that ends early is judged by the bytes that it has.
func (t template) mismatch(row []byte) int {
	for i, b := range row[:min(len(row), len(t.key))] {
		if b&t.mask[i] != t.key[i] {
			return i
		}
	}
	return -1
}

// next appends to dst where a scan at the row must go for its next match, and reports whether there can be one.
func (t template) next(dst, row []byte, reversed bool) ([]byte, bool) {
	at := t.mismatch(row)
	if at < 0 {
		return append(dst, row...), true
	}
	first, step := byte(0), byte(1)
	if reversed {
		first, step = 0xFF, 0xFF
	}
	dst = append(dst, row[:at]...)
	if row[at] < t.key[at] == reversed {
		// The fixed byte is behind us, so the free bytes before it advance like an odometer.
		for at--; at >= 0 && (t.mask[at] != 0 || row[at] == ^first); at-- {
		}
		if at < 0 {
			return dst, false
		}
		dst = append(dst[:at], row[at]+step)
	}
	for i := len(dst); i < len(t.key); i++ {
		dst = append(dst, t.key[i]|first&^t.mask[i])
	}
	if reversed {
		dst = cell.AfterPrefix(dst)
	}
	return dst, true
}

// fuzzy is FuzzyRowFilter.
type fuzzy struct {
	passive
	templates           []template
	reversed, unordered bool

	// lastMatch is tried first, since a row's cells and neighbouring rows match alike.
	lastMatch          int
	rejected, finished bool
	nearest, candidate []byte
	hint               cell.Key
}

func newFuzzy(d *decoder, m *filterpb.FuzzyRowFilter) (Filter, error) {
	if len(m.Pairs) == 0 {
		return nil, errors.New("it has no keys")
	}
	var free byte
	if m.GetMaskV2() {
		free = 2
	}
	f := &fuzzy{templates: make([]template, len(m.Pairs)), reversed: d.Reversed, unordered: d.Unordered}
	for i, pair := range m.Pairs {
		var err error
		if f.templates[i], err = newTemplate(pair, free); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *fuzzy) Hooks() Hooks     { return Finishes | TestsCells | TestsRow | Resets | hinting }
func (f *fuzzy) Done() bool       { return f.finished }
func (f *fuzzy) RejectsRow() bool { return f.rejected }
func (f *fuzzy) Reset()           { f.rejected = false }

func (f *fuzzy) Cell(c cell.KV) Code {
	row := c.Row()
	for range f.templates {
		if f.templates[f.lastMatch].mismatch(row) < 0 {
			return Include
		}
		if f.lastMatch++; f.lastMatch == len(f.templates) {
			f.lastMatch = 0
		}
	}
	if f.rejected = true; f.unordered {
		return NextRow
	}
	return Seek
}

func (f *fuzzy) Hint(at cell.Key) cell.Key {
	found := false
	for _, t := range f.templates {
		var exists bool
		f.candidate, exists = t.next(f.candidate[:0], at.Row(), f.reversed)
		if exists && (!found || ahead(bytes.Compare(f.candidate, f.nearest), f.reversed) < 0) {
			f.nearest, f.candidate, found = f.candidate, f.nearest, true
		}
	}
	if !found {
		f.finished = true
		return nil
	}
	f.hint = rowHint(f.hint[:0], f.nearest)
	return f.hint
}
