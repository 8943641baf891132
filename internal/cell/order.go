package cell

import (
	"bytes"
	"cmp"
)

// RowOrder compares row keys. Tables are in bytes.Compare order; hbase:meta is not.
type RowOrder func(a, b []byte) int

// Compare orders keys by row, family and qualifier ascending, then timestamp and type descending.
// Cells with equal keys are ordered by sequence number, descending, which is the caller's job.
func Compare(a, b Key) int {
	if c := bytes.Compare(a.Row(), b.Row()); c != 0 {
		return c
	}
	return CompareInRow(a, b)
}

// CompareInRow is Compare for two keys of the same row.
func CompareInRow(a, b Key) int {
	if c := bytes.Compare(a.Family(), b.Family()); c != 0 {
		return c
	}
	return CompareInFamily(a, b)
}

// CompareInFamily is Compare for two keys of the same row and family.
func CompareInFamily(a, b Key) int {
	if c := bytes.Compare(a.Qualifier(), b.Qualifier()); c != 0 {
		return c
	}
	if c := cmp.Compare(b.Timestamp(), a.Timestamp()); c != 0 {
		return c
	}
	return cmp.Compare(b.Type(), a.Type())
}

// FirstOnRow appends to dst a key that sorts before every cell of the row, in any family.
func FirstOnRow(dst, row []byte) Key { return AppendKey(dst, row, nil, nil, Latest, Maximum) }

// FirstOnColumn appends to dst a key that sorts before every cell of the column.
func FirstOnColumn(dst, row, family, qualifier []byte) Key {
	return AppendKey(dst, row, family, qualifier, Latest, Maximum)
}

// LastOnColumn appends to dst a key that sorts after every cell of the column.
func LastOnColumn(dst, row, family, qualifier []byte) Key {
	return AppendKey(dst, row, family, qualifier, Oldest, Minimum)
}

// Range is the rows from Start up to but not including End. An empty bound is open.
type Range struct{ Start, End []byte }

// Contains reports whether the row lies in the range.
func (r Range) Contains(row []byte) bool {
	return bytes.Compare(row, r.Start) >= 0 && (len(r.End) == 0 || bytes.Compare(row, r.End) < 0)
}

// Intersect returns the rows in both ranges, and whether there are any.
func (r Range) Intersect(other Range) (Range, bool) {
	if bytes.Compare(other.Start, r.Start) > 0 {
		r.Start = other.Start
	}
	if len(other.End) > 0 && (len(r.End) == 0 || bytes.Compare(other.End, r.End) < 0) {
		r.End = other.End
	}
	return r, len(r.End) == 0 || bytes.Compare(r.Start, r.End) < 0
}

// AfterPrefix changes prefix, in place, to the first key after all that start with it; to an empty one if there is none.
func AfterPrefix(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i]++; prefix[i] != 0 {
			return prefix[:i+1]
		}
	}
	return prefix[:0]
}
