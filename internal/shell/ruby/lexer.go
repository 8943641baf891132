package ruby

import (
	"errors"
	"io"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Pending says what the parser needs another line for.
type Pending uint8

// The reasons to read a line.
const (
	NewStatement Pending = iota
	RestOfStatement
	RestOfString
)

// LineReader returns the next line without its ending, or io.EOF. The parser asks only for lines that the
// current statement needs, so a statement runs as soon as it is complete and is parsed once, however long it is.
type LineReader func(Pending) (string, error)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenNewline
	tokenLiteral
	tokenName
	tokenConstant
	tokenGlobal // $name and @name, which are the same thing without classes
	tokenLabel
	tokenKeyword
	tokenOperator
)

type token struct {
	kind tokenKind
	text string
	at   Position
	// literal is the value of a tokenLiteral.
	literal node
	// Spaces decide whether "a -b", "a [b]" and "a *b" pass an argument.
	spaceBefore, spaceAfter bool
}

// cursor is a place in the input.
type cursor struct {
	read LineReader
	// line ends in a newline, unless the input is over.
	line   string
	offset int
	// here is the position of offset. A heredoc's body makes linesRead run ahead of it.
	here      Position
	linesRead int
	ended     bool
}

const keywords = " alias and begin break case class def defined? do else elsif end ensure false for if in module next nil not or " +
	"redo rescue retry return self super then true undef unless until when while yield "

// operators has each operator before any that it starts with.
const operators = "**= <=> === ... <<= >>= &&= ||= ** == != >= <= && || << >> += -= *= /= %= |= &= ^= =~ !~ .. :: => -> &. " +
	"+ - * / % = < > ! & | ^ ~ ? : , . ( ) [ ] { }"

func oneOf(word, list string) bool {
	for candidate := range strings.SplitSeq(list, " ") {
		if candidate == word && word != "" {
			return true
		}
	}
	return false
}

// readFailure carries a LineReader's error out of the parser.
type readFailure struct{ err error }

func (p *Parser) readLine(pending Pending) (string, bool) {
	if p.ended {
		return "", false
	}
	line, err := p.read(pending)
	if errors.Is(err, io.EOF) || line == "__END__" && pending == NewStatement {
		p.ended = true
		return "", false
	}
	if err != nil {
		panic(readFailure{err})
	}
	p.linesRead++
	if p.statementBytes += len(line); p.statementBytes > MaxStatementBytes {
		panic(readFailure{&Error{Class: SyntaxError, Message: "the statement is longer than 64 MiB", At: p.start}})
	}
	return line + "\n", true
}

// fill reports whether there is more input, reading a line if the current one is used up.
func (p *Parser) fill(pending Pending) bool {
	if p.offset < len(p.line) {
		return true
	}
	line, ok := p.readLine(pending)
	if ok {
		p.line, p.offset, p.here = line, 0, Position{p.linesRead, 1}
	}
	return ok
}

func (p *Parser) rest() string { return p.line[p.offset:] }

func (p *Parser) peek(ahead int) byte {
	if p.offset+ahead < len(p.line) {
		return p.line[p.offset+ahead]
	}
	return 0
}

func (p *Parser) take(size int) string {
	text := p.line[p.offset : p.offset+size]
	p.offset += size
	for i := range size {
		if utf8.RuneStart(text[i]) {
			p.here.Column++
		}
	}
	return text
}

// advance moves to the next token.
func (p *Parser) advance() {
	next := token{spaceBefore: p.skipSpace(), at: p.here}
	if p.start == (Position{}) && p.rest() != "" && p.peek(0) != '\n' && p.peek(0) != ';' {
		p.start = p.here
	}
	p.scan(&next)
	next.spaceAfter = p.peek(0) <= ' '
	p.trackOpen(next)
	p.previous, p.token = p.token, next
}

