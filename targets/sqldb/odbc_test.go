package sqldb

import (
	"errors"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func TestODBCAddresses(t *testing.T) {
	login := grammar.Login{User: "u", Password: "s3cr3t};X=1"}
	for address, want := range map[string]string{
		"odbc:DSN=shop":                  "DSN=shop;UID=u;PWD={s3cr3t}};X=1}",
		"jdbc:odbc:shop":                 "DSN=shop;UID=u;PWD={s3cr3t}};X=1}",
		"odbc:Driver={a;b}; pwd={o;}}};": "Driver={a;b};UID=u;PWD={s3cr3t}};X=1}",
		"odbc:DSN=shop;PWD={s3cr3t":      "",
		"odbc:Server=h;PWD=s3cr3t":       "",
	} {
		a, err := parseODBC(settings{SQL: grammar.SQL{Address: address}, login: login})
		shown := a.shown + odbcRefusal{errors.Join(err, errors.New(a.text)), a.secrets}.Error()
		if a.text != want || (err == nil) != (want != "") || err == nil && strings.Contains(shown, "s3cr3t") || err != nil && strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s: got %s, shown as %s", address, a.text, shown)
		}
	}
}

func TestODBCThatCannotBeUsed(t *testing.T) {
	r := newRig(t)
	file := r.path()
	r.plan.Output.SQL.Dialect, r.plan.Output.SQL.Address = "odbc", "odbc:DSN=redoload-has-none"
	open := func() error {
		target, err := New(&r.plan)
		if err == nil {
			_, err = target.Open(t.Context(), change.Resume)
		}
		return err
	}
	if _, unlinked := odbcManager(); unlinked != nil {
		wantError(t, open(), change.Misconfigured, "-tags odbc")
		return
	}
	wantError(t, open(), change.Stop, "redoload-has-none", "odbcinst -j")
	r.plan.Output.SQL.Address, r.plan.Output.SQL.Behind = "odbc:Driver=SQLite3;Database="+file, "postgres"
	wantError(t, open(), change.Stop, "sql~dialect")
}
