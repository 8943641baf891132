package ruby

import (
	"math"
	"math/big"
)

// integer returns n in the smaller form if it fits.
func integer(n *big.Int) Value {
	if n.IsInt64() {
		return n.Int64()
	}
	checkBits(int64(n.BitLen()))
	return n
}

func checkBits(bits int64) {
	if bits > maxIntegerBits {
		Raise(rangeError, "an integer holds at most %d bits", maxIntegerBits)
	}
}

func isInteger(v Value) bool {
	switch v.(type) {
	case int64, *big.Int:
		return true
	default:
		return false
	}
}

func toBig(v Value) *big.Int {
	if n, ok := v.(int64); ok {
		return big.NewInt(n)
	}
	return As[*big.Int](v, "an Integer")
}

// ToInt returns a number without its fraction. It raises an error for anything else, and beyond 64 bits.
func ToInt(v Value) int64 {
	if _, ok := v.(float64); ok {
		v = rounded(v, math.Trunc)
	}
	if _, ok := v.(*big.Int); ok {
		Raise(rangeError, "%.40s does not fit in 64 bits", Inspect(v))
	}
	return As[int64](v, "a number")
}

// ToFloat returns any number as a float, and raises an error for anything else.
func ToFloat(v Value) float64 {
	switch n := v.(type) {
	case int64:
		return float64(n)
	case *big.Int:
		f, _ := n.Float64()
		return f
	default:
		return As[float64](v, "a number")
	}
}

// rounded returns a number as an integer.
func rounded(v Value, round func(float64) float64) Value {
	if isInteger(v) {
		return v
	}
	f := ToFloat(v)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		Raise(rangeError, "%s is not an integer", formatFloat(f))
	}
	n, _ := big.NewFloat(round(f)).Int(nil)
	return integer(n)
}

func radix(v Value) int {
	base := ToInt(v)
	if base < 2 || base > 36 {
		Raise(ArgumentError, "invalid radix %d", base)
	}
	return int(base)
}

type bigOperation func(z, x, y *big.Int) *big.Int

func arithmetic(exact bigOperation, inexact func(x, y float64) float64) func(a, b Value) Value {
	return func(a, b Value) Value {
		if isInteger(a) && isInteger(b) {
			return integer(exact(new(big.Int), toBig(a), toBig(b)))
		}
		return inexact(ToFloat(a), ToFloat(b))
	}
}

func plus(a, b Value) Value {
	return arithmetic((*big.Int).Add, func(x, y float64) float64 { return x + y })(a, b)
}

func minus(a, b Value) Value {
	return arithmetic((*big.Int).Sub, func(x, y float64) float64 { return x - y })(a, b)
}

func times(a, b Value) Value {
	return arithmetic((*big.Int).Mul, func(x, y float64) float64 { return x * y })(a, b)
}

func quotient(a, b Value) Value {
	return arithmetic(floorDivide, func(x, y float64) float64 { return x / y })(a, b)
}

func modulo(a, b Value) Value {
	return arithmetic(
		func(z, x, y *big.Int) *big.Int { return z.Sub(x, z.Mul(floorDivide(z, x, y), y)) },
		func(x, y float64) float64 {
			rest := math.Mod(x, y)
			if rest != 0 && rest < 0 != (y < 0) {
				rest += y
			}
			return rest
		})(a, b)
}

// floorDivide rounds towards minus infinity, where Go rounds towards zero.
func floorDivide(z, x, y *big.Int) *big.Int {
	if y.Sign() == 0 {
		Raise(zeroDivisionError, "divided by 0")
	}
	if _, rest := z.QuoRem(x, y, new(big.Int)); rest.Sign()*y.Sign() < 0 {
		z.Sub(z, big.NewInt(1))
	}
	return z
}

func power(a, b Value) Value {
	if !isInteger(a) || !isInteger(b) || sign(b) < 0 {
		return math.Pow(ToFloat(a), ToFloat(b))
	}
	checkBits(int64(toBig(a).BitLen()-1) * min(ToInt(b), maxIntegerBits+1))
	return integer(new(big.Int).Exp(toBig(a), toBig(b), nil))
}

func shift(v Value, left int64) Value {
	if checkBits(left); left < 0 {
		return integer(new(big.Int).Rsh(toBig(v), uint(-left)))
	}
	return integer(new(big.Int).Lsh(toBig(v), uint(left)))
}

func sign(v Value) int { return mustCompare(v, int64(0)) }

