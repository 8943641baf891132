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
	lose := func(start, end []byte) {
		if last := len(lost) - 1; last >= 0 && bytes.Equal(lost[last].End, start) {
			lost[last].End = end
		} else {
			lost = append(lost, cell.Range{Start: start, End: end})
		}
	}
	bounds = append(bounds, nil)
	for i := range len(bounds) - 1 {
		rows := cell.Range{Start: bounds[i], End: bounds[i+1]}
		good, found, err := r.readablePart(rows)
		if found {
			err = r.eachCell(good, out.Append)
		}
		if err != nil {
			return nil, err
		}
		if !found {
			lose(rows.Start, rows.End)
			continue
		}
		if !bytes.Equal(good.Start, rows.Start) {
			lose(rows.Start, good.Start)
		}
		if !bytes.Equal(good.End, rows.End) {
			lose(good.End, rows.End)
		}
	}
	return lost, nil
}

// readablePart takes the rows of one block, and leaves out the first and the last if they may reach into a damaged neighbour.
func (r *Reader) readablePart(rows cell.Range) (good cell.Range, found bool, err error) {
	for _, start := range [][]byte{rows.Start, append(bytes.Clone(rows.Start), 0)} {
		good = cell.Range{Start: start, End: rows.End}
		var last []byte
		err := r.eachCell(good, func(c cell.KV, _ uint64) error {
			last = append(last[:0], c.Row()...)
			return nil
		})
		if !isDamage(err) {
			return good, err == nil, err
		}
		if bytes.Compare(last, start) > 0 {
			return cell.Range{Start: start, End: last}, true, nil
		}
	}
	return good, false, nil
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
