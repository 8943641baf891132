package server_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/client"
	"github.com/minkedb/minke/internal/filter"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/server"
	"github.com/minkedb/minke/internal/server/servertest"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/storage/faulty"
	"github.com/minkedb/minke/internal/wire"
)

// rowCall is a call on a row that holds one number, the same in two families. Zero stands for no cells.
type rowCall struct {
	kind            string
	row             int
	value, expected int64
}

const (
	historyRows = 4
	// torn is the reply of a row whose families differ, and unanswered that of a write cut short by a power loss.
	torn, unanswered = int64(-1), int64(-2)
)

var bothFamilies = [][]byte{[]byte("f"), []byte("g")}

// apply is the specification: the row after a call, and the reply.
func (c rowCall) apply(row int64) (next, reply int64) {
	switch {
	case c.kind == "get":
		return row, row
	case c.kind == "increment":
		return row + 1, row + 1
	case c.kind == "delete":
		return 0, 1
	case c.kind == "check" && row != c.expected:
		return row, 0
	default:
		return c.value, 1
	}
}

var rowModel = porcupine.NondeterministicModel{
	Init: func() []any { return []any{int64(0)} },
	Step: func(row, call, reply any) []any {
		next, want := call.(rowCall).apply(row.(int64))
		switch reply {
		case unanswered:
			return []any{row, next}
		case want:
			return []any{next}
		default:
			return nil
		}
	},
}

// history records concurrent calls, ordered by a counter.
type history struct {
	t    *testing.T
	time atomic.Int64
	mu   sync.Mutex
	done []porcupine.Operation
}

func TestRowsAreLinearizableAcrossFlushesSplitsAndPowerLosses(t *testing.T) {
	t.Parallel()
	h, disk, random := &history{t: t}, &faulty.Disk{}, rand.New(rand.NewPCG(1, 1))
	for life := range 6 {
		t.Run(fmt.Sprint("life ", life), func(t *testing.T) { disk = h.live(t, disk, life, random) })
	}
	for row := range historyRows {
		calls := slices.DeleteFunc(slices.Clone(h.done), func(o porcupine.Operation) bool { return o.Input.(rowCall).row != row })
		if result := porcupine.CheckOperationsTimeout(rowModel.ToModel(), calls, time.Minute); result != porcupine.Ok || len(calls) < 100 {
			t.Errorf("row %d, %d calls: %s", row, len(calls), result)
		}
	}
}

// live runs a server on the disk, with callers and maintenance, and returns what a power loss leaves.
func (h *history) live(t *testing.T, disk *faulty.Disk, life int, random *rand.Rand) *faulty.Disk {
	s := servertest.Start(t, server.Options{Store: slowSyncs{disk}, RPCPort: server.Off, ZooKeeperPort: server.Off})
	c := client.New(client.Config{Local: s.Service})
	defer c.Close()
	if life == 0 {
		families := []*schema.Family{schema.NewFamily("f", nil, nil), schema.NewFamily("g", nil, nil)}
		check(t, c.CreateTable(t.Context(), schema.NewTable(tableName, nil, nil, families...), nil))
	}
	var callers sync.WaitGroup
	var stop atomic.Bool
	stopCallers := func() { stop.Store(true); callers.Wait() }
	defer stopCallers()
	first := len(h.done)
	for caller := range 6 {
		callers.Go(func() { h.callUntil(&stop, c.Table(tableName), rand.New(rand.NewPCG(uint64(life), uint64(caller)))) })
	}
	for _, step := range random.Perm(5) {
		h.awaitCalls(40)
		maintain(t, s, c, step, random)
	}
	h.awaitCalls(40)
	before, left, after := h.time.Add(1), disk.PowerLoss(random), h.time.Add(1)
	stopCallers()
	h.done = append(h.done[:first], cutAt(h.done[first:], before, after)...)
	return left
}

// cutAt returns the calls as their callers would know them, had the power failed between two moments.
func cutAt(calls []porcupine.Operation, before, after int64) (known []porcupine.Operation) {
	for _, o := range calls {
		if o.Return > before {
			if o.Call > after || o.Input.(rowCall).kind == "get" {
				continue
			}
			o.Output, o.Return = unanswered, after
		}
		known = append(known, o)
	}
	return known
}

func (h *history) awaitCalls(count int64) {
	for goal := h.time.Load() + 2*count; h.time.Load() < goal && !h.t.Failed(); {
		time.Sleep(time.Millisecond)
	}
}

