package ruby

import (
	"maps"
	"slices"
)

// Function is a method written in Go. It fails by calling Raise.
type Function func(c *Call) Value

// Methods are functions by name. In a key, spaces separate several names for the same function.
type Methods map[string]Function

// Call is one call of a Function. An argument that the function never asks for is an error, so none is silently ignored.
type Call struct {
	*Interpreter
	Self  Value
	Name  string
	Block *Proc
	args  []Value
	used  int
}

// Len returns the number of arguments.
func (c *Call) Len() int { return len(c.args) }

// Has reports whether argument i was given and is not nil.
func (c *Call) Has(i int) bool { return c.Or(i, nil) != nil }

// Or returns argument i, or the fallback if there are fewer.
func (c *Call) Or(i int, fallback Value) Value {
	if i >= len(c.args) {
		return fallback
	}
	c.used = max(c.used, i+1)
	return c.args[i]
}

// Arg returns argument i, which must have been given.
func (c *Call) Arg(i int) Value {
	if i >= len(c.args) {
		Raise(ArgumentError, "wrong number of arguments for %s (given %d, expected %d)", c.Name, len(c.args), i+1)
	}
	return c.Or(i, nil)
}

// Rest returns the arguments from i on.
func (c *Call) Rest(i int) []Value {
	c.used = len(c.args)
	return c.args[min(i, len(c.args)):]
}

// Text returns argument i, which must be a string.
func (c *Call) Text(i int) string { return As[*String](c.Arg(i), "a String").Text() }

// TextOr returns argument i, which must be a string, or the fallback if it is missing or nil.
func (c *Call) TextOr(i int, fallback string) string {
	if !c.Has(i) {
		return fallback
	}
	return c.Text(i)
}

// Int returns argument i, which must be a number that fits 64 bits.
func (c *Call) Int(i int) int64 { return ToInt(c.Arg(i)) }

// count returns argument i as a size.
func (c *Call) count(i int) int {
	n := c.Int(i)
	if n < 0 {
		Raise(ArgumentError, "negative argument for %s", c.Name)
	}
	return int(n)
}

// Yield calls the block.
func (c *Call) Yield(args ...Value) Value {
	if c.Block == nil {
		Raise(localJumpError, "%s needs a block", c.Name)
	}
	return c.Block.run(args...)
}

// mapped returns what the block makes of the item, or the item if there is no block.
func (c *Call) mapped(item Value) Value {
	if c.Block == nil {
		return item
	}
	return c.Yield(item)
}

// Invoke calls a function as if it were a method of self with that name.
func (in *Interpreter) Invoke(function Function, self Value, name string, args []Value, block *Proc) Value {
	in.descend()
	c := &Call{Interpreter: in, Self: self, Name: name, Block: block, args: args}
	result := function(c)
	if c.used < len(args) {
		Raise(ArgumentError, "wrong number of arguments for %s (given %d, expected %d)", name, len(args), c.used)
	}
	in.depth--
	return result
}

// Send calls a method of a value.
func (in *Interpreter) Send(self Value, name string, args []Value, block *Proc) Value {
	if function := in.method(self, name); function != nil {
		return in.Invoke(function, self, name, args, block)
	}
	what := in.classOf(self).Name
	if class, ok := self.(*Class); ok {
		what = class.Name
	}
	panic(&Error{Class: noMethodError, Message: "undefined or unsupported method '" + name + "' for " + what, Hint: Suggest(name, in.MethodNames(self))})
}

func (in *Interpreter) method(self Value, name string) Function {
	if class, ok := self.(*Class); ok && class.statics[name] != nil {
		return class.statics[name]
	}
	own := in.classOf(self)
	for class := own; class != nil; class = class.Parent {
		if function := class.methods[name]; function != nil {
			return function
		}
	}
	if function := in.core.object.methods[name]; function != nil {
		return function
	}
	return own.Missing
}

// MethodNames lists the methods that are particular to the value.
func (in *Interpreter) MethodNames(self Value) (names []string) {
	if class, ok := self.(*Class); ok {
		return slices.Sorted(maps.Keys(class.statics))
	}
	for class := in.classOf(self); class != nil; class = class.Parent {
		names = slices.AppendSeq(names, maps.Keys(class.methods))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// call is the syntax of a method call or an operator.
type call struct {
	at       Position
	receiver node
	name     string
	args     []node
	block    node
	// bare marks a name alone, which could have been meant as a variable.
	bare, skipNil bool
}

func (n *call) eval(f *frame) (result Value) {
	var self Value
	if n.receiver != nil {
		if self = f.eval(n.receiver); self == nil && n.skipNil {
			return nil
		}
	}
	args, outer := f.list(n.args), f.in.at
	f.in.at = n.at
	if block := n.blockOf(f); block == nil {
		result = n.send(f, self, args, nil)
	} else {
		breaks := func(t *transfer) bool { return t.keyword == "break" && t.from.running == block }
		if t := f.in.until(breaks, func() { result = n.send(f, self, args, block) }); t != nil {
			result = t.result
		}
	}
	f.in.at = outer
	return result
}

func (n *call) blockOf(f *frame) *Proc {
	if n.block == nil {
		return nil
	}
	switch block := f.eval(n.block).(type) {
	case nil:
		return nil
	case Symbol:
		return f.in.symbolProc(string(block))
	default:
		return As[*Proc](block, "a block")
	}
}

func (in *Interpreter) symbolProc(name string) *Proc {
	return &Proc{run: func(args ...Value) Value {
		if len(args) == 0 {
			Raise(ArgumentError, "no receiver given for %s", name)
		}
		return in.Send(args[0], name, args[1:], nil)
	}}
}

func (n *call) send(f *frame, self Value, args []Value, block *Proc) Value {
	if n.receiver != nil {
		return f.in.Send(self, n.name, args, block)
	}
	if function := f.in.functions[n.name]; function != nil {
		return f.in.Invoke(function, nil, n.name, args, block)
	}
	if n.name == "block_given?" {
		return f.block != nil
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(f.in.functions)), maps.Keys(f.in.top.slots))
	if !n.bare {
		panic(&Error{Class: noMethodError, Message: "unknown command or method '" + n.name + "'", Hint: Suggest(n.name, names)})
	}
	hint := Suggest(n.name, slices.AppendSeq(names, maps.Keys(f.in.constants)))
	if hint == "" {
		hint = "If it is meant as text, put it in quotes."
	}
	panic(&Error{Class: NameError, Message: "unknown variable or command '" + n.name + "'", Hint: hint})
}

// settled returns the call with its receiver and arguments evaluated, so that "a[i] += 1" evaluates them once.
func (n *call) settled(f *frame) *call {
	fixed := &call{at: n.at, receiver: literal{f.eval(n.receiver)}, name: n.name}
	for _, arg := range f.list(n.args) {
		fixed.args = append(fixed.args, literal{arg})
	}
	return fixed
}

func (n *call) assign(f *frame, v Value) {
	f.eval(&call{at: n.at, receiver: n.receiver, name: n.name + "=", args: append(slices.Clone(n.args), literal{v})})
}
