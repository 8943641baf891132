package service

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/node"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb/minkepb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
)

const (
	// A table's uploads are discarded when none of them was touched for uploadLifetime.
	uploadLifetime = 24 * time.Hour
	// maxUploads bounds the files that wait to be imported, and maxOpenUploads those being written or verified.
	maxUploads     = 250_000
	maxOpenUploads = 256
	// verifyPatience is how long a reply waits for a file's verification. After that the client asks again.
	verifyPatience = 5 * time.Second
)

// uploads holds the files that clients have sent and no snapshot lists yet. The catalog does not know them,
// so the node's next epoch removes them.
type uploads struct {
	mu          sync.Mutex
	tables      map[schema.TableName]*tableUploads
	count, open int
}

type tableUploads struct {
	files   map[string]*upload
	touched time.Time
}

// upload is one file. Its mutex is taken before that of uploads.
type upload struct {
	path string
	// stop ends the verification. settled is closed when that is over; failure and info are then set.
	stop    context.CancelFunc
	life    context.Context
	settled chan struct{}
	failure error
	info    *hfile.Info
	// leave frees the upload's place among the open ones.
	leave func()

	mu sync.Mutex
	// out is nil once the file is complete or abandoned.
	out      storage.Writer
	received int64
}

func (s *Service) uploadFile(_ *op.Call, r *minkepb.UploadFileRequest) (*minkepb.UploadFileResponse, error) {
	table := r.GetTable().Schema()
	if err := errors.Join(table.Check(), schema.CheckFamilyName(r.GetFamily())); err != nil {
		return nil, op.Errorf(op.DoNotRetry, "%w", err)
	}
	if !minkepb.ValidID(r.GetId()) {
		return nil, op.Errorf(op.DoNotRetry, "an upload's id is 32 hex digits")
	}
	discardAll(s.node, s.uploads.expire(s.config.Now()))
	u := s.uploads.find(table, r.GetId(), s.config.Now())
	if r.Offset != nil && r.GetOffset() == 0 {
		discardAll(s.node, s.uploads.remove(table, r.GetId(), u))
		var err error
		if u, err = s.uploads.start(s.node, table, r, s.config.Now()); err != nil {
			return nil, err
		}
	}
	if u == nil && r.Offset == nil {
		return &minkepb.UploadFileResponse{}, nil
	}
	if u == nil {
		return nil, op.Errorf(op.DoNotRetry, "the upload %s is gone; a server forgets its uploads when it restarts", r.GetId())
	}
	response, err := u.serve(r, s.config.Store)
	if err != nil {
		discardAll(s.node, s.uploads.remove(table, r.GetId(), u))
		return nil, op.Errorf(op.DoNotRetry, "the upload %s failed: %w", r.GetId(), err)
	}
	return response, nil
}

func (u *upload) serve(r *minkepb.UploadFileRequest, store storage.FS) (*minkepb.UploadFileResponse, error) {
	response, err := u.receive(r, store)
	if err != nil || !response.GetComplete() {
		return response, err
	}
	select {
	case <-u.settled:
		response.Verified = new(true)
		return response, u.failure
	case <-time.After(verifyPatience):
		return response, nil
	}
}

// receive takes the next piece. It ignores a repeat of the one before, whose reply was lost.
func (u *upload) receive(r *minkepb.UploadFileRequest, store storage.FS) (*minkepb.UploadFileResponse, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case u.life.Err() != nil:
		return nil, errors.New("another client has started it again")
	case r.Offset != nil && r.GetOffset() == u.received && u.out != nil:
		if _, err := u.out.Write(r.GetData()); err != nil {
			return nil, err
		}
		if u.received += int64(len(r.GetData())); r.GetLast() {
			go u.settle(u.out, store, r.GetId())
			u.out = nil
		}
	case r.Offset != nil && r.GetOffset()+int64(len(r.GetData())) != u.received:
		return nil, fmt.Errorf("a piece starts at %d, after %d bytes", r.GetOffset(), u.received)
	}
	return &minkepb.UploadFileResponse{Received: new(u.received), Complete: new(u.out == nil)}, nil
}

