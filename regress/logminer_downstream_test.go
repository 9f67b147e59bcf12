package regress

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
)

// minedDownstream is minedWorkload with a second database, which has other tables under the source's object ids.
func minedDownstream(t *testing.T, options oraclerig.Options, work model.Options, lines ...string) (*mining, *oraclerig.Server) {
	t.Helper()
	m := minedWorkload(t, options, work)
	second, err := m.server.StartDownstream(oraclerig.Options{Zone: time.FixedZone("", 5*3600)}, false)
	m.Must(err)
	t.Cleanup(second.Close)
	for _, table := range m.workload.Tables {
		decoy := *table
		decoy.Name = "DECOY_" + table.Name
		second.Create(&decoy)
	}
	m.control(append(lines, m.tableLines()...)...)
	return m, second
}

func TestDownstreamMiningGivesTheModel(t *testing.T) {
	for i, options := range []oraclerig.Options{{Version: 11}, {Version: 23, PDB: "PDB1", LateFlush: true}} {
		options.Seed, options.Awkward, options.LogRows = uint64(i), true, 400
		t.Run(fmt.Sprint(options.Version), func(t *testing.T) {
			m, second := minedDownstream(t, options, model.Minable(uint64(i), 600), toFile, "Start~now", "Checkpoint~20")
			m.run().Want(t, 0, "archived-log", m.server.Address(), second.Address())
			for len(m.events) > 0 {
				m.play(500)
				m.run().Want(t, 0, "is not shipped yet", "ALTER SYSTEM ARCHIVE LOG CURRENT")
			}
			m.server.Switch(1)
			if result := m.run(); strings.Contains(result.Stderr, "not shipped") {
				t.Fatal(result.Stderr)
			}
			m.wantMinedFile()
		})
	}
}

func TestDownstreamMiningLoadsFromTheSourceAndFollowsDDL(t *testing.T) {
	work := model.Minable(6, 900)
	work.DDL = 0.05
	m, second := minedDownstream(t, oraclerig.Options{PDB: "PDB1", LogRows: 500, Awkward: true}, work)
	m.control("Table~"+m.workload.Tables[0].Owner+".*", toSQLite)
	m.play(200)
	m.run().Want(t, 0, "loaded")
	m.play(400)
	m.run().Want(t, 0)
	m.playAll()
	m.server.Switch(1)
	m.run().Want(t, 0, "DDL")
	m.wantSQLite()

	got := func(server *oraclerig.Server, part string) bool {
		return slices.ContainsFunc(server.Statements(), func(sql string) bool { return strings.Contains(strings.ToUpper(sql), part) })
	}
	for part, side := range map[string]*oraclerig.Server{
		"LOCK TABLE": m.server, "CURRENT_SCN": m.server, "AS OF SCN": m.server, "DBA_TAB_COLS": m.server, "DBA_OBJECTS": m.server,
		"GV$TRANSACTION": m.server, "V$ARCHIVED_LOG": m.server,
		"V$FOREIGN_ARCHIVED_LOG": second, "ADD_LOGFILE": second, "START_LOGMNR": second, "V$LOGMNR_CONTENTS": second,
	} {
		if got(m.server, part) != (side == m.server) || got(second, part) != (side == second) {
			t.Errorf("%s: the source got it: %t; the downstream: %t", part, got(m.server, part), got(second, part))
		}
	}
}

func TestDownstreamMiningSurvivesKillsAndAnOutage(t *testing.T) {
	rows, kills := require.Size(1500, 30_000), require.Size(6, 40)
	options := oraclerig.Options{PDB: "PDB1", Threads: 2, LateFlush: true, LogRows: rows / 15, Awkward: true}
	m, second := minedDownstream(t, options, model.Minable(22, rows), toSQLite, "Checkpoint~20~50ms", "Memory~1MiB")
	m.play(len(m.events) / 4)
	share := len(m.events) / (2*kills + 3)
	m.killFollowers(kills, func() { m.play(share) })

	// The downstream goes away under a running loader, and is back before the logs that it has missed.
	m.Write("load.ini", slices.Concat(m.server.ControlLines(), m.tableLines(), []string{toSQLite, "Checkpoint~20~50ms", "Input_Failure~10ms~1000"})...)
	m.run().Want(t, 0)
	follower := m.follow()
	second.Fail(oraclerig.Fault{Match: "v$foreign_archived_log WHERE source_dbid"})
	m.waitFor("the loader to ask the downstream", func() bool { return second.Faults() == 0 })
	m.server.HoldRedo(true)
	second.Fail(oraclerig.Fault{Code: 1034, Times: 3})
	second.CutAll()
	m.playAll()
	m.server.Switch(1)
	m.server.Switch(2)
	m.waitFor("the loader to try again", func() bool { return second.Faults() == 0 })
	equal := func() bool { return expect.SQLite(t.Context(), m.Path("copy.db"), m.workload) == nil }
	if equal() {
		t.Fatal("the outage has left no gap")
	}
	m.server.HoldRedo(false)
	m.waitFor("the gap to be filled", equal)
	follower.says("downstream database")
	follower.stop()
}

