package expression

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Parser takes far longer to make than to read an expression with.
type Parser struct {
	words  *lexer.StatefulDefinition
	syntax *participle.Parser[disjunction]
}

// NewParser returns a parser for any number of expressions.
func NewParser() *Parser {
	words := newLexer()
	return &Parser{words, participle.MustBuild[disjunction](participle.Lexer(words), participle.UseLookahead(0))}
}

// Parse reads an expression, and checks its functions and their numbers of arguments.
// Its error is an *Error.
func (p *Parser) Parse(text string) (*Node, error) {
	scanned, mistake := scan(p.words, text)
	if mistake != nil {
		return nil, mistake
	}
	source, err := lexer.Upgrade(scanned)
	var tree *disjunction
	if err == nil {
		tree, err = p.syntax.ParseFromLexer(source)
	}
	if err != nil {
		offset := 0
		if placed, ok := errors.AsType[participle.Error](err); ok {
			offset = placed.Position().Offset
		}
		return nil, scanned.unexpected(offset)
	}
	root, known := tree.node(), signatures()
	if deep := root.below(mostDepth); deep != nil {
		return nil, errorAt(deep.Offset, "more than %d signs or NOTs each take the result of the next; leave out those that cancel", mostDepth)
	}
	root.walk(func(n *Node) {
		switch {
		case mistake != nil:
		case n.Kind == Call:
			mistake = checkCall(n, known)
		case n.Kind == Cast && slices.Contains(n.Type.Sizes, badSize):
			mistake = errorAt(n.Type.Offset, "the size of this type is not a whole number up to 32767; write one such as NUMBER(10,2)")
		}
	})
	if mistake != nil {
		return nil, mistake
	}
	return root, nil
}

// below returns an operation of one argument that lies within so many others, or nil.
func (n *Node) below(depth int) *Node {
	if len(n.Args) == 1 {
		if depth--; depth < 0 {
			return n
		}
	}
	for _, arg := range n.Args {
		if deep := arg.below(depth); deep != nil {
			return deep
		}
	}
	return nil
}

func nodes[T interface{ node() *Node }](parts []T) []*Node {
	list := make([]*Node, len(parts))
	for i, part := range parts {
		list[i] = part.node()
	}
	return list
}

func operator(text string, offset int, args ...*Node) *Node {
	return &Node{Kind: Operator, Text: text, Offset: offset, Args: args}
}

// join applies an operator for which grouping makes no difference, and so keeps none.
func join(text string, offset int, left, right *Node) *Node {
	if left.Kind != Operator || left.Text != text {
		left = operator(text, offset, left)
	}
	if right.Kind == Operator && right.Text == text {
		left.Args = append(left.Args, right.Args...)
	} else {
		left.Args = append(left.Args, right)
	}
	return left
}

func joinAll(text string, terms []*Node) *Node {
	n := terms[0]
	for _, term := range terms[1:] {
		n = join(text, n.Offset, n, term)
	}
	return n
}

func prefixed[T negation | sign](prefixes []*T, n *Node) *Node {
	for _, prefix := range slices.Backward(prefixes) {
		token := sign(*prefix).Token
		n = operator(token.Value, token.Pos.Offset, n)
	}
	return n
}

func (d *disjunction) node() *Node { return joinAll("OR", nodes(d.Terms)) }

func (c *conjunction) node() *Node { return joinAll("AND", nodes(c.Terms)) }

func (p *predicate) node() *Node {
	n := p.Left.node()
	if t := p.Test; t != nil {
		var rest []*Node
		n = operator(t.Compare, t.Pos.Offset, n)
		switch n.Not = t.Not || t.IsNot; {
		case t.Right != nil:
			rest = []*Node{t.Right.node()}
		case t.Is:
			n.Text = "IS NULL"
		case t.In != nil:
			n.Text, rest = "IN", nodes(t.In)
		case t.Between != nil:
			n.Text, rest = "BETWEEN", nodes(t.Between)
		default:
			n.Text, rest = "LIKE", nodes(t.Like)
		}
		n.Args = append(n.Args, rest...)
	}
	return prefixed(p.Nots, n)
}

