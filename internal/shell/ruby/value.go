package ruby

import (
	"math/big"
	"strings"
	"time"
)

// Value is nil, a bool, an int64, a *big.Int beyond 64 bits, a float64, a time.Time, a Symbol, or a pointer to
// one of this package's types.
type Value = any

// Symbol is a name such as :size.
type Symbol string

// String is a mutable run of bytes, read as UTF-8 unless it is binary.
type String struct {
	text   strings.Builder
	binary bool
}

// NewString returns a string of UTF-8 text. Bytes that are not valid UTF-8 are kept.
func NewString(text string) *String {
	s := &String{}
	s.add(text)
	return s
}

// NewBinary returns a string in which every byte is a character.
func NewBinary(data string) *String {
	s := NewString(data)
	s.binary = true
	return s
}

// Text returns the bytes, without copying them.
func (s *String) Text() string { return s.text.String() }

func (s *String) add(text string) {
	checkBytes(s.text.Len()+len(text), 1)
	s.text.WriteString(text)
}

func (s *String) set(text string) {
	s.text.Reset()
	s.add(text)
}

// like returns other text in the same encoding.
func (s *String) like(text string) *String {
	other := NewString(text)
	other.binary = s.binary
	return other
}

// Array is a mutable list.
type Array struct{ Items []Value }

// NewArray returns an array that owns the items.
func NewArray(items ...Value) *Array { return &Array{items} }

// Strings returns an array of strings.
func Strings(texts []string) *Array {
	array := &Array{}
	for _, text := range texts {
		array.push(NewString(text))
	}
	return array
}

func (a *Array) push(items ...Value) {
	checkItems(len(a.Items) + len(items))
	a.Items = append(a.Items, items...)
}

// Proc is a block or a lambda.
type Proc struct {
	run    func(args ...Value) Value
	strict bool
}

// Class is a core class, or one of the host's.
type Class struct {
	Name      string
	Parent    *Class
	Constants map[string]Value
	// Missing, if set, takes calls of the methods that an instance lacks.
	Missing Function

	methods, statics map[string]Function
}

// NewClass returns a class with methods for its instances and for itself.
func NewClass(name string, methods, statics Methods) *Class {
	return &Class{Name: name, Constants: map[string]Value{}, methods: methods.byName(), statics: statics.byName()}
}

func (m Methods) byName() map[string]Function {
	functions := make(map[string]Function, len(m))
	for names, function := range m {
		for name := range strings.FieldsSeq(names) {
			functions[name] = function
		}
	}
	return functions
}

func joined(tables ...Methods) Methods {
	all := Methods{}
	for _, table := range tables {
		for names, function := range table {
			all[names] = function
		}
	}
	return all
}

// Object is an instance of a host's class. Data gives its to_s if it is a fmt.Stringer, and its inspect if it is an Inspector.
type Object struct {
	Class *Class
	Data  any
}

// Inspector is data that says how the prompt shows it.
type Inspector interface{ Inspect() string }

// Truthy reports whether a condition with the value holds.
func Truthy(v Value) bool { return v != nil && v != false }

type coreClasses struct {
	object, null, yes, no, integer, float, text, symbol, array, hash, span, enumerator *Class
	pattern, match, proc, time, class                                                  *Class
	errors                                                                             map[ErrorClass]*Class
}

func (in *Interpreter) classOf(v Value) *Class {
	switch v := v.(type) {
	case nil:
		return in.core.null
	case bool:
		if v {
			return in.core.yes
		}
		return in.core.no
	case int64, *big.Int:
		return in.core.integer
	case float64:
		return in.core.float
	case *String:
		return in.core.text
	case Symbol:
		return in.core.symbol
	case *Array:
		return in.core.array
	case *Hash:
		return in.core.hash
	case *span:
		return in.core.span
	case *enumerator:
		return in.core.enumerator
	case *pattern:
		return in.core.pattern
	case *match:
		return in.core.match
	case *Proc:
		return in.core.proc
	case time.Time:
		return in.core.time
	case *Error:
		return in.errorClass(v.Class)
	case *Object:
		return v.Class
	default:
		return in.core.class
	}
}

func (in *Interpreter) isA(v Value, wanted *Class) bool {
	class := in.classOf(v)
	for class != nil && class != wanted {
		class = class.Parent
	}
	return class != nil || wanted == in.core.object
}

// matches is Ruby's ===.
func (in *Interpreter) matches(test, v Value) bool {
	switch test := test.(type) {
	case *Class:
		return in.isA(v, test)
	case *span:
		return test.covers(v)
	case *pattern:
		s, ok := v.(*String)
		return ok && in.find(test, s.Text()) != nil
	case *Proc:
		return Truthy(test.run(v))
	default:
		return equal(test, v, 0)
	}
}
