package ruby

import "slices"

// sorted returns the items in order: by what the block makes of each if byKey, and otherwise as the block compares two.
func (c *Call) sorted(byKey bool) []Value {
	type keyed struct{ key, item Value }
	var list []keyed
	for _, item := range c.items() {
		if list = append(list, keyed{item, item}); byKey {
			list[len(list)-1].key = c.Yield(item)
		}
	}
	slices.SortStableFunc(list, func(a, b keyed) int {
		if c.CheckInterrupt(); c.Block != nil && !byKey {
			return sign(c.Yield(a.key, b.key))
		}
		return mustCompare(a.key, b.key)
	})
	items := make([]Value, len(list))
	for i := range list {
		items[i] = list[i].item
	}
	return items
}

func extreme(byKey, largest bool) Function {
	return func(c *Call) Value {
		items := c.sorted(byKey)
		if largest {
			slices.Reverse(items)
		}
		return c.Send(NewArray(items...), "first", c.Rest(0), nil)
	}
}

func inject(c *Call) Value {
	args := c.Rest(0)
	if c.Block == nil {
		c.Block, args = c.symbolProc(ToS(c.Arg(max(0, len(args)-1)))), args[:max(0, len(args)-1)]
	}
	total, started := packed(args), len(args) > 0
	for item := range c.all() {
		if started {
			item = c.Yield(total, item)
		}
		total, started = item, true
	}
	return total
}

func reducingMethods() Methods {
	return Methods{
		"inject reduce": inject,
		"sum": func(c *Call) Value {
			total := c.Or(0, int64(0))
			for item := range c.all() {
				total = c.Send(total, "+", []Value{c.mapped(item)}, nil)
			}
			return total
		},
		"sort":    func(c *Call) Value { return NewArray(c.sorted(false)...) },
		"sort_by": func(c *Call) Value { return NewArray(c.sorted(true)...) },
		"min":     extreme(false, false), "max": extreme(false, true),
		"min_by": extreme(true, false), "max_by": extreme(true, true),
		"minmax": func(c *Call) Value { return NewArray(extreme(false, false)(c), extreme(false, true)(c)) },
	}
}

// groups gathers the items under what the block makes of them.
func (c *Call) groups() *Hash {
	groups := &Hash{}
	for item := range c.all() {
		key := c.mapped(item)
		if group, ok := groups.Get(key); ok {
			group.(*Array).push(item)
		} else {
			groups.Set(key, NewArray(item))
		}
	}
	return groups
}

func groupingMethods() Methods {
	return Methods{
		"group_by": func(c *Call) Value { return c.groups() },
		"tally":    func(c *Call) Value { return c.Send(c.groups(), "transform_values", nil, c.symbolProc("size")) },
		"uniq": func(c *Call) Value {
			firsts := NewArray()
			for _, group := range c.groups().All() {
				firsts.push(group.(*Array).Items[0])
			}
			return firsts
		},
		"partition": func(c *Call) Value {
			sides := map[bool]*Array{true: NewArray(), false: NewArray()}
			for item := range c.all() {
				sides[Truthy(c.Yield(item))].push(item)
			}
			return NewArray(sides[true], sides[false])
		},
		"to_h": func(c *Call) Value {
			h := &Hash{}
			for item := range c.all() {
				pair := As[*Array](c.mapped(item), "a pair")
				if len(pair.Items) != 2 {
					Raise(ArgumentError, "expected a pair, not %.60s", Inspect(pair))
				}
				h.Set(pair.Items[0], pair.Items[1])
			}
			return h
		},
		"zip": func(c *Call) Value {
			columns, rows := []*Array{NewArray(c.items()...)}, NewArray()
			for _, other := range c.Rest(0) {
				columns = append(columns, NewArray(c.toArray(other)...))
			}
			for i := range columns[0].Items {
				row := NewArray()
				for _, column := range columns {
					row.push(column.at(int64(i)))
				}
				rows.push(c.mapped(row))
			}
			if c.Block != nil {
				return nil
			}
			return rows
		},
	}
}
