package java

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/minkedb/minke/internal/cell"
	"github.com/minkedb/minke/internal/shell/ruby"
)

// byteArray is a byte[]. As in JRuby, its to_s is the bytes themselves.
type byteArray []byte

func (b byteArray) String() string { return string(b) }

func (b byteArray) Inspect() string {
	return "byte" + ruby.Inspect(b.signed())
}

func (b byteArray) signed() *ruby.Array {
	numbers := ruby.NewArray()
	for _, n := range b {
		numbers.Items = append(numbers.Items, int64(int8(n)))
	}
	return numbers
}

func byteArrayClass() *ruby.Class {
	return ruby.NewClass("Java::byte[]", ruby.Methods{
		"length size": func(c *ruby.Call) ruby.Value { return int64(len(self[byteArray](c))) },
		"to_a":        func(c *ruby.Call) ruby.Value { return self[byteArray](c).signed() },
		"to_s":        func(c *ruby.Call) ruby.Value { return ruby.NewBinary(string(self[byteArray](c))) },
	}, nil)
}

func (r *runtime) bytes(data []byte) ruby.Value {
	return &ruby.Object{Class: r.byteArray, Data: byteArray(data)}
}

// Bytes returns the contents of a string or a byte[], and raises a TypeError for anything else.
func Bytes(v ruby.Value) []byte {
	if data, ok := dataOf[byteArray](v); ok {
		return data
	}
	return []byte(ruby.As[*ruby.String](v, "a String").Text())
}

// narrow is a Java int, short or float, which Bytes.toBytes writes in fewer than eight bytes.
type narrow struct{ number any }

func (n narrow) String() string { return fmt.Sprint(n.number) }

// boxed converts a number to the Java type with that name.
func (r *runtime) boxed(kind string, v ruby.Value) ruby.Value {
	var number any
	switch strings.ToLower(kind) {
	case "int", "integer":
		kind, number = "Integer", int32(ranged(v, math.MaxInt32))
	case "short":
		kind, number = "Short", int16(ranged(v, math.MaxInt16))
	case "float":
		kind, number = "Float", float32(ruby.ToFloat(v))
	case "double":
		return ruby.ToFloat(v)
	case "long":
		return ruby.ToInt(v)
	default:
		return v
	}
	return &ruby.Object{Class: r.class("java.lang." + kind), Data: narrow{number}}
}

func ranged(v ruby.Value, most int64) int64 {
	n := ruby.ToInt(v)
	if n > most || n < -most-1 {
		ruby.Raise(ruby.ArgumentError, "%d is beyond %d", n, most)
	}
	return n
}

// toJava matters only for numbers and byte arrays: every other value is taken as it is.
func (r *runtime) toJava(c *ruby.Call) ruby.Value {
	kind := shortName(ruby.ToS(c.Or(0, nil)))
	array, isArray := c.Self.(*ruby.Array)
	switch {
	case !isArray:
		return r.boxed(kind, c.Self)
	case kind == "byte":
		return r.bytes([]byte(ruby.ToS(c.Send(array, "pack", []ruby.Value{ruby.NewString("c*")}, nil))))
	default:
		return array
	}
}

func encode(v ruby.Value) []byte {
	if n, ok := dataOf[narrow](v); ok {
		v = n.number
	}
	if v == true {
		return []byte{0xFF}
	}
	switch v.(type) {
	case bool, int16, int32, int64, float32, float64:
		data, _ := binary.Append(nil, binary.BigEndian, v) // These all have a fixed size.
		return data
	default:
		return Bytes(v)
	}
}

// Decoder reads bytes as one of Bytes' methods does.
type Decoder func(data []byte) ruby.Value

func fixed[T any](convert func(T) ruby.Value) Decoder {
	return func(data []byte) ruby.Value {
		var n T
		if _, err := binary.Decode(data, binary.BigEndian, &n); err != nil {
			ruby.Raise(ruby.ArgumentError, "the value %s has %d bytes, and this formatter needs %d", cell.Printable(data), len(data), binary.Size(n))
		}
		return convert(n)
	}
}

// Decoders returns the methods of Bytes that can be a FORMATTER, by name.
func Decoders() map[string]Decoder {
	return map[string]Decoder{
		"toStringBinary": func(data []byte) ruby.Value { return ruby.NewString(cell.Printable(data)) },
		"toString":       func(data []byte) ruby.Value { return ruby.NewString(string([]rune(string(data)))) },
		"toHex":          func(data []byte) ruby.Value { return ruby.NewString(hex.EncodeToString(data)) },
		"len":            func(data []byte) ruby.Value { return int64(len(data)) },
		"toLong":         fixed(func(n int64) ruby.Value { return n }),
		"toInt":          fixed(func(n int32) ruby.Value { return int64(n) }),
		"toShort":        fixed(func(n int16) ruby.Value { return int64(n) }),
		"toDouble":       fixed(func(n float64) ruby.Value { return n }),
		"toFloat":        fixed(func(n float32) ruby.Value { return float64(n) }),
		"toBigDecimal":   decodeDecimal,
		"toBoolean": func(data []byte) ruby.Value {
			if len(data) != 1 {
				ruby.Raise(ruby.ArgumentError, "Array has wrong size: %d", len(data))
			}
			return data[0] != 0
		},
	}
}

// decodeDecimal reads a scale of four bytes, then the digits as a signed number.
func decodeDecimal(data []byte) ruby.Value {
	const mostPlaces = 1000
	if len(data) < 5 {
		return nil
	}
	scale, n := int(int32(binary.BigEndian.Uint32(data))), new(big.Int).SetBytes(data[4:])
	if data[4] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data[4:]))))
	}
	if scale < 0 || scale > mostPlaces {
		return ruby.NewString(fmt.Sprintf("%dE%+d", n, -scale))
	}
	return ruby.NewString(new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale))
}

func (r *runtime) bytesFunctions() ruby.Methods {
	functions := ruby.Methods{
		"toBytes":       func(c *ruby.Call) ruby.Value { return r.bytes(encode(c.Arg(0))) },
		"toBytesBinary": func(c *ruby.Call) ruby.Value { return r.bytes(cell.FromPrintable(c.Text(0))) },
		"equals":        func(c *ruby.Call) ruby.Value { return string(Bytes(c.Arg(0))) == string(Bytes(c.Arg(1))) },
		"add": func(c *ruby.Call) ruby.Value {
			var all []byte
			for _, part := range c.Rest(0) {
				all = append(all, Bytes(part)...)
			}
			return r.bytes(all)
		},
		"fromHex": func(c *ruby.Call) ruby.Value {
			data, err := hex.DecodeString(c.Text(0))
			if err != nil {
				ruby.Raise(ruby.ArgumentError, "%v", err)
			}
			return r.bytes(data)
		},
	}
	for name, decode := range Decoders() {
		functions[name] = func(c *ruby.Call) ruby.Value { return decode(Bytes(c.Arg(0))) }
	}
	return functions
}
