// Package ddl reads what Oracle's DDL says about the columns and the primary
// key of tables. It skips what cannot bear on them, such as storage clauses and
// expressions, and is strict about the rest: it is not a syntax checker.
package ddl

import "fmt"

// Kind is what a statement does.
type Kind uint8

// The kinds of statement.
const (
	// Other changes no table's columns or key.
	Other Kind = iota
	CreateTable
	AlterTable
	DropTable
	// SetSchema makes Owner the owner of the unqualified names that follow.
	SetSchema
)

// Statement is one parsed statement.
type Statement struct {
	Kind Kind
	Line int
	// Owner is empty where the statement names none.
	Owner string
	Name  string
	// Table is what a CreateTable defines.
	Table *Table
	// Changes are the clauses of an AlterTable that may bear on columns or key.
	Changes []Change
	// Err says why the statement cannot be understood. Kind is known even then,
	// and so is Name unless it is empty.
	Err *Error
}

// Error is a statement that cannot be understood.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Organization is how a table keeps its rows.
type Organization uint8

// The ways to keep rows.
const (
	Heap Organization = iota
	IndexOrganized
	Clustered
	External
	Temporary
)

// Table is a table as its DDL states it.
type Table struct {
	Columns      []Column
	Key          Key
	Organization Organization
	Partitioned  bool
	// Hidden names a clause that adds columns which the text does not list.
	Hidden string
}

// Key is a primary key. It has no Columns where there is none.
type Key struct {
	Name     string
	Columns  []string
	Disabled bool
	// Unique marks a unique constraint that stands in for a primary key.
	Unique bool
	// AnyName says that the name is not known. Without it, a key that has no Name has one of Oracle's making.
	AnyName bool
}

// Column holds only what the text says: a key column is not NotNull by implication.
type Column struct {
	Name string
	// Type is zero for a virtual column that states none.
	Type Type
	// NotNull is false for a constraint that rows may break: disabled, not validated or deferrable.
	NotNull bool
	// Null is true where the text says NULL.
	Null          bool
	DefaultOnNull bool
	Identity      bool
	Virtual       bool
	Invisible     bool
	Encrypted     bool
}

// Parse splits a script into statements and parses each. It fails only where it
// cannot tell where statements begin, as after a quote that is never closed.
func Parse(script string) ([]Statement, error) {
	var statements []Statement
	for s := newScanner(script); ; {
		tokens := s.statement()
		if s.err != nil {
			return nil, s.err
		}
		if tokens == nil {
			return statements, nil
		}
		statements = append(statements, parseStatement(tokens))
	}
}

func parseStatement(tokens []token) Statement {
	s := Statement{Line: tokens[0].line}
	p := &parser{tokens: tokens, line: s.Line, err: &s.Err}
	switch {
	case p.take("CREATE"):
		p.create(&s)
	case p.take("ALTER", "TABLE"):
		p.take("IF", "EXISTS")
		s.Kind = AlterTable
		s.Owner, s.Name = p.qualifiedName()
		s.Changes = p.changes()
	case p.take("RENAME"):
		s.Kind = AlterTable
		s.Owner, s.Name = p.qualifiedName()
		s.Changes = []Change{p.rename()}
	case p.take("DROP", "TABLE"):
		p.take("IF", "EXISTS")
		s.Kind = DropTable
		s.Owner, s.Name = p.qualifiedName()
	case p.take("ALTER", "SESSION"):
		if p.find("CURRENT_SCHEMA", "=") {
			s.Kind, s.Owner = SetSchema, p.name()
		}
	}
	return s
}