func (s *sum) node() *Node {
	n := s.First.node()
	for _, next := range s.Rest {
		if text, offset := next.Operator.Value, next.Operator.Pos.Offset; text == "||" {
			n = join(text, offset, n, next.Value.node())
		} else {
			n = operator(text, offset, n, next.Value.node())
		}
	}
	return n
}

func (p *product) node() *Node {
	n := p.First.node()
	for _, next := range p.Rest {
		n = operator(next.Operator.Value, next.Operator.Pos.Offset, n, next.Value.node())
	}
	return n
}

func (p *primary) node() *Node { return prefixed(p.Signs, p.unsigned()) }

func leaf(kind Kind, token lexer.Token) *Node {
	return &Node{Kind: kind, Offset: token.Pos.Offset, Text: strings.Trim(token.Value, `"`)}
}

func (p *primary) unsigned() *Node {
	switch {
	case p.Number.Value != "":
		return leaf(Number, p.Number)
	case p.String.Value != "":
		return &Node{Kind: String, Offset: p.String.Pos.Offset, Text: unquote(p.String.Value)}
	case p.Word.Value != "":
		return leaf(Word, p.Word)
	case p.Column.Value != "":
		return leaf(Column, p.Column)
	case p.Old.Value != "":
		n := leaf(Column, p.Old)
		n.Old = true
		return n
	case p.Name != nil && p.Name.Called:
		n := leaf(Call, p.Name.Name)
		n.Args = nodes(p.Name.Args)
		return n
	case p.Name != nil:
		return leaf(Column, p.Name.Name)
	case p.Group != nil:
		return p.Group.node()
	case p.Literal != nil:
		return p.Literal.node()
	case p.Case != nil:
		return p.Case.node()
	case p.Cast != nil:
		return p.Cast.node()
	}
	return p.Trim.node()
}

func unquote(literal string) string {
	prefix, text, _ := strings.Cut(literal[:len(literal)-1], "'")
	if strings.ContainsAny(prefix, "qQ") {
		return text[1 : len(text)-1]
	}
	return strings.ReplaceAll(text, "''", "'")
}

func (t *typed) node() *Node {
	if t.Span != "" {
		return &Node{Kind: Typed, Offset: t.Interval.Pos.Offset, Text: unquote(t.Span), Type: &Type{Name: "INTERVAL", Suffix: strings.Join(t.Fields, " ")}}
	}
	return &Node{Kind: Typed, Offset: t.Type.Pos.Offset, Text: unquote(t.Text), Type: &Type{Name: t.Type.Value}}
}

func (c *choice) node() *Node {
	n := &Node{Kind: SearchedCase, Offset: c.Pos.Offset, Text: "CASE"}
	if c.Value != nil {
		n.Kind, n.Args = SimpleCase, []*Node{c.Value.node()}
	}
	otherwise := &Node{Kind: Word, Offset: n.Offset, Text: "NULL"}
	if c.Else != nil {
		otherwise = c.Else.node()
	}
	for _, b := range c.Branches {
		n.Args = append(n.Args, b.When.node(), b.Then.node())
	}
	n.Args = append(n.Args, otherwise)
	return n
}

const badSize = 1 << 16

func (c *cast) node() *Node {
	words := append([]string{c.First.Value}, c.Name...)
	t := &Type{Offset: c.First.Pos.Offset, Name: strings.Join(words, " "), Unit: c.Unit, Suffix: strings.Join(c.Suffix, " ")}
	for _, text := range strings.Fields(c.Size + " " + c.Scale) {
		size, err := strconv.ParseInt(text, 10, 16)
		if err != nil {
			size = badSize
		}
		t.Sizes = append(t.Sizes, int(size))
	}
	return &Node{Kind: Cast, Offset: c.Pos.Offset, Text: "CAST", Args: []*Node{c.Value.node()}, Type: t}
}

func (t *trim) node() *Node {
	parts := slices.DeleteFunc([]*disjunction{t.Text, t.Chars, t.From, t.First}, func(d *disjunction) bool { return d == nil })
	return &Node{Kind: Call, Offset: t.Pos.Offset, Text: "TRIM", Side: strings.TrimPrefix(t.Side, "BOTH"), Args: nodes(parts)}
}
