package cell

// Entry is one stored cell, as an Iterator yields it. It has four words, the most that Go keeps in registers:
// with a fifth, every move of an iterator would stall on a copy through the stack.
type Entry struct {
	// KV is nil past the end and after an error. It is read-only, and valid until the iterator next moves.
	KV KV
	// mark is the sequence number, shifted left, and NewRow.
	mark uint64
}

// NewEntry returns an entry. Sequence numbers are Java longs, and so have 63 bits.
func NewEntry(c KV, seq uint64, newRow bool) Entry {
	var bit uint64
	if newRow {
		bit = 1
	}
	return Entry{c, seq<<1 | bit}
}

// Seq returns the sequence number of the write that made the cell.
func (e Entry) Seq() uint64 { return e.mark >> 1 }

// NewRow is false exactly when Next returned the entry and it has the row of the entry before it,
// so that callers need not compare row keys. Every other move sets it.
func (e Entry) NewRow() bool { return e.mark&1 != 0 }

// Iterator walks the cells of one family in one source, a memstore or a file: in Compare order and,
// among equal keys, later writes first. It yields every stored cell; hiding by read point, version,
// marker or age is the caller's job. One goroutine uses it at a time.
//
// It starts unpositioned. Next and NextRow are legal only after a move that returned a cell.
// The seeks are legal at any time and in either direction, but a short one forwards is cheapest.
// Their argument is not kept, and must not be the iterator's own bytes.
// After a move returns no cell, Err tells a failure from the end. A failure lasts.
type Iterator interface {
	// Seek moves to the first cell at or after key.
	Seek(key Key) Entry
	// SeekRowBefore moves to the first cell of the last row before row; if row is empty, of the last row.
	SeekRowBefore(row []byte) Entry
	// Next moves to the next cell.
	Next() Entry
	// NextRow moves to the first cell of the next row, without visiting the cells between.
	NextRow() Entry
	// Err returns what stopped the iterator, or nil.
	Err() error
	// Close releases what the iterator pins. Nothing may be called after it.
	Close()
}
