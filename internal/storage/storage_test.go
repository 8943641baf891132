package storage

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func put(t *testing.T, file Writer, parts ...string) {
	t.Helper()
	for _, part := range parts {
		must(io.WriteString(file, part))
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		t.Fatal(err)
	}
}

func content(store FS, name string) string {
	file := must(store.Open(name))
	defer file.Close()
	return string(must(io.ReadAll(io.NewSectionReader(file, 0, file.Size()))))
}

func TestEveryStoreKeepsTheContract(t *testing.T) {
	for name, store := range map[string]FS{"memory": &Memory{}, "local": NewLocal(t.TempDir())} {
		t.Run(name, func(t *testing.T) {
			large := strings.Repeat("L", 3*minAhead)
			put(t, must(store.Create("a/b/file")), "some ", "text")
			put(t, must(store.CreateLog("ab/log")), "small", large, "small")
			if got := content(store, "a/b/file"); got != "some text" {
				t.Errorf("the file holds %q", got)
			}
			if err := store.Seal("ab/log"); err != nil || strings.TrimRight(content(store, "ab/log"), "\x00") != "small"+large+"small" {
				t.Errorf("the log differs from what was written (%v)", err)
			}
			if _, err := store.Create("a/b/file"); !errors.Is(err, fs.ErrExist) {
				t.Errorf("creating a file twice gave %v", err)
			}
			for folder, want := range map[string][]string{"": {"a/b/file", "ab/log"}, "a": {"a/b/file"}, "none": nil} {
				if got := must(store.List(folder)); !slices.Equal(got, want) {
					t.Errorf("%q lists %q", folder, got)
				}
			}
			if err := store.Remove("a/b/file"); err != nil {
				t.Fatal(err)
			}
			_, err := store.Open("a/b/file")
			for _, err := range []error{err, store.Remove("a/b/file"), store.Seal("a/b/file")} {
				if !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("a removed file gave %v", err)
				}
			}
		})
	}
}

func TestLocalFilesArePrivateAndStayInsideTheStore(t *testing.T) {
	root := t.TempDir()
	store := NewLocal(root)
	put(t, must(store.Create("a/b/file")), "x")
	if mode := must(os.Stat(filepath.Join(root, "a/b/file"))).Mode().Perm(); mode != 0o600 {
		t.Errorf("the file's mode is %v", mode)
	}
	for _, name := range []string{"../out", "/absolute", "a/../../out"} {
		if _, err := store.Create(name); err == nil {
			t.Errorf("%q was created", name)
		}
	}
	if err := store.Remove("a/b/file"); err != nil || len(must(os.ReadDir(root))) > 0 {
		t.Errorf("empty folders remain (%v)", err)
	}
}
