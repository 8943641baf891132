package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/tools/inspect"
)

type hfileCommand struct {
	Files []string `arg:"" name:"file" help:"HFiles of Minke or of HBase."`

	Cells      bool   `short:"p" env:"-" help:"Print the cells."`
	Keys       bool   `short:"e" env:"-" help:"Print the cells without their values."`
	Row        string `short:"w" env:"-" placeholder:"ROW" help:"Print only this row's cells. It may have \\xNN."`
	Properties bool   `short:"m" env:"-" help:"Print the file info as it is stored."`
	Verify     bool   `short:"k" env:"-" help:"Check checksums, order, index and bloom filters."`
}

// Run goes on after a bad file, so that one run names them all.
func (c *hfileCommand) Run() (status error) {
	out := bufio.NewWriter(os.Stdout)
	for _, name := range c.Files {
		if len(c.Files) > 1 && !c.Verify {
			fmt.Fprintf(out, "== %s\n", name)
		}
		if err := errors.Join(c.show(out, name), out.Flush()); err != nil {
			fmt.Fprintln(os.Stderr, "minke:", err)
			status = exitStatus(1)
		}
	}
	return status
}

func (c *hfileCommand) show(out io.Writer, name string) error {
	if info, err := os.Stat(name); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", name)
	}
	file, err := storage.NewLocal(filepath.Dir(name)).Open(filepath.Base(name))
	if err != nil {
		return err
	}
	reader, err := hfile.Open(file, name, hfile.Slot{})
	if err != nil {
		return err
	}
	defer reader.Close()
	cells := c.Cells || c.Keys || c.Row != ""
	if !cells && !c.Properties && !c.Verify {
		return inspect.Summary(out, reader)
	}
	if c.Properties {
		err = inspect.Properties(out, reader)
	}
	if cells && err == nil {
		err = inspect.Cells(out, reader, c.rows(), !c.Keys)
	}
	if c.Verify && err == nil {
		if err = reader.Verify(context.Background()); err == nil {
			fmt.Fprintf(out, "%s: sound, with %d cells\n", name, reader.Info().Cells)
		}
	}
	return err
}

func (c *hfileCommand) rows() cell.Range {
	if c.Row == "" {
		return cell.Range{}
	}
	row := cell.FromPrintable(c.Row)
	return cell.Range{Start: row, End: append(row[:len(row):len(row)], 0)}
}
