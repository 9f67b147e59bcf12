package sqltargets

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	_ "github.com/microsoft/go-mssqldb"
	"github.com/sqlc-dev/teesql/ast"
	"github.com/sqlc-dev/teesql/parser"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
	"github.com/redoload/redoload/regress/tdsrig"
)

// sqlServer is the real one of REDOLOAD_TEST_SQLSERVER, or a stand-in.
type sqlServer struct {
	url url.URL
	// standIn is nil for a real server.
	standIn *tdsrig.Server
}

func TestSQLServer(t *testing.T) {
	t.Parallel()
	var server sqlServer
	if address := os.Getenv("REDOLOAD_TEST_SQLSERVER"); address == "" {
		server = sqlServerStandIn(t, nil)
	} else if u, err := url.Parse(address); err != nil || u.Scheme != "sqlserver" {
		t.Fatal("REDOLOAD_TEST_SQLSERVER is not of the form sqlserver://USER:PASSWORD@HOST:1433")
	} else {
		server.url = *u
	}
	fixture{
		fresh: server.fresh,
		rejects: func(sample targettest.Sample) string {
			return map[string]string{"1500-02-29T00:00:00": "Julian", "-0299-06-01T00:00:00": "year is before 1"}[sample.Text]
		},
		padsKeys: true,
	}.run(t)
	server.traps(t)
	t.Run("compare spares children", func(t *testing.T) { repairSparesATableOfYours(t, server.fresh(t), "bigint") })
	t.Run("scopes in a schema", func(t *testing.T) {
		db := server.fresh(t)
		r, m := newRig(t, db).open(), newMap("T", nil, counter("ID"))
		m.Schema = "other"
		if err := r.prepare(m); err == nil || !strings.Contains(err.Error(), "creates no schema") {
			t.Fatalf("got %v", err)
		}
		m = newMap("T", nil, counter("ID"))
		m.Schema = "dbo"
		if err := r.target.Prepare(t.Context(), []*change.Map{m, newMap("T", nil, counter("ID"))}); change.KindOf(err) != change.Misconfigured {
			t.Fatalf("got %v", err)
		}
		r.must(db.exec("CREATE SCHEMA other"))
		scopes(t, db, "other")
	})
}

// sqlServerStandIn ends its test by parsing every statement that has come.
func sqlServerStandIn(t *testing.T, secure *tls.Config) sqlServer {
	standIn, err := tdsrig.Start(t.TempDir(), secure)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := standIn.Close(); err != nil {
			t.Error(err)
		}
		statements := standIn.Statements()
		for _, statement := range statements {
			if err := parseTSQL(statement); err != nil {
				t.Errorf("%v in: %.600s", err, statement)
			}
		}
		t.Logf("parsed %d different batches", len(statements))
	})
	return sqlServer{url.URL{Scheme: "sqlserver", User: url.UserPassword(tdsrig.User, tdsrig.Password), Host: standIn.Addr()}, standIn}
}

func (s sqlServer) address(database string) string {
	query := s.url.Query()
	query.Set("database", database)
	s.url.RawQuery = query.Encode()
	return s.url.String()
}

func (s sqlServer) fresh(t *testing.T) database {
	db, _ := s.named(t)
	return db
}

func (s sqlServer) named(t *testing.T) (db database, name string) {
	name = "redoload_" + rand.Text()[:10]
	master, err1 := sql.Open("sqlserver", s.address("master"))
	own, err2 := sql.Open("sqlserver", s.address(name))
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		err := own.Close()
		if s.standIn == nil {
			_, err = master.ExecContext(context.Background(), fmt.Sprintf("ALTER DATABASE %[1]s SET SINGLE_USER WITH ROLLBACK IMMEDIATE; DROP DATABASE %[1]s", name))
		}
		if err := errors.Join(err, master.Close()); err != nil {
			t.Error(err)
		}
	})
	_, err := master.ExecContext(t.Context(), "CREATE DATABASE "+name)
	if err == nil && s.standIn == nil { // or the tests' reads would wait for an open checkpoint
		_, err = master.ExecContext(t.Context(), "ALTER DATABASE "+name+" SET READ_COMMITTED_SNAPSHOT ON")
	}
	if err != nil {
		t.Fatal(err)
	}
	return through(t, own, `"`, "output~sql~synch~"+s.address(name)), name
}

// parseTSQL checks a batch against teesql's grammar.
// That takes a stray word for the call of a procedure, which T-SQL allows only at the start of a batch.
func parseTSQL(batch string) error {
	script, err := parser.Parse(context.Background(), strings.NewReader(batch))
	if err != nil {
		return err
	}
	text := utf16.Encode([]rune(batch))
	for _, b := range script.Batches {
		for _, statement := range b.Statements {
			if _, calls := statement.(*ast.ExecuteStatement); !calls || strings.HasPrefix(batch, "EXEC ") {
				span := statement.(interface{ Frag() *ast.Fragment }).Frag()
				clear(text[span.StartOffset:span.EndOffset()])
			}
		}
	}
	if rest := strings.Trim(string(utf16.Decode(text)), "\x00; "); rest != "" {
		return fmt.Errorf("no statement holds %.60q", rest)
	}
	return nil
}
