package load

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/minkedb/minke/internal/tools/progress"
	"github.com/minkedb/minke/internal/tools/rowfile"
)

const (
	stdinName = "-"
	gzipMagic = "\x1f\x8b\x08"
)

// sizeOf returns an input's size if it is a regular file.
func sizeOf(name string, stdin io.Reader) (size int64, regular bool, err error) {
	var info fs.FileInfo
	if name != stdinName {
		info, err = os.Stat(name)
	} else if file, ok := stdin.(*os.File); ok {
		info, err = file.Stat()
	}
	if info == nil || err != nil {
		return 0, false, err
	}
	if info.IsDir() {
		return 0, false, fmt.Errorf("%s is a folder; name its files, as in %s/*", name, name)
	}
	return info.Size(), info.Mode().IsRegular(), nil
}

func (j *job) withReader(name string, meter *progress.Meter, read func(*rowfile.Reader) error) error {
	in := j.Stdin
	if name == stdinName {
		name = "standard input"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	buffered := bufio.NewReader(metered{in, meter})
	start, err := buffered.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if in = buffered; rowfile.Compressed(name) || string(start) == gzipMagic {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return fmt.Errorf("%s is not a gzip file: %w", name, err)
		}
		in = unpacked
	}
	rows, err := rowfile.NewReader(in, name, j.table, j.ReadOptions)
	if err != nil {
		return err
	}
	return read(rows)
}

type metered struct {
	io.Reader
	meter *progress.Meter
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.meter.Add(0, int64(n))
	return n, err
}
