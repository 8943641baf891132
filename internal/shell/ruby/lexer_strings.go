package ruby

import (
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// quoting describes one form of string literal.
type quoting struct {
	// A close of zero stands for the end of the input.
	open, close byte
	// expands turns on interpolation and escapes; a pattern keeps its escapes for the regular expression.
	expands, pattern bool
}

func delimitedBy(open byte) quoting {
	if at := strings.IndexByte("([{<", open); at >= 0 {
		return quoting{open: open, close: ")]}>"[at]}
	}
	return quoting{open: open, close: open}
}

// scanQuoted scans a string, symbol, regular expression or word list. It returns nil if none starts here.
func (p *Parser) scanQuoted(t *token) node {
	c := p.peek(0)
	if c == '\'' || c == '"' {
		p.take(1)
		return p.scanString(t.at, quoting{open: c, close: c, expands: c == '"'})
	}
	if !p.expectsOperand(t) || p.is("def") || p.is(".") {
		return nil
	}
	switch c {
	case ':':
		return p.scanSymbol(t)
	case '/':
		p.take(1)
		return p.scanPattern(t.at, delimitedBy('/'))
	case '%':
		return p.scanPercent(t.at)
	case '<':
		return p.scanHeredoc(t.at)
	}
	return nil
}

func (p *Parser) scanSymbol(t *token) node {
	if quote := p.peek(1); quote == '"' || quote == '\'' {
		p.take(2)
		return &call{at: t.at, receiver: p.scanString(t.at, quoting{open: quote, close: quote, expands: quote == '"'}), name: "to_sym"}
	}
	size := methodNameLength(p.rest()[1:])
	for operator := range strings.SplitSeq("<=> == ** << >> <= >= [] + - * / % < > & | ^", " ") {
		if size == 0 && strings.HasPrefix(p.rest()[1:], operator) {
			size = len(operator)
		}
	}
	if size == 0 {
		return nil
	}
	return literal{Symbol(p.take(1 + size)[1:])}
}

func (p *Parser) scanPattern(at Position, q quoting) node {
	q.expands, q.pattern = true, true
	source := p.scanString(at, q)
	flags := p.take(len(p.rest()) - len(strings.TrimLeft(p.rest(), "imxounes")))
	return &patternLiteral{at: at, source: source, flags: flags}
}

func (p *Parser) scanPercent(at Position) node {
	kind, size := byte('Q'), 2
	if strings.IndexByte("qQwWiIr", p.peek(1)) >= 0 {
		kind, size = p.peek(1), 3
	}
	if strings.IndexByte(`([{<|!/"'`, p.peek(size-1)) < 0 {
		return nil
	}
	q := delimitedBy(p.take(size)[size-1])
	q.expands = kind < 'a'
	if kind == 'r' {
		return p.scanPattern(at, q)
	}
	text := p.scanString(at, q)
	if kind|0x20 == 'q' {
		return text
	}
	words := &call{at: at, receiver: text, name: "split"}
	if kind|0x20 == 'w' {
		return words
	}
	return &call{at: at, receiver: words, name: "map", block: literal{Symbol("to_sym")}}
}

// scanString scans from after the opening delimiter.
func (p *Parser) scanString(start Position, q quoting) *stringLiteral {
	result := &stringLiteral{}
	var text []byte
	for nested := 0; ; {
		if !p.fill(RestOfString) {
			if q.close == 0 {
				break
			}
			p.failAt(start, "the string that starts here has no closing %c", q.close)
		}
		c := p.take(1)[0]
		if c == q.close && c != 0 && nested == 0 {
			break
		}
		switch {
		case c == '\\':
			text = p.scanEscape(text, q)
		case c == '#' && q.expands && p.peek(0) == '{':
			result.parts = append(result.parts, literal{NewString(string(text))}, p.scanInterpolation())
			text = text[:0]
		default:
			text = append(text, c)
			if q.open != q.close && c == q.open {
				nested++
			} else if q.open != q.close && c == q.close {
				nested--
			}
		}
	}
	result.parts = append(result.parts, literal{NewString(string(text))})
	return result
}

func (p *Parser) scanInterpolation() node {
	defer p.nest()()
	current, previous, noDo, open, inLoopHead := p.token, p.previous, p.noDo, p.open, p.inLoopHead
	p.token, p.noDo = token{}, false
	p.advance()
	p.advance()
	body := p.statements("}")
	p.token, p.previous, p.noDo, p.open, p.inLoopHead = current, previous, noDo, open, inLoopHead
	return body
}

func (p *Parser) scanEscape(text []byte, q quoting) []byte {
	c := p.peek(0)
	switch simple := strings.IndexByte("ntrsabefv", c); {
	case q.pattern && c == '/', !q.pattern && (c == '\\' || c == q.open || c == q.close):
		return append(text, p.take(1)...)
	case q.pattern || !q.expands:
		return append(append(text, '\\'), p.take(1)...)
	case c == '\n':
		p.take(1)
		return text
	case simple >= 0:
		p.take(1)
		return append(text, "\n\t\r \a\b\x1b\f\v"[simple])
	case c >= '0' && c <= '7':
		return append(text, byte(p.scanDigits(8, 1, 3)))
	case c == 'x':
		p.take(1)
		return append(text, byte(p.scanDigits(16, 1, 2)))
	case c == 'u':
		return utf8.AppendRune(text, p.scanCodePoint())
	case c == 'c' || (c == 'C' || c == 'M') && p.peek(1) == '-':
		p.failLater(`control escapes are not supported; write the byte as \xNN`)
	}
	return append(text, p.take(1)...)
}

func (p *Parser) scanCodePoint() rune {
	p.take(1)
	if p.peek(0) != '{' {
		return rune(p.scanDigits(16, 4, 4))
	}
	p.take(1)
	r := rune(p.scanDigits(16, 1, 6))
	if p.peek(0) == '}' {
		p.take(1)
	} else {
		p.failLater(`\u{ has no closing }`)
	}
	return r
}

func (p *Parser) scanDigits(base, least, most int) uint64 {
	for size := min(most, len(p.rest())); size >= least; size-- {
		if n, err := strconv.ParseUint(p.rest()[:size], base, 32); err == nil {
			p.take(size)
			return n
		}
	}
	p.failLater("the escape needs hexadecimal digits")
	return 0
}

func (p *Parser) scanHeredoc(at Position) node {
	head, found := strings.CutPrefix(p.rest(), "<<")
	if !found {
		return nil
	}
	quoted := strings.TrimLeft(head, "~-")
	name := strings.TrimLeft(quoted, `'"`)
	marker := name[:nameLength(name)]
	if marker == "" {
		return nil
	}
	p.take(min(len(p.rest())-len(name)+len(marker)+len(quoted)-len(name), len(p.rest())-1))
	first := p.linesRead
	lines := p.heredocLines(at, marker)
	if head[0] == '~' {
		dedent(lines)
	}
	body := strings.Join(lines, "")
	if quoted[0] == '\'' {
		return &stringLiteral{[]node{literal{NewString(body)}}}
	}
	defer func(outer cursor) { p.cursor = outer }(p.cursor)
	p.cursor = cursor{read: Lines(body), linesRead: first}
	return p.scanString(at, quoting{expands: true})
}

func (p *Parser) heredocLines(at Position, marker string) (lines []string) {
	for {
		line, ok := p.readLine(RestOfString)
		if !ok {
			p.failAt(at, "the text that starts here has no closing %s", marker)
		}
		if strings.TrimSpace(line) == marker {
			return lines
		}
		lines = append(lines, line)
	}
}

func dedent(lines []string) {
	margin := math.MaxInt
	for _, line := range lines {
		if text := strings.TrimLeft(line, " \t"); text != "\n" {
			margin = min(margin, len(line)-len(text))
		}
	}
	for i, line := range lines {
		lines[i] = line[min(margin, len(line)-1):]
	}
}

// Lines returns a reader of the text's lines.
func Lines(text string) LineReader {
	return func(Pending) (line string, err error) {
		if text == "" {
			return "", io.EOF
		}
		line, text, _ = strings.Cut(text, "\n")
		return strings.TrimSuffix(line, "\r"), nil
	}
}
