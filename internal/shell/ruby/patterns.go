package ruby

import (
	"regexp"
	"slices"
	"strings"
)

// pattern is a Regexp. It runs in linear time, so look-around and back-references are refused.
type pattern struct {
	source, flags string
	compiled      *regexp.Regexp
}

func newPattern(source, flags string) *pattern {
	if strings.Contains(flags, "x") {
		Raise(regexpError, "the x option of regular expressions is not supported")
	}
	options := "m" // Ruby's ^ and $ always see lines, and its m is Go's s
	if strings.Contains(flags, "i") {
		options += "i"
	}
	if strings.Contains(flags, "m") {
		options += "s"
	}
	translated := strings.NewReplacer(`\\`, `\\`, `\h`, `[[:xdigit:]]`, `\Z`, `(?:\n?\z)`).Replace(source)
	compiled, err := regexp.Compile("(?" + options + ":" + translated + ")")
	if err != nil {
		Raise(regexpError, "%v (look-around and back-references are not supported)", err)
	}
	return &pattern{source, flags, compiled}
}

// toPattern takes a string for itself.
func toPattern(v Value) *pattern {
	if s, ok := v.(*String); ok {
		return newPattern(regexp.QuoteMeta(s.Text()), "")
	}
	return As[*pattern](v, "a String or a Regexp")
}

// match is a MatchData.
type match struct {
	pattern *pattern
	text    string
	bounds  []int
}

func (m *match) group(n int) Value {
	if n < 0 || n >= len(m.bounds)/2 || m.bounds[2*n] < 0 {
		return nil
	}
	return NewString(m.text[m.bounds[2*n]:m.bounds[2*n+1]])
}

func (m *match) lookUp(which Value) Value {
	if n, ok := which.(int64); ok {
		return m.group(int(n))
	}
	return m.group(m.pattern.compiled.SubexpIndex(ToS(which)))
}

func (m *match) groups(from int) *Array {
	groups := NewArray()
	for n := from; n < len(m.bounds)/2; n++ {
		groups.push(m.group(n))
	}
	return groups
}

