package javaregex

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
)

// translation is a pattern in both engines' syntax, written as it is parsed.
// Each atom is written so that a quantifier can follow it.
type translation struct {
	source
	linear, full []byte
	needs        needs
	// steps estimates the size of the linear program, in which counted repeats are written out.
	steps int

	groups, highestReference int
	names                    map[string]int
}

func translate(pattern string, flags Flags) (*translation, error) {
	switch {
	case len(pattern) > MaxLength:
		return nil, fmt.Errorf("the pattern is longer than %d KiB", MaxLength>>10)
	case flags&^allFlags != 0:
		return nil, fmt.Errorf("the flags %#x are not known", flags&^allFlags)
	case flags&CanonicalEquivalence != 0:
		return nil, errors.New("the flag CANON_EQ is not supported")
	case flags&UnicodeClasses != 0:
		flags |= UnicodeCase
	}
	t := &translation{source: source{text: unquote(pattern, flags&Literal != 0), flags: flags}, names: map[string]int{}}
	t.alternatives(0)
	if t.accept(')') {
		t.fail("a ) closes no group")
	}
	if missing := t.highestReference - t.groups; missing > 0 {
		// Java lets a reference to a group that does not exist fail to match; regexp2 wants the group.
		t.emitFull("|(?!)" + strings.Repeat("()", missing))
	}
	return t, t.err
}

func (t *translation) emit(linear, full string) {
	t.linear, t.full = append(t.linear, linear...), append(t.full, full...)
	t.steps++
	t.spend(len(full))
}

func (t *translation) emitBoth(text string) { t.emit(text, text) }

func (t *translation) emitFull(text string) {
	t.needs |= backtracking
	t.emit("", text)
}

// anchor writes an assertion whose linear form is exact only for some texts.
func (t *translation) anchor(linear, full string, when needs) {
	t.needs |= when
	t.emit("(?:"+linear+")", "(?:"+full+")")
}

// alternatives reads up to the end of the current group.
func (t *translation) alternatives(depth int) {
	for c := t.peek(); c != end && c != ')'; c = t.peek() {
		before := t.steps
		if t.accept('|') {
			t.emitBoth("|")
		} else if t.atom(depth) {
			t.quantifier(t.steps - before)
		}
	}
}

// atom reads what a quantifier applies to, and reports false for a change of flags.
func (t *translation) atom(depth int) bool {
	switch c := t.peek(); {
	case t.accept('('):
		return t.group(depth + 1)
	case t.accept('['):
		t.emitBoth(t.class(depth).String())
	case t.accept('.'):
		if t.has(DotAll) {
			t.emitBoth("(?s:.)")
		} else {
			t.emitBoth(t.terminators().not().String())
		}
	case t.accept('^'):
		t.lineStart()
	case t.accept('$'):
		t.lineEnd(t.has(Multiline))
	case c == '*' || c == '+' || c == '?':
		t.fail("%c has nothing to repeat", c)
	case c == '{':
		// Java takes a count with nothing before it as a repeat of nothing.
		t.emitBoth("(?:)")
	case c == '\\' && t.escapedAtom():
	default:
		character, class := t.characterOrClass()
		if class == nil {
			class = t.characters(character, character)
		}
		t.emitBoth(class.String())
	}
	return true
}

func (t *translation) terminators() set {
	if t.has(UnixLines) {
		return ranges("\n\n")
	}
	return ranges("\n\n\r\r\u0085\u0085\u2028\u2029")
}

// outsideCRLF is true anywhere but between the two characters of one line terminator.
const outsideCRLF = `(?!(?<=\r)\n)`

func (t *translation) lineStart() {
	switch {
	case !t.has(Multiline):
		t.anchor(`\A`, `\A`, 0)
	case t.has(UnixLines):
		t.anchor(`\A`, `(?<![^\n])(?!\z)`, oneLine)
	default:
		t.anchor(`\A`, `(?<!`+t.terminators().not().String()+`)(?!\z)`+outsideCRLF, oneLine)
	}
}

func (t *translation) lineEnd(ofAnyLine bool) {
	terminator := `\n`
	if !t.has(UnixLines) {
		terminator = outsideCRLF + `(?:\r\n|` + t.terminators().String() + `)`
	}
	if ofAnyLine {
		t.anchor(`\z`, `(?=\z|`+terminator+`)`, oneLine)
	} else {
		t.anchor(`\z`, `(?=\z|`+terminator+`\z)`, noFinalBreak)
	}
}

