package sqldb

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/regress/oraclerig/tns"
	"github.com/redoload/redoload/regress/oracletarget"
)

func TestOracleArraysAndLockWaits(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server, err := oracletarget.Start(t.TempDir(), tns.Options{})
	must(err)
	defer server.Close()
	d, err := newOracle(settings{
		SQL: grammar.SQL{Address: "oracle://" + server.Address() + "/S"}, login: grammar.Login{User: "copy", Password: oracletarget.Password},
	})
	must(err)
	first, err := connect(ctx, d, accessCreate)
	must(err)
	defer first.close()
	_, err = first.conn.ExecContext(ctx, "CREATE TABLE t (id NUMBER, body CLOB)")
	must(err)

	// Outside a transaction, the driver has each round trip commit. The long and the empty LOB each split an array.
	trips := 0
	must(server.Inject("S", func(statement string) error {
		trips += strings.Count(statement, "COMMITTED")
		return nil
	}))
	rows := oracleRows{width: 2}
	for i := range 1100 {
		rows.args = append(rows.args, strconv.Itoa(i), map[int]any{1: "a", 1010: strings.Repeat("é", 3000), 1020: ""}[i])
	}
	const insert = "INSERT INTO t (id, body) VALUES (TO_NUMBER(:1), :2)"
	n, err := first.exec(ctx, first.statement(insert), rows)
	must(err)
	must(server.Inject("S", nil))
	if n != 1100 || trips != 6 {
		t.Errorf("%d rows in %d round trips, want 1100 in 6", n, trips)
	}

	must(first.begin(ctx))
	_, err = first.exec(ctx, first.statement(insert), "-1", nil)
	must(err)
	second, err := connect(ctx, d, accessWrite)
	must(err)
	defer second.close()
	d.(*oracle).patience = 50 * time.Millisecond
	_, err = second.exec(ctx, second.statement(insert), "-2", nil)
	if f, cure := d.diagnose(err); f != faultPassing || !strings.Contains(cure, "BLOCKING_SESSION") {
		t.Errorf("a wait for a lock ends in %v, %q", err, cure)
	}
}
