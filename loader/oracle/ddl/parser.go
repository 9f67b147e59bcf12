package ddl

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
)

// parser reads a statement, or a part of one. The first failure sticks, and
// makes every parser of the statement look empty, so that loops end.
type parser struct {
	tokens []token
	// line is that of the latest token.
	line int
	err  **Error
}

func (p *parser) more() bool { return len(p.tokens) > 0 && *p.err == nil }

func (p *parser) peek() token {
	if !p.more() {
		return token{line: p.line}
	}
	return p.tokens[0]
}

func (p *parser) next() token {
	t := p.peek()
	if p.more() {
		p.tokens, p.line = p.tokens[1:], t.line
	}
	return t
}

func (p *parser) failf(format string, args ...any) {
	if *p.err == nil {
		*p.err = &Error{p.peek().line, fmt.Sprintf(format, args...)}
	}
}

func (p *parser) unexpected(wanted string) {
	switch t := p.peek(); t.kind {
	case end:
		p.failf("%s is missing", wanted)
	case literal:
		p.failf("expected %s, found a quoted text", wanted)
	case number:
		p.failf("expected %s, found a number", wanted)
	default:
		p.failf("expected %s, found %q", wanted, t.text)
	}
}

// at reports whether these keywords or symbols come next, in this order.
func (p *parser) at(texts ...string) bool {
	if !p.more() || len(texts) > len(p.tokens) {
		return false
	}
	for i, text := range texts {
		if !p.tokens[i].is(text) {
			return false
		}
	}
	return true
}

// take moves past the sequence if it comes next.
func (p *parser) take(texts ...string) bool {
	found := p.at(texts...)
	for i := 0; found && i < len(texts); i++ {
		p.next()
	}
	return found
}

// takeAny moves past one of the keywords or symbols if it comes next.
func (p *parser) takeAny(texts ...string) bool { return p.peek().is(texts...) && p.take(p.peek().text) }

func (p *parser) expect(texts ...string) {
	if !p.take(texts...) {
		p.unexpected(strings.Join(texts, " "))
	}
}

// find moves past the first such sequence outside parentheses, or to the end.
func (p *parser) find(texts ...string) bool {
	for ; p.more(); p.skip() {
		if p.take(texts...) {
			return true
		}
	}
	return false
}

// has reports whether find would succeed, and stays in place.
func (p *parser) has(texts ...string) bool {
	var failure *Error
	ahead := parser{p.tokens, p.line, &failure}
	return ahead.find(texts...)
}

// inClause returns the first of these keywords in the rest of this clause of ALTER TABLE, or "". It stays in place.
func (p *parser) inClause(texts ...string) string {
	var failure *Error
	for ahead := (parser{p.tokens, p.line, &failure}); ahead.more(); {
		if t := ahead.peek(); t.is(texts...) {
			return t.text
		}
		if ahead.skip(); ahead.peek().is("ADD", "MODIFY", "DROP") {
			break
		}
	}
	return ""
}

// skip moves past a token, or all that a parenthesis encloses.
func (p *parser) skip() {
	if !p.skipList() {
		p.next()
	}
}

func (p *parser) skipList() bool { return p.at("(") && p.list() != nil }

// list reads "(a, b, ...)" and returns a parser for each element.
func (p *parser) list() []*parser {
	p.expect("(")
	var elements []*parser
	start, startLine, opened := p.tokens, p.line, p.line
	for depth := 0; p.more(); {
		switch t := p.next(); {
		case depth == 0 && t.is(",", ")"):
			elements = append(elements, &parser{start[:len(start)-len(p.tokens)-1], startLine, p.err})
			if start, startLine = p.tokens, p.line; t.is(")") {
				return elements
			}
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
	}
	p.line = opened
	p.failf("a parenthesis is never closed; the statement may have been cut short")
	return nil
}

func (p *parser) name() string {
	switch t := p.peek(); {
	case !t.isName() || t.text == "":
		p.unexpected("a name")
	case strings.ContainsRune(t.text, utf8.RuneError):
		p.failf("the name %s has characters that are not UTF-8; save the file as UTF-8", t.text)
	}
	return p.next().text
}

func (p *parser) qualifiedName() (owner, name string) {
	if name = p.name(); p.take(".") {
		return name, p.name()
	}
	return "", name
}

// roomForColumn fails if a list that has so many may have no more.
func (p *parser) roomForColumn(count int) {
	if count >= change.MostColumns {
		p.failf("the statement lists more than the limit of %d columns", change.MostColumns)
	}
}

func (p *parser) names() []string {
	var names []string
	for _, element := range p.list() {
		p.roomForColumn(len(names))
		names = append(names, element.name())
		if element.more() {
			element.unexpected("a comma")
		}
	}
	return names
}
