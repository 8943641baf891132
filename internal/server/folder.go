package server

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/storage"
)

// LockFile is the file in a data folder that LockFolder holds.
const LockFile = "LOCK"

// LockFolder makes a data folder if there is none, and keeps other processes out of it until the result is closed.
func LockFolder(folder string) (io.Closer, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(folder, 0o700); err == nil {
			err = storage.SyncFolder(filepath.Dir(filepath.Clean(folder)))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the data folder cannot be used: %w", err)
	}
	// Recovery removes files that the catalog does not list, which must never happen to somebody else's.
	ours := func(entry fs.DirEntry) bool { return entry.Name() == LockFile || entry.Name() == catalog.ClusterFolder }
	foreign := func(entry fs.DirEntry) bool { return entry.Name() != "lost+found" && entry.Name()[0] != '.' }
	if !slices.ContainsFunc(entries, ours) && slices.ContainsFunc(entries, foreign) {
		return nil, fmt.Errorf("%s holds other files and is not a Minke data folder: give --data an empty or a new folder", folder)
	}
	lock := flock.New(filepath.Join(folder, LockFile))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("the data folder cannot be used: %w", err)
	case !locked:
		return nil, fmt.Errorf("the data folder %s is in use by another Minke: stop that one, or give --data another folder", folder)
	}
	return lock, nil
}
