package service_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
	"github.com/minkedb/minke/internal/wire"
)

// callEndpoint calls "service/method" with a request given as text.
func callEndpoint(t testing.TB, s servertest.Server, region op.RegionName, name string, request proto.Message, text string, reply proto.Message) error {
	t.Helper()
	if err := prototext.Unmarshal([]byte(text), request); err != nil {
		t.Fatal(err)
	}
	body, _ := proto.Marshal(request)
	service, method, _ := strings.Cut(name, "/")
	call := &pb.CoprocessorServiceCall{Row: []byte{}, ServiceName: &service, MethodName: &method, Request: append([]byte{}, body...)}
	response, err := s.Admin(wire.ClientService, "ExecService", &pb.CoprocessorServiceRequest{Region: pb.FromRegionName(region), Call: call})
	if err != nil {
		return err
	}
	return proto.Unmarshal(response.(*pb.CoprocessorServiceResponse).GetValue().GetValue(), reply)
}

func eightBytes(value int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(value)) }

// describeAggregate returns the parts of a reply as text, with the row count after a slash.
func describeAggregate(t *testing.T, reply *pb.AggregateResponse, interpreter string) string {
	var parts []string
	for _, part := range reply.GetFirstPart() {
		var long pb.LongMsg
		var double pb.DoubleMsg
		var decimal pb.BigDecimalMsg
		switch {
		case interpreter == "Long" && proto.Unmarshal(part, &long) == nil:
			parts = append(parts, fmt.Sprint(long.GetLongMsg()))
		case interpreter == "Double" && proto.Unmarshal(part, &double) == nil:
			parts = append(parts, fmt.Sprint(double.GetDoubleMsg()))
		case interpreter == "BigDecimal" && proto.Unmarshal(part, &decimal) == nil:
			parts = append(parts, fmt.Sprintf("%x", decimal.GetBigdecimalMsg()))
		default:
			parts = append(parts, fmt.Sprint(binary.BigEndian.Uint64(part)))
		}
	}
	if rows := reply.GetSecondPart(); rows != nil {
		parts = append(parts, fmt.Sprint("/", binary.BigEndian.Uint64(rows)))
	}
	return strings.Join(parts, " ")
}

func TestAggregate(t *testing.T) {
	s := servertest.Start(t, server.Options{})
	region, put := s.CreateTable("t")[0], servertest.Put
	double := func(value float64) []byte { return eightBytes(int64(math.Float64bits(value))) }
	s.Write(region,
		put("1", "long", eightBytes(3)), put("2", "long", eightBytes(-4)), put("3", "long", []byte("text")),
		put("1", "weight", eightBytes(10)), put("2", "weight", eightBytes(20)),
		put("1", "double", double(1.5)), put("2", "double", double(-2)), put("1", "nan", double(math.NaN())), put("2", "nan", double(1)),
		// 0.125 and -0.135 round to 0.12 and -0.14, and the third is 2e1.
		put("1", "decimal", []byte("\x00\x00\x00\x03\x7d")), put("2", "decimal", []byte("\x00\x00\x00\x03\xff\x79")), put("4", "decimal", []byte("\xff\xff\xff\xff\x02")))
	for question, want := range map[string]string{
		"GetRowNum Any": "4", "GetRowNum Any weight": "2", "GetRowNum Any absent": "0",
		"GetMax Long long": "3", "GetMin Long long": "-4", "GetSum Long long weight": "29", "GetSum Long absent": "",
		"GetAvg Long long": "-1 /3", "GetStd Long long weight": "29 425 /3", "GetMedian Long long weight": "-1 30",
		"GetStd Double double": "-0.5 6.25 /2", "GetMax Double nan": "NaN", "GetMin Double nan": "1",
		"GetMin BigDecimal decimal": "00000002f2", "GetStd BigDecimal decimal": "0000000207ce 00000002009c43 /3",
		"GetSum BigDecimal long": "DoNotRetryIOException", "GetSum Custom long": "DoNotRetryIOException", "GetMode Long": "UnknownProtocolException",
	} {
		words := strings.Fields(question)
		request := fmt.Sprintf(`interpreter_class_name: "org.apache.hadoop.hbase.client.coprocessor.%sColumnInterpreter" scan {column {family: "f"`, words[1])
		for _, qualifier := range words[2:] {
			request += fmt.Sprintf(" qualifier: %q", qualifier)
		}
		var reply pb.AggregateResponse
		err := callEndpoint(t, s, region, "AggregateService/"+words[0], new(pb.AggregateRequest), request+"}}", &reply)
		got := describeAggregate(t, &reply, words[1])
		if err != nil {
			got = op.ClassOf(err).Short()
		}
		if got != want {
			t.Errorf("%s: got %q (%v), want %q", question, got, err, want)
		}
	}
}

