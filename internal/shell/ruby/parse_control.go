package ruby

func (p *Parser) keyword() node {
	t := p.token
	if p.isOneOf("class module alias undef redo super self") {
		p.failAt(t.at, "'%s' is outside the Ruby that this shell runs", t.text)
	}
	if !p.isOneOf("nil true false if unless while until for case begin def yield return break next retry") {
		p.unexpected()
	}
	p.advance()
	switch t.text {
	case "nil":
		return literal{}
	case "true", "false":
		return literal{t.text == "true"}
	case "if":
		return p.branches(p.logical())
	case "unless":
		return p.branches(negation{p.logical()})
	case "while":
		return &whileLoop{condition: p.loopHead(), body: p.bodyToEnd()}
	case "until":
		return &whileLoop{condition: negation{p.loopHead()}, body: p.bodyToEnd()}
	case "for":
		return p.forLoop(t.at)
	case "case":
		return p.choice(t.at)
	case "begin":
		return p.guardedBody()
	case "def":
		return p.definition()
	case "yield":
		c := &call{at: t.at, receiver: givenBlock{t.at}, name: "call"}
		p.callTail(c)
		return c
	default:
		return p.jump(t)
	}
}

func (p *Parser) bodyToEnd() node {
	body := p.statements("end")
	p.advance()
	return body
}

// clause parses the body after a condition.
func (p *Parser) clause(closers string) node {
	if p.token.kind != tokenNewline && !p.is("then") {
		p.unexpected()
	}
	p.skipNewlines()
	p.accept("then")
	return p.statements(closers)
}

func (p *Parser) branches(condition node) node {
	defer p.nest()()
	n := &conditional{condition: condition, then: p.clause("elsif else end")}
	if p.accept("elsif") {
		n.otherwise = p.branches(p.logical())
	} else {
		p.accept("else")
		n.otherwise = p.bodyToEnd()
	}
	return n
}

func (p *Parser) loopHead() node {
	defer p.allowDo(false)()
	head := p.logical()
	if !p.accept("do") && p.token.kind != tokenNewline {
		p.unexpected()
	}
	return head
}

func (p *Parser) name() string {
	if p.token.kind != tokenName {
		p.unexpected()
	}
	name := p.token.text
	p.advance()
	return name
}

func (p *Parser) forLoop(at Position) node {
	loop := &forLoop{at: at, item: p.scope.declare(p.name())}
	if p.is(",") {
		several := &destructuring{targets: []target{loop.item}, rest: -1}
		for p.accept(",") {
			several.targets = append(several.targets, p.scope.declare(p.name()))
		}
		loop.item = several
	}
	p.expect("in")
	loop.items = p.loopHead()
	loop.body = p.bodyToEnd()
	return loop
}

func (p *Parser) choice(at Position) node {
	n := &choice{at: at}
	if p.token.kind != tokenNewline && !p.is("when") {
		n.subject = p.logical()
	}
	for p.skipNewlines(); p.accept("when"); {
		var tests call
		p.arguments(&tests, "")
		n.cases = append(n.cases, when{tests.args, p.clause("when else end")})
	}
	if !p.accept("else") && !p.is("end") {
		p.unexpected()
	}
	n.otherwise = p.bodyToEnd()
	return n
}

// guardedBody parses statements with any rescue, else and ensure clauses, and the closing end.
func (p *Parser) guardedBody() node {
	const closers = "rescue else ensure end"
	n := &guarded{body: p.statements(closers)}
	for p.accept("rescue") {
		var clause rescue
		for p.token.kind != tokenNewline && !p.isOneOf("=> then") {
			clause.classes = append(clause.classes, p.expression())
			p.acceptInfix(",")
		}
		if p.accept("=>") {
			clause.into = p.scope.declare(p.name())
		}
		clause.body = p.clause(closers)
		n.rescues = append(n.rescues, clause)
	}
	if p.accept("else") {
		n.otherwise = p.statements("ensure end")
	}
	if p.accept("ensure") {
		n.ensure = p.statements("end")
	}
	p.expect("end")
	return n
}

func (p *Parser) jump(t token) node {
	n := &jump{at: t.at, keyword: t.text, value: literal{}}
	if p.startsArgument(true) || p.isOneOf("( {") {
		n.value = p.expression()
		if t.text == "return" {
			n.value = p.valueList(n.value)
		}
	}
	return n
}

// enter starts a scope, which lasts until the result is called.
func (p *Parser) enter(parent *scope) (leave func()) {
	outer := p.scope
	p.scope = newScope(parent)
	return func() { p.scope = outer }
}

func (p *Parser) definition() node {
	n := &definition{name: p.name(), code: &code{}}
	defer p.enter(nil)()
	if p.acceptInfix("(") {
		p.parameters(n.code, ")")
	} else if p.token.kind != tokenNewline {
		p.parameters(n.code, "")
	}
	n.code.body = p.guardedBody()
	return n
}

func (p *Parser) lambda() node {
	p.advance()
	defer p.enter(p.scope)()
	n := &blockLiteral{code: &code{}, strict: true}
	if p.accept("(") {
		p.parameters(n.code, ")")
	} else if p.token.kind == tokenName {
		p.parameters(n.code, "")
	}
	p.blockBody(n.code)
	return n
}

func (p *Parser) block() node {
	defer p.enter(p.scope)()
	n := &blockLiteral{code: &code{}}
	p.blockBody(n.code)
	return n
}

func (p *Parser) blockBody(c *code) {
	braces := p.acceptInfix("{")
	if !braces && !p.acceptInfix("do") {
		p.unexpected()
	}
	if !p.accept("||") && p.accept("|") {
		p.parameters(c, "|")
	}
	if braces {
		c.body = p.statements("}")
		p.advance()
	} else {
		c.body = p.guardedBody()
	}
}

// parameters parses a parameter list and its closer, if it has one.
func (p *Parser) parameters(c *code, closer string) {
	c.rest = -1
	for more := !p.is(closer); more; more = p.acceptInfix(",") {
		switch t := p.token; {
		case t.kind == tokenLabel:
			p.failAt(t.at, "keyword parameters are outside the Ruby that this shell runs; take a hash")
		case p.accept("&"):
			c.block = p.scope.shadow(p.name())
		default:
			p.parameter(c, closer)
		}
	}
	if closer != "" {
		p.skipNewlines()
		p.expect(closer)
	}
}

func (p *Parser) parameter(c *code, closer string) {
	var initial node
	switch {
	case p.accept("("):
		defer p.nest()()
		var inner code
		p.parameters(&inner, ")")
		c.targets = append(c.targets, &inner.destructuring)
		c.required++
	case p.accept("*"):
		c.rest = len(c.targets)
		c.targets = append(c.targets, p.scope.shadow(p.name()))
	default:
		c.targets = append(c.targets, p.scope.shadow(p.name()))
		if !p.accept("=") {
			c.required++
		} else if closer == "|" {
			initial = p.postfix()
		} else {
			initial = p.expression()
		}
	}
	c.defaults = append(c.defaults, initial)
}
