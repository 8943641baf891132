package region

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Writers keep two counters in different families equal, while families flush and compact apart.
// Every read must find them equal and no lower than its last, and no increment may be lost.
func TestRowsStayWholeUnderConcurrentWork(t *testing.T) {
	const writers, increments = 6, 400
	f := newFixture(t, "f", "g:VERSIONS=2")
	f.run("put r f:n=#0 g:n=#0")
	var writing, others sync.WaitGroup
	var done atomic.Bool
	for i := range writers {
		writing.Go(func() {
			for n := range increments {
				f.do([]string{"incr r f:n=#1 g:n=#1", fmt.Sprintf("batch put s%d f:a=1 ; put r f:a=%d ; incr r g:n=#1 f:n=#1", n, n)}[i%2])
				f.clock.tick(100 * time.Microsecond)
			}
		})
	}
	repeat := func(work func()) {
		others.Go(func() {
			for !done.Load() {
				work()
				time.Sleep(20 * time.Microsecond)
			}
		})
	}
	for _, command := range []string{"flush f", "flush g", "compact f", "major g"} {
		repeat(func() {
			if printed := f.do(command); printed != "" {
				t.Errorf("%s: %s", command, printed)
			}
		})
	}
	for _, command := range []string{"get r f:n g:n", "scan stop=s f:n g:n"} {
		last := 0
		repeat(func() {
			var first, second int
			printed := timestamps.ReplaceAllString(f.do(command), "")
			if _, err := fmt.Sscanf(printed, "r f:n=#%d g:n=#%d", &first, &second); err != nil || first != second || first < last {
				t.Errorf("%s: got %q after %d", command, printed, last)
			}
			last = first
		})
	}
	writing.Wait()
	done.Store(true)
	others.Wait()
	f.restart()
	if got := f.do("get r f:n g:n"); strings.Count(got, fmt.Sprint("=#", writers*increments)) != 2 {
		t.Errorf("got %s, want %d in both", got, writers*increments)
	}
}
