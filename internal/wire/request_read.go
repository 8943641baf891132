package wire

import (
	"bytes"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

// queryNumbers is where Get and Scan keep the fields that they share.
type queryNumbers struct {
	column, attribute, filter, time, versions, cacheBlocks, storeLimit, storeOffset, familyTime, onDemand, metrics uint64
}

var (
	getNumbers = &queryNumbers{
		column: 2, attribute: 3, filter: 4, time: 5, versions: 6, cacheBlocks: 7, storeLimit: 8, storeOffset: 9, familyTime: 13, onDemand: 14, metrics: 15,
	}
	scanNumbers = &queryNumbers{
		column: 1, attribute: 2, filter: 5, time: 6, versions: 7, cacheBlocks: 8, storeLimit: 11, storeOffset: 12, familyTime: 19, onDemand: 13, metrics: 25,
	}
)

func (r *Request) get(f fields) *op.Get {
	get := push(r, &r.gets, op.Get{Query: op.NewQuery()})
	for f.next() {
		switch f.number {
		case 1:
			get.Row = f.bytes
		case 10:
			get.ExistenceOnly = f.flag()
		case 11:
			if f.flag() {
				// asynchbase tells versions of HBase apart by this refusal.
				r.fail(op.Errorf(op.UnknownProtocol, "closest_row_before was removed in HBase 2.0; use a reversed scan"))
			}
		default:
			r.queryField(&f, getNumbers, &get.Query)
		}
	}
	if get.MaxVersions <= 0 {
		r.fail(op.Errorf(op.DoNotRetry, "versions must be positive"))
	}
	return get
}

func (r *Request) scanOf(f fields) *op.Scan {
	s := &r.scan
	*s = op.Scan{Query: op.NewQuery(), IncludeStart: true}
	hasIncludeStop := false
	for f.next() {
		switch f.number {
		case 3:
			s.Start = f.bytes
		case 4:
			s.Stop = f.bytes
		case 9:
			s.Batch = max(f.int(), 0)
		case 10:
			s.MaxResultSize = max(int64(f.value), 0)
		case 15:
			s.Reversed = f.flag()
		case 17:
			s.Caching = max(f.int(), 0)
		case 18:
			s.AllowPartial = f.flag()
		case 20:
			s.ReadPoint = uint64(max(int64(f.value), 0))
		case 21:
			s.IncludeStart = f.flag()
		case 22:
			s.IncludeStop, hasIncludeStop = f.flag(), true
		case 24:
			s.NeedCursor = f.flag()
		case scanNumbers.attribute:
			name, value := f.pair()
			r.fail(SetScanAttribute(s, name, value))
		default:
			r.queryField(&f, scanNumbers, &s.Query)
		}
	}
	// Clients older than the flag ask for one row by giving it as both bounds.
	if !hasIncludeStop && len(s.Start) > 0 && bytes.Equal(s.Start, s.Stop) {
		s.IncludeStop = true
	}
	if longest := max(len(s.Start), len(s.Stop)); longest > cell.MaxRowLength {
		r.fail(op.Errorf(op.DoNotRetry, "a scan's bound has %d bytes, and a row key at most %d", longest, cell.MaxRowLength))
	}
	return s
}

func (r *Request) queryField(f *fields, numbers *queryNumbers, q *op.Query) {
	switch f.number {
	case numbers.column:
		push(r, &r.columns, r.column(f.inner()))
		q.Columns = last(r.columns, len(q.Columns)+1)
	case numbers.attribute:
		name, value := f.pair()
		r.fail(SetQueryAttribute(q, name, value))
	case numbers.filter:
		q.Filter = r.filter(f)
	case numbers.time:
		q.Time = r.timeRange(f.bytes)
	case numbers.versions:
		q.MaxVersions = max(f.int(), 0)
	case numbers.cacheBlocks:
		q.CacheBlocks = f.flag()
	case numbers.storeLimit:
		q.StoreLimit = max(f.int(), -1)
	case numbers.storeOffset:
		q.StoreOffset = max(f.int(), 0)
	case numbers.familyTime:
		family, time := f.pair()
		push(r, &r.familyTimes, op.FamilyTime{Family: family, Time: r.timeRange(time)})
		q.FamilyTimes = last(r.familyTimes, len(q.FamilyTimes)+1)
	case numbers.onDemand:
		q.OnDemandFamilies = f.flag()
	case numbers.metrics:
		q.Metrics = f.flag()
	}
}

// last returns the final count values of a list, with no room to append into it.
func last[T any](list []T, count int) []T { return list[len(list)-count : len(list) : len(list)] }

func (r *Request) column(f fields) (columns op.Columns) {
	for f.next() {
		switch f.number {
		case 1:
			columns.Family = f.bytes
		case 2:
			push(r, &r.qualifiers, f.bytes)
			columns.Qualifiers = last(r.qualifiers, len(columns.Qualifiers)+1)
		}
	}
	return columns
}

func (r *Request) filter(f *fields) op.Filter {
	name, message := f.pair()
	r.require(len(name) > 0, "the name of its filter")
	return op.Filter{Name: name, Message: message}
}

func (r *Request) timeRange(message []byte) op.TimeRange {
	t := op.AllTime
	f := fieldsOf(message, &r.err)
	for f.next() {
		switch f.number {
		case 1:
			t.From = int64(f.value)
		case 2:
			t.To = int64(f.value)
		}
	}
	if t.From < 0 || t.To < t.From {
		r.fail(op.Errorf(op.DoNotRetry, "the time range from %d to %d is negative or backwards", t.From, t.To))
	}
	return t
}
