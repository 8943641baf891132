package region

import (
	"errors"

	"github.com/minkedb/minke/internal/op"
)

// MaxReplySize is the size in bytes of a reply's cells past which a batch's remaining actions are sent back. It is HBase's.
const MaxReplySize = 100 << 20

// getCost is what a cached get counts towards quickCost.
const getCost = 512

var errReplyTooLarge = op.Errorf(op.MultiResultTooLarge, "the reply is over %d bytes, so the action did not run", MaxReplySize)

// Batch runs independent actions and sets the outcome of each. An error means that none of them ran.
//
// As in HBase, puts and deletes are put off until an increment, an append or the end, and then share one stamp
// and one sequence number; so a get in the batch can miss them.
func (r *Region) Batch(call *op.Call, actions []op.Action, out *op.Results) error {
	if r.state.Load() == closed {
		return r.notServing()
	}
	if call.NoWait && !quick(actions) {
		return op.ErrWouldBlock
	}
	rows := len(out.Rows)
	if !r.runActions(call, actions, out) {
		out.Truncate(rows)
		return op.ErrWouldBlock
	}
	return nil
}

// quick reports whether a batch is short, and has no step that might block after another has had an effect.
func quick(actions []op.Action) bool {
	total := 0
	for i := range actions {
		if m := actions[i].Mutation; m == nil {
			total += getCost
		} else if total += cost(m); !isBlind(m) && len(actions) > 1 {
			return false
		}
	}
	return total <= quickCost
}

// isBlind reports whether a mutation is a put or a delete.
func isBlind(m *op.Mutation) bool { return m != nil && (m.Kind == op.Put || m.Kind == op.Delete) }

// runActions returns false if a step would block.
func (r *Region) runActions(call *op.Call, actions []op.Action, out *op.Results) bool {
	putOff := 0
	for i := range actions {
		action := &actions[i]
		action.Row, action.Err = -1, nil
		switch {
		case len(out.Cells) > MaxReplySize:
			action.Err = errReplyTooLarge
		case isBlind(action.Mutation):
			continue
		case action.Get != nil:
			action.Err = r.Get(call, action.Get, out)
		case action.Mutation != nil:
			r.writeBlind(call, actions[putOff:i])
			putOff = i + 1
			action.Err = r.mutateOne(call, action.Mutation, out)
		default:
			action.Err = op.Errorf(op.DoNotRetry, "the action is neither a get nor a mutation")
		}
		if action.Err == nil {
			action.Row = len(out.Rows) - 1
		} else if errors.Is(action.Err, op.ErrWouldBlock) {
			return false
		}
	}
	return r.writeBlind(call, actions[putOff:])
}

func (r *Region) mutateOne(call *op.Call, m *op.Mutation, out *op.Results) error {
	w := r.newWriter(call)
	defer w.recycle()
	w.single[0] = *m
	_, err := w.mutate(&op.Write{Mutations: w.single[:]}, out)
	w.single[0] = op.Mutation{}
	return err
}

// writeBlind applies the valid puts and deletes among the actions as one write. It returns false if that would block.
func (r *Region) writeBlind(call *op.Call, actions []op.Action) bool {
	w := r.newWriter(call)
	defer w.recycle()
	err := w.applyBlind(actions)
	if errors.Is(err, op.ErrWouldBlock) {
		return false
	}
	for i := 0; err != nil && i < len(actions); i++ {
		if action := &actions[i]; isBlind(action.Mutation) && action.Err == nil {
			action.Err = err
		}
	}
	return true
}

func (w *writer) applyBlind(actions []op.Action) (err error) {
	for locked := false; !locked; {
		w.begin()
		for i := range actions {
			if action := &actions[i]; isBlind(action.Mutation) && action.Err == nil {
				action.Err = w.add(action.Mutation, op.FailedSanityCheck)
			}
		}
		if len(w.edits) == 0 {
			return nil
		}
		if locked, err = w.lock(); err != nil {
			return err
		}
	}
	defer w.unlock()
	if _, err := w.resolve(nil); err != nil {
		return err
	}
	return w.commit()
}
