package regress

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
)

// createdTables also selects the tables that a workload creates.
const createdTables = "Table~APP.*\nExclude~APP.UNSELECTED"

func withDDL(work model.Options) model.Options {
	work.DDL = 0.1
	return work
}

// ddlLogs has what DDL does to SYS.OBJ$. With an odd seed it has every form of change, and interval partitions.
func ddlLogs(seed uint64) redolog.Options {
	options := mixedLogs(seed / 2)
	options.Seed, options.Dictionary, options.Mixed, options.LogSize = seed, true, seed%2 == 1, 64<<10
	return options
}

// ddlLoad has a dictionary of the tables as they were at first.
func ddlLoad(t *testing.T, seed uint64, rows int, lines ...string) *load {
	t.Helper()
	work := withDDL(model.Awkward(seed, rows))
	if seed%4 == 2 {
		work.Loads = 0.05 // these name only the data object id, which a truncate changes
	}
	return newLoad(t, work, ddlLogs(seed), append(lines, createdTables)...)
}

// wantFileWithDDL checks the rows in full, and that each statement comes once and in its place.
func (l *load) wantFileWithDDL() {
	l.t.Helper()
	changes, statements := slices.Collect(l.workload.Changes()), 0
	var rows strings.Builder
	for i, line := range slices.Collect(strings.Lines(l.Read("changes.jsonl"))) {
		if i >= len(changes) || !changes[i].Op.IsDDL() {
			rows.WriteString(line)
			continue
		}
		m, err := expect.Parse([]byte(line))
		l.Must(err)
		c, op := changes[i], map[bool]string{false: "ddl", true: "truncate"}[changes[i].Op == model.Truncate]
		if statements++; m.Op != op || m.Table != c.Table.Name || m.CommitSCN != c.CommitSCN {
			l.t.Fatalf("line %d is not for %s: %.500s", i+1, c.SQL, line)
		}
	}
	ofRows := slices.DeleteFunc(slices.Clone(changes), func(c model.Change) bool { return c.Op.IsDDL() })
	l.Must(expect.Lines(strings.NewReader(rows.String()), slices.Values(ofRows)))
	if want := len(changes) - len(ofRows); statements != want || want == 0 {
		l.t.Fatalf("%d statements, want %d", statements, want)
	}
}

func TestDDLInMidStreamGivesTheModel(t *testing.T) {
	for seed := range uint64(require.Size(8, 96)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			l := ddlLoad(t, seed, 600, toFile)
			l.run().Want(t, 0)
			l.wantFileWithDDL()
			l.edit(toSQLite, createdTables, "State~second.state")
			l.run().Want(t, 0)
			l.wantSQLite()
		})
	}
}

// The logs that hold the DDL are deleted, so only the position has the definitions.
func TestDDLAcrossRestarts(t *testing.T) {
	for seed := range uint64(require.Size(2, 24)) {
		l := ddlLoad(t, seed, 1000, toFile, "Checkpoint~7")
		l.hide(l.logs...)
		kept := l.logs
		for _, log := range l.logs {
			l.show(log)
			l.run().Want(t, 0)
			for p := l.position(); kept[0].Sequence < min(p.Cursor.Threads[0].Reread.Sequence, log.Sequence); kept = kept[1:] {
				l.Must(os.Remove(kept[0].Path))
			}
		}
		if l.wantFileWithDDL(); len(kept) == len(l.logs) {
			t.Fatal("no log was deleted")
		}
	}
}

func TestDDLWithKills(t *testing.T) {
	for seed, target := range []string{toSQLite, toFile} {
		l := ddlLoad(t, uint64(seed), require.Size(1000, 10_000), target, "Checkpoint~20", "Memory~1MiB")
		if l.RunWithKills(l.logs, require.Size(4, 40)); target == toFile {
			l.wantFileWithDDL()
		} else {
			l.wantSQLite()
		}
	}
}

func TestDDLInARingWithKills(t *testing.T) {
	for threads := 1; threads <= 2; threads++ {
		t.Run(fmt.Sprint(threads, " threads"), func(t *testing.T) {
			options := ddlLogs(6)
			options.Mixed = threads == 1 // each thread's writer would make partitions of its own
			c := newCluster(t, withDDL(model.Awkward(6, require.Size(1000, 10_000))), options, threads, nil, withOnline, toSQLite, createdTables)
			c.playWithKills(require.Size(4, 40))
			c.wantSQLite()
		})
	}
}

