package ruby

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const maxFieldWidth = 1_000_000

// formatter works through a format and its arguments.
type formatter struct {
	format string
	args   []Value
	next   int
}

func sprintf(format string, args []Value) string {
	var out String
	f := &formatter{format: format, args: args}
	for {
		before, after, found := strings.Cut(f.format, "%")
		if out.add(before); !found {
			return out.Text()
		}
		f.format = after
		out.add(f.directive())
	}
}

func (f *formatter) arg() Value {
	if f.next++; f.next > len(f.args) {
		Raise(ArgumentError, "too few arguments for the format")
	}
	return f.args[f.next-1]
}

// named returns the value for %<name> or %{name}.
func (f *formatter) named(closer string) Value {
	var name string
	name, f.format, _ = strings.Cut(f.format, closer)
	v, ok := As[*Hash](packed(f.args), "a Hash").Get(Symbol(name))
	if !ok {
		Raise(keyError, "key<%s> not found", name)
	}
	return v
}

// directive formats what follows a percent sign. Its flags, width and precision mean the same to Go.
func (f *formatter) directive() string {
	spec, value := "%", f.arg
	for f.format != "" {
		c := f.format[0]
		f.format = f.format[1:]
		switch {
		case c == '%':
			return "%"
		case strings.IndexByte("-+0 #.123456789", c) >= 0:
			spec += string(c)
		case c == '*':
			spec += strconv.FormatInt(ToInt(f.arg()), 10)
		case c == '<':
			v := f.named(">")
			value = func() Value { return v }
		case c == '{':
			return formatOne(spec, 's', f.named("}"))
		default:
			return formatOne(spec, c, value())
		}
	}
	Raise(ArgumentError, "incomplete format specifier; use %%%% for a percent sign")
	return ""
}

func formatOne(spec string, verb byte, v Value) string {
	for number := range strings.SplitSeq(strings.TrimLeft(spec, "%-+ #0"), ".") {
		if n, err := strconv.Atoi("0" + number); err != nil || n >= maxFieldWidth {
			Raise(ArgumentError, "malformed format string %.20s%c", spec, verb)
		}
	}
	s, isString := v.(*String)
	switch verb {
	case 's':
		flags := len(spec) - len(strings.TrimLeft(spec, "%-0"))
		return fmt.Sprintf(strings.ReplaceAll(spec[:flags], "0", "")+spec[flags:]+"s", ToS(v))
	case 'p':
		return fmt.Sprintf(spec+"s", Inspect(v))
	case 'c':
		if isString {
			return fmt.Sprintf(spec+".1s", s.Text())
		}
		return fmt.Sprintf(spec+"c", ToInt(v))
	case 'i', 'u':
		return formatOne(spec, 'd', v)
	case 'd', 'x', 'X', 'o', 'b':
		if isString {
			v = strictInteger(s, 0)
		}
		return fmt.Sprintf(spec+string(verb), toBig(rounded(v, math.Floor)))
	case 'f', 'e', 'E', 'g', 'G':
		if isString {
			v = strictFloat(s)
		}
		if !strings.Contains(spec, ".") {
			spec += ".6"
		}
		return fmt.Sprintf(spec+string(verb), ToFloat(v))
	}
	Raise(ArgumentError, "malformed format string %.20s%c", spec, verb)
	return ""
}
