package ruby

import "slices"

type conditional struct{ condition, then, otherwise node }

func (n *conditional) eval(f *frame) Value {
	if Truthy(f.eval(n.condition)) {
		return f.eval(n.then)
	}
	return f.eval(n.otherwise)
}

type when struct {
	tests []node
	body  node
}

type choice struct {
	at                 Position
	subject, otherwise node
	cases              []when
}

func (n *choice) eval(f *frame) Value {
	passes := Truthy
	if n.subject != nil {
		subject := f.eval(n.subject)
		passes = func(test Value) bool { return f.in.matches(test, subject) }
	}
	for _, c := range n.cases {
		if slices.ContainsFunc(f.list(c.tests), passes) {
			return f.eval(c.body)
		}
	}
	return f.eval(n.otherwise)
}

// jump is a break, next, return or retry.
type jump struct {
	at      Position
	keyword string
	value   node
}

// transfer is a jump on its way to the construct that takes it.
type transfer struct {
	*jump
	from   *frame
	result Value
}

func (n *jump) eval(f *frame) Value { panic(&transfer{n, f, f.eval(n.value)}) }

// until runs body, and returns the transfer that ended it if it is one that takes accepts.
func (in *Interpreter) until(takes func(*transfer) bool, body func()) *transfer {
	thrown := in.catch(body)
	if t, ok := thrown.(*transfer); ok && takes(t) {
		return t
	}
	if thrown != nil {
		panic(thrown)
	}
	return nil
}

// round runs a loop's body once, and returns the break that ends the loop, if there was one.
func (f *frame) round(body node) *transfer {
	t := f.in.until(func(t *transfer) bool { return t.from == f && (t.keyword == "break" || t.keyword == "next") }, func() { f.eval(body) })
	if t != nil && t.keyword == "break" {
		return t
	}
	return nil
}

type whileLoop struct {
	condition, body node
	bodyFirst       bool
}

func (n *whileLoop) eval(f *frame) Value {
	for skipTest := n.bodyFirst; skipTest || Truthy(f.eval(n.condition)); skipTest = false {
		if end := f.round(n.body); end != nil {
			return end.result
		}
	}
	return nil
}

type forLoop struct {
	at          Position
	item        target
	items, body node
}

func (n *forLoop) eval(f *frame) Value {
	items := f.eval(n.items)
	f.in.at = n.at
	for item := range f.in.each(items) {
		n.item.assign(f, item)
		if end := f.round(n.body); end != nil {
			return end.result
		}
	}
	return items
}

type rescue struct {
	classes []node
	into    target
	body    node
}

func (r rescue) takes(f *frame, err *Error) bool {
	if len(r.classes) == 0 {
		return err.isA(StandardError)
	}
	return slices.ContainsFunc(f.list(r.classes), func(class Value) bool { return f.in.matches(class, err) })
}

// guarded is a body with its rescue, else and ensure clauses.
type guarded struct {
	body, otherwise, ensure node
	rescues                 []rescue
}

func (n *guarded) eval(f *frame) (result Value) {
	if n.ensure == nil {
		return n.attempt(f)
	}
	thrown := f.in.catch(func() { result = n.attempt(f) })
	f.eval(n.ensure)
	if thrown != nil {
		panic(thrown)
	}
	return result
}

func (n *guarded) attempt(f *frame) (result Value) {
	if n.rescues == nil && n.otherwise == nil {
		return f.eval(n.body)
	}
	for {
		err := f.in.Try(func() { result = f.eval(n.body) })
		if err == nil && n.otherwise != nil {
			return f.eval(n.otherwise)
		}
		if err == nil {
			return result
		}
		at := slices.IndexFunc(n.rescues, func(r rescue) bool { return r.takes(f, err) })
		if at < 0 {
			panic(err)
		}
		clause := n.rescues[at]
		if f.in.globals["$!"] = err; clause.into != nil {
			clause.into.assign(f, err)
		}
		if f.in.until(func(t *transfer) bool { return t.from == f && t.keyword == "retry" }, func() { result = f.eval(clause.body) }) == nil {
			return result
		}
	}
}

// code is the parameters and body of a method or block.
type code struct {
	destructuring
	// defaults has a node for each optional parameter, and nil for the others.
	defaults []node
	required int
	block    target
	body     node
}

// run binds the arguments in a new frame and evaluates the body. Only methods and lambdas are strict about their number.
func (c *code) run(f *frame, args []Value, strict bool) (result Value) {
	if strict {
		f.home = f
		if most := len(c.targets); len(args) < c.required || len(args) > most && (most == 0 || c.rest < 0) {
			Raise(ArgumentError, "wrong number of arguments (given %d, expected %d)", len(args), c.required)
		}
	} else if len(args) == 1 && len(c.targets) > 1 {
		if array, ok := args[0].(*Array); ok {
			args = array.Items
		}
	}
	c.spread(f, args)
	for i := len(args); i < len(c.defaults); i++ {
		if c.defaults[i] != nil {
			c.targets[i].assign(f, f.eval(c.defaults[i]))
		}
	}
	ends := func(t *transfer) bool {
		return t.keyword == "next" && t.from == f || t.keyword == "return" && t.from.home == f
	}
	if t := f.in.until(ends, func() { result = f.eval(c.body) }); t != nil {
		return t.result
	}
	return result
}

type definition struct {
	name string
	code *code
}

func (n *definition) eval(f *frame) Value {
	f.in.Define(n.name, func(c *Call) Value {
		inner := &frame{in: c.Interpreter, block: c.Block}
		if n.code.block != nil && c.Block != nil {
			n.code.block.assign(inner, c.Block)
		}
		return n.code.run(inner, c.Rest(0), true)
	})
	return Symbol(n.name)
}

type blockLiteral struct {
	code   *code
	strict bool
}

func (n *blockLiteral) eval(f *frame) Value {
	block := &Proc{strict: n.strict}
	block.run = func(args ...Value) Value {
		return n.code.run(&frame{in: f.in, parent: f, home: f.home, block: f.block, running: block}, args, block.strict)
	}
	return block
}

type givenBlock struct{ at Position }

func (n givenBlock) eval(f *frame) Value {
	if f.block == nil {
		panic(&Error{Class: localJumpError, Message: "no block given (yield)", At: n.at})
	}
	return f.block
}
