package crashtest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/storage/faulty"
)

// promise is what a crash must leave.
type promise struct {
	step string
	// allowed is the world as acknowledged and, while a change is under way, the world with it.
	allowed []world
	// retry, if set, repeats the latest increment. The world must then be the last of those allowed.
	retry func(*rig) error
}

// point is a moment at which the server could crash.
type point struct {
	promise
	after string
	disk  *faulty.Disk
	time  int64
}

// workload drives a server through seeded changes, and keeps the disk as it was after each write, sync, create and remove.
type workload struct {
	*rig
	t      *testing.T
	random *rand.Rand
	clock  *clock
	disk   *faulty.Disk
	// wrap stands between the server and the disk.
	wrap func(*faulty.Disk) storage.FS
	// failing makes the disk fail during changes.
	failing bool
	world   world
	serial  uint64

	mu      sync.Mutex
	promise promise
	points  []point
}

func plainDisk(disk *faulty.Disk) storage.FS { return disk }

func newWorkload(t *testing.T, seed uint64, wrap func(*faulty.Disk) storage.FS) *workload {
	w := &workload{t: t, random: rand.New(rand.NewPCG(seed, 0)), clock: clockAt(startTime), wrap: wrap, world: world{}}
	w.expectAfterCrash(promise{step: "the first start", allowed: []world{w.world}})
	w.startOn(&faulty.Disk{})
	t.Cleanup(func() { _ = w.stop() })
	w.create("a")
	return w
}

func (w *workload) startOn(disk *faulty.Disk) {
	disk.Watch(func(op faulty.Op, name string, now *faulty.Disk) { w.addPoint(fmt.Sprint(op, " ", name), now) })
	started, err := start(w.wrap(disk), w.clock)
	must(w.t, err)
	w.disk, w.rig = disk, started
}

func (w *workload) addPoint(after string, disk *faulty.Disk) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.points = append(w.points, point{w.promise, after, disk, w.clock.Load()})
}

func (w *workload) expectAfterCrash(p promise) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.promise = p
}

// run does every kind of work once, in a seeded order, with writes in between. It returns the crash points.
func (w *workload) run() []point {
	kinds := []func(){
		w.flush, w.flush, w.flush, w.compact, w.split, w.split, w.merge, w.snapshot, w.snapshot, w.clone, w.clone, w.restore,
		w.bulkLoad, w.alter, w.alter, w.truncate, w.trimLog, w.trimLog, w.restart, w.kill,
	}
	for _, i := range w.random.Perm(len(kinds)) {
		w.writes()
		kinds[i]()
	}
	settle(time.Second)
	w.disk.Watch(nil)
	_, err := w.expect(w.world)
	must(w.t, err)
	return w.points
}

// change makes one atomic change to the server, and the same to the model.
func (w *workload) change(step string, model func(world), do func() error) {
	w.changeWithRetry(step, model, do, nil)
}

func (w *workload) changeWithRetry(step string, model func(world), do func() error, retry func(*rig) error) {
	w.t.Helper()
	next := maps.Clone(w.world)
	model(next)
	w.expectAfterCrash(promise{step, []world{w.world, next}, retry})
	if err := w.withFaults(do); err == nil {
		w.world = next
	} else if !w.failing {
		w.t.Fatalf("%s: %v", step, err)
	} else {
		w.world, retry = w.outcome(next), nil
	}
	w.expectAfterCrash(promise{step + ", answered", []world{w.world}, retry})
	w.addPoint("the reply", w.disk.Copy())
}

// withFaults fails two calls of the disk during work, if the workload is a failing one. Two in a row defeat
// the second try of the log and of the catalog.
func (w *workload) withFaults(work func() error) error {
	if !w.failing {
		return work()
	}
	skip, left, onlySyncs := w.random.IntN(1+w.random.IntN(24)), 2, w.random.IntN(2) == 0
	w.disk.SetFault(func(op faulty.Op, _ string) error {
		if skip--; skip >= 0 || left == 0 || onlySyncs && op != faulty.Sync {
			return nil
		}
		left--
		return syscall.EIO
	})
	defer w.disk.SetFault(nil)
	return work()
}

