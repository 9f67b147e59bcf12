package oraclerig

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"strings"

	"modernc.org/sqlite"

	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// store is the SQLite database in memory. The server's lock guards it.
type store struct {
	db       *sql.DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	// asker is the session whose query is running, and failure the first error of a
	// function or comparison in it: SQLite gives a collation no way to fail.
	asker   *session
	failure error
}

// connector opens a database with the functions of one driver.
type connector struct{ driver *sqlite.Driver }

func (c connector) Driver() driver.Driver { return c.driver }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	return c.driver.Open(":memory:?_pragma=case_sensitive_like(1)&_pragma=temp_store(memory)")
}

func openStore() (*store, error) {
	s := &store{prepared: map[string]*sql.Stmt{}}
	d := &sqlite.Driver{}
	d.MustRegisterCollationUtf8("ORACLE", func(left, right string) int {
		order, err := compare(left, right)
		s.fail(err)
		return order
	})
	for name, f := range functions() {
		d.MustRegisterScalarFunction(name, -1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			value, err := f.apply(s.asker, name, args)
			s.fail(err)
			return value, err
		})
	}
	s.db = sql.OpenDB(connector{d})
	var err error
	if s.conn, err = s.db.Conn(context.Background()); err != nil {
		return nil, fmt.Errorf("open SQLite: %w", err)
	}
	return s, nil
}

func (s *store) fail(err error) {
	if s.failure == nil {
		s.failure = err
	}
}

func (s *store) close() {
	for _, statement := range s.prepared {
		statement.Close()
	}
	s.conn.Close()
	s.db.Close()
}

func (s *store) script(text string) error {
	_, err := s.conn.ExecContext(context.Background(), text)
	return err
}

// exec runs one of the server's own statements. As in Oracle, an empty text is NULL.
func (s *store) exec(text string, args ...any) {
	for i, arg := range args {
		if arg == "" {
			args[i] = nil
		}
	}
	var err error
	statement := s.prepared[text]
	if statement == nil {
		statement, err = s.conn.PrepareContext(context.Background(), text)
	}
	if err == nil {
		s.prepared[text] = statement
		_, err = statement.Exec(args...)
	}
	if err != nil {
		panic(fmt.Sprintf("oraclerig: %s: %v", text, err))
	}
}

// fields are a row's values by column.
type fields map[string]any

func (s *store) insert(table string, row fields) {
	names := slices.Sorted(maps.Keys(row))
	args := make([]any, len(names))
	for i, name := range names {
		args[i] = row[name]
	}
	s.exec("INSERT INTO `"+table+"` (`"+strings.Join(names, "`,`")+"`) VALUES (?"+strings.Repeat(",?", len(names)-1)+")", args...)
}

// query returns a whole result, so that no cursor outlives the server's lock.
func (s *store) query(asker *session, text string, args ...any) ([]tns.Column, [][][]byte, error) {
	s.asker, s.failure = asker, nil
	columns, values, err := s.read(text, args)
	if s.failure != nil {
		return nil, nil, s.failure
	}
	if err != nil {
		return nil, nil, fromSQLite(err)
	}
	return columns, values, nil
}

func (s *store) read(text string, args []any) ([]tns.Column, [][][]byte, error) {
	// A cancelled context would cost the connection, and the database with it.
	rows, err := s.conn.QueryContext(context.Background(), text, args...)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, nil, err
	}
	columns, cells, targets := make([]tns.Column, len(types)), make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		columns[i], targets[i] = declaredColumn(t.Name(), t.DatabaseTypeName()), &cells[i]
	}
	var result [][][]byte
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, nil, err
		}
		row := make([][]byte, len(cells))
		for i, cell := range cells {
			if row[i], err = send(&columns[i], cell); err != nil {
				s.fail(err)
				return nil, nil, err
			}
		}
		result = append(result, row)
	}
	for i := range columns {
		if columns[i].Type == 0 {
			columns[i].Type, columns[i].Length = tns.Varchar, 1
		}
	}
	return columns, result, rows.Err()
}
