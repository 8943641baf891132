package client

import (
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/wire"
)

// CallMaster calls any method of MasterService on the active master. A request that has fields
// for a nonce gets one, so that a retry does not run it twice.
func (c *Client) CallMaster(ctx context.Context, method string, request, response proto.Message) error {
	c.setNonce(request.ProtoReflect())
	return c.retry(ctx, func() (err error) {
		master := c.locations.knownMaster()
		if master == nil {
			if master, err = c.findMaster(ctx); err != nil {
				return err
			}
			c.locations.setMaster(master)
		}
		if err = c.invoke(ctx, master.Address(), wire.MasterService, method, request, response); isAmong(err, movedClasses) {
			c.locations.setMaster(nil)
		}
		return err
	})
}

func (c *Client) setNonce(request protoreflect.Message) {
	fields := request.Descriptor().Fields()
	if group, id := fields.ByName("nonce_group"), fields.ByName("nonce"); group != nil && id != nil {
		nonce := c.newNonce()
		request.Set(group, protoreflect.ValueOfUint64(nonce.Group))
		request.Set(id, protoreflect.ValueOfUint64(nonce.ID))
	}
}

// CallAdmin calls any method of AdminService, once, on the server at a host:port address.
func (c *Client) CallAdmin(ctx context.Context, address, method string, request, response proto.Message) error {
	return c.invoke(ctx, address, wire.AdminService, method, request, response)
}

// Started is the response of a method that starts a procedure.
type Started interface {
	proto.Message
	GetProcId() uint64
}

// RunProcedure is CallMaster for a method that starts a procedure, and waits for that to end.
func (c *Client) RunProcedure(ctx context.Context, method string, request proto.Message, response Started) error {
	if err := c.CallMaster(ctx, method, request, response); err != nil {
		return err
	}
	return c.WaitForProcedure(ctx, response.GetProcId())
}

// WaitForProcedure returns the outcome of a procedure. One that the master has forgotten counts as a success.
func (c *Client) WaitForProcedure(ctx context.Context, id uint64) error {
	return poll(ctx, func() (bool, error) {
		var result pb.GetProcedureResultResponse
		if err := c.CallMaster(ctx, "getProcedureResult", &pb.GetProcedureResultRequest{ProcId: &id}, &result); err != nil {
			return false, err
		}
		if failure := result.GetException().GetGenericException(); failure != nil {
			return false, wire.Exception(failure.GetClassName(), failure.GetMessage())
		}
		return result.GetState() != pb.GetProcedureResultResponse_RUNNING, nil
	})
}

// Descriptor returns a table's descriptor, or an error of class op.TableNotFound.
func (c *Client) Descriptor(ctx context.Context, name schema.TableName) (*schema.Table, error) {
	tables, err := c.descriptors(ctx, &pb.GetTableDescriptorsRequest{TableNames: []*pb.TableName{pb.FromTableName(name)}})
	if err != nil {
		return nil, err
	}
	if len(tables) == 0 {
		return nil, op.Errorf(op.TableNotFound, "%s", name)
	}
	return tables[0], nil
}

// Descriptors returns the user tables whose whole names match a Java regular expression; if it is empty, all of them.
func (c *Client) Descriptors(ctx context.Context, pattern string) ([]*schema.Table, error) {
	request := &pb.GetTableDescriptorsRequest{}
	if pattern != "" {
		request.Regex = &pattern
	}
	return c.descriptors(ctx, request)
}

func (c *Client) descriptors(ctx context.Context, request *pb.GetTableDescriptorsRequest) (tables []*schema.Table, err error) {
	var reply pb.GetTableDescriptorsResponse
	err = c.CallMaster(ctx, "GetTableDescriptors", request, &reply)
	for _, table := range reply.GetTableSchema() {
		tables = append(tables, table.Schema())
	}
	return tables, err
}

// TableState returns whether a table is enabled, or an error of class op.TableNotFound.
func (c *Client) TableState(ctx context.Context, name schema.TableName) (pb.TableState_State, error) {
	var reply pb.GetTableStateResponse
	err := c.CallMaster(ctx, "GetTableState", &pb.GetTableStateRequest{TableName: pb.FromTableName(name)}, &reply)
	return reply.GetTableState().GetState(), err
}

