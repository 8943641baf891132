package schema

import "github.com/minkedb/minke/internal/cell"

// StoreFile is one entry in a family's list of files. Splits, snapshots and clones make several entries for one file.
type StoreFile struct {
	// Path is the file's name in the store. It is never reused.
	Path string
	// Range is the rows of the file that count. A split narrows it, and nothing widens it.
	cell.Range
	// Seq is at least the sequence number of every cell in the file. Of two files, the one with the larger is newer.
	Seq uint64
	// BulkLoaded means that every cell has the number Seq, whatever the file says.
	BulkLoaded bool
	// Size is the whole file's, and Share an estimate of the bytes within Range.
	Size, Share int64
	// Created is when the file was written, in milliseconds, and Major whether by a major compaction.
	Created int64
	Major   bool
}

// Store is what is durable of one family of one region, apart from the log.
type Store struct {
	// Files is ordered by Seq, oldest first.
	Files []StoreFile
	// Flushed is the sequence number up to which the family's log records are in Files.
	Flushed uint64
}
