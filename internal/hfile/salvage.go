package hfile

import (
	"bytes"
	"errors"

	"github.com/minkedb/minke/internal/cell"
)

// Salvage appends to out every row that a damaged file can still give whole, and returns the ranges that it cannot.
func (r *Reader) Salvage(out *Writer) (lost []cell.Range, err error) {
	bounds, err := r.appendBlockRows([][]byte{nil}, &r.root, r.info.IndexLevels)
	if err != nil {
		return nil, err
	}
	bounds = append(bounds, nil)
	for i := range len(bounds) - 1 {
		rows := cell.Range{Start: bounds[i], End: bounds[i+1]}
		// Nothing is written until all of it has been read once, since a row may end in a damaged block.
		switch err := r.eachCell(rows, func(cell.KV, uint64) error { return nil }); {
		case err == nil:
			if err := r.eachCell(rows, out.Append); err != nil {
				return nil, err
			}
		case !isDamage(err):
			return nil, err
		case len(lost) > 0 && bytes.Equal(lost[len(lost)-1].End, rows.Start):
			lost[len(lost)-1].End = rows.End
		default:
			lost = append(lost, rows)
		}
	}
	return lost, nil
}

func isDamage(err error) bool {
	_, damage := errors.AsType[*CorruptError](err)
	return damage
}

// appendBlockRows adds, once each, the rows at which the data blocks below an index block begin. It leaves out what damage hides.
func (r *Reader) appendBlockRows(rows [][]byte, index *block, levels int) ([][]byte, error) {
	for entry := range index.rowCount() {
		if row := index.firstKey(entry).Row(); bytes.Compare(row, rows[len(rows)-1]) > 0 {
			rows = append(rows, bytes.Clone(row))
		}
		if levels <= 1 {
			continue
		}
		var child heldBlock
		err := r.hold(&child, index.child(entry), indexKind(levels-1), access{})
		if err == nil {
			rows, err = r.appendBlockRows(rows, &child.block, levels-1)
		}
		if child.release(); err != nil && !isDamage(err) {
			return nil, err
		}
	}
	return rows, nil
}

// indexKind returns the kind of the index blocks that are so many levels above the data.
func indexKind(height int) kind {
	if height == 1 {
		return leafIndex
	}
	return middleIndex
}

func (r *Reader) eachCell(rows cell.Range, visit func(c cell.KV, seq uint64) error) error {
	it := r.Iterator(ScanOptions{Range: rows, NoCache: true})
	defer it.Close()
	for entry := it.First(); entry.KV != nil; entry = it.Next() {
		if err := visit(entry.KV, entry.Seq()); err != nil {
			return err
		}
	}
	return it.Err()
}
