package wire

import (
	"testing"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
)

func checkCells(t *testing.T, cells cell.Block) {
	for c := range cells.All() {
		if err := c.Validate(); err != nil {
			t.Fatalf("a malformed cell was let through: %v", err)
		}
	}
}

func checkFinal(t *testing.T, err error) {
	if err != nil && op.ClassOf(err).Retried() {
		t.Fatalf("a client would repeat bad input after: %v", err)
	}
}

// FuzzRequest reads a frame as each kind of call. Whatever is accepted must hold only well-formed cells.
func FuzzRequest(f *testing.F) {
	for _, m := range []Message{
		multiMessage(f),
		encoded(f, new(pb.ScanRequest), scanText),
		encoded(f, new(pb.GetRequest), inRegion+`get {row: "r"`+queryText+"}"),
		encoded(f, new(pb.MutateRequest), inRegion+"mutation {"+putText+"}"+conditionText),
	} {
		f.Add(AppendCall(nil, 1, MultiMethod, 0, m)[LengthSize:])
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		var header Header
		if header.Parse(frame) != nil {
			return
		}
		m, err := header.Message(frame)
		checkFinal(t, err)
		var r Request
		for _, decode := range []func() error{
			func() error { _, _, err := r.Get(m); return err },
			func() error { _, _, err := r.Mutate(m, keyValues); return err },
			func() error { _, err := r.Multi(m, keyValues); return err },
			func() error { _, err := r.Scan(m); return err },
			func() error { _, err := r.MutateRows(m.Body); return err },
		} {
			err := decode()
			checkFinal(t, err)
			for i := 0; err == nil && i < len(r.mutations); i++ {
				checkCells(t, r.mutations[i].Cells)
			}
		}
	})
}

func FuzzCellBlock(f *testing.F) {
	var codecs []Codec
	for _, class := range codecClasses[KeyValues:] {
		for _, compressor := range []string{"", "org.apache.hadoop.io.compress.GzipCodec", "org.apache.hadoop.io.compress.SnappyCodec"} {
			codec, err := NewCodec(class, compressor)
			if err != nil {
				f.Fatal(err)
			}
			f.Add(uint8(len(codecs)), uint8(2), codec.encode(put.Cells))
			codecs = append(codecs, codec)
		}
	}
	f.Fuzz(func(t *testing.T, codec, count uint8, block []byte) {
		cells, err := codecs[int(codec)%len(codecs)].decode(block)
		checkCells(t, takeCells(&cells, int(count), &err))
		checkFinal(t, err)
	})
}

// FuzzReply is the client's side: a broken server must not crash it.
func FuzzReply(f *testing.F) {
	for _, m := range []Message{
		encoded(f, new(pb.ScanResponse), `cells_per_result: 2 partial_flag_per_result: true results {`+cellsText+`} query_metrics {}`),
		encoded(f, new(pb.MultiResponse), `regionActionResult {resultOrException {index: 1 result {associated_cell_count: 2}} processed: true}`),
	} {
		f.Add(append(AppendReply(nil, 1, Message{m.Body, put.Cells}), put.Cells...)[LengthSize:])
	}
	f.Add(AppendFailure(nil, 1, errMalformed)[LengthSize:])
	f.Fuzz(func(t *testing.T, frame []byte) {
		reply, _ := ParseReply(frame)
		var out op.Results
		_ = reply.DecodeGet(&out)
		_, _ = reply.DecodeScan(&out)
		_, _ = reply.DecodeMutate(&op.Write{Mutations: []op.Mutation{put, put}}, &out)
		_ = reply.DecodeBatches([]Batch{{Actions: []op.Action{{Mutation: &put}, {Get: op.NewGet(nil)}}}}, &out)
		for i := range out.Rows {
			checkCells(t, out.RowCells(i))
		}
	})
}
