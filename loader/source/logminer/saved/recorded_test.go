package saved_test

import (
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/saved/export"
	"github.com/redoload/redoload/regress/recorded"
)

func recordedText(t *testing.T, parts ...string) string {
	data, err := os.ReadFile(recorded.Path(t, append([]string{"logminer-rows"}, parts...)...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// recordedCSV returns the rows below the header.
func recordedCSV(t *testing.T, parts ...string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(recordedText(t, parts...))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func cellsOf(t *testing.T, text string, columns ...export.Column) (rows [][]string) {
	t.Helper()
	r, err := export.NewReader("rows", strings.NewReader(text))
	for err == nil {
		var record export.Record
		if err = r.Next(&record); err == nil {
			var cells []string
			for _, c := range columns {
				cells = append(cells, record.Cells[c])
			}
			rows = append(rows, cells)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return rows
}

func TestRecordedSpoolGivesItsRows(t *testing.T) {
	raw, want := recordedText(t, "spool", "redo_log_raw.txt"), recordedCSV(t, "spool", "rows.csv")
	_, unechoed, _ := strings.Cut(raw, "\n")
	for name, text := range map[string]string{"as saved": raw, "CR LF": strings.ReplaceAll(raw, "\n", "\r\n"), "no echo": unechoed} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, cellsOf(t, text, export.SQLRedo, export.RowID, export.Timestamp)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRecordedSpoolGivesItsFinalTables(t *testing.T) {
	for _, name := range []string{"redo_log_raw.txt", "rows.csv", "redo_log.txt"} {
		t.Run(name, func(t *testing.T) {
			j := committedJob(t, recordedText(t, "spool", name))
			j.plan.Selection.Tables = []grammar.Pattern{{Owner: "SYSTEM", Table: "*"}}
			if _, err := j.run(false); err != nil {
				t.Fatal(err)
			}
			tables := replay(t, j.rows)
			files, err := os.ReadDir(recorded.Path(t, "logminer-rows", "spool", "final-state"))
			if err != nil || len(files) != len(j.opened.Tables) {
				t.Fatalf("%d tables for %d files: %v", len(j.opened.Tables), len(files), err)
			}
			for _, file := range files {
				want := recordedCSV(t, "spool", "final-state", file.Name())
				slices.SortFunc(want, slices.Compare)
				got := slices.SortedFunc(maps.Values(tables[strings.TrimSuffix(file.Name(), ".csv")]), slices.Compare)
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s: %s", file.Name(), diff)
				}
			}
		})
	}
}

// replay applies changes by ROWID.
func replay(t *testing.T, rows []change.Row) map[string]map[change.RowID][]string {
	tables := map[string]map[change.RowID][]string{}
	for _, row := range rows {
		table := tables[row.Table.Name]
		if table == nil {
			table = map[change.RowID][]string{}
			tables[row.Table.Name] = table
		}
		switch after := texts(t, row.Table, row.After); row.Op {
		case change.Insert:
			table[row.RowID] = after
		case change.Delete:
			delete(table, row.RowID)
		case change.Update:
			for i, value := range row.After {
				if !value.IsAbsent() {
					table[row.RowID][i] = after[i]
				}
			}
		default:
			t.Fatalf("%s of %s", row.Op, row.Table.Name)
		}
	}
	return tables
}

func TestRecordedCSVExport(t *testing.T) {
	j := committedJob(t, recordedText(t, "csv-export", "log_miner.csv"))
	j.plan.Selection.Tables = []grammar.Pattern{{Table: "EMPLOYEE"}}
	if _, err := j.run(false); err != nil || len(j.rows) != 3 {
		t.Fatalf("%d rows, %v", len(j.rows), err)
	}
	inserted, updated, deleted, table := j.rows[0], j.rows[1], j.rows[2], j.opened.Tables[0]
	want := []any{12, "110,000 ", "9.16.680", "1", "10", "?", "AAASt5AAHAAAAFcAAA", change.Delete, inserted.RowID}
	got := []any{
		len(table.Columns), texts(t, table, inserted.After)[3], inserted.Commit.XID.String(),
		texts(t, table, updated.Before)[11], texts(t, table, updated.After)[11], texts(t, table, updated.Before)[0], updated.RowID.String(),
		deleted.Op, deleted.RowID,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	j.position, j.plan.Selection.Tables = nil, []grammar.Pattern{{Owner: "SYS", Table: "SEG$"}}
	j.define("create table sys.seg$ (file# number);")
	j.refuses("UNSUPPORTED")
}
