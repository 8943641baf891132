package region

import (
	"cmp"
	"slices"

	"github.com/minkedb/minke/internal/schema"
)

// SplitPoint returns the middle row of the largest file of the largest family, or nil if that would leave
// one side without any of the file's rows. Memstores do not count.
func (r *Region) SplitPoint() ([]byte, error) {
	v, err := r.acquire()
	if err != nil {
		return nil, err
	}
	defer v.release()
	var files []*file
	for i := range v.families {
		if shares(v.families[i].files) > shares(files) {
			files = v.families[i].files
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	largest := slices.MaxFunc(files, func(a, b *file) int { return cmp.Compare(a.Share, b.Share) })
	reader, err := largest.shared.Reader(false)
	if err != nil {
		return nil, err
	}
	return reader.MiddleRow(largest.Range)
}

// Halves returns the bytes that the region holds, and a row that divides a read of them roughly in two, or nil.
func (r *Region) Halves() (size int64, middle []byte, err error) {
	v, err := r.acquire()
	if err != nil {
		return 0, nil, err
	}
	defer v.release()
	var stored, largest int64
	for i := range v.families {
		stored += shares(v.families[i].files)
		for m := range v.families[i].memtables {
			if size += m.Size(); m.Size() > largest {
				largest, middle = m.Size(), m.MiddleRow()
			}
		}
	}
	if stored > size {
		middle, err = r.SplitPoint()
	}
	return size + stored, middle, err
}

// Measure estimates the bytes of a file that lie within an entry's range, for a split. It says empty only if that is
// certain. The share is below the file's size if the file has other rows too, which marks the entry for a rewrite.
func (r *Region) Measure(entry schema.StoreFile) (share int64, empty bool) {
	shared := r.env.Host.RetainFile(entry.Path)
	defer shared.Release()
	reader, err := shared.Reader(false)
	if err == nil {
		share, err = reader.BytesWithin(entry.Range)
	}
	switch {
	case err != nil:
		// A damaged file need not stop a split. Its readers report it.
		return entry.Share / 2, false
	case share == 0:
		return 0, true
	case entry.Contains(reader.Info().FirstKey.Row()) && entry.Contains(reader.Info().LastKey.Row()):
		return entry.Size, false
	default:
		return min(share, entry.Size-1), false
	}
}
