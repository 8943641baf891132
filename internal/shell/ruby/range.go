package ruby

import "iter"

// span is a Range. It has no end if last is nil.
type span struct {
	first, last Value
	exclusive   bool
}

func (r *span) dots() string {
	if r.exclusive {
		return "..."
	}
	return ".."
}

// reaches reports whether v comes before the end, when counting in the direction (1 or -1).
func (r *span) reaches(v Value, direction int) bool {
	order, ok := compare(v, r.last, 0)
	return r.last == nil || ok && (order*direction < 0 || order == 0 && !r.exclusive)
}

func (r *span) covers(v Value) bool {
	order, ok := compare(r.first, v, 0)
	return ok && order <= 0 && r.reaches(v, 1)
}

func (r *span) size() Value {
	size := minus(r.last, r.first)
	if !r.exclusive {
		size = plus(size, int64(1))
	}
	if sign(size) < 0 {
		return int64(0)
	}
	return size
}

func (r *span) numbers(step Value) iter.Seq[Value] {
	direction := sign(step)
	if direction == 0 {
		Raise(ArgumentError, "step can't be 0")
	}
	if r.last != nil {
		ToFloat(r.last)
	}
	return func(yield func(Value) bool) {
		for i := int64(0); ; i++ {
			if v := plus(r.first, times(i, step)); !r.reaches(v, direction) || !yield(v) {
				return
			}
		}
	}
}

func (r *span) items() iter.Seq[Value] {
	first, ok := r.first.(*String)
	if !ok {
		if !isInteger(r.first) {
			Raise(TypeError, "can't iterate from %.40s", Inspect(r.first))
		}
		return r.numbers(int64(1))
	}
	last := As[*String](r.last, "a String").Text()
	return func(yield func(Value) bool) {
		next := successor
		if len(first.Text()) == 1 && len(last) == 1 {
			next = func(text string) string { return string([]byte{text[0] + 1}) }
		}
		if len(first.Text()) == len(last) && first.Text() > last {
			return
		}
		for text := first.Text(); len(text) <= len(last); text = next(text) {
			if text == last && r.exclusive || !yield(NewString(text)) || text == last || text == "" {
				return
			}
		}
	}
}

func (c *Call) stepThrough(r *span, step Value) Value {
	for v := range r.numbers(step) {
		c.CheckInterrupt()
		c.Yield(v)
	}
	return c.Self
}

// section resolves an index, an index and a length, or a range, against a sequence of the size.
// It reports whether they select a part at all, and whether they ask for one item.
func section(args []Value, size int) (from, to int, single, ok bool) {
	place := func(v Value) int {
		at := int(max(-1<<40, min(ToInt(v), 1<<40)))
		if at < 0 {
			return at + size
		}
		return at
	}
	if len(args) == 0 || len(args) > 2 {
		Raise(ArgumentError, "wrong number of arguments (given %d, expected 1..2)", len(args))
	}
	r, isRange := args[0].(*span)
	switch {
	case isRange:
		if from, to = place(r.first), size; r.last != nil {
			if to = place(r.last); !r.exclusive {
				to++
			}
		}
	case len(args) == 1:
		from = place(args[0])
		return from, from + 1, true, from >= 0 && from < size
	case ToInt(args[1]) < 0:
		return 0, 0, false, false
	default:
		from = place(args[0])
		to = from + place(args[1])
	}
	return from, max(from, min(to, size)), false, from >= 0 && from <= size
}

func rangeMethods() Methods {
	self := func(c *Call) *span { return c.Self.(*span) }
	return Methods{
		"begin":                   func(c *Call) Value { return self(c).first },
		"end":                     func(c *Call) Value { return self(c).last },
		"size":                    func(c *Call) Value { return self(c).size() },
		"exclude_end?":            func(c *Call) Value { return self(c).exclusive },
		"include? member? cover?": func(c *Call) Value { return self(c).covers(c.Arg(0)) },
		"step":                    enumerating(func(c *Call) Value { return c.stepThrough(self(c), c.Arg(0)) }),
		"last": func(c *Call) Value {
			if c.Len() == 0 {
				return self(c).last
			}
			return c.Send(NewArray(c.items()...), "last", c.Rest(0), nil)
		},
	}
}
