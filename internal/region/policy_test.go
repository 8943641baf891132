package region

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/minkedb/minke/internal/schema"
)

func sized(size int64) *file { return &file{StoreFile: schema.StoreFile{Size: size, Share: size}} }

// simulate returns the bytes that a policy has rewritten per byte flushed, averaged over the run,
// and the most files that it leaves.
func simulate(policy Policy, flushes []int64) (mean float64, mostFiles int) {
	var rewritten float64
	var files []*file
	for _, size := range flushes {
		files = append(files, sized(size))
		for picked := policy.pick(files); picked != nil; picked = policy.pick(files) {
			at, merged := slices.Index(files, picked[0]), shares(picked)
			files = slices.Replace(files, at, at+len(picked), sized(merged))
			rewritten += float64(merged)
		}
		mean += rewritten / float64(shares(files)) / float64(len(flushes))
		mostFiles = max(mostFiles, len(files))
	}
	return mean, mostFiles
}

func TestThePolicyRewritesLessThanHBases(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	hbase := DefaultPolicy.of(&schema.Family{}, Minor)
	for _, typical := range []int64{1 << 20, 16 << 20, 128 << 20} {
		for _, count := range []int{10, 80, 1000} {
			flushes := make([]int64, count)
			for i := range flushes {
				flushes[i] = typical*3/4 + random.Int64N(typical/2)
			}
			ours, files := simulate(DefaultPolicy, flushes)
			theirs, _ := simulate(hbase, flushes)
			t.Logf("%4d flushes of %3d MiB: %.1f rewrites (HBase's settings: %.1f), at most %d files", count, typical>>20, ours, theirs, files)
			if ours > theirs || files >= DefaultPolicy.CrowdedFiles {
				t.Error("too much work or too many files")
			}
		}
	}
}

func TestUnevenFilesAreMergedOnceTheyAreMany(t *testing.T) {
	var flushes []int64
	for size := int64(1) << 50; size > DefaultPolicy.SmallSize; size /= 2 {
		flushes = append(flushes, size)
	}
	if _, files := simulate(DefaultPolicy, flushes); files != DefaultPolicy.CrowdedFiles-1 {
		t.Errorf("%d files at most", files)
	}
}

func TestMajorCompactionsAreSpreadOut(t *testing.T) {
	family, due := &schema.Family{TTLMillis: schema.Forever}, 0
	for i := range 1000 {
		files := []*file{{StoreFile: schema.StoreFile{Path: fmt.Sprint("data/", i)}}}
		if DefaultPolicy.majorDue(family, files, DefaultPolicy.MajorInterval.Milliseconds()) {
			due++
		}
	}
	if due < 400 || due > 600 {
		t.Errorf("%d of 1000 stores are due after the mean interval", due)
	}
}
