package wire

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
)

// The names of a scan's metrics.
const (
	rowsScannedMetric  = "ROWS_SCANNED"
	rowsFilteredMetric = "ROWS_FILTERED"
	blockBytesMetric   = "BLOCK_BYTES_SCANNED"
)

// Peer is what a client said of itself when it connected.
type Peer struct {
	Codec Codec
	// getsInBlocks is false for clients before 1.3 or of no stated version, which expect a get's cells as protobuf.
	getsInBlocks bool
}

// NewPeer reads a connection header.
func NewPeer(header *pb.ConnectionHeader) (Peer, error) {
	codec, err := NewCodec(header.GetCellBlockCodecClass(), header.GetCellBlockCompressorClass())
	major, minor := header.GetVersionInfo().GetVersionMajor(), header.GetVersionInfo().GetVersionMinor()
	return Peer{codec, major > 1 || major == 1 && minor >= 3}, err
}

// Response encodes a reply on the server: Start it, have the call fill Results, describe the outcome, and take the Message.
type Response struct {
	Results op.Results

	peer Peer
	body builder
}

// Start empties the response and keeps its buffers.
func (r *Response) Start(peer Peer) {
	r.Results.Truncate(0)
	r.Results.KeepTags = peer.Codec.KeepsTags()
	r.peer, r.body = peer, r.body[:0]
}

// Message returns the reply, which shares the response's buffers.
func (r *Response) Message() Message { return Message{r.body, r.peer.Codec.encode(r.Results.Cells)} }

// Capacity returns the bytes that the response's buffers hold on to.
func (r *Response) Capacity() int { return cap(r.body) + cap(r.Results.Cells) }

// Generated makes a generated message the reply.
func (r *Response) Generated(message proto.Message) (err error) {
	r.body, err = proto.MarshalOptions{}.MarshalAppend(r.body, message)
	return err
}

func (r *Response) inBlocks() bool { return r.peer.Codec.Format != NoCells }

// result appends a Result for a row of Results, either with its cells or with their count in the block.
func (r *Response) result(number uint64, index int, inBlock, existence, metrics bool) {
	b, row := &r.body, &r.Results.Rows[index]
	start := b.begin(number)
	switch {
	case existence:
		b.flag(3, row.Exists)
	case inBlock:
		b.varint(2, uint64(row.Count))
	default:
		for c := range r.Results.RowCells(index).All() {
			p := c.Parts()
			one := b.begin(1)
			b.bytes(1, p.Row)
			b.bytes(2, p.Family)
			b.bytes(3, p.Qualifier)
			b.varint(4, uint64(p.Timestamp))
			b.varint(5, uint64(p.Type))
			b.bytes(6, p.Value)
			b.end(one)
		}
	}
	b.ifSet(5, row.Partial)
	if metrics {
		b.wrapped(6, uint64(row.BlockBytes))
	}
	b.end(start)
}

// Get describes the one row of Results.
func (r *Response) Get(get *op.Get) {
	inBlock := r.inBlocks() && r.peer.getsInBlocks
	if r.result(1, 0, inBlock, get.ExistenceOnly, get.Metrics); !inBlock {
		r.Results.Truncate(0)
	}
}

// Mutate describes the outcome of a single mutation, whose result is the one row of Results.
func (r *Response) Mutate(write *op.Write, applied bool) {
	kind := write.Mutations[0].Kind
	hasResult := kind == op.Increment || kind == op.Append
	if hasResult && applied {
		r.result(1, 0, r.inBlocks(), false, false)
	}
	if !hasResult || len(write.Conditions) > 0 {
		r.body.flag(2, applied)
	}
	if wantsMetrics(write) {
		r.body.wrapped(3, uint64(r.Results.Rows[0].BlockBytes))
	}
}

func wantsMetrics(write *op.Write) bool {
	return len(write.Conditions) > 0 && write.Conditions[0].Metrics
}

