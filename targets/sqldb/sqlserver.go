package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/redoload/redoload/loader/change"
)

// sqlServer is the dialect of Microsoft SQL Server 2016 and later.
type sqlServer struct {
	standard
	address                   sqlServerAddress
	decimalNumbers, textTimes bool
	// described has the sqlServerTable of each table that was described, by its quoted name.
	described sync.Map
}

func newSQLServer(s settings) (dialect, error) {
	address, err := parseSQLServerAddress(s)
	if err != nil {
		return nil, err
	}
	d := &sqlServer{address: address, decimalNumbers: s.DecimalNumbers, textTimes: s.TextTimes}
	// Of a request's 2,100 parameters, the statement, its declarations and its count take one each.
	d.standard = standard{self: d, schema: s.Schema, mostArguments: 2097, mostRows: 1000}
	return d, nil
}

func (d *sqlServer) String() string { return cmp.Or(d.alias, d.address.String()) }

func (d *sqlServer) open(access) (*sql.DB, error) {
	config, err := d.address.config()
	if err != nil {
		return nil, change.Errorf(change.Misconfigured, "the address of %s cannot be used: %w", d, err).
			WithCure("check its options, and the certificate files that they name")
	}
	return sql.OpenDB(&sqlServerConnector{dialect: d, config: config}), nil
}

// start overrules the server's "user options". Without ANSI_WARNINGS a long value is cut
// in silence, and with XACT_ABORT a duplicate key would end the whole transaction.
func (*sqlServer) start(ctx context.Context, conn *sql.Conn) error {
	_, err := conn.ExecContext(ctx, "SET ANSI_NULLS, ANSI_PADDING, ANSI_WARNINGS, ARITHABORT, CONCAT_NULL_YIELDS_NULL, QUOTED_IDENTIFIER ON; "+
		"SET IMPLICIT_TRANSACTIONS, NOCOUNT, NUMERIC_ROUNDABORT, XACT_ABORT OFF; "+
		"SET TEXTSIZE 2147483647; SET LOCK_TIMEOUT 30000; SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
	return err
}

// traits sets the savepoint again after an undo, which may use it up.
func (*sqlServer) traits() traits {
	return traits{savepoint: "SAVE TRANSACTION redoload", undo: "ROLLBACK TRANSACTION redoload; SAVE TRANSACTION redoload"}
}

func (*sqlServer) diagnose(err error) (fault, string) {
	if e, ok := errors.AsType[mssql.Error](err); ok {
		return diagnoseSQLServer(e)
	}
	// The driver passes some causes on as text alone.
	says := func(parts ...string) bool {
		return err != nil && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(err.Error(), part) })
	}
	_, network := errors.AsType[net.Error](err)
	_, broken := errors.AsType[mssql.StreamError](err)
	switch {
	case says("x509:", "server certificate doesn't match"):
		return faultOther, "name the server's authority with certificate=FILE in the address; trustServerCertificate=true turns the check off"
	case says("server does not support encryption"):
		return faultOther, "turn on TLS at the server; encrypt=disable in the address goes without it"
	case says(sqlServerRouted):
		return faultOther, "add encrypt=true to the address, or encrypt=false to go there unverified"
	case says("no instance matching"):
		return faultOther, "check the instance's name, or give its port instead"
	case network, broken, errors.Is(err, driver.ErrBadConn), errors.Is(err, sql.ErrConnDone), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF),
		says("failed to send", "to send CommitXact", "unable to open tcp connection", "unable to get instances", ": EOF", "connection reset", "closed network connection"):
		return faultPassing, "check that the server runs, and that its host and port are right"
	}
	return faultOther, ""
}

// diagnoseSQLServer blames a row only for errors that end the statement alone.
func diagnoseSQLServer(last mssql.Error) (fault, string) {
	const trigger = "look at the table's triggers: one that fails or rolls back ends the whole transaction"
	for _, e := range append(slices.Clip(last.All), last) {
		switch e.Number {
		case 1204, 1205, 1222, 3960:
			return faultPassing, "let the other program that writes to these tables finish its transaction"
		case 596, 701, 921, 922, 976, 983, 3906, 6005, 8645, 10928, 10929, 17809, 18401, 40197, 40501, 40613, 49918, 49919, 49920:
			return faultPassing, "wait until the database is open for writing again"
		case 4060, 4063:
			return faultOther, "check the database's name, that it is online, and that the login has a user in it"
		case 18452, 18456, 18470, 18486, 18487, 18488:
			return faultOther, "check the user and password, and that the server allows SQL Server authentication"
		case 229, 230, 262, 1088, 2760, 15247:
			return faultOther, "check that the schema exists, and grant the user CREATE TABLE, and ALTER, SELECT, INSERT, UPDATE and DELETE on the schema"
		case 1101, 1105, 9002:
			return faultOther, "make room in the database or its log, and run again"
		case 5074:
			return faultOther, "drop the index or constraint on the column, alter the column, and create it again"
		case 0, 3609, 3930: // 0 is the driver's, which sends nothing more once the server has rolled back
			return faultOther, trigger
		}
		if e.ProcName != "" && e.ProcName != "sp_executesql" && e.ProcName != "sp_rename" {
			return faultOther, trigger
		}
		switch e.Number {
		case 2601, 2627:
			return faultDuplicate, "SQL Server takes keys that differ only in trailing spaces or zero bytes for one"
		case 547:
			if strings.Contains(e.Message, "FOREIGN KEY") || strings.Contains(e.Message, "REFERENCE") {
				return faultReference, ""
			}
			return faultRow, ""
		case 1946:
			return faultRow, "a clustered key holds 900 bytes, and one that is NONCLUSTERED 1,700"
		case 8102:
			return faultRow, "an identity column cannot be updated: make it a plain column"
		case 220, 511, 515, 2628, 8115, 8152:
			return faultRow, ""
		}
	}
	if last.Class >= 20 { // the server has closed the connection
		return faultPassing, "look at the server's error log"
	}
	return faultOther, ""
}

