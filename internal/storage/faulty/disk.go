// Package faulty is a store for tests. It fails on request, and shows what a crash could leave of it.
package faulty

import (
	"bytes"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/minkedb/minke/internal/storage"
)

// Op is a kind of call that a Fault can fail.
type Op string

// All but Read change the disk.
const (
	Create Op = "create"
	Write  Op = "write"
	Sync   Op = "sync"
	Remove Op = "remove"
	Read   Op = "read"
)

// Fault returns the error of a call, or nil to let it succeed. It runs with the disk locked.
type Fault func(op Op, name string) error

// Full is the Fault of a disk without space.
func Full(op Op, _ string) error {
	if op == Write {
		return syscall.ENOSPC
	}
	return nil
}

// Disk is a storage.FS in memory that keeps no promise beyond those of the interface. The zero value is empty and ready.
type Disk struct {
	mu sync.Mutex
	// removed holds the files that a power loss may bring back.
	files, removed map[string]*file
	fault          Fault
	watcher        func(op Op, name string, now *Disk)
}

type file struct {
	// data is only appended to, so copies of the disk share it.
	data []byte
	// synced is the length of what is durable, and named whether the name is.
	synced int
	named  bool
	// failed is set by a failed sync. As on Linux, later ones succeed, and yet the data may never reach the disk.
	failed bool
}

// SetFault decides the fate of later calls. Nil ends the faults.
func (d *Disk) SetFault(fault Fault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault = fault
}

// Watch has a function called with a Copy after each change, failed or not, before the change returns. Nil ends that.
func (d *Disk) Watch(watcher func(op Op, name string, now *Disk)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watcher = watcher
}

// Copy returns the disk as a killed process would leave it: all is there, but no more is durable than before.
func (d *Disk) Copy() *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.copy()
}

func (d *Disk) copy() *Disk {
	copied := &Disk{files: make(map[string]*file, len(d.files)), removed: maps.Clone(d.removed)}
	for name, f := range d.files {
		copied.files[name] = new(*f)
	}
	return copied
}

// PowerLoss returns one of the disks that a power loss could leave.
func (d *Disk) PowerLoss(random *rand.Rand) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	left := &Disk{files: map[string]*file{}}
	keep := func(files map[string]*file, certain func(*file) bool) {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if f := files[name]; certain(f) || random.IntN(2) == 0 {
				data := f.torn(random)
				left.files[name] = &file{data: data, synced: len(data), named: true}
			}
		}
	}
	keep(d.removed, func(*file) bool { return false })
	keep(d.files, func(f *file) bool { return f.named })
	return left
}

// sectorSize is far below a real one, so that the small writes of a test are torn too.
const sectorSize = 32

// torn keeps none, all or any sectors of what was not synced.
func (f *file) torn(random *rand.Rand) []byte {
	switch fate := random.IntN(3); {
	case fate == 0 || f.synced == len(f.data):
		return f.data[:f.synced]
	case fate == 1:
		return f.data
	}
	data := bytes.Clone(f.data)
	for at := f.synced; at < len(data); {
		end := min(at-at%sectorSize+sectorSize, len(data))
		if random.IntN(4) == 0 {
			clear(data[at:end])
		}
		at = end
	}
	return data[:max(f.synced, len(data)-random.IntN(2)*random.IntN(len(data)))]
}

// change runs a call that changes the disk, and tells it whether it is to fail.
func (d *Disk) change(op Op, name string, do func(fails bool) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.injected(op, name)
	if refusal := do(err != nil); refusal != nil {
		return &fs.PathError{Op: string(op), Path: name, Err: refusal}
	}
	if d.watcher != nil {
		d.watcher(op, name, d.copy())
	}
	return err
}

func (d *Disk) injected(op Op, name string) error {
	if d.fault != nil {
		if err := d.fault(op, name); err != nil {
			return &fs.PathError{Op: string(op), Path: name, Err: err}
		}
	}
	return nil
}

// Create implements storage.FS.
func (d *Disk) Create(name string) (storage.Writer, error) {
	w := writer{d, name, &file{}}
	err := d.change(Create, name, func(fails bool) error {
		if d.files[name] != nil {
			return fs.ErrExist
		}
		if d.files == nil {
			d.files = map[string]*file{}
		}
		if !fails {
			d.files[name] = w.file
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

// CreateLog implements storage.FS.
func (d *Disk) CreateLog(name string) (storage.Writer, error) { return d.Create(name) }

// Seal implements storage.FS.
func (d *Disk) Seal(name string) error {
	return d.change(Sync, name, func(fails bool) error {
		if d.files[name] == nil {
			return fs.ErrNotExist
		}
		if !fails {
			d.persist(name, d.files[name])
		}
		return nil
	})
}

func (d *Disk) persist(name string, f *file) {
	if !f.named {
		maps.DeleteFunc(d.removed, func(removed string, _ *file) bool { return path.Dir(removed) == path.Dir(name) })
	}
	f.synced, f.named = len(f.data), true
}

// Remove implements storage.FS.
func (d *Disk) Remove(name string) error {
	return d.change(Remove, name, func(fails bool) error {
		if d.files[name] == nil {
			return fs.ErrNotExist
		}
		if d.removed == nil {
			d.removed = map[string]*file{}
		}
		if !fails {
			d.removed[name] = new(*d.files[name])
			delete(d.files, name)
		}
		return nil
	})
}

// Open implements storage.FS.
func (d *Disk) Open(name string) (storage.Reader, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files[name] == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return reader{bytes.NewReader(d.files[name].data), d, name}, nil
}

// List implements storage.FS.
func (d *Disk) List(folder string) ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	outside := func(name string) bool { return folder != "" && !strings.HasPrefix(name, folder+"/") }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.files)), outside), nil
}

type writer struct {
	disk *Disk
	name string
	file *file
}

// Write keeps half of the bytes when it fails.
func (w writer) Write(p []byte) (int, error) {
	err := w.disk.change(Write, w.name, func(fails bool) error {
		if fails {
			p = p[:len(p)/2]
		}
		w.file.data = append(w.file.data, p...)
		return nil
	})
	return len(p), err
}

func (w writer) Sync() error {
	return w.disk.change(Sync, w.name, func(fails bool) error {
		if w.file.failed = w.file.failed || fails; !w.file.failed {
			w.disk.persist(w.name, w.file)
		}
		return nil
	})
}

func (writer) Close() error { return nil }

type reader struct {
	*bytes.Reader
	disk *Disk
	name string
}

func (r reader) ReadAt(p []byte, offset int64) (int, error) {
	r.disk.mu.Lock()
	defer r.disk.mu.Unlock()
	if err := r.disk.injected(Read, r.name); err != nil {
		return 0, err
	}
	return r.Reader.ReadAt(p, offset)
}

func (reader) Close() error { return nil }