func TestDownstreamMiningLoadsAnAddedTableOnceItsLogIsShipped(t *testing.T) {
	m, _ := minedDownstream(t, oraclerig.Options{}, model.Minable(5, 300))
	m.control(append(m.tableLines(), toSQLite, "Exclude~"+m.workload.Tables[0].FullName())...)
	m.play(100)
	m.run().Want(t, 0, "loaded")
	m.playAll()
	m.control(append(m.tableLines(), toSQLite)...)
	m.run().Want(t, 0, "waits for the logs")
	m.server.Switch(1)
	m.run().Want(t, 0, "loaded")
	m.wantSQLite()
}

func TestDownstreamExample(t *testing.T) {
	made, err := script.Events("CREATE TABLE hr.staff (id NUMBER(9) PRIMARY KEY); INSERT INTO hr.staff VALUES (7); COMMIT;")
	f, _ := examples(t)
	f.Must(err)
	m := newMining(t, oraclerig.Options{PDB: "HRPDB"}, made.Tables, made.Events[0])
	second, err := m.server.StartDownstream(oraclerig.Options{}, false)
	f.Must(err)
	t.Cleanup(second.Close)
	t.Setenv("ORACLE_CONNECT", m.server.Address()+"/"+m.server.Service())
	t.Setenv("DOWNSTREAM_CONNECT", second.Address()+"/"+second.Service())
	t.Setenv("ORACLE_PASSWORD", m.server.Password())
	const file = "controlfiles/downstream.ini"
	f.Succeed("check", "--connect", file)
	f.Succeed("run", file)
	m.playAll()
	m.server.Switch(1)
	f.Succeed("run", file)
	if got := askSQLite(t, f.Path("controlfiles/downstream.db"), "SELECT ID FROM STAFF"); got != "7" {
		t.Errorf("got %q", got)
	}
}

func TestDownstreamMiningTakesATableOnceItsLOBsAreLeftOut(t *testing.T) {
	made, err := script.Events(`CREATE TABLE shop.paper (id NUMBER(5) PRIMARY KEY, title VARCHAR2(20), body CLOB, scan BLOB, note NCLOB, code VARCHAR2(9));
		INSERT INTO shop.paper VALUES (1, 'new', REPEAT('ab', 9000), NULL, 'n', 'c'); INSERT INTO shop.paper VALUES (2, 'two', 'short', NULL, NULL, 'c'); COMMIT;
		UPDATE shop.paper SET title = 'kept' WHERE id = 1; SAVEPOINT s; DBMS_LOB.ERASE(body, 2, 3) ON shop.paper WHERE id = 1;
		UPDATE shop.paper SET code = 'd', note = REPEAT('cd', 9000) WHERE id = 1; INSERT INTO shop.paper VALUES (3, 'undone', REPEAT('ab', 9000), NULL, NULL, 'c');
		UPDATE shop.paper SET title = 'undone' WHERE id = 3; ROLLBACK TO s; DBMS_LOB.TRIM(body, 2) ON shop.paper WHERE id = 2; COMMIT;
		UPDATE shop.paper SET code = 'e', body = REPEAT('cd', 9000) WHERE id = 1; DELETE FROM shop.paper WHERE id = 2; COMMIT;`)
	if err != nil {
		t.Fatal(err)
	}
	m := newMining(t, oraclerig.Options{Awkward: true}, made.Tables, made.Events[0])
	second, err := m.server.StartDownstream(oraclerig.Options{}, false)
	m.Must(err)
	t.Cleanup(second.Close)
	m.control(toSQLite, "Table~SHOP.PAPER", "MapExclude~PAPER~BODY,SCAN")
	m.Run("check", "--connect", "load.ini").Want(t, 1, "SHOP.PAPER has the column NOTE NCLOB", "MapExclude", "Exclude~SHOP.PAPER")
	m.control(toSQLite, "Table~SHOP.PAPER", "MapExclude~PAPER~BODY,SCAN,NOTE")
	m.run().Want(t, 0)
	m.playAll()
	m.server.Switch(1)
	m.run().Want(t, 0)
	if got := askSQLite(t, m.Path("copy.db"), "SELECT * FROM PAPER"); got != "1|kept|e" {
		t.Errorf("got %q", got)
	}
}
