// Package ddl reads what Oracle's DDL says about the columns, the key and the
// rows of tables. It skips what cannot bear on them, such as storage clauses and
// expressions, and is strict about the rest: it is not a syntax checker.
package ddl

import (
	"fmt"
	"strings"
)

// Kind is what a statement does.
type Kind uint8

// The kinds of statement.
const (
	// Other changes no table's columns, key or rows.
	Other Kind = iota
	CreateTable
	AlterTable
	DropTable
	// SetSchema makes Owner the owner of the unqualified names that follow.
	SetSchema
	TruncateTable
	// FlashbackTable takes tables back in time, or out of the recycle bin.
	FlashbackTable
	// DropUser, with CASCADE, drops the tables of the user Name.
	DropUser
	// DropTablespace, with INCLUDING CONTENTS, drops the tables in it.
	DropTablespace
	// EmptyCluster truncates a cluster, or drops it with its tables.
	EmptyCluster
	// DropSnapshot drops a materialized view, and with it a table of its own.
	DropSnapshot
	// Unknown begins with a word that begins no statement.
	Unknown
)

// Name is a table's name. Owner is empty where the statement gives none.
type Name struct{ Owner, Table string }

// Statement is one parsed statement.
type Statement struct {
	Kind Kind
	Line int
	// Owner is empty where the statement names none.
	Owner string
	Name  string
	// Table is what a CreateTable defines.
	Table *Table
	// Temporary, AsSelect and IfNotExists are known of a CreateTable even beside Err.
	Temporary, AsSelect, IfNotExists bool
	// Overflow says that an AlterTable has that word.
	Overflow bool
	// Cascades says that a TruncateTable also empties the tables that refer to it.
	Cascades bool
	// Changes are the clauses of an AlterTable that may bear on columns, key or rows.
	Changes []Change
	// Others are the further tables of a FlashbackTable, or the name that it gives.
	Others []Name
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
	RowMovement  bool
	Overflow     bool
	Cluster      string
	// Uniques are the unique constraints.
	Uniques []Key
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
	Null bool
	// Default is true for any default but NULL, and for an expression whose value is stored.
	Default       bool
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
	for s := scriptScanner(script); ; {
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

// ParseOne parses text that is known to be a single statement, as in the redo.
func ParseOne(sql string) Statement {
	s := newScanner(strings.TrimRight(sql, "\x00"))
	var tokens []token
	for t := s.next(); t.kind != end && !t.is(";"); t = s.next() {
		tokens = keep(tokens, t)
	}
	if tokens == nil {
		return Statement{Kind: Unknown, Line: 1, Err: &Error{1, "there is no statement"}}
	}
	statement := parseStatement(tokens)
	if s.err != nil && statement.Kind != Other {
		statement.Err, statement.Table = s.err, nil
	}
	return statement
}

// ParseType parses a column's type.
func ParseType(text string) (Type, bool) {
	var failure *Error
	p := &parser{err: &failure}
	s := newScanner(text)
	for t := s.next(); t.kind != end; t = s.next() {
		p.tokens = append(p.tokens, t)
	}
	t := p.columnType()
	return t, failure == nil && !p.more()
}

func parseStatement(tokens []token) Statement {
	if len(tokens) <= MostWords {
		return parseWhole(tokens)
	}
	const head = 100 // enough for its kind and name
	s := parseWhole(tokens[:head])
	if s.Kind != Other {
		s.Table, s.Changes = nil, nil
		s.Err = &Error{s.Line, fmt.Sprintf("the statement has more than the limit of %d words and signs", MostWords)}
	}
	return s
}

func parseWhole(tokens []token) Statement {
	s := Statement{Line: tokens[0].line}
	p := &parser{tokens: tokens, line: s.Line, err: &s.Err}
	named := func(kind Kind) {
		p.take("IF", "EXISTS")
		s.Kind = kind
		s.Owner, s.Name = p.qualifiedName()
	}
	switch {
	case p.take("CREATE"):
		p.create(&s)
	case p.take("ALTER", "TABLE"):
		named(AlterTable)
		s.Overflow = p.has("OVERFLOW")
		s.Changes = p.changes()
	case p.take("RENAME"):
		named(AlterTable)
		s.Changes = []Change{p.rename()}
	case p.take("DROP", "TABLE"):
		named(DropTable)
	case p.take("TRUNCATE", "TABLE"):
		named(TruncateTable)
		s.Cascades = p.has("CASCADE")
	case p.take("FLASHBACK", "TABLE"):
		named(FlashbackTable)
		s.Others = p.flashedBack(s.Owner)
	case p.take("TRUNCATE", "CLUSTER"), p.has("INCLUDING", "TABLES") && p.take("DROP", "CLUSTER"):
		named(EmptyCluster)
	case p.has("CASCADE") && p.take("DROP", "USER"):
		named(DropUser)
	case p.has("INCLUDING", "CONTENTS") && p.take("DROP", "TABLESPACE"):
		named(DropTablespace)
	case p.take("DROP", "MATERIALIZED", "VIEW"), p.take("DROP", "SNAPSHOT"):
		if !p.has("ON") && !p.has("PRESERVE", "TABLE") {
			named(DropSnapshot)
		}
	case p.take("ALTER", "SESSION"):
		if p.find("CURRENT_SCHEMA", "=") {
			s.Kind, s.Owner = SetSchema, p.name()
		}
	case !isVerb(p.peek()):
		s.Kind = Unknown
		p.unexpected("a statement")
	}
	return s
}

func (p *parser) flashedBack(owner string) []Name {
	var names []Name
	for p.take(",") {
		owner, table := p.qualifiedName()
		names = append(names, Name{owner, table})
	}
	if p.find("RENAME", "TO") {
		names = append(names, Name{owner, p.name()})
	}
	return names
}