// fold ignores case, as the default collations do.
func (*sqlServer) fold(name string) string { return strings.ToLower(name) }

func (*sqlServer) checkName(name string, isTable bool) error {
	switch {
	case len(utf16.Encode([]rune(name))) > 128:
		return errors.New("SQL Server takes names of up to 128 characters")
	case strings.HasSuffix(name, " ") || strings.ContainsAny(name, "\x00\uffff"):
		return errors.New("SQL Server cannot keep a name that ends in a space, or holds U+0000 or U+FFFF")
	case isTable && strings.HasPrefix(name, "#"):
		return errors.New("SQL Server takes a table whose name starts with # for a temporary one")
	}
	return nil
}

func (*sqlServer) quote(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }

func (*sqlServer) marker(n int) string { return "@p" + strconv.Itoa(n) }

// typed gives NULL a type, and all rows of a VALUES list the same one. No cast cuts or rounds: each
// type is at least as wide as the column, against which the value was checked.
func (*sqlServer) typed(marker string, c *layoutColumn) string {
	size, as := "(8000)", ""
	if c.storage.length == 0 {
		size = "(max)"
	}
	switch s := c.storage; s.class {
	case classInteger, classBoolean:
		as = "bigint"
	case classDecimal:
		as = fmt.Sprintf("decimal(%d,%d)", s.precision, s.scale)
	case classFloat:
		as = "float"
	case classBinary:
		as = "varbinary" + size
	case classDate:
		as = "date"
	case classTimestamp:
		as = "datetime2(7)"
	case classZoned:
		as = "datetimeoffset(7)"
	default:
		if !s.ascii {
			return marker
		}
		as = "varchar" + size // nvarchar would keep the column's index from being used
	}
	return "CAST(" + marker + " AS " + as + ")"
}

// sqlServerExact is the collation that compares code points. Like all others, it ignores trailing spaces.
const sqlServerExact = "Latin1_General_100_BIN2"

func (d *sqlServer) equal(column, value string, c *layoutColumn) string {
	return column + " = " + value + d.exactly(column, value, c)
}

// exactly adds to =, which an index serves, what that overlooks: trailing spaces, case, trailing zero bytes, or an offset.
func (*sqlServer) exactly(column, value string, c *layoutColumn) string {
	switch c.storage.class {
	case classText:
		return fmt.Sprintf(" AND CAST(%s AS nvarchar(max)) + N'.' = CAST(%s AS nvarchar(max)) COLLATE %s + N'.'", column, value, sqlServerExact)
	case classBinary:
		return fmt.Sprintf(" AND DATALENGTH(%s) = DATALENGTH(%s)", column, value)
	case classZoned:
		return fmt.Sprintf(" AND DATEPART(tzoffset, %s) = DATEPART(tzoffset, %s)", column, value)
	default:
		return ""
	}
}

func (d *sqlServer) firstRow(table tableName, condition string) string {
	return "SELECT TOP (1) 1 FROM " + d.table(table) + " WHERE " + condition
}

func (*sqlServer) oneOf(_ *layout, condition string) (top, where string, err error) {
	return "TOP (1)", condition, nil
}

// createTable says NULL where it means it, since the default is a setting.
func (d *sqlServer) createTable(table tableName, lines []string) string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		if !strings.HasSuffix(line, " NULL") && !strings.HasSuffix(line, "PRIMARY KEY") && !strings.HasPrefix(line, "PRIMARY KEY") &&
			!strings.HasPrefix(line, "CONSTRAINT ") {
			lines[i] += " NULL"
		}
	}
	return d.standard.createTable(table, lines)
}

func (d *sqlServer) alterColumn(table *layout, column *layoutColumn, declared string) []string {
	null := "NULL"
	if column.notNull {
		null = "NOT NULL"
	}
	return []string{fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s %s %s", d.table(table.name), d.quote(column.name), declared, null)}
}

func (d *sqlServer) allowNull(table *layout, column *layoutColumn) []string {
	return d.alterColumn(table, &layoutColumn{name: column.name}, column.declared)
}

// renameColumn leaves the new name unquoted: sp_rename would keep the brackets.
func (d *sqlServer) renameColumn(table tableName, from, to string) string {
	literal := func(s string) string { return "N'" + strings.ReplaceAll(s, "'", "''") + "'" }
	return fmt.Sprintf("EXEC sp_rename %s, %s, N'COLUMN'", literal(d.table(table)+"."+d.quote(from)), literal(to))
}

func (*sqlServer) ownTypes() (name, integer, text string) {
	return "nvarchar(400) COLLATE " + sqlServerExact, "bigint", "nvarchar(max)"
}

// view casts through the widest type of a class, since money and datetime lose digits as text.
func (d *sqlServer) view(source *change.Column, c *column) view {
	if class := c.storage.class; class == classDecimal || class >= classDate {
		return viewByClass("CAST("+d.typed(c.quoted, &c.layoutColumn)+" AS nvarchar(64))", source, c)
	}
	return viewByClass(c.quoted, source, c)
}
