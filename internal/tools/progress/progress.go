// Package progress reports how far a long job is, with its rate and the time left.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// Bytes is the unit that is shown as a size. Any other is a plural noun, such as "rows".
const Bytes = "bytes"

const (
	terminalInterval = 500 * time.Millisecond
	logInterval      = 10 * time.Second
)

// Meter counts what a job has done and, in any measure, how much of its work that was: rows loaded,
// say, and bytes of input. Its methods are safe for concurrent use, and do nothing on a nil Meter.
type Meter struct {
	task, unit  string
	started     time.Time
	count, work atomic.Int64
	total       int64

	stop    chan struct{}
	stopped sync.WaitGroup
}

// Start reports to out until Stop: on a terminal in one line that is redrawn, and elsewhere in a line
// every ten seconds. A short job prints nothing. Total is all the work, or zero if it is not known.
// With a nil out there is no Meter.
func Start(out io.Writer, task, unit string, total int64) *Meter {
	if out == nil {
		return nil
	}
	m := &Meter{task: task, unit: unit, total: total, started: time.Now(), stop: make(chan struct{})}
	m.stopped.Go(func() { m.report(out) })
	return m
}

// Add records that count more units are done, and that they were so much of the work.
func (m *Meter) Add(count, work int64) {
	if m != nil {
		m.count.Add(count)
		m.work.Add(work)
	}
}

// Stop ends the reports, and leaves a terminal's line clear. Call it once.
func (m *Meter) Stop() {
	if m != nil {
		close(m.stop)
		m.stopped.Wait()
	}
}

func (m *Meter) report(out io.Writer) {
	interval, format, wipe := logInterval, "%s\n", ""
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		interval, format, wipe = terminalInterval, "\r%s\x1b[K", "\r\x1b[K"
	}
	ticks := time.NewTicker(interval)
	defer ticks.Stop()
	for {
		select {
		case now := <-ticks.C:
			_, _ = fmt.Fprintf(out, format, m.line(now.Sub(m.started)))
		case <-m.stop:
			_, _ = io.WriteString(out, wipe)
			return
		}
	}
}

func (m *Meter) line(elapsed time.Duration) string {
	line := m.task + ": " + amountAndRate(m.count.Load(), m.unit, elapsed, ",")
	if work, total := m.work.Load(), m.total; work > 0 && work <= total {
		left := time.Duration(float64(elapsed) * float64(total-work) / float64(work))
		line += fmt.Sprintf(", %d%%, %v left", 100*work/total, left.Round(time.Second))
	}
	return line
}

// Summary describes a finished job, as in "1,000 rows in 2s, 500 rows/s".
func Summary(count int64, unit string, elapsed time.Duration) string {
	return amountAndRate(count, unit, elapsed, fmt.Sprintf(" in %v,", elapsed.Round(time.Millisecond)))
}

func amountAndRate(count int64, unit string, elapsed time.Duration, between string) string {
	rate := int64(float64(count) / max(elapsed, time.Microsecond).Seconds())
	return fmt.Sprintf("%s%s %s/s", Amount(count, unit), between, Amount(rate, unit))
}

// Amount renders a count with its unit, as in "1 row", "2,000 rows" or "1.5 GiB".
func Amount(count int64, unit string) string {
	if unit == Bytes {
		return humanize.IBytes(uint64(count))
	}
	if count == 1 {
		unit = strings.TrimSuffix(unit, "s")
	}
	return humanize.Comma(count) + " " + unit
}
