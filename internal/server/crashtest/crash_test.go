package crashtest

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/master"
	"github.com/minkedb/minke/internal/node"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/storage/faulty"
	"github.com/minkedb/minke/internal/tools/verify"
)

var (
	wantedPoints = flag.Int("points", 0, "check every crash point of one seed after another, until this many have passed")
	firstSeed    = flag.Uint64("seed", 1, "the first seed; with even ones the disk also fails")
)

// sampleSize is how many points of each of two seeds are checked without -points.
const sampleSize = 60

func TestACrashAtAnyPointLosesNothing(t *testing.T) {
	points, restarts := 0, 0
	for seed := *firstSeed; !t.Failed() && points < max(*wantedPoints, 2*sampleSize); seed++ {
		inBubble(t, func(t *testing.T) {
			defer func() {
				if t.Failed() {
					t.Logf("to repeat: -seed %d -points 1000", seed)
				}
			}()
			w := newWorkload(t, seed, plainDisk)
			w.failing = seed%2 == 0
			all, c := w.run(), checker{random: w.random}
			must(t, w.stop())
			order := w.random.Perm(len(all))
			if *wantedPoints == 0 {
				order = order[:sampleSize]
			}
			for _, i := range order {
				must(t, c.crash(all[i], true))
			}
			points, restarts = points+len(order), restarts+c.restarts
		})
	}
	t.Logf("%d crash points, and %d more during and after their recoveries", points, restarts-points)
}

type checker struct {
	random   *rand.Rand
	restarts int
}

// crash cuts the power at a point or, now and then, only kills the process, and checks what recovery makes of it.
// With again it may then crash that recovery too, or the node that has just recovered.
func (c *checker) crash(p point, again bool) (err error) {
	c.restarts++
	disk, how, killed := p.disk.Copy(), "a kill", c.random.IntN(4) == 0
	if !killed {
		disk, how = p.disk.PowerLoss(c.random), "a power loss"
	}
	later, err := recoverFrom(disk, p)
	if err == nil && again && killed {
		// What a kill leaves unsynced, recovery must make durable before it shows it.
		err = c.crash(later[len(later)-1], false)
	}
	if err == nil && again && c.random.IntN(3) == 0 {
		err = c.crash(later[c.random.IntN(len(later))], false)
	}
	if err != nil {
		return fmt.Errorf("%s in %q, after %s: %w", how, p.step, p.after, err)
	}
	return nil
}

// recoverFrom starts a server and checks it. It returns the crash points of the recovery, and one after it.
func recoverFrom(disk *faulty.Disk, p point) (later []point, err error) {
	if err := noFindings(disk, verify.Kind.Problem); err != nil {
		return nil, err
	}
	clock := clockAt(p.time)
	disk.Watch(func(op faulty.Op, name string, now *faulty.Disk) {
		later = append(later, point{p.promise, fmt.Sprint(op, " ", name, " in recovery"), now, clock.Load()})
	})
	r, err := start(disk, clock)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.stop()) }()
	settle(time.Second / 2)
	disk.Watch(nil)
	if err := atRest(disk); err != nil {
		return nil, err
	}
	allowed := p.allowed
	if p.retry != nil {
		if allowed, err = allowed[len(allowed)-1:], p.retry(r); err != nil {
			return nil, fmt.Errorf("retrying: %w", err)
		}
	}
	recovered := disk.Copy()
	found, err := r.expect(allowed...)
	return append(later, point{promise{step: p.step, allowed: []world{found}}, "recovery", recovered, clock.Load()}), err
}

func noFindings(store storage.FS, matters func(verify.Kind) bool) error {
	report, err := verify.Check(ctx, store)
	if i := slices.IndexFunc(report.Findings, func(f verify.Finding) bool { return matters(f.Kind) }); i >= 0 {
		return fmt.Errorf("verify found %s", report.Findings[i])
	}
	return err
}

// atRest checks that no work is stuck, and that no file or region is left over.
func atRest(store storage.FS) error {
	c, err := catalog.LoadFrom(store)
	if err != nil {
		return err
	}
	state := c.State()
	survey, err := node.SurveyFolders(state, store, node.DataFolder, node.LogFolder)
	catalogs, _ := store.List(catalog.LocalFolder)
	for what, count := range map[string]int{
		"running procedures":    len(master.Running(state)),
		"orders":                len(slices.Collect(state.AllOrders())),
		"files in the trash":    len(slices.Collect(state.Trash())),
		"unused sets":           len(slices.DeleteFunc(state.Sets(), func(set uint64) bool { return state.TableByID(set) != nil })),
		"unlisted files":        len(survey.Unlisted),
		"missing files":         len(survey.Missing),
		"earlier catalog files": len(catalogs) - 1,
	} {
		if count > 0 {
			err = errors.Join(err, fmt.Errorf("%d %s are left", count, what))
		}
	}
	return err
}

// syncless is a disk on which the files of one folder are never synced.
type syncless struct {
	*faulty.Disk
	folder string
}

type unsynced struct{ storage.Writer }

func (unsynced) Sync() error { return nil }

func (s syncless) Create(name string) (storage.Writer, error) {
	file, err := s.Disk.Create(name)
	if strings.HasPrefix(name, s.folder) {
		file = unsynced{file}
	}
	return file, err
}

func (s syncless) CreateLog(name string) (storage.Writer, error) { return s.Create(name) }

func TestTheCrashTestNoticesAMissingSync(t *testing.T) {
	for _, folder := range []string{node.LogFolder, node.DataFolder, catalog.LocalFolder} {
		inBubble(t, func(t *testing.T) {
			w := newWorkload(t, 1, func(disk *faulty.Disk) storage.FS { return syncless{disk, folder} })
			w.writes()
			w.compact()
			must(t, w.stop())
			c := checker{random: w.random}
			slices.Reverse(w.points)
			if !slices.ContainsFunc(w.points, func(p point) bool { return c.crash(p, false) != nil }) {
				t.Errorf("every crash point passed without the syncs of %s", folder)
			}
		})
	}
}