func TestMultiRowMutationAppliesAllOrNothing(t *testing.T) {
	s := servertest.Start(t, server.Options{})
	region := s.CreateTable("t", "m")[0]
	put := func(row, value string) string {
		return fmt.Sprintf(`mutation_request {row: %q mutate_type: PUT column_value {family: "f" qualifier_value {qualifier: "q" value: %q}}}`, row, value)
	}
	const ifPresent = `condition {row: %q filter {name: "org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter"}}`
	for _, step := range []struct{ request, want string }{
		{put("a", "1") + put("b", "1"), "true 1 1"},
		{put("a", "2") + put("z", "2"), "false 1 1"},
		{put("a", "3") + put("b", "3") + fmt.Sprintf(ifPresent, "c"), "false 1 1"},
		{put("a", "4") + fmt.Sprintf(ifPresent, "b"), "true 4 1"},
	} {
		var reply pb.MutateRowsResponse
		err := callEndpoint(t, s, region, "MultiRowMutationService/MutateRows", new(pb.MutateRowsRequest), step.request, &reply)
		if got := fmt.Sprintf("%v %s %s", reply.GetProcessed(), s.Value(region, "a"), s.Value(region, "b")); got != step.want {
			t.Errorf("%s: got %s (%v), want %s", step.request, got, err, step.want)
		}
	}
}

func TestCountGivesEveryNthKeyAcrossCalls(t *testing.T) {
	s := servertest.Start(t, server.Options{})
	region := s.CreateTable("t")[0]
	const rows, every, before = 700, 3, 1
	var want, got []string
	for i := 1; i <= rows; i++ {
		// The keys are long enough to fill a reply.
		key := fmt.Sprintf("%04d%030000d", i, 0)
		if s.Write(region, servertest.Put(key, "q", nil)); (before+i)%every == 0 {
			want = append(want, key)
		}
	}
	counted, calls := uint64(0), 0
	for after := []byte{}; after != nil; calls++ {
		var reply pb.CountResponse
		request := fmt.Sprintf(`every: %d before: %d scan {start_row: %q include_start_row: false}`, every, before+counted, after)
		if err := callEndpoint(t, s, region, "minke.RowCounter/Count", new(pb.CountRequest), request, &reply); err != nil {
			t.Fatal(err)
		}
		for _, key := range reply.GetKeys() {
			got = append(got, string(key))
		}
		counted, after = counted+reply.GetRows(), reply.GetResumeAfter()
	}
	if counted != rows || calls < 2 || !slices.Equal(got, want) {
		t.Errorf("%d calls counted %d rows and gave %d keys, want several calls, %d rows and %d keys", calls, counted, len(got), rows, len(want))
	}
}

func BenchmarkCount(b *testing.B) {
	s := servertest.Start(b, server.Options{})
	region := s.CreateTable("t")[0]
	const rows = 200_000
	for i := range rows {
		put := servertest.Put(fmt.Sprintf("row%09d", i), "a", make([]byte, 20))
		put.Cells = slices.Concat(put.Cells, servertest.Put(string(put.Row), "b", nil).Cells, servertest.Put(string(put.Row), "c", nil).Cells)
		s.Write(region, put)
	}
	if _, err := s.Admin(wire.AdminService, "FlushRegion", &pb.FlushRegionRequest{Region: pb.FromRegionName(region)}); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		var reply pb.CountResponse
		if err := callEndpoint(b, s, region, "minke.RowCounter/Count", new(pb.CountRequest), "scan {}", &reply); err != nil || reply.GetRows() != rows {
			b.Fatal(reply.GetRows(), err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
}
