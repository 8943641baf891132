package ruby

import "strings"

func (p *Parser) logical() node {
	n := p.negated()
	for p.isOneOf("and or") {
		either := p.is("or")
		p.acceptInfix(p.token.text)
		n = &shortCircuit{n, p.negated(), either}
	}
	return n
}

func (p *Parser) negated() node {
	if p.acceptInfix("not") {
		defer p.nest()()
		return negation{p.negated()}
	}
	return p.expression()
}

func (p *Parser) expression() node {
	n := p.binary(1)
	if !p.acceptInfix("?") {
		return n
	}
	defer p.nest()()
	then := p.expression()
	p.skipNewlines()
	p.expect(":")
	p.skipNewlines()
	return &conditional{n, then, p.expression()}
}

const powerPrecedence = 11

// precedence is how tightly a binary operator binds, and zero for any other token.
func precedence(t token) int {
	if t.kind == tokenOperator {
		for i, level := range [...]string{".. ...", "||", "&&", "<=> == === != =~ !~", "< <= > >=", "| ^", "&", "<< >>", "+ -", "* / %", "**"} {
			if oneOf(t.text, level) {
				return i + 1
			}
		}
	}
	return 0
}

func (p *Parser) binary(least int) node {
	defer p.nest()()
	n := p.unary()
	for level := precedence(p.token); level >= least; level = precedence(p.token) {
		operator := p.token
		p.advance()
		if operator.text[0] == '.' && p.isOneOf(") ]") {
			return &rangeLiteral{operator.at, n, literal{}, operator.text == "..."}
		}
		p.skipNewlines()
		n = combine(operator.at, operator.text, n, p.binary(min(level+1, powerPrecedence)))
	}
	return n
}

func combine(at Position, operator string, left, right node) node {
	switch operator {
	case "&&", "||":
		return &shortCircuit{left, right, operator == "||"}
	case "..", "...":
		return &rangeLiteral{at, left, right, operator == "..."}
	case "!=", "!~":
		return negation{combine(at, "="+operator[1:], left, right)}
	}
	return &call{at: at, receiver: left, name: operator, args: []node{right}}
}

func (p *Parser) unary() node {
	if t := p.token; p.isOneOf("! - + ~ defined?") {
		defer p.nest()()
		p.advance()
		switch t.text {
		case "!":
			return negation{p.unary()}
		case "defined?":
			return definedTest{p.unary()}
		}
		return &call{at: t.at, receiver: p.binary(powerPrecedence), name: t.text + "@"}
	}
	n := p.postfix()
	if !p.isOneOf("= += -= *= /= %= **= ||= &&= |= &= ^= <<= >>=") {
		return n
	}
	assigned := &assignment{at: p.token.at, target: p.target(n), operator: strings.TrimSuffix(p.token.text, "=")}
	p.acceptInfix(p.token.text)
	assigned.value = p.expression()
	return assigned
}

func (p *Parser) postfix() node {
	n := p.primary()
	for {
		t := p.token
		switch {
		case p.isOneOf(". &. ::"):
			p.acceptInfix(t.text)
			n = p.member(n, t.text)
		case p.accept("["):
			index := &call{at: t.at, receiver: n, name: "[]"}
			p.enclosedArguments(index, "]")
			n = index
		default:
			return n
		}
	}
}

func (p *Parser) member(receiver node, separator string) node {
	name := p.token
	c := &call{at: name.at, receiver: receiver, name: name.text, skipNil: separator == "&."}
	switch {
	case p.is("("):
		c.name = "call"
	case name.kind == tokenName || name.kind == tokenConstant:
		p.advance()
	default:
		p.unexpected()
	}
	if separator == "::" && name.kind == tokenConstant && !p.is("(") {
		return &constant{name.at, receiver, name.text}
	}
	p.callTail(c)
	return c
}

// callTail parses the arguments and the block that follow a method's name, and reports whether there were any.
func (p *Parser) callTail(c *call) bool {
	found := true
	switch {
	case p.is("(") && !p.token.spaceBefore:
		p.advance()
		p.enclosedArguments(c, ")")
	case p.startsArgument(true):
		restore := p.allowDo(false)
		p.arguments(c, "")
		restore()
		if p.is("{") {
			p.unexpected()
		}
	default:
		found = false
	}
	if p.is("{") || p.is("do") && !p.noDo {
		c.block, found = p.block(), true
	}
	return found
}

