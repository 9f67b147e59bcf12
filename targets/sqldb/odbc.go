package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
)

// odbc reaches a database through unixODBC. The catalog, types and SQL are those of the dialect behind it.
type odbc struct {
	dialect
	behind odbcBehind
	// known says that the control file or the server has told which dialect that is.
	known    bool
	settings settings
	address  odbcAddress
	manager  driver.Driver
	// plain writes the statements for many rows: the dialect's own need its own driver.
	plain standard
}

func newODBC(s settings) (dialect, error) {
	o := &odbc{settings: s, known: s.Behind != ""}
	var err error
	if o.address, err = parseODBC(s); err != nil {
		return nil, err
	}
	if o.manager, err = odbcManager(); err != nil {
		return nil, err
	}
	return o, o.become(s.Behind)
}

func (o *odbc) become(name string) (err error) {
	o.behind = odbcDialects()[name]
	if name == "" {
		o.behind = odbcDialects()["ansi"]
	}
	if o.dialect, err = o.behind.make(settings{SQL: o.settings.SQL}); err == nil {
		o.callIt(o.String())
	}
	o.plain = standard{self: o, mostArguments: 2000, mostRows: o.behind.mostRows}
	return err
}

func (o *odbc) String() string { return "the ODBC database " + o.address.shown }

func (o *odbc) open(access) (*sql.DB, error) { return sql.OpenDB(odbcConnector{o}), nil }

func (o *odbc) start(ctx context.Context, conn *sql.Conn) error {
	if err := o.recognize(ctx, conn); err != nil {
		return err
	}
	if o.behind.start != nil {
		if err := o.behind.start(ctx, conn, o); err != nil {
			return err
		}
	}
	if err := o.dialect.start(ctx, conn); err != nil {
		return err
	}
	// A driver or a locale that is not Unicode replaces characters, or stores each byte as one.
	const text = "é€\U0001F600"
	var back string
	var length int
	err := conn.QueryRowContext(ctx, o.behind.echo, text, text).Scan(&back, &length)
	if err == nil && (back != text || length != 3 && length != 4) {
		return change.Stopf("text does not reach %s unchanged", o).
			WithCure("use the Unicode form of the ODBC driver, a UTF-8 locale, and a database whose character set is Unicode")
	}
	return err
}

// recognize asks what only one kind of server understands. It also checks the dialect that the control file names.
func (o *odbc) recognize(ctx context.Context, conn *sql.Conn) error {
	understands := func(query string) (bool, error) {
		var answer any
		err := conn.QueryRowContext(ctx, query).Scan(&answer)
		if f, _ := o.diagnose(err); err != nil && (f == faultPassing || ctx.Err() != nil) {
			return false, err
		}
		return err == nil, nil
	}
	if o.known {
		ok, err := understands(o.behind.probe)
		if err == nil && !ok {
			return change.Stopf("%s is not of the dialect that was expected: it refuses %s", o, o.behind.probe).
				WithCure("correct the line sql~dialect, or remove it")
		}
		return err
	}
	for _, name := range []string{"postgres", "sqlite", "mysql", "sqlserver", "oracle", "ansi"} {
		if ok, err := understands(odbcDialects()[name].probe); err != nil {
			return err
		} else if ok {
			o.known = true
			return cmp.Or(o.become(name), errConnectAgain)
		}
	}
	return change.Stopf("%s is of no known dialect and has no INFORMATION_SCHEMA, so its tables cannot be checked", o).
		WithCure("use a database that has one")
}

// odbcRecord is one diagnostic record of an error.
type odbcRecord struct {
	state   string
	native  int
	message string
}

func (o *odbc) diagnose(err error) (fault, string) {
	if errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) {
		return faultPassing, cureReach
	}
	for _, record := range odbcRecords(err) {
		switch state, text := record.state, strings.ToLower(record.message); {
		case strings.HasPrefix(state, "IM0") || strings.Contains(text, "can't open lib"):
			return faultOther, `check the DSN and its driver: "odbcinst -j" names the files that unixODBC reads`
		// PostgreSQL's driver has one state for every failure to connect.
		case state == "28000", state == "08001" && (strings.Contains(text, "password") || strings.Contains(text, "pg_hba") ||
			strings.Contains(text, "does not exist") || strings.Contains(text, "certificate")):
			return faultOther, "check the login, and the database and TLS options of the data source"
		case strings.HasPrefix(state, "08") && state != "08004", state == "40001", state == "HYT00", state == "HYT01":
			return faultPassing, "check that the server runs and can be reached, and that no other session locks the tables"
		}
		if f, cure := o.behind.diagnose(record); f != faultOther || cure != "" {
			return f, cure
		}
	}
	return faultOther, ""
}

func (o *odbc) checkName(name string, isTable bool) error {
	if o.behind.asciiNames && utf8.RuneCountInString(name) != len(name) {
		return errors.New("this ODBC driver garbles names that are not ASCII")
	}
	return o.dialect.checkName(name, isTable)
}

func (o *odbc) describe(ctx context.Context, conn *sql.Conn, name tableName) (*layout, error) {
	found, err := o.dialect.describe(ctx, conn, name)
	if found != nil && found.triggers && o.behind.countsTriggers {
		return nil, change.Stopf("table %s of %s has triggers, whose rows ODBC counts with the table's, so a missing row could pass", name, o).
			WithCure("drop the triggers, or use the database's own address")
	}
	return found, err
}

func (o *odbc) typed(marker string, c *layoutColumn) string {
	if o.behind.typed != nil {
		marker = o.behind.typed(marker, c)
	}
	return o.dialect.typed(marker, c)
}

// converter refuses U+0000, at which drivers cut a text in silence.
func (o *odbc) converter(source *change.Column, target layoutColumn) (converter, error) {
	convert, err := o.dialect.converter(source, target)
	if err != nil {
		return nil, err
	}
	return func(data []byte) (any, error) {
		arg, err := convert(data)
		switch value := arg.(type) {
		case string:
			if err == nil && strings.ContainsRune(value, 0) {
				return nil, fmt.Errorf("the value does not pass through ODBC: %w", misfit("it holds the character U+0000"))
			}
		case []byte:
			if err == nil && len(value) == 0 && o.behind.noBytes == "" {
				return nil, fmt.Errorf("the value does not pass through ODBC: %w", misfit("it is empty, which drivers take for NULL"))
			}
		case float64:
			if o.behind.floatsAsText {
				arg = string(appendPostgresNumber(nil, value))
			}
		}
		return arg, err
	}, nil
}

func (*odbc) ownText(text string) any { return text }

func (o *odbc) insertAll(ctx context.Context, s *session, b *batch) (int64, error) {
	return o.plain.insertAll(ctx, s, b)
}

func (o *odbc) load(ctx context.Context, s *session, b *batch) (int64, error) {
	return o.plain.insertAll(ctx, s, b)
}

func (o *odbc) updateAll(ctx context.Context, s *session, b *batch) (int64, error) {
	return o.plain.updateAll(ctx, s, b)
}

func (o *odbc) deleteAll(ctx context.Context, s *session, b *batch) (int64, error) {
	return o.plain.deleteAll(ctx, s, b)
}
