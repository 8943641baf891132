package wire

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
)

// The generated messages are the reference here: the tests hold the hand-written code to them.

var keyValues = Codec{Format: KeyValues}

const inRegion = `region {type: ENCODED_REGION_NAME value: "region"} `

// parsed fills a generated message from text, and returns it.
func parsed[M proto.Message](t testing.TB, message M, text string) M {
	t.Helper()
	if err := (prototext.UnmarshalOptions{AllowPartial: true}).Unmarshal([]byte(text), message); err != nil {
		t.Fatal(err)
	}
	return message
}

func encoded(t testing.TB, message proto.Message, text string) Message {
	t.Helper()
	body, err := proto.MarshalOptions{AllowPartial: true}.Marshal(parsed(t, message, text))
	if err != nil {
		t.Fatal(err)
	}
	return Message{Body: body}
}

func expect[T any](t *testing.T, got T, err error, want T) {
	t.Helper()
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

// wellFormed checks that Java would parse a client's message: every required field is there.
func wellFormed(t *testing.T, m Message, message proto.Message) {
	t.Helper()
	if err := proto.Unmarshal(m.Body, message); err != nil {
		t.Fatal(err)
	}
}

const queryText = `
	column {family: "f" qualifier: "a" qualifier: "b"} column {family: "g"}
	attribute {name: "_isolationlevel_" value: "\x01"} attribute {name: "other" value: "ignored"}
	filter {name: "F" serialized_filter: "body"} time_range {from: 3 to: 9} max_versions: 4 cache_blocks: false
	store_limit: 5 store_offset: 6 cf_time_range {column_family: "f" time_range {to: 7}}
	load_column_families_on_demand: false query_metrics_enabled: true`

var query = op.Query{
	Columns: []op.Columns{{Family: []byte("f"), Qualifiers: [][]byte{[]byte("a"), []byte("b")}}, {Family: []byte("g")}},
	Filter:  op.Filter{Name: []byte("F"), Message: []byte("body")},
	Time:    op.TimeRange{From: 3, To: 9}, FamilyTimes: []op.FamilyTime{{Family: []byte("f"), Time: op.TimeRange{To: 7}}},
	MaxVersions: 4, StoreLimit: 5, StoreOffset: 6, ReadUncommitted: true, Metrics: true,
}

func TestGet(t *testing.T) {
	for text, want := range map[string]*op.Get{
		`row: "r"`: op.NewGet([]byte("r")),
		`row: "r" existence_only: true` + queryText: {Query: query, Row: []byte("r"), ExistenceOnly: true},
	} {
		var ours Message
		ours.EncodeGet([]byte("region"), want)
		wellFormed(t, ours, new(pb.GetRequest))
		for _, m := range []Message{encoded(t, new(pb.GetRequest), inRegion+"get {"+text+"}"), ours} {
			region, get, err := new(Request).Get(m)
			expect(t, get, err, want)
			expect(t, string(region), err, "region")
		}
	}
}

const scanText = inRegion + `scan {start_row: "a" stop_row: "z" include_start_row: false include_stop_row: true reversed: true
	batch_size: 2 caching: 8 max_result_size: 99 allow_partial_results: true need_cursor_result: true mvcc_read_point: 77
	attribute {name: "_raw_" value: "\xff"}` + queryText + `}
	number_of_rows: 10 limit_of_rows: 11 client_handles_partials: true client_handles_heartbeats: true track_scan_metrics: true`

func TestScan(t *testing.T) {
	oneRow := op.NewScan()
	oneRow.Start, oneRow.Stop, oneRow.IncludeStop = []byte("r"), []byte("r"), true
	for text, want := range map[string]*op.ScanRequest{
		scanText: {
			Region: []byte("region"), Rows: 10, LimitOfRows: 11, HandlesPartials: true, HandlesHeartbeats: true, TrackMetrics: true,
			Scan: &op.Scan{
				Query: query, Start: []byte("a"), Stop: []byte("z"), IncludeStop: true, Reversed: true, Raw: true,
				Batch: 2, Caching: 8, MaxResultSize: 99, AllowPartial: true, NeedCursor: true, ReadPoint: 77,
			},
		},
		inRegion + `scan {start_row: "r" stop_row: "r"}`: {Region: []byte("region"), Scan: oneRow, Rows: 1},
		`scanner_id: 5 next_call_seq: 0 renew: true`:     {ScannerID: 5, HasCallSeq: true, Renew: true, Rows: 1},
		`scanner_id: 5 close_scanner: true`:              {ScannerID: 5, Close: true},
	} {
		var ours Message
		ours.EncodeScan(want)
		wellFormed(t, ours, new(pb.ScanRequest))
		for _, m := range []Message{encoded(t, new(pb.ScanRequest), text), ours} {
			request, err := new(Request).Scan(m)
			expect(t, request, err, want)
		}
	}
}

func mutation(kind op.Kind, change func(*op.Mutation)) op.Mutation {
	m := op.NewMutation(kind, []byte("r"))
	change(&m)
	return m
}

const putText = `row: "r" mutate_type: PUT timestamp: 5 durability: SKIP_WAL attribute {name: "_ttl" value: "\0\0\0\0\0\0\0\x09"}
	column_value {family: "f" qualifier_value {qualifier: "a" value: "1"} qualifier_value {qualifier: "b" value: "" timestamp: 6}}`

var put = mutation(op.Put, func(m *op.Mutation) {
	m.Timestamp, m.Durability, m.TTL = 5, op.SkipWAL, 9
	m.Add([]byte("f"), []byte("a"), 5, cell.Put, []byte("1"))
	m.Add([]byte("f"), []byte("b"), 6, cell.Put, nil)
})

const conditionText = `condition {row: "r" family: "f" qualifier: "q" compare_type: GREATER time_range {from: 1 to: 2}
	comparator {name: "C" serialized_comparator: "c"} queryMetricsEnabled: true}`

var conditions = []op.Condition{{
	Row: []byte("r"), Family: []byte("f"), Qualifier: []byte("q"), Compare: op.Greater, Time: op.TimeRange{From: 1, To: 2},
	Comparator: op.Comparator{Name: []byte("C"), Message: []byte("c")}, Metrics: true,
}}

func TestMutate(t *testing.T) {
	for text, want := range map[string]*op.Write{
		"mutation {" + putText + "}" + conditionText:           {Mutations: []op.Mutation{put}, Conditions: conditions},
		`mutation {row: "r" mutate_type: DELETE timestamp: 5}`: {Mutations: []op.Mutation{mutation(op.Delete, func(m *op.Mutation) { m.Timestamp = 5 })}},
		`mutation {row: "r" mutate_type: DELETE timestamp: 5 column_value {family: "f" qualifier_value {qualifier: "a"}
			qualifier_value {qualifier: "b" value: "x" delete_type: DELETE_MULTIPLE_VERSIONS}
			qualifier_value {qualifier: "c" timestamp: 3 delete_type: DELETE_FAMILY} qualifier_value {delete_type: DELETE_FAMILY_VERSION}}}`: {
			Mutations: []op.Mutation{mutation(op.Delete, func(m *op.Mutation) {
				m.Timestamp = 5
				m.Add([]byte("f"), []byte("a"), cell.Latest, cell.DeleteVersion, nil)
				m.Add([]byte("f"), []byte("b"), cell.Latest, cell.DeleteColumn, nil)
				m.Add([]byte("f"), nil, 3, cell.DeleteFamily, nil)
				m.Add([]byte("f"), nil, cell.Latest, cell.DeleteFamilyVersion, nil)
			})},
		},
		`nonce_group: 7 mutation {row: "r" mutate_type: APPEND nonce: 8 time_range {to: 4} attribute {name: "_rr_" value: "\0"}
			column_value {family: "f" qualifier_value {value: "x"}}}`: {
			Mutations: []op.Mutation{mutation(op.Append, func(m *op.Mutation) {
				m.Nonce, m.Time, m.OmitResult = op.Nonce{Group: 7, ID: 8}, op.TimeRange{To: 4}, true
				m.Add([]byte("f"), nil, cell.Latest, cell.Put, []byte("x"))
			})},
		},
	} {
		var ours Message
		if _, err := ours.EncodeMutate([]byte("region"), want); err != nil {
			t.Fatal(err)
		}
		wellFormed(t, ours, new(pb.MutateRequest))
		for _, m := range []Message{encoded(t, new(pb.MutateRequest), inRegion+text), ours} {
			_, write, err := new(Request).Mutate(m, keyValues)
			expect(t, write, err, want)
		}
	}
}

func multiMessage(t testing.TB) Message {
	m := encoded(t, new(pb.MultiRequest), `
		regionAction {`+inRegion+`action {index: 7 mutation {mutate_type: PUT associated_cell_count: 2}} action {index: 3 get {row: "g"}}
			action {index: 4 service_call {row: "r" service_name: "S" method_name: "M" request: ""}}}
		regionAction {`+inRegion+`action {mutation {`+putText+`}} action {mutation {`+putText+`}}`+conditionText+`}`)
	m.Block = put.Cells
	return m
}

func TestMulti(t *testing.T) {
	regions, err := new(Request).Multi(multiMessage(t), keyValues)
	expect(t, len(regions), err, 2)
	fromBlock := mutation(op.Put, func(m *op.Mutation) { m.Cells = put.Cells })
	expect(t, regions[0].Actions, nil, []op.Action{{Mutation: &fromBlock, Row: -1}, {Get: op.NewGet([]byte("g")), Row: -1}})
	expect(t, regions[0].indexes, nil, []uint32{7, 3})
	expect(t, len(regions[0].Calls), nil, 1)
	write := op.Write{Conditions: conditions, Mutations: []op.Mutation{put, put}}
	expect(t, regions[1].Write, nil, write)

	var ours Message
	method, err := ours.EncodeMutate([]byte("region"), &write)
	expect(t, method, err, MultiMethod)
	wellFormed(t, ours, new(pb.MultiRequest))
	regions, err = new(Request).Multi(ours, keyValues)
	expect(t, regions[0].Write, err, write)
}

func TestBadRequestsAreFinal(t *testing.T) {
	manyColumns := strings.Repeat(`qualifier_value {value: ""} `, 2000)
	for action, want := range map[string]string{
		`get {row: "r" closest_row_before: true}`:       "UnknownProtocolException",
		`get {row: "r" max_versions: 0}`:                "versions must be positive",
		`get {row: "r" time_range {from: 2 to: 1}}`:     "backwards",
		`get {row: "r" attribute {name: "VISIBILITY"}}`: "visibility labels",
		``: "one get, mutation or endpoint call",
		`mutation {mutate_type: PUT associated_cell_count: 1}`:                                                      "does not hold the 1 cells",
		`mutation {row: "r" attribute {name: "_ttl" value: "1"}}`:                                                   "needs 8",
		`mutation {row: "r" column_value {family: "f" qualifier_value {}}}`:                                         "a column's value",
		`mutation {row: "r" column_value {family: "f" qualifier_value {value: "" tags: "x"}}}`:                      "tags are malformed",
		`mutation {row: "r" column_value {family: "` + strings.Repeat("f", 128) + `" qualifier_value {value: ""}}}`: "Family length 128",
		`mutation {row: "` + strings.Repeat("r", 1<<15) + `" column_value {qualifier_value {value: ""}}}`:           "Row length 32768",
		`mutation {row: "` + strings.Repeat("r", 30000) + `" column_value {` + manyColumns + `}}`:                   "RequestTooBigException",
	} {
		_, err := new(Request).Multi(encoded(t, new(pb.MultiRequest), "regionAction {"+inRegion+"action {"+action+"}}"), keyValues)
		if err == nil || op.ClassOf(err).Retried() || !bytes.Contains(exceptionText(op.ClassOf(err), err), []byte(want)) {
			t.Errorf("%.60s: got %v, want a final error with %q", action, err, want)
		}
	}
}

func TestServerSideDoesNotAllocate(t *testing.T) {
	get := encoded(t, new(pb.GetRequest), inRegion+`get {row: "r"`+queryText+"}")
	mutate := encoded(t, new(pb.MutateRequest), inRegion+"mutation {"+putText+"}")
	scan, batch := encoded(t, new(pb.ScanRequest), scanText), Message{}
	batch.EncodeBatches(Batch{Region: []byte("region"), Actions: []op.Action{{Mutation: &put}, {Get: op.NewGet([]byte("r"))}}})
	var request Request
	var response Response
	var header Header
	var frame []byte
	call := AppendCall(nil, 1, GetMethod, 0, get)[LengthSize:]
	allocations := testing.AllocsPerRun(10, func() {
		response.Start(Peer{Codec: keyValues})
		addRow(&response.Results, put.Cells)
		_, write, _ := request.Mutate(mutate, keyValues)
		response.Mutate(write, true)
		regions, _ := request.Multi(batch, keyValues)
		response.RegionBatch(&regions[0])
		opened, _ := request.Scan(scan)
		response.Scan(opened, &op.ScanReply{})
		_ = header.Parse(call)
		message, _ := header.Message(call)
		_, decoded, _ := request.Get(message)
		response.Get(decoded)
		frame = AppendReply(frame[:0], 1, response.Message())
	})
	expect(t, allocations, nil, 0)
}

func BenchmarkGet(b *testing.B) {
	frame := AppendCall(nil, 1, GetMethod, 0, encoded(b, new(pb.GetRequest), inRegion+`get {row: "user1234567890" column {family: "f"} time_range {} max_versions: 1}`))
	var header Header
	var request Request
	var response Response
	var reply []byte
	for b.Loop() {
		_ = header.Parse(frame[LengthSize:])
		message, _ := header.Message(frame[LengthSize:])
		_, get, _ := request.Get(message)
		response.Start(Peer{keyValues, true})
		addRow(&response.Results, put.Cells)
		response.Get(get)
		reply = AppendReply(reply[:0], header.ID, response.Message())
	}
}
