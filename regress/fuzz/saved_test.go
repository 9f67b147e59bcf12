package fuzz

import (
	"bytes"
	"errors"
	"io"
	"math"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/saved"
	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
)

func savedSource(t testing.TB, dir string, rows []byte) change.Source {
	plan := &grammar.Plan{State: dir, Memory: 1 << 24}
	plan.Input.Saved.Path.Path, plan.Selection.Tables = put(t, dir, "rows", rows), []grammar.Pattern{{Owner: "*", Table: "*"}}
	plan.Input.Saved.Committed = true // it counts only where the rows have no outcomes
	source, err := saved.New(plan, nil)
	must(t, err)
	return source
}

// FuzzSavedRows takes CSV, JSON Lines and spools through the whole source, to committed rows.
func FuzzSavedRows(f *testing.F) {
	dir := f.TempDir()
	read := func(t testing.TB, data []byte) (rows int, err error) {
		rows, _, err = drain(t, savedSource(t, dir, data), change.Stored{}, math.MaxInt)
		return rows, err
	}
	var seeds [][]byte
	for i := range uint64(6) {
		work := model.Benchmark(i, 3)
		work.Columns, work.RowsPerTransaction, work.Open = 3, 2, 2
		write := []func(io.Writer, []mined.Row, mined.Export) error{mined.WriteCSV, mined.WriteJSONLines, mined.WriteSpool}[i%3]
		var export mined.Export
		if i >= 3 {
			export.Columns = []string{"SCN", "XIDUSN", "XIDSLT", "XIDSQN", "OPERATION", "SQL_REDO"}
		}
		var out bytes.Buffer
		must(f, write(&out, mined.All(mined.Options{}, workload(f, work).Events()), export))
		if rows, err := read(f, out.Bytes()); rows != 3 || !errors.Is(err, io.EOF) {
			f.Fatalf("seed %d has %d rows, %v", i, rows, err)
		}
		seeds = append(seeds, out.Bytes())
	}
	const unheaded = `SQL> set linesize 40
SQL> select c.scn,
  2  sql_redo from v$logmnr_contents c;

         7
create table a.t (x number, y date);

         8
insert into "A"."T"("X","Y") values ('1'
,NULL);

         9
alter table a.t rename column y to z;

        10
update "A"."T" set "Z" = NULL;

4 rows selected.
`
	if rows, err := read(f, []byte(unheaded)); rows != 3 || !errors.Is(err, io.EOF) {
		f.Fatalf("the spool without headings has %d rows, %v", rows, err)
	}
	seeds = append(seeds, []byte(unheaded))
	Run(f, 40, seeds, func(t *testing.T, data []byte) { _, _ = read(t, data) })
}
