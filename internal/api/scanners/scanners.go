// Package scanners holds the scanners that Thrift and REST clients refer to by number, and closes those that they abandon.
package scanners

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrUnknown means that a scanner never existed, was closed, or has expired.
var ErrUnknown = errors.New("no such scanner: it was closed, or has expired")

// ErrFull means that the table is at its limit, and that every scanner in it was used just now.
var ErrFull = errors.New("too many open scanners")

// evictAfter is the idle time after which a scanner gives way to a new one in a full table. Many clients never close theirs.
const evictAfter = 10 * time.Second

// Scanner is whatever an interface keeps between the calls of one scan.
type Scanner interface{ Close() }

// Table is a bounded set of scanners. It is safe for concurrent use.
type Table[S Scanner] struct {
	limit int
	idle  time.Duration

	mu      sync.Mutex
	entries map[int32]*entry[S]
}

type entry[S Scanner] struct {
	// The table's mutex guards these.
	users    int
	lastUsed time.Time
	expiry   *time.Timer

	mu      sync.Mutex
	scanner S
	closed  bool
}

// New returns a table of at most limit scanners, each of which is closed once it has gone unused for idle.
func New[S Scanner](limit int, idle time.Duration) *Table[S] {
	return &Table[S]{limit: limit, idle: idle, entries: map[int32]*entry[S]{}}
}

// Add takes over a scanner, and returns its ID: a positive number that cannot be predicted. After an error the scanner is closed.
func (t *Table[S]) Add(scanner S) (int32, error) {
	for {
		id, stale := t.insert(scanner)
		if id != 0 {
			return id, nil
		}
		if stale == 0 {
			scanner.Close()
			return 0, fmt.Errorf("%w: the limit is %d, so close each when it is done", ErrFull, t.limit)
		}
		t.Remove(stale)
	}
}

// insert returns the new ID or, if there is no room, that of a scanner which may go.
func (t *Table[S]) insert(scanner S) (id, stale int32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.entries) >= t.limit {
		oldest := time.Now().Add(-evictAfter)
		for id, e := range t.entries {
			if e.users == 0 && e.lastUsed.Before(oldest) {
				stale, oldest = id, e.lastUsed
			}
		}
		return 0, stale
	}
	for id == 0 || t.entries[id] != nil {
		var random [4]byte
		_, _ = rand.Read(random[:]) // It never fails.
		id = int32(binary.BigEndian.Uint32(random[:]) >> 1)
	}
	t.entries[id] = &entry[S]{scanner: scanner, lastUsed: time.Now(), expiry: time.AfterFunc(t.idle, func() { t.Remove(id) })}
	return id, 0
}

// Use runs do with a scanner, one caller at a time, and renews its lease. It returns do's error, or ErrUnknown.
// do must not remove its own scanner.
func (t *Table[S]) Use(id int32, do func(S) error) error {
	e := t.hold(id)
	if e == nil {
		return ErrUnknown
	}
	defer t.release(id, e)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return ErrUnknown
	}
	return do(e.scanner)
}

func (t *Table[S]) hold(id int32) *entry[S] {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.entries[id]
	if e != nil {
		e.users++
		e.expiry.Stop()
	}
	return e
}

func (t *Table[S]) release(id int32, e *entry[S]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.users--; e.users == 0 && t.entries[id] == e {
		e.lastUsed = time.Now()
		e.expiry.Reset(t.idle)
	}
}

// Remove closes a scanner once its current call is over, and reports whether there was one.
func (t *Table[S]) Remove(id int32) bool {
	t.mu.Lock()
	e := t.entries[id]
	delete(t.entries, id)
	t.mu.Unlock()
	if e != nil {
		e.close()
	}
	return e != nil
}

// Close closes every scanner.
func (t *Table[S]) Close() {
	t.mu.Lock()
	entries := t.entries
	t.entries = map[int32]*entry[S]{}
	t.mu.Unlock()
	for _, e := range entries {
		e.close()
	}
}

func (e *entry[S]) close() {
	e.expiry.Stop()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	e.scanner.Close()
}
