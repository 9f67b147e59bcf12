package session

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// backend is the CDB HRCDB with the PDB HRPDB, or with a version of 11 a plain database.
type backend struct {
	version string
	// local keeps the user out of CDB$ROOT.
	local bool
	// other answers what the login does not ask.
	other  func(ctx context.Context, sql string, binds []tns.Bind) (tns.Result, error)
	logins atomic.Int32
	ends   chan bool
}

func (b *backend) Password(user string) (string, bool) {
	b.logins.Add(1)
	return secret, user == "C##LOADER"
}

func (b *backend) Connect(_, service string) (tns.Session, error) {
	if service == "HRPDB" {
		return &served{b, service}, nil
	}
	return &served{b, rootContainer}, nil
}

type served struct {
	*backend
	container string
}

func (s *served) Execute(ctx context.Context, sql string, binds []tns.Bind) (tns.Result, error) {
	has := func(part string) bool { return strings.Contains(sql, part) }
	now := []byte{120, 126, 1, 1, 1, 1, 1, 0, 0, 0, 0, 25, 90}
	switch {
	case has("FROM v$instance"):
		return texts(cmp.Or(s.version, "19.0.0.0.0")), nil
	case has("cdb FROM v$database"):
		return texts("HRCDB", "4000000000", "YES"), nil
	case has("FROM v$database"):
		return texts("HR", "7", "NO"), nil
	case has("CON_NAME") && s.container == rootContainer:
		return texts(s.container, "1"), nil
	case has("CON_NAME"):
		return texts(s.container, "3"), nil
	case has("v$containers"):
		return texts("HRPDB"), nil
	case has("nls_database_parameters"):
		result := texts("WE8MSWIN1252", "AL16UTF16", "-03:30", string(now))
		result.Columns[3].Type = tns.TimestampZoned
		return result, nil
	case has("SYSTIMESTAMP"):
		result := texts(string(now))
		result.Columns[0].Type = tns.TimestampZoned
		return result, nil
	case has("CONTAINER = ") && s.local:
		return tns.Result{}, ora(1031)
	case has("CONTAINER = HRPDB"), has("CONTAINER = CDB$ROOT"):
		_, s.container, _ = strings.Cut(sql, "= ")
		return tns.Result{}, nil
	case has("CONTAINER = "):
		return tns.Result{}, ora(65011)
	case has("ALTER SESSION"):
		return tns.Result{}, nil
	}
	return s.other(ctx, sql, binds)
}

func (s *served) End(commit bool) error {
	if s.ends != nil {
		s.ends <- commit
	}
	return nil
}

func (s *served) Close() {}

func ora(code int) *tns.Error {
	return &tns.Error{Code: code, Text: fmt.Sprintf("ORA-%05d: text", code)}
}

type rowsFunc func(ctx context.Context) ([][]byte, error)

func (f rowsFunc) Next(ctx context.Context) ([][]byte, error) { return f(ctx) }
func (f rowsFunc) Close()                                     {}

// texts is a result of one row.
func texts(values ...string) (result tns.Result) {
	var row [][]byte
	for _, value := range values {
		result.Columns = append(result.Columns, tns.Column{Name: "C", Type: tns.Varchar})
		row = append(row, []byte(value))
	}
	sent := false
	result.Rows = rowsFunc(func(context.Context) ([][]byte, error) {
		if sent {
			return nil, io.EOF
		}
		sent = true
		return row, nil
	})
	return result
}

func listen(t *testing.T, b *backend, o tns.Options) *tns.Server {
	t.Helper()
	server, err := tns.Listen(b, o)
	check(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func connect(t *testing.T, oracle grammar.Oracle, where Where) (*Session, error) {
	t.Helper()
	d, err := New(oracle)
	check(t, err)
	s, err := d.Connect(t.Context(), where)
	if err == nil {
		t.Cleanup(func() { check(t, s.Close()) })
	}
	return s, err
}

func addressOf(protocol, hostPort string) string {
	host, port, _ := strings.Cut(hostPort, ":")
	return fmt.Sprintf("(ADDRESS=(PROTOCOL=%s)(HOST=%s)(PORT=%s))", protocol, host, port)
}

func descriptorOf(parts ...string) string {
	return "(DESCRIPTION=" + strings.Join(parts, "") + "(CONNECT_DATA=(SERVER=DEDICATED)(SERVICE_NAME=HRPDB)))"
}
