package sqldb

import (
	"context"
	"database/sql"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"
	mssql "github.com/microsoft/go-mssqldb"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// odbcBehind is what it takes to use a dialect through ODBC.
type odbcBehind struct {
	// make returns a dialect that is never opened. Its address only gets it past its parser.
	make func(settings) (dialect, error)
	// probe is a query that no other kind of server takes, and echo one that returns a text and its length.
	probe, echo string
	// options ends the connection string.
	options string
	// start does what the dialect's own address would have done. It may be nil.
	start    func(ctx context.Context, conn *sql.Conn, o *odbc) error
	diagnose func(odbcRecord) (fault, string)
	// typed goes around a marker, inside the dialect's cast. It may be nil.
	typed func(marker string, c *layoutColumn) string
	// noBytes and noText are the literals for empty values, which drivers take for NULL.
	// Without one, an empty text is bound, and empty bytes are rejected.
	noBytes, noText string
	mostRows        int
	// floatsAsText is for a driver that would print a float with too few digits.
	floatsAsText bool
	// asciiNames is for a driver that gets its SQL through unixODBC's lossy conversion.
	asciiNames bool
	// countsTriggers says that a statement's count includes its triggers' rows.
	countsTriggers bool
}

func odbcDialects() map[string]odbcBehind {
	at := func(construct func(settings) (dialect, error), address string) func(settings) (dialect, error) {
		return func(s settings) (dialect, error) {
			s.Address, s.login = address, grammar.Login{User: "none", Password: "none"}
			return construct(s)
		}
	}
	return map[string]odbcBehind{
		"postgres": {
			make:  at(newPostgres, "postgres://localhost/none"),
			probe: "SELECT pg_catalog.pg_backend_pid()", echo: "SELECT CAST(? AS text), length(CAST(? AS text))",
			diagnose: func(r odbcRecord) (fault, string) { return diagnosePostgres(r.state) },
			// Otherwise the driver sets savepoints of its own, whose release takes the loader's with it;
			// and it loses track of a statement that it has prepared on the server, once that has failed.
			options: ";Protocol=7.4-0;UseServerSidePrepare=0",
			// The driver would parse a time itself, and lose its era and zone.
			typed: func(marker string, c *layoutColumn) string {
				if c.storage.class == classInteger || c.storage.class == classBoolean || c.storage.class == classBinary {
					return marker
				}
				return "CAST(" + marker + " AS text)"
			},
			noBytes: "''", mostRows: 64, floatsAsText: true,
		},
		"sqlite": {
			make:  func(settings) (dialect, error) { return newSQLite(""), nil },
			probe: "SELECT sqlite_version()", echo: "SELECT ?, length(?)",
			start: startODBCSQLite, diagnose: diagnoseODBCSQLite,
			noBytes: "X''", noText: "''", mostRows: 64, asciiNames: true,
		},
		"mysql": {
			make:  at(newMySQL, "mysql://localhost/none"),
			probe: "SELECT @@version_comment", echo: "SELECT CAST(? AS CHAR(20)), CHAR_LENGTH(?)",
			start: startODBCMySQL,
			// The flag for found rows: otherwise an update that changes nothing counts none.
			options: ";OPTION=2",
			diagnose: func(r odbcRecord) (fault, string) {
				return mysqlFault(&mysqldriver.MySQLError{Number: uint16(r.native), Message: r.message})
			},
			noBytes: "X''", mostRows: 64,
		},
		"sqlserver": {
			make:  at(newSQLServer, "sqlserver://localhost?database=none"),
			probe: "SELECT @@TRANCOUNT", echo: "SELECT CAST(? AS nvarchar(20)), LEN(CAST(? AS nvarchar(20)))",
			diagnose: func(r odbcRecord) (fault, string) {
				if r.native == 0 {
					return faultOther, ""
				}
				return diagnoseSQLServer(mssql.Error{Number: int32(r.native), Message: r.message})
			},
			noBytes: "0x", mostRows: 64, countsTriggers: true,
		},
		"oracle": {
			make:  at(newOracle, "oracle://localhost:1521/none"),
			probe: "SELECT COUNT(*) FROM product_component_version", echo: "SELECT TO_NCHAR(?), LENGTH(?) FROM dual",
			diagnose: func(r odbcRecord) (fault, string) { return oracleFault(r.native) },
			noBytes:  "EMPTY_BLOB()", noText: "EMPTY_CLOB()", mostRows: 1,
		},
		"ansi": {
			make:     newANSI,
			probe:    "SELECT COUNT(*) FROM INFORMATION_SCHEMA.SCHEMATA",
			echo:     "SELECT CAST(? AS VARCHAR(20)), CHAR_LENGTH(CAST(? AS VARCHAR(20))) FROM INFORMATION_SCHEMA.SCHEMATA",
			diagnose: diagnoseANSI, noText: "''", mostRows: 1,
		},
	}
}

func startODBCSQLite(ctx context.Context, conn *sql.Conn, _ *odbc) error {
	for _, pragma := range []string{"busy_timeout = 5000", "synchronous = FULL"} {
		if _, err := conn.ExecContext(ctx, "PRAGMA "+pragma); err != nil {
			return err
		}
	}
	return nil
}

func diagnoseODBCSQLite(r odbcRecord) (fault, string) {
	const busy, locked, constraint = 5, 6, 19
	switch {
	case r.native == busy || r.native == locked:
		return faultPassing, "let the other program that uses this database finish its transaction"
	case r.native == constraint && strings.Contains(r.message, "UNIQUE constraint"):
		return faultDuplicate, ""
	case r.native == constraint:
		return faultRow, ""
	}
	return faultOther, ""
}

// startODBCMySQL lets the dialect know its database.
func startODBCMySQL(ctx context.Context, conn *sql.Conn, o *odbc) error {
	if o.settings.Schema != "" {
		_, err := conn.ExecContext(ctx, "USE "+o.quote(o.settings.Schema))
		return err
	}
	var database sql.NullString
	err := conn.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&database)
	if err == nil && !database.Valid {
		return change.Stopf("%s names no database", o).WithCure("add Database=NAME to the address, or the line sql~schema~NAME")
	}
	o.dialect.(*mysql).schema = database.String
	return err
}
