package thrift

import (
	"crypto/md5"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/minkedb/minke/internal/api/thrift/thrift1"
	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
)

var errTableExists = declaredError{alreadyExistsField, "table name already in use"}

func createWithColumns(c *call, name schema.TableName) error {
	if exists, err := c.tableExists(name); err != nil {
		return err
	} else if exists {
		return errTableExists
	}
	table, err := newTable(name, nil, c.one.families, familyOfColumn)
	if err != nil {
		return err
	}
	return c.Client.CreateTable(c.ctx, table, nil)
}

func familyOfColumn(given *thrift1.ColumnDescriptor) (*schema.Family, error) {
	if len(given.Name) == 0 {
		return nil, declaredError{illegalArgumentField, "column name is empty"}
	}
	attributes := schema.FamilyDefaults()
	attributes["VERSIONS"] = strconv.Itoa(int(given.MaxVersions))
	attributes["COMPRESSION"] = strings.ToUpper(given.Compression)
	attributes["BLOOMFILTER"] = given.BloomFilterType
	attributes["IN_MEMORY"] = strconv.FormatBool(given.InMemory)
	attributes["BLOCKCACHE"] = strconv.FormatBool(given.BlockCacheEnabled)
	if given.TimeToLive > 0 {
		attributes["TTL"] = strconv.Itoa(int(given.TimeToLive))
	}
	// A name that the descriptor does not know is read as the default, and so does not come back.
	switch family, err := newFamily(parseColumn(given.Name).family, attributes, nil); {
	case err != nil:
		return nil, err
	case family.Compression.String() != attributes["COMPRESSION"]:
		return nil, illegal("Unsupported compression algorithm name: %q", given.Compression)
	case family.Bloom.String() != given.BloomFilterType:
		return nil, illegal("the bloom filter type %q is not one of NONE, ROW, ROWCOL and ROWPREFIX_FIXED_LENGTH", given.BloomFilterType)
	default:
		return family, nil
	}
}

func getColumnDescriptors(c *call, name schema.TableName) (value, error) {
	table, err := c.Client.Descriptor(c.ctx, name)
	if err != nil {
		return value{}, err
	}
	return mapOf(thrift.STRUCT, table.Families, func(family *schema.Family) (string, value) {
		key := string(family.Name) + ":"
		return key, generated(&thrift1.ColumnDescriptor{
			Name: []byte(key), MaxVersions: int32(family.MaxVersions), Compression: family.Compression.String(), InMemory: family.InMemory,
			BloomFilterType: family.Bloom.String(), BlockCacheEnabled: family.BlockCache, TimeToLive: ttlSeconds(family),
		})
	}), nil
}

func deleteExisting(c *call, name schema.TableName) error {
	err := deleteTable(c, name)
	if op.ClassOf(err) == op.TableNotFound {
		return op.Errorf(op.IO, "table does not exist: %s", name)
	}
	return err
}

func getTableNames(c *call) (value, error) {
	names, err := c.tableNames(&pb.GetTableNamesRequest{})
	return listOf(thrift.STRING, names, func(name *pb.TableName) value { return text(name.Schema().String()) }), err
}

func getTableStates(c *call) (value, error) {
	names, err := c.tableNames(&pb.GetTableNamesRequest{})
	enabled := map[*pb.TableName]bool{}
	for i := 0; i < len(names) && err == nil; i++ {
		enabled[names[i]], err = c.inState(names[i].Schema(), pb.TableState_ENABLED)
		err = ignoring(op.TableNotFound, err) // It has been deleted since.
	}
	return mapOf(thrift.BOOL, names, func(name *pb.TableName) (string, value) { return name.Schema().String(), boolean(enabled[name]) }), err
}

func regionOfOne(at *client.Location) value {
	region := &thrift1.Region{StartKey: at.Region.Start, EndKey: at.Region.End, ID: at.Region.Created, Name: at.Name, Version: 1}
	if at.Server != nil {
		region.ServerName, region.Port = []byte(at.Server.GetHostName()), int32(at.Server.GetPort())
	}
	return generated(region)
}

func getTableRegions(c *call, name schema.TableName) (value, error) {
	regions, err := c.regions(name)
	return listOf(thrift.STRUCT, regions, regionOfOne), err
}

func getRegionInfo(c *call) (value, error) {
	at, err := c.Client.RegionUpTo(c.ctx, c.row)
	if err != nil {
		return value{}, err
	} else if at == nil {
		return value{}, op.Errorf(op.IO, "Cannot find row in %s, row=%s", schema.MetaTable, cell.Printable(c.row))
	}
	return regionOfOne(at), nil
}

// compact asks for the compaction of a table or a region, and does not wait for it.
func (c *call) compact(major bool) error {
	regions, err := c.regionsNamed(c.name)
	for i := 0; i < len(regions) && err == nil; i++ {
		if at := regions[i]; at.Server != nil {
			request := &pb.CompactRegionRequest{Region: pb.FromRegionName(at.Name), Major: &major}
			err = ignoring(op.NotServingRegion, c.Client.CallAdmin(c.ctx, at.Server.Address(), "CompactRegion", request, &pb.CompactRegionResponse{}))
		}
	}
	return err
}

// regionsNamed returns the region with that full or encoded name, or else those of the table with that name.
func (c *call) regionsNamed(name []byte) ([]*client.Location, error) {
	if encoded := string(schema.EncodedNameOf(name)); len(encoded) == hex.EncodedLen(md5.Size) {
		tables, err := c.tableNames(&pb.GetTableNamesRequest{})
		for i := 0; i < len(tables) && err == nil; i++ {
			var regions []*client.Location
			regions, err = c.regions(tables[i].Schema())
			if at := slices.IndexFunc(regions, func(l *client.Location) bool { return l.Region.EncodedName() == encoded }); at >= 0 {
				return regions[at : at+1], nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
	table, err := c.rowsOf(name)
	if err != nil {
		return nil, err
	}
	return table.Regions(c.ctx)
}
