package service

import (
	"bytes"
	"time"

	"github.com/minkedb/minke/internal/op"
)

// A table of a few regions would leave cores idle, so a count reads a region's two halves at once if it has between
// these many bytes. Below, it is over before that pays. Above, a call ends before it reaches the second half.
const (
	minHalvedSize, maxHalvedSize = 1 << 20, 512 << 20
	// maxHalfKeys bounds the bytes of keys that wait for the first half to give them their numbers.
	maxHalfKeys = 16 << 20
)

// secondHalf is the upper rows of a region, counted on a goroutine of their own. Its fields are set once done is closed.
type secondHalf struct {
	done chan struct{}
	// batches has the keys of all rows if the client wants some, and otherwise only the last of each batch.
	batches []keyBatch
	// cut is set if the count ended before the region did.
	cut bool
	err error
}

type keyBatch struct {
	rows int
	keys []byte
	ends []uint32
}

// key returns the key of a row that the batch has kept.
func (b *keyBatch) key(row int) []byte {
	at, start := row-(b.rows-len(b.ends)), uint32(0)
	if at > 0 {
		start = b.ends[at-1]
	}
	return b.keys[start:b.ends[at]]
}

func newKeyBatch(rows *op.Results, allKeys bool) keyBatch {
	b, first := keyBatch{rows: len(rows.Rows)}, 0
	if !allKeys {
		first = b.rows - 1
	}
	b.keys, b.ends = make([]byte, 0, (b.rows-first)*len(rowKey(rows, first))), make([]uint32, 0, b.rows-first)
	for row := first; row < b.rows; row++ {
		b.keys = append(b.keys, rowKey(rows, row)...)
		b.ends = append(b.ends, uint32(len(b.keys)))
	}
	return b
}

// countSecondHalf takes the upper rows out of a scan and starts to count them, or returns nil.
// A filter may keep state from row to row, so its scan stays whole.
func (e *endpointCall) countSecondHalf(scan *op.Scan, allKeys bool, deadline time.Time) *secondHalf {
	r := e.service.node.Region(e.region)
	if r == nil || len(scan.Filter.Name) > 0 || scan.Reversed {
		return nil
	}
	size, middle, err := r.Halves()
	inside := bytes.Compare(scan.Start, middle) < 0 && (len(scan.Stop) == 0 || bytes.Compare(middle, scan.Stop) < 0)
	if err != nil || size < minHalvedSize || size > maxHalvedSize || !inside || !e.service.halving.TryLock() {
		return nil
	}
	upper, call, half := *scan, *e, &secondHalf{done: make(chan struct{})}
	upper.Start, upper.IncludeStart, call.call = middle, true, new(*e.call)
	scan.Stop, scan.IncludeStop = middle, false
	go func() {
		defer close(half.done)
		defer e.service.halving.Unlock()
		kept := 0
		half.err = call.scan(firstCells(&upper), func(rows *op.Results) (bool, error) {
			if len(rows.Rows) > 0 {
				batch := newKeyBatch(rows, allKeys)
				half.batches, kept = append(half.batches, batch), kept+len(batch.keys)+4*len(batch.ends)
				half.cut = kept > maxHalfKeys || time.Now().After(deadline)
			}
			return !half.cut, nil
		})
	}()
	return half
}

// addTo waits for the half and adds its rows, unless the call has ended within the first.
func (h *secondHalf) addTo(t *tally) error {
	<-h.done
	for i := 0; i < len(h.batches) && t.reply.ResumeAfter == nil; i++ {
		batch := &h.batches[i]
		if t.add(batch.rows, batch.key) && h.cut && i == len(h.batches)-1 {
			t.reply.ResumeAfter = batch.key(batch.rows - 1)
		}
	}
	return h.err
}