// escapedAtom reads an escape that is legal only outside brackets, if one is next.
func (t *translation) escapedAtom() bool {
	const word = `[\p{L}\p{Nd}\p{Mn}_]`
	letter := t.ahead(1)
	t.at += 2
	switch {
	case letter == 'A' || letter == 'G':
		t.anchor(`\A`, `\A`, 0)
	case letter == 'z':
		t.anchor(`\z`, `\z`, 0)
	case letter == 'Z':
		t.lineEnd(false)
	case letter == 'b':
		t.anchor(`\b`, `(?<=`+word+`)(?!`+word+`)|(?<!`+word+`)(?=`+word+`)`, onlyASCII)
	case letter == 'B':
		t.anchor(`\B`, `(?<=`+word+`)(?=`+word+`)|(?<!`+word+`)(?!`+word+`)`, onlyASCII)
	case letter == 'R':
		t.emitBoth(`(?:\r\n|` + t.escapedClass('v').String() + `)`)
	case letter == 'X':
		t.emitFull(`(?:\X)`)
	case letter == 'k':
		if !t.accept('<') {
			t.fail(`\k needs a name in < and >`)
		}
		name := t.until('>')
		if t.names[name] == 0 {
			t.fail("no group before here is named %.60q", name)
		}
		t.reference(t.names[name])
	case letter >= '1' && letter <= '9':
		number := int(letter - '0')
		for t.digit(10) >= 0 && number*10+t.digit(10) <= t.groups {
			number = number*10 + t.number(10, 1, 1, 9)
		}
		t.reference(number)
	default:
		t.at -= 2
		return false
	}
	return true
}

func (t *translation) reference(group int) {
	t.highestReference = max(t.highestReference, group)
	if t.has(CaseInsensitive) {
		t.emitFull(fmt.Sprintf(`(?i:\k<%d>)`, group))
	} else {
		t.emitFull(fmt.Sprintf(`(?:\k<%d>)`, group))
	}
}

// group reads what follows a (, and reports false if that only changes the flags of the enclosing group.
func (t *translation) group(depth int) bool {
	if depth > maxNesting {
		t.fail("groups are nested more than %d deep", maxNesting)
	}
	outer := t.flags
	// Look-around gets a group around it, so that it can be repeated like any atom.
	closing := ")"
	lookAround := func(kind string) {
		t.emitFull("(?:(?" + kind)
		closing = "))"
	}
	switch {
	case !t.accept('?'):
		t.capture()
	case t.accept('>'):
		t.emitFull("(?>")
	case t.peek() == '=' || t.peek() == '!':
		lookAround(string(t.next()))
	case t.accept('<'):
		if t.peek() == '=' || t.peek() == '!' {
			lookAround("<" + string(t.next()))
		} else {
			t.capture()
			t.nameGroup(t.until('>'))
		}
	default:
		if t.inlineFlags(); t.accept(')') {
			return false
		}
		if !t.accept(':') {
			t.fail("this flag or kind of group is not known")
		}
		t.emitBoth("(?:")
	}
	if t.alternatives(depth); !t.accept(')') {
		t.fail(") is missing")
	}
	t.emitBoth(closing)
	t.flags = outer
	return true
}

func (t *translation) capture() {
	t.groups++
	t.emit("(?:", "(")
}

func (t *translation) nameGroup(name string) {
	valid := name != "" && t.names[name] == 0
	for i, c := range name {
		valid = valid && c <= unicode.MaxASCII && (unicode.IsLetter(c) || i > 0 && unicode.IsDigit(c))
	}
	if !valid {
		t.fail("a group's name must be new, and a letter followed by letters and digits")
	}
	t.names[name] = t.groups
}

func (t *translation) inlineFlags() {
	const letters = "dixmsuU"
	flags := [len(letters)]Flags{UnixLines, CaseInsensitive, Comments, Multiline, DotAll, UnicodeCase, UnicodeClasses | UnicodeCase}
	for clearing := false; ; t.at++ {
		switch index := strings.IndexRune(letters, t.peek()); {
		case index >= 0 && clearing:
			t.flags &^= flags[index]
		case index >= 0:
			t.flags |= flags[index]
		case t.peek() == '-' && !clearing:
			clearing = true
		default:
			return
		}
	}
}

// quantifier reads a quantifier, if one is next, for an atom of so many steps.
func (t *translation) quantifier(steps int) {
	switch c := t.peek(); c {
	case '*', '+', '?':
		t.emitBoth(string(t.next()))
	case '{':
		t.at++
		t.steps = int(min(int64(t.steps)+int64(steps)*int64(t.count()), maxLinearSteps+1))
	default:
		return
	}
	if t.accept('?') {
		t.emitBoth("?")
	} else if t.accept('+') {
		t.emitFull("+")
	}
}

// count reads the rest of {n}, {n,} or {n,m}, and returns the larger number.
func (t *translation) count() int {
	least := t.number(10, 1, MaxLength, math.MaxInt32)
	most, text := least, fmt.Sprintf("{%d}", least)
	if t.accept(',') {
		if text = fmt.Sprintf("{%d,}", least); t.peek() != '}' {
			most = t.number(10, 1, MaxLength, math.MaxInt32)
			text = fmt.Sprintf("{%d,%d}", least, most)
		}
	}
	if !t.accept('}') || most < least {
		t.fail("a count must be {n}, {n,} or {n,m} with n up to m")
	}
	t.emitBoth(text)
	return most
}
