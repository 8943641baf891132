package wire

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
)

const cellsText = `cell {row: "r" family: "f" qualifier: "a" timestamp: 5 cell_type: PUT value: "1"}
	cell {row: "r" family: "f" qualifier: "b" timestamp: 6 cell_type: PUT value: ""}`

func addRow(results *op.Results, cells cell.Block) *op.Row {
	count := 0
	for c := range cells.All() {
		results.Add(c)
		count++
	}
	return results.EndRow(count)
}

func expectReply(t *testing.T, got Message, message proto.Message, text string, block []byte) {
	t.Helper()
	want := parsed(t, proto.Clone(message), text)
	if err := proto.Unmarshal(got.Body, message); err != nil || !proto.Equal(message, want) || !bytes.Equal(got.Block, block) {
		t.Fatalf("got  %v with %q, %v\nwant %v with %q", message, got.Block, err, want, block)
	}
}

func TestGetReplyUsesBlocksOnlyForClientsThatExpectThem(t *testing.T) {
	for header, inBlock := range map[string]bool{
		`version_info {version_major: 2}`:                                                                            false,
		`cell_block_codec_class: "` + codecClasses[KeyValues] + `"`:                                                  false,
		`cell_block_codec_class: "` + codecClasses[KeyValues] + `" version_info {version_major: 1 version_minor: 3}`: true,
	} {
		peer, err := NewPeer(parsed(t, new(pb.ConnectionHeader), header))
		var r Response
		r.Start(peer)
		addRow(&r.Results, put.Cells)
		want := r.Results
		if r.Get(op.NewGet(nil)); inBlock {
			expectReply(t, r.Message(), new(pb.GetResponse), `result {associated_cell_count: 2}`, put.Cells)
		} else {
			expectReply(t, r.Message(), new(pb.GetResponse), `result {`+cellsText+`}`, nil)
		}
		var got op.Results
		err = errors.Join(err, r.Message().DecodeGet(&got))
		expect(t, got, err, want)
	}
}

func TestScanReply(t *testing.T) {
	request := &op.ScanRequest{TrackMetrics: true, Scan: &op.Scan{Query: query}}
	reply := op.ScanReply{
		ScannerID: 1 << 63, LeaseMillis: 60, ReadPoint: 4, More: true, Heartbeat: true, Cursor: []byte("c"),
		Metrics: op.ScanMetrics{RowsScanned: 1, RowsFiltered: 2, BlockBytes: 3},
	}
	const state = ` scanner_id: 9223372036854775808 ttl: 60 mvcc_read_point: 4 more_results: true more_results_in_region: false
		heartbeat_message: true cursor {row: "c"} query_metrics {block_bytes_scanned: 9} query_metrics {block_bytes_scanned: 0}
		scan_metrics {metrics {name: "ROWS_SCANNED" value: 1} metrics {name: "ROWS_FILTERED" value: 2} metrics {name: "BLOCK_BYTES_SCANNED" value: 3}}`
	for format, rows := range map[Format]string{
		NoCells:   `results {` + cellsText + `} results {` + cellsText + ` partial: true}`,
		KeyValues: `cells_per_result: [2, 2] partial_flag_per_result: [false, true]`,
	} {
		var r Response
		r.Start(Peer{Codec: Codec{Format: format}})
		addRow(&r.Results, put.Cells).BlockBytes = 9
		addRow(&r.Results, put.Cells).Partial = true
		r.Scan(request, &reply)
		ours := r.Message()
		expectReply(t, ours, new(pb.ScanResponse), rows+state, ours.Block)
		for _, body := range [][]byte{ours.Body, encoded(t, new(pb.ScanResponse), rows+state).Body} {
			var results op.Results
			got, err := Message{body, ours.Block}.DecodeScan(&results)
			expect(t, got, err, reply)
			expect(t, results, nil, r.Results)
		}
	}
}

