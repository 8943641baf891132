// Package transfer moves snapshots into and out of a Minke cluster, file by file.
package transfer

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/tools/progress"
)

const (
	pieceSize = 4 << 20
	// Parallelism is how many files or regions a tool works on at once.
	Parallelism = 4
)

// Each calls do for every item, several at a time, until one fails.
func Each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(Parallelism)
	for _, item := range items {
		if inner.Err() == nil {
			group.Go(func() error { return do(inner, item) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Upload is one file on its way to a server, which keeps what it has received for a later run.
type Upload struct {
	ctx     context.Context
	cluster *client.Client
	request *minkepb.UploadFileRequest
	state   minkepb.UploadFileResponse
	// piece follows the first offset bytes.
	piece  []byte
	offset int64
}

// OpenUpload asks how far the upload with an id is. Writing starts the file again.
func OpenUpload(ctx context.Context, cluster *client.Client, table schema.TableName, id string, family []byte) (*Upload, error) {
	u := &Upload{ctx: ctx, cluster: cluster, request: &minkepb.UploadFileRequest{Table: pb.FromTableName(table), Id: &id, Family: family}}
	return u, u.call(nil, nil, false)
}

// call returns only when the file is incomplete or verified.
func (u *Upload) call(offset *int64, data []byte, last bool) error {
	u.request.Offset, u.request.Data, u.request.Last = offset, data, &last
	for {
		err := u.cluster.CallMaster(u.ctx, "UploadFile", u.request, &u.state)
		if err != nil || u.state.GetComplete() == u.state.GetVerified() {
			return err
		}
		u.request.Offset, u.request.Data = nil, nil
	}
}

// Done reports whether the server has the whole file, and has verified it.
func (u *Upload) Done() bool { return u.state.GetVerified() }

// Size returns how many bytes the server has.
func (u *Upload) Size() int64 { return u.state.GetReceived() }

// Write implements io.Writer.
func (u *Upload) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), pieceSize-len(u.piece))
		if u.piece, rest = append(u.piece, rest[:n]...), rest[n:]; len(u.piece) == pieceSize {
			if err := u.send(false); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (u *Upload) send(last bool) error {
	err := u.call(new(u.offset), u.piece, last)
	u.offset, u.piece = u.offset+int64(len(u.piece)), u.piece[:0]
	return err
}

// Finish sends the rest, and waits for the server to verify the file.
func (u *Upload) Finish() error { return u.send(true) }

// Opener opens one of a manifest's files.
type Opener func(*minkepb.File) (storage.Reader, error)

// UploadFiles sends whatever the server lacks of a manifest's files, and returns how many bytes that was.
func UploadFiles(ctx context.Context, cluster *client.Client, manifest *minkepb.Manifest, open Opener, report io.Writer) (int64, error) {
	table := manifest.GetTable().GetTableName().Schema()
	meter := NewMeter(report, "upload "+table.String(), manifest.Size())
	defer meter.Stop()
	err := Each(ctx, manifest.GetFiles(), func(ctx context.Context, file *minkepb.File) error {
		upload, err := OpenUpload(ctx, cluster, table, file.GetId(), file.GetFamily())
		if err == nil {
			if meter.Skip(upload.Size()); !upload.Done() {
				err = upload.resume(file, open, meter)
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.GetPath(), err)
		}
		return nil
	})
	return meter.Moved(), err
}

func (u *Upload) resume(file *minkepb.File, open Opener, meter *Meter) error {
	source, err := open(file)
	if err != nil {
		return err
	}
	defer source.Close()
	if source.Size() != file.GetSize() {
		return fmt.Errorf("the file has %d bytes, and should have %d", source.Size(), file.GetSize())
	}
	u.offset = u.Size()
	rest := io.NewSectionReader(source, u.offset, source.Size()-u.offset)
	if _, err := io.CopyBuffer(io.MultiWriter(u, meter), rest, make([]byte, min(1<<20, rest.Size()+1))); err != nil {
		return err
	}
	return u.Finish()
}

// Meter reports the progress of copying files. As an io.Writer it counts what is written to it.
type Meter struct {
	*progress.Meter
	moved atomic.Int64
}

// NewMeter starts reporting on so many bytes.
func NewMeter(report io.Writer, task string, total int64) *Meter {
	return &Meter{Meter: progress.Start(report, task, progress.Bytes, total)}
}

// Write implements io.Writer.
func (m *Meter) Write(p []byte) (int, error) {
	m.moved.Add(int64(len(p)))
	m.Add(int64(len(p)), int64(len(p)))
	return len(p), nil
}

// Skip counts bytes that were there already.
func (m *Meter) Skip(size int64) { m.Add(0, size) }

// Moved returns how many bytes were written.
func (m *Meter) Moved() int64 { return m.moved.Load() }
