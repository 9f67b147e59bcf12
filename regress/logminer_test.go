package regress

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

func withLOBs(work model.Options) model.Options {
	work.LOBs = true
	return work
}

// Two statements that write different long LOBs of one row in succession give one message. These seeds have no such pair.
func TestLogMinerGivesTheModel(t *testing.T) {
	for i, options := range []oraclerig.Options{
		{Version: 11}, {Version: 12, PDB: "PDB1"}, {Version: 19, LateFlush: true}, {Version: 23, PDB: "PDB1", LateFlush: true},
	} {
		options.Seed, options.Awkward, options.LogRows = uint64(i), true, 700
		t.Run(fmt.Sprint(options.Version), func(t *testing.T) {
			m := minedWorkload(t, options, withLOBs(model.Minable([]uint64{0, 1, 2, 4}[i], 1200)), toFile, "Start~now", "Checkpoint~20")
			for m.run().Want(t, 0); len(m.events) > 0; m.run().Want(t, 0) {
				m.play(500)
			}
			m.wantMinedFile()
		})
	}
}

func TestLogMinerAndTheRedoReaderGiveTheSameMessages(t *testing.T) {
	work := model.Minable(9, 1500)
	native := newLoad(t, work, redolog.Awkward(9), toFile)
	native.run().Want(t, 0)
	m := minedWorkload(t, oraclerig.Options{LogRows: 900, Awkward: true}, work, toFile, "Start~now")
	m.run().Want(t, 0)
	m.playAll()
	m.run().Want(t, 0)
	// The two stand-ins put a change at different places in the redo, and an id starts with its place.
	bodies := func(text string) (list []string) {
		for line := range strings.Lines(text) {
			_, body, _ := strings.Cut(line, `","op":`)
			list = append(list, body)
		}
		return list
	}
	got, want := bodies(m.Read("changes.jsonl")), bodies(native.Read("changes.jsonl"))
	if len(got) != work.Rows || len(want) != work.Rows {
		t.Fatalf("%d and %d messages", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("message %d through LogMiner:\n%s\nthrough the reader:\n%s", i+1, got[i], want[i])
		}
	}
}

func TestKillsDuringTheLoadTheHandOverAndTheStream(t *testing.T) {
	// A table whose rows may move is loaded by key, so key changes cross the edge of what is loaded.
	for name, rowMovement := range map[string]string{"by ROWID": "DISABLED", "by key": "ENABLED"} {
		t.Run(name, func(t *testing.T) { killMining(t, rowMovement) })
	}
}

func killMining(t *testing.T, rowMovement string) {
	rows, kills := require.Size(4000, 60_000), require.Size(12, 40)
	options := oraclerig.Options{Version: 19, PDB: "PDB1", Threads: 2, LateFlush: true, LogRows: rows / 4, Awkward: true}
	m := minedWorkload(t, options, withLOBs(model.Minable(21, rows)), toSQLite, "Checkpoint~20", "Memory~1MiB")
	m.Must(m.server.Exec("UPDATE DBA_TABLES SET ROW_MOVEMENT = '" + rowMovement + "'"))
	m.play(len(m.events) / 2)
	share, loading := len(m.events)/(2*kills+1), 0
	m.killFollowers(kills, func() { m.play(share) }, func() {
		if strings.Contains(m.Succeed("position", "--json", "load.ini").Stdout, `"loads"`) {
			loading++
		}
	})
	t.Logf("%d kills, %d of them during the load", kills, loading)
	m.playAll()
	m.run().Want(t, 0)
	m.wantSQLite()
}

// waitFor polls until a running loader has got somewhere.
func (m *mining) waitFor(what string, reached func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !reached(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatal("still waiting for " + what)
		}
	}
}

func TestAddedTableAndResyncBesideARunningLoader(t *testing.T) {
	m := minedWorkload(t, oraclerig.Options{LogRows: 2000}, model.Minable(5, 1500))
	first := m.workload.Tables[0].FullName()
	m.control(append(m.tableLines(), toSQLite, "Exclude~"+first)...)
	m.play(800)
	m.run().Want(t, 0, "loaded")
	m.play(400)
	m.control(append(m.tableLines(), toSQLite, "Checkpoint~100~50ms")...)

	var stderr strings.Builder
	follower := m.Command("run", "--follow", "load.ini")
	follower.Stderr = &stderr
	m.Must(follower.Start())
	m.playAll()
	equal := func() bool { return expect.SQLite(t.Context(), m.Path("copy.db"), m.workload) == nil }
	m.waitFor("the added table", equal)
	m.sqlite(`DELETE FROM "` + m.workload.Tables[1].Name + `" WHERE rowid % 2 = 0`)
	if equal() {
		t.Fatal("the copy is not spoiled")
	}
	m.Run("resync", "load.ini", strings.ToLower(m.workload.Tables[1].FullName())).Want(t, 0, "The running loader")
	m.waitFor("the resync", equal)
	m.Must(follower.Process.Signal(syscall.SIGTERM))
	if err := follower.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	m.Run("resync", "load.ini", "NO.SUCH").Want(t, 2, "NO.SUCH matches no selected table")
}

const shopPart = "CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40));\n"

