package wire

import (
	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/op"
)

// deleteTypes is indexed by MutationProto.DeleteType.
var deleteTypes = [...]cell.Type{cell.DeleteVersion, cell.DeleteColumn, cell.DeleteFamily, cell.DeleteFamilyVersion}

// mutation appends a MutationProto to r.mutations. Its cells are the next ones of the block, or are built from its columns.
func (r *Request) mutation(message fields) *op.Mutation {
	m := push(r, &r.mutations, op.NewMutation(op.Append, nil))
	cellCount := 0
	f := message
	for f.next() {
		switch f.number {
		case 1:
			m.Row = f.bytes
		case 2:
			m.Kind = op.Kind(r.enum(&f, uint64(op.Delete), "mutation type"))
		case 4:
			m.Timestamp = int64(f.value)
		case 5:
			name, value := f.pair()
			r.fail(SetMutationAttribute(m, name, value))
		case 6:
			m.Durability = op.Durability(r.enum(&f, uint64(op.FsyncWAL), "durability"))
		case 7:
			m.Time = r.timeRange(f.bytes)
		case 8:
			cellCount = f.int()
		case 9:
			m.Nonce.ID = f.value
		}
	}
	if cellCount > 0 && r.err == nil {
		if m.Cells = takeCells(&r.block, cellCount, &r.err); m.Row == nil && r.err == nil {
			first, _ := m.Cells.Cut()
			m.Row = first.Row()
		}
		return m
	}
	start := len(r.cells)
	f = message
	for f.next() {
		if f.number == 3 {
			r.familyCells(f.inner(), m)
		}
	}
	m.Cells = last(r.cells, len(r.cells)-start)
	return m
}

func (r *Request) enum(f *fields, largest uint64, what string) uint64 {
	if f.value > largest {
		r.fail(op.Errorf(op.DoNotRetry, "%d is not a known %s", f.value, what))
		return 0
	}
	return f.value
}

// familyCells builds the cells of a ColumnValue, whose fields may come in any order.
func (r *Request) familyCells(message fields, m *op.Mutation) {
	var family []byte
	f := message
	for family == nil && f.next() {
		if f.number == 1 {
			family = f.bytes
		}
	}
	f = message
	for f.next() {
		if f.number == 2 {
			r.cell(f.inner(), m, family)
		}
	}
}

// cell builds the cell of a QualifierValue.
func (r *Request) cell(f fields, m *op.Mutation, family []byte) {
	p := cell.Parts{Row: m.Row, Family: family, Timestamp: cell.Latest, Type: cell.Put}
	switch m.Kind {
	case op.Put:
		p.Timestamp = m.Timestamp
	case op.Delete:
		p.Type = cell.DeleteVersion
	}
	for f.next() {
		switch f.number {
		case 1:
			p.Qualifier = f.bytes
		case 2:
			p.Value = f.bytes
		case 3:
			p.Timestamp = int64(f.value)
		case 4:
			if m.Kind == op.Put || m.Kind == op.Delete {
				p.Type = deleteTypes[r.enum(&f, uint64(len(deleteTypes)-1), "delete type")]
			}
		case 5:
			p.Tags = f.bytes
		}
	}
	r.require(p.Value != nil || m.Kind == op.Delete, "a column's value")
	if p.Type.IsDelete() {
		p.Value = nil
	}
	if p.Type == cell.DeleteFamily || p.Type == cell.DeleteFamilyVersion {
		p.Qualifier = nil
	}
	r.fail(checkParts(&p))
	if before := len(r.cells); r.err == nil {
		r.cells = r.cells.AddParts(p)
		r.spend(len(r.cells) - before)
	}
}

// condition appends a Condition to r.conditions, and returns it as a list of one.
func (r *Request) condition(f fields) []op.Condition {
	c := push(r, &r.conditions, op.Condition{Time: op.AllTime})
	for f.next() {
		switch f.number {
		case 1:
			c.Row = f.bytes
		case 2:
			c.Family = f.bytes
		case 3:
			c.Qualifier = f.bytes
		case 4:
			c.Compare = op.Compare(r.enum(&f, uint64(op.NoOp), "comparison"))
		case 5:
			c.Comparator.Name, c.Comparator.Message = f.pair()
		case 6:
			c.Time = r.timeRange(f.bytes)
		case 7:
			c.Filter = r.filter(&f)
		case 8:
			c.Metrics = f.flag()
		}
	}
	r.require(len(c.Filter.Name)+len(c.Comparator.Name) > 0, "a filter or a comparator for its condition")
	return last(r.conditions, 1)
}
