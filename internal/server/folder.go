package server

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/minkedb/minke/internal/storage"
)

const (
	lockFile = "LOCK"
	// CatalogFolder holds a single node's catalog.
	CatalogFolder = "catalog"
	// clusterFolder holds one empty file, named after the cluster that the store belongs to.
	clusterFolder = "cluster"
)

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
	ours := func(entry fs.DirEntry) bool { return entry.Name() == lockFile || entry.Name() == clusterFolder }
	foreign := func(entry fs.DirEntry) bool { return entry.Name() != "lost+found" && entry.Name()[0] != '.' }
	if !slices.ContainsFunc(entries, ours) && slices.ContainsFunc(entries, foreign) {
		return nil, fmt.Errorf("%s holds other files and is not a Minke data folder: give --data an empty or a new folder", folder)
	}
	lock := flock.New(filepath.Join(folder, lockFile))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("the data folder cannot be used: %w", err)
	case !locked:
		return nil, fmt.Errorf("the data folder %s is in use by another Minke: stop that one, or give --data another folder", folder)
	}
	return lock, nil
}

// claimStore marks a new store as the cluster's, and refuses one that is another's. With the wrong
// catalog every file would look like unfinished work.
func claimStore(store storage.FS, cluster string) error {
	marks, err := store.List(clusterFolder)
	if err != nil {
		return err
	}
	mark := path.Join(clusterFolder, cluster)
	if slices.Equal(marks, []string{mark}) {
		return nil
	}
	if len(marks) > 0 {
		return fmt.Errorf("the files belong to cluster %s, but the catalog is that of cluster %s: put back the %s folder that goes with them",
			path.Base(marks[0]), cluster, CatalogFolder)
	}
	file, err := store.Create(mark)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
