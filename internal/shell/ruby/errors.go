package ruby

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Position is a place in the source. Both count from 1, and columns count characters.
type Position struct{ Line, Column int }

func (p Position) String() string { return fmt.Sprintf("line %d, column %d", p.Line, p.Column) }

// ErrorClass is the name of an exception's class.
type ErrorClass string

// The classes that hosts raise or look for.
const (
	StandardError ErrorClass = "StandardError"
	ArgumentError ErrorClass = "ArgumentError"
	NameError     ErrorClass = "NameError"
	RuntimeError  ErrorClass = "RuntimeError"
	SyntaxError   ErrorClass = "SyntaxError"
	TypeError     ErrorClass = "TypeError"
)

const (
	exception         ErrorClass = "Exception"
	indexError        ErrorClass = "IndexError"
	ioError           ErrorClass = "IOError"
	keyError          ErrorClass = "KeyError"
	loadError         ErrorClass = "LoadError"
	localJumpError    ErrorClass = "LocalJumpError"
	noMethodError     ErrorClass = "NoMethodError"
	rangeError        ErrorClass = "RangeError"
	regexpError       ErrorClass = "RegexpError"
	systemStackError  ErrorClass = "SystemStackError"
	zeroDivisionError ErrorClass = "ZeroDivisionError"
)

func (c ErrorClass) parent() ErrorClass {
	switch c {
	case exception:
		return ""
	case StandardError, SyntaxError, loadError, systemStackError:
		return exception
	case noMethodError:
		return NameError
	case keyError:
		return indexError
	default:
		return StandardError
	}
}

// Error is a Ruby exception.
type Error struct {
	Class   ErrorClass
	Message string
	// Hint is a line of advice, or empty.
	Hint string
	At   Position
	// Cause is the host's error behind this one, or nil.
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s (%s)", e.At, e.Message, e.Class) }
func (e *Error) Unwrap() error { return e.Cause }

func (e *Error) isA(wanted ErrorClass) bool {
	class := e.Class
	for class != "" && class != wanted {
		class = class.parent()
	}
	return class != ""
}

// IsTypo reports whether the statement was not understood, as opposed to having failed.
func (e *Error) IsTypo() bool { return e.isA(NameError) || e.isA(SyntaxError) }

// Exit is the error with which a script asks to end the process.
type Exit struct{ Code int }

func (e Exit) Error() string { return fmt.Sprintf("exit %d", e.Code) }

// Raise throws an exception from a Function. Like every jump, it travels as a panic that Run recovers.
func Raise(class ErrorClass, format string, args ...any) {
	panic(&Error{Class: class, Message: fmt.Sprintf(format, args...)})
}

// As returns the value as a T, or raises a TypeError that says what was wanted.
func As[T any](v Value, wanted string) T {
	typed, ok := v.(T)
	if !ok {
		Raise(TypeError, "expected %s, not %.60s", wanted, Inspect(v))
	}
	return typed
}

// catch returns what body panicked with. Callers throw again after it returns, which keeps deep unwinding linear.
func catch(body func()) (thrown any) {
	defer func() { thrown = recover() }()
	body()
	return nil
}

// Suggest returns "Did you mean ...?" with the candidate nearest to a mistyped word, or nothing if none is near.
func Suggest(word string, candidates []string) string {
	const longestWord = 256
	if len(word) > longestWord {
		return ""
	}
	sorted := func(s string) string { return string(slices.Sorted(slices.Values([]byte(s)))) }
	lower := strings.ToLower(word)
	best, least := "", min(3, (len(word)+1)/3)+1
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		other := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(lower, other)
		if distance == 2 && sorted(lower) == sorted(other) {
			distance = 1 // swapped letters
		}
		if distance < least && candidate != word {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return "Did you mean " + best + "?"
}
