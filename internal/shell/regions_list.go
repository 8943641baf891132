package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/shell/java"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// location is what locate_region returns. It answers for Java's HRegionLocation and for the RegionInfo in it.
type location struct{ *client.Location }

func (l location) String() string {
	return fmt.Sprintf("region=%s, hostname=%s", cell.Printable(l.Name), l.Server.Text())
}

func locationClass() *ruby.Class {
	text := func(part func(location) string) ruby.Function {
		return func(c *ruby.Call) ruby.Value { return ruby.NewString(part(c.Self.(*ruby.Object).Data.(location))) }
	}
	return ruby.NewClass("Java::OrgApacheHadoopHbase::HRegionLocation", java.BothSpellings(ruby.Methods{
		"getRegion getRegionInfo": func(c *ruby.Call) ruby.Value { return c.Self },
		"getEncodedName":          text(func(l location) string { return l.Region.EncodedName() }),
		"getRegionNameAsString":   text(func(l location) string { return cell.Printable(l.Name) }),
		"getStartKey":             text(func(l location) string { return string(l.Region.Start) }),
		"getEndKey":               text(func(l location) string { return string(l.Region.End) }),
		"getServerName":           text(func(l location) string { return l.Server.Text() }),
		"getHostname":             text(func(l location) string { return l.Server.GetHostName() }),
		"getHostnamePort":         text(func(l location) string { return l.Server.Address() }),
	}), nil)
}

func (c *call) locateRegion() ruby.Value {
	row, regions := cell.FromPrintable(string(java.Bytes(c.Arg(1)))), c.regions(c.tableName(0))
	at := slices.IndexFunc(regions, func(region *client.Location) bool { return region.Region.Contains(row) })
	if at < 0 {
		fail("no region holds the row %s just now", cell.Printable(row))
	}
	found := regions[at]
	c.out.heading("HOST", "REGION")
	c.out.columns([]byte(found.Server.Address()), []byte(describeRegion(pb.FromRegion(found.Region))))
	c.out.record("region", cell.Printable(found.Name), "encoded", found.Region.EncodedName(), "server", found.Server.Text())
	c.out.footer(1)
	return &ruby.Object{Class: c.shell.locations, Data: location{found}}
}

// regionColumn is a column of list_regions, with its least width.
type regionColumn struct {
	name  string
	width int
	value func(*client.Location, *pb.RegionLoad) any
}

func regionColumns(wanted ruby.Value) (columns []regionColumn) {
	all := []regionColumn{
		{"SERVER_NAME", 12, func(l *client.Location, _ *pb.RegionLoad) any { return l.Server.Text() }},
		{"REGION_NAME", 12, func(l *client.Location, _ *pb.RegionLoad) any { return cell.Printable(l.Name) }},
		{"START_KEY", 10, func(l *client.Location, _ *pb.RegionLoad) any { return cell.Printable(l.Region.Start) }},
		{"END_KEY", 10, func(l *client.Location, _ *pb.RegionLoad) any { return cell.Printable(l.Region.End) }},
		{"SIZE", 5, func(_ *client.Location, load *pb.RegionLoad) any { return int64(load.GetStorefileSize_MB()) }},
		{"REQ", 5, func(_ *client.Location, load *pb.RegionLoad) any {
			return int64(load.GetReadRequestsCount() + load.GetWriteRequestsCount())
		}},
		{"LOCALITY", 10, func(_ *client.Location, load *pb.RegionLoad) any { return float64(load.GetDataLocality()) }},
	}
	if wanted == nil {
		return all
	}
	for _, name := range texts(wanted) {
		at := slices.IndexFunc(all, func(column regionColumn) bool { return strings.EqualFold(column.name, name) })
		if at < 0 {
			fail("%s is not a valid column. Possible values are SERVER_NAME, REGION_NAME, START_KEY, END_KEY, SIZE, REQ, LOCALITY.", name)
		}
		columns = append(columns, all[at])
	}
	return columns
}

func (c *call) regionLoads() map[string]*pb.RegionLoad {
	loads := map[string]*pb.RegionLoad{}
	for _, server := range c.clusterStatus().GetLiveServers() {
		for _, load := range server.GetServerLoad().GetRegionLoads() {
			loads[string(load.GetRegionSpecifier().GetValue())] = load
		}
	}
	return loads
}

func (c *call) listRegions() {
	given := c.Or(1, nil)
	if _, isName := given.(*ruby.String); isName {
		given = hashOf("SERVER_NAME", given)
	}
	o, columns, threshold := optionsOf(given), regionColumns(c.Or(2, nil)), 1.0
	if o.has("LOCALITY_THRESHOLD") {
		if threshold = ruby.ToFloat(o.take("LOCALITY_THRESHOLD")); threshold < 0 || threshold > 1 {
			fail("LOCALITY_THRESHOLD must be between 0 and 1.0, inclusive")
		}
	}
	if c.state() != pb.TableState_ENABLED {
		fail("Table %s must be enabled.", ruby.ToS(c.Arg(0)))
	}
	var rows [][]string
	server, loads := o.text("SERVER_NAME"), c.regionLoads()
	for _, region := range c.regions(c.tableName(0)) {
		load := loads[string(region.Name)]
		if !strings.HasPrefix(region.Server.Text(), server) || float64(load.GetDataLocality()) > threshold {
			continue
		}
		var row []string
		var fields []any
		for i, column := range columns {
			value := toRuby(column.value(region, load))
			row, fields = append(row, ruby.ToS(value)), append(fields, strings.ToLower(column.name), value)
			columns[i].width = max(column.width, len(row[i]))
		}
		rows = append(rows, row)
		c.out.record(fields...)
	}
	c.showGrid(columns, rows)
}

func (c *call) showGrid(columns []regionColumn, rows [][]string) {
	var names, rules []string
	for _, column := range columns {
		names, rules = append(names, column.name), append(rules, strings.Repeat("-", column.width))
	}
	for _, row := range append([][]string{names, rules}, rows...) {
		var line strings.Builder
		for i, text := range row {
			fmt.Fprintf(&line, " %*s |", columns[i].width, text)
		}
		c.out.layout(line.String())
	}
	c.out.layout(" " + strconv.Itoa(len(rows)) + " rows")
}
