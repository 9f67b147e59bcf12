package fuzz

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/saved"
	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
)

// FuzzSavedRows takes CSV, JSON Lines and spools through the whole source, to committed rows.
func FuzzSavedRows(f *testing.F) {
	dir := f.TempDir()
	read := func(t testing.TB, data []byte) (rows int, err error) {
		plan := &grammar.Plan{State: dir, Memory: 1 << 24}
		plan.Input.Saved.Path.Path, plan.Selection.Tables = put(t, dir, "rows", data), []grammar.Pattern{{Owner: "*", Table: "*"}}
		source, err := saved.New(plan, nil)
		must(t, err)
		defer source.Close()
		_, err = source.Open(t.Context(), change.Stored{}, change.Resume)
		for steps := 0; err == nil; steps++ {
			if steps > len(data) {
				t.Fatal("the source does not advance")
			}
			var checkpoint change.Checkpoint
			if checkpoint, err = source.Next(t.Context(), change.Limit{Transactions: 2, Interval: time.Hour}); checkpoint.Rows != nil {
				must(t, checkpoint.Rows.Scan(func(batch []change.Row) error {
					rows += len(batch)
					return nil
				}))
			}
			source.Done(checkpoint)
		}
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
	Run(f, 40, seeds, func(t *testing.T, data []byte) { _, _ = read(t, data) })
}
