package sqltargets

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
)

// discards runs the built program on a copy that has drifted: it lacks some rows, and has others too early.
func (f fixture) discards(t *testing.T) {
	db, folder := f.fresh(t), program.NewFolder(t)
	folder.Write("load.ini", append([]string{"input~redo~logs", "Dictionary~dictionary.sql", "Object~SHOP.PART~70001", "Table~SHOP.PART",
		"On_Error~discard"}, db.lines...)...)
	source := "CREATE TABLE shop.part (id NUMBER(9) PRIMARY KEY, qty NUMBER(9));"
	commit := func(statements string) program.Result {
		source += statements + "COMMIT;"
		dictionary, err := script.Render(source, folder.Path("logs"))
		folder.Must(err)
		folder.Write("dictionary.sql", dictionary)
		source += "ALTER SYSTEM SWITCH LOGFILE;"
		return folder.Run("run", "load.ini")
	}
	exec := func(statement string) {
		if strings.Contains(db.lines[0], "~mysql:") || strings.Contains(db.lines[0], "{MariaDB") {
			statement = strings.ReplaceAll(statement, `"`, "`")
		}
		folder.Must(db.exec(statement))
	}
	inserts := func(from, to int) (statements string) {
		for id := from; id <= to; id++ {
			statements += fmt.Sprintf("INSERT INTO shop.part VALUES (%d, 1);", id)
		}
		return statements
	}
	// Of the rows 1 to 200, those that odd names have its quantity, or with "" are not there.
	want := func(odd map[int]string) {
		t.Helper()
		var got, all []string
		stored, err := db.read("PART")
		folder.Must(err)
		kind := model.ParseType("NUMBER(9)").Kind
		for _, row := range stored {
			got = append(got, expect.Text(kind, row["ID"])+":"+expect.Text(kind, row["QTY"]))
		}
		for id := 1; id <= 200; id++ {
			if qty, named := odd[id]; !named {
				all = append(all, fmt.Sprint(id, ":2"))
			} else if qty != "" {
				all = append(all, fmt.Sprint(id, ":", qty))
			}
		}
		slices.Sort(got)
		if slices.Sort(all); !slices.Equal(got, all) {
			t.Fatalf("got %s\nwant %s", got, all)
		}
	}
	commit(inserts(1, 100)).Want(t, 0)
	exec(`DELETE FROM "PART" WHERE "ID" = 7`)
	exec(`DELETE FROM "PART" WHERE "ID" = 60`)
	exec(`INSERT INTO "PART" ("ID", "QTY") VALUES (120, 9)`)
	exec(`INSERT INTO "PART" ("ID", "QTY") VALUES (170, 9)`)
	commit(inserts(101, 200)+"COMMIT; UPDATE shop.part SET qty = 2; COMMIT;"+
		"DELETE FROM shop.part WHERE id = 120; UPDATE shop.part SET qty = 3 WHERE id = 7;").Want(t, 3, "8 unresolved changes")
	want(map[int]string{7: "", 60: "", 120: "9", 170: "9"})

	exec(`DELETE FROM "PART" WHERE "ID" = 120`)
	exec(`INSERT INTO "PART" ("ID", "QTY") VALUES (7, 1)`)
	folder.Run("discards", "load.ini", "--retry").Want(t, 3, "Applied 5 changes", "3 left")
	want(map[int]string{7: "3", 60: "", 120: "", 170: "9"})

	exec(`DELETE FROM "PART" WHERE "ID" = 170`)
	exec(`INSERT INTO "PART" ("ID", "QTY") VALUES (60, 1)`)
	folder.Run("discards", "load.ini", "--retry").Want(t, 0, "Applied 3 changes")
	want(map[int]string{7: "3", 120: ""})

	// The search for rejected rows is only a short cut, so a run would not show that it fails.
	r, m := newRig(t, f.fresh(t)).open(), newMap("PART", []int{0}, counter("ID"))
	r.must(r.prepare(m))
	r.must(r.apply(m, adding(change.Insert, []cell{number(5)}, []cell{number(90)}, []cell{number(190)})...))
	var rows change.List
	for id := 1; id <= 200; id++ {
		rows = append(rows, change.Row{
			Table: m.Source, Map: m, Commit: &change.Commit{SCN: uint64(id)}, Op: change.Insert, After: []change.Value{number(id).Value},
			Ordinal: uint64(id), Last: true,
		})
	}
	var found []uint64
	r.must(r.target.(change.Screener).Screen(t.Context(), rows, func(err error) bool {
		fault, _ := errors.AsType[*change.Error](err)
		found = append(found, fault.Row)
		return true
	}))
	if !slices.Equal(found, []uint64{5, 90, 190}) {
		t.Errorf("the search finds rows %d", found)
	}
	r.want("the search", m, []cell{number(5)}, []cell{number(90)}, []cell{number(190)})
}
