package ruby

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const whitespace = " \t\r\n\f\v"

func (c *Call) str() *String { return c.Self.(*String) }
func (c *Call) text() string { return c.str().Text() }

// textMethod makes a method from a function of the receiver's text.
func textMethod(f func(c *Call, text string) string) Function {
	return func(c *Call) Value { return c.str().like(f(c, c.text())) }
}

func (s *String) length() int {
	if s.binary {
		return len(s.Text())
	}
	return utf8.RuneCountInString(s.Text())
}

// offset returns the byte at which a character starts.
func (s *String) offset(character int) int {
	if s.binary {
		return character
	}
	for at := range s.Text() {
		if character--; character < 0 {
			return at
		}
	}
	return len(s.Text())
}

func (s *String) characters() []string {
	checkItems(s.length())
	if !s.binary {
		return strings.Split(s.Text(), "")
	}
	bytes := make([]string, s.length())
	for i := range bytes {
		bytes[i] = s.Text()[i : i+1]
	}
	return bytes
}

// listing makes a method that returns the pieces as an array, or gives them to its block.
func listing(pieces func(*String) *Array) Function {
	return func(c *Call) Value {
		if c.Block == nil {
			return pieces(c.str())
		}
		c.Send(pieces(c.str()), "each", nil, c.Block)
		return c.Self
	}
}

func withMutators(methods Methods) Methods {
	methods["upcase! downcase! capitalize! strip! lstrip! rstrip! chomp! chop! sub! gsub! tr! delete! squeeze!"] = inPlace(false)
	methods["reverse! succ! next!"] = inPlace(true)
	methods["replace"] = func(c *Call) Value { c.str().set(c.Text(0)); return c.Self }
	methods["prepend"] = func(c *Call) Value { c.str().set(c.Text(0) + c.text()); return c.Self }
	methods["clear"] = func(c *Call) Value { c.str().set(""); return c.Self }
	methods["insert"] = func(c *Call) Value {
		cut := c.str().offset(insertionPoint(c.Arg(0), c.str().length()))
		c.str().set(c.text()[:cut] + c.Text(1) + c.text()[cut:])
		return c.Self
	}
	methods["<< concat"] = func(c *Call) Value {
		switch code, isCode := c.Arg(0).(int64); {
		case !isCode:
			c.str().add(c.Text(0))
		case c.str().binary:
			c.str().add(string([]byte{byte(code)}))
		default:
			c.str().add(string(rune(code)))
		}
		return c.Self
	}
	methods["force_encoding"] = func(c *Call) Value {
		c.str().binary = oneOf(strings.ToUpper(c.Text(0)), "BINARY ASCII-8BIT")
		return c.Self
	}
	return methods
}

func stringStatics() Methods {
	return Methods{"new from_java_bytes": func(c *Call) Value { return NewString(ToS(c.Or(0, nil))) }}
}

