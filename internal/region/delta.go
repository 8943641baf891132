package region

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

const (
	counterSize = 8
	// maxRememberedValue is the longest value, in bytes, that is kept with a nonce. Longer ones are read again.
	maxRememberedValue = 256
)

// resolveDeltas replaces the cells of an increment or append by the new values, which it adds to out.
func (w *writer) resolveDeltas(e *edit, out *op.Results) (count int, err error) {
	deltas := w.sorted(e.cells)
	defer clear(deltas)
	stored, err := w.readColumns(e, deltas, w.region.applied.Load())
	if err != nil {
		return 0, err
	}
	start := len(w.built)
	for _, delta := range deltas {
		var current cell.KV
		current, stored = findColumn(stored, delta)
		next, err := w.applyDelta(e, delta, current)
		if err != nil {
			return 0, err
		}
		if !e.OmitResult {
			out.Add(next)
			w.remember(next)
			count++
		}
	}
	e.cells = w.built[start:]
	return count, nil
}

// readColumns returns the newest cell of each column that sorted deltas name. They are valid until the next read.
func (w *writer) readColumns(e *edit, deltas []cell.KV, readPoint uint64) (cell.Block, error) {
	if len(deltas) == 0 {
		return nil, nil
	}
	w.newGet(e.Row, e.Time)
	for _, delta := range deltas {
		w.want(delta.Family(), delta.Qualifier())
	}
	return w.read(readPoint)
}

// findColumn returns the first of the sorted cells that is in the column of c, or nil, and the cells from there on.
func findColumn(cells cell.Block, c cell.KV) (cell.KV, cell.Block) {
	if len(cells) > 0 {
		if first, rest := cells.Cut(); bytes.Equal(first.Key().Column(), c.Key().Column()) {
			return first, cells
		} else if cell.CompareInRow(first.Key(), c.Key()) < 0 {
			return findColumn(rest, c)
		}
	}
	return nil, cells
}

// applyDelta builds the cell that follows current, which may be nil.
func (w *writer) applyDelta(e *edit, delta, current cell.KV) (cell.KV, error) {
	next := delta.Parts()
	if e.Kind == op.Increment && len(next.Value) != counterSize {
		return nil, notACounter(next.Value)
	}
	var inherited cell.Tags
	if current != nil {
		value := current.Value()
		switch {
		case e.Kind == op.Append:
			w.value = append(append(w.value[:0], value...), next.Value...)
		case len(value) != counterSize:
			return nil, notACounter(value)
		default:
			w.value = binary.BigEndian.AppendUint64(w.value[:0], binary.BigEndian.Uint64(value)+binary.BigEndian.Uint64(next.Value))
		}
		next.Value, next.Type, next.Timestamp, inherited = w.value, cell.Put, w.stampAfter(current), current.Tags()
	} else if next.Timestamp == cell.Latest {
		next.Timestamp = w.stamp
	}
	if next.Tags = w.joinTags(next.Tags, inherited, e.TTL); len(next.Tags) > maxTagsLength {
		return nil, errTooManyTags
	}
	start := len(w.built)
	w.built = w.built.AddParts(next)
	built, _ := w.built[start:].Cut()
	return built, w.checkSize(built)
}

// stampAfter returns the timestamp of a cell that succeeds current. A family with one version lets the two share it:
// a step for each would run ahead of the clock on a hot counter, which would then outlive later deletes.
func (w *writer) stampAfter(current cell.KV) int64 {
	previous := current.Timestamp()
	if w.table.Family(current.Family()).MaxVersions > 1 && previous < cell.Latest-1 {
		previous++
	}
	return max(w.stamp, previous)
}

func notACounter(value []byte) error {
	return op.Errorf(op.DoNotRetry, "Field is not a long, it's %d bytes wide", len(value))
}

