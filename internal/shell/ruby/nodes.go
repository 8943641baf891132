package ruby

import (
	"cmp"
	"maps"
	"slices"
)

// node is a piece of syntax that has a value. It is run through frame.eval, which bounds the depth.
type node interface{ eval(f *frame) Value }

// target is what can be assigned to.
type target interface{ assign(f *frame, v Value) }

// frame holds the variables of one run of a method, a block or the top level.
type frame struct {
	in     *Interpreter
	values []Value
	// parent is the frame in which a block was written; home is that of the enclosing method, lambda or top level.
	parent, home *frame
	// block is what the enclosing method was given.
	block *Proc
	// running is the block that this frame runs, if it runs one.
	running *Proc
}

func (f *frame) eval(n node) Value {
	f.in.descend()
	v := n.eval(f)
	f.in.depth--
	return v
}

// list evaluates arguments or elements, spreading those marked with *.
func (f *frame) list(nodes []node) []Value {
	values := make([]Value, 0, len(nodes))
	for _, n := range nodes {
		if spread, ok := n.(splat); ok {
			values = append(values, f.in.toArray(f.eval(spread.node))...)
			checkItems(len(values))
		} else {
			values = append(values, f.eval(n))
		}
	}
	return values
}

type splat struct{ node }

type literal struct{ value Value }

func (n literal) eval(*frame) Value { return n.value }

type sequence []node

func (n sequence) eval(f *frame) (last Value) {
	for _, statement := range n {
		last = f.eval(statement)
	}
	return last
}

type stringLiteral struct{ parts []node }

func (n *stringLiteral) eval(f *frame) Value {
	s := &String{}
	for _, part := range n.parts {
		s.add(ToS(f.eval(part)))
	}
	return s
}

type patternLiteral struct {
	at     Position
	source node
	flags  string
	last   *pattern
}

func (n *patternLiteral) eval(f *frame) Value {
	if source := ToS(f.eval(n.source)); n.last == nil || n.last.source != source {
		f.in.at = n.at
		n.last = newPattern(source, n.flags)
	}
	return n.last
}

type arrayLiteral []node

func (n arrayLiteral) eval(f *frame) Value { return NewArray(f.list(n)...) }

// hashLiteral has a nil key for each **hash.
type hashLiteral struct{ keys, values []node }

func (n *hashLiteral) add(key, value node) {
	n.keys, n.values = append(n.keys, key), append(n.values, value)
}

func (n *hashLiteral) eval(f *frame) Value {
	h := &Hash{}
	for i, key := range n.keys {
		if key == nil {
			h.merge(As[*Hash](f.eval(n.values[i]), "a Hash"))
		} else {
			h.Set(f.eval(key), f.eval(n.values[i]))
		}
	}
	return h
}

type rangeLiteral struct {
	at          Position
	first, last node
	exclusive   bool
}

func (n *rangeLiteral) eval(f *frame) Value {
	r := &span{f.eval(n.first), f.eval(n.last), n.exclusive}
	if _, ordered := compare(r.first, r.last, 0); !ordered && r.last != nil {
		f.in.at = n.at
		Raise(ArgumentError, "bad value for range")
	}
	return r
}

// variable is a slot of the frame that is up blocks further out.
type variable struct{ up, slot int }

func (n *variable) place(f *frame) *Value {
	for range n.up {
		f = f.parent
	}
	for len(f.values) <= n.slot {
		f.values = append(f.values, nil)
	}
	return &f.values[n.slot]
}

func (n *variable) eval(f *frame) Value      { return *n.place(f) }
func (n *variable) assign(f *frame, v Value) { *n.place(f) = v }

type global string

func (n global) eval(f *frame) Value {
	if m, ok := f.in.globals["$~"].(*match); ok && n[1] >= '1' && n[1] <= '9' {
		return m.group(int(n[1] - '0'))
	}
	return f.in.globals[string(n)]
}

func (n global) assign(f *frame, v Value) { f.in.globals[string(n)] = v }

type constant struct {
	at    Position
	owner node
	name  string
}

func (n *constant) eval(f *frame) Value {
	known := f.in.constants
	var owner Value
	if n.owner != nil {
		owner, known = f.eval(n.owner), nil
		if class, ok := owner.(*Class); ok {
			known = class.Constants
		}
	}
	if v, ok := known[n.name]; ok {
		return v
	}
	f.in.at = n.at
	if _, ok := owner.(*Object); ok {
		return f.in.Send(owner, n.name, nil, nil)
	}
	hint := Suggest(n.name, slices.Collect(maps.Keys(known)))
	if n.owner == nil && f.in.ConstantHint != nil {
		hint = cmp.Or(f.in.ConstantHint(n.name), hint)
	}
	panic(&Error{Class: NameError, Message: "uninitialized constant " + n.name, Hint: hint})
}

func (n *constant) assign(f *frame, v Value) {
	if n.owner != nil {
		panic(&Error{Class: NameError, Message: "cannot assign to the constant " + n.name, At: n.at})
	}
	f.in.constants[n.name] = v
}

type assignment struct {
	at     Position
	target target
	// operator is the + of +=, or empty.
	operator string
	value    node
}

func (n *assignment) eval(f *frame) Value {
	into, value := n.target, n.value
	if element, ok := into.(*call); ok {
		into = element.settled(f)
	}
	if current, ok := into.(node); ok && n.operator != "" {
		value = combine(n.at, n.operator, current, value)
	}
	v := f.eval(value)
	into.assign(f, v)
	return v
}

// destructuring spreads an array over several targets. The one at rest, unless that is -1, takes what is left over.
type destructuring struct {
	targets []target
	rest    int
}

func (n *destructuring) assign(f *frame, v Value) {
	if array, ok := v.(*Array); ok {
		n.spread(f, array.Items)
	} else {
		n.spread(f, []Value{v})
	}
}

func (n *destructuring) spread(f *frame, values []Value) {
	for i, into := range n.targets {
		switch {
		case i == n.rest:
			size := max(0, len(values)-(len(n.targets)-i-1))
			into.assign(f, NewArray(slices.Clone(values[:size])...))
			values = values[size:]
		case len(values) == 0:
			into.assign(f, nil)
		default:
			into.assign(f, values[0])
			values = values[1:]
		}
	}
}

type negation struct{ operand node }

func (n negation) eval(f *frame) Value { return !Truthy(f.eval(n.operand)) }

type shortCircuit struct {
	left, right node
	either      bool
}

func (n *shortCircuit) eval(f *frame) Value {
	if left := f.eval(n.left); Truthy(left) == n.either {
		return left
	}
	return f.eval(n.right)
}

type definedTest struct{ operand node }

func (n definedTest) eval(f *frame) Value {
	kind, known := "expression", true
	switch operand := n.operand.(type) {
	case sequence:
		if len(operand) == 1 {
			return f.eval(definedTest{operand[0]})
		}
	case *variable:
		kind = "local-variable"
	case global:
		kind, known = "global-variable", operand.eval(f) != nil
	case *constant:
		kind, known = "constant", f.in.Try(func() { f.eval(operand) }) == nil
	case *call:
		kind, known = "method", operand.receiver != nil || f.in.functions[operand.name] != nil
	}
	if !known {
		return nil
	}
	return NewString(kind)
}
