package ruby

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"
)

func equal(a, b Value, depth int) bool {
	checkNesting(depth)
	switch a := a.(type) {
	case *Array:
		other, ok := b.(*Array)
		return ok && (a == other || slices.EqualFunc(a.Items, other.Items, func(x, y Value) bool { return equal(x, y, depth+1) }))
	case *Hash:
		other, ok := b.(*Hash)
		if !ok || a.Len() != other.Len() {
			return false
		}
		for key, v := range a.All() {
			if w, found := other.Get(key); !found || !equal(v, w, depth+1) {
				return false
			}
		}
		return true
	case *span:
		other, ok := b.(*span)
		return ok && a.exclusive == other.exclusive && equal(a.first, other.first, depth+1) && equal(a.last, other.last, depth+1)
	}
	if order, ok := compare(a, b, depth); ok {
		return order == 0
	}
	return a == b
}

// compare is Ruby's <=>. It reports false for values that have no order.
func compare(a, b Value, depth int) (order int, ok bool) {
	switch a := a.(type) {
	case int64, *big.Int, float64:
		return compareNumbers(a, b)
	case *String:
		if b, ok := b.(*String); ok {
			return strings.Compare(a.Text(), b.Text()), true
		}
	case Symbol:
		b, ok := b.(Symbol)
		return cmp.Compare(a, b), ok
	case time.Time:
		b, ok := b.(time.Time)
		return a.Compare(b), ok
	case *Array:
		if b, ok := b.(*Array); ok {
			return compareArrays(a.Items, b.Items, depth+1)
		}
	}
	return 0, false
}

func compareNumbers(a, b Value) (order int, ok bool) {
	x, small := a.(int64)
	if y, both := b.(int64); small && both {
		return cmp.Compare(x, y), true
	}
	if isInteger(a) && isInteger(b) {
		return toBig(a).Cmp(toBig(b)), true
	}
	if _, isFloat := b.(float64); !isFloat && !isInteger(b) {
		return 0, false
	}
	return cmp.Compare(ToFloat(a), ToFloat(b)), !math.IsNaN(ToFloat(a)) && !math.IsNaN(ToFloat(b))
}

func compareArrays(a, b []Value, depth int) (order int, ok bool) {
	checkNesting(depth)
	for i := range min(len(a), len(b)) {
		if order, ok := compare(a[i], b[i], depth); order != 0 || !ok {
			return order, ok
		}
	}
	return cmp.Compare(len(a), len(b)), true
}

func mustCompare(a, b Value) int {
	order, ok := compare(a, b, 0)
	if !ok {
		Raise(ArgumentError, "comparison of %.40s with %.40s failed", Inspect(a), Inspect(b))
	}
	return order
}

func comparableMethods() Methods {
	return Methods{
		"<":  func(c *Call) Value { return mustCompare(c.Self, c.Arg(0)) < 0 },
		"<=": func(c *Call) Value { return mustCompare(c.Self, c.Arg(0)) <= 0 },
		">":  func(c *Call) Value { return mustCompare(c.Self, c.Arg(0)) > 0 },
		">=": func(c *Call) Value { return mustCompare(c.Self, c.Arg(0)) >= 0 },
		"between?": func(c *Call) Value {
			return (&span{first: c.Arg(0), last: c.Arg(1)}).covers(c.Self)
		},
		"clamp": func(c *Call) Value {
			three := []Value{c.Arg(0), c.Self, c.Arg(1)}
			slices.SortStableFunc(three, mustCompare)
			return three[1]
		},
	}
}
