package filter

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/minkedb/minke/internal/filter/javaregex"
	"github.com/minkedb/minke/internal/op"
)

// MaxText is the longest text in the filter language, in bytes.
const MaxText = 4 << 20

// Parse reads the filter language, as in PrefixFilter('a') AND SKIP ValueFilter(=, 'substring:b').
// An error says where the text went wrong, and is op.DoNotRetry.
func Parse(text []byte) (op.Filter, error) {
	if len(text) > MaxText {
		return op.Filter{}, op.Errorf(op.DoNotRetry, "the filter is longer than %d MiB", MaxText>>20)
	}
	p := parser{text: text}
	root, err := p.either(0)
	if err == nil && p.skipSpace() {
		err = errors.New("expected AND, OR or the end")
	}
	if err != nil {
		return op.Filter{}, op.Errorf(op.DoNotRetry, "incorrect filter at byte %d: %w", p.at+1, err)
	}
	spec, err := root.Filter()
	if err != nil {
		return op.Filter{}, op.Errorf(op.DoNotRetry, "incorrect filter: %w", err)
	}
	return spec, nil
}

// The kinds of argument, as letters of a signature.
const (
	textArg       = 't'
	boundArg      = 'b' // text, where empty means none
	numberArg     = 'n'
	flagArg       = 'f'
	operatorArg   = 'o'
	comparatorArg = 'c'
)

// signature returns the kinds of a filter's arguments, and how many it may be given: with no counts, any number.
func signature(name string) (kinds string, counts []int) {
	switch name {
	case "FirstKeyOnlyFilter", "KeyOnlyFilter":
		return "f", []int{0, 1}
	case "PrefixFilter", "ColumnPrefixFilter", "InclusiveStopFilter":
		return "t", []int{1}
	case "MultipleColumnPrefixFilter":
		return "t", nil
	case "ColumnCountGetFilter", "PageFilter":
		return "n", []int{1}
	case "ColumnPaginationFilter":
		return "nn", []int{2}
	case "TimestampsFilter":
		return "n", nil
	case "RowFilter", "FamilyFilter", "QualifierFilter", "ValueFilter":
		return "oc", []int{2}
	case "ColumnRangeFilter":
		return "bfbf", []int{4}
	case "ColumnValueFilter":
		return "ttoc", []int{4}
	case "SingleColumnValueFilter", "SingleColumnValueExcludeFilter":
		return "ttocff", []int{4, 6}
	case "DependentColumnFilter":
		return "ttfoc", []int{2, 3, 5}
	}
	return "", nil
}

const space = " \t\r\n"

type parser struct {
	text []byte
	at   int
}

// skipSpace reports whether any text is left.
func (p *parser) skipSpace() bool {
	p.at = len(p.text) - len(bytes.TrimLeft(p.text[p.at:], space))
	return p.at < len(p.text)
}

func (p *parser) accept(c byte) bool {
	found := p.skipSpace() && p.text[p.at] == c
	if found {
		p.at++
	}
	return found
}

// peekWord returns the text up to the next space or punctuation.
func (p *parser) peekWord() string {
	p.skipSpace()
	rest := p.text[p.at:]
	if end := bytes.IndexAny(rest, space+"(),'"); end >= 0 {
		rest = rest[:end]
	}
	return string(rest)
}

func (p *parser) acceptWord(word string) bool {
	found := p.peekWord() == word
	if found {
		p.at += len(word)
	}
	return found
}

func (p *parser) either(depth int) (*Object, error) {
	return p.joined("OR", "MUST_PASS_ONE", func() (*Object, error) {
		return p.joined("AND", "MUST_PASS_ALL", func() (*Object, error) { return p.operand(depth) })
	})
}

// joined reads a run of parts with one word between them into one flat list.
func (p *parser) joined(word string, join Constant, part func() (*Object, error)) (*Object, error) {
	var parts []any
	for {
		next, err := part()
		if err != nil {
			return nil, err
		}
		if parts = append(parts, next); p.acceptWord(word) {
			continue
		}
		if len(parts) == 1 {
			return next, nil
		}
		return construct("FilterList", []any{join, parts})
	}
}

func (p *parser) operand(depth int) (*Object, error) {
	wrapped := func(class string) (*Object, error) {
		inner, err := p.operand(depth + 1)
		if err != nil {
			return nil, err
		}
		return construct(class, []any{inner})
	}
	switch {
	case depth >= MaxDepth:
		return nil, errTooDeep
	case p.acceptWord("SKIP"):
		return wrapped("SkipFilter")
	case p.acceptWord("WHILE"):
		return wrapped("WhileMatchFilter")
	case p.accept('('):
		inner, err := p.either(depth + 1)
		// HBase lets the text's end close any open groups, and scripts rely on it.
		if err == nil && !p.accept(')') && p.skipSpace() {
			return nil, errors.New("expected AND, OR or )")
		}
		return inner, err
	default:
		return p.call()
	}
}

