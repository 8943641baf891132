package verify

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/region"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/wal"
)

// The largest frames in which one flipped bit is looked for, in bytes. The larger the frame, the likelier other damage
// passes for one. The catalog's limit covers its checkpoints, since there is no doing without them.
const (
	maxMendedLogFrame     = 64 << 10
	maxMendedCatalogFrame = 1 << 20
)

// mendCatalog takes the error with which the catalog failed to load.
func (s *salvager) mendCatalog(failure error) error {
	if damage, ok := errors.AsType[*wal.CorruptError](failure); !ok || damage.File != s.name {
		return fmt.Errorf("the catalog must be sound first: %w", failure)
	}
	mended, err := s.mendWith(maxMendedCatalogFrame, func(store storage.FS) error {
		_, err := catalog.LoadFrom(store)
		return err
	})
	if err == nil && !mended {
		return fmt.Errorf("%w; that is more than a flipped bit, so restore the data from a backup", failure)
	}
	return err
}

func (s *salvager) mend(segment *catalog.Segment) (bool, error) {
	return s.mendWith(maxMendedLogFrame, func(store storage.FS) error {
		_, err := segment.Read(store, func(uint64, []byte) error { return nil })
		return err
	})
}

// mendWith corrects flipped bits in a copy of the file until read accepts it, and only then in the file itself.
func (s *salvager) mendWith(maxFrame int, read func(storage.FS) error) (mended bool, err error) {
	data, err := os.ReadFile(s.original())
	if err != nil {
		return false, err
	}
	var changed []int64
	for {
		err := read(storage.MemoryWith(s.name, data))
		if err == nil {
			return true, s.patch(data, changed)
		}
		damage, ok := errors.AsType[*wal.CorruptError](err)
		if !ok {
			return false, err
		}
		at, mended := wal.Mend(data, damage.Offset, maxFrame)
		if !mended {
			return false, nil
		}
		changed = append(changed, at)
	}
}

// patch keeps a copy of the original, and then gives it the bytes that data has at some offsets.
func (s *salvager) patch(data []byte, offsets []int64) error {
	original, err := os.ReadFile(s.original())
	if err != nil {
		return err
	}
	kept, err := s.keptPath()
	if err != nil {
		return err
	}
	if err := os.WriteFile(kept, original, 0o600); err != nil {
		return err
	}
	file, err := os.OpenFile(s.original(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	for _, at := range offsets {
		_, failure := file.WriteAt(data[at:at+1], at)
		err = errors.Join(err, failure)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// rewriteLog keeps every whole frame, those after the damage included.
func (s *salvager) rewriteLog(segment *catalog.Segment) (losses []string, err error) {
	data, err := os.ReadFile(s.original())
	if err != nil {
		return nil, err
	}
	var gaps []wal.Gap
	var size int64
	name, err := s.replacement(func(file storage.Writer) error {
		out, err := wal.NewWriter(file)
		if err != nil {
			return err
		}
		gaps, err = wal.Salvage(data, segment.Synced, out)
		size = out.Size()
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, gap := range gaps {
		losses = append(losses, fmt.Sprintf("the unflushed writes in bytes %d to %d, made between %s and %s",
			gap.From, gap.To, timeOf(gap.Before, "the start of the file"), timeOf(gap.After, "the end of the file")))
	}
	return losses, s.catalog.ReplaceSegment(segment, name, size)
}

func timeOf(record []byte, otherwise string) string {
	stamp, err := region.StampOf(record)
	if err != nil {
		return otherwise
	}
	return time.UnixMilli(stamp).UTC().Format("2006-01-02T15:04:05.000Z")
}
