package wire

import (
	"bytes"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

var errMismatch = op.Errorf(op.DoNotRetry, "the server's reply does not match the request")

// replyReader finds the rows of a reply, whose cells may be in its block or in its body.
type replyReader struct {
	block cell.Block
	out   *op.Results
	// firstRow is where the reply's rows start in out.
	firstRow int
	err      error
}

func (m Message) reader(out *op.Results) *replyReader {
	return &replyReader{block: m.Block, out: out, firstRow: len(out.Rows)}
}

// finish leaves the results unchanged after an error.
func (r *replyReader) finish() error {
	if r.err != nil {
		r.out.Truncate(r.firstRow)
	}
	return r.err
}

// result is a Result with its cells located.
type result struct {
	row op.Row
	// cells is those from the block, and message is kept only if it holds cells itself.
	cells   cell.Block
	message []byte
}

func (r *replyReader) locate(message []byte) (found result) {
	f := fieldsOf(message, &r.err)
	for f.next() {
		switch f.number {
		case 1:
			found.message = message
		case 2:
			found.row.Count = max(f.int(), 0)
			found.cells = takeCells(&r.block, found.row.Count, &r.err)
		case 3:
			found.row.Exists = f.flag()
		case 5:
			found.row.Partial = f.flag()
		case 6:
			found.row.BlockBytes = int64(f.wrapped())
		}
	}
	return found
}

// add appends a result to the output as one row.
func (r *replyReader) add(found result) {
	for c := range found.cells.All() {
		r.out.Add(c)
	}
	f := fieldsOf(found.message, &r.err)
	for f.next() {
		if f.number == 1 {
			r.addCell(f.inner())
			found.row.Count++
		}
	}
	found.row.End = len(r.out.Cells)
	r.out.Rows = append(r.out.Rows, found.row)
}

func (r *replyReader) addCell(f fields) {
	var p cell.Parts
	for f.next() {
		switch f.number {
		case 1:
			p.Row = f.bytes
		case 2:
			p.Family = f.bytes
		case 3:
			p.Qualifier = f.bytes
		case 4:
			p.Timestamp = int64(f.value)
		case 5:
			p.Type = cell.Type(f.value)
		case 6:
			p.Value = f.bytes
		}
	}
	if err := checkParts(&p); err != nil {
		r.err = err
		return
	}
	r.out.Cells = r.out.Cells.AddParts(p)
}

// DecodeGet appends the row of a reply to out, as op.Data's Get does. Like the other Decode methods, it keeps none of the message's bytes.
func (m Message) DecodeGet(out *op.Results) error {
	r := m.reader(out)
	var found result
	f := fieldsOf(m.Body, &r.err)
	for f.next() {
		if f.number == 1 {
			found = r.locate(f.bytes)
		}
	}
	r.add(found)
	return r.finish()
}

// DecodeMutate reads the reply to a write, as op.Data's Mutate does.
func (m Message) DecodeMutate(write *op.Write, out *op.Results) (applied bool, err error) {
	r := m.reader(out)
	var found result
	f := fieldsOf(m.Body, &r.err)
	for f.next() {
		switch {
		case f.number == 1 && len(write.Mutations) > 1:
			outcomes := make([]outcome, len(write.Mutations))
			if applied, err = r.regionResult(f.inner(), outcomes); err != nil {
				return false, err
			}
			found = outcomes[0].result
		case f.number == 1:
			found = r.locate(f.bytes)
		case f.number == 2:
			applied = f.flag()
		case f.number == 3 && len(write.Mutations) == 1:
			found.row.BlockBytes = int64(f.wrapped())
		}
	}
	r.add(found)
	return (applied || len(write.Conditions) == 0) && r.err == nil, r.finish()
}

// DecodeBatches sets the error of each batch or the outcomes of its actions, as op.Data's Batch does.
func (m Message) DecodeBatches(batches []Batch, out *op.Results) error {
	r := m.reader(out)
	f := fieldsOf(m.Body, &r.err)
	for len(batches) > 0 && f.next() {
		if f.number == 1 {
			r.batch(f.inner(), &batches[0])
			batches = batches[1:]
		}
	}
	if r.err == nil && len(batches) > 0 {
		r.err = errMismatch
	}
	return r.finish()
}

func (r *replyReader) batch(f fields, batch *Batch) {
	outcomes := make([]outcome, len(batch.Actions))
	if _, batch.Err = r.regionResult(f, outcomes); batch.Err != nil {
		return
	}
	for i := range outcomes {
		action, outcome := &batch.Actions[i], &outcomes[i]
		action.Row, action.Err = -1, outcome.err
		if !outcome.answered {
			action.Err = errMismatch
		}
		if action.Err == nil && (action.Get != nil || action.Mutation.Kind == op.Increment || action.Mutation.Kind == op.Append) {
			action.Row = len(r.out.Rows)
			r.add(outcome.result)
		}
	}
}

type outcome struct {
	result
	err      error
	answered bool
}

// regionResult files the entries of a RegionActionResult, which may come in any order, under their actions.
func (r *replyReader) regionResult(f fields, outcomes []outcome) (processed bool, failure error) {
	for f.next() {
		switch f.number {
		case 1:
			r.entry(f.inner(), outcomes)
		case 2:
			failure = f.exception()
		case 3:
			processed = f.flag()
		}
	}
	return processed, failure
}

func (r *replyReader) entry(f fields, outcomes []outcome) {
	var index uint64
	entry := outcome{answered: true}
	for f.next() {
		switch f.number {
		case 1:
			index = f.value
		case 2:
			entry.result = r.locate(f.bytes)
		case 3:
			entry.err = f.exception()
		case 6:
			entry.row.BlockBytes = int64(f.wrapped())
		}
	}
	if index >= uint64(len(outcomes)) {
		r.err = errMismatch
		return
	}
	outcomes[index] = entry
}

// DecodeScan reads the reply to a scan call, as op.Data's Scan does. ScannerID is sure to be set only after the opening call.
func (m Message) DecodeScan(out *op.Results) (op.ScanReply, error) {
	r := m.reader(out)
	reply := op.ScanReply{More: true, MoreInRegion: true}
	var counts, partials, blockBytes []uint64
	f := fieldsOf(m.Body, &r.err)
	for f.next() {
		switch f.number {
		case 1:
			counts = f.appendVarints(counts)
		case 2:
			reply.ScannerID = f.value
		case 3:
			reply.More = f.flag()
		case 4:
			reply.LeaseMillis = uint32(f.value)
		case 5:
			r.add(r.locate(f.bytes))
		case 7:
			partials = f.appendVarints(partials)
		case 8:
			reply.MoreInRegion = f.flag()
		case 9:
			reply.Heartbeat = f.flag()
		case 10:
			reply.Metrics = scanMetrics(f.inner())
		case 11:
			reply.ReadPoint = f.value
		case 12:
			row, _ := f.pair()
			reply.Cursor = bytes.Clone(row)
		case 13:
			blockBytes = append(blockBytes, f.wrapped())
		}
	}
	for i := 0; i < len(counts) && r.err == nil; i++ {
		count := max(int(int32(counts[i])), 0)
		r.add(result{row: op.Row{Count: count, Partial: i < len(partials) && partials[i] != 0}, cells: takeCells(&r.block, count, &r.err)})
	}
	for i := range min(len(blockBytes), len(out.Rows)-r.firstRow) {
		out.Rows[r.firstRow+i].BlockBytes = int64(blockBytes[i])
	}
	return reply, r.finish()
}

func scanMetrics(f fields) (metrics op.ScanMetrics) {
	for f.next() {
		name, _ := f.pair()
		var value int64
		pair := f.inner()
		for pair.next() {
			if pair.number == 2 {
				value = int64(pair.value)
			}
		}
		switch string(name) {
		case rowsScannedMetric:
			metrics.RowsScanned = value
		case rowsFilteredMetric:
			metrics.RowsFiltered = value
		case blockBytesMetric:
			metrics.BlockBytes = value
		}
	}
	return metrics
}
