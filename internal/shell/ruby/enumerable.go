package ruby

import (
	"iter"
	"slices"
)

// enumerator is a call of an iterating method that is still waiting for its block.
type enumerator struct {
	method string
	run    func(block *Proc) Value
}

// enumerating makes a method return an enumerator when it has no block.
func enumerating(function Function) Function {
	return func(c *Call) Value {
		if c.Block != nil {
			return function(c)
		}
		args := c.Rest(0)
		return &enumerator{c.Name, func(block *Proc) Value { return c.Invoke(function, c.Self, c.Name, args, block) }}
	}
}

func (in *Interpreter) enumerate(e *enumerator, yield func(Value) bool) {
	stop := &transfer{jump: &jump{}}
	in.until(func(t *transfer) bool { return t == stop }, func() {
		e.run(&Proc{run: func(args ...Value) Value {
			if !yield(packed(args)) {
				panic(stop)
			}
			return nil
		}})
	})
}

// each iterates over any collection. An array or a hash may change meanwhile.
func (in *Interpreter) each(collection Value) iter.Seq[Value] {
	return func(visit func(Value) bool) {
		yield := func(item Value) bool { in.CheckInterrupt(); return visit(item) }
		switch collection := collection.(type) {
		case *Hash:
			for key, v := range collection.All() {
				if !yield(NewArray(key, v)) {
					return
				}
			}
		case *span:
			collection.items()(yield)
		case *enumerator:
			in.enumerate(collection, yield)
		default:
			array := As[*Array](collection, "a collection")
			for i := 0; i < len(array.Items) && yield(array.Items[i]); i++ {
			}
		}
	}
}

// toArray returns a copy of a collection's items, nothing for nil, and anything else alone.
func (in *Interpreter) toArray(v Value) []Value {
	switch v.(type) {
	case nil:
		return nil
	case *Array, *Hash, *span, *enumerator:
		return gather(in.each(v)).Items
	default:
		return []Value{v}
	}
}

func gather(items iter.Seq[Value]) *Array {
	array := NewArray()
	for item := range items {
		array.push(item)
	}
	return array
}

func (c *Call) all() iter.Seq[Value] { return c.each(c.Self) }
func (c *Call) items() []Value       { return c.toArray(c.Self) }

// collect makes a method that returns what add gathers from each item.
func collect(add func(c *Call, item Value, into *Array)) Function {
	return enumerating(func(c *Call) Value {
		result := NewArray()
		for item := range c.all() {
			add(c, item, result)
		}
		return result
	})
}

// visiting makes a method that calls its block for each of some items.
func visiting(visit func(c *Call)) Function {
	return enumerating(func(c *Call) Value { visit(c); return c.Self })
}

func enumeratorMethods() Methods {
	return Methods{
		"size": func(c *Call) Value { return int64(len(c.items())) },
		"with_index each_with_index": enumerating(func(c *Call) Value {
			index := ToInt(c.Or(0, int64(0))) - 1
			return c.Self.(*enumerator).run(&Proc{run: func(args ...Value) Value { index++; return c.Yield(packed(args), index) }})
		}),
	}
}

func iteratingMethods() Methods {
	return Methods{
		"to_a entries": func(c *Call) Value { return gather(c.all()) },
		"each each_pair": visiting(func(c *Call) {
			for item := range c.all() {
				c.Yield(item)
			}
		}),
		"reverse_each": visiting(func(c *Call) {
			for _, item := range slices.Backward(c.items()) {
				c.Yield(item)
			}
		}),
		"each_with_index": visiting(func(c *Call) {
			index := int64(0)
			for item := range c.all() {
				c.Yield(item, index)
				index++
			}
		}),
		"each_slice": visiting(func(c *Call) { c.windows(false) }),
		"each_cons":  visiting(func(c *Call) { c.windows(true) }),
		"each_with_object with_object": func(c *Call) Value {
			for item := range c.all() {
				c.Yield(item, c.Arg(0))
			}
			return c.Arg(0)
		},
		"map collect": collect(func(c *Call, item Value, into *Array) { into.push(c.Yield(item)) }),
		"flat_map":    collect(func(c *Call, item Value, into *Array) { into.push(flatten([]Value{c.Yield(item)}, 1, 0)...) }),
		"filter_map": collect(func(c *Call, item Value, into *Array) {
			if v := c.Yield(item); Truthy(v) {
				into.push(v)
			}
		}),
		"select filter find_all reject": collect(func(c *Call, item Value, into *Array) {
			if Truthy(c.Yield(item)) != (c.Name == "reject") {
				into.push(item)
			}
		}),
	}
}

