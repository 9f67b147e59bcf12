package saved_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/loader/source/logminer/saved/export"
	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
)

type writer func(io.Writer, []mined.Row, mined.Export) error

func saveWith(t *testing.T, write writer, rows []mined.Row, x mined.Export) string {
	var text strings.Builder
	if err := write(&text, rows, x); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func workload(t *testing.T) []mined.Row {
	options := model.Minable(1, 40)
	options.LOBs = true
	w, err := model.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return mined.All(mined.Options{Seed: 1, Awkward: true}, w.Events())
}

// A spool gives each row as it was, or says that it cannot.
func TestSpoolsOfAWorkload(t *testing.T) {
	all := workload(t)
	var rows []mined.Row
	for _, row := range all {
		if len(row.SQL) < 3000 && !strings.ContainsAny(row.SQL, "\n\r\t") && !strings.Contains(row.SQL, "  ") {
			rows = append(rows, row)
		}
	}
	few := []string{"SCN", "XIDUSN", "SQL_REDO", "ROW_ID", "TIMESTAMP"}
	columns := []export.Column{export.SCN, export.XIDUSN, export.SQLRedo, export.RowID, export.Timestamp, export.TableName, export.Info}
	for _, x := range []mined.Export{
		{PageSize: 50}, {LineSize: 200, PageSize: 30}, {LineSize: 5000}, {Columns: few}, {Columns: few, NoHeadings: true, LineSize: 120},
		{Columns: []string{"SQL_REDO", "TABLE_NAME", "SCN"}}, {Columns: []string{"TABLE_NAME", "SQL_REDO", "INFO"}},
	} {
		t.Run(fmt.Sprint(x), func(t *testing.T) {
			want := cellsOf(t, saveWith(t, mined.WriteJSONLines, rows, x), columns...)
			if diff := cmp.Diff(want, cellsOf(t, saveWith(t, mined.WriteSpool, rows, x), columns...)); diff != "" {
				t.Errorf("%.2000s", diff)
			}
		})
	}
}

func TestRestartsAndFormsChangeNothing(t *testing.T) {
	rows := workload(t)
	deliver := func(write writer, restart bool) (lines []string) {
		j := newJob(t, saveWith(t, write, rows, mined.Export{Separator: ';'}))
		j.plan.Selection.Tables[0].Owner = ""
		for ended, runs := false, 0; !ended; runs++ {
			var err error
			if ended, err = j.run(restart && runs < 10); err != nil {
				t.Fatal(err)
			}
		}
		for _, row := range j.rows {
			lines = append(lines, fmt.Sprint(row.Op, row.Table.Name, row.Address, row.RowID, *row.Commit, len(row.After)))
		}
		return lines
	}
	want := deliver(mined.WriteJSONLines, false)
	if diff := cmp.Diff(want, deliver(mined.WriteCSV, true)); diff != "" || len(want) == 0 {
		t.Errorf("%d rows\n%.2000s", len(want), diff)
	}
}
