package ruby

import "slices"

func (c *Call) array() *Array       { return c.Self.(*Array) }
func (c *Call) otherItems() []Value { return As[*Array](c.Arg(0), "an Array").Items }

// at is Array#[].
func (a *Array) at(args ...Value) Value {
	from, to, single, ok := section(args, len(a.Items))
	switch {
	case !ok:
		return nil
	case single:
		return a.Items[from]
	default:
		return NewArray(slices.Clone(a.Items[from:to])...)
	}
}

// Flatten returns the values with the items of arrays, at any depth, in place of the arrays.
func Flatten(values ...Value) []Value { return flatten(values, -1, 0) }

func flatten(values []Value, levels, depth int) (flat []Value) {
	checkNesting(depth)
	for _, v := range values {
		if array, ok := v.(*Array); ok && levels != 0 {
			flat = append(flat, flatten(array.Items, levels-1, depth+1)...)
			checkItems(len(flat))
		} else {
			flat = append(flat, v)
		}
	}
	return flat
}

func join(items []Value, separator string) *String {
	joined := &String{}
	for i, item := range Flatten(items...) {
		if i > 0 {
			joined.add(separator)
		}
		joined.add(ToS(item))
	}
	return joined
}

func makeArray(c *Call) Value {
	size, filler := ToInt(c.Or(0, int64(0))), c.Or(1, nil)
	checkItems(int(size))
	array := NewArray()
	for i := range size {
		if c.Block != nil {
			filler = c.Yield(i)
		}
		array.push(filler)
	}
	return array
}

// among returns the items that are, or are not, in the argument.
func (c *Call) among(wanted bool) *Array {
	others := &Hash{}
	for _, item := range c.otherItems() {
		others.Set(item, true)
	}
	return NewArray(slices.DeleteFunc(c.items(), func(item Value) bool { return Truthy(others.lookUp(item)) != wanted })...)
}

// rearranging makes a method that returns a changed copy of the items.
func rearranging(change func(c *Call, items []Value) []Value) Function {
	return func(c *Call) Value { return NewArray(change(c, c.items())...) }
}

func arrayMethods() Methods {
	uniq := func(c *Call, v Value) Value { return c.Send(v, "uniq", nil, nil) }
	concatenated := rearranging(func(c *Call, items []Value) []Value {
		checkItems(len(items) + len(c.otherItems()))
		return append(items, c.otherItems()...)
	})
	return Methods{
		"[] slice at": func(c *Call) Value { return c.array().at(c.Rest(0)...) },
		"size length": func(c *Call) Value { return int64(len(c.array().Items)) },
		"empty?":      func(c *Call) Value { return len(c.array().Items) == 0 },
		"join":        func(c *Call) Value { return join(c.array().Items, c.TextOr(0, "")) },
		"pack":        func(c *Call) Value { return pack(c.array().Items, c.Text(0)) },
		"dig":         dig,
		"+":           concatenated,
		"-":           func(c *Call) Value { return c.among(false) },
		"&":           func(c *Call) Value { return uniq(c, c.among(true)) },
		"|":           func(c *Call) Value { return uniq(c, concatenated(c)) },
		"dup clone":   rearranging(func(_ *Call, items []Value) []Value { return items }),
		"reverse":     rearranging(func(_ *Call, items []Value) []Value { slices.Reverse(items); return items }),
		"flatten":     rearranging(func(c *Call, items []Value) []Value { return flatten(items, int(ToInt(c.Or(0, int64(-1)))), 0) }),
		"compact": rearranging(func(_ *Call, items []Value) []Value {
			return slices.DeleteFunc(items, func(v Value) bool { return v == nil })
		}),
		"shuffle": rearranging(func(c *Call, items []Value) []Value {
			c.world.Random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
			return items
		}),
		"sample": func(c *Call) Value {
			if c.Len() == 0 {
				return c.array().at(c.world.Random.Int64N(max(1, int64(len(c.array().Items)))))
			}
			return c.Send(c.Send(c.Self, "shuffle", nil, nil), "first", c.Rest(0), nil)
		},
		"*": func(c *Call) Value {
			if separator, ok := c.Arg(0).(*String); ok {
				return join(c.array().Items, separator.Text())
			}
			checkItems(min(c.count(0), maxItems+1) * len(c.array().Items))
			return NewArray(slices.Repeat(c.array().Items, c.count(0))...)
		},
		"last": func(c *Call) Value {
			if c.Len() == 0 {
				return c.array().at(int64(-1))
			}
			return c.array().at(int64(max(0, len(c.array().Items)-c.count(0))), c.Arg(0))
		},
		"each_index": visiting(func(c *Call) { c.stepThrough(&span{int64(0), int64(len(c.array().Items)), true}, int64(1)) }),
		"product": func(c *Call) Value {
			pairs, others := NewArray(), c.otherItems()
			checkItems(len(others) * len(c.array().Items))
			for _, left := range c.array().Items {
				for _, right := range others {
					pairs.push(NewArray(left, right))
				}
			}
			return pairs
		},
		"values_at": valuesAt,
		"transpose": transpose,
		"rotate": rearranging(func(c *Call, items []Value) []Value {
			size := int64(max(1, len(items)))
			by := (ToInt(c.Or(0, int64(1)))%size + size) % size
			return slices.Concat(items[by:], items[:by])
		}),
		"fetch": func(c *Call) Value {
			switch at, _, _, ok := section([]Value{c.Int(0)}, len(c.array().Items)); {
			case ok:
				return c.array().Items[at]
			case c.Block != nil:
				return c.Yield(c.Arg(0))
			case c.Len() < 2:
				Raise(indexError, "the index is outside the array")
			}
			return c.Arg(1)
		},
	}
}