// startsArgument reports whether the current token begins the arguments of a call without parentheses.
// After a variable, a bracket or a sign is an operator instead.
func (p *Parser) startsArgument(afterMethod bool) bool {
	switch t := p.token; t.kind {
	case tokenLiteral, tokenName, tokenConstant, tokenGlobal, tokenLabel:
		return true
	case tokenKeyword:
		return oneOf(t.text, "nil true false self not defined? case yield")
	case tokenOperator:
		return afterMethod && t.spaceBefore && (oneOf(t.text, "[ ( -> ! ~") || !t.spaceAfter && oneOf(t.text, "- * ** & ::"))
	default:
		return false
	}
}

func (p *Parser) enclosedArguments(c *call, closer string) {
	defer p.allowDo(true)()
	p.skipNewlines()
	p.arguments(c, closer)
	p.skipNewlines()
	p.expect(closer)
}

// arguments parses a list. Pairs without braces gather in one hash.
func (p *Parser) arguments(c *call, closer string) {
	var pairs *hashLiteral
	for !p.is(closer) {
		switch {
		case p.accept("*"):
			c.args = append(c.args, splat{p.expression()})
		case p.accept("&"):
			c.block = p.expression()
		default:
			key, value := p.pair()
			if value == nil && pairs != nil {
				p.failAt(p.previous.at, "a plain value cannot follow key => value pairs; put the pairs in { }")
			}
			if value == nil {
				c.args = append(c.args, key)
				break
			}
			if pairs == nil {
				pairs = &hashLiteral{}
				c.args = append(c.args, pairs)
			}
			pairs.add(key, value)
		}
		if !p.acceptInfix(",") {
			return
		}
	}
}

// pair parses "key => value" or "key: value". A lone value comes back as a key, and **hash as a value.
func (p *Parser) pair() (key, value node) {
	if p.accept("**") {
		return nil, p.expression()
	}
	if t := p.token; t.kind == tokenLabel {
		p.advance()
		p.skipNewlines()
		return literal{Symbol(t.text)}, p.expression()
	}
	key = p.negated()
	if _, quoted := key.(*stringLiteral); quoted && !p.token.spaceBefore && p.acceptInfix(":") {
		return &call{receiver: key, name: "to_sym"}, p.expression()
	}
	if p.acceptInfix("=>") {
		value = p.expression()
	}
	return key, value
}

func (p *Parser) primary() node {
	t := p.token
	switch t.kind {
	case tokenLiteral:
		return p.adjacentLiterals()
	case tokenGlobal:
		p.advance()
		return global(t.text)
	case tokenName, tokenConstant:
		p.advance()
		return p.named(t)
	case tokenKeyword:
		return p.keyword()
	default:
		return p.bracketed()
	}
}

// adjacentLiterals joins strings that stand side by side.
func (p *Parser) adjacentLiterals() node {
	n := p.token.literal
	p.advance()
	for first, ok := n.(*stringLiteral); ok; p.advance() {
		next, joined := p.token.literal.(*stringLiteral)
		if !joined {
			break
		}
		first.parts = append(first.parts, next.parts...)
	}
	return n
}

func (p *Parser) named(t token) node {
	if !p.startsArgument(false) && (!p.is("(") || p.token.spaceBefore) {
		if t.kind == tokenConstant {
			return &constant{at: t.at, name: t.text}
		}
		if local := p.scope.find(t.text); local != nil {
			return local
		}
	}
	c := &call{at: t.at, name: t.text}
	c.bare = !p.callTail(c)
	return c
}

func (p *Parser) bracketed() node {
	switch {
	case p.accept("("):
		body := p.statements(")")
		p.advance()
		return body
	case p.accept("["):
		var list call
		p.enclosedArguments(&list, "]")
		return arrayLiteral(list.args)
	case p.acceptInfix("{"):
		return p.hash()
	case p.is("->"):
		return p.lambda()
	case p.accept("::") && p.token.kind == tokenConstant:
		return p.primary()
	}
	p.unexpected()
	return nil
}

func (p *Parser) hash() node {
	defer p.allowDo(true)()
	pairs := &hashLiteral{}
	for !p.is("}") {
		key, value := p.pair()
		if value == nil && p.token.kind != tokenEnd {
			p.failAt(p.token.at, "expected => after the key")
		}
		pairs.add(key, value)
		if p.skipNewlines(); !p.acceptInfix(",") {
			break
		}
	}
	p.expect("}")
	return pairs
}