// CreateNamespace creates a namespace with the given properties.
func (c *Client) CreateNamespace(ctx context.Context, name string, properties schema.Attributes) error {
	namespace := &pb.NamespaceDescriptor{Name: append([]byte{}, name...), Configuration: pb.StringPairs(properties)}
	return c.RunProcedure(ctx, "CreateNamespace", &pb.CreateNamespaceRequest{NamespaceDescriptor: namespace}, &pb.CreateNamespaceResponse{})
}

// CreateTable creates a table with a region starting at each of the split keys, and one before them.
func (c *Client) CreateTable(ctx context.Context, table *schema.Table, splits [][]byte) error {
	return c.RunProcedure(ctx, "CreateTable", &pb.CreateTableRequest{TableSchema: pb.FromTable(table), SplitKeys: splits}, &pb.CreateTableResponse{})
}

// ModifyTable replaces a table's descriptor.
func (c *Client) ModifyTable(ctx context.Context, table *schema.Table) error {
	request := &pb.ModifyTableRequest{TableName: pb.FromTableName(table.Name), TableSchema: pb.FromTable(table)}
	return c.RunProcedure(ctx, "ModifyTable", request, &pb.ModifyTableResponse{})
}

// EnableTable opens a disabled table's regions.
func (c *Client) EnableTable(ctx context.Context, name schema.TableName) error {
	return c.RunProcedure(ctx, "EnableTable", &pb.EnableTableRequest{TableName: pb.FromTableName(name)}, &pb.EnableTableResponse{})
}

// DisableTable closes a table's regions.
func (c *Client) DisableTable(ctx context.Context, name schema.TableName) error {
	return c.RunProcedure(ctx, "DisableTable", &pb.DisableTableRequest{TableName: pb.FromTableName(name)}, &pb.DisableTableResponse{})
}

// DeleteTable deletes a disabled table.
func (c *Client) DeleteTable(ctx context.Context, name schema.TableName) error {
	return c.RunProcedure(ctx, "DeleteTable", &pb.DeleteTableRequest{TableName: pb.FromTableName(name)}, &pb.DeleteTableResponse{})
}

// Snapshot takes a snapshot, and waits until it is complete.
func (c *Client) Snapshot(ctx context.Context, snapshot *pb.SnapshotDescription) error {
	var started pb.SnapshotResponse
	if err := c.CallMaster(ctx, "Snapshot", &pb.SnapshotRequest{Snapshot: snapshot}, &started); err != nil {
		return err
	}
	if started.ProcId != nil {
		return c.WaitForProcedure(ctx, uint64(started.GetProcId()))
	}
	return poll(ctx, func() (bool, error) {
		var reply pb.IsSnapshotDoneResponse
		err := c.CallMaster(ctx, "IsSnapshotDone", &pb.IsSnapshotDoneRequest{Snapshot: snapshot}, &reply)
		return reply.GetDone(), err
	})
}

// Snapshots lists the complete snapshots.
func (c *Client) Snapshots(ctx context.Context) ([]*pb.SnapshotDescription, error) {
	var reply pb.GetCompletedSnapshotsResponse
	err := c.CallMaster(ctx, "GetCompletedSnapshots", &pb.GetCompletedSnapshotsRequest{}, &reply)
	return reply.GetSnapshots(), err
}

// DeleteSnapshot deletes a snapshot.
func (c *Client) DeleteSnapshot(ctx context.Context, name string) error {
	return c.CallMaster(ctx, "DeleteSnapshot", &pb.DeleteSnapshotRequest{Snapshot: &pb.SnapshotDescription{Name: &name}}, &pb.DeleteSnapshotResponse{})
}

// RestoreSnapshot gives a table a snapshot's contents. If the table exists it must be disabled, and if not it is a clone.
func (c *Client) RestoreSnapshot(ctx context.Context, name string, table schema.TableName) error {
	request := &pb.RestoreSnapshotRequest{Snapshot: &pb.SnapshotDescription{Name: &name, Table: new(table.String())}}
	return c.RunProcedure(ctx, "RestoreSnapshot", request, &pb.RestoreSnapshotResponse{})
}
