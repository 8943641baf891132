package node

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"sync"
	"sync/atomic"

	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/region"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

// DataFolder holds the store files.
const DataFolder = "data"

// files names store files, shares their readers, and removes them when nothing refers to them.
type files struct {
	node    *Node
	counter atomic.Uint64
	wake    signal

	mu     sync.Mutex
	byPath map[string]*sharedFile
	// unused holds files that have lost their last reference, and whose readers are still open.
	unused []*sharedFile
	// inDoubt holds files whose commit failed. They stay until another has succeeded.
	inDoubt []string
}

func newFiles(n *Node) *files {
	return &files{node: n, wake: newSignal(), byPath: map[string]*sharedFile{}}
}

// newName returns 32 hex digits, as HBase's tools expect of a store file: the epoch, then a count.
// It fails while the epoch is not durable, since the next run would then have the same.
func (f *files) newName() (string, error) {
	return FileName(f.node.Epoch(), f.counter.Add(1)), f.node.config.Catalog.Save()
}

// FileName returns the last part of the path of a log file or a store file.
func FileName(epoch, count uint64) string { return fmt.Sprintf("%016x%016x", epoch, count) }

// CreateFile starts a store file for a region's family, under a name that was never used.
// Until the catalog lists it, it is the caller's to discard; the next epoch removes it otherwise.
func (n *Node) CreateFile(info schema.Region, family []byte) (string, storage.Writer, error) {
	base, err := n.files.newName()
	if err != nil {
		return "", nil, err
	}
	name := path.Join(DataFolder, folderName(info.Table.Namespace), folderName(info.Table.Qualifier),
		info.EncodedName(), folderName(string(family)), base)
	file, err := n.config.Store.Create(name)
	return name, file, err
}

// folderName makes any name fit any filesystem. Folders only help people, so two names may share one.
func folderName(name string) string {
	const maxLength = 200
	escaped := url.PathEscape(name)
	return escaped[:min(len(escaped), maxLength)]
}

// RetainFile takes a reference that keeps a store file from being removed. It does no I/O.
func (n *Node) RetainFile(path string) region.File {
	f := n.files
	f.mu.Lock()
	defer f.mu.Unlock()
	shared := f.byPath[path]
	if shared == nil {
		shared = &sharedFile{files: f, path: path, slot: hfile.NewSlot(n.budget.cache)}
		f.byPath[path] = shared
	}
	shared.references++
	return shared
}

// sharedFile is a store file with references. It is opened by the first read.
type sharedFile struct {
	files *files
	path  string
	slot  hfile.Slot
	// references is guarded by files.mu.
	references int

	opening sync.Mutex
	reader  atomic.Pointer[hfile.Reader]
}

func (s *sharedFile) Slot() hfile.Slot { return s.slot }

func (s *sharedFile) Reader(noWait bool) (*hfile.Reader, error) {
	if reader := s.reader.Load(); reader != nil {
		return reader, nil
	}
	if noWait {
		return nil, op.ErrWouldBlock
	}
	s.opening.Lock()
	defer s.opening.Unlock()
	if reader := s.reader.Load(); reader != nil {
		return reader, nil
	}
	reader, err := hfile.OpenIn(s.files.node.config.Store, s.path, s.slot)
	if errors.Is(err, fs.ErrNotExist) {
		// Trying again will not bring it back, so clients must not.
		return nil, op.Errorf(op.CorruptHFile, "the store file %s is missing: stop the node and run minke verify", s.path)
	}
	if err != nil {
		return nil, err
	}
	s.reader.Store(reader)
	return reader, nil
}

func (s *sharedFile) Release() {
	f := s.files
	f.mu.Lock()
	defer f.mu.Unlock()
	if s.references--; s.references == 0 {
		delete(f.byPath, s.path)
		f.unused = append(f.unused, s)
		f.wake.raise()
	}
}

func (f *files) retained(path string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byPath[path] != nil
}

func (f *files) closeUnused() {
	f.mu.Lock()
	unused := f.unused
	f.unused = nil
	f.mu.Unlock()
	for _, shared := range unused {
		if reader := shared.reader.Load(); reader != nil {
			_ = reader.Close() // It was only read.
		} else {
			shared.slot.Drop()
		}
	}
}
