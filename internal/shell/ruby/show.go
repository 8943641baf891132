package ruby

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// ToS is Ruby's to_s.
func ToS(v Value) string {
	switch v := v.(type) {
	case nil:
		return ""
	case *String:
		return v.Text()
	case Symbol:
		return string(v)
	case *span:
		return ToS(v.first) + v.dots() + ToS(v.last)
	case *match:
		return ToS(v.group(0))
	case *pattern:
		return v.compiled.String()
	case *Error:
		return v.Message
	case *Object:
		if text, ok := v.Data.(fmt.Stringer); ok {
			return text.String()
		}
	}
	return Inspect(v)
}

// Inspect is Ruby's inspect.
func Inspect(v Value) string {
	var out String
	inspect(&out, v, 0)
	return out.Text()
}

func inspect(out *String, v Value, depth int) {
	checkNesting(depth)
	separator := ""
	switch v := v.(type) {
	case *Array:
		out.add("[")
		for _, item := range v.Items {
			out.add(separator)
			inspect(out, item, depth+1)
			separator = ", "
		}
		out.add("]")
	case *Hash:
		out.add("{")
		for key, item := range v.All() {
			out.add(separator)
			inspect(out, key, depth+1)
			out.add("=>")
			inspect(out, item, depth+1)
			separator = ", "
		}
		out.add("}")
	case *span:
		inspect(out, v.first, depth+1)
		if out.add(v.dots()); v.last != nil {
			inspect(out, v.last, depth+1)
		}
	default:
		out.add(inspectSimple(v))
	}
}

func inspectSimple(v Value) string {
	switch v := v.(type) {
	case nil:
		return "nil"
	case int64:
		return strconv.FormatInt(v, 10)
	case bool, *big.Int:
		return fmt.Sprint(v)
	case float64:
		return formatFloat(v)
	case *String:
		return quote(v)
	case Symbol:
		if v == "" || strings.ContainsAny(string(v), " :.,\"") {
			return ":" + quote(NewString(string(v)))
		}
		return ":" + string(v)
	case time.Time:
		return formatTime(v)
	case *pattern:
		return "/" + v.source + "/" + v.flags
	case *match:
		return "#<MatchData " + Inspect(v.group(0)) + ">"
	case *Error:
		return fmt.Sprintf("#<%s: %s>", v.Class, v.Message)
	case *Class:
		return v.Name
	case *Object:
		if own, ok := v.Data.(Inspector); ok {
			return own.Inspect()
		}
		return "#<" + v.Class.Name + ">"
	case *enumerator:
		return "#<Enumerator: " + v.method + ">"
	default:
		return "#<Proc>"
	}
}

func formatFloat(f float64) string {
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	style := byte('f')
	if size := math.Abs(f); size >= 1e16 || size < 1e-4 && size != 0 {
		style = 'e'
	}
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(f, style, -1, 64), "e")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if scientific {
		return digits + "e" + exponent
	}
	return digits
}

func quote(s *String) string {
	out := []byte{'"'}
	for text := s.Text(); text != ""; {
		r, size := utf8.DecodeRuneInString(text)
		switch escape := strings.IndexByte("\"\\\n\t\r\a\b\x1b\f\v", text[0]); {
		case escape >= 0:
			out = append(out, '\\', `"\ntrabefv`[escape])
		case r == '#' && len(text) > 1 && strings.IndexByte("{$@", text[1]) >= 0:
			out = append(out, `\#`...)
		case r == utf8.RuneError && size == 1, s.binary && (r < ' ' || r > '~'):
			out, size = fmt.Appendf(out, `\x%02X`, text[0]), 1
		case !unicode.IsGraphic(r) && r <= 0xFFFF:
			out = fmt.Appendf(out, `\u%04X`, r)
		default:
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(append(out, '"'))
}
