package snapshot_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/snapshot"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

func bothOrders(t *testing.T, test func(t *testing.T, byKey bool)) {
	t.Run("by ROWID", func(t *testing.T) { test(t, false) })
	t.Run("by key", func(t *testing.T) { test(t, true) })
}

// loadable returns a rig with 200 rows in APP.T, which take several checkpoints.
func loadable(t *testing.T, byKey bool) (*rig, *model.Table) {
	one := table("T", 70001, "VARCHAR2(20)")
	r := newRig(t, oraclerig.Options{}, one)
	if r.byKey = true; byKey {
		r.byKeyRanges()
	}
	r.insert(one, 1, 200)
	return r, one
}

func TestLoadBesideWritesWithRestarts(t *testing.T) {
	bothOrders(t, func(t *testing.T, byKey bool) {
		options := model.Minable(7, 2500)
		options.Tables, options.Inserts, options.Updates, options.Deletes = 2, 60, 30, 10
		options.Columns, options.Keyless = 20, !byKey
		if !byKey {
			options.Rows, options.Columns, options.Tables = 5000, 6, 1
		}
		workload, err := model.New(options)
		if err != nil {
			t.Fatal(err)
		}
		r := newRig(t, oraclerig.Options{PDB: "HRPDB", LogRows: 300}, workload.Tables...)
		r.lines = append(r.lines, "Exclude~APP.UNSELECTED")
		if byKey {
			r.byKeyRanges()
		}
		events := slices.Collect(workload.Events())
		write := func(n int) {
			for n = min(n, len(events)); n > 0 && n < len(events) && events[n].SCN == events[n-1].SCN; {
				n++
			}
			r.play(events[:n]...)
			events = events[n:]
		}
		write(len(events) * 3 / 4)
		r.start()
		for steps := 0; r.step(); steps++ {
			if write(25); steps%2 == 1 {
				r.start()
			}
		}
		if r.ops["APP.T1 read"] == 0 || r.ops["APP.T1 update"] == 0 || r.ops["APP.T1 truncate"] != 0 {
			t.Errorf("the load did not run once beside the changes: %v", r.ops)
		}
		write(len(events))
		r.finish()
		r.check()
	})
}

func TestInterruptedLoadGoesOnAtItsChunk(t *testing.T) {
	bothOrders(t, func(t *testing.T, byKey bool) {
		r, _ := loadable(t, byKey)
		r.start()
		r.until("APP.T")
		want := fmt.Sprintf("%d rows loaded, through chunk 4", r.ops["APP.T read"])
		if got := snapshot.Describe(r.stored.Position.Progress); len(got) != 1 || got[0][0] != "APP.T" || !strings.HasPrefix(got[0][1], want) {
			t.Errorf("got %v, want %s", got, want)
		}
		if r.start(); len(r.opened.Loading) != 0 {
			t.Error("a half-loaded table is said to be loaded whole")
		}
		r.finish()
		r.check()
		r.count("APP.T read", 200)
	})
}

func TestKeyChangesAcrossTheBoundary(t *testing.T) {
	r, one := loadable(t, true)
	r.start()
	r.until("APP.T")
	r.rekey(one, 1, 1000)
	r.rekey(one, 199, -1)
	r.rekey(one, 2, -2)
	r.rekey(one, 198, 2000)
	r.finish()
	r.check()
	r.count("APP.T delete", 1)
	r.count("APP.T insert", 1)
	r.count("APP.T update", 1)
}

func TestRowsSentBeforeACrashAreNotLeftBehind(t *testing.T) {
	bothOrders(t, func(t *testing.T, byKey bool) {
		r, one := loadable(t, byKey)
		r.repeats = true
		r.start()
		r.until("APP.T")
		r.step()
		committed := int64(r.ops["APP.T read"])
		_, err := r.send()
		if r.must(err); r.ops["APP.T read"] < int(committed)+3 {
			t.Fatal("no chunk was sent")
		}
		r.rekey(one, committed+1, 0)
		r.rekey(one, committed+2, 5000)
		r.start()
		r.step()
		r.rekey(one, committed+3, 0)
		r.start()
		r.finish()
		r.check()
	})
}

func TestFaultsAreSurvived(t *testing.T) {
	for _, code := range []int{1555, 8181, 1466, 3113, 0} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			r, one := loadable(t, false)
			r.start()
			r.until("APP.T")
			r.server.Fail(oraclerig.Fault{Match: "AS OF SCN", Code: code, AfterRows: 3, Times: 2})
			r.rekey(one, 150, 0)
			r.finish()
			r.check()
			if r.count("APP.T read", 199); r.server.Faults() != 0 {
				t.Error("the fault did not strike")
			}
		})
	}
}

func TestUndoThatIsGoneTakesANewerSCN(t *testing.T) {
	r, one := loadable(t, true)
	r.start()
	r.until("APP.T")
	r.step()
	r.rekey(one, 150, 0)
	r.server.ForgetUndo(r.server.SCN())
	r.finish()
	r.check()
}

func TestLastingFaultsStop(t *testing.T) {
	for code, want := range map[int]string{1555: "UNDO_RETENTION", 1466: "no DDL", 0: "giving up after try 3", 600: "ORA-00600"} {
		r, _ := loadable(t, false)
		r.start()
		r.server.Fail(oraclerig.Fault{Match: "AS OF SCN", Code: code, Times: -1})
		var err error
		for err == nil {
			err = r.try()
		}
		if errors.Is(err, io.EOF) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "APP.T") {
			t.Errorf("ORA-%05d: got %v, want %s", code, err, want)
		}
		r.server.Heal()
		r.start()
		r.finish()
		r.check()
	}
}

