package region

import (
	"cmp"
	"slices"

	"github.com/minkedb/minke/internal/schema"
)

// replacement is a StoreChange, and what it does to the view.
type replacement struct {
	family uint64
	// The replacement holds a reference to each added file, which commit or discard releases.
	remove, add []*file
	// flushed, unless zero, is the family's new flushed number.
	flushed uint64
	// memtables means that add replaces the family's frozen memstores.
	memtables bool
}

// commit puts new files in force: first in the catalog, then in the view. It leaves out families that have been deleted.
func (r *Region) commit(replacements ...replacement) error {
	r.commitMu.Lock()
	defer r.commitMu.Unlock()
	if r.state.Load() == closed {
		r.discard(replacements...)
		return r.notServing()
	}
	var changes []StoreChange
	for _, one := range replacements {
		if r.view.Load().familyByID(one.family) == nil {
			r.discard(one)
			continue
		}
		defer releaseAll(one.add)
		changes = append(changes, StoreChange{Family: one.family, Remove: entries(one.remove), Add: entries(one.add), Flushed: one.flushed})
	}
	if len(changes) == 0 {
		return nil
	}
	if err := r.env.Host.Commit(r, changes); err != nil {
		return err
	}
	return r.changeView(func(next *view) {
		for _, one := range replacements {
			if f := next.familyByID(one.family); f != nil {
				f.replace(one)
			}
		}
	})
}

// replace edits a family of a view that is not yet published. It needs Region.mu.
func (f *family) replace(one replacement) {
	f.files = append(without(f.files, one.remove), one.add...)
	slices.SortStableFunc(f.files, func(a, b *file) int { return cmp.Compare(a.Seq, b.Seq) })
	f.flushed = max(f.flushed, one.flushed)
	if one.memtables {
		f.frozen = nil
	}
}

// discard removes the files that were written for a commit that will not be made.
func (r *Region) discard(replacements ...replacement) {
	for _, one := range replacements {
		releaseAll(one.add)
		for _, f := range one.add {
			if !f.BulkLoaded {
				r.env.Host.DiscardFile(f.Path)
			}
		}
	}
}

func entries(files []*file) (list []schema.StoreFile) {
	for _, f := range files {
		list = append(list, f.StoreFile)
	}
	return list
}

func releaseAll(files []*file) {
	for _, f := range files {
		f.release()
	}
}

// without returns a new slice.
func without(files, removed []*file) []*file {
	return slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return slices.Contains(removed, f) })
}