func stringMethods() Methods {
	return Methods{
		"+": func(c *Call) Value {
			sum := c.str().like(c.text())
			sum.add(c.Text(0))
			sum.binary = sum.binary || c.Arg(0).(*String).binary
			return sum
		},
		"*": textMethod(func(c *Call, text string) string { return repeat(text, c.count(0)) }),
		"%": func(c *Call) Value {
			if array, ok := c.Arg(0).(*Array); ok {
				return NewString(sprintf(c.text(), array.Items))
			}
			return NewString(sprintf(c.text(), c.Rest(0)))
		},
		"to_s to_str":     identity,
		"dup clone +@":    textMethod(func(_ *Call, text string) string { return text }),
		"b":               func(c *Call) Value { return NewBinary(c.text()) },
		"size length":     func(c *Call) Value { return int64(c.str().length()) },
		"bytesize":        func(c *Call) Value { return int64(len(c.text())) },
		"empty?":          func(c *Call) Value { return c.text() == "" },
		"to_sym intern":   func(c *Call) Value { return Symbol(c.text()) },
		"to_i":            func(c *Call) Value { return leadingInteger(c.text(), radix(c.Or(0, int64(10)))) },
		"hex":             func(c *Call) Value { return leadingInteger(c.text(), 16) },
		"to_f":            func(c *Call) Value { return leadingFloat(c.text()) },
		"succ next":       textMethod(func(_ *Call, text string) string { return successor(text) }),
		"unpack":          func(c *Call) Value { return unpack(c.text(), c.Text(0)) },
		"unpack1":         func(c *Call) Value { return c.Send(unpack(c.text(), c.Text(0)), "first", nil, nil) },
		"casecmp":         func(c *Call) Value { return int64(strings.Compare(lower(c.text()), lower(c.Text(0)))) },
		"casecmp?":        func(c *Call) Value { return strings.EqualFold(c.text(), c.Text(0)) },
		"chars each_char": listing(func(s *String) *Array { return Strings(s.characters()) }),
		"lines each_line": listing(func(s *String) *Array { return Strings(slices.Collect(strings.Lines(s.Text()))) }),
		"bytes each_byte": listing(func(s *String) *Array { return unpack(s.Text(), "C*") }),
		"chr":             textMethod(func(c *Call, text string) string { return text[:min(c.str().offset(1), len(text))] }),
		"getbyte": func(c *Call) Value {
			if at, _, _, ok := section([]Value{c.Int(0)}, len(c.text())); ok {
				return int64(c.text()[at])
			}
			return nil
		},
		"upto": enumerating(func(c *Call) Value {
			c.Send(&span{first: c.Self, last: c.Arg(0)}, "each", nil, c.Block)
			return c.Self
		}),
		"ord": func(c *Call) Value {
			if c.text() == "" {
				Raise(ArgumentError, "empty string")
			}
			if r, size := utf8.DecodeRuneInString(c.text()); size > 1 && !c.str().binary {
				return int64(r)
			}
			return int64(c.text()[0])
		},
	}
}

func repeat(text string, count int) string {
	checkBytes(count, len(text))
	return strings.Repeat(text, count)
}

// recase changes letters and, unlike strings.Map, keeps bytes that are not UTF-8.
func recase(text string, change func(rune) rune) string {
	var out []byte
	for at, r := range text {
		if _, size := utf8.DecodeRuneInString(text[at:]); r == utf8.RuneError {
			out = append(out, text[at:at+size]...)
		} else {
			out = utf8.AppendRune(out, change(r))
		}
	}
	return string(out)
}

func otherCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

func lower(text string) string { return recase(text, unicode.ToLower) }

// justify pads the text to a width, with that share of the padding, in halves, on the left.
func justify(leftHalves int) Function {
	return textMethod(func(c *Call, text string) string {
		filler := NewString(c.TextOr(1, " "))
		if filler.Text() == "" {
			Raise(ArgumentError, "zero width padding")
		}
		padding := func(size int) string {
			return repeat(filler.Text(), size/filler.length()) + filler.Text()[:filler.offset(size%filler.length())]
		}
		missing := int(min(max(0, c.Int(0)), maxStringBytes+1)) - c.str().length()
		left := max(0, missing) * leftHalves / 2
		return padding(left) + text + padding(max(0, missing)-left)
	})
}

func stringLayoutMethods() Methods {
	return Methods{
		"upcase":   textMethod(func(_ *Call, text string) string { return recase(text, unicode.ToUpper) }),
		"downcase": textMethod(func(_ *Call, text string) string { return lower(text) }),
		"swapcase": textMethod(func(_ *Call, text string) string { return recase(text, otherCase) }),
		"capitalize": textMethod(func(c *Call, text string) string {
			second := min(c.str().offset(1), len(text))
			return recase(text[:second], unicode.ToUpper) + lower(text[second:])
		}),
		"strip": textMethod(func(_ *Call, text string) string {
			return strings.TrimRight(strings.TrimLeft(text, whitespace), whitespace+"\x00")
		}),
		"lstrip": textMethod(func(_ *Call, text string) string { return strings.TrimLeft(text, whitespace) }),
		"rstrip": textMethod(func(_ *Call, text string) string { return strings.TrimRight(text, whitespace+"\x00") }),
		"chomp": textMethod(func(c *Call, text string) string {
			if c.Has(0) {
				return strings.TrimSuffix(text, c.Text(0))
			}
			return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
		}),
		"chop":          textMethod(func(c *Call, text string) string { return text[:c.str().offset(max(0, c.str().length()-1))] }),
		"delete_prefix": textMethod(func(c *Call, text string) string { return strings.TrimPrefix(text, c.Text(0)) }),
		"delete_suffix": textMethod(func(c *Call, text string) string { return strings.TrimSuffix(text, c.Text(0)) }),
		"ljust":         justify(0), "center": justify(1), "rjust": justify(2),
		"reverse": textMethod(func(c *Call, _ string) string {
			characters := c.str().characters()
			slices.Reverse(characters)
			return strings.Join(characters, "")
		}),
		"squeeze": textMethod(func(c *Call, _ string) string {
			repeated := func(a, b string) bool { return a == b && (!c.Has(0) || strings.Contains(c.Text(0), a)) }
			c.Has(0)
			return strings.Join(slices.CompactFunc(c.str().characters(), repeated), "")
		}),
		"tr":     textMethod(func(c *Call, _ string) string { return translate(c.str(), c.Text(0), c.Text(1)) }),
		"delete": textMethod(func(c *Call, _ string) string { return translate(c.str(), c.Text(0), "") }),
		"count": func(c *Call) Value {
			return int64(c.str().length() - c.str().like(translate(c.str(), c.Text(0), "")).length())
		},
	}
}

