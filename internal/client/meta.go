package client

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
)

// lookahead is how many locations one look-up brings, so that a scan or a load does not ask for each region.
const lookahead = 32

// Locate returns the region that now holds a row.
func (t *Table) Locate(ctx context.Context, row []byte) (found *Location, err error) {
	err = t.client.retry(ctx, func() error {
		found, err = t.lookUp(ctx, target{row: row})
		return err
	})
	return found, err
}

// Regions returns the regions that the table now has, in order.
func (t *Table) Regions(ctx context.Context) (regions []*Location, err error) {
	if t.name == schema.MetaTable {
		only, err := t.Locate(ctx, nil)
		return []*Location{only}, err
	}
	err = t.client.retry(ctx, func() error {
		scan := op.NewScan()
		scan.Start, scan.Stop = t.firstMetaRow(), t.afterMetaRows()
		if regions, err = t.readMeta(ctx, scan, 0); err != nil {
			return err
		}
		var next []byte
		for i, l := range regions {
			if !bytes.Equal(l.Region.Start, next) || i > 0 && len(next) == 0 {
				break
			}
			if next = l.Region.End; len(next) == 0 && i == len(regions)-1 {
				return nil
			}
		}
		return t.noRegion(next)
	})
	return regions, err
}

func (t *Table) firstMetaRow() []byte  { return fmt.Appendf(nil, "%s,,", t.name) }
func (t *Table) afterMetaRows() []byte { return fmt.Appendf(nil, "%s ,,", t.name) }

func (t *Table) noRegion(row []byte) error {
	return op.Errorf(regionNotFound, "no region of %s is open for the row '%s'", t.name, cell.Printable(row))
}

// locate makes one attempt to find a region, in the cache first.
func (t *Table) locate(ctx context.Context, at target) (*Location, error) {
	if known := t.client.locations.find(t.name, at); known != nil {
		return known, nil
	}
	return t.lookUp(ctx, at)
}

func (t *Table) lookUp(ctx context.Context, at target) (*Location, error) {
	if t.name == schema.MetaTable {
		server, err := t.client.findMeta(ctx)
		if err != nil {
			return nil, err
		}
		meta := &Location{Region: schema.MetaRegion, Name: schema.MetaRegion.Name(), Server: server}
		t.client.locations.add(meta)
		return meta, nil
	}
	scan := op.NewScan()
	scan.Reversed, scan.Stop, scan.IncludeStop = true, t.firstMetaRow(), true
	switch row := at.row[:min(len(at.row), cell.MaxRowLength/2)]; {
	case !at.before || len(row) < len(at.row):
		// A row of hbase:meta is no longer than any other, and no region starts at so long a key.
		scan.Start = fmt.Appendf(nil, "%s,%s,99999999999999", t.name, row)
	case len(row) > 0:
		scan.Start = fmt.Appendf(nil, "%s,%s,0", t.name, row)
	default:
		scan.Start = t.afterMetaRows()
	}
	found, err := t.readMeta(ctx, scan, lookahead)
	if err != nil {
		return nil, err
	}
	for _, l := range found {
		if l.holds(at) && l.Server != nil {
			return l, nil
		}
	}
	return nil, t.noRegion(at.row)
}

// readMeta makes one attempt to read the live regions in some rows of hbase:meta, and caches them.
func (t *Table) readMeta(ctx context.Context, scan *op.Scan, limit int) (found []*Location, err error) {
	scan.Columns = []op.Columns{{Family: []byte("info")}}
	rows := t.client.Table(schema.MetaTable).Scan(ctx, scan, ScanOptions{Limit: limit})
	defer rows.Close()
	rows.once = true
	exists := false
	for rows.Next() {
		exists = true
		l, err := parseLocation(rows.Cells())
		if err != nil {
			return nil, err
		}
		if l != nil && l.Region.Table == t.name {
			if found = append(found, l); l.Server != nil {
				t.client.locations.add(l)
			}
		}
	}
	if rows.Err() == nil && !exists {
		return nil, op.Errorf(op.TableNotFound, "%s", t.name)
	}
	return found, rows.Err()
}

// parseLocation reads a row of hbase:meta. It returns nil for one that is not a live region's.
func parseLocation(row cell.Block) (*Location, error) {
	var info pb.RegionInfo
	var l Location
	var address string
	var startCode int64
	for c := range row.All() {
		switch value := c.Value(); string(c.Qualifier()) {
		case "regioninfo":
			if err := pb.UnmarshalMagic(value, &info); err != nil {
				return nil, fmt.Errorf("row %s of hbase:meta: %w", cell.Printable(c.Row()), err)
			}
			l.Region, l.Name = info.Schema(), bytes.Clone(c.Row())
		case "server":
			address = string(value)
		case "serverstartcode":
			if len(value) == 8 {
				startCode = int64(binary.BigEndian.Uint64(value))
			}
		}
	}
	if l.Name == nil || info.GetSplit() || info.GetOffline() {
		return nil, nil
	}
	var err error
	if address != "" {
		l.Server, err = pb.NewServerName(address, startCode)
	}
	return &l, err
}

// explain makes the most of a failure at a location, which may be nil. It forgets a location that is
// in doubt, and gives a final error in place of one that only means that the table is disabled.
func (t *Table) explain(ctx context.Context, at *Location, err error) error {
	if err == nil || !isAmong(err, movedClasses) {
		return err
	}
	if at != nil {
		t.client.locations.forget(at)
	}
	if class := op.ClassOf(err); (class == op.NotServingRegion || class == regionNotFound) && t.disabled(ctx) {
		return op.Errorf(op.TableNotEnabled, "%s is disabled.", t.name)
	}
	return err
}

// disabled is false when in doubt.
func (t *Table) disabled(ctx context.Context) bool {
	if t.name == schema.MetaTable {
		return false
	}
	get := op.NewGet([]byte(t.name.String()))
	get.Columns = []op.Columns{{Family: []byte("table"), Qualifiers: [][]byte{[]byte("state")}}}
	var out op.Results
	err := t.client.Table(schema.MetaTable).attempt(ctx, target{}, func(s server, call *op.Call, at *Location) error {
		return s.Get(call, at.Name, get, &out)
	})
	if err != nil || len(out.Cells) == 0 {
		return false
	}
	var state pb.TableState
	stored, _ := out.Cells.Cut()
	return proto.Unmarshal(stored.Value(), &state) == nil && state.GetState() == pb.TableState_DISABLED
}

// RegionUpTo returns the region in the last row of hbase:meta that is not after metaRow, or nil if that is no live region's.
func (c *Client) RegionUpTo(ctx context.Context, metaRow []byte) (*Location, error) {
	scan := op.NewScan()
	scan.Start, scan.Reversed, scan.Columns = metaRow, true, []op.Columns{{Family: []byte("info")}}
	rows := c.Table(schema.MetaTable).Scan(ctx, scan, ScanOptions{Limit: 1})
	defer rows.Close()
	if !rows.Next() {
		return nil, rows.Err()
	}
	return parseLocation(rows.Cells())
}