// settle makes a complete file durable, and verifies what the store now has.
func (u *upload) settle(out storage.Writer, store storage.FS, name string) {
	defer close(u.settled)
	defer u.leave()
	if u.failure = errors.Join(out.Sync(), out.Close()); u.failure == nil {
		u.info, u.failure = hfile.VerifyIn(u.life, store, u.path, name)
	}
}

// abandon returns once nothing uses the upload's file.
func (u *upload) abandon() {
	u.stop()
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.out == nil {
		<-u.settled
		return
	}
	_ = u.out.Close() // The file is about to be removed.
	u.out, u.failure = nil, context.Canceled
	u.leave()
	close(u.settled)
}

func discardAll(n *node.Node, removed []*upload) {
	for _, u := range removed {
		u.abandon()
		n.DiscardFile(u.path)
	}
}

func (all *uploads) find(table schema.TableName, id string, now time.Time) *upload {
	all.mu.Lock()
	defer all.mu.Unlock()
	if t := all.tables[table]; t != nil {
		t.touched = now
		return t.files[id]
	}
	return nil
}

func (all *uploads) start(n *node.Node, table schema.TableName, r *minkepb.UploadFileRequest, now time.Time) (*upload, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	t := all.tables[table]
	switch {
	case all.count >= maxUploads || all.open >= maxOpenUploads:
		return nil, op.Errorf(op.DoNotRetry, "the server holds %d uploads, %d of them unfinished, and its limits are %d and %d", all.count, all.open, maxUploads, maxOpenUploads)
	case t != nil && t.files[r.GetId()] != nil:
		return nil, op.Errorf(op.DoNotRetry, "another client is uploading %s", r.GetId())
	}
	path, out, err := n.CreateFile(schema.Region{Table: table}, r.GetFamily())
	if err != nil {
		return nil, err
	}
	u := &upload{path: path, out: out, settled: make(chan struct{}), leave: all.leave}
	u.life, u.stop = context.WithCancel(context.Background())
	if all.tables == nil {
		all.tables = map[schema.TableName]*tableUploads{}
	}
	if t == nil {
		t = &tableUploads{files: map[string]*upload{}, touched: now}
		all.tables[table] = t
	}
	t.files[r.GetId()], all.count, all.open = u, all.count+1, all.open+1
	return u, nil
}

func (all *uploads) leave() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open--
}

// remove returns the upload if it was still listed, and it is then the caller's to discard.
func (all *uploads) remove(table schema.TableName, id string, u *upload) []*upload {
	all.mu.Lock()
	defer all.mu.Unlock()
	if t := all.tables[table]; u == nil || t == nil || t.files[id] != u {
		return nil
	}
	all.forget(table, id)
	return []*upload{u}
}

func (all *uploads) forget(table schema.TableName, id string) {
	files := all.tables[table].files
	delete(files, id)
	if all.count--; len(files) == 0 {
		delete(all.tables, table)
	}
}

func (all *uploads) expire(now time.Time) []*upload {
	return all.removeTables(func(t *tableUploads) bool { return now.Sub(t.touched) > uploadLifetime })
}

func (all *uploads) removeTables(due func(*tableUploads) bool) (removed []*upload) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for table, t := range all.tables {
		if due(t) {
			for id, u := range t.files {
				removed = append(removed, u)
				all.forget(table, id)
			}
		}
	}
	return removed
}

// claim lets use find a table's verified uploads. If it succeeds, those that it found are its own.
func (all *uploads) claim(table schema.TableName, use func(find func(id string) *upload) error) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	found := map[string]bool{}
	err := use(func(id string) *upload {
		if t := all.tables[table]; t != nil && t.files[id] != nil && t.files[id].verified() {
			found[id] = true
			return t.files[id]
		}
		return nil
	})
	if err == nil {
		for id := range found {
			all.forget(table, id)
		}
	}
	return err
}

func (u *upload) verified() bool {
	select {
	case <-u.settled:
		return u.failure == nil
	default:
		return false
	}
}

// close leaves the files for the next epoch to remove.
func (all *uploads) close() {
	for _, u := range all.removeTables(func(*tableUploads) bool { return true }) {
		u.abandon()
	}
}
