package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/tools/load"
	"github.com/minkedb/minke/internal/tools/progress"
	"github.com/minkedb/minke/internal/tools/rowfile"
	"github.com/minkedb/minke/internal/tools/selection"
)

// dialectFlags is what import and export must agree on.
type dialectFlags struct {
	Format    string `group:"Format" env:"-" enum:",tsv,csv,jsonl" default:"" placeholder:"FORMAT" help:"tsv, csv or jsonl (default: by the file's name)."`
	Separator string `group:"Format" placeholder:"CHAR" help:"What separates fields: a character, tab or \\xNN."`
	Escaped   bool   `group:"Format" help:"Fields of TSV and CSV have \\xNN for binary bytes and backslashes."`
	Verbatim  bool   `group:"Format" help:"CSV has no apostrophe before text that a spreadsheet would run as a formula."`
}

func (f *dialectFlags) dialect() (d rowfile.Dialect, err error) {
	d = rowfile.Dialect{Format: rowfile.Format(f.Format), Escaped: f.Escaped, Verbatim: f.Verbatim}
	if f.Separator != "" {
		d.Separator, err = rowfile.ParseSeparator(f.Separator)
	}
	return d, err
}

type importCommand struct {
	Table string   `arg:"" help:"TABLE or NAMESPACE:TABLE. It must exist."`
	Files []string `arg:"" optional:"" help:"The files, which may be gzipped (default: standard input)."`

	Columns   []string `group:"Columns" env:"-" placeholder:"NAME" help:"What each field is, as in HBASE_ROW_KEY,f:a,f:b (default: the first line says)."`
	Header    *bool    `group:"Columns" negatable:"" help:"With --columns, whether the first line is a header (default: if it repeats the names)."`
	Key       string   `group:"Columns" placeholder:"NAME" help:"The column with the row key (default: HBASE_ROW_KEY, row, key or id)."`
	Family    string   `group:"Columns" placeholder:"NAME" help:"The family of columns named without one (default: the table's only one)."`
	SkipEmpty bool     `group:"Columns" help:"Store no cell for an empty value."`
	Timestamp string   `group:"Columns" placeholder:"TIME" help:"The timestamp of cells without one (default: the start of the import)."`

	dialectFlags `embed:""`
	Encoding     string `group:"Format" placeholder:"NAME" help:"Such as windows-1252, or bytes to store them as they are (default: UTF-8)."`
	SkipLines    uint16 `group:"Format" placeholder:"N" help:"Pass over the first N lines of each file."`
	Trim         bool   `group:"Format" help:"Drop spaces around fields that are not quoted."`

	Rejects string `placeholder:"FILE" help:"Set bad lines aside in this file, and go on."`
	DryRun  bool   `help:"Check the table and every line, and write nothing."`
	Bulk    bool   `help:"Sort the rows into HFiles, and load each region's at once."`
	Staging string `placeholder:"DIR" help:"Where --bulk writes. The server must see it at the same path (default: the temporary folder)."`

	connection `embed:""`
}

// maxCausesShown keeps a file that is all wrong from flooding the terminal.
const maxCausesShown = 100

func (c *importCommand) Run() (err error) {
	options, err := c.options()
	if err != nil {
		return err
	}
	if c.Rejects != "" {
		var rejects *rejectsFile
		if rejects, err = openRejects(c.Rejects, options.Files); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, rejects.close(err == nil)) }()
		shown := 0
		options.Rejects, options.Rejected = rejects, func(bad *rowfile.BadLine) {
			if shown++; shown <= maxCausesShown {
				fmt.Fprintln(os.Stderr, "rejected:", bad)
			}
		}
	}
	return c.run(func(ctx context.Context, cluster *client.Client) error {
		started := time.Now()
		report, err := load.Run(ctx, cluster, schema.ParseTableName(c.Table), options)
		if err != nil {
			return c.explain(err, report)
		}
		c.summarize(report, time.Since(started))
		return nil
	})
}

func (c *importCommand) options() (options load.Options, err error) {
	if len(c.Files) == 0 {
		if c.Files = []string{"-"}; term.IsTerminal(int(os.Stdin.Fd())) {
			return options, errors.New("name a file to import, or pipe one in")
		}
	}
	read := rowfile.ReadOptions{
		Encoding: c.Encoding, SkipLines: int(c.SkipLines), Columns: c.Columns, Header: c.Header,
		Key: c.Key, Family: c.Family, Trim: c.Trim, SkipEmpty: c.SkipEmpty,
	}
	if read.Timestamp, err = selection.ParseTime(c.Timestamp, time.Now().UnixMilli()); err != nil || read.Timestamp == cell.Latest {
		return options, cmp.Or(err, errors.New("--timestamp is too large"))
	}
	read.Dialect, err = c.dialect()
	return load.Options{ReadOptions: read, Files: c.Files, Stdin: os.Stdin, DryRun: c.DryRun, Bulk: c.Bulk, Staging: c.Staging, Progress: os.Stderr}, err
}

func (c *importCommand) explain(err error, report load.Report) error {
	_, isBadLine := errors.AsType[*rowfile.BadLine](err)
	switch rows := progress.Amount(report.Rows, "rows"); {
	case isBadLine && (c.DryRun || report.Rows == 0):
		return fmt.Errorf("%w. Nothing was loaded. --rejects FILE sets bad lines aside", err)
	case isBadLine:
		return fmt.Errorf("%w. Loaded before that line: %s. Fix it and import again, or set bad lines aside with --rejects FILE", err, rows)
	case report.Rows > 0 && !c.DryRun:
		return fmt.Errorf("%w. Loaded before that: at least %s. It is safe to import again", err, rows)
	}
	return err
}

func (c *importCommand) summarize(report load.Report, elapsed time.Duration) {
	verb := "Imported"
	if c.DryRun {
		verb = "Checked"
	}
	fmt.Println(verb, progress.Summary(report.Rows, "rows", elapsed))
	for _, note := range report.Notes {
		fmt.Fprintln(os.Stderr, "warning:", note)
	}
	var skipped []string
	for _, kind := range []struct {
		count int64
		unit  string
	}{{report.Headers, "header lines"}, {report.Blank, "blank lines"}, {report.Empty, "valueless lines"}} {
		if kind.count > 0 {
			skipped = append(skipped, progress.Amount(kind.count, kind.unit))
		}
	}
	if len(skipped) > 0 {
		fmt.Println("Skipped", strings.Join(skipped, ", "))
	}
	if report.Rejected > 0 {
		fmt.Println("Rejected", progress.Amount(report.Rejected, "lines"), "into", c.Rejects)
	}
}