// call reads one filter with its arguments.
func (p *parser) call() (*Object, error) {
	name := p.peekWord()
	kinds, counts := signature(name)
	if name == "" {
		return nil, errors.New("expected a filter")
	} else if kinds == "" {
		return nil, fmt.Errorf("the language has no filter named %.100q", name)
	}
	if p.at += len(name); !p.accept('(') {
		return nil, fmt.Errorf("expected ( after %s", name)
	}
	var args []any
	for !p.accept(')') {
		if p.accept(',') {
			continue
		}
		if !p.skipSpace() {
			return nil, fmt.Errorf("the arguments of %s are not closed with )", name)
		}
		if counts != nil && len(args) == len(kinds) {
			return nil, fmt.Errorf("%s has too many arguments", name)
		}
		arg, err := p.argument(kinds[len(args)%len(kinds)])
		if err != nil {
			return nil, fmt.Errorf("argument %d of %s: %w", len(args)+1, name, err)
		}
		args = append(args, arg)
	}
	if counts != nil && !slices.Contains(counts, len(args)) {
		return nil, fmt.Errorf("%s lacks an argument", name)
	}
	if name != "DependentColumnFilter" && ordersAMatch(args) {
		return nil, errors.New("regexstring and substring work only with = and !=")
	}
	return construct(name, args)
}

func ordersAMatch(args []any) bool {
	for i, arg := range args {
		if o, ok := arg.(*Object); ok && (o.name == "RegexStringComparator" || o.name == "SubstringComparator") {
			return args[i-1] != Constant("EQUAL") && args[i-1] != Constant("NOT_EQUAL")
		}
	}
	return false
}

func (p *parser) argument(kind byte) (any, error) {
	if kind == numberArg || kind == flagArg || kind == operatorArg {
		word := p.peekWord()
		value, err := bareArgument(kind, word)
		if err == nil {
			p.at += len(word)
		}
		return value, err
	}
	text, err := p.quoted()
	switch {
	case err != nil:
		return nil, err
	case kind == comparatorArg:
		return comparatorArgument(text)
	case kind == textArg || kind == boundArg && len(text) > 0:
		return text, nil
	default:
		return nil, nil
	}
}

// quoted reads text in single quotes, within which two quotes stand for one.
func (p *parser) quoted() ([]byte, error) {
	if !p.accept('\'') {
		return nil, errors.New("expected text in straight single quotes")
	}
	text := []byte{}
	for {
		piece, rest, closed := bytes.Cut(p.text[p.at:], []byte{'\''})
		if !closed {
			return nil, errors.New("the quote is not closed")
		}
		text, p.at = append(text, piece...), p.at+len(piece)+1
		if len(rest) == 0 || rest[0] != '\'' {
			return text, nil
		}
		text, p.at = append(text, '\''), p.at+1
	}
}

func bareArgument(kind byte, word string) (any, error) {
	switch kind {
	case numberArg:
		number, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return nil, errors.New("expected a whole number of up to 64 bits")
		}
		return number, nil
	case flagArg:
		if word = strings.ToLower(word); word != "true" && word != "false" {
			return nil, errors.New("expected true or false")
		}
		return word == "true", nil
	default:
		operator, found := map[string]Constant{
			"<": "LESS", "<=": "LESS_OR_EQUAL", "=": "EQUAL", "!=": "NOT_EQUAL", ">=": "GREATER_OR_EQUAL", ">": "GREATER",
		}[word]
		if !found {
			return nil, errors.New("expected one of < <= = != >= >")
		}
		return operator, nil
	}
}

func comparatorArgument(text []byte) (*Object, error) {
	colon := bytes.IndexByte(text, ':')
	switch operand := text[colon+1:]; string(text[:colon+1]) {
	case "binary:":
		return construct("BinaryComparator", []any{operand})
	case "binaryprefix:":
		return construct("BinaryPrefixComparator", []any{operand})
	case "substring:":
		return construct("SubstringComparator", []any{operand})
	case "regexstring:":
		return construct("RegexStringComparator", []any{operand})
	case "regexstringnocase:":
		return construct("RegexStringComparator", []any{operand, int64(javaregex.CaseInsensitive | javaregex.DotAll)})
	}
	return nil, errors.New("a comparator starts with binary, binaryprefix, substring, regexstring or regexstringnocase, and a colon")
}