// The loader is behind, so the earlier changes come as "COL 1" and are decoded by our own versions.
func TestDDLIsFollowed(t *testing.T) {
	const sql = shopPart + `CREATE TABLE audits.trail (id NUMBER);
		INSERT INTO shop.part VALUES (1, 'nüt'); COMMIT;
		ALTER TABLE shop.part ADD (qty NUMBER(10));
		INSERT INTO shop.part VALUES (2, 'bolt', 5); COMMIT;
		DDL ON audits.trail 'alter table AUDITS.TRAIL modify partition P7 rebuild unusable local indexes';
		DDL ON shop.part 'grant select on shop.part to reader';
		ALTER TABLE shop.part RENAME COLUMN name TO title;
		UPDATE shop.part SET qty = 7 WHERE id = 1; COMMIT;
		CREATE TABLE shop.fresh (id NUMBER(10) PRIMARY KEY);
		INSERT INTO shop.fresh VALUES (1); COMMIT;
		TRUNCATE TABLE shop.fresh;
		INSERT INTO shop.fresh VALUES (2); COMMIT;`
	for name, commitsPerRun := range map[string]int{"behind": 100, "in step": 1} {
		t.Run(name, func(t *testing.T) {
			m := minedScript(t, sql, toSQLite)
			for len(m.events) > 0 {
				if m.playCommits(commitsPerRun); commitsPerRun > 1 {
					m.playAll()
				}
				m.run().Want(t, 0)
			}
			m.wantTables("table FRESH\n2\ntable PART\n1|'nüt'|7|'nüt'\n2|'bolt'|5|'bolt'\n")
		})
	}
	t.Run("as messages", func(t *testing.T) {
		m := minedScript(t, sql, toFile)
		m.playAll()
		m.run().Want(t, 0, "Also 1 truncate and 3 other DDL statements")
		for _, fact := range []string{
			`"op":"ddl"`, `"op":"truncate"`, `"after":{"ID":1,"NAME":"nüt"}`, `"after":{"ID":1,"TITLE":"nüt","QTY":7}`,
			`"key":null,"sql":"ALTER TABLE shop.part ADD (qty NUMBER(10))","columns":[{"name":"ID","type":"NUMBER(10)"},`,
		} {
			if got := m.Read("changes.jsonl"); !strings.Contains(got, fact) {
				t.Errorf("no %s in\n%s", fact, got)
			}
		}
	})
}

func TestDDLThatChangesRowsStopsUntilResync(t *testing.T) {
	m := minedScript(t, shopPart+`INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;
		ALTER TABLE shop.part ADD (qty NUMBER(10) DEFAULT 3 NOT NULL);
		INSERT INTO shop.part VALUES (2, 'bolt', 5); COMMIT;`, toSQLite)
	m.playAll()
	for range 2 {
		m.run().Want(t, 1, "SHOP.PART", "redoload resync load.ini SHOP.PART")
	}
	m.wantTables("table PART\n1|'nut'\n")
	m.Succeed("resync", "load.ini", "SHOP.PART")
	m.wantTables("table PART\n1|'nut'|3\n2|'bolt'|5\n")
}

func TestLOBsThatAreWrittenInPartAreFetched(t *testing.T) {
	m := minedScript(t, `CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, title VARCHAR2(40), body CLOB);
		INSERT INTO shop.doc VALUES (1, 'draft', 'abcde'), (2, 'empty', EMPTY_CLOB()), (3, 'none', NULL); COMMIT;
		DBMS_LOB.APPEND(body, 'fgh') ON shop.doc WHERE id = 1;
		SAVEPOINT s; DBMS_LOB.APPEND(body, 'undone') ON shop.doc WHERE id = 1; ROLLBACK TO s; COMMIT;
		DBMS_LOB.WRITE(body, 2, 'X') ON shop.doc WHERE id = 1; DBMS_LOB.TRIM(body, 7) ON shop.doc WHERE id = 1; COMMIT;
		UPDATE shop.doc SET title = 'final' WHERE id = 1; COMMIT;`, toSQLite)
	m.playAll()
	m.run().Want(t, 0)
	m.wantTables("table DOC\n1|'final'|'aXcdefg'\n2|'empty'|''\n3|'none'|NULL\n")
}

func TestReportNamesTheOldestOpenTransaction(t *testing.T) {
	m := minedScript(t, shopPart+"A: INSERT INTO shop.part VALUES (1, 'open'); INSERT INTO shop.part VALUES (2, 'done'); COMMIT;", toFile)
	m.playAll()
	m.run().Want(t, 0, "The oldest open one is 1.0.100 of user APP, with 1 row since SCN 1000001, ", " ago")
}

func TestCheckScriptAndDictionary(t *testing.T) {
	const password = "marker-8f3a"
	work := model.Minable(3, 300)
	m := minedWorkload(t, oraclerig.Options{PDB: "PDB1", Password: password}, work, toSQLite)
	table := m.workload.Tables[0]
	shown := m.Succeed("check", "load.ini").Stdout + m.Succeed("script", "load.ini", "source").Stdout
	if len(m.server.Statements()) > 0 || !strings.Contains(shown, "GRANT") {
		t.Fatalf("check or script used the network, or printed no grants:\n%s", shown)
	}
	if shown += m.Succeed("check", "--connect", "load.ini").Stdout; !strings.Contains(shown, "table "+table.Name) {
		t.Fatal(shown)
	}

	// The saved definitions serve the redo reader.
	native := newLoad(t, work, redolog.Awkward(3))
	m.Succeed("dictionary", "load.ini", "--out", native.Path("saved.json"))
	native.Write("load.ini", append(m.tableLines(), "input~redo~logs", "Dictionary~saved.json", toFile)...)
	native.run().Want(t, 0)
	native.wantFile(all)

	m.Must(m.server.Exec(`UPDATE V$DATABASE SET LOG_MODE = 'NOARCHIVELOG'`))
	for _, command := range [][]string{{"check", "--connect", "load.ini"}, {"run", "load.ini"}} {
		result := m.Run(command...)
		result.Want(t, 1, "ALTER DATABASE ARCHIVELOG")
		shown += result.Stderr
	}
	m.server.Close()
	result := m.run()
	if result.Want(t, 75); strings.Contains(shown+result.Stderr+native.Read("saved.json"), password) {
		t.Fatal("the password was shown")
	}
}
