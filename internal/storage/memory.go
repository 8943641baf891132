package storage

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// Memory is a store that lasts as long as the process. The zero value is empty and ready.
type Memory struct {
	mu    sync.Mutex
	files map[string]*[]byte
}

// MemoryWith returns a store of one file, which shares data.
func MemoryWith(name string, data []byte) *Memory {
	return &Memory{files: map[string]*[]byte{name: &data}}
}

// Create implements FS.
func (m *Memory) Create(name string) (Writer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.files[name] != nil {
		return nil, &fs.PathError{Op: "create", Path: name, Err: fs.ErrExist}
	}
	if m.files == nil {
		m.files = map[string]*[]byte{}
	}
	m.files[name] = new([]byte)
	return memoryWriter{m, m.files[name]}, nil
}

// CreateLog implements FS.
func (m *Memory) CreateLog(name string) (Writer, error) { return m.Create(name) }

// Seal implements FS.
func (m *Memory) Seal(name string) error {
	_, err := m.Open(name)
	return err
}

// Open implements FS.
func (m *Memory) Open(name string) (Reader, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.files[name] == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return memoryReader{bytes.NewReader(*m.files[name])}, nil
}

// Remove implements FS.
func (m *Memory) Remove(name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.files[name] == nil {
		return &fs.PathError{Op: "remove", Path: name, Err: fs.ErrNotExist}
	}
	delete(m.files, name)
	return nil
}

// List implements FS.
func (m *Memory) List(folder string) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var names []string
	for name := range m.files {
		if folder == "" || strings.HasPrefix(name, folder+"/") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

type memoryWriter struct {
	store *Memory
	data  *[]byte
}

func (w memoryWriter) Write(p []byte) (int, error) {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	*w.data = append(*w.data, p...)
	return len(p), nil
}

func (memoryWriter) Sync() error  { return nil }
func (memoryWriter) Close() error { return nil }

type memoryReader struct{ *bytes.Reader }

func (memoryReader) Close() error { return nil }