// outcome finds out whether a change that failed took effect.
func (w *workload) outcome(next world) world {
	settle(3 * time.Second)
	// One more commit ends any doubt about earlier ones.
	for _, on := range []bool{false, true} {
		must(w.t, w.CallMaster(ctx, "SetBalancerRunning", &pb.SetBalancerRunningRequest{On: &on}, &pb.SetBalancerRunningResponse{}))
	}
	copied, err := start(w.disk.Copy(), clockAt(w.clock.Load()))
	must(w.t, err)
	defer func() { _ = copied.stop() }()
	found, err := copied.expect(w.world, next)
	must(w.t, err)
	return found
}

const rowCount = 12

func rowName(i int) string { return fmt.Sprintf("%02d", i) }

func (w *workload) anyRow() string { return rowName(w.random.IntN(rowCount)) }

func (w *workload) anyTable() string {
	if w.world[tableKey("b")] == enabled && w.random.IntN(3) == 0 {
		return "b"
	}
	return "a"
}

func (w *workload) writes() {
	for range 3 {
		kinds := []func(table, row string){w.put, w.put, w.increment, w.delete}
		kinds[w.random.IntN(len(kinds))](w.anyTable(), w.anyRow())
	}
}

func (w *workload) newValue() string {
	w.serial++
	return fmt.Sprint("value ", w.serial)
}

func (r *rig) mutate(table string, mutation op.Mutation) error {
	_, err := r.table(table).Mutate(ctx, mutation)
	return err
}

func putOf(row, value string, families ...string) op.Mutation {
	put := op.NewMutation(op.Put, []byte(row))
	for _, family := range families {
		put.Add([]byte(family), []byte("q"), cell.Latest, cell.Put, []byte(value))
	}
	return put
}

// put writes to every family, so that half a row would show.
func (w *workload) put(table, row string) {
	value, families := w.newValue(), w.world.families(table)
	w.change("put", func(next world) { next.setRow(table, row, value) }, func() error { return w.mutate(table, putOf(row, value, families...)) })
}

func (w *workload) delete(table, row string) {
	w.change("delete", func(next world) {
		for _, family := range next.families(table) {
			next.drop(tableKey(table) + family + "/" + row + "/")
		}
	}, func() error { return w.mutate(table, op.NewMutation(op.Delete, []byte(row))) })
}

func (w *workload) increment(table, row string) {
	w.serial++
	nonce := w.serial
	send := func(r *rig) error {
		increment := op.NewMutation(op.Increment, []byte(row))
		increment.Add([]byte("g"), []byte(counter), cell.Latest, cell.Put, binary.BigEndian.AppendUint64(nil, 1))
		r.door.nonce = nonce
		return r.mutate(table, increment)
	}
	w.changeWithRetry("increment", func(next world) {
		key := tableKey(table) + "g/" + row + "/" + counter
		count, _ := strconv.Atoi(next[key])
		next[key] = strconv.Itoa(count + 1)
	}, func() error { return send(w.rig) }, send)
}

// trimLog waits until flushed log files are removed. A retry would come too late after that.
func (w *workload) trimLog() {
	w.expectAfterCrash(promise{step: "trimming the log", allowed: []world{w.world}})
	w.clock.Add((3 * time.Minute).Milliseconds())
	_ = w.withFaults(func() error { settle(2 * time.Second); return nil })
}

func (w *workload) restart() {
	_ = w.withFaults(w.stop) // A stop may fail to flush, and must lose nothing even then.
	w.startOn(w.disk)
}

func (w *workload) kill() {
	w.disk.Watch(nil)
	left := w.disk.Copy()
	must(w.t, w.stop())
	w.startOn(left)
}

func writeLocalFile(t *testing.T, fill func(*os.File) error) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "file"))
	must(t, err)
	must(t, errors.Join(fill(file), file.Close()))
	return file.Name()
}