// expand fills in the \1 and \0 of a replacement.
func (m *match) expand(replacement string) string {
	var out String
	for {
		before, after, found := strings.Cut(replacement, `\`)
		switch out.add(before); {
		case !found:
			return out.Text()
		case after != "" && isDigit(after[0]):
			out.add(ToS(m.group(int(after[0] - '0'))))
			replacement = after[1:]
		default:
			out.add(`\`)
			replacement = strings.TrimPrefix(after, `\`)
		}
	}
}

// find returns the first match or nil, and sets $~.
func (in *Interpreter) find(p *pattern, text string) *match {
	in.globals["$~"] = nil
	for _, m := range findAll(p, text, 1) {
		in.globals["$~"] = m
		return m
	}
	return nil
}

func findAll(search Value, text string, most int) (matches []*match) {
	if s, ok := search.(*String); ok && s.Text() != "" { // any bytes, which a regular expression could not hold
		plain := toPattern(NewString(""))
		for from := 0; len(matches) != most; {
			at := strings.Index(text[from:], s.Text())
			if at < 0 {
				break
			}
			from += at + len(s.Text())
			matches = append(matches, &match{plain, text, []int{from - len(s.Text()), from}})
		}
		return matches
	}
	p := toPattern(search)
	for _, bounds := range p.compiled.FindAllStringSubmatchIndex(text, most) {
		matches = append(matches, &match{p, text, bounds})
	}
	return matches
}

// matching makes a method that works with the pattern on either side.
func matching(result func(m *match) Value, none Value) Function {
	return func(c *Call) Value {
		subject, search := c.Self, c.Arg(0)
		if _, ok := subject.(*pattern); ok {
			subject, search = search, subject
		} else if s, ok := search.(*String); ok {
			search = newPattern(s.Text(), "")
		}
		if m := c.find(toPattern(search), ToS(subject)); m != nil && subject != nil {
			return result(m)
		}
		return none
	}
}

func matchingMethods() Methods {
	return Methods{
		"=~":     matching(func(m *match) Value { return int64(NewString(m.text[:m.bounds[0]]).length()) }, nil),
		"match":  matching(func(m *match) Value { return m }, nil),
		"match?": matching(func(*match) Value { return true }, false),
	}
}

func patternMethods() Methods {
	return joined(matchingMethods(), Methods{"source": func(c *Call) Value { return NewString(c.Self.(*pattern).source) }})
}

func patternStatics() Methods {
	return Methods{
		"new compile":  func(c *Call) Value { return newPattern(c.Text(0), "") },
		"escape quote": func(c *Call) Value { return NewString(regexp.QuoteMeta(c.Text(0))) },
	}
}

func matchMethods() Methods {
	return Methods{
		"[]":       func(c *Call) Value { return c.Self.(*match).lookUp(c.Arg(0)) },
		"to_a":     func(c *Call) Value { return c.Self.(*match).groups(0) },
		"captures": func(c *Call) Value { return c.Self.(*match).groups(1) },
	}
}

func substitution(most int) Function {
	return textMethod(func(c *Call, text string) string {
		var out String
		replacement, done := c.Or(1, nil), 0
		for _, m := range findAll(c.Arg(0), text, most) {
			out.add(text[done:m.bounds[0]])
			done, c.globals["$~"] = m.bounds[1], m
			switch replacement := replacement.(type) {
			case nil:
				out.add(ToS(c.Yield(m.group(0))))
			case *Hash:
				out.add(ToS(replacement.lookUp(m.group(0))))
			default:
				out.add(m.expand(c.Text(1)))
			}
		}
		return out.Text() + text[done:]
	})
}

func split(c *Call) Value {
	text, search, limit := c.text(), c.Or(0, nil), int(ToInt(c.Or(1, int64(0))))
	if s, ok := search.(*String); search == nil || ok && s.Text() == " " {
		text, search = strings.TrimLeft(text, whitespace), newPattern(`\s+`, "")
	}
	pieces, done := NewArray(), 0
	for _, m := range findAll(search, text, -1) {
		if limit > 0 && len(pieces.Items) >= limit-1 {
			break
		}
		if m.bounds[1] > done && m.bounds[0] < len(text) {
			pieces.push(c.str().like(text[done:m.bounds[0]]))
			pieces.push(m.groups(1).Items...)
			done = m.bounds[1]
		}
	}
	if text != "" {
		pieces.push(c.str().like(text[done:]))
	}
	for n := len(pieces.Items); limit == 0 && n > 0 && ToS(pieces.Items[n-1]) == ""; n-- {
		pieces.Items = pieces.Items[:n-1]
	}
	return pieces
}

// occurrence returns the first match of argument 0, or for a method whose name starts with r the last, or nil.
func occurrence(c *Call, text string) *match {
	most := 1
	if c.Name[0] == 'r' {
		most = -1
	}
	if matches := findAll(c.Arg(0), text, most); matches != nil {
		return matches[len(matches)-1]
	}
	return nil
}

// selected returns the bytes that the arguments of [] select.
func (s *String) selected(args []Value) (from, to int, ok bool) {
	from, to, _, ok = section(args, s.length())
	return s.offset(from), s.offset(to), ok
}

func substring(c *Call) Value {
	switch c.Arg(0).(type) {
	case *String, *pattern:
		if which, m := c.Or(1, int64(0)), occurrence(c, c.text()); m != nil {
			return m.lookUp(which)
		}
	default:
		if from, to, ok := c.str().selected(c.Rest(0)); ok {
			return c.str().like(c.text()[from:to])
		}
	}
	return nil
}

func stringPatternMethods() Methods {
	hasAny := func(has func(text, part string) bool) Function {
		return func(c *Call) Value {
			return slices.ContainsFunc(c.Rest(0), func(part Value) bool { return has(c.text(), As[*String](part, "a String").Text()) })
		}
	}
	return joined(matchingMethods(), Methods{
		"include?": hasAny(strings.Contains), "start_with?": hasAny(strings.HasPrefix), "end_with?": hasAny(strings.HasSuffix),
		"sub": substitution(1), "gsub": substitution(-1), "split": split, "[] slice": substring,
		"byteslice": func(c *Call) Value { return c.Send(NewBinary(c.text()), "[]", c.Rest(0), nil) },
		"[]=": func(c *Call) Value {
			replacement := c.Text(max(1, c.Len()-1))
			from, to, ok := c.str().selected(c.Rest(0)[:c.Len()-1])
			if !ok {
				Raise(indexError, "index out of string")
			}
			c.str().set(c.text()[:from] + replacement + c.text()[to:])
			return nil
		},
		"index rindex": func(c *Call) Value {
			from, to, ok := 0, len(c.text()), true
			if c.Name == "index" {
				from, to, ok = c.str().selected([]Value{&span{first: c.Or(1, int64(0))}})
			}
			if c.Arg(0); !ok {
				return nil
			}
			if m := occurrence(c, c.text()[from:to]); m != nil {
				return int64(c.str().like(c.text()[:from+m.bounds[0]]).length())
			}
			return nil
		},
		"partition rpartition": func(c *Call) Value {
			if m := occurrence(c, c.text()); m != nil {
				return Strings([]string{m.text[:m.bounds[0]], ToS(m), m.text[m.bounds[1]:]})
			}
			if c.Name == "rpartition" {
				return Strings([]string{"", "", c.text()})
			}
			return Strings([]string{c.text(), "", ""})
		},
		"scan": listingMatches,
	})
}

func listingMatches(c *Call) Value {
	found := NewArray()
	for _, m := range findAll(c.Arg(0), c.text(), -1) {
		if len(m.bounds) > 2 {
			found.push(m.groups(1))
		} else {
			found.push(m.group(0))
		}
	}
	return listing(func(*String) *Array { return found })(c)
}
