// Package expression reads the part of Oracle's SQL that filters, masks and computed
// columns are written in. It knows syntax only: types need a table, and belong to the loader.
package expression

import (
	"fmt"
	"slices"
)

// Error is a mistake in an expression. It never quotes a literal, which may be a secret.
type Error struct {
	// Offset is in bytes from the start of the expression.
	Offset int
	// Text gives the cause and the cure.
	Text string
}

func (e *Error) Error() string { return e.Text }

func errorAt(offset int, format string, args ...any) *Error {
	return &Error{Offset: offset, Text: fmt.Sprintf(format, args...)}
}

// Kind says what a Node is, and so what its fields mean.
type Kind uint8

// The kinds of Node.
const (
	// Column has its name in Text.
	Column Kind = iota
	// Number has its digits in Text, with the suffix F or D of a binary one.
	Number
	// String has its characters in Text.
	String
	// Word is NULL, TRUE or FALSE.
	Word
	// Typed is a DATE, TIMESTAMP or INTERVAL literal. An interval's Type is named after its fields.
	Typed
	// Operator is AND, OR, NOT, a comparison, IS NULL, IN, BETWEEN, LIKE, ||, +, -, * or /.
	// AND, OR and || have any number of Args, and a sign has one.
	Operator
	// Call has the function in Text. TRIM's Args are the text, then the character.
	Call
	// SearchedCase has pairs of condition and result, and last the result of ELSE.
	SearchedCase
	// SimpleCase is like SearchedCase, after the value that the first of each pair is compared with.
	SimpleCase
	// Cast has one of Args, and a Type.
	Cast
)

// Node is an expression, or a part of one. It is not modified after Parse.
type Node struct {
	Kind Kind
	// Offset is where its name, literal or operator stands.
	Offset int
	Text   string
	Args   []*Node
	// Old marks OLD.COLUMN.
	Old bool
	// Not marks IS NOT NULL, NOT IN, NOT BETWEEN and NOT LIKE.
	Not bool
	// Side is TRIM's LEADING or TRAILING, or empty for both.
	Side string
	Type *Type
}

// Type is a type as it was written.
type Type struct {
	Offset int
	// Name is its words before the parentheses, and Suffix those after them.
	Name, Suffix string
	// Sizes are the numbers in parentheses, and Unit is BYTE, CHAR or empty.
	Sizes []int
	Unit  string
}

func (n *Node) walk(visit func(*Node)) {
	visit(n)
	for _, arg := range n.Args {
		arg.walk(visit)
	}
}

func (n *Node) has(wanted func(*Node) bool) bool {
	return wanted(n) || slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.has(wanted) })
}

// Columns returns the names of the columns that it reads, new or old, each once and in order of first use.
func (n *Node) Columns() []string {
	var names []string
	seen := map[string]bool{}
	n.walk(func(n *Node) {
		if n.Kind == Column && !seen[n.Text] {
			names, seen[n.Text] = append(names, n.Text), true
		}
	})
	return names
}

// UsesOld reports whether it reads the row as it was before an update.
func (n *Node) UsesOld() bool { return n.has(func(n *Node) bool { return n.Old }) }

// UsesOldOf is UsesOld for the columns whose names meant accepts.
func (n *Node) UsesOldOf(meant func(name string) bool) bool {
	return n.has(func(n *Node) bool { return n.Old && meant(n.Text) })
}

// Calls reports whether it calls a function, which is named in upper case.
func (n *Node) Calls(function string) bool {
	return n.has(func(n *Node) bool { return (n.Kind == Call || n.Kind == Cast) && n.Text == function })
}

// ComparesWithNull reports whether it has a test that a literal NULL, or an empty text, keeps from ever holding.
func (n *Node) ComparesWithNull() bool {
	isNull := func(n *Node) bool { return n.Kind == Word && n.Text == "NULL" || n.Kind == String && n.Text == "" }
	return n.has(func(n *Node) bool {
		return n.Kind == Operator && (among(" = <> < <= > >= LIKE ", n.Text) || n.Text == "IN" && n.Not) && slices.ContainsFunc(n.Args, isNull)
	})
}