// windows gives the block runs of items, side by side or sliding.
func (c *Call) windows(sliding bool) {
	size := c.count(0)
	if size == 0 {
		Raise(ArgumentError, "invalid size")
	}
	var window []Value
	for item := range c.all() {
		if window = append(window, item); len(window) < size {
			checkItems(len(window))
			continue
		}
		c.Yield(NewArray(slices.Clone(window)...))
		if window = window[1:]; !sliding {
			window = nil
		}
	}
	if !sliding && len(window) > 0 {
		c.Yield(NewArray(window...))
	}
}

// test returns the test of any?, count and their like: the argument, or else the block, or else the item itself.
func (c *Call) test(matches func(wanted, item Value) bool) func(Value) bool {
	if c.Len() > 0 {
		wanted := c.Arg(0)
		return func(item Value) bool { return matches(wanted, item) }
	}
	return func(item Value) bool { return Truthy(c.mapped(item)) }
}

func same(a, b Value) bool { return equal(a, b, 0) }

// search returns the first item for which the test has the outcome, and its index, which is nil if there is none.
func (c *Call) search(test func(Value) bool, outcome bool) (item, index Value) {
	at := int64(0)
	for item := range c.all() {
		if test(item) == outcome {
			return item, at
		}
		at++
	}
	return nil, nil
}

func (c *Call) has(test func(Value) bool, outcome bool) bool {
	_, index := c.search(test, outcome)
	return index != nil
}

// leading returns the items before the first that fails the test.
func (c *Call) leading(test func(Value) bool) *Array {
	taken := NewArray()
	c.search(func(item Value) bool {
		passes := test(item)
		if passes {
			taken.push(item)
		}
		return passes
	}, false)
	return taken
}

func searchingMethods() Methods {
	return Methods{
		"any?":             func(c *Call) Value { return c.has(c.test(c.matches), true) },
		"all?":             func(c *Call) Value { return !c.has(c.test(c.matches), false) },
		"none?":            func(c *Call) Value { return !c.has(c.test(c.matches), true) },
		"include? member?": func(c *Call) Value { c.Arg(0); return c.has(c.test(same), true) },
		"find detect":      func(c *Call) Value { item, _ := c.search(c.test(same), true); return item },
		"find_index index": func(c *Call) Value { _, index := c.search(c.test(same), true); return index },
		"take_while":       func(c *Call) Value { return c.leading(c.test(same)) },
		"drop_while": func(c *Call) Value {
			items := c.items()
			return NewArray(items[min(len(items), len(c.leading(c.test(same)).Items)):]...)
		},
		"drop": func(c *Call) Value { items := c.items(); return NewArray(items[min(c.count(0), len(items)):]...) },
		"first take": func(c *Call) Value {
			if c.Len() == 0 {
				item, _ := c.search(func(Value) bool { return true }, true)
				return item
			}
			left := c.count(0)
			return c.leading(func(Value) bool { left--; return left >= 0 })
		},
		"grep grep_v": func(c *Call) Value {
			found, wanted := NewArray(), c.Arg(0)
			for item := range c.all() {
				if c.matches(wanted, item) == (c.Name == "grep") {
					found.push(c.mapped(item))
				}
			}
			return found
		},
		"count": func(c *Call) Value {
			count, test := int64(0), c.test(same)
			for item := range c.all() {
				if c.Len() == 0 && c.Block == nil || test(item) {
					count++
				}
			}
			return count
		},
	}
}
