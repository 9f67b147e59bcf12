package regress

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/recorded"
	"github.com/redoload/redoload/regress/require"
)

func TestRecordedSpoolGivesTheFinalTables(t *testing.T) {
	dir, f := recorded.Path(t, "logminer-rows", "spool"), program.NewFolder(t)
	input := "input~logminer~" + filepath.Join(dir, "redo_log_raw.txt")
	f.Write("load.ini", input, "Table~*", "Primary Key~*~ROWID", toSQLite)
	f.Run("run", "load.ini").Want(t, 2, "~committed")
	f.Write("load.ini", input+"~committed", "Table~*", "Primary Key~*~ROWID", toSQLite)
	f.Run("run", "load.ini").Want(t, 0)
	f.Run("run", "load.ini").Want(t, 0, "\n0 rows")

	paths, _ := filepath.Glob(filepath.Join(dir, "final-state", "*.csv"))
	if len(paths) == 0 {
		t.Fatal("the recording has no final tables")
	}
	for _, path := range paths {
		table := strings.TrimSuffix(filepath.Base(path), ".csv")
		t.Run(table, func(t *testing.T) {
			data, err := os.ReadFile(path)
			f.Must(err)
			columns, want, _ := strings.Cut(strings.ReplaceAll(string(data), "\r", ""), "\n")
			got, err := exec.Command(require.Program(t, "sqlite3", "install the sqlite3 package"), "-separator", ",", f.Path("copy.db"),
				"SELECT "+columns+" FROM "+table+" ORDER BY CAST(ID AS INTEGER)").CombinedOutput()
			if err != nil || string(got) != want {
				t.Fatalf("%v; got\n%s\nwant\n%s", err, got, want)
			}
		})
	}
}

func TestSavedRowsGiveTheModelAsTheFileGrows(t *testing.T) {
	for name, write := range map[string]func(io.Writer, []mined.Row, mined.Export) error{"CSV": mined.WriteCSV, "JSON Lines": mined.WriteJSONLines} {
		t.Run(name, func(t *testing.T) {
			f := program.NewFolder(t)
			workload, err := model.New(withLOBs(model.Minable(1, 1200)))
			f.Must(err)
			var export, dictionary strings.Builder
			// These rows are whole: a cut inside a character cannot be saved as text.
			rows := mined.All(mined.Options{Seed: 1}, workload.Events())
			f.Must(write(&export, rows, mined.Export{}))
			lines := []string{"input~logminer~rows", "Dictionary~tables.sql", toFile, "Checkpoint~50"}
			for _, table := range slices.DeleteFunc(slices.Clone(workload.Tables), func(t *model.Table) bool { return t.Unselected }) {
				dictionary.WriteString(table.CreateSQL())
				lines = append(lines, "Table~"+table.FullName())
			}
			f.Write("tables.sql", dictionary.String())
			f.Write("load.ini", lines...)
			for part := 1; part <= 4; part++ {
				f.Must(os.WriteFile(f.Path("rows"), []byte(export.String()[:export.Len()*part/4]), 0o600))
				f.Run("run", "load.ini").Want(t, 0)
			}
			f.Must(expect.MinedLines(strings.NewReader(f.Read("changes.jsonl")), workload.Changes()))
		})
	}
}
