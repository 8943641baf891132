package region

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"github.com/minkedb/minke/internal/schema"
)

// Policy says which files are worth compacting. A family's own settings come before it.
type Policy struct {
	// MinFiles is the number of files at which a minor compaction starts, and MaxFiles the most that it takes.
	MinFiles, MaxFiles int
	// Ratio is how large a file may be beside the others that it is merged with, unless all come to less than SmallSize
	// bytes. So each rewrite makes a cell's file at least 1 + 1/Ratio times as large, which bounds their number.
	Ratio     float64
	SmallSize int64
	// CrowdedFiles is the number of files at which the cheapest merge is made, however uneven.
	CrowdedFiles int
	// MajorInterval is the mean time between major compactions; zero or less is never.
	MajorInterval time.Duration
	// NarrowedFor is how long after a split a region goes on sharing its parent's files. Under load they are merged
	// in the ordinary way before that, which saves a rewrite.
	NarrowedFor time.Duration
}

const (
	hbaseRatio     = 1.2
	hbaseSmallSize = 128 << 20
)

// DefaultPolicy has HBase's counts and interval. HBase's ratio and small size would rewrite more.
var DefaultPolicy = Policy{
	MinFiles: 3, MaxFiles: 10, Ratio: 0.6, SmallSize: 4 << 20, CrowdedFiles: 16,
	MajorInterval: 7 * 24 * time.Hour, NarrowedFor: 5 * time.Minute,
}

// Urge says why a compaction is considered.
type Urge uint8

const (
	// Routine is the node's own: for the number of files, their age, their expiry or a split.
	Routine Urge = iota
	// Minor is a user's request, which merges what HBase would.
	Minor
	// Major rewrites all of a family's files, and drops deleted cells and their markers.
	Major
)

// of returns the policy for one family.
func (p Policy) of(f *schema.Family, urge Urge) Policy {
	p.MinFiles = max(2, cmp.Or(f.MinFilesToCompact, p.MinFiles))
	p.MaxFiles = max(p.MaxFiles, p.MinFiles)
	p.MajorInterval = cmp.Or(f.MajorInterval, p.MajorInterval)
	if urge == Minor {
		p.Ratio, p.SmallSize = hbaseRatio, hbaseSmallSize
	} else if p.MinFiles == 2 {
		// Of two files, the larger is at least the size of the other.
		p.Ratio = max(p.Ratio, hbaseRatio)
	}
	return p
}

// pick returns the neighbouring files to merge, or none. Both are oldest first.
func (p Policy) pick(files []*file) []*file {
	var best, cheapest []*file
	for start := range files {
		var total, largest int64
		for end := start + 1; end <= min(len(files), start+p.MaxFiles); end++ {
			total, largest = total+files[end-1].Share, max(largest, files[end-1].Share)
			window := files[start:end]
			if len(window) < p.MinFiles {
				continue
			}
			if cheapest == nil || total < shares(cheapest) {
				cheapest = window
			}
			even := total < p.SmallSize || float64(largest) <= p.Ratio*float64(total-largest)
			if even && (len(window) > len(best) || len(window) == len(best) && total < shares(best)) {
				best = window
			}
		}
	}
	if best == nil && len(files) >= p.CrowdedFiles {
		return cheapest
	}
	return best
}

// majorDue reports whether the files are old enough for a major compaction, and one could change them.
func (p Policy) majorDue(f *schema.Family, files []*file, now int64) bool {
	if p.MajorInterval <= 0 || len(files) == 0 || len(files) == 1 && files[0].Major && f.TTLMillis == schema.Forever {
		return false
	}
	oldest := slices.MinFunc(files, func(a, b *file) int { return cmp.Compare(a.Created, b.Created) })
	// Half the interval either way, so that regions made together do not compact together. It outlasts a restart.
	jitter := 0.5 + float64(crc32.ChecksumIEEE([]byte(oldest.Path)))/math.MaxUint32
	return float64(now-oldest.Created) >= jitter*float64(p.MajorInterval.Milliseconds())
}

// pickNarrowed returns the first neighbouring files that hold rows of other regions too, or none.
func (p Policy) pickNarrowed(files []*file) []*file {
	narrowed := func(f *file) bool { return f.Share < f.Size }
	start := slices.IndexFunc(files, narrowed)
	if start < 0 {
		return nil
	}
	end := start + 1
	for end < min(len(files), start+p.MaxFiles) && narrowed(files[end]) {
		end++
	}
	return files[start:end]
}

func shares(files []*file) (total int64) {
	for _, f := range files {
		total += f.Share
	}
	return total
}
