package regress

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/script"
)

// growing is a load from the redo of a script, which may grow.
type growing struct {
	*program.Folder
	t   *testing.T
	sql string
}

func newGrowing(t *testing.T, sql string, lines ...string) *growing {
	s := &growing{Folder: program.NewFolder(t), t: t}
	s.add(shopPart + sql)
	s.Write("load.ini", append([]string{"input~redo~logs", "Dictionary~dictionary.sql", "Object~SHOP.PART~70001", "Table~SHOP.PART"}, lines...)...)
	return s
}

func (s *growing) add(sql string) {
	s.sql += sql + " ALTER SYSTEM SWITCH LOGFILE;"
	dictionary, err := script.Render(strings.TrimSuffix(s.sql, " ALTER SYSTEM SWITCH LOGFILE;"), s.Path("logs"))
	s.Must(err)
	s.Write("dictionary.sql", dictionary)
}

func (s *growing) do(command string, flags ...string) program.Result {
	return s.Run(append([]string{command, "load.ini"}, flags...)...)
}

func (s *growing) wantRows(want string) {
	s.t.Helper()
	if got := tables(s.t, s.Path("copy.db")); got != "table PART\n"+want {
		s.t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

func wantPrinted(t *testing.T, r program.Result, exit int, facts ...string) {
	t.Helper()
	r.Stderr += r.Stdout
	r.Want(t, exit, facts...)
}

const (
	runaway  = "A: INSERT INTO shop.part VALUES (1, 'runaway'); INSERT INTO shop.part VALUES (2, 'kept'); COMMIT;"
	goesOn   = "A: INSERT INTO shop.part VALUES (3, 'runaway'); INSERT INTO shop.part VALUES (4, 'kept'); COMMIT;"
	endsWell = "A: INSERT INTO shop.part VALUES (5, 'runaway'); A: COMMIT; INSERT INTO shop.part VALUES (6, 'kept'); COMMIT;"
	keptRows = "2|'kept'\n4|'kept'\n6|'kept'\n"
)

func TestSkippedOpenTransactionNeedsNoOldLogs(t *testing.T) {
	s := newGrowing(t, runaway, toSQLite)
	s.do("run").Want(t, 0)
	s.do("position", "--skip-xid", "1.0.100").Want(t, 0, "transaction 1.0.100 will be skipped")
	s.add(goesOn)
	s.do("run").Want(t, 0)
	wantPrinted(t, s.do("position"), 0, "from sequence 3", "1.0.100, which is still open")
	s.do("position", "--keep-xid", "1.0.100").Want(t, 1, "dropped its rows")
	s.do("position", "--acknowledge", "all").Want(t, 0, "Acknowledged 0 maps")

	s.add(endsWell)
	logs, _ := filepath.Glob(s.Path("logs/*"))
	s.Must(os.Remove(logs[0]))
	s.Must(os.Remove(logs[1]))
	s.do("run").Want(t, 3, "1.0.100 was to be skipped: it committed at SCN")
	s.wantRows(keptRows)
	wantPrinted(t, s.do("status"), 3, "transaction 1.0.100 was skipped", "SHOP.PART", "--acknowledge")
	wantPrinted(t, s.do("discards"), 0, "skip-1.0.100", "it committed", "can only be dropped")
	s.do("discards", "--retry").Want(t, 3, "Applied 0 changes")
	s.do("discards", "--drop", "skip-1.0.100").Want(t, 0, "0 left")
	s.do("position", "--acknowledge", "SHOP.OTHER").Want(t, 2, "no gap names SHOP.OTHER")
	s.do("status").Want(t, 3)
	s.do("position", "--acknowledge", "shop.part").Want(t, 0, "Acknowledged 1 map")
	s.do("status").Want(t, 0)
}

func TestUnreadableTransactionIsSkipped(t *testing.T) {
	s := newGrowing(t, `INSERT INTO shop.part VALUES (1, 'before'); COMMIT; SET logging = key;
		INSERT /*+ COMPRESSED */ INTO shop.part VALUES (2, 'packed'); COMMIT; INSERT INTO shop.part VALUES (9, 'after'); COMMIT;`, toSQLite)
	s.do("run").Want(t, 1, "transaction 2.0.100")
	s.do("position", "--skip-xid", "2.0.100").Want(t, 0)
	s.do("run").Want(t, 3)
	s.do("run").Want(t, 0)
	s.wantRows("1|'before'\n9|'after'\n")
}

func TestSkipThatLosesNothingLeavesNoGap(t *testing.T) {
	s := newGrowing(t, runaway, toFile)
	s.do("run").Want(t, 0)
	for _, xid := range []string{"1.0.100", "2.0.100", "7.7.7"} {
		s.do("position", "--skip-xid", xid).Want(t, 0)
	}
	if stored := s.Read("load.state/position.json"); !strings.Contains(stored, `"version":5`) {
		t.Errorf("an older program would ignore the skips in %s", stored)
	}
	s.add("A: ROLLBACK;")
	s.do("run").Want(t, 0, "it was rolled back", "so nothing was skipped", "7.7.7 is to be skipped, but has not been met")
	wantPrinted(t, s.do("status"), 3, "7.7.7")
	s.do("position", "--keep-xid", "7.7.7").Want(t, 0)
	s.do("status").Want(t, 0)
}

func TestSkipInLogMiner(t *testing.T) {
	m := minedScript(t, shopPart+runaway+goesOn+endsWell, toSQLite)
	m.playCommits(1)
	m.run().Want(t, 0, "The oldest open one is 1.0.100")
	m.Succeed("position", "load.ini", "--skip-xid", "1.0.100")
	m.playCommits(1)
	wantPrinted(t, m.Run("run", "--json", "load.ini"), 0, `"open_transactions":0`)
	m.playAll()
	m.run().Want(t, 3, "it committed")
	m.wantTables("table PART\n" + keptRows)
	m.Run("status", "load.ini").Want(t, 3)
	m.Succeed("resync", "load.ini", "SHOP.PART")
	m.Succeed("status", "load.ini")
}

func TestSkipInSavedRowsAndInAQueue(t *testing.T) {
	for _, skipping := range []string{"load.ini", "reader.ini"} {
		e := newExports(t, "Table~APP.A", "output~queue~synch~queue")
		e.Write("reader.ini", "input~queue~queue", "Table~*", toSQLite)
		e.file(exportedInsert(10, "A"))
		e.run().Want(t, 0)
		e.Succeed("run", "reader.ini")
		e.Succeed("position", skipping, "--skip-xid", "1.1.30")
		e.file(exportedInsert(10, "A"), exportedInsert(20, "A"), exportedInsert(30, "A"), exportedInsert(40, "A"))
		for _, file := range []string{"load.ini", "reader.ini"} {
			e.Run("run", file).Want(t, map[bool]int{true: 3}[file == skipping])
		}
		e.wantTables("table A\n'10'|'x'\n'20'|'x'\n'40'|'x'\n")
		wantPrinted(t, e.Run("status", skipping), 3, "1.1.30 was skipped, by SCN 31")
	}
}

func TestDryMoveChangesNothing(t *testing.T) {
	s := newGrowing(t, runaway, toFile)
	s.do("run").Want(t, 0)
	before := s.Read("load.state/position.json")
	for fact, flags := range map[string][]string{
		"up to 2000000, will be skipped": {"--set-scn", "2000000"},
		"will be read again":             {"--set-scn", "1000000"},
		"The position is reset":          {"--reset"},
		"No commit will be skipped":      {"--accept"},
		"1.0.100 will be skipped":        {"--skip-xid", "1.0.100"},
	} {
		s.do("position", append(flags, "--dry-run")...).Want(t, 0, "dry run", fact)
	}
	if s.Read("load.state/position.json") != before {
		t.Error("the position has changed")
	}
	s.do("discards").Want(t, 0, "0 unresolved")
	s.do("status").Want(t, 0)
	s.do("position", "--dry-run").Want(t, 2, "needs a move")
	s.do("position", "--skip-xid", "0x0a.1.2").Want(t, 2, "not a transaction id")
}

func TestNewIncarnationMayUseASkippedXID(t *testing.T) {
	for name, old := range map[string]string{"committed": "COMMIT;", "open": ""} {
		t.Run(name, func(t *testing.T) {
			l := scripted(t, oneNut+"ALTER SYSTEM SWITCH LOGFILE; SET scn = 1000100; INSERT INTO shop.part VALUES (2, 'skipped');"+old)
			l.hide(l.logs[1])
			l.run().Want(t, 0)
			l.Succeed("position", "load.ini", "--skip-xid", "2.0.100")
			l.show(l.logs[1])
			l.run().Want(t, map[string]int{"committed": 3}[name])
			l.addLogs(branchAt("1000050", "1200000000") + "INSERT INTO shop.part VALUES (10, 'reused'); COMMIT;")
			l.Run("position", "load.ini", "--accept").Want(t, 0)
			l.run().Want(t, 0)
			l.wantNames("nut new reused")
			l.Succeed("position", "load.ini", "--skip-xid", "2.0.100")
		})
	}
}

func TestMoveBackKeepsTheGapOfASkipWhoseLogsMayBeGone(t *testing.T) {
	s := newGrowing(t, runaway, toSQLite)
	s.do("run").Want(t, 0)
	s.do("position", "--skip-xid", "1.0.100").Want(t, 0)
	s.add("INSERT INTO shop.part VALUES (4, 'kept'); COMMIT; A: COMMIT;")
	s.do("run").Want(t, 3, "it committed at SCN 1000007")
	logs, _ := filepath.Glob(s.Path("logs/*"))
	s.Must(os.Remove(logs[0]))
	s.do("position", "--set-scn", "1000006").Want(t, 0)
	s.do("run").Want(t, 0)
	s.wantRows("2|'kept'\n4|'kept'\n")
	wantPrinted(t, s.do("status"), 3, "1.0.100 was skipped")
}

// skipMany skips every fifth transaction that commits after the position, and returns what is left.
func (l *load) skipMany() (keep func(model.Change) bool) {
	skipped, after := map[model.XID]bool{}, l.position().SCN
	for c := range l.workload.Changes() {
		if _, seen := skipped[c.XID]; !seen && c.CommitSCN > after {
			if skipped[c.XID] = len(skipped)%5 == 0; skipped[c.XID] {
				l.Succeed("position", "load.ini", "--skip-xid", c.XID.String())
			}
		}
	}
	for _, bound := range expect.Bounds(l.workload) {
		if result := l.Run("run", "load.ini", "--until-scn", decimal(bound.SCN)); result.Exit != 3 {
			result.Want(l.t, 0)
		}
	}
	l.run()
	return func(c model.Change) bool { return !skipped[c.XID] }
}

func TestSkipsLeaveAllOtherTransactions(t *testing.T) {
	t.Run("redo", func(t *testing.T) {
		l := newLoad(t, model.Awkward(5, 400), redolog.Awkward(5), toFile)
		l.Succeed("run", "load.ini", "--until-scn", decimal(expect.Bounds(l.workload)[0].SCN))
		l.wantFile(l.skipMany())
	})
	t.Run("LogMiner", func(t *testing.T) {
		m := minedWorkload(t, oraclerig.Options{LogRows: 200, Awkward: true}, model.Minable(5, 400), toFile, "Start~now")
		m.run().Want(t, 0)
		m.play(len(m.events) / 4)
		m.run().Want(t, 0)
		m.playAll()
		keep := m.skipMany()
		kept := slices.DeleteFunc(slices.Collect(m.workload.Changes()), func(c model.Change) bool { return !keep(c) })
		m.Must(expect.MinedLines(strings.NewReader(m.Read("changes.jsonl")), slices.Values(kept)))
	})
}
