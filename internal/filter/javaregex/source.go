package javaregex

import (
	"fmt"
	"strings"
	"unicode"
)

const (
	// end is read past the pattern's last character, and after any error, which so stops every loop.
	end rune = -1
	// quoted marks a character between \Q and \E, so that it equals no operator.
	quoted rune = 1 << 30
)

// source reads a pattern.
type source struct {
	text  []rune
	at    int
	flags Flags
	work  int
	err   error
}

// unquote replaces each \Q...\E by its characters, marked as quoted.
func unquote(pattern string, literal bool) []rune {
	in := []rune(pattern)
	out := in[:0]
	quoting := literal
	for i := 0; i < len(in); i++ {
		escape := !literal && in[i] == '\\' && i+1 < len(in)
		switch {
		case escape && (quoting && in[i+1] == 'E' || !quoting && in[i+1] == 'Q'):
			quoting = !quoting
			i++
		case quoting:
			out = append(out, in[i]|quoted)
		case escape:
			out = append(out, in[i], in[i+1])
			i++
		default:
			out = append(out, in[i])
		}
	}
	return out
}

func (s *source) has(flag Flags) bool { return s.flags&flag != 0 }

func (s *source) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("the pattern is not valid near character %d: %s", s.at, fmt.Sprintf(format, args...))
	}
}

func (s *source) spend(work int) {
	if s.work += work; s.work > maxWork {
		s.fail("it is too complex")
	}
}

// ahead returns a character still to be read, even if it is part of a comment.
func (s *source) ahead(distance int) rune {
	if s.err != nil || s.at+distance >= len(s.text) {
		return end
	}
	return s.text[s.at+distance]
}

// peek returns the next character that has a meaning.
func (s *source) peek() rune {
	for inComment := false; s.has(Comments) && s.ahead(0) != end; s.at++ {
		switch c := s.ahead(0); {
		case c == '\n' || inComment && !s.has(UnixLines) && strings.ContainsRune(lineBreaks, c):
			inComment = false
		case c == '#':
			inComment = true
		case !inComment && (c > unicode.MaxASCII || !unicode.IsSpace(c)):
			return c
		}
	}
	return s.ahead(0)
}

func (s *source) next() rune {
	s.peek()
	return s.nextRaw()
}

func (s *source) nextRaw() rune {
	c := s.ahead(0)
	if c != end {
		s.at++
	}
	return c
}

func (s *source) accept(c rune) bool {
	found := s.peek() == c
	if found {
		s.at++
	}
	return found
}

// digit returns the value of the next character in a base up to 16, or -1.
func (s *source) digit(base int) int {
	c := s.peek()
	if c > unicode.MaxASCII {
		return -1
	}
	return strings.IndexRune("0123456789abcdef"[:base], unicode.ToLower(c))
}

// number reads from least to most digits, and stops early rather than pass the limit.
func (s *source) number(base, least, most, limit int) int {
	value, count := 0, 0
	for ; count < most && s.digit(base) >= 0 && value <= (limit-s.digit(base))/base; count++ {
		value = value*base + s.digit(base)
		s.at++
	}
	if count < least {
		s.fail("a digit is missing")
	}
	return value
}

// until reads a name up to and including its closing character.
func (s *source) until(closing rune) string {
	var name []rune
	for c := s.next(); c != closing; c = s.next() {
		if c == end {
			s.fail("%c is missing", closing)
			break
		}
		name = append(name, c)
	}
	return string(name)
}