// remember adds a result cell to the outcome that is kept with the write's nonce: its timestamp, then its value's
// length plus one and the value, or a zero if that is too long.
func (w *writer) remember(result cell.KV) {
	if w.record.nonce.ID == 0 {
		return
	}
	outcome := binary.AppendUvarint(w.record.outcome, uint64(result.Timestamp()))
	if value := result.Value(); len(value) <= maxRememberedValue {
		w.record.outcome = append(binary.AppendUvarint(outcome, uint64(len(value)+1)), value...)
	} else {
		w.record.outcome = append(outcome, 0)
	}
}

// repeat answers a retry of the write that was logged as seq, and changes nothing.
func (w *writer) repeat(seq uint64, outcome []byte, out *op.Results) (count int, err error) {
	w.region.dependOn(w.call, seq)
	remembered := decoder{rest: outcome}
	for i := range w.edits {
		if e := &w.edits[i]; e.isDelta() && !e.OmitResult {
			added, err := w.repeatEdit(e, seq, &remembered, out)
			if err != nil {
				return 0, err
			}
			count += added
		}
	}
	if remembered.failed || len(remembered.rest) > 0 {
		return 0, op.Errorf(op.DoNotRetry, "the nonce %d was used before, by a different call", w.record.nonce.ID)
	}
	return count, nil
}

func (w *writer) repeatEdit(e *edit, seq uint64, remembered *decoder, out *op.Results) (count int, err error) {
	deltas := w.sorted(e.cells)
	defer clear(deltas)
	for i, delta := range deltas {
		result := delta.Parts()
		result.Timestamp = int64(remembered.number())
		if size := remembered.number(); size > 0 {
			result.Value = remembered.bytes(size - 1)
		} else if result.Value, err = w.valueAt(e.Row, deltas[i], seq); err != nil {
			return 0, err
		}
		w.value = cell.Append(w.value[:0], result)
		out.Add(w.value)
	}
	return len(deltas), nil
}

// valueAt returns the value that the column of c had after the write seq, or a later one if that has been dropped.
func (w *writer) valueAt(row []byte, c cell.KV, seq uint64) ([]byte, error) {
	w.newGet(row, op.AllTime)
	w.want(c.Family(), c.Qualifier())
	cells, err := w.read(w.region.scanners.whole(seq))
	if err != nil || len(cells) == 0 {
		return nil, err
	}
	found, _ := cells.Cut()
	return found.Value(), nil
}

// resolveLatest gives each marker that deletes "the latest version" the timestamp of that version.
// A second such marker on a column takes the one before it, and so on. Those that find none keep the server's time.
func (w *writer) resolveLatest(e *edit) error {
	start := len(w.built)
	for _, c := range w.sorted(e.cells) {
		w.built = w.built.Add(c)
	}
	clear(w.order)
	e.cells = w.built[start:]
	for rest := e.cells; len(rest) > 0; {
		first, _ := rest.Cut()
		var same cell.Block
		var count int
		same, rest, count = cutEqualKeys(rest)
		if first.Type() != cell.DeleteVersion || first.Timestamp() != cell.Latest {
			continue
		}
		w.newGet(e.Row, op.AllTime)
		w.want(first.Family(), first.Qualifier())
		w.get.MaxVersions = count
		versions, err := w.read(w.region.applied.Load())
		if err != nil {
			return err
		}
		for version := range versions.All() {
			var marker cell.KV
			marker, same = same.Cut()
			marker.Key().SetTimestamp(version.Timestamp())
		}
	}
	return nil
}

// cutEqualKeys returns the cells at the start of a non-empty block that have the same key, the rest, and their number.
func cutEqualKeys(cells cell.Block) (same, rest cell.Block, count int) {
	first, rest := cells.Cut()
	for count = 1; len(rest) > 0; count++ {
		c, after := rest.Cut()
		if !slices.Equal(c.Key(), first.Key()) {
			break
		}
		rest = after
	}
	return cells[:len(cells)-len(rest)], rest, count
}