// characterSet spells out the ranges in a set such as "a-z_".
func characterSet(spec string) (set []string) {
	characters := strings.Split(spec, "")
	for i := 0; i < len(characters); i++ {
		if i+2 >= len(characters) || characters[i+1] != "-" {
			set = append(set, characters[i])
			continue
		}
		first, _ := utf8.DecodeRuneInString(characters[i])
		last, _ := utf8.DecodeRuneInString(characters[i+2])
		for r := first; r <= last; r++ {
			set = append(set, string(r))
		}
		checkItems(len(set))
		i += 2
	}
	return set
}

// translate is tr. With nothing to translate to, it deletes.
func translate(s *String, from, to string) string {
	negated := len(from) > 1 && from[0] == '^'
	if negated {
		from = from[1:]
	}
	sources, replacements := characterSet(from), characterSet(to)
	if to == "" {
		replacements = []string{""}
	}
	characters, last := s.characters(), len(replacements)-1
	for i, character := range characters {
		if at := slices.Index(sources, character); negated && at < 0 {
			characters[i] = replacements[last]
		} else if !negated && at >= 0 {
			characters[i] = replacements[min(at, last)]
		}
	}
	return strings.Join(characters, "")
}

// successor counts up the rightmost letters and digits, as an odometer does.
func successor(text string) string {
	b, carryAt, carry := []byte(text), -1, byte(0)
	for i := len(b) - 1; i >= 0; i-- {
		wraps := strings.IndexByte("9zZ", b[i])
		switch {
		case wraps >= 0:
			b[i], carryAt, carry = "0aA"[wraps], i, "1aA"[wraps]
		case isWordByte(b[i]) && b[i] != '_':
			if carryAt > i+1 && isDigit(b[i]) != (carry == '1') {
				return string(slices.Insert(b, carryAt, carry))
			}
			b[i]++
			return string(b)
		}
	}
	if carryAt >= 0 {
		return string(slices.Insert(b, carryAt, carry))
	}
	if len(b) > 0 {
		b[len(b)-1]++
	}
	return string(b)
}

func leadingInteger(text string, base int) Value {
	text = lower(strings.TrimLeft(text, whitespace))
	unsigned := strings.TrimLeft(text, "+-")
	signs := text[:len(text)-len(unsigned)]
	if base == 16 {
		unsigned = strings.TrimPrefix(unsigned, "0x")
	}
	digits := unsigned[:len(unsigned)-len(strings.TrimLeft(unsigned, "_0123456789abcdefghijklmnopqrstuvwxyz"[:base+1]))]
	checkBits(int64(len(digits)))
	n, ok := new(big.Int).SetString(signs+strings.ReplaceAll(digits, "_", ""), base)
	if !ok || digits[0] == '_' {
		return int64(0)
	}
	return integer(n)
}

func leadingFloat(text string) float64 {
	const longest = 400
	text = strings.TrimLeft(text, whitespace)
	for size := min(longest, len(text)-len(strings.TrimLeft(text, "+-.eE0123456789"))); size > 0; size-- {
		if f, err := strconv.ParseFloat(text[:size], 64); err == nil {
			return f
		}
	}
	return 0
}
