package logminer

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/regress/recorded"
)

// The recorded statements are cut short, so the changes go in without values, and the undo rows as they are.
func TestRecordedPartialRollbacks(t *testing.T) {
	paths, _ := filepath.Glob(recorded.Path(t, "logminer-rows", "partial-rollback", "*.csv"))
	if len(paths) == 0 {
		t.Fatal("the recorded data has no partial rollbacks")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			records, err := csv.NewReader(file).ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			p := New(Options{Memory: 2 << 10, SpillDir: t.TempDir()}, new(change.Progress))
			defer p.Close()
			tx, _ := p.transaction(new(contents.Row), assemble.Origin{}, false)
			tables := map[string]*catalog.Version{}
			var want, got []uint64
			for _, record := range records[1:] {
				cell := func(name string) string { return record[slices.Index(records[0], name)] }
				n, _ := strconv.ParseUint(cell("N"), 10, 64)
				code, _ := strconv.Atoi(cell("OPERATION_CODE"))
				object, r := cell("DATA_OBJ#"), &contents.Row{Code: contents.Code(code), RowID: cell("ROW_ID")}
				if tables[object] == nil {
					tables[object] = &catalog.Version{Table: &change.Table{Name: object}}
				}
				var fault error
				if cell("ROLLBACK") == "1" {
					fault, err = p.undo(tx, tables[object], r)
				} else {
					op := map[contents.Code]change.Op{contents.Insert: change.Insert, contents.Update: change.Update, contents.Delete: change.Delete}[r.Code]
					err = p.open.Add(tx, &change.Row{Table: tables[object].Table, Op: op, SCN: n, RowID: rowID(r.RowID)})
				}
				if fault != nil || err != nil {
					t.Fatalf("row %d: %v, %v", n, fault, err)
				}
				if cell("SURVIVES") == "1" {
					want = append(want, n)
				}
			}
			if p.open.Commit(tx, change.Commit{}) {
				err = p.open.Take().Scan(func(batch []change.Row) error {
					for _, row := range batch {
						got = append(got, row.SCN)
					}
					return nil
				})
			}
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("got rows %v, %v; want %v", got, err, want)
			}
		})
	}
}