func (h *history) callUntil(stop *atomic.Bool, table *client.Table, random *rand.Rand) {
	var seen [historyRows]int64
	kinds := []string{"get", "get", "get", "increment", "increment", "check", "check", "put", "delete"}
	for !stop.Load() {
		row := random.IntN(historyRows)
		call := rowCall{kinds[random.IntN(len(kinds))], row, 1 + random.Int64N(math.MaxInt64/2), seen[row]}
		started := h.time.Add(1)
		reply, err := h.send(table, call)
		ended := h.time.Add(1)
		if err != nil {
			h.t.Errorf("%+v: %v", call, err)
			return
		}
		if call.kind == "get" || call.kind == "increment" {
			seen[row] = reply
		}
		h.mu.Lock()
		h.done = append(h.done, porcupine.Operation{Input: call, Output: reply, Call: started, Return: ended})
		h.mu.Unlock()
	}
}

func (h *history) send(table *client.Table, call rowCall) (int64, error) {
	row := fmt.Append(nil, call.row)
	var out op.Results
	if call.kind == "get" {
		err := table.Get(h.t.Context(), op.NewGet(row), &out)
		return numberIn(out.Cells), err
	}
	write, err := call.write(row)
	if err != nil {
		return 0, err
	}
	applied, err := table.Write(h.t.Context(), write, &out)
	switch {
	case call.kind == "increment":
		return numberIn(out.Cells), err
	case applied:
		return 1, err
	default:
		return 0, err
	}
}

func (c rowCall) write(row []byte) (*op.Write, error) {
	if c.kind == "delete" {
		return &op.Write{Mutations: []op.Mutation{op.NewMutation(op.Delete, row)}}, nil
	}
	mutation := op.NewMutation(op.Put, row)
	if c.kind == "increment" {
		mutation.Kind, c.value = op.Increment, 1
	}
	for _, family := range bothFamilies {
		mutation.Add(family, nil, cell.Latest, cell.Put, numberBytes(c.value))
	}
	write := &op.Write{Mutations: []op.Mutation{mutation}}
	if c.kind != "check" {
		return write, nil
	}
	operand, err := filter.Construct("BinaryComparator", numberBytes(c.expected))
	if err != nil {
		return nil, err
	}
	comparator, err := operand.Comparator()
	write.Conditions = []op.Condition{{Row: row, Family: bothFamilies[0], Compare: op.Equal, Comparator: comparator, Time: op.AllTime}}
	return write, err
}

func numberBytes(n int64) []byte {
	if n == 0 {
		return []byte{}
	}
	return binary.BigEndian.AppendUint64(nil, uint64(n))
}

func numberIn(cells cell.Block) int64 {
	switch all := slices.Collect(cells.All()); {
	case len(all) == 0:
		return 0
	case len(all) != 2 || !slices.Equal(all[0].Value(), all[1].Value()):
		return torn
	default:
		return int64(binary.BigEndian.Uint64(all[0].Value()))
	}
}

// maintain flushes one family or both, compacts, or changes the regions: one is split, and two are merged.
func maintain(t *testing.T, s servertest.Server, c *client.Client, step int, random *rand.Rand) {
	regions, err := c.Table(tableName).Regions(t.Context())
	check(t, err)
	region := pb.FromRegionName(regions[random.IntN(len(regions))].Name)
	switch {
	case step < 2:
		_, err = s.Admin(wire.AdminService, "FlushRegion", &pb.FlushRegionRequest{Region: region, Family: [][]byte{nil, bothFamilies[1]}[step]})
	case step == 2:
		_, err = s.Admin(wire.AdminService, "CompactRegion", &pb.CompactRegionRequest{Region: region, Major: new(true)})
	case len(regions) == 1:
		request := &pb.SplitTableRegionRequest{RegionInfo: pb.FromRegion(regions[0].Region), SplitRow: fmt.Append(nil, 1+random.IntN(historyRows-1))}
		err = c.RunProcedure(t.Context(), "SplitRegion", request, &pb.SplitTableRegionResponse{})
	default:
		request := &pb.MergeTableRegionsRequest{Region: []*pb.RegionSpecifier{pb.FromRegionName(regions[0].Name), pb.FromRegionName(regions[1].Name)}}
		err = c.RunProcedure(t.Context(), "MergeTableRegions", request, &pb.MergeTableRegionsResponse{})
	}
	check(t, err)
}

// slowSyncs leaves time for reads and a power loss between a log's write and its sync.
type slowSyncs struct{ storage.FS }

func (s slowSyncs) CreateLog(name string) (storage.Writer, error) {
	file, err := s.FS.CreateLog(name)
	return slowSync{file}, err
}

type slowSync struct{ storage.Writer }

func (s slowSync) Sync() error {
	time.Sleep(time.Millisecond)
	return s.Writer.Sync()
}
