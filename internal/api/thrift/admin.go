package thrift

import (
	"bytes"
	"cmp"
	"math"

	"github.com/minkedb/minke/internal/api/thrift/thrift2"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
)

func tableNameOf(given *thrift2.TableName) (schema.TableName, error) {
	return checked(schema.TableName{Namespace: cmp.Or(string(given.Ns), schema.DefaultNamespace), Qualifier: string(given.Qualifier)})
}

// tableName returns the table that the call names, in either way.
func (c *call) tableName() (schema.TableName, error) {
	if len(c.two.names) > 0 {
		return tableNameOf(c.two.names[0])
	}
	return parseTableName(c.table)
}

// ofTable is a method that asks something about the call's table.
func ofTable(ask func(*call, schema.TableName) (value, error)) func(*call) (value, error) {
	return func(c *call) (value, error) {
		name, err := c.tableName()
		if err != nil {
			return value{}, err
		}
		return ask(c, name)
	}
}

// onTable is a method that changes the call's table.
func onTable(change func(*call, schema.TableName) error) func(*call) (value, error) {
	return ofTable(func(c *call, name schema.TableName) (value, error) { return value{}, change(c, name) })
}

func enableTable(c *call, name schema.TableName) error  { return c.Client.EnableTable(c.ctx, name) }
func disableTable(c *call, name schema.TableName) error { return c.Client.DisableTable(c.ctx, name) }
func deleteTable(c *call, name schema.TableName) error  { return c.Client.DeleteTable(c.ctx, name) }

func (c *call) inState(name schema.TableName, want pb.TableState_State) (bool, error) {
	state, err := c.Client.TableState(c.ctx, name)
	return err == nil && state == want, err
}

func isTableEnabled(c *call, name schema.TableName) (value, error) {
	is, err := c.inState(name, pb.TableState_ENABLED)
	return boolean(is), err
}

// ignoring returns err unless it has the class.
func ignoring(class op.Class, err error) error {
	if op.ClassOf(err) == class {
		return nil
	}
	return err
}

func (c *call) tableExists(name schema.TableName) (bool, error) {
	_, err := c.Client.TableState(c.ctx, name)
	return err == nil, ignoring(op.TableNotFound, err)
}

// regions returns none for a table that does not exist.
func (c *call) regions(name schema.TableName) ([]*client.Location, error) {
	regions, err := c.Client.Table(name).Regions(c.ctx)
	return regions, ignoring(op.TableNotFound, err)
}

func (c *call) tableNames(request *pb.GetTableNamesRequest) ([]*pb.TableName, error) {
	var reply pb.GetTableNamesResponse
	err := c.Client.CallMaster(c.ctx, "GetTableNames", request, &reply)
	return reply.GetTableNames(), err
}

func getClusterID(c *call) (value, error) {
	var reply pb.GetClusterStatusResponse
	err := c.Client.CallMaster(c.ctx, "GetClusterStatus", &pb.GetClusterStatusRequest{Options: []pb.Option{pb.Option_CLUSTER_ID}}, &reply)
	return text(reply.GetClusterStatus().GetClusterId().GetClusterId()), err
}

// newFamily checks what HBase's client checks of a family. The master checks the rest.
func newFamily(name []byte, attributes, configuration schema.Attributes) (*schema.Family, error) {
	family := schema.NewFamily(string(name), attributes, configuration)
	if err := schema.CheckFamilyName(name); err != nil {
		return nil, illegal("%w", err)
	} else if family.MaxVersions <= 0 {
		return nil, illegal("Maximum versions must be positive")
	}
	return family, nil
}

func newTable[T any](name schema.TableName, attributes schema.Attributes, given []T, convert func(T) (*schema.Family, error)) (*schema.Table, error) {
	families, err := convertAll(given, convert)
	if err != nil {
		return nil, err
	}
	table := schema.NewTable(name, attributes, nil, families...)
	for i := 1; i < len(table.Families); i++ {
		if family := table.Families[i].Name; bytes.Equal(family, table.Families[i-1].Name) {
			return nil, illegal("the family '%s' is given twice", family)
		}
	}
	return table, nil
}

func convertAll[From, To any](items []From, convert func(From) (To, error)) (converted []To, err error) {
	converted = make([]To, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		converted[i], err = convert(items[i])
	}
	return converted, err
}

func ttlSeconds(family *schema.Family) int32 {
	return int32(min(family.TTLMillis/1000, math.MaxInt32))
}
