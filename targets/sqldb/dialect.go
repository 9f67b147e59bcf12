package sqldb

import (
	"context"
	"database/sql"
	"errors"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// dialect is all that differs between databases. Each has the files that bear its name, and embeds standard.
type dialect interface {
	server
	catalog
	syntax
	alterations
	bulk
	viewer
}

// settings is what a control file says of the database.
type settings struct {
	grammar.SQL
	// login is the Validation line, which overrules a login in the address.
	login grammar.Login
	// dir is where a relative path in the address starts.
	dir string
}

// newDialect does no I/O. Its error never shows a password.
func newDialect(plan *grammar.Plan) (d dialect, err error) {
	s := settings{SQL: plan.Output.SQL, login: plan.Output.Login, dir: plan.Dir}
	if s.Dialect != "odbc" && s.Behind != "" && s.Behind != s.Dialect {
		return nil, change.Errorf(change.Misconfigured, "%s: the address is one of %s, but sql~dialect says %s", plan.Output.At, s.Dialect, s.Behind).
			WithCure("remove that line, which is for ODBC")
	}
	if strayLogin(s) {
		return nil, change.Errorf(change.Misconfigured, "%s: the address has its password after a mark that does not separate options there",
			plan.Output.At).WithCure("give the login in a line Validation~USER~PASSWORD")
	}
	switch s.Dialect {
	case "mysql":
		d, err = newMySQL(s)
	case "postgres":
		d, err = newPostgres(s)
	case "sqlserver":
		d, err = newSQLServer(s)
	case "oracle":
		d, err = newOracle(s)
	case "odbc":
		d, err = newODBC(s)
	default:
		if d = newSQLite(s.Address); s.Schema != "" {
			err = errors.New("SQLite has no schemas: remove the line sql~schema")
		}
	}
	if err != nil {
		return nil, change.Errorf(change.Misconfigured, "%s: %w", plan.Output.At, err)
	}
	return d, nil
}

// server reaches a database and understands its errors.
type server interface {
	// String names the database in messages. It holds no password.
	String() string
	// callIt overrules that name, for a dialect that is reached through ODBC.
	callIt(alias string)
	// open gives errNoDatabase if there is none, unless the access may create it.
	open(access access) (*sql.DB, error)
	// start sets up a new connection, and learns what the dialect must know of the server.
	start(ctx context.Context, conn *sql.Conn) error
	// cut breaks the connections that the driver has dialed through standard's DialContext.
	cut() bool
	traits() traits
	// diagnose sorts an error of the driver, and gives its cure if it knows one.
	diagnose(err error) (f fault, cure string)
}

// traits is how a database behaves.
type traits struct {
	// ddlCommits says that CREATE, ALTER and DROP commit the open transaction.
	ddlCommits bool
	// looseParents says that a foreign key may point to columns that are not unique.
	looseParents bool
	// savepoint sets one, undo rolls back to it and keeps it, and release frees it. The
	// first two are "" where there are none, and release where that is not needed.
	savepoint, undo, release string
	// uncheck turns the session's CHECK constraints off, and recheck on. Both are "" where that cannot be done.
	uncheck, recheck string
	// errorSpoils says that after a failed statement, the transaction takes nothing but undo.
	errorSpoils bool
	// copiesRenamed says that a renamed column outside the key is added and filled, and the old one stays.
	copiesRenamed bool
	// upperCase says that a name without quotes is upper case. The loader's own names then are too.
	upperCase bool
	// opening runs at the start of each transaction that may write rows.
	opening []string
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
	// faultDuplicate is a unique key that is taken. After it and the two below, the transaction is still open.
	faultDuplicate
	// faultReference is a foreign key that would be broken.
	faultReference
	// faultRow is any other objection to one row's values.
	faultRow
)

// catalog knows a database's names, tables and types.
type catalog interface {
	// fold gives the same result for names that the database takes for one.
	fold(name string) string
	// checkName refuses a table's or a column's name that the database would refuse or cut.
	checkName(name string, isTable bool) error
	// checkSchema is checkName for a schema.
	checkSchema(name string) error
	// home returns the schema of the tables that name none.
	home(ctx context.Context, conn *sql.Conn) (string, error)
	// describe returns nil for a table that does not exist.
	describe(ctx context.Context, conn *sql.Conn, name tableName) (*layout, error)
	// children takes a name with its schema, and returns at least the tables whose rows may go or change with its own.
	children(ctx context.Context, conn *sql.Conn, name tableName) ([]child, error)
	// columnType returns a type, with its collation, that holds every value of a map's column. It needs no connection.
	columnType(m *change.Map, column int) string
	// converter fails if the target column would alter the source's values as a
	// rule. Where only some are at risk, the result refuses those.
	converter(source *change.Column, target layoutColumn) (converter, error)
}

// syntax writes the parts of statements that are not standard.
type syntax interface {
	quote(name string) string
	// table quotes and qualifies a table's name.
	table(name tableName) string
	// marker stands for a statement's nth argument, from 1.
	marker(n int) string
	// typed returns what stands for a column's converted value, given its marker.
	typed(marker string, c *layoutColumn) string
	// equal compares a quoted column exactly with a typed value that is not NULL, by an index if there is one.
	equal(column, value string, c *layoutColumn) string
	// contents selects quoted LOB columns, in at least as many results as it takes to tell different values apart.
	contents(columns []string) string
	// verb returns INSERT or UPDATE in a form that fails on a duplicate key.
	verb(word string) string
	// firstRow returns a query that gives the number 1 if a row of the table meets the condition, and stops there.
	firstRow(table tableName, condition string) string
	// oneOf narrows an UPDATE or DELETE to one of the rows that meet a condition. top goes after the verb.
	oneOf(table *layout, condition string) (top, where string, err error)
}

// alterations writes DDL. Its names are as the database has them, unquoted.
type alterations interface {
	// createTable takes the lines of the columns and the key.
	createTable(table tableName, lines []string) string
	// searchIndex returns an index that finds a row by its content, in a table without a key; or "".
	searchIndex(index string, m *change.Map) string
	addColumn(table tableName, column, declared string) string
	// alterColumn gives a column another type and keeps the rest; or returns nil, if it cannot.
	alterColumn(table *layout, column *layoutColumn, declared string) []string
	// allowNull takes NOT NULL from a column; or returns nil, if it cannot.
	allowNull(table *layout, column *layoutColumn) []string
	renameColumn(table tableName, from, to string) string
	// ownTypes are the column types of the loader's own tables. A name has up to 400 characters, and is compared exactly.
	ownTypes() (name, integer, text string)
	// ownText returns the argument for a value of that text type, which may have megabytes.
	ownText(text string) any
}

// rightsReader is a dialect that can tell cheaply what the login may do.
type rightsReader interface {
	// lacks returns the rights that a run needs on a table, and the login does not have. For a name that has only a schema, it is the right to create one.
	lacks(ctx context.Context, s *session, table tableName) ([]string, error)
	// readOnly reports whether the server takes no writes, and whether that surely holds for this login.
	readOnly(ctx context.Context, s *session) (is, surely bool, err error)
}

// scripter is a dialect whose client needs settings before the statements, to read them as they are meant.
type scripter interface {
	preamble() string
}
