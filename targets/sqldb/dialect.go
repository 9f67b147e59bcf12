package sqldb

import (
	"context"
	"database/sql"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// dialect is all that differs between databases. Each has a file of its own.
type dialect interface {
	server
	catalog
	syntax
}

func newDialect(settings grammar.SQL) (dialect, error) {
	if settings.Dialect == "sqlite" {
		return newSQLite(settings.Address), nil
	}
	return nil, change.Errorf(change.Misconfigured, "the SQL dialect %q is not supported by this version", settings.Dialect).
		WithCure("write the target as sqlite:PATH")
}

// server reaches a database and understands its errors.
type server interface {
	// String names the database in messages. It holds no password.
	String() string
	// open gives errNoDatabase if there is none, unless the access may create it.
	open(access access) (*sql.DB, error)
	// diagnose sorts an error of the driver, and gives its cure if it knows one.
	diagnose(err error) (f fault, cure string)
}

// access is what a connection may do.
type access uint8

const (
	accessRead access = iota
	accessWrite
	accessCreate
)

// fault is what an error of the driver means for the checkpoint.
type fault uint8

const (
	faultOther fault = iota
	faultPassing
	// faultDuplicate is a unique key that is taken. Only the statement was undone.
	faultDuplicate
	// faultRow is any other objection to one row's values.
	faultRow
)

// catalog knows a database's names, tables and types.
type catalog interface {
	// fold gives the same result for names that the database takes for one.
	fold(name string) string
	checkTableName(name string) error
	// describe returns nil for a table that does not exist.
	describe(ctx context.Context, conn *sql.Conn, name string) (*layout, error)
	// columnType returns a type that holds every value of a source column.
	columnType(source *change.Column) string
	// converter fails if the target column would alter the source's values as a
	// rule. Where only some are at risk, the result refuses those.
	converter(source *change.Column, target layoutColumn) (converter, error)
}

// syntax writes the parts of statements that are not standard.
type syntax interface {
	quote(name string) string
	// table quotes and qualifies a table's name.
	table(name string) string
	// marker stands for a statement's nth argument, from 1.
	marker(n int) string
	// verb returns INSERT or UPDATE in a form that fails on a duplicate key.
	verb(word string) string
	// same is an exact comparison in which NULL equals NULL.
	same(column, marker string) string
	// oneOf narrows a condition to one of the rows that meet it.
	oneOf(table *layout, condition string) (string, error)
	// ownTypes are the column types of the loader's own tables.
	ownTypes() (name, integer, text string)
	// temporary returns the qualified name and the CREATE statement of a table that
	// lasts as long as the connection. It has the columns source_rowid (its key),
	// ordinal and moved, and then the given ones, which alter no value.
	temporary(name string, columns []string) (qualified, create string)
}

// layout is a table as the database has it.
type layout struct {
	name    string
	columns []layoutColumn
	// unique lists the sets of columns in which no two rows are exactly equal.
	unique [][]string
	// address is an expression that tells equal rows apart, if there is one.
	address string
	// customized says that it has triggers or indexes that are not the loader's.
	customized bool
}

// layoutColumn is a column that can be written.
type layoutColumn struct {
	name     string
	declared string
	// required is NOT NULL with no default.
	required bool
	// numbered says that NULL turns into a new number.
	numbered bool
}

// markers hands out the markers of one statement, in the order of its arguments.
type markers struct {
	syntax syntax
	used   int
}

func (m *markers) next() string {
	m.used++
	return m.syntax.marker(m.used)
}

// list returns n markers with commas between them.
func (m *markers) list(n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = m.next()
	}
	return commas(parts)
}

// equal returns "column = marker" for each column.
func (m *markers) equal(columns ...string) []string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = column + " = " + m.next()
	}
	return parts
}

func commas(parts []string) string { return strings.Join(parts, ", ") }

func allOf(conditions []string) string {
	if len(conditions) == 0 {
		return "1 = 1"
	}
	return strings.Join(conditions, " AND ")
}

// pick returns the items at the given indexes.
func pick(items []string, indexes []int) []string {
	picked := make([]string, len(indexes))
	for n, i := range indexes {
		picked[n] = items[i]
	}
	return picked
}
