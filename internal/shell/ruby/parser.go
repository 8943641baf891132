package ruby

import (
	"fmt"
	"io"
)

// Parser turns lines into statements for the interpreter that made it. It is also the lexer, because in Ruby
// the meaning of a character depends on which names are variables, and strings contain statements.
type Parser struct {
	cursor
	token, previous token
	scope, top      *scope

	// start is where the current statement began, and zero before its first token.
	start          Position
	statementBytes int
	nesting        int
	// open counts the brackets and blocks that are not closed yet; the "do" of a loop's head opens none.
	open       int
	inLoopHead bool
	// noDo is set where a "do" belongs to an enclosing loop or call.
	noDo bool
	// fault is a mistake inside a string, reported once the statement has been read to its end.
	fault *Error
}

// Statement is one parsed top-level statement, or several on one line.
type Statement struct {
	body node
	// At is where it starts.
	At Position
}

// Next reads one statement. It returns io.EOF after the last, the LineReader's error, or an *Error for bad syntax.
// All of a broken statement is skipped, so that no part of a block runs on its own.
func (p *Parser) Next() (statement Statement, err error) {
	p.token, p.scope, p.fault, p.start = token{kind: tokenNewline}, p.top, nil, Position{}
	p.statementBytes, p.nesting, p.open, p.noDo = 0, 0, 0, false
	thrown := catch(func() { statement = p.topLevel() })
	if broken, ok := thrown.(*Error); ok {
		if thrown = p.skipStatement(); thrown == nil {
			return Statement{}, broken
		}
	}
	switch failure := thrown.(type) {
	case nil:
	case readFailure:
		p.offset = len(p.line)
		return Statement{}, failure.err
	default:
		panic(thrown)
	}
	if p.fault != nil {
		return Statement{}, p.fault
	}
	if statement.body == nil {
		return Statement{}, io.EOF
	}
	return statement, nil
}

func (p *Parser) topLevel() Statement {
	for p.token.kind == tokenNewline {
		p.advance()
	}
	if p.token.kind == tokenEnd {
		return Statement{}
	}
	var body sequence
	for !p.atLineEnd() {
		if p.token.kind == tokenNewline {
			p.advance()
			continue
		}
		if body = append(body, p.statement()); p.token.kind != tokenNewline && p.token.kind != tokenEnd {
			p.unexpected()
		}
	}
	return Statement{body, p.start}
}

func (p *Parser) atLineEnd() bool {
	return p.token.kind == tokenEnd || p.token.kind == tokenNewline && p.token.text == "\n"
}

// skipStatement drops tokens up to the end of the broken statement. It returns anything thrown but more bad syntax.
func (p *Parser) skipStatement() any {
	if p.offset > 0 && p.rest() != "" { // the fault was in a token that did not become the current one
		p.token = token{kind: tokenLiteral}
	}
	for p.token.kind != tokenEnd && (!p.atLineEnd() || p.open > 0 || p.previous.text == ",") {
		p.nesting = 0
		thrown := catch(p.advance)
		if _, ok := thrown.(*Error); ok {
			p.token = token{kind: tokenLiteral}
		} else if thrown != nil {
			return thrown
		}
	}
	return nil
}

func (p *Parser) failAt(at Position, format string, args ...any) {
	panic(&Error{Class: SyntaxError, Message: fmt.Sprintf(format, args...), At: at})
}

func (p *Parser) failLater(message string) {
	if p.fault == nil {
		p.fault = &Error{Class: SyntaxError, Message: message, At: p.here}
	}
}

func (p *Parser) unexpected() {
	t, hint := p.token, ""
	if p.startsArgument(false) || p.is("{") {
		hint = "; is a comma or a quote missing?"
	}
	switch t.kind {
	case tokenEnd:
		p.failAt(p.start, "the input ends inside the statement that starts here")
	case tokenNewline:
		p.failAt(t.at, "unexpected end of line")
	case tokenLiteral:
		p.failAt(t.at, "unexpected value%s", hint)
	default:
		p.failAt(t.at, "unexpected '%s'%s", t.text, hint)
	}
}

// nest counts one level of recursion, until the result is called.
func (p *Parser) nest() (leave func()) {
	if p.nesting++; p.nesting > maxNesting {
		p.failAt(p.here, "the statement is nested more than %d deep", maxNesting)
	}
	return func() { p.nesting-- }
}

// allowDo sets whether a "do" may start a block, until the result is called.
func (p *Parser) allowDo(allowed bool) (restore func()) {
	outer := p.noDo
	p.noDo = !allowed
	return func() { p.noDo = outer }
}