// RegionFailure adds a region action of which nothing ran to the reply to a Multi.
func (r *Response) RegionFailure(err error) {
	start := r.body.begin(1)
	r.body.failure(2, err)
	r.body.end(start)
}

// RegionWrite adds an atomic region action to the reply to a Multi. Its result is the last row of Results.
func (r *Response) RegionWrite(region *RegionAction, applied bool) {
	b, row := &r.body, len(r.Results.Rows)-1
	start := b.begin(1)
	for i := range region.Write.Mutations {
		entry := b.begin(1)
		b.varint(1, uint64(i))
		if i > 0 {
			b.bytes(2, nil)
		} else if r.result(2, row, false, false, false); wantsMetrics(&region.Write) {
			b.wrapped(6, uint64(r.Results.Rows[row].BlockBytes))
		}
		b.end(entry)
	}
	b.flag(3, applied)
	b.end(start)
	r.Results.Truncate(row)
	if region.outerCondition || len(region.Write.Conditions) == 0 {
		b.flag(2, applied)
	}
}

// RegionBatch adds the outcomes of a region's actions and endpoint calls to the reply to a Multi.
func (r *Response) RegionBatch(region *RegionAction) {
	b := &r.body
	start := b.begin(1)
	for i := range region.Actions {
		entry := b.begin(1)
		b.varint(1, uint64(region.indexes[i]))
		switch action := &region.Actions[i]; {
		case action.Err != nil:
			b.failure(3, action.Err)
		case action.Row < 0:
			b.bytes(2, nil)
		default:
			get := action.Get
			r.result(2, action.Row, r.inBlocks(), get != nil && get.ExistenceOnly, get != nil && get.Metrics)
		}
		b.end(entry)
	}
	for _, call := range region.Calls {
		entry := b.begin(1)
		b.varint(1, uint64(call.index))
		if call.Err != nil {
			b.failure(3, call.Err)
		} else {
			result := b.begin(4)
			b.bytes(1, call.Result)
			b.end(result)
		}
		b.end(entry)
	}
	b.end(start)
}

// Scan describes the rows of Results and the state of their scanner.
func (r *Response) Scan(request *op.ScanRequest, reply *op.ScanReply) {
	b := &r.body
	r.scanRows()
	b.varint(2, reply.ScannerID)
	b.flag(3, reply.More)
	b.nonzero(4, uint64(reply.LeaseMillis))
	b.flag(8, reply.MoreInRegion)
	b.ifSet(9, reply.Heartbeat)
	if request.TrackMetrics {
		start := b.begin(10)
		b.metric(rowsScannedMetric, reply.Metrics.RowsScanned)
		b.metric(rowsFilteredMetric, reply.Metrics.RowsFiltered)
		b.metric(blockBytesMetric, reply.Metrics.BlockBytes)
		b.end(start)
	}
	b.nonzero(11, reply.ReadPoint)
	if reply.Cursor != nil {
		start := b.begin(12)
		b.bytes(1, reply.Cursor)
		b.end(start)
	}
	if request.Scan != nil && request.Scan.Metrics {
		for _, row := range r.Results.Rows {
			b.wrapped(13, uint64(row.BlockBytes))
		}
	}
}

func (r *Response) scanRows() {
	b, rows := &r.body, r.Results.Rows
	if !r.inBlocks() || len(rows) == 0 {
		for i := range rows {
			r.result(5, i, false, false, false)
		}
		return
	}
	counts := b.begin(1)
	for i := range rows {
		b.raw(uint64(rows[i].Count))
	}
	b.end(counts)
	flags := b.begin(7)
	for i := range rows {
		b.raw(protowire.EncodeBool(rows[i].Partial))
	}
	b.end(flags)
}

func (b *builder) metric(name string, value int64) {
	start := b.begin(1)
	b.bytes(1, []byte(name))
	b.varint(2, uint64(value))
	b.end(start)
}