func TestMultiReply(t *testing.T) {
	regions, err := new(Request).Multi(multiMessage(t), keyValues)
	expect(t, len(regions), err, 2)
	var r Response
	r.Start(Peer{Codec: keyValues})
	addRow(&r.Results, put.Cells)
	regions[0].Actions[0].Err, regions[0].Actions[1].Row = op.Errorf("A", "a"), 0
	regions[0].Calls[0].Result = encoded(t, new(pb.NameBytesPair), `name: "N"`).Body
	r.RegionBatch(&regions[0])
	addRow(&r.Results, put.Cells).BlockBytes = 9
	r.RegionWrite(&regions[1], true)
	r.RegionFailure(op.Errorf("B", "b"))
	expectReply(t, r.Message(), new(pb.MultiResponse), `
		regionActionResult {resultOrException {index: 7 exception {name: "A" value: "A: a"}}
			resultOrException {index: 3 result {associated_cell_count: 2}} resultOrException {index: 4 service_result {value {name: "N"}}}}
		regionActionResult {resultOrException {index: 0 result {`+cellsText+`} metrics {block_bytes_scanned: 9}}
			resultOrException {index: 1 result {}} processed: true}
		regionActionResult {exception {name: "B" value: "B: b"}}`, put.Cells)
}

func TestBatchResultsMayArriveInAnyOrder(t *testing.T) {
	get := op.NewGet([]byte("r"))
	batches := []Batch{{Actions: []op.Action{{Mutation: &put}, {Get: get}, {Get: get}, {Get: get}}}, {}}
	reply := encoded(t, new(pb.MultiResponse), `
		regionActionResult {resultOrException {index: 2 result {associated_cell_count: 2}} resultOrException {index: 1 result {exists: true}}
			resultOrException {index: 0 result {}}}
		regionActionResult {exception {name: "B" value: "B: b\n\tat Some.java:1"}}`)
	reply.Block = put.Cells
	var got, want op.Results
	want.EndRow(0).Exists = true
	addRow(&want, put.Cells)
	err := reply.DecodeBatches(batches, &got)
	expect(t, got, err, want)
	expect(t, batches[0].Actions, nil, []op.Action{{Mutation: &put, Row: -1}, {Get: get}, {Get: get, Row: 1}, {Get: get, Row: -1, Err: errMismatch}})
	expect(t, batches[1].Err, nil, op.Errorf("B", "b"))
}

func TestFrames(t *testing.T) {
	message := Message{bytes.Repeat([]byte("b"), 300), []byte("block")}
	frame := AppendCall([]byte("earlier"), 70000, ScanMethod, time.Second, message)[len("earlier")+LengthSize:]
	var header Header
	err := header.Parse(frame)
	expect(t, []any{header.ID, string(header.Method), header.Timeout}, err, []any{uint32(70000), ScanMethod, time.Second})
	got, err := header.Message(frame)
	expect(t, got, err, message)

	reply, err := ParseReply(append(AppendReply(nil, 9, message), message.Block...)[LengthSize:])
	expect(t, reply, err, Reply{ID: 9, Message: message})

	frame = AppendFailure(nil, 9, op.Errorf(op.TableNotFound, "t\xff"))
	expectReply(t, Message{Body: frame[LengthSize+1:]}, new(pb.ResponseHeader),
		`call_id: 9 exception {exception_class_name: "`+string(op.TableNotFound)+`" stack_trace: "`+string(op.TableNotFound)+`: t\uFFFD" do_not_retry: true}`, nil)
}

func TestCodecs(t *testing.T) {
	tagged := put.Cells.AddParts(cell.Parts{Row: []byte("s"), Timestamp: -1, Type: cell.DeleteFamily, Tags: cell.Tags{}.Add(1, []byte("tag"))})
	for _, class := range codecClasses[KeyValues:] {
		for _, compressor := range []string{"", "org.apache.hadoop.io.compress.GzipCodec", "org.apache.hadoop.io.compress.DefaultCodec"} {
			codec, err := NewCodec(class, compressor)
			results := op.Results{KeepTags: codec.KeepsTags()}
			addRow(&results, tagged)
			cells, decodeErr := codec.decode(codec.encode(results.Cells))
			expect(t, cells, errors.Join(err, decodeErr), results.Cells)
		}
	}
	_, err := NewCodec("com.example.Codec", "")
	expect(t, op.ClassOf(err), nil, unsupportedCodec)
	_, err = NewCodec(codecClasses[KeyValues], "com.example.Compressor")
	expect(t, op.ClassOf(err), nil, unsupportedCompressor)
}
