package region

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

// finish turns an edit's cells into those to store, and cuts them into runs. It overwrites the caller's cells.
func (w *writer) finish(e *edit) {
	stamp := w.stamp
	if e.Kind == op.Put {
		stamp = w.putStamp
	}
	if e.TTL != op.NoTTL && !e.isDelta() {
		e.cells = w.withTTL(e.cells, e.TTL)
	}
	if e.serverStamped {
		for c := range e.cells.All() {
			if key := c.Key(); key.Timestamp() == cell.Latest {
				key.SetTimestamp(stamp)
			}
		}
	}
	if runs := len(w.runs); !w.cutRuns(e.cells) {
		clear(w.runs[runs:])
		w.runs, e.cells = w.runs[:runs], w.sortedDistinct(e.cells)
		w.cutRuns(e.cells)
	}
}

// cutRuns adds a run for each family in the cells of one row. It gives up if they are not strictly ascending.
func (w *writer) cutRuns(cells cell.Block) bool {
	for previous := -1; len(cells) > 0; {
		var next run
		next.cells, cells = cutRun(cells)
		first, _ := next.cells.Cut()
		if next.family = familyIndex(w.table, first.Family(), previous+1); next.family <= previous {
			return false
		}
		previous = next.family
		w.runs = append(w.runs, next)
		if id := w.table.Families[next.family].ID; !slices.Contains(w.record.families, id) {
			w.record.families = append(w.record.families, id)
		}
	}
	return true
}

// cutRun returns the longest start of a non-empty block that is one run, and the rest.
func cutRun(cells cell.Block) (run, rest cell.Block) {
	first, rest := cells.Cut()
	previous := first.Key()
	prefix := previous[:len(previous.Column())-len(previous.Qualifier())]
	for len(rest) > 0 {
		c, after := rest.Cut()
		key := c.Key()
		if !bytes.HasPrefix(key, prefix) || cell.CompareInFamily(previous, key) >= 0 {
			break
		}
		previous, rest = key, after
	}
	return cells[:len(cells)-len(rest)], rest
}

// sorted returns the cells of one row in order, those with equal keys as they came. It is valid until the next call.
func (w *writer) sorted(cells cell.Block) []cell.KV {
	w.order = w.order[:0]
	for c := range cells.All() {
		w.order = append(w.order, c)
	}
	slices.SortStableFunc(w.order, func(a, b cell.KV) int { return cell.CompareInRow(a.Key(), b.Key()) })
	return w.order
}

// sortedDistinct copies the cells of one row in order. Of those with equal keys the last wins, as in HBase.
func (w *writer) sortedDistinct(cells cell.Block) cell.Block {
	start, order := len(w.built), w.sorted(cells)
	defer clear(order)
	for i, c := range order {
		if i+1 == len(order) || !bytes.Equal(c.Key(), order[i+1].Key()) {
			w.built = w.built.Add(c)
		}
	}
	return w.built[start:]
}

func (w *writer) withTTL(cells cell.Block, ttl int64) cell.Block {
	start := len(w.built)
	for c := range cells.All() {
		parts := c.Parts()
		parts.Tags = w.joinTags(parts.Tags, nil, ttl)
		w.built = w.built.AddParts(parts)
	}
	return w.built[start:]
}

// joinTags returns the tags of a new cell: its own, then those it inherits, with the first TTL among them replaced
// by the mutation's if that has one. They are valid until the next call.
func (w *writer) joinTags(own, inherited cell.Tags, ttl int64) cell.Tags {
	w.tags = w.tags[:0]
	replace := ttl != op.NoTTL
	for _, tags := range [...]cell.Tags{own, inherited} {
		for kind, data := range tags.All() {
			if replace && kind == cell.TagTTL {
				replace = false
				continue
			}
			w.tags = w.tags.Add(kind, data)
		}
	}
	if ttl != op.NoTTL {
		var data [8]byte
		binary.BigEndian.PutUint64(data[:], uint64(ttl))
		w.tags = w.tags.Add(cell.TagTTL, data[:])
	}
	return w.tags
}
