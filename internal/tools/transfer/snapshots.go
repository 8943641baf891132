package transfer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/schema"
)

// Describe returns the manifest of one of a cluster's snapshots.
func Describe(ctx context.Context, cluster *client.Client, snapshot string) (*minkepb.Manifest, error) {
	manifest := new(minkepb.Manifest)
	return manifest, cluster.CallMaster(ctx, "DescribeSnapshot", &minkepb.DescribeSnapshotRequest{Snapshot: &snapshot}, manifest)
}

// Download writes one of a snapshot's files to out.
func Download(ctx context.Context, cluster *client.Client, snapshot string, file *minkepb.File, out io.Writer) error {
	for offset := int64(0); offset < file.GetSize(); {
		var piece minkepb.ReadSnapshotFileResponse
		request := &minkepb.ReadSnapshotFileRequest{Snapshot: &snapshot, File: file, Offset: &offset, Length: new(uint32(pieceSize))}
		if err := cluster.CallMaster(ctx, "ReadSnapshotFile", request, &piece); err != nil {
			return err
		}
		if len(piece.Data) == 0 {
			return fmt.Errorf("the server's file %s ends after %d of its %d bytes", file.GetPath(), offset, file.GetSize())
		}
		if _, err := out.Write(piece.Data); err != nil {
			return err
		}
		offset += int64(len(piece.Data))
	}
	return nil
}

// Import makes a snapshot of uploaded files.
func Import(ctx context.Context, cluster *client.Client, manifest *minkepb.Manifest) error {
	return cluster.RunProcedure(ctx, "ImportSnapshot", &minkepb.ImportSnapshotRequest{Manifest: manifest}, &minkepb.ImportSnapshotResponse{})
}

// FindTable returns a table's descriptor, or nil if there is no such table.
func FindTable(ctx context.Context, cluster *client.Client, name schema.TableName) (*schema.Table, error) {
	table, err := cluster.Descriptor(ctx, name)
	if class := op.ClassOf(err); err != nil && (class == op.TableNotFound || class == op.NamespaceNotFound) {
		return nil, nil
	}
	return table, err
}

// CreateTable makes a new table, and its namespace if need be, of uploaded files. The table appears whole or not at all.
func CreateTable(ctx context.Context, cluster *client.Client, manifest *minkepb.Manifest) error {
	name := manifest.GetTable().GetTableName().Schema()
	if name.Namespace != schema.DefaultNamespace {
		if err := cluster.CreateNamespace(ctx, name.Namespace, nil); err != nil && op.ClassOf(err) != op.NamespaceExists {
			return err
		}
	}
	// Restoring a snapshot would replace a disabled table that has appeared during the upload.
	if existing, err := FindTable(ctx, cluster, name); err != nil || existing != nil {
		return cmp.Or(err, op.Errorf(op.TableExists, "the table %s exists", name))
	}
	manifest, stage := proto.CloneOf(manifest), "minke-transfer-"+rand.Text()
	manifest.Snapshot = &pb.SnapshotDescription{Name: &stage}
	// From here on an interrupt would only waste the uploads and leave the snapshot behind.
	ctx = context.WithoutCancel(ctx)
	if err := Import(ctx, cluster, manifest); err != nil {
		return err
	}
	return errors.Join(cluster.RestoreSnapshot(ctx, stage, name), cluster.DeleteSnapshot(ctx, stage))
}
