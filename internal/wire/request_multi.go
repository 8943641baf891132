package wire

import "github.com/minkedb/minke/internal/op"

// RegionAction is the part of a Multi for one region: a write if Atomic is set, and otherwise actions and endpoint calls.
type RegionAction struct {
	Region op.RegionName
	Atomic bool
	Write  op.Write

	Actions []op.Action
	Calls   []EndpointCall

	// indexes holds the client's number for each of Actions.
	indexes []uint32
	// outerCondition marks the form of older clients, which put the condition and its outcome on the whole Multi.
	outerCondition bool
}

// EndpointCall is a call of a coprocessor endpoint within a Multi, and its outcome.
type EndpointCall struct {
	// Call is a CoprocessorServiceCall, and Result a NameBytesPair.
	Call, Result []byte
	Err          error

	index uint32
}

// Multi decodes a MultiRequest.
func (r *Request) Multi(m Message, codec Codec) ([]RegionAction, error) {
	message := r.start(m, codec)
	var group uint64
	var condition []op.Condition
	f := message
	for f.next() {
		switch f.number {
		case 2:
			group = f.value
		case 3:
			condition = r.condition(f.inner())
		}
	}
	f = message
	for f.next() {
		if f.number == 1 {
			r.regionAction(f.inner(), group, condition)
		}
	}
	if condition != nil && len(r.regions) > 1 {
		r.fail(op.Errorf(op.DoNotRetry, "a condition on a whole Multi allows only one region action"))
	}
	return r.regions, r.err
}

func (r *Request) regionAction(f fields, nonceGroup uint64, condition []op.Condition) {
	region := push(r, &r.regions, RegionAction{outerCondition: condition != nil})
	firstAction, firstMutation := len(r.actions), len(r.mutations)
	for f.next() {
		switch f.number {
		case 1:
			region.Region = f.region()
		case 2:
			region.Atomic = f.flag()
		case 3:
			r.action(f.inner(), region, uint32(len(r.actions)-firstAction), nonceGroup)
		case 4:
			condition = r.condition(f.inner())
		}
	}
	r.require(region.Region != nil, "a region")
	actions, mutations := len(r.actions)-firstAction, len(r.mutations)-firstMutation
	if region.Atomic = region.Atomic || condition != nil; !region.Atomic {
		region.Actions, region.indexes = last(r.actions, actions), last(r.indexes, actions)
		return
	}
	if mutations != actions+len(region.Calls) {
		r.fail(op.Errorf(op.DoNotRetry, "an atomic action may hold only mutations"))
	}
	region.Write = op.Write{Conditions: condition, Mutations: last(r.mutations, mutations)}
}

// action appends an Action to r.actions or to the region's calls. Without a number of its own it has its position.
func (r *Request) action(f fields, region *RegionAction, index uint32, nonceGroup uint64) {
	var content fields
	kinds := 0
	for f.next() {
		switch f.number {
		case 1:
			index = uint32(f.value)
		case 2, 3, 4:
			content = f
			kinds++
		}
	}
	if kinds != 1 {
		r.fail(op.Errorf(op.DoNotRetry, "an action must hold one get, mutation or endpoint call"))
		return
	}
	action := op.Action{Row: -1}
	switch content.number {
	case 2:
		action.Mutation = r.mutation(content.inner())
		action.Mutation.Nonce.Group = nonceGroup
	case 3:
		action.Get = r.get(content.inner())
	default:
		push(r, &region.Calls, EndpointCall{Call: content.bytes, index: index})
		return
	}
	push(r, &r.actions, action)
	push(r, &r.indexes, index)
}
