package javaregex

import (
	"unicode"
	"unicode/utf16"
)

// characters returns an interval as the flags have it: with or without the other cases of its letters.
func (s *source) characters(low, high rune) set {
	if !s.has(CaseInsensitive) {
		return set{{low, high}}
	}
	folded := interval{low, high}.folded(s.has(UnicodeCase))
	s.spend(len(folded))
	return folded
}

// class reads the rest of a class in brackets.
func (s *source) class(depth int) set {
	if depth > maxNesting {
		s.fail("classes are nested more than %d deep", maxNesting)
	}
	negated := s.ahead(0) == '^'
	if negated {
		s.at++
	}
	result, _ := s.union(depth, true)
	for !s.accept(']') {
		if s.peek() == end {
			s.fail("] is missing")
			return nil
		}
		s.at += len("&&")
		if operand, given := s.union(depth, false); given && result != nil {
			s.spend(len(result))
			result = append(set{}, result.and(operand)...)
		} else if given {
			result = operand
		}
	}
	if result == nil {
		s.fail("a class is empty")
	}
	if negated {
		return result.not()
	}
	return result
}

// union reads the members of a class up to && or its end. A ] that opens the class is a member.
func (s *source) union(depth int, opening bool) (members set, given bool) {
	for {
		c := s.peek()
		if c == end || c == ']' && (given || !opening) || c == '&' && s.ahead(1) == '&' {
			return members, given
		}
		if !given {
			members, given = set{}, true
		}
		member := s.member(depth)
		s.spend(len(member))
		members = members.or(member)
	}
}

func (s *source) member(depth int) set {
	if s.accept('[') {
		return s.class(depth + 1)
	}
	low, class := s.characterOrClass()
	if class != nil {
		return class
	}
	high := low
	if s.peek() == '-' && s.ahead(1) != '[' && s.ahead(1) != ']' {
		s.at++
		if high, class = s.characterOrClass(); class != nil || high < low {
			s.fail("a range of characters is backwards or incomplete")
			return nil
		}
	}
	return s.characters(low, high)
}

// characterOrClass reads a character, or an escape that stands for one or for a class.
func (s *source) characterOrClass() (rune, set) {
	c := s.next()
	if c == end {
		s.fail("it ends too early")
		return 0, nil
	}
	if c != '\\' {
		return c &^ quoted, nil
	}
	c = s.nextRaw()
	class := s.escapedClass(c)
	if class == nil {
		return s.escapedCharacter(c), nil
	}
	if unicode.IsUpper(c) {
		class = append(set{}, class.not()...)
	}
	return 0, class
}

// escapedClass returns the class that an escape names or negates, or nil.
func (s *source) escapedClass(letter rune) set {
	switch letter {
	case 'd', 'D':
		return property("Digit", s.flags)
	case 's', 'S':
		return property("Space", s.flags)
	case 'w', 'W':
		if s.has(UnicodeClasses) {
			return unicodeClass("WORD", 0)
		}
		return ranges("azAZ09__")
	case 'h', 'H':
		return tables(unicode.Zs).or(ranges("\t\t\u180e\u180e"))
	case 'v', 'V':
		return ranges("\n\r\u0085\u0085\u2028\u2029")
	case 'p', 'P':
		name := string(s.next())
		if name == "{" {
			name = s.until('}')
		}
		class := property(name, s.flags)
		if class == nil {
			s.fail("the property %.60q is not supported", name)
		}
		return class
	}
	return nil
}

func (s *source) escapedCharacter(letter rune) rune {
	switch letter {
	case 'a':
		return '\a'
	case 'e':
		return '\x1b'
	case 'f':
		return '\f'
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	case 't':
		return '\t'
	case '0':
		return rune(s.number(8, 1, 3, 0o377))
	case 'x':
		return s.hexadecimal()
	case 'u':
		return s.codeUnits()
	case 'c':
		if c := s.next(); c != end {
			return c&^quoted ^ 0x40
		}
	}
	if letter == end || letter <= unicode.MaxASCII && (unicode.IsLetter(letter) || unicode.IsDigit(letter)) {
		s.fail("this escape is not supported")
		return 0
	}
	return letter &^ quoted
}

func (s *source) hexadecimal() rune {
	if !s.accept('{') {
		return rune(s.number(16, 2, 2, 0xFF))
	}
	c := rune(s.number(16, 1, MaxLength, unicode.MaxRune))
	if !s.accept('}') {
		s.fail(`\x{ needs a code point and }`)
	}
	return c
}

// codeUnits reads the digits of \uXXXX, and those of a second such escape that completes a surrogate pair.
func (s *source) codeUnits() rune {
	first := rune(s.number(16, 4, 4, 0xFFFF))
	if after := s.at; utf16.IsSurrogate(first) && s.ahead(0) == '\\' && s.ahead(1) == 'u' {
		s.at += 2
		if pair := utf16.DecodeRune(first, rune(s.number(16, 4, 4, 0xFFFF))); pair != unicode.ReplacementChar {
			return pair
		}
		s.at = after
	}
	return first
}
