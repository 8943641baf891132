package wire

import (
	"unsafe"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

// A request may decode to baseAllowance bytes plus allowancePerByte for each of its own, up to maxAllowance.
// Without a bound, a long row key with many short columns would turn kilobytes into gigabytes.
const (
	baseAllowance    = 16 << 20
	allowancePerByte = 32
	maxAllowance     = 2 * MaxRequestSize
)

// Request decodes calls on the server. What it returns is valid until its next use, and only while the message's bytes are.
type Request struct {
	// Everything that is decoded is appended to these, and handed out as subslices and pointers.
	// Those stay valid when a slice grows, because nothing is written to a value after it is handed out.
	columns     []op.Columns
	qualifiers  [][]byte
	familyTimes []op.FamilyTime
	gets        []op.Get
	mutations   []op.Mutation
	conditions  []op.Condition
	actions     []op.Action
	indexes     []uint32
	regions     []RegionAction
	cells       cell.Block

	write       op.Write
	scan        op.Scan
	scanRequest op.ScanRequest

	// block is the cells that no mutation has claimed yet.
	block           cell.Block
	size, allowance int
	err             error
}

func (r *Request) start(m Message, codec Codec) fields {
	r.columns, r.qualifiers, r.familyTimes, r.gets = r.columns[:0], r.qualifiers[:0], r.familyTimes[:0], r.gets[:0]
	r.mutations, r.conditions, r.cells = r.mutations[:0], r.conditions[:0], r.cells[:0]
	r.actions, r.indexes, r.regions = r.actions[:0], r.indexes[:0], r.regions[:0]
	r.block, r.err = codec.decode(m.Block)
	r.size = max(len(r.block)-len(m.Block), 0)
	r.allowance = min(baseAllowance+allowancePerByte*(len(m.Body)+len(r.block)), maxAllowance)
	return fieldsOf(m.Body, &r.err)
}

// Size returns the bytes that the last call took beyond those of its frame.
func (r *Request) Size() int { return r.size }

// HasMutations reports whether the last call holds any.
func (r *Request) HasMutations() bool { return len(r.mutations) > 0 }

func (r *Request) spend(bytes int) {
	if r.size += bytes; r.size > r.allowance {
		r.fail(op.Errorf(op.RequestTooBig, "the request expands to more than %d bytes; send it in smaller parts", r.allowance))
	}
}

// push appends a value to one of the request's slices, and charges for it.
func push[T any](r *Request, list *[]T, value T) *T {
	r.spend(int(unsafe.Sizeof(value)))
	*list = append(*list, value)
	return &(*list)[len(*list)-1]
}

func (r *Request) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *Request) require(present bool, what string) {
	if !present {
		r.fail(op.Errorf(op.DoNotRetry, "the request lacks %s", what))
	}
}

// region reads a RegionSpecifier. Its type is not needed: the two forms of name cannot be confused.
func (f *fields) region() op.RegionName {
	_, name := f.pair()
	return name
}

// Get decodes a GetRequest.
func (r *Request) Get(m Message) (region op.RegionName, get *op.Get, err error) {
	f := r.start(Message{Body: m.Body}, Codec{})
	for f.next() {
		switch f.number {
		case 1:
			region = f.region()
		case 2:
			get = r.get(f.inner())
		}
	}
	r.require(region != nil && get != nil, "a region or a get")
	return region, get, r.err
}

// Mutate decodes a MutateRequest.
func (r *Request) Mutate(m Message, codec Codec) (region op.RegionName, write *op.Write, err error) {
	var group uint64
	f := r.start(m, codec)
	for f.next() {
		switch f.number {
		case 1:
			region = f.region()
		case 2:
			r.mutation(f.inner())
		case 3:
			r.condition(f.inner())
		case 4:
			group = f.value
		}
	}
	r.require(region != nil && len(r.mutations) == 1, "a region or a single mutation")
	return region, r.wholeWrite(group, false), r.err
}

// MutateRows decodes the MutateRowsRequest of the MultiRowMutation endpoint.
func (r *Request) MutateRows(body []byte) (*op.Write, error) {
	var group, nonce uint64
	f := r.start(Message{Body: body}, Codec{})
	for f.next() {
		switch f.number {
		case 1:
			r.mutation(f.inner())
		case 2:
			group = f.value
		case 3:
			nonce = f.value
		case 5:
			r.condition(f.inner())
		}
	}
	for i := range r.mutations {
		r.mutations[i].Nonce.ID = nonce
	}
	return r.wholeWrite(group, true), r.err
}

func (r *Request) wholeWrite(nonceGroup uint64, multiRow bool) *op.Write {
	for i := range r.mutations {
		r.mutations[i].Nonce.Group = nonceGroup
	}
	r.write = op.Write{Conditions: r.conditions, Mutations: r.mutations, MultiRow: multiRow}
	return &r.write
}

// Scan decodes a ScanRequest.
func (r *Request) Scan(m Message) (*op.ScanRequest, error) {
	s := &r.scanRequest
	*s = op.ScanRequest{}
	var hasID, hasRows bool
	f := r.start(Message{Body: m.Body}, Codec{})
	for f.next() {
		switch f.number {
		case 1:
			s.Region = f.region()
		case 2:
			s.Scan = r.scanOf(f.inner())
		case 3:
			s.ScannerID, hasID = f.value, true
		case 4:
			s.Rows, hasRows = max(f.int(), 0), true
		case 5:
			s.Close = f.flag()
		case 6:
			s.CallSeq, s.HasCallSeq = f.value, true
		case 7:
			s.HandlesPartials = f.flag()
		case 8:
			s.HandlesHeartbeats = f.flag()
		case 9:
			s.TrackMetrics = f.flag()
		case 10:
			s.Renew = f.flag()
		case 11:
			s.LimitOfRows = max(f.int(), 0)
		}
	}
	if hasID {
		s.Scan = nil
	}
	if !hasRows && !s.Close {
		s.Rows = 1
	}
	r.require(hasID || s.Scan != nil && s.Region != nil, "a scanner id, or a region and a scan")
	return s, r.err
}

// InnerScan decodes the Scan that is field 2 of an endpoint's request.
func (r *Request) InnerScan(body []byte) (scan *op.Scan, err error) {
	f := r.start(Message{Body: body}, Codec{})
	for f.next() {
		if f.number == 2 {
			scan = r.scanOf(f.inner())
		}
	}
	r.require(scan != nil, "a scan")
	return scan, r.err
}
