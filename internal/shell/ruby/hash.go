package ruby

import (
	"iter"
	"math/big"
	"slices"
)

// Hash is a map that remembers the order of its keys. The zero value is empty.
type Hash struct {
	// entries includes deleted ones until they are the majority.
	entries []*entry
	index   map[any]*entry
	// missing gives the value of an absent key.
	missing func(key Value) Value
}

type entry struct {
	key, value Value
	deleted    bool
}

// inspected stands for a key that is equal to others by its contents.
type inspected string

func indexKey(key Value) any {
	switch key := key.(type) {
	case *String:
		return key.Text()
	case *Array, *Hash, *span, *big.Int:
		return inspected(Inspect(key))
	default:
		return key
	}
}

// Len returns the number of keys.
func (h *Hash) Len() int { return len(h.index) }

// Get returns the value of a key.
func (h *Hash) Get(key Value) (Value, bool) {
	if e := h.index[indexKey(key)]; e != nil {
		return e.value, true
	}
	return nil, false
}

func (h *Hash) lookUp(key Value) Value {
	v, ok := h.Get(key)
	if !ok && h.missing != nil {
		return h.missing(key)
	}
	return v
}

// Set gives a key a value.
func (h *Hash) Set(key, value Value) {
	if e := h.index[indexKey(key)]; e != nil {
		e.value = value
		return
	}
	if s, ok := key.(*String); ok {
		key = s.like(s.Text()) // the caller may go on to change its string
	}
	if checkItems(h.Len() + 1); h.index == nil {
		h.index = map[any]*entry{}
	}
	e := &entry{key: key, value: value}
	h.entries, h.index[indexKey(key)] = append(h.entries, e), e
}

// Delete removes a key, and returns the value that it had.
func (h *Hash) Delete(key Value) (Value, bool) {
	e := h.index[indexKey(key)]
	if e == nil {
		return nil, false
	}
	e.deleted = true
	if delete(h.index, indexKey(key)); len(h.entries) > 2*h.Len() {
		h.entries = slices.DeleteFunc(slices.Clone(h.entries), func(e *entry) bool { return e.deleted })
	}
	return e.value, true
}

// All iterates in order. The hash may be changed meanwhile; keys that are added are not visited.
func (h *Hash) All() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		for _, e := range h.entries {
			if !e.deleted && !yield(e.key, e.value) {
				return
			}
		}
	}
}

// Clone returns a shallow copy.
func (h *Hash) Clone() *Hash {
	other := &Hash{missing: h.missing}
	other.merge(h)
	return other
}

func (h *Hash) merge(other *Hash) {
	for key, value := range other.All() {
		h.Set(key, value)
	}
}

func (c *Call) hash() *Hash { return c.Self.(*Hash) }

func hashStatics() Methods {
	return Methods{
		"new": func(c *Call) Value {
			h, fallback := &Hash{}, c.Or(0, nil)
			h.missing = func(key Value) Value {
				if c.Block != nil {
					return c.Yield(h, key)
				}
				return fallback
			}
			return h
		},
		"[]": func(c *Call) Value { return c.Send(c.Arg(0), "to_h", nil, nil) },
	}
}

func hashMethods() Methods {
	column := func(c *Call, end string) Value { return c.Send(c.Self, "map", nil, c.symbolProc(end)) }
	return Methods{
		"[]":                               func(c *Call) Value { return c.hash().lookUp(c.Arg(0)) },
		"[]= store":                        func(c *Call) Value { c.hash().Set(c.Arg(0), c.Arg(1)); return c.Arg(1) },
		"delete":                           func(c *Call) Value { v, _ := c.hash().Delete(c.Arg(0)); return v },
		"clear":                            func(c *Call) Value { replaceContents(c.Self, &Hash{}); return c.Self },
		"size length":                      func(c *Call) Value { return int64(c.hash().Len()) },
		"empty?":                           func(c *Call) Value { return c.hash().Len() == 0 },
		"key? has_key? include? member?":   func(c *Call) Value { _, ok := c.hash().Get(c.Arg(0)); return ok },
		"value? has_value?":                func(c *Call) Value { return c.Send(column(c, "last"), "include?", c.Rest(0), nil) },
		"keys":                             func(c *Call) Value { return column(c, "first") },
		"values":                           func(c *Call) Value { return column(c, "last") },
		"each_key":                         visiting(func(c *Call) { c.Send(column(c, "first"), "each", nil, c.Block) }),
		"each_value":                       visiting(func(c *Call) { c.Send(column(c, "last"), "each", nil, c.Block) }),
		"dig":                              dig,
		"values_at":                        valuesAt,
		"merge! transform_values!":         inPlace(true),
		"select! filter! reject! compact!": inPlace(false),
		"update":                           assigning("merge"), "delete_if": assigning("reject"), "keep_if": assigning("select"),
		"fetch": func(c *Call) Value {
			fallback := c.Or(1, nil)
			switch v, ok := c.hash().Get(c.Arg(0)); {
			case ok:
				return v
			case c.Block != nil:
				return c.Yield(c.Arg(0))
			case c.Len() < 2:
				Raise(keyError, "key not found: %.60s", Inspect(c.Arg(0)))
			}
			return fallback
		},
	}
}

// rebuilding makes a method that returns a new hash, to which add may add something for each pair.
func rebuilding(add func(c *Call, into *Hash, key, value Value)) Function {
	return func(c *Call) Value {
		result := &Hash{}
		for key, value := range c.hash().All() {
			add(c, result, key, value)
		}
		return result
	}
}

func hashCopyingMethods() Methods {
	keeping := func(keep func(c *Call, key, value Value) bool) Function {
		return rebuilding(func(c *Call, into *Hash, key, value Value) {
			if keep(c, key, value) {
				into.Set(key, value)
			}
		})
	}
	return Methods{
		"dup clone":        func(c *Call) Value { return c.hash().Clone() },
		"select filter":    keeping(func(c *Call, key, value Value) bool { return Truthy(c.Yield(key, value)) }),
		"reject":           keeping(func(c *Call, key, value Value) bool { return !Truthy(c.Yield(key, value)) }),
		"compact":          keeping(func(_ *Call, _, value Value) bool { return value != nil }),
		"invert":           rebuilding(func(_ *Call, into *Hash, key, value Value) { into.Set(value, key) }),
		"transform_values": rebuilding(func(c *Call, into *Hash, key, value Value) { into.Set(key, c.Yield(value)) }),
		"transform_keys":   rebuilding(func(c *Call, into *Hash, key, value Value) { into.Set(c.Yield(key), value) }),
		"merge": func(c *Call) Value {
			merged := c.hash().Clone()
			for key, value := range As[*Hash](c.Arg(0), "a Hash").All() {
				if old, clash := merged.Get(key); clash && c.Block != nil {
					value = c.Yield(key, old, value)
				}
				merged.Set(key, value)
			}
			return merged
		},
	}
}
