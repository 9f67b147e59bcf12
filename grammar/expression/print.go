package expression

import (
	"strconv"
	"strings"
	"unicode"
)

// String returns the canonical text, which is the same for any spacing, letter
// case, comments and needless parentheses. Fingerprints store it, so it must not change.
func (n *Node) String() string { return n.Renamed(func(name string) string { return name }) }

// Renamed returns the canonical text with other names for the columns.
func (n *Node) Renamed(rename func(column string) string) string {
	p := printer{rename: rename}
	p.node(n, bindsOr)
	return p.String()
}

// How tightly each operator binds.
const (
	bindsOr = iota
	bindsAnd
	bindsNot
	bindsTest
	bindsSum
	bindsProduct
	bindsSign
	bindsAll
)

func (n *Node) binds() int {
	switch {
	case n.Kind != Operator:
		return bindsAll
	case n.Text == "OR":
		return bindsOr
	case n.Text == "AND":
		return bindsAnd
	case n.Text == "NOT":
		return bindsNot
	case n.Text == "*", n.Text == "/":
		return bindsProduct
	case !among(" + - || ", n.Text):
		return bindsTest
	case len(n.Args) == 1:
		return bindsSign
	}
	return bindsSum
}

type printer struct {
	strings.Builder
	rename func(string) string
}

func (p *printer) write(parts ...string) {
	for _, part := range parts {
		p.WriteString(part)
	}
}

func (p *printer) list(nodes []*Node, separator string, least int) {
	for i, n := range nodes {
		if i > 0 {
			p.write(separator)
		}
		p.node(n, least)
	}
}

// node writes n, in parentheses if it binds less tightly than least.
func (p *printer) node(n *Node, least int) {
	if n.binds() < least {
		p.write("(")
		defer p.write(")")
	}
	switch n.Kind {
	case Column:
		if n.Old {
			p.write("OLD.")
		}
		p.write(QuoteName(p.rename(n.Text)))
	case Number, Word:
		p.write(n.Text)
	case String:
		p.write(quote(n.Text))
	case Typed:
		p.write(strings.TrimSpace(n.Type.Name + " " + quote(n.Text) + " " + n.Type.Suffix))
	case Operator:
		p.operator(n)
	case Call:
		p.call(n)
	case Cast:
		p.write("CAST(")
		p.node(n.Args[0], bindsOr)
		p.write(" AS ", n.Type.String(), ")")
	default:
		p.choice(n)
	}
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// QuoteName returns a column's name as an expression must spell it.
func QuoteName(name string) string {
	plain := name == strings.ToUpper(name) && !among(reserved, name) && refusal(name, false) == ""
	for i, r := range name {
		plain = plain && (unicode.IsLetter(r) || i > 0 && (unicode.IsNumber(r) || strings.ContainsRune("_$#", r)))
	}
	if plain {
		return name
	}
	return `"` + name + `"`
}

func (p *printer) operator(n *Node) {
	binds, first, rest, not := n.binds(), n.Args[0], n.Args[1:], " "
	if n.Not {
		not = " NOT "
	}
	switch binds {
	case bindsNot:
		p.write("NOT ")
		p.node(first, binds)
		return
	case bindsSign:
		if p.write(n.Text); first.binds() == bindsSign {
			p.write(" ") // two minus signs would start a comment
		}
		p.node(first, binds)
		return
	case bindsTest:
		binds = bindsSum
		p.node(first, binds)
	default:
		p.node(first, binds)
		binds++
	}
	switch n.Text {
	case "IS NULL":
		p.write(" IS", not, "NULL")
	case "IN":
		p.write(not, "IN (")
		p.list(rest, ", ", bindsOr)
		p.write(")")
	case "BETWEEN":
		p.write(not, "BETWEEN ")
		p.list(rest, " AND ", binds)
	case "LIKE":
		p.write(not, "LIKE ")
		p.list(rest, " ESCAPE ", binds)
	default:
		p.write(" ", n.Text, " ")
		p.list(rest, " "+n.Text+" ", binds)
	}
}

func (p *printer) call(n *Node) {
	p.write(n.Text, "(")
	args := n.Args
	if n.Text == "TRIM" && (n.Side != "" || len(args) > 1) {
		if n.Side != "" {
			p.write(n.Side, " ")
		}
		if len(args) > 1 {
			p.node(args[1], bindsOr)
			p.write(" ")
		}
		p.write("FROM ")
		args = args[:1]
	}
	p.list(args, ", ", bindsOr)
	p.write(")")
}

func (p *printer) choice(n *Node) {
	p.write("CASE")
	args := n.Args
	if n.Kind == SimpleCase {
		p.write(" ")
		p.node(args[0], bindsOr)
		args = args[1:]
	}
	for ; len(args) > 1; args = args[2:] {
		p.write(" WHEN ")
		p.list(args[:2], " THEN ", bindsOr)
	}
	if otherwise := args[0]; otherwise.Kind != Word || otherwise.Text != "NULL" {
		p.write(" ELSE ")
		p.node(otherwise, bindsOr)
	}
	p.write(" END")
}

func (t *Type) String() string {
	if len(t.Sizes) == 0 {
		return t.Name
	}
	size := strconv.Itoa(t.Sizes[0])
	if len(t.Sizes) > 1 {
		size += "," + strconv.Itoa(t.Sizes[1])
	}
	return strings.TrimSpace(t.Name + "(" + strings.TrimSpace(size+" "+t.Unit) + ") " + t.Suffix)
}