func TestResetGoesBackToTheDictionary(t *testing.T) {
	l := ddlLoad(t, 2, 600, toFile)
	l.run().Want(t, 0)
	whole := l.Read("changes.jsonl")
	l.Must(os.Remove(l.Path("changes.jsonl")))
	l.Succeed("position", "load.ini", "--reset")
	l.run().Want(t, 0)
	if l.Read("changes.jsonl") != whole {
		t.Fatal("after a reset, the same logs gave other messages")
	}
}

// The inserts into SYS.OBJ$ tie the segments to the new table, also for a later run.
func TestLOBSegmentsOfACreatedTable(t *testing.T) {
	const create = "SET dictionary = true; SET lobs = out_of_row; CREATE /*+ LOGGED */ TABLE shop.doc (id NUMBER(5) PRIMARY KEY, body CLOB);" +
		"ALTER SYSTEM SWITCH LOGFILE; INSERT INTO shop.doc VALUES (1, REPEAT('ab', 9000)); COMMIT;" +
		"SET lobs = nologging; INSERT INTO shop.doc VALUES (2, REPEAT('cd', 9000)); COMMIT;"
	l := scripted(t, create, "Table~SHOP.*")
	l.hide(l.logs[1:]...)
	l.run().Want(t, 0)
	l.show(l.logs[1:]...)
	l.Must(os.Remove(l.logs[0].Path))
	l.run().Want(t, 1, "SHOP.DOC", "NOLOGGING")
	if got := l.Read("changes.jsonl"); !strings.Contains(got, `"BODY":"`+strings.Repeat("ab", 9000)+`"`) {
		t.Fatalf("got %.1000s", got)
	}
	stored, _ := filepath.Glob(l.Path("load.state/*"))
	segment := decimal((&model.Table{Object: 70002}).LOBObject(1))
	if !slices.ContainsFunc(stored, func(path string) bool {
		data, _ := os.ReadFile(path) // a folder has none
		return strings.Contains(string(data), segment)
	}) {
		t.Fatalf("none of %v has the segment %s", stored, segment)
	}
}

// The columns stay the same and their places change, while other cores decode ahead.
func TestUnusedColumnsAreDropped(t *testing.T) {
	const wide = "CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, old VARCHAR2(9), name VARCHAR2(40));"
	sql, want := wide+"DDL ON shop.part 'ALTER TABLE shop.part SET UNUSED (old)'; ALTER TABLE shop.part DROP COLUMN old;", "table PART\n"
	for id := 100; id < 300; id++ {
		sql, want = sql+fmt.Sprintf("INSERT INTO shop.part VALUES (%d, 'nut');", id), want+fmt.Sprintf("%d|NULL|'nut'\n", id)
	}
	result, err := script.Events(sql + "COMMIT;")
	l := &load{Folder: program.NewFolder(t), t: t}
	l.Must(err)
	w, err := redolog.NewWriter(l.Path("logs"), redolog.Options{})
	l.Must(err)
	for _, e := range result.Events[0] {
		if e.NewTable != nil {
			e.SQL = "ALTER TABLE shop.part DROP UNUSED COLUMNS"
			w.Switch()
		}
		l.Must(w.Write(e))
	}
	l.logs, err = w.Close()
	l.Must(err)
	l.Write("dictionary.sql", wide)
	l.Write("load.ini", "input~redo~logs", "Dictionary~dictionary.sql", "Object~SHOP.PART~70001", "Table~SHOP.PART", toSQLite)
	l.hide(l.logs[1:]...)
	l.run().Want(t, 0)
	l.show(l.logs[1:]...)
	l.run().Want(t, 0)
	if got := tables(t, l.Path("copy.db")); got != want {
		t.Fatalf("got %.200s", got)
	}
}

func TestTheCureWithoutAConnection(t *testing.T) {
	l := scripted(t, "INSERT INTO shop.part VALUES (1, 'nut'); COMMIT; ALTER TABLE shop.part ADD (qty NUMBER(5) DEFAULT 3 NOT NULL);"+
		"INSERT INTO shop.part VALUES (2, 'bolt', 5); COMMIT; ALTER TABLE shop.part DROP PARTITION p1; INSERT INTO shop.part VALUES (3, 'pin', 6); COMMIT;")
	cure := func(cause string) {
		result := l.run()
		result.Want(t, 1, cause)
		_, command, _ := strings.Cut(result.Stderr, `and run "redoload `)
		command, _, _ = strings.Cut(command, `"`)
		l.Write("dictionary.sql", strings.Replace(partTable, "));", "), qty NUMBER(5) NOT NULL);", 1))
		l.Succeed(strings.Fields(command)...)
	}
	cure("gives the existing rows a value")
	cure("changes rows without logging them")
	l.run().Want(t, 0)
	l.wantNames("nut bolt pin")
}