func transpose(c *Call) Value {
	columns := NewArray()
	for i, item := range c.array().Items {
		row := As[*Array](item, "an Array").Items
		checkItems(len(row) * len(c.array().Items))
		for i == 0 && len(columns.Items) < len(row) {
			columns.push(NewArray())
		}
		if len(row) != len(columns.Items) {
			Raise(indexError, "the arrays differ in size")
		}
		for at, v := range row {
			columns.Items[at].(*Array).push(v)
		}
	}
	return columns
}

// insertionPoint returns the place before which insert puts things. An index of -1 is the end.
func insertionPoint(index Value, size int) int {
	at, _, _, ok := section([]Value{ToInt(index)}, size+1)
	if !ok {
		Raise(indexError, "the index is out of range")
	}
	return at
}

func valuesAt(c *Call) Value {
	values := NewArray()
	for _, key := range c.Rest(0) {
		values.push(c.Send(c.Self, "[]", []Value{key}, nil))
	}
	return values
}

func dig(c *Call) Value {
	v := c.Self
	for _, key := range c.Rest(0) {
		if v != nil {
			v = c.Send(v, "[]", []Value{key}, nil)
		}
	}
	return v
}

func (a *Array) store(index int64, v Value) {
	if index < 0 {
		index += int64(len(a.Items))
	}
	if index < 0 {
		Raise(indexError, "the index is before the start of the array")
	}
	checkItems(int(index))
	for int64(len(a.Items)) <= index {
		a.push(nil)
	}
	a.Items[index] = v
}

// cut removes what the arguments of [] select, and returns it.
func (a *Array) cut(args ...Value) Value {
	removed := a.at(args...)
	if from, to, _, ok := section(args, len(a.Items)); ok && from == 0 {
		a.Items = a.Items[to:]
	} else if ok {
		a.Items = slices.Delete(a.Items, from, to)
	}
	return removed
}

func arrayMutators() Methods {
	changing := func(change func(c *Call, a *Array)) Function {
		return func(c *Call) Value { change(c, c.array()); return c.Self }
	}
	return Methods{
		"<< push append":  changing(func(c *Call, a *Array) { a.push(c.Rest(0)...) }),
		"concat":          changing(func(c *Call, a *Array) { a.push(c.otherItems()...) }),
		"unshift prepend": changing(func(c *Call, a *Array) { a.Items = slices.Concat(c.Rest(0), a.Items) }),
		"clear":           changing(func(_ *Call, a *Array) { a.Items = nil }),
		"[]=":             changing(func(c *Call, a *Array) { a.store(c.Int(0), c.Arg(1)) }),
		"insert": changing(func(c *Call, a *Array) {
			a.Items = slices.Insert(a.Items, insertionPoint(c.Arg(0), len(a.Items)), c.Rest(1)...)
		}),
		"replace": changing(func(c *Call, a *Array) { a.Items = slices.Clone(c.otherItems()) }),
		"pop": func(c *Call) Value {
			if c.Len() == 0 {
				return c.array().cut(int64(-1))
			}
			return c.array().cut(int64(max(0, len(c.array().Items)-c.count(0))), c.Arg(0))
		},
		"shift":            func(c *Call) Value { return c.array().cut(append([]Value{int64(0)}, c.Rest(0)...)...) },
		"delete_at slice!": func(c *Call) Value { return c.array().cut(c.Rest(0)...) },
		"delete": func(c *Call) Value {
			c.Arg(0)
			found, _ := c.search(c.test(same), true)
			c.array().Items = slices.DeleteFunc(c.array().Items, c.test(same))
			return found
		},
		"map! collect! sort! sort_by! reverse! shuffle!":  inPlace(true),
		"select! filter! reject! uniq! compact! flatten!": inPlace(false),
		"delete_if": assigning("reject"), "keep_if": assigning("select"),
	}
}
