package ruby

import (
	"math"
	"strings"
)

func (in *Interpreter) defineClass(name string, parent *Class, methods, statics Methods) *Class {
	class := NewClass(name, methods, statics)
	class.Parent = parent
	in.constants[name] = class
	return class
}

func (in *Interpreter) defineCore() {
	core := &in.core
	core.object = in.defineClass("Object", nil, objectMethods(), nil)
	core.class = in.defineClass("Class", nil, Methods{"name": toSMethod}, nil)
	core.null = in.defineClass("NilClass", nil, Methods{
		"to_a": func(*Call) Value { return NewArray() },
		"to_i": func(*Call) Value { return int64(0) },
		"to_f": func(*Call) Value { return 0.0 },
		"=~":   func(c *Call) Value { c.Arg(0); return nil },
	}, nil)
	core.yes = in.defineClass("TrueClass", nil, booleanMethods(), nil)
	core.no = in.defineClass("FalseClass", nil, booleanMethods(), nil)
	core.proc = in.defineClass("Proc", nil, Methods{"call []": func(c *Call) Value { return c.Self.(*Proc).run(c.Rest(0)...) }}, Methods{"new": makeProc})

	ordered := in.defineClass("Comparable", nil, comparableMethods(), nil)
	numeric := in.defineClass("Numeric", ordered, numericMethods(), nil)
	core.integer = in.defineClass("Integer", numeric, integerMethods(), nil)
	core.float = in.defineClass("Float", numeric, nil, nil)
	core.float.Constants["INFINITY"] = math.Inf(1)
	core.text = in.defineClass("String", ordered, withMutators(joined(stringMethods(), stringLayoutMethods(), stringPatternMethods())), stringStatics())
	core.symbol = in.defineClass("Symbol", ordered, Methods{
		"to_sym":  identity,
		"to_proc": func(c *Call) Value { return c.symbolProc(ToS(c.Self)) },
	}, nil)
	core.pattern = in.defineClass("Regexp", nil, patternMethods(), patternStatics())
	core.match = in.defineClass("MatchData", nil, matchMethods(), nil)
	core.time = in.defineClass("Time", ordered, timeMethods(), timeStatics())

	enumerable := in.defineClass("Enumerable", nil, joined(iteratingMethods(), searchingMethods(), reducingMethods(), groupingMethods()), nil)
	core.array = in.defineClass("Array", enumerable, joined(arrayMethods(), arrayMutators()), Methods{"new": makeArray})
	core.hash = in.defineClass("Hash", enumerable, joined(hashMethods(), hashCopyingMethods()), hashStatics())
	core.span = in.defineClass("Range", enumerable, rangeMethods(), nil)
	core.enumerator = in.defineClass("Enumerator", enumerable, enumeratorMethods(), nil)

	core.errors = map[ErrorClass]*Class{}
	for _, name := range []ErrorClass{ArgumentError, RuntimeError, SyntaxError, TypeError, ioError, keyError, loadError,
		localJumpError, noMethodError, rangeError, regexpError, systemStackError, zeroDivisionError} {
		in.errorClass(name)
	}
	for names, function := range joined(outputFunctions(), kernelFunctions()) {
		in.Define(names, function)
	}
	in.defineStreams()
	in.defineModules()
}

// errorClass returns the class of an exception, which comes to exist when it is first needed.
func (in *Interpreter) errorClass(name ErrorClass) *Class {
	if in.core.errors[name] == nil {
		var parent *Class
		methods := Methods{"message full_message": toSMethod, "backtrace": func(c *Call) Value { return Strings([]string{c.Self.(*Error).At.String()}) }}
		if name != exception {
			parent, methods = in.errorClass(name.parent()), nil
		}
		in.core.errors[name] = in.defineClass(string(name), parent, methods, Methods{
			"new": func(c *Call) Value { return &Error{Class: name, Message: ToS(c.Or(0, NewString(string(name))))} },
		})
	}
	return in.core.errors[name]
}

func identity(c *Call) Value  { return c.Self }
func toSMethod(c *Call) Value { return NewString(ToS(c.Self)) }

func makeProc(c *Call) Value {
	if c.Block == nil {
		Raise(ArgumentError, "%s needs a block", c.Name)
	}
	c.Block.strict = c.Name == "lambda"
	return c.Block
}

func objectMethods() Methods {
	return Methods{
		"== eql?": func(c *Call) Value { return equal(c.Self, c.Arg(0), 0) },
		"===":     func(c *Call) Value { return c.matches(c.Self, c.Arg(0)) },
		"<=>": func(c *Call) Value {
			if order, ok := compare(c.Self, c.Arg(0), 0); ok {
				return int64(order)
			}
			return nil
		},
		"nil?":                        func(c *Call) Value { return c.Self == nil },
		"to_s":                        toSMethod,
		"inspect":                     func(c *Call) Value { return NewString(Inspect(c.Self)) },
		"to_json":                     func(c *Call) Value { return NewString(JSON(c.Self)) },
		"class":                       func(c *Call) Value { return c.classOf(c.Self) },
		"is_a? kind_of? instance_of?": func(c *Call) Value { return c.isA(c.Self, As[*Class](c.Arg(0), "a class")) },
		"respond_to?":                 func(c *Call) Value { return c.method(c.Self, ToS(c.Arg(0))) != nil },
		"methods":                     func(c *Call) Value { return Strings(c.MethodNames(c.Self)) },
		"send public_send":            func(c *Call) Value { return c.Send(c.Self, ToS(c.Arg(0)), c.Rest(1), c.Block) },
		"freeze itself":               identity,
		"tap":                         func(c *Call) Value { c.Yield(c.Self); return c.Self },
		"then yield_self":             func(c *Call) Value { return c.Yield(c.Self) },
	}
}

func booleanMethods() Methods {
	return Methods{
		"&": func(c *Call) Value { return Truthy(c.Arg(0)) && Truthy(c.Self) },
		"|": func(c *Call) Value { return Truthy(c.Arg(0)) || Truthy(c.Self) },
		"^": func(c *Call) Value { return Truthy(c.Arg(0)) != Truthy(c.Self) },
	}
}

// inPlace is the ! form of a method: it gives the receiver the contents of the plain form's result.
// Unless always is set, it returns nil if that changed nothing.
func inPlace(always bool) Function {
	return func(c *Call) Value {
		result := c.Send(c.Self, strings.TrimSuffix(c.Name, "!"), c.Rest(0), c.Block)
		if !always && equal(c.Self, result, 0) {
			return nil
		}
		replaceContents(c.Self, result)
		return c.Self
	}
}

func replaceContents(into, from Value) {
	switch into := into.(type) {
	case *String:
		into.set(As[*String](from, "a String").Text())
	case *Array:
		into.Items = append([]Value(nil), As[*Array](from, "an Array").Items...)
	case *Hash:
		fresh := As[*Hash](from, "a Hash").Clone()
		into.entries, into.index = fresh.entries, fresh.index
	}
}

// assigning is the in-place form of the named method, where that has another name.
func assigning(name string) Function {
	return func(c *Call) Value {
		replaceContents(c.Self, c.Send(c.Self, name, c.Rest(0), c.Block))
		return c.Self
	}
}
