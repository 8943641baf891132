package main

import (
	"errors"
	"fmt"
	"os"
)

// rejectsFile takes bad lines. Those of an earlier run may be their only copy, so they stay until this run
// has a line of its own or succeeds.
type rejectsFile struct {
	file  *os.File
	stale bool
}

func openRejects(name string, inputs []string) (*rejectsFile, error) {
	existing, err := os.Stat(name)
	stale := err == nil && existing.Mode().IsRegular()
	for _, input := range inputs {
		info, _ := os.Stat(input)
		if input == "-" {
			info, _ = os.Stdin.Stat()
		}
		if stale && os.SameFile(existing, info) {
			return nil, fmt.Errorf("%s is being imported, so it cannot take the rejects too", name)
		}
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
	return &rejectsFile{file, stale}, err
}

func (r *rejectsFile) dropStale() error {
	if !r.stale {
		return nil
	}
	r.stale = false
	return r.file.Truncate(0)
}

func (r *rejectsFile) Write(text []byte) (int, error) {
	if err := r.dropStale(); err != nil {
		return 0, err
	}
	return r.file.Write(text)
}

func (r *rejectsFile) close(succeeded bool) (err error) {
	if succeeded {
		err = r.dropStale()
	}
	return errors.Join(err, r.file.Close())
}
