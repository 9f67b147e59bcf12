package tns_test

import (
	"context"
	"database/sql"
	"io"
	"net/url"
	"sync"
	"testing"

	goora "github.com/sijms/go-ora/v2"

	"github.com/redoload/redoload/regress/oraclerig/tns"
)

type execute func(ctx context.Context, sql string, binds []tns.Bind) (tns.Result, error)

// backend is its own session, and has one user.
type backend struct {
	execute execute
	mu      sync.Mutex
	ends    []bool
}

func (b *backend) Password(user string) (string, bool) { return "a:b@c/d", user == "APP" }

func (b *backend) Connect(_, service string) (tns.Session, error) {
	if service != "ORCL" {
		return nil, &tns.Error{Code: 1109, Text: "ORA-01109: database not open"}
	}
	return b, nil
}

func (b *backend) Execute(ctx context.Context, sql string, binds []tns.Bind) (tns.Result, error) {
	if sql == "SELECT SYSTIMESTAMP FROM DUAL" {
		return table([]tns.Type{tns.TimestampZoned}, [][]byte{{120, 126, 1, 1, 1, 1, 1, 0, 0, 0, 0, 22, 60}}), nil
	}
	return b.execute(ctx, sql, binds)
}

func (b *backend) End(commit bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ends = append(b.ends, commit)
	return nil
}

func (b *backend) Close() {}

type rowsFunc func(ctx context.Context) ([][]byte, error)

func (f rowsFunc) Next(ctx context.Context) ([][]byte, error) { return f(ctx) }
func (f rowsFunc) Close()                                     {}

func table(types []tns.Type, rows ...[][]byte) (result tns.Result) {
	for _, t := range types {
		result.Columns = append(result.Columns, tns.Column{Name: "C", Type: t})
	}
	result.Rows = rowsFunc(func(context.Context) ([][]byte, error) {
		if len(rows) == 0 {
			return nil, io.EOF
		}
		row := rows[0]
		rows = rows[1:]
		return row, nil
	})
	return result
}

func listen(t testing.TB, b *backend, o tns.Options) *tns.Server {
	t.Helper()
	server, err := tns.Listen(b, o)
	check(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func open(t testing.TB, server *tns.Server, user, password, service string, options url.Values) *sql.DB {
	u := url.URL{Scheme: "oracle", User: url.UserPassword(user, password), Host: server.Address(), Path: service, RawQuery: options.Encode()}
	db := sql.OpenDB(goora.NewConnector(u.String()))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func connect(t testing.TB, b *backend) (*tns.Server, *sql.Conn) {
	t.Helper()
	server := listen(t, b, tns.Options{})
	conn, err := open(t, server, "app", "a:b@c/d", "ORCL", url.Values{"PREFETCH_ROWS": {"100"}}).Conn(t.Context())
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return server, conn
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
