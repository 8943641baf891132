// Soak runs a long mixed load against a Minke server with little memory, and checks its answers and its bounds. See README.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

// The bounds that a run must keep.
const (
	maxOverBudget = 1.2
	maxWriteTime  = time.Second
	// spareGoroutines allows for the 32 workers that the server keeps between calls, and for timers that are firing.
	spareGoroutines = 40
)

var (
	binaryPath  = flag.String("binary", "./minke", "the server to run")
	minutes     = flag.Float64("minutes", 30, "how long the mixed load lasts")
	dataSize    = sizeFlag("data", 10e9, "the data to load first")
	memory      = sizeFlag("memory", 512<<20, "the server's budget")
	connections = flag.Int("connections", 1000, "clients, each with one connection for data and an idle one to the registry")
	rate        = flag.Float64("rate", 1000, "calls a second, over all clients")
)

func sizeFlag(name string, value uint64, usage string) *uint64 {
	flag.Func(name, fmt.Sprintf("%s (default %s)", usage, humanize.IBytes(value)), func(text string) (err error) {
		value, err = humanize.ParseBytes(text)
		return err
	})
	return &value
}

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var r report
	err := run(ctx, &r)
	stop()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d passed, %d failed\n", r.passed, r.failed)
	os.Exit(min(r.failed, 1))
}

type report struct{ passed, failed int }

func (r *report) check(holds bool, format string, args ...any) {
	verdict, count := "ok  ", &r.passed
	if !holds {
		verdict, count = "FAIL", &r.failed
	}
	*count++
	fmt.Println(verdict, fmt.Sprintf(format, args...))
}

func run(ctx context.Context, r *report) error {
	folder, err := os.MkdirTemp("", "minke-soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	idle, err := startServer(folder + "/idle")
	if err != nil {
		return err
	}
	before := idle.inspectAndEnd()
	s, err := startServer(folder + "/data")
	if err != nil {
		return err
	}
	defer s.end()

	w := newWorkload(s.address, int(*dataSize/valueSize))
	start := time.Now()
	if err := w.load(ctx); err != nil {
		return err
	}
	fmt.Printf("loaded %s in %s with a peak of %s; %s\n", humanize.Bytes(*dataSize), time.Since(start).Round(time.Second), humanize.IBytes(s.peakMemory()), &w.loading)
	err = w.mix(ctx, time.Duration(*minutes*float64(time.Minute)), func() {
		fmt.Printf("%s: %d sockets, a peak of %s; %s\n", time.Since(start).Round(time.Second), s.openFiles().sockets, humanize.IBytes(s.peakMemory()), &w.mixed)
	})
	if err != nil {
		return err
	}

	time.Sleep(3 * time.Second) // For the server to see its clients go.
	peak, after := s.peakMemory(), s.inspectAndEnd()
	failed := w.loading.failed + w.mixed.failed
	r.check(peak > 0 && float64(peak) <= maxOverBudget*float64(*memory), "peak memory %s, %.2f of the budget", humanize.IBytes(peak), float64(peak)/float64(*memory))
	r.check(failed == 0 && w.mixed.calls > 0, "%d failed or wrong among %d calls", failed, w.loading.calls+w.mixed.calls)
	r.check(w.mixed.slowestWrite <= maxWriteTime, "slowest write of the mixed load %s; the machine kept this program waiting for up to %s",
		w.mixed.slowestWrite.Round(time.Millisecond), w.lateness.Round(time.Millisecond))
	r.check(after.goroutines > 0 && after.goroutines <= before.goroutines+spareGoroutines, "%d goroutines left, %d when idle", after.goroutines, before.goroutines)
	r.check(after.sockets <= before.sockets && len(after.stale) == 0, "%d sockets left, %d when idle; files open twice or after deletion: %q", after.sockets, before.sockets, after.stale)
	return nil
}
