package scanners

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type counted struct{ closes atomic.Int32 }

func (c *counted) Close() { c.closes.Add(1) }

func touch(*counted) error { return nil }

func TestAScannerExpiresOnlyWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, scanner := New[*counted](1, time.Minute), new(counted)
		id, _ := table.Add(scanner)
		_ = table.Use(id, func(*counted) error { time.Sleep(time.Hour); return nil })
		time.Sleep(59 * time.Second)
		if err := table.Use(id, touch); err != nil {
			t.Fatal(err)
		}
		time.Sleep(61 * time.Second)
		if err := table.Use(id, touch); !errors.Is(err, ErrUnknown) || table.Remove(id) || scanner.closes.Load() != 1 {
			t.Fatalf("got %v after %d closes", err, scanner.closes.Load())
		}
	})
}

func TestAFullTableDropsOnlyAStaleScanner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, stale, busy, refused := New[*counted](2, time.Hour), new(counted), new(counted), new(counted)
		defer table.Close()
		busyID, _ := table.Add(busy)
		_, _ = table.Add(stale)
		if _, err := table.Add(refused); !errors.Is(err, ErrFull) || refused.closes.Load() != 1 {
			t.Fatalf("got %v after %d closes", err, refused.closes.Load())
		}
		time.Sleep(time.Minute)
		_ = table.Use(busyID, touch)
		if _, err := table.Add(new(counted)); err != nil || stale.closes.Load() != 1 || busy.closes.Load() != 0 {
			t.Fatalf("got %v; closes: stale %d, busy %d", err, stale.closes.Load(), busy.closes.Load())
		}
	})
}
