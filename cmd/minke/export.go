package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/term"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/tools/export"
	"github.com/minkedb/minke/internal/tools/progress"
	"github.com/minkedb/minke/internal/tools/rowfile"
)

type exportCommand struct {
	Table string `arg:"" help:"TABLE or NAMESPACE:TABLE."`
	File  string `arg:"" optional:"" help:"The file to write; .gz compresses it (default: JSON Lines on standard output)."`

	Columns  []string `group:"Columns" env:"-" placeholder:"NAME" help:"What to write, in order: FAMILY, FAMILY:QUALIFIER, HBASE_ROW_KEY, HBASE_TS_KEY (default: all columns)."`
	Header   bool     `group:"Columns" negatable:"" default:"true" help:"Start TSV and CSV with the names of the columns."`
	Versions int      `group:"Columns" placeholder:"N" help:"The most versions of a column in JSON Lines (default: all)."`

	rowFlags `embed:""`
	Filter   string `group:"Rows" placeholder:"FILTER" help:"A filter, as in the shell: \"PrefixFilter('a')\"."`

	dialectFlags `embed:""`
	connection   `embed:""`
}

func (c *exportCommand) Run() (err error) {
	options := export.Options{Selection: c.selection(c.Columns), Filter: c.Filter, Versions: c.Versions, NoHeader: !c.Header, Progress: os.Stderr}
	if options.Dialect, err = c.dialect(); err != nil {
		return err
	}
	if options.Format = cmp.Or(options.Format, rowfile.FormatOf(c.File)); options.Format == "" {
		if options.Format = rowfile.JSONL; c.Separator != "" {
			options.Format = rowfile.CSV
		}
	}
	return c.run(func(ctx context.Context, cluster *client.Client) error {
		started := time.Now()
		var rows int64
		write := func(out io.Writer) (err error) {
			rows, err = export.Run(ctx, cluster, schema.ParseTableName(c.Table), out, options)
			return err
		}
		if c.File == "" || c.File == "-" {
			if term.IsTerminal(int(os.Stdout.Fd())) {
				options.Progress = nil
			}
			return write(os.Stdout)
		}
		if err := replaceFile(c.File, write); err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "Exported", progress.Summary(rows, "rows", time.Since(started)))
		return nil
	})
}

// replaceFile writes beside the file and then renames, so that a failed export cannot pass for a whole one.
func replaceFile(name string, write func(io.Writer) error) error {
	compress, mode := rowfile.Compressed(name), os.FileMode(0o666)
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return writeFile(name, os.O_WRONLY, 0, compress, write)
	} else if err == nil {
		mode = info.Mode().Perm()
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	partial := name + "." + rand.Text()[:6] + ".partial"
	defer os.Remove(partial)
	if err := writeFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode, compress, write); err != nil {
		return err
	}
	return os.Rename(partial, name)
}

func writeFile(name string, flags int, mode os.FileMode, compress bool, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, flags, mode)
	if err != nil {
		return err
	}
	if compress {
		packed := gzip.NewWriter(file)
		err = cmp.Or(write(packed), packed.Close())
	} else {
		err = write(file)
	}
	if err == nil && flags&os.O_CREATE != 0 {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}
