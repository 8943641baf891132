package ruby

import (
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// field is one directive of a pack template.
type field struct {
	code byte
	// size is the bytes of a number, and zero for text.
	size      int
	bigEndian bool
	// count is -1 for a star.
	count int
}

func fields(template string) (list []field) {
	for template = strings.Join(strings.Fields(template), ""); template != ""; {
		f := field{code: template[0], count: 1}
		at := strings.IndexByte("aAHCcSsnvLlIiNVgeQqGE", f.code)
		if at < 0 {
			Raise(ArgumentError, "the pack directive %c is not supported", f.code)
		}
		f.size = int("000112222444444448888"[at] - '0')
		f.bigEndian = strings.IndexByte("nNgG", f.code) >= 0 || strings.HasPrefix(template[1:], ">")
		counted := strings.TrimLeft(template[1:], "<>")
		template = strings.TrimLeft(counted, "*0123456789")
		if count := counted[:len(counted)-len(template)]; count == "*" {
			f.count = -1
		} else if count != "" {
			f.count, _ = strconv.Atoi(count) // a count that is too large comes back as the largest
			checkItems(f.count)
		}
		list = append(list, f)
	}
	return list
}

func (f field) isFloat() bool { return strings.IndexByte("geGE", f.code) >= 0 }

func (f field) encode(v Value) string {
	var bits uint64
	switch {
	case f.size == 0:
		return f.encodeText(As[*String](v, "a String").Text())
	case !f.isFloat():
		bits = new(big.Int).And(toBig(rounded(v, math.Trunc)), new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	case f.size == 4:
		bits = uint64(math.Float32bits(float32(ToFloat(v))))
	default:
		bits = math.Float64bits(ToFloat(v))
	}
	data := make([]byte, f.size)
	for i := range data {
		data[i] = byte(bits >> (8 * i))
	}
	if f.bigEndian {
		slices.Reverse(data)
	}
	return string(data)
}

func (f field) encodeText(text string) string {
	if f.count >= 0 {
		text = (text + repeat(map[byte]string{'a': "\x00", 'A': " ", 'H': "0"}[f.code], f.count))[:f.count]
	}
	if f.code != 'H' {
		return text
	}
	data, err := hex.DecodeString(text + "0"[:len(text)%2])
	if err != nil {
		Raise(ArgumentError, "%v", err)
	}
	return string(data)
}

func (f field) decode(data []byte) Value {
	if !f.bigEndian {
		slices.Reverse(data)
	}
	n := new(big.Int).SetBytes(data)
	switch unused := 64 - 8*f.size; {
	case f.isFloat() && f.size == 4:
		return float64(math.Float32frombits(uint32(n.Uint64())))
	case f.isFloat():
		return math.Float64frombits(n.Uint64())
	case strings.IndexByte("csliq", f.code) >= 0:
		return int64(n.Uint64()) << unused >> unused
	default:
		return integer(n)
	}
}

func (f field) decodeText(data string) (v Value, rest string) {
	size := len(data)
	if f.code == 'H' {
		digits := hex.EncodeToString([]byte(data))
		if f.count >= 0 {
			digits = digits[:min(f.count, len(digits))]
		}
		return NewString(digits), data[(len(digits)+1)/2:]
	}
	if f.count >= 0 {
		size = min(size, f.count)
	}
	if f.code == 'A' {
		return NewBinary(strings.TrimRight(data[:size], " \x00")), data[size:]
	}
	return NewBinary(data[:size]), data[size:]
}

func pack(items []Value, template string) *String {
	out := NewBinary("")
	for _, f := range fields(template) {
		count := f.count
		if f.size == 0 {
			count = 1
		} else if count < 0 {
			count = len(items)
		}
		if count > len(items) {
			Raise(ArgumentError, "too few items for pack")
		}
		for _, item := range items[:count] {
			out.add(f.encode(item))
		}
		items = items[count:]
	}
	return out
}

func unpack(data, template string) *Array {
	out := NewArray()
	for _, f := range fields(template) {
		if f.size == 0 {
			var text Value
			text, data = f.decodeText(data)
			out.push(text)
			continue
		}
		for i := 0; i < f.count || f.count < 0 && len(data) >= f.size; i++ {
			if len(data) < f.size {
				out.push(nil)
				continue
			}
			out.push(f.decode([]byte(data[:f.size])))
			data = data[f.size:]
		}
	}
	return out
}
