package crashtest

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minkedb/minke/internal/storage/faulty"
)

// failingOn returns the fault of a disk on which every call of one kind fails.
func failingOn(kind faulty.Op) faulty.Fault {
	return func(op faulty.Op, _ string) error {
		if op == kind {
			return syscall.EIO
		}
		return nil
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, and not an error with %q", err, part)
		}
	}
}

// refusesAndReads checks that every kind of write fails with its cause, and that reads show only what was acknowledged.
func (w *workload) refusesAndReads(cause error) {
	w.t.Helper()
	wantError(w.t, w.mutate("a", putOf("00", "refused", "f", "g")), "writes are refused", cause.Error())
	wantError(w.t, w.flushTable(), cause.Error())
	wantError(w.t, w.CreateTable(ctx, descriptorOf("refused", "f"), nil), cause.Error())
	settle(10 * time.Second)
	_, err := w.expect(w.world)
	must(w.t, err)
}

func TestADiskThatTakesNoWritesIsReadUntilItDoes(t *testing.T) {
	for _, c := range []struct {
		fault   faulty.Fault
		cause   error
		restart bool
	}{
		{faulty.Full, syscall.ENOSPC, false}, {faulty.Full, syscall.ENOSPC, true},
		{failingOn(faulty.Sync), syscall.EIO, false}, {failingOn(faulty.Write), syscall.EIO, true},
	} {
		inBubble(t, func(t *testing.T) {
			w := newWorkload(t, 1, plainDisk)
			w.put("a", "01")
			w.flush()
			w.put("a", "02")
			// The refused put may or may not be there after a crash, until another has replaced it.
			w.change("a bad disk", func(next world) { next.setRow("a", "00", "refused") }, func() error {
				w.disk.SetFault(c.fault)
				if c.restart {
					_ = w.stop() // It cannot flush.
					w.startOn(w.disk)
				}
				w.refusesAndReads(c.cause)
				w.disk.Watch(nil)
				w.disk.SetFault(nil)
				settle(2 * time.Second)
				return nil
			})
			w.put("a", "00")
			w.flush()
			settle(2 * time.Second)
			must(t, atRest(w.disk))
			must(t, w.stop())
			checks := checker{random: w.random}
			must(t, checks.crash(w.points[len(w.points)-1], true))
			for _, i := range w.random.Perm(len(w.points))[:10] {
				must(t, checks.crash(w.points[i], false))
			}
		})
	}
}

func TestAReadErrorIsReportedAndNotRemembered(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		w := newWorkload(t, 1, plainDisk)
		w.put("a", "01")
		w.restart()
		w.disk.SetFault(failingOn(faulty.Read))
		_, err := w.read()
		wantError(t, err, "data/default/a/", syscall.EIO.Error())
		_, err = start(w.disk, w.clock)
		wantError(t, err, "catalog/", syscall.EIO.Error())
		w.disk.SetFault(nil)
		_, err = w.expect(w.world)
		must(t, err)
	})
}