func binaryMethod(f func(a, b Value) Value) Function {
	return func(c *Call) Value { return f(c.Self, c.Arg(0)) }
}

func rounding(round func(float64) float64) Function {
	return func(c *Call) Value {
		switch digits := ToInt(c.Or(0, int64(0))); {
		case digits < 0:
			unit := power(int64(10), -digits)
			return times(rounded(ToFloat(c.Self)/ToFloat(unit), round), unit)
		case digits == 0 || isInteger(c.Self):
			return rounded(c.Self, round)
		default:
			scale := math.Pow(10, float64(min(digits, 17)))
			return round(ToFloat(c.Self)*scale) / scale
		}
	}
}

func numericMethods() Methods {
	return Methods{
		"+": binaryMethod(plus), "-": binaryMethod(minus), "*": binaryMethod(times), "/": binaryMethod(quotient),
		"% modulo": binaryMethod(modulo), "** pow": binaryMethod(power),
		"-@":  func(c *Call) Value { return times(c.Self, int64(-1)) },
		"+@":  identity,
		"div": func(c *Call) Value { return rounded(quotient(c.Self, c.Arg(0)), math.Floor) },
		"divmod": func(c *Call) Value {
			return NewArray(rounded(quotient(c.Self, c.Arg(0)), math.Floor), modulo(c.Self, c.Arg(0)))
		},
		"fdiv":                 func(c *Call) Value { return ToFloat(c.Self) / ToFloat(c.Arg(0)) },
		"abs":                  func(c *Call) Value { return times(c.Self, int64(sign(c.Self))) },
		"zero?":                func(c *Call) Value { return sign(c.Self) == 0 },
		"positive?":            func(c *Call) Value { return sign(c.Self) > 0 },
		"negative?":            func(c *Call) Value { return sign(c.Self) < 0 },
		"nan?":                 func(c *Call) Value { return math.IsNaN(ToFloat(c.Self)) },
		"to_f":                 func(c *Call) Value { return ToFloat(c.Self) },
		"to_i to_int truncate": rounding(math.Trunc),
		"round":                rounding(math.Round),
		"floor":                rounding(math.Floor),
		"ceil":                 rounding(math.Ceil),
		"step":                 enumerating(func(c *Call) Value { return c.stepThrough(&span{first: c.Self, last: c.Arg(0)}, c.Or(1, int64(1))) }),
	}
}

func bitwise(f bigOperation) Function {
	return func(c *Call) Value { return integer(f(new(big.Int), toBig(c.Self), toBig(c.Arg(0)))) }
}

func integerMethods() Methods {
	return Methods{
		"&": bitwise((*big.Int).And), "|": bitwise((*big.Int).Or), "^": bitwise((*big.Int).Xor),
		"gcd":       bitwise(func(z, x, y *big.Int) *big.Int { return z.GCD(nil, nil, x, y) }),
		"~@":        func(c *Call) Value { return minus(int64(-1), c.Self) },
		"<<":        func(c *Call) Value { return shift(c.Self, c.Int(0)) },
		">>":        func(c *Call) Value { return shift(c.Self, -c.Int(0)) },
		"even?":     func(c *Call) Value { return toBig(c.Self).Bit(0) == 0 },
		"odd?":      func(c *Call) Value { return toBig(c.Self).Bit(0) == 1 },
		"succ next": func(c *Call) Value { return plus(c.Self, int64(1)) },
		"pred":      func(c *Call) Value { return minus(c.Self, int64(1)) },
		"ord":       identity,
		"to_s":      func(c *Call) Value { return NewString(toBig(c.Self).Text(radix(c.Or(0, int64(10))))) },
		"chr": func(c *Call) Value {
			n := ToInt(c.Self)
			if c.Has(0) {
				return NewString(string(rune(n)))
			}
			if n < 0 || n > 255 {
				Raise(rangeError, "%d out of char range", n)
			}
			return NewBinary(string([]byte{byte(n)}))
		},
		"times":  enumerating(func(c *Call) Value { return c.stepThrough(&span{int64(0), c.Self, true}, int64(1)) }),
		"upto":   enumerating(func(c *Call) Value { return c.stepThrough(&span{first: c.Self, last: c.Arg(0)}, int64(1)) }),
		"downto": enumerating(func(c *Call) Value { return c.stepThrough(&span{first: c.Self, last: c.Arg(0)}, int64(-1)) }),
	}
}