func (p *Parser) skipSpace() (skipped bool) {
	for ; ; skipped = true {
		pending := RestOfStatement
		if p.start == (Position{}) {
			pending = NewStatement
		}
		if !p.fill(pending) {
			return skipped
		}
		r, size := utf8.DecodeRuneInString(p.rest())
		switch {
		case p.offset == 0 && strings.HasPrefix(p.line, "=begin"):
			p.skipBlockComment()
		case r == '#':
			p.take(len(p.rest()) - 1)
		case r == '\\' && p.peek(1) == '\n':
			p.take(2)
		case r != '\n' && (unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF'):
			p.take(size)
		default:
			return skipped
		}
	}
}

func (p *Parser) skipBlockComment() {
	start := p.here
	for !strings.HasPrefix(p.line, "=end") {
		p.take(len(p.rest()))
		if !p.fill(RestOfString) {
			p.failAt(start, "=begin has no =end")
		}
	}
	p.take(len(p.rest()) - 1)
}

func (p *Parser) scan(t *token) {
	c := p.peek(0)
	switch {
	case p.rest() == "":
		t.kind = tokenEnd
	case c == '\n' || c == ';':
		p.scanNewline(t)
	case isDigit(c) || c == '-' && isDigit(p.peek(1)) && p.expectsOperand(t) && !p.powerFollowsNumber():
		t.kind, t.literal = tokenLiteral, literal{p.scanNumber()}
	case nameLength(p.rest()) > 0:
		p.scanName(t)
	case (c == '$' || c == '@') && nameLength(p.rest()[1:]) > 0:
		t.kind, t.text = tokenGlobal, p.take(1+nameLength(p.rest()[1:]))
	case c == '$' && strings.IndexByte("0123456789!~", p.peek(1)) >= 0:
		t.kind, t.text = tokenGlobal, p.take(2)
	default:
		if t.literal = p.scanQuoted(t); t.literal != nil {
			t.kind = tokenLiteral
		} else {
			t.kind, t.text = tokenOperator, p.scanOperator()
		}
	}
}

// scanNewline joins a line that starts with a dot to the one before, where the next line is needed anyway.
func (p *Parser) scanNewline(t *token) {
	t.kind, t.text = tokenNewline, p.take(1)
	if t.text == "\n" && p.open > 0 && p.fill(RestOfStatement) {
		if next := strings.TrimLeft(p.line, " \t"); next[0] == '.' && next[1] != '.' || strings.HasPrefix(next, "&.") {
			p.skipSpace()
			t.at, t.kind, t.text = p.here, tokenOperator, p.scanOperator()
		}
	}
}

func (p *Parser) scanOperator() string {
	for operator := range strings.SplitSeq(operators, " ") {
		if operator[0] == p.peek(0) && strings.HasPrefix(p.rest(), operator) {
			return p.take(len(operator))
		}
	}
	at := p.here
	r, size := utf8.DecodeRuneInString(p.rest())
	text := p.take(size)
	switch {
	case strings.ContainsRune("‘’‚‛“”„‟´′″＇＂", r):
		p.failAt(at, "%s is a typographic (curly) quote, as web pages and word processors make them; type a plain ' or \" instead", text)
	case strings.ContainsRune("–—−", r):
		p.failAt(at, "%s is a typographic dash; type a plain - instead", text)
	case r >= '！' && r <= '～':
		p.failAt(at, "%s is a full-width character; type a plain %c instead", text, r-'！'+'!')
	case r == '`':
		p.failAt(at, "running a program with backquotes is not supported")
	case r == '\x1b':
		p.failAt(at, "unexpected escape character; the text has a terminal's colour codes in it")
	case r == 0:
		p.failAt(at, "unexpected zero byte; if the file is UTF-16 without a byte-order mark, save it as UTF-8")
	}
	p.failAt(at, "unexpected character %q", text)
	return ""
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func nameLength(text string) int {
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return i
		}
	}
	return len(text)
}

// methodNameLength includes a final ? or !.
func methodNameLength(text string) int {
	size := nameLength(text)
	if size > 0 && size+1 < len(text) && (text[size] == '?' || text[size] == '!') && text[size+1] != '=' {
		size++
	}
	return size
}

func (p *Parser) scanName(t *token) {
	t.text = p.take(methodNameLength(p.rest()))
	isMethod := p.is(".") || p.is("&.") || p.is("def")
	switch {
	case p.peek(0) == ':' && p.peek(1) != ':' && !p.is("?") && !isMethod:
		p.take(1)
		t.kind = tokenLabel
	case !isMethod && strings.Contains(keywords, " "+t.text+" "):
		t.kind = tokenKeyword
	case t.text[0] >= 'A' && t.text[0] <= 'Z':
		t.kind = tokenConstant
	default:
		t.kind = tokenName
	}
}

func (p *Parser) powerFollowsNumber() bool {
	return strings.HasPrefix(strings.TrimLeft(p.rest()[1:], "0123456789_. "), "**")
}

func (p *Parser) scanNumber() Value {
	at, size := p.here, 1
	for ; ; size++ {
		c := p.peek(size)
		exponentSign := (c == '-' || c == '+') && p.peek(size-1)|0x20 == 'e' && !strings.ContainsAny(p.rest()[:size], "xX")
		if !isWordByte(c) && (c != '.' && !exponentSign || !isDigit(p.peek(size+1))) {
			break
		}
	}
	text := p.take(size)
	if size <= maxIntegerBits/4 {
		if n, ok := new(big.Int).SetString(text, 0); ok {
			return integer(n)
		}
		if f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64); err == nil && strings.ContainsAny(text, ".eE") {
			return f
		}
	}
	p.failAt(at, "%.40s is not a number; text needs quotes, and a leading 0 means octal", text)
	return nil
}

func isWordByte(c byte) bool { return isDigit(c) || c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' }

// afterValue reports whether the current token can end an expression.
func (p *Parser) afterValue() bool {
	switch p.token.kind {
	case tokenLiteral, tokenName, tokenConstant, tokenGlobal:
		return true
	case tokenKeyword, tokenOperator:
		return oneOf(p.token.text, ") ] } end nil true false self")
	default:
		return false
	}
}

// expectsOperand reports whether the /, %, :, - or < at the cursor starts a value, where it could also be an operator.
func (p *Parser) expectsOperand(next *token) bool {
	if p.token.kind != tokenName {
		return !p.afterValue()
	}
	isMethod := p.previous.text == "." || p.scope.find(p.token.text) == nil
	return isMethod && next.spaceBefore && p.peek(1) > ' ' && p.peek(1) != '='
}

// trackOpen counts unclosed brackets and blocks from tokens alone, so that the end of a broken statement can be found.
func (p *Parser) trackOpen(next token) {
	if next.kind == tokenNewline {
		p.inLoopHead = false
	}
	if next.kind != tokenKeyword && next.kind != tokenOperator {
		return
	}
	switch next.text {
	case "if", "unless", "while", "until", "for":
		if !p.afterValue() && !oneOf(p.token.text, "return break next retry yield") {
			p.open++
			p.inLoopHead = next.text != "if" && next.text != "unless"
		}
	case "do":
		if !p.inLoopHead {
			p.open++
		}
		p.inLoopHead = false
	case "(", "[", "{", "begin", "case", "def", "class", "module":
		p.open++
	case ")", "]", "}", "end":
		p.open--
	}
}
