package regress

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	go_ora "github.com/sijms/go-ora/v2"

	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/sqlcheck"
)

// step is a statement of one transaction.
type step struct {
	xid model.XID
	sql string
}

// asSQL returns a workload whose tables belong to owner, with the statements that make and change them.
func asSQL(t *testing.T, owner string) (workload *model.Workload, setUp []string, steps []step) {
	// A statement finds its row by key, so there are no key changes and no table without one.
	work := model.Minable(1, 2000)
	work.KeyChanges, work.Keyless, work.Unselected, work.AllTypes = 0, false, false, false
	workload, err := model.New(work)
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range workload.Tables {
		table.Owner, table.Name = owner, "REDOLOAD_"+table.Name
		setUp = append(setUp, strings.TrimSuffix(table.CreateSQL(), ";\n"), "ALTER TABLE "+table.Name+" ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS")
	}
	done := map[model.XID]int{}
	for e := range workload.Events() {
		switch e.Op {
		case model.Insert, model.Update, model.Delete, model.Lock:
			steps = append(steps, step{e.XID, fmt.Sprint("SAVEPOINT s", done[e.XID])}, step{e.XID, changeSQL(e)})
			done[e.XID]++
		case model.RollbackTo:
			done[e.XID] -= len(e.Undone)
			steps = append(steps, step{e.XID, fmt.Sprint("ROLLBACK TO s", done[e.XID])})
		case model.Commit, model.Rollback:
			steps = append(steps, step{e.XID, strings.ToUpper(e.Op.String())})
		}
	}
	return workload, setUp, steps
}

func changeSQL(e model.Event) string {
	literal := func(row []model.Value, i int) string {
		if row[i].IsNull() {
			return "NULL"
		}
		return mined.Literal(e.Table.Columns[i].Type, row[i])
	}
	pairs := func(row []model.Value, columns []int, separator string) string {
		var list []string
		for _, i := range columns {
			list = append(list, fmt.Sprintf(`"%s" = %s`, e.Table.Columns[i].Name, literal(row, i)))
		}
		return strings.Join(list, separator)
	}
	switch name := e.Table.Name; e.Op {
	case model.Insert:
		values := make([]string, len(e.After))
		for i := range values {
			values[i] = literal(e.After, i)
		}
		return "INSERT INTO " + name + " VALUES (" + strings.Join(values, ", ") + ")"
	case model.Update:
		return "UPDATE " + name + " SET " + pairs(e.After, e.Set, ", ") + " WHERE " + pairs(e.Before, e.Table.Key, " AND ")
	case model.Delete:
		return "DELETE FROM " + name + " WHERE " + pairs(e.Before, e.Table.Key, " AND ")
	default:
		return "LOCK TABLE " + name + " IN ROW SHARE MODE"
	}
}

// This much of TestRealOracle can be checked without a database.
func TestStatementsForARealOracleParse(t *testing.T) {
	_, statements, steps := asSQL(t, "C##LOADER")
	for _, step := range steps[:300] {
		statements = append(statements, step.sql)
	}
	for i, verdict := range sqlcheck.Oracle(t, statements) {
		if verdict != "" {
			t.Errorf("%s\n  %s", statements[i], verdict)
		}
	}
}

// TestRealOracle plays the workload on a real database, with runs of the loader in between.
func TestRealOracle(t *testing.T) {
	address, err := url.Parse(os.Getenv("REDOLOAD_TEST_ORACLE"))
	if err != nil || address.User == nil {
		t.Skip("set REDOLOAD_TEST_ORACLE to oracle://USER:PASSWORD@HOST:PORT/SERVICE to run this against a real database")
	}
	l, ctx := &load{Folder: program.NewFolder(t), t: t}, t.Context()
	owner := strings.ToUpper(address.User.Username())
	workload, setUp, steps := asSQL(t, owner)
	db := sql.OpenDB(go_ora.NewConnector(address.String()))
	defer db.Close()
	drop := func() {
		for _, table := range workload.Tables {
			_, _ = db.Exec("DROP TABLE " + table.Name + " PURGE") // it need not exist
		}
	}
	drop()
	defer drop()
	for _, statement := range setUp {
		_, err := db.Exec(statement)
		l.Must(err)
	}
	password, _ := address.User.Password()
	t.Setenv("REDOLOAD_TEST_PASSWORD", password)
	l.workload = workload
	l.Write("load.ini", "oracle~connect~"+address.Host+address.Path, "oracle~user~"+owner, "oracle~password~${REDOLOAD_TEST_PASSWORD}",
		"Table~"+owner+".REDOLOAD_*", toSQLite)

	open := map[model.XID]*sql.Tx{}
	defer func() {
		for _, tx := range open {
			_ = tx.Rollback() // or the tables cannot be dropped
		}
	}()
	for i, step := range steps {
		tx := open[step.xid]
		if tx == nil {
			tx, err = db.BeginTx(ctx, nil)
			l.Must(err)
			open[step.xid] = tx
			_, err = tx.Exec(`ALTER SESSION SET NLS_TIMESTAMP_FORMAT = 'SYYYY-MM-DD HH24:MI:SS.FF9' NLS_NUMERIC_CHARACTERS = '.,'`)
			l.Must(err)
		}
		if end := map[string]func() error{"COMMIT": tx.Commit, "ROLLBACK": tx.Rollback}[step.sql]; end != nil {
			delete(open, step.xid)
			l.Must(end())
		} else if _, err := tx.Exec(step.sql); err != nil {
			t.Fatalf("%s: %v", step.sql, err)
		}
		if i%1000 == 999 {
			l.run().Want(t, 0)
		}
	}
	l.run().Want(t, 0)
	l.wantSQLite()
}
