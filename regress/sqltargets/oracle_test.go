package sqltargets

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"slices"
	"testing"

	goora "github.com/sijms/go-ora/v2"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/oraclerig/tns"
	"github.com/redoload/redoload/regress/oracletarget"
	"github.com/redoload/redoload/regress/sqlcheck"
)

// oracleStandIn is a stand-in, and not Oracle.
type oracleStandIn struct{ *oracletarget.Server }

func startOracle(t *testing.T, options tns.Options) oracleStandIn {
	t.Helper()
	server, err := oracletarget.Start(t.TempDir(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return oracleStandIn{server}
}

func (s oracleStandIn) service(t *testing.T, name string) database {
	return oracleDatabase(t, url.URL{Scheme: "oracle", User: url.UserPassword("copy", oracletarget.Password), Host: s.Address(), Path: name})
}

func (s oracleStandIn) fresh(t *testing.T) database { return s.service(t, rand.Text()) }

func TestOracleStandIn(t *testing.T) {
	t.Parallel()
	usual, newest := startOracle(t, tns.Options{}), startOracle(t, tns.Options{Major: 23})
	oldest := startOracle(t, tns.Options{Major: 11, Latin1: true})
	t.Run("runs", func(t *testing.T) {
		fixture{fresh: usual.fresh, notInNames: `"`}.run(t)
		for name, test := range map[string]func(*testing.T){
			"faults": usual.faults, "existing tables": usual.existingTables, "zones": usual.zones, "LOBs without a key": usual.keylessLOBs,
			"compare spares children": func(t *testing.T) { repairSparesATableOfYours(t, usual.fresh(t), "NUMBER(9)") },
			"DDL":                     usual.follows, "release 23": newest.boolean, "release 11 in Latin-1": oldest.latin1,
			"scopes in a schema": func(t *testing.T) { scopes(t, usual.fresh(t), "OTHER") },
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
	t.Run("grammar", func(t *testing.T) {
		received := slices.Concat(usual.Statements(), newest.Statements(), oldest.Statements())
		forms := sqlcheck.Shapes(received)
		statements := append(forms, `DELETE FROM "T" WHERE "V" = :1 LIMIT 1`)
		for i, verdict := range sqlcheck.Oracle(t, statements) {
			// The grammar has no numbers in ALTER SESSION, where Oracle demands one for this.
			if wrong := i == len(forms); wrong != (verdict != "") && statements[i] != "ALTER SESSION SET DDL_LOCK_TIMEOUT = 30" {
				t.Errorf("%s\n  %s", statements[i], verdict)
			}
		}
		t.Logf("%d statements in %d shapes", len(received), len(forms))
	})
}

// TestRealOracleTarget makes a user for each of its databases, and drops it.
func TestRealOracleTarget(t *testing.T) {
	address, err := url.Parse(os.Getenv("REDOLOAD_TEST_ORACLE"))
	if err != nil {
		t.Fatal("REDOLOAD_TEST_ORACLE is not a URL")
	} else if address.Host == "" {
		t.Skip("REDOLOAD_TEST_ORACLE is not set")
	}
	admin := sql.OpenDB(goora.NewConnector(address.String()))
	t.Cleanup(func() { _ = admin.Close() })
	fixture{notInNames: `"`, fresh: func(t *testing.T) database {
		run := func(statement string) {
			if _, err := admin.ExecContext(context.WithoutCancel(t.Context()), statement); err != nil {
				t.Fatal(err)
			}
		}
		user, password, own := "REDOLOAD_"+rand.Text()[:12], "Aa1_"+rand.Text()[:20], *address
		run("CREATE USER " + user + ` IDENTIFIED BY "` + password + `"`)
		t.Cleanup(func() { run("DROP USER " + user + " CASCADE") })
		run("GRANT CREATE SESSION, CREATE TABLE, UNLIMITED TABLESPACE TO " + user)
		own.User = url.UserPassword(user, password)
		return oracleDatabase(t, own)
	}}.run(t)
}

func oracleDatabase(t *testing.T, address url.URL) database {
	db := sql.OpenDB(goora.NewConnector(address.String()))
	t.Cleanup(func() { _ = db.Close() })
	own := through(t, db, `"`, "output~sql~synch~"+address.String())
	own.read = func(table string) ([]expect.Stored, error) { return expect.OracleRows(t.Context(), db, table) }
	return own
}
