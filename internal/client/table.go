package client

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/wire"
)

// Table is the calls on one table's rows.
type Table struct {
	client *Client
	name   schema.TableName
}

// Table returns a handle, without asking whether the table exists.
func (c *Client) Table(name schema.TableName) *Table { return &Table{c, name} }

// Name returns the table's name.
func (t *Table) Name() schema.TableName { return t.name }

// regionCall is one attempt at a call on a region.
type regionCall func(s server, call *op.Call, at *Location) error

func (t *Table) attempt(ctx context.Context, where target, do regionCall) error {
	at, err := t.locate(ctx, where)
	if err == nil {
		s, call := t.client.server(ctx, at.Server.Address())
		err = do(s, call, at)
	}
	return t.explain(ctx, at, err)
}

func (t *Table) onRow(ctx context.Context, row []byte, do regionCall) error {
	return t.client.retry(ctx, func() error { return t.attempt(ctx, target{row: row}, do) })
}

func checkRow(row []byte) error {
	if len(row) == 0 || len(row) > cell.MaxRowLength {
		return op.Errorf(op.DoNotRetry, "a row key must have 1 to %d bytes, and this one has %d", cell.MaxRowLength, len(row))
	}
	return nil
}

// Get appends one row to out. It has no cells if nothing matched.
func (t *Table) Get(ctx context.Context, get *op.Get, out *op.Results) error {
	if err := checkRow(get.Row); err != nil {
		return err
	}
	return t.onRow(ctx, get.Row, func(s server, call *op.Call, at *Location) error { return s.Get(call, at.Name, get, out) })
}

// Mutate applies one mutation, and returns the new cells of an increment or append.
func (t *Table) Mutate(ctx context.Context, mutation op.Mutation) (cell.Block, error) {
	var out op.Results
	_, err := t.Write(ctx, &op.Write{Mutations: []op.Mutation{mutation}}, &out)
	return out.Cells, err
}

// Write applies mutations of one row together, unless a condition fails, and appends one row to out: the new
// cells of its increments and appends. It gives those a nonce. As in HBase, a condition whose reply was lost is checked again.
func (t *Table) Write(ctx context.Context, write *op.Write, out *op.Results) (applied bool, err error) {
	if len(write.Mutations) == 0 {
		return false, op.Errorf(op.DoNotRetry, "a write needs a mutation")
	}
	row := write.Mutations[0].Row
	if err := checkRow(row); err != nil {
		return false, err
	}
	nonce := t.client.newNonce()
	for i := range write.Mutations {
		if m := &write.Mutations[i]; needsNonce(m) {
			m.Nonce = nonce
		}
	}
	err = t.onRow(ctx, row, func(s server, call *op.Call, at *Location) (err error) {
		applied, err = s.Mutate(call, at.Name, write, out)
		return err
	})
	return applied, err
}

func needsNonce(m *op.Mutation) bool {
	return m != nil && (m.Kind == op.Increment || m.Kind == op.Append)
}

// Endpoint calls a method of a coprocessor endpoint on the region that holds row.
func (t *Table) Endpoint(ctx context.Context, row []byte, service, method string, request, response proto.Message) error {
	body, err := proto.Marshal(request)
	if err != nil {
		return err
	}
	return t.onRow(ctx, row, func(s server, call *op.Call, at *Location) error {
		return execService(s, call, at, &pb.CoprocessorServiceCall{Row: row, ServiceName: &service, MethodName: &method, Request: body}, response)
	})
}

func execService(s server, call *op.Call, at *Location, request *pb.CoprocessorServiceCall, response proto.Message) error {
	// Both fields are required, and nil would leave them out.
	request.Row, request.Request = append([]byte{}, request.Row...), append([]byte{}, request.Request...)
	var reply pb.CoprocessorServiceResponse
	err := s.invoke(call, wire.ClientService, "ExecService", &pb.CoprocessorServiceRequest{Region: pb.FromRegionName(at.Name), Call: request}, &reply)
	if err != nil {
		return err
	}
	return proto.Unmarshal(reply.GetValue().GetValue(), response)
}

// BulkFile is an HFile of one family, by a path that the server can read.
type BulkFile struct {
	Family []byte
	Path   string
}

// BulkLoad adds files to the region that holds row, all or none. It returns false if one of them
// reaches outside that region, as after a split. The server may move the files, unless keep is set.
func (t *Table) BulkLoad(ctx context.Context, row []byte, files []BulkFile, keep bool) (loaded bool, err error) {
	request := &pb.BulkLoadHFileRequest{AssignSeqNum: new(true), CopyFile: &keep}
	for _, file := range files {
		request.FamilyPath = append(request.FamilyPath, &pb.BulkLoadHFileRequest_FamilyPath{Family: file.Family, Path: &file.Path})
	}
	err = t.onRow(ctx, row, func(s server, call *op.Call, at *Location) error {
		region := pb.FromRegionName(at.Name)
		var prepared pb.PrepareBulkLoadResponse
		err := s.invoke(call, wire.ClientService, "PrepareBulkLoad", &pb.PrepareBulkLoadRequest{TableName: pb.FromTableName(t.name), Region: region}, &prepared)
		if err != nil {
			return err
		}
		request.Region, request.BulkToken = region, prepared.BulkToken
		var reply pb.BulkLoadHFileResponse
		err = s.invoke(call, wire.ClientService, "BulkLoadHFile", request, &reply)
		loaded = reply.GetLoaded()
		// A failure here leaves an empty staging folder, and does not undo the load.
		_ = s.invoke(call, wire.ClientService, "CleanupBulkLoad", &pb.CleanupBulkLoadRequest{BulkToken: prepared.BulkToken, Region: region}, &pb.CleanupBulkLoadResponse{})
		return err
	})
	return loaded, err
}