// is reports whether the current token is that keyword or operator.
func (p *Parser) is(text string) bool {
	return p.token.text == text && (p.token.kind == tokenKeyword || p.token.kind == tokenOperator)
}

func (p *Parser) isOneOf(list string) bool { return p.is(p.token.text) && oneOf(p.token.text, list) }

func (p *Parser) accept(text string) bool {
	found := p.is(text)
	if found {
		p.advance()
	}
	return found
}

// acceptInfix accepts a token after which the statement goes on, on the next line if need be.
func (p *Parser) acceptInfix(text string) bool {
	found := p.accept(text)
	if found {
		p.skipNewlines()
	}
	return found
}

func (p *Parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected()
	}
}

func (p *Parser) skipNewlines() {
	for p.token.kind == tokenNewline {
		p.advance()
	}
}

// statements parses up to one of the closers, and leaves it as the current token.
func (p *Parser) statements(closers string) node {
	defer p.allowDo(true)()
	var body sequence
	for p.skipNewlines(); !p.isOneOf(closers); p.skipNewlines() {
		if body = append(body, p.statement()); p.token.kind != tokenNewline && !p.isOneOf(closers) {
			p.unexpected()
		}
	}
	return body
}

func (p *Parser) statement() node {
	n := p.logical()
	if p.is(",") {
		n = p.multipleAssignment(n)
	}
	for {
		_, bodyFirst := n.(*guarded)
		switch {
		case p.acceptInfix("if"):
			n = &conditional{p.logical(), n, sequence{}}
		case p.acceptInfix("unless"):
			n = &conditional{p.logical(), sequence{}, n}
		case p.acceptInfix("while"):
			n = &whileLoop{p.logical(), n, bodyFirst}
		case p.acceptInfix("until"):
			n = &whileLoop{negation{p.logical()}, n, bodyFirst}
		case p.acceptInfix("rescue"):
			n = withFallback(n, p.logical())
		default:
			return n
		}
	}
}

// withFallback applies a trailing rescue, which in "a = b rescue c" guards b alone.
func withFallback(n, fallback node) node {
	if assigned, ok := n.(*assignment); ok {
		assigned.value = withFallback(assigned.value, fallback)
		return assigned
	}
	return &guarded{body: n, rescues: []rescue{{body: fallback}}}
}

// multipleAssignment parses "a, b = 1, 2" and "a = 1, 2" from the first comma.
func (p *Parser) multipleAssignment(first node) node {
	if assigned, ok := first.(*assignment); ok && assigned.operator == "" {
		assigned.value = p.valueList(assigned.value)
		return assigned
	}
	targets := &destructuring{targets: []target{p.target(first)}, rest: -1}
	for p.acceptInfix(",") {
		if p.accept("*") {
			targets.rest = len(targets.targets)
		}
		targets.targets = append(targets.targets, p.target(p.postfix()))
	}
	at := p.token.at
	p.expect("=")
	p.skipNewlines()
	return &assignment{at: at, target: targets, value: p.valueList(p.expression())}
}

func (p *Parser) valueList(first node) node {
	if !p.is(",") {
		return first
	}
	list := arrayLiteral{first}
	for p.acceptInfix(",") {
		list = append(list, p.expression())
	}
	return list
}

// target turns what was parsed as a value into the left side of an assignment.
func (p *Parser) target(n node) target {
	if c, ok := n.(*call); ok {
		switch {
		case c.bare:
			return p.scope.declare(c.name)
		case c.receiver != nil && c.block == nil && (c.name == "[]" || len(c.args) == 0):
			return c
		}
	} else if t, ok := n.(target); ok {
		return t
	}
	p.unexpected()
	return nil
}

// scope holds the variable names of a method, a block or the top level. Only a block has a parent.
type scope struct {
	slots  map[string]int
	parent *scope
}

func newScope(parent *scope) *scope { return &scope{map[string]int{}, parent} }

func (s *scope) find(name string) *variable {
	for up := 0; s != nil; s, up = s.parent, up+1 {
		if slot, ok := s.slots[name]; ok {
			return &variable{up, slot}
		}
	}
	return nil
}

// declare returns the variable, adding it to this scope if no enclosing one has it.
func (s *scope) declare(name string) *variable {
	if known := s.find(name); known != nil {
		return known
	}
	return s.shadow(name)
}

func (s *scope) shadow(name string) *variable {
	if _, ok := s.slots[name]; !ok {
		s.slots[name] = len(s.slots)
	}
	return &variable{0, s.slots[name]}
}
