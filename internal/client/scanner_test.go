package client_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/server"
)

// lossy is a server that loses the replies to some calls on the test's table.
type lossy struct {
	client.Service
	lose func() bool
}

func (l lossy) Scan(call *op.Call, request *op.ScanRequest, out *op.Results) (op.ScanReply, error) {
	reply, err := l.Service.Scan(call, request, out)
	if err == nil && !bytes.HasPrefix(request.Region, []byte("hbase:")) && l.lose() {
		out.Truncate(0)
		return op.ScanReply{}, op.Errorf(op.ScannerReset, "lost")
	}
	return reply, err
}

func (l lossy) Mutate(call *op.Call, region op.RegionName, write *op.Write, out *op.Results) (bool, error) {
	if !l.lose() {
		return l.Service.Mutate(call, region, write, out)
	}
	copied := write.Mutations[0]
	copied.Cells = slices.Clone(copied.Cells)
	_, _ = l.Service.Mutate(call, region, &op.Write{Mutations: []op.Mutation{copied}}, &op.Results{})
	return false, op.Errorf(client.ConnectionFailed, "lost")
}

// loseOnly returns a function that is true on its nth call.
func loseOnly(n *int) func() bool {
	return func() bool {
		*n--
		return *n == 0
	}
}

func randomScan(random *rand.Rand) (scan *op.Scan, limit int, want []string) {
	bound := func() []byte {
		return [][]byte{nil, rowKey(25), rowKey(50), []byte("r050,x"), rowKey(random.IntN(100))}[random.IntN(5)]
	}
	flip := func() bool { return random.IntN(2) == 0 }
	scan = op.NewScan()
	low, high, withLow, withHigh := bound(), bound(), flip(), flip()
	if len(high) > 0 && bytes.Compare(low, high) >= 0 {
		low = nil
	}
	var rows []int
	for i := range 100 {
		above, below := bytes.Compare(rowKey(i), low), bytes.Compare(high, rowKey(i))
		if (above > 0 || above == 0 && withLow) && (len(high) == 0 || below > 0 || below == 0 && withHigh) {
			rows = append(rows, i)
		}
	}
	scan.Start, scan.Stop, scan.IncludeStart, scan.IncludeStop = low, high, withLow, withHigh
	if scan.Reversed = flip(); scan.Reversed {
		scan.Start, scan.Stop, scan.IncludeStart, scan.IncludeStop = high, low, withHigh, withLow
		slices.Reverse(rows)
	}
	if flip() {
		limit = 1 + random.IntN(60)
		rows = rows[:min(limit, len(rows))]
	}
	scan.Batch, scan.Caching, scan.MaxResultSize = random.IntN(4), random.IntN(5), []int64{0, 1, 300}[random.IntN(3)]
	for _, i := range rows {
		for columns := range slices.Chunk([]byte("abc"), []int{3, 1, 2, 3}[scan.Batch]) {
			want = append(want, fmt.Sprintf("%s %s", rowKey(i), columns))
		}
	}
	return scan, limit, want
}

func TestScansThatLoseAReply(t *testing.T) {
	var countdown int
	table := fill(t, connect(t, client.Config{Local: lossy{start(t, server.Options{}).Service, loseOnly(&countdown)}}))
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		scan, limit, want := randomScan(random)
		countdown = random.IntN(20)
		rows := table.Scan(t.Context(), scan, client.ScanOptions{Limit: limit})
		var got []string
		for rows.Next() {
			result := firstValue(rows.Cells()) + " "
			for c := range rows.Cells().All() {
				result += string(c.Qualifier())
			}
			got = append(got, result)
		}
		if rows.Close(); rows.Err() != nil || !slices.Equal(got, want) {
			t.Fatalf("%+v, limit %d: %v\n got %q\nwant %q", scan, limit, rows.Err(), got, want)
		}
	}
}

func TestRetriedIncrementAppliesOnce(t *testing.T) {
	var countdown int
	table := fill(t, connect(t, client.Config{Local: lossy{start(t, server.Options{}).Service, loseOnly(&countdown)}}))
	countdown = 1
	if got := firstValue(must(table.Mutate(t.Context(), increment(rowKey(1))))); got[7] != 1 || countdown != -1 {
		t.Errorf("the counter is %x after %d calls", got, 1-countdown)
	}
}

// withoutEndpoints is a server that, like HBase, cannot count.
type withoutEndpoints struct{ client.Service }

func (w withoutEndpoints) Admin(call *op.Call, service, method string, request []byte) (proto.Message, error) {
	if method == "ExecService" {
		return nil, op.Errorf(op.UnknownProtocol, "no such endpoint")
	}
	return w.Service.Admin(call, service, method, request)
}

func TestCountMarksEveryNthRow(t *testing.T) {
	s := start(t, server.Options{})
	fill(t, connect(t, client.Config{Local: s.Service}))
	for _, service := range []client.Service{s.Service, withoutEndpoints{s.Service}} {
		for _, together := range []bool{false, true} {
			scan := op.NewScan()
			scan.Start, scan.Stop = rowKey(3), rowKey(90)
			var marks []string
			options := client.CountOptions{Every: 24, Mark: func(number int64, row []byte) { marks = append(marks, fmt.Sprint(number, string(row))) }}
			table := connect(t, client.Config{Local: service}).Table(name)
			rows, err := table.Count(t.Context(), scan, options)
			if together {
				marks = nil
				rows, err = client.MarkTogether(table, t.Context(), must(table.Split(t.Context(), scan)), 0, options)
			}
			if want := []string{"24r026", "48r050", "72r074"}; err != nil || rows != 87 || !slices.Equal(marks, want) {
				t.Errorf("%T: %d rows, marks %v, %v", service, rows, marks, err)
			}
		}
	}
}
