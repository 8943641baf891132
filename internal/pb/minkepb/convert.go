// Package minkepb holds the messages by which snapshots move between clusters and stores.
package minkepb

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/schema"
)

const idSize = 16

// FileID returns the id of the file that the facts, together, identify.
func FileID(facts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", facts))
	return hex.EncodeToString(sum[:idSize])
}

// ValidID reports whether an untrusted id has the form that FileID gives, and so is safe in a file's name.
func ValidID(id string) bool {
	return len(id) == 2*idSize && strings.Trim(id, "0123456789abcdef") == ""
}

// FromEntry returns the message for a store's entry for the file with that id.
func FromEntry(id string, file schema.StoreFile) *Entry {
	return &Entry{File: &id, Start: file.Start, End: file.End, Seq: &file.Seq, BulkLoaded: &file.BulkLoaded,
		Share: &file.Share, Created: &file.Created, Major: &file.Major}
}

// Schema returns the entry without its file's path and size.
func (x *Entry) Schema() schema.StoreFile {
	return schema.StoreFile{Range: cell.Range{Start: x.GetStart(), End: x.GetEnd()}, Seq: x.GetSeq(), BulkLoaded: x.GetBulkLoaded(),
		Share: x.GetShare(), Created: x.GetCreated(), Major: x.GetMajor()}
}

// Size returns the size of all the snapshot's files.
func (x *Manifest) Size() (size int64) {
	for _, file := range x.GetFiles() {
		size += file.GetSize()
	}
	return size
}
