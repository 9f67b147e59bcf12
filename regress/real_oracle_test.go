package regress

import (
	"slices"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/realoracle"
	"github.com/redoload/redoload/regress/sqlcheck"
)

// This much of TestRealOracle can be checked without a database.
func TestStatementsForARealOracleParse(t *testing.T) {
	workload, err := realoracle.Workload(model.Minable(1, 2000), "C##LOADER")
	if err != nil {
		t.Fatal(err)
	}
	statements, steps := realoracle.SetUp(workload), realoracle.Steps{}
	for _, e := range slices.Collect(workload.Events())[:200] {
		statements = append(statements, steps.Of(e)...)
	}
	for i, verdict := range sqlcheck.Oracle(t, statements) {
		if verdict != "" {
			t.Errorf("%s\n  %s", statements[i], verdict)
		}
	}
}

// TestRealOracle plays the workload on a real database, with runs of the loader in between.
func TestRealOracle(t *testing.T) {
	d := realoracle.Open(t, model.Minable(1, 2000))
	l := &load{Folder: program.NewFolder(t), t: t, workload: d.Workload}
	l.Write("load.ini", append(d.LoginLines(), "oracle~connect~"+d.Address(), "Table~"+d.Workload.Tables[0].Owner+".REDOLOAD_*", toSQLite)...)
	for events := range slices.Chunk(slices.Collect(d.Workload.Events()), 600) {
		d.Play(events...)
		l.run().Want(t, 0)
	}
	l.wantSQLite()
}
