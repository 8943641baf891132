package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/tools/count"
	"github.com/minkedb/minke/internal/tools/selection"
)

// rowFlags chooses rows as RowCounter's options do, and takes their spellings too.
type rowFlags struct {
	Range     []string `group:"Rows" sep:"none" placeholder:"START,STOP[;...]" help:"Row keys from START up to but not including STOP. Either may be empty, and have \\xNN."`
	StartTime string   `group:"Rows" aliases:"starttime" placeholder:"TIME" help:"Only cells from this time on: milliseconds, 2024-01-31 or 2024-01-31T12:00:00Z."`
	EndTime   string   `group:"Rows" aliases:"endtime" placeholder:"TIME" help:"Only cells before this time."`
}

func (f *rowFlags) selection(columns []string) selection.Selection {
	return selection.Selection{Ranges: strings.Join(f.Range, ";"), StartTime: f.StartTime, EndTime: f.EndTime, Columns: columns}
}

type countCommand struct {
	Table   string   `arg:"" help:"TABLE or NAMESPACE:TABLE."`
	Columns []string `arg:"" optional:"" help:"Count only rows that have one of these: FAMILY or FAMILY:QUALIFIER."`

	ExpectedCount      *int64 `aliases:"expectedCount" placeholder:"N" help:"Fail unless there are N rows."`
	CountDeleteMarkers bool   `aliases:"countDeleteMarkers" help:"Also count delete markers, and the rows that they hide."`

	rowFlags   `embed:""`
	connection `embed:""`
}

func (c *countCommand) Run() error {
	options := count.Options{Selection: c.selection(nil), Markers: c.CountDeleteMarkers, Progress: os.Stderr}
	for _, column := range c.Columns {
		// RowCounter takes "f:" for the whole family.
		if family, qualifier, _ := strings.Cut(column, ":"); qualifier == "" {
			column = family
		}
		options.Columns = append(options.Columns, column)
	}
	return c.run(func(ctx context.Context, cluster *client.Client) error {
		counts, err := count.Run(ctx, cluster, schema.ParseTableName(c.Table), options)
		if err != nil {
			return err
		}
		if c.CountDeleteMarkers {
			fmt.Printf("ROWS=%d\nROWS_WITH_DELETE_MARKER=%d\nDELETE=%d\nDELETE_COLUMN=%d\nDELETE_FAMILY=%d\nDELETE_FAMILY_VERSION=%d\n",
				counts.Rows, counts.RowsWithMarkers, counts.Markers[cell.DeleteVersion], counts.Markers[cell.DeleteColumn],
				counts.Markers[cell.DeleteFamily], counts.Markers[cell.DeleteFamilyVersion])
		} else {
			fmt.Println(counts.Rows)
		}
		if c.ExpectedCount != nil && *c.ExpectedCount != counts.Rows {
			return fmt.Errorf("the count is %d, and %d was expected", counts.Rows, *c.ExpectedCount)
		}
		return nil
	})
}
