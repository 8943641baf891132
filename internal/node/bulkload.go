package node

import (
	"errors"
	"io"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/region"
)

const copyBufferSize = 1 << 20

// BulkSource is an HFile from outside the store, for one family. Name is for errors.
type BulkSource struct {
	Family []byte
	Name   string
	*io.SectionReader
}

// Close does nothing: the file is the caller's.
func (BulkSource) Close() error { return nil }

// Import copies files into the store and adds all of them to the region, or none. It is the copies that
// are verified, so a source that changes meanwhile does no harm.
func (r *Region) Import(sources []BulkSource) (err error) {
	var files []region.BulkFile
	for i := 0; i < len(sources) && err == nil; i++ {
		var file region.BulkFile
		if file, err = r.copyIn(sources[i]); file.Path != "" {
			files = append(files, file)
		}
	}
	if err == nil {
		err = r.BulkLoad(files)
		r.reviewFiles()
	}
	// Files whose commit is in doubt are removed once it is settled.
	if err != nil && !errors.Is(err, catalog.ErrInDoubt) {
		for _, file := range files {
			if !r.node.state().Referenced(file.Path) {
				r.node.DiscardFile(file.Path)
			}
		}
	}
	return err
}

// copyIn returns the copy even after an error, if it has begun one.
func (r *Region) copyIn(source BulkSource) (region.BulkFile, error) {
	// Opening reads only the file's end, and spares the copy of something that is no HFile at all.
	original, err := hfile.Open(source, source.Name, hfile.NewSlot(nil))
	if err != nil {
		return region.BulkFile{}, err
	}
	defer original.Close()
	path, out, err := r.node.CreateFile(r.Info(), source.Family)
	if err != nil {
		return region.BulkFile{}, err
	}
	file := region.BulkFile{Family: source.Family, Path: path}
	if file.Size, err = io.CopyBuffer(struct{ io.Writer }{out}, source, make([]byte, copyBufferSize)); err == nil {
		err = out.Sync()
	}
	if err = errors.Join(err, out.Close()); err != nil {
		return file, err
	}
	return file, r.node.verify(path, source.Name)
}

func (n *Node) verify(path, name string) error {
	stored, err := n.config.Store.Open(path)
	if err != nil {
		return err
	}
	reader, err := hfile.Open(stored, name, hfile.NewSlot(nil))
	if err != nil {
		return err
	}
	defer reader.Close()
	return reader.Verify(n.stopping)
}
