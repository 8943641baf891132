package filter

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb/filterpb"
)

// Comparator sets a client's operand against stored bytes. One goroutine uses it at a time.
type Comparator struct {
	// Operand is the client's value. An empty one makes a condition ask for an absent or empty cell.
	Operand []byte
	// Compare returns a number below, at or above zero as the operand is less than, equal to or greater
	// than the stored bytes. Comparators that only match return 0 or 1. Every failure is op.DoNotRetry.
	Compare func(stored []byte) (int, error)
}

// NewComparator builds the comparator that a client sent. It keeps no bytes of spec. Every failure is op.DoNotRetry.
func NewComparator(spec op.Comparator) (Comparator, error) {
	built, err := new(decoder).comparator(string(spec.Name), spec.Message)
	if err != nil {
		return Comparator{}, op.Errorf(op.DoNotRetry, "%w", err)
	}
	return built, nil
}

// Holds reports whether "a OPERATOR b" is true, given the order of a to b. NoOp never holds.
// A check-and-mutate takes its operand as a, and a filter the stored bytes.
func Holds(operator op.Compare, order int) bool {
	switch operator {
	case op.Less:
		return order < 0
	case op.LessOrEqual:
		return order <= 0
	case op.Equal:
		return order == 0
	case op.NotEqual:
		return order != 0
	case op.GreaterOrEqual:
		return order >= 0
	case op.Greater:
		return order > 0
	default:
		return false
	}
}

func (d *decoder) comparator(name string, message []byte) (Comparator, error) {
	class, ours := strings.CutPrefix(name, javaPackage)
	known := comparatorClass(class)
	if !ours || known == nil {
		return Comparator{}, unknownClass("comparator", name)
	}
	built, err := known(d, message)
	return built, inClass(class, err)
}

// comparatorClass returns the maker of one of HBase's comparators, or nil.
func comparatorClass(class string) maker[Comparator] {
	switch class {
	case "BinaryComparator":
		return from(newBinary)
	case "BinaryPrefixComparator":
		return from(newBinaryPrefix)
	case "BinaryComponentComparator":
		return from(newBinaryComponent)
	case "LongComparator":
		return from(newLong)
	case "BigDecimalComparator":
		return from(newBigDecimal)
	case "BitComparator":
		return from(newBit)
	case "NullComparator":
		return from(newNull)
	case "SubstringComparator":
		return from(newSubstring)
	case "RegexStringComparator":
		return from(newRegex)
	}
	return nil
}

func newBinary(_ *decoder, m *filterpb.OperandComparator) (Comparator, error) {
	operand := m.Operand.Value
	return Comparator{operand, func(stored []byte) (int, error) { return bytes.Compare(operand, stored), nil }}, nil
}

func newBinaryPrefix(_ *decoder, m *filterpb.OperandComparator) (Comparator, error) {
	return component(m.Operand.Value, 0), nil
}

func newBinaryComponent(_ *decoder, m *filterpb.BinaryComponentComparator) (Comparator, error) {
	if int32(m.GetOffset()) < 0 {
		return Comparator{}, errNegative
	}
	return component(m.Value, int(m.GetOffset())), nil
}

// component compares with as many stored bytes as the operand has, or as there are, from offset on.
func component(operand []byte, offset int) Comparator {
	return Comparator{operand, func(stored []byte) (int, error) {
		stored = stored[min(offset, len(stored)):]
		return bytes.Compare(operand, stored[:min(len(operand), len(stored))]), nil
	}}
}

func newLong(_ *decoder, m *filterpb.OperandComparator) (Comparator, error) {
	if len(m.Operand.Value) < 8 {
		return Comparator{}, errors.New("its operand must have 8 bytes")
	}
	operand := m.Operand.Value[:8]
	number := int64(binary.BigEndian.Uint64(operand))
	return Comparator{operand, func(stored []byte) (int, error) {
		if len(stored) != 8 {
			return 0, op.Errorf(op.DoNotRetry, "LongComparator needs 8 bytes, and met a value of %d", len(stored))
		}
		return cmp.Compare(number, int64(binary.BigEndian.Uint64(stored))), nil
	}}, nil
}

// newBit matches bytes of the operand's length that leave any bit set when combined with it.
func newBit(_ *decoder, m *filterpb.BitComparator) (Comparator, error) {
	var combine func(a, b byte) byte
	switch m.GetBitwise() {
	case filterpb.BitComparator_AND:
		combine = func(a, b byte) byte { return a & b }
	case filterpb.BitComparator_OR:
		combine = func(a, b byte) byte { return a | b }
	case filterpb.BitComparator_XOR:
		combine = func(a, b byte) byte { return a ^ b }
	default:
		return Comparator{}, fmt.Errorf("there is no bitwise operator %d", m.GetBitwise())
	}
	operand := m.Operand.Value
	return Comparator{operand, func(stored []byte) (int, error) {
		for i := 0; len(stored) == len(operand) && i < len(stored); i++ {
			if combine(operand[i], stored[i]) != 0 {
				return 0, nil
			}
		}
		return 1, nil
	}}, nil
}

// newNull matches nothing: a stored value may be empty, but is never null.
func newNull(*decoder, *filterpb.Empty) (Comparator, error) {
	return Comparator{nil, func([]byte) (int, error) { return 1, nil }}, nil
}

// comparison is an operator and a comparator, as a filter applies them.
type comparison struct {
	operator op.Compare
	compare  func([]byte) (int, error)
	failure  *error
}

func (d *decoder) comparison(operator filterpb.Operator, comparator *filterpb.Named) (comparison, error) {
	if operator < filterpb.Operator_LESS || operator > filterpb.Operator_NO_OP {
		return comparison{}, fmt.Errorf("there is no compare operator %d", operator)
	}
	test := comparison{operator: op.Compare(operator), failure: d.failure}
	if comparator == nil {
		if test.operator != op.NoOp {
			return test, errors.New("it has no comparator")
		}
		return test, nil
	}
	built, err := d.comparator(comparator.GetName(), comparator.Message)
	test.compare = built.Compare
	return test, err
}

// passes reports whether "stored OPERATOR operand" holds. After a failure nothing does, so that a slow
// regular expression runs out of time only once.
func (c *comparison) passes(stored []byte) bool {
	if c.operator == op.NoOp || *c.failure != nil {
		return false
	}
	order, err := c.compare(stored)
	if err != nil {
		*c.failure = err
		return false
	}
	return Holds(c.operator, -order)
}