func TestTablesThatComeAndGo(t *testing.T) {
	a, b := table("A", 70001, "VARCHAR2(20)"), table("B", 70002, "VARCHAR2(20)")
	r := newRig(t, oraclerig.Options{}, a, b)
	r.insert(b, 1, 100)
	r.lines = []string{"Table~APP.A", "Start~now"}
	r.start()
	r.insert(a, 1, 5)
	r.finish()

	r.lines = []string{"Table~APP.*", "Start~now"}
	if r.start(); len(r.opened.Loading) != 1 || r.opened.Loading[0].Name != "B" {
		t.Fatalf("loading %v, want B", r.opened.Loading)
	}
	r.until("APP.B")
	r.insert(a, 6, 5)
	r.step()
	r.count("APP.A insert", 10)
	r.finish()
	r.count("APP.B truncate", 0)

	r.lines = []string{"Table~APP.A"}
	r.start()
	r.rekey(b, 1, 0)
	r.finish()
	r.lines = []string{"Table~APP.*"}
	r.start()
	r.finish()
	r.count("APP.B truncate", 1)

	c := table("C", 70003, "VARCHAR2(20)")
	r.must(r.db.Create(c, strings.TrimSuffix(c.CreateSQL(), ";\n")))
	r.insert(c, 1, 5)
	r.finish()
	r.start()
	r.finish()
	r.check()
	r.count("APP.A read", 0)
	r.count("APP.C read", 0)
}

func TestResync(t *testing.T) {
	r, _ := loadable(t, false)
	r.start()
	r.finish()
	r.copied["APP.T"]["stale"] = "stale"
	for _, name := range []string{"APP.T", "APP.T", "APP.OTHER"} {
		_, err := state.Ask(r.plan.State, name, "")
		r.must(err)
	}
	left := func(want int) {
		t.Helper()
		if requests, err := state.Requests(r.plan.State); err != nil || len(requests) != want {
			t.Fatalf("got the requests %v, %v; want %d", requests, err, want)
		}
	}
	_, err := r.send()
	r.must(err)
	r.start()
	left(3)
	r.step()
	left(0)
	r.start()
	r.finish()
	r.check()
	r.count("APP.T truncate", 1)
	r.count("APP.T read", 400)
}

func TestLoadThatWasEditedOutOfThePositionStartsAgain(t *testing.T) {
	r, _ := loadable(t, false)
	r.start()
	r.until("APP.T")
	r.stored.Position.Progress = change.Progress{SCN: r.stored.Position.SCN}
	r.start()
	r.finish()
	r.check()
}

func TestTruncateDuringTheLoad(t *testing.T) {
	bothOrders(t, func(t *testing.T, byKey bool) {
		r, one := loadable(t, byKey)
		r.start()
		r.until("APP.T")
		r.must(r.db.DDL(model.Truncate, one, "truncate table app.t"))
		r.insert(one, 5, 100)
		r.finish()
		r.check()
	})
}

func TestMovedRowsStartTheLoadAgain(t *testing.T) {
	r, _ := loadable(t, false)
	r.start()
	r.until("APP.T")
	r.must(r.server.Exec(`UPDATE DBA_OBJECTS SET DATA_OBJECT_ID = 80001`))
	r.server.Advance(1)
	r.finish()
	r.check()
	r.count("APP.T truncate", 1)
}

func TestLOBs(t *testing.T) {
	for _, declared := range []string{"CLOB", "NCLOB", "BLOB"} {
		t.Run(declared, func(t *testing.T) {
			one := table("T", 70001, declared)
			r, kind := newRig(t, oraclerig.Options{}, one), one.Columns[1].Type
			r.byKey = true
			tx := r.db.Begin()
			for i := range int64(12) {
				note := []model.Value{{}, model.LOB(kind, ""), model.LOB(kind, strings.Repeat("é𝄞", 3000))}[i%3]
				r.must(tx.Apply(one, model.Edit{Op: model.Insert, After: []model.Value{model.Scaled(90071992547409931+i, 0), note}}))
			}
			tx.Commit()
			r.start()
			r.until("APP.T")
			r.rekey(one, 90071992547409931+11, 1) // the redo lacks its LOB
			r.finish()
			r.check()
			r.count("APP.T truncate", 1)
		})
	}
}

func TestIndexOrganizedTable(t *testing.T) {
	r, one := loadable(t, false)
	r.must(r.server.Exec(`UPDATE DBA_TABLES SET IOT_TYPE = 'IOT'`))
	r.start()
	r.until("APP.T")
	r.rekey(one, 1, 0)
	r.rekey(one, 200, 0)
	r.finish()
	r.check()
	r.count("APP.T delete", 1)
	for _, sql := range r.server.Statements() {
		if strings.Contains(sql, "AS OF") && strings.Contains(sql, "ROWID") {
			t.Errorf("the table has no ROWIDs, but got %s", sql)
		}
	}
}

func TestRenamedTableIsLoadedUnderItsNewName(t *testing.T) {
	r, one := loadable(t, false)
	r.start()
	r.until("APP.T")
	r.must(r.db.Alter(one, table("U", one.Object, "VARCHAR2(20)"), []int{0, 1}, "alter table app.t rename to u"))
	var err error
	for err == nil {
		err = r.try()
	}
	if !strings.Contains(err.Error(), "resync FILE APP.U") {
		t.Fatalf("got %v, want a stop that asks for a resync", err)
	}
	_, err = state.Ask(r.plan.State, "APP.U", "")
	r.must(err)
	r.start()
	r.finish()
	r.count("APP.U read", 200)
	if requests, err := state.Requests(r.plan.State); err != nil || len(requests) != 0 {
		t.Errorf("the requests %v are left: %v", requests, err)
	}
}
