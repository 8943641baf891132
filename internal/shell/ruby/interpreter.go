// Package ruby runs the part of Ruby that people type into a database shell: literals, variables, conditions,
// loops, blocks, methods, exceptions and the common methods of the core classes. It has no classes of the user's,
// and refuses what it lacks with a line and column. A host adds functions, constants and classes.
//
// An Interpreter and its values belong to one goroutine.
package ruby

import (
	"context"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// MaxStatementBytes bounds the source of one statement.
const MaxStatementBytes = 64 << 20

// Bounds that turn a runaway script into an error.
const (
	maxNesting     = 500    // of syntax and of values
	maxDepth       = 50_000 // of evaluation, which is some 5,000 recursive calls
	maxStringBytes = 256 << 20
	maxItems       = 1 << 25
	maxIntegerBits = 1 << 16
)

// World is everything outside the interpreter that a script can see, apart from files.
type World struct {
	Stdout, Stderr io.Writer
	// Gets reads a line of standard input, without its ending.
	Gets func() (string, error)
	// Sleep returns early if the context ends.
	Sleep  func(context.Context, time.Duration)
	Now    func() time.Time
	Random *rand.Rand
	// Args is ARGV, and Environment holds the NAME=value pairs of ENV.
	Args, Environment []string
}

// Interpreter holds the variables, methods and constants of a session.
type Interpreter struct {
	// ConstantHint, if set, may have better advice for an undefined constant than the nearest name.
	ConstantHint func(name string) string

	world     World
	core      coreClasses
	functions map[string]Function
	constants map[string]Value
	globals   map[string]Value
	top       *scope
	main      *frame

	ctx   context.Context
	at    Position // of the innermost call in progress
	depth int
}

// New returns an interpreter with the core classes.
func New(world World) *Interpreter {
	in := &Interpreter{
		world: world, top: newScope(nil), ctx: context.Background(),
		functions: map[string]Function{}, constants: map[string]Value{}, globals: map[string]Value{},
	}
	in.main = &frame{in: in}
	in.top.declare("_")
	in.defineCore()
	return in
}

// Define adds a function that is called without a receiver, under each of the space-separated names.
func (in *Interpreter) Define(names string, function Function) {
	for name := range strings.FieldsSeq(names) {
		in.functions[name] = function
	}
}

// Extend adds methods to the instances of a core class, which is given by its name.
func (in *Interpreter) Extend(class string, methods Methods) {
	maps.Copy(in.constants[class].(*Class).methods, methods.byName())
}

// SetConstant defines a top-level constant.
func (in *Interpreter) SetConstant(name string, v Value) { in.constants[name] = v }

// Names lists the top-level functions, variables and constants.
func (in *Interpreter) Names() []string {
	names := slices.Collect(maps.Keys(in.functions))
	return slices.AppendSeq(slices.AppendSeq(names, maps.Keys(in.top.slots)), maps.Keys(in.constants))
}

// Variable returns the value of a top-level variable, or nil.
func (in *Interpreter) Variable(name string) Value {
	if v := in.top.find(name); v != nil {
		return v.eval(in.main)
	}
	return nil
}

// Context returns the context of the statement that is running.
func (in *Interpreter) Context() context.Context { return in.ctx }

// Position returns where the innermost call in progress was written.
func (in *Interpreter) Position() Position { return in.at }

// Parse returns a parser whose statements share the interpreter's top-level variables.
func (in *Interpreter) Parse(read LineReader) *Parser {
	return &Parser{cursor: cursor{read: read}, top: in.top}
}

// Run runs a statement and returns what inspect makes of its value, which is empty for nil.
// The error is an *Error, an Exit, or the cause of the context's end.
func (in *Interpreter) Run(ctx context.Context, statement Statement) (shown string, err error) {
	in.ctx, in.at = ctx, statement.At
	switch thrown := in.catch(func() {
		v := in.main.eval(statement.body)
		if in.top.find("_").assign(in.main, v); v != nil {
			shown = Inspect(v)
		}
	}).(type) {
	case nil:
		return shown, nil
	case *Error:
		return "", thrown
	case Exit:
		return "", thrown
	case interruption:
		return "", context.Cause(ctx)
	case *transfer:
		return "", &Error{Class: SyntaxError, Message: "'" + thrown.keyword + "' has nothing to leave here", At: thrown.at}
	default:
		panic(thrown)
	}
}

// Try runs body from within a Function, and returns the exception that it raised, or nil.
func (in *Interpreter) Try(body func()) *Error {
	thrown := in.catch(body)
	err, ok := thrown.(*Error)
	if thrown != nil && !ok {
		panic(thrown)
	}
	return err
}

func (in *Interpreter) catch(body func()) any {
	depth, at := in.depth, in.at
	thrown := catch(body)
	if err, ok := thrown.(*Error); ok && err.At == (Position{}) {
		err.At = in.at
	}
	in.depth, in.at = depth, at
	return thrown
}

// interruption is thrown when the context ends. No rescue clause takes it.
type interruption struct{}

// CheckInterrupt ends the statement if its context has ended.
func (in *Interpreter) CheckInterrupt() {
	if in.ctx.Err() != nil {
		panic(interruption{})
	}
}

func (in *Interpreter) descend() {
	in.CheckInterrupt()
	if in.depth++; in.depth > maxDepth {
		Raise(systemStackError, "stack level too deep")
	}
}

func checkItems(count int) {
	if count > maxItems || count < 0 {
		Raise(ArgumentError, "a collection holds at most %d items", maxItems)
	}
}

// checkBytes refuses a string of count pieces of the size, before it is made.
func checkBytes(count, size int) {
	if size > 0 && count > maxStringBytes/size {
		Raise(ArgumentError, "a string holds at most %d MiB", maxStringBytes>>20)
	}
}

func checkNesting(depth int) {
	if depth > maxNesting {
		Raise(ArgumentError, "the value contains itself, or is nested more than %d deep", maxNesting)
	}
}
