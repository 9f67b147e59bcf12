package regress

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

const (
	firstNut = shopPart + "INSERT INTO shop.part VALUES (1, 'nüt'); COMMIT;"
	thenBolt = "INSERT INTO shop.part VALUES (2, 'bolt'); COMMIT;"
)

func smallLogs(seed uint64, version redolog.Version) redolog.Options {
	options := redolog.Awkward(seed)
	options.Version, options.LogSize = version, 48<<10
	return options
}

func TestTheReaderLoadsOnceAndThenNeedsNoDatabase(t *testing.T) {
	for version, database := range map[redolog.Version]oraclerig.Options{redolog.V11: {Version: 11}, redolog.V23: {Version: 23, PDB: "PDB1"}} {
		for seed := range uint64(require.Size(1, 8)) {
			t.Run(fmt.Sprintf("%d seed %d", database.Version, seed), func(t *testing.T) {
				work := withDDL(model.Minable(seed, 900))
				work.LOBs = database.PDB == ""
				c := connectedWorkload(t, database, work, smallLogs(seed, version))
				c.control(toSQLite, createdTables)
				c.advance(len(c.logs) / 3)
				c.storeXMLAsText()
				c.run().Want(t, 0, "loaded")
				for c.refuseStatements(); len(c.unarchived) > 0; c.deleteReadLogs() {
					c.advance(1 + len(c.logs)/8)
					c.run().Want(t, 0)
				}
				c.wantSQLite()
			})
		}
	}
}

func TestKillsDuringTheReadersLoadAndDDL(t *testing.T) {
	kills := require.Size(6, 40)
	c := connectedWorkload(t, oraclerig.Options{PDB: "PDB1"}, withDDL(model.Minable(4, require.Size(1500, 12_000))), smallLogs(4, redolog.V19))
	c.control(toSQLite, createdTables, "Checkpoint~20", "Memory~1MiB")
	c.advance(len(c.logs) / 3)
	share := max(len(c.unarchived)/(2*kills+1), 1)
	c.killFollowers(kills, func() { c.advance(share) })
	c.advanceAll()
	c.run().Want(t, 0)
	c.wantSQLite()
}

func TestResyncLeadsTheReaderPastDDLThatChangesRows(t *testing.T) {
	for name, test := range map[string]struct{ sql, table, want string }{
		"a default": {
			"ALTER TABLE shop.part ADD (qty NUMBER(10) DEFAULT 3 NOT NULL); INSERT INTO shop.part VALUES (2, 'bolt', 5); COMMIT;" +
				"UPDATE shop.part SET qty = 4 WHERE id = 1; COMMIT;", "SHOP.PART", "table PART\n1|'nüt'|4\n2|'bolt'|5\n",
		},
		"a partition": {
			"ALTER TABLE shop.part DROP PARTITION p1;" + thenBolt + "DELETE FROM shop.part WHERE id = 1; COMMIT;",
			"SHOP.PART", "table PART\n2|'bolt'\n",
		},
		"a rename": {
			"ALTER TABLE shop.part RENAME TO item; INSERT INTO shop.item VALUES (2, 'bolt'); COMMIT; INSERT INTO shop.item VALUES (3, 'pin'); COMMIT;",
			"SHOP.ITEM", "table ITEM\n1|'nüt'\n2|'bolt'\n3|'pin'\ntable PART\n1|'nüt'\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := connectedScript(t, firstNut+test.sql, toSQLite)
			c.run().Want(t, 0)
			c.advance(2)
			for range 2 {
				c.run().Want(t, 1, "redoload resync load.ini "+test.table)
			}
			c.Succeed("resync", "load.ini", test.table)
			c.refuseStatements()
			c.advanceAll()
			c.run().Want(t, 0)
			c.wantTables(test.want)
		})
	}
}

// A table is read as of an SCN that the logs have reached, and that is not before its definition.
func TestALoadWaitsForTheLogs(t *testing.T) {
	c := connectedScript(t, "CREATE TABLE shop.bin (id NUMBER(5) PRIMARY KEY);"+firstNut+
		"INSERT INTO shop.bin VALUES (7); COMMIT;"+thenBolt+"INSERT INTO shop.bin VALUES (8); COMMIT;", toSQLite, "Exclude~SHOP.BIN")
	c.run().Want(t, 0)
	c.playLogs(2)
	c.control(toSQLite, "Table~SHOP.*")
	c.run().Want(t, 0, "the load of SHOP.BIN waits for the logs")
	c.advance(2)
	c.run().Want(t, 0)
	c.refuseStatements()
	c.advanceAll()
	c.run().Want(t, 0)
	c.wantTables("table BIN\n7\n8\ntable PART\n1|'nüt'\n2|'bolt'\n")
}

func TestSnapshotAheadOfTheArchivedLogs(t *testing.T) {
	c := connectedScript(t, firstNut+thenBolt+"ALTER TABLE shop.part ADD (qty NUMBER(5)); UPDATE shop.part SET qty = 1 WHERE id = 2; COMMIT;", toSQLite)
	c.playLogs(2)
	c.run().Want(t, 0)
	c.wantTables("table PART\n1|'nüt'|NULL\n2|'bolt'|NULL\n")
	c.advanceAll()
	c.run().Want(t, 0)
	c.wantTables("table PART\n1|'nüt'|NULL\n2|'bolt'|1\n")
}

func TestSnapshotNeedsTheBeginOfOpenTransactions(t *testing.T) {
	c := connectedScript(t, shopPart+"A: INSERT INTO shop.part VALUES (9, 'open'); INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;"+
		thenBolt+"A: COMMIT;", toSQLite)
	c.advance(1)
	c.hide(c.logs[0])
	c.run().Want(t, 1, "has been open since SCN 1000001", "RESTORE ARCHIVELOG")
	c.show(c.logs[0])
	c.run().Want(t, 0)
	c.advanceAll()
	c.run().Want(t, 0)
	c.wantTables("table PART\n1|'nut'\n2|'bolt'\n9|'open'\n")
}

func TestTodaysDefinitionsServeAnEarlierStartOnlyWithoutDDL(t *testing.T) {
	c := connectedScript(t, firstNut+thenBolt+"ALTER TABLE shop.part DROP COLUMN name;", toSQLite, "Start~earliest")
	c.advance(1)
	c.run().Want(t, 0)
	c.wantTables("table PART\n1|'nüt'\n2|'bolt'\n")
	c.advanceAll()
	c.control("output~file~synch~-", "Table~SHOP.*", "Start~earliest", "State~second.state")
	c.run().Want(t, 1, "SHOP.PART has had DDL since the log of the start point began")
}

func TestTheReaderKeepsToItsDatabaseAndContainer(t *testing.T) {
	c := connectedScript(t, firstNut, toSQLite)
	c.run().Want(t, 0)
	// The other container has the same object ids.
	const later = "SET dbid = 1700000001; SET version = 23; SET sequence = 2; SET scn = 1000003; SET container = 4;"
	c.addLogs(later + "INSERT INTO shop.part VALUES (5, 'other'); COMMIT; TRUNCATE TABLE shop.part; DROP TABLE shop.part; SET container = 3;" + thenBolt)
	c.run().Want(t, 0)
	c.wantTables("table PART\n1|'nüt'\n2|'bolt'\n")

	c.Must(os.RemoveAll(c.Path("logs")))
	c.addLogs(thenBolt)
	c.control("output~file~synch~-", "Table~SHOP.*", "State~second.state")
	c.run().Want(t, 1, "the logs are of the database ORCL (DBID 1234567890)")
}

func TestCheckScriptAndDictionaryForTheReader(t *testing.T) {
	c := connectedScript(t, firstNut+thenBolt, toSQLite)
	plan, setup := c.Succeed("check", "load.ini").Stdout, c.Succeed("script", "load.ini", "source").Stdout
	if len(c.server.Statements()) > 0 || !strings.Contains(plan, "definitions and loads from") ||
		!strings.Contains(setup, "FLASHBACK ANY TABLE") || strings.Contains(setup, "LOGM") {
		t.Fatalf("check or script used the network, or is not for the reader:\n%s%s", plan, setup)
	}
	c.Must(c.server.Exec("DELETE FROM SESSION_PRIVS WHERE PRIVILEGE IN ('LOGMINING', 'LOCK ANY TABLE', 'SELECT ANY TRANSACTION')"))
	if plan = c.Succeed("check", "--connect", "load.ini").Stdout; !strings.Contains(plan, "table PART") {
		t.Fatal(plan)
	}
	c.run().Want(t, 0)
	c.Succeed("dictionary", "load.ini", "--out", "saved.json")

	// A run that goes on asks nothing, but check does.
	c.Must(c.server.Exec(`UPDATE V$DATABASE SET SUPPLEMENTAL_LOG_DATA_MIN = 'NO'`))
	c.Run("check", "--connect", "load.ini").Want(t, 1, "the redo reader", "ADD SUPPLEMENTAL LOG DATA")
	c.server.Close()
	c.run().Want(t, 0)

	c.Write("load.ini", "input~redo~logs", "Dictionary~saved.json", "Table~SHOP.*", toSQLite)
	c.show(c.unarchived...)
	c.run().Want(t, 0)
	c.wantTables("table PART\n1|'nüt'\n2|'bolt'\n")
	if setup = c.Succeed("script", "load.ini", "source").Stdout; !strings.Contains(setup, "SUPPLEMENTAL") || strings.Contains(setup, "CREATE USER") {
		t.Fatal(setup)
	}
	c.Run("resync", "load.ini", "SHOP.PART").Want(t, 2, "needs a live database", "oracle~connect")
}

// The operator of a loader with a Dictionary follows the cure that names a connection.
func TestAConnectionTakesOverFromADictionary(t *testing.T) {
	c := connectedScript(t, firstNut+"ALTER TABLE shop.part DROP PARTITION p1;"+thenBolt, toSQLite)
	c.Write("dictionary.sql", shopPart)
	c.Write("load.ini", "input~redo~logs", "Dictionary~dictionary.sql", "Object~SHOP.PART~70001", "Table~SHOP.*", toSQLite)
	c.advanceAll()
	c.run().Want(t, 1, "with oracle~connect in place of the Dictionary")
	c.control(toSQLite, "Table~SHOP.*")
	c.Succeed("resync", "load.ini", "SHOP.PART")
	c.wantTables("table PART\n1|'nüt'\n2|'bolt'\n")
}

func TestAColumnThatTheReaderRefusesCanBeExcluded(t *testing.T) {
	c := connectedScript(t, "CREATE TABLE shop.doc (id NUMBER(5) PRIMARY KEY, outline XMLTYPE, n NUMBER(5));"+
		"INSERT INTO shop.doc VALUES (1, NULL, 7); COMMIT; INSERT INTO shop.doc VALUES (2, NULL, 8); COMMIT;", toSQLite)
	c.run().Want(t, 2, "does not store the XMLTYPE column OUTLINE as text", "MapExclude~DOC~OUTLINE")
	c.control(toSQLite, "Table~SHOP.*", "MapExclude~DOC~OUTLINE")
	c.run().Want(t, 0)
	c.advanceAll()
	c.run().Want(t, 0)
	c.wantTables("table DOC\n1|7\n2|8\n")
}

// The database is ahead of the log that is being written, so the load meets DDL that the reader has not seen.
func TestSnapshotAndDDLWhileARingIsWritten(t *testing.T) {
	for name, paused := range map[string]bool{"keeping up": false, "paused until the last write": true} {
		t.Run(name, func(t *testing.T) {
			c := connectedWorkload(t, oraclerig.Options{PDB: "PDB1"}, withDDL(model.Minable(2, 700)), smallLogs(2, redolog.V19))
			c.control(toSQLite, createdTables, withOnline, "Checkpoint~20~50ms")
			// A load needs redo beyond the last commit. A live database goes on writing; here the last log is switched.
			c.logs[len(c.logs)-1].Closed = true
			var run *background
			c.load.play(redolog.Ring{Online: c.Path("online"), Archive: c.Path("logs"), Options: c.options}, func(step redolog.Step) {
				switch {
				case step.Action == redolog.Opened && len(c.unarchived) > 0:
					c.playLogs(1)
					c.unarchived = c.unarchived[1:]
				case step.Action == redolog.Wrote && step.Log.Sequence > 2 && run == nil:
					run = c.follow()
					if run.until("the start", func() bool { return c.position().Serial > 0 }); paused {
						c.Must(run.cmd.Process.Signal(syscall.SIGSTOP))
					}
				}
			})
			c.Must(run.cmd.Process.Signal(syscall.SIGCONT))
			run.until("the tables", func() bool { return expect.SQLite(t.Context(), c.Path("copy.db"), c.workload) == nil })
			run.stop()
		})
	}
}

func TestAMovedPositionKeepsTheDataObjectIDOfATruncatedTable(t *testing.T) {
	c := connectedScript(t, firstNut+"TRUNCATE TABLE shop.part;"+thenBolt, toSQLite)
	c.run().Want(t, 0)
	c.advanceAll()
	c.run().Want(t, 0)
	// Only the view tells of the truncate once its log is gone. The last DDL is as late as the next log.
	c.Must(c.server.Exec("UPDATE DBA_OBJECTS SET LAST_DDL_TIME = (SELECT LAST_REDO_TIME FROM V$THREAD)"))
	c.Must(os.RemoveAll(c.Path("logs")))
	c.addLogs("SET dbid = 1700000001; SET version = 23; SET container = 3; SET sequence = 3; TRUNCATE TABLE shop.part; SET sequence = 4; SET scn = 1000007;" +
		"INSERT /*+ DIRECT */ INTO shop.part VALUES (3, 'pin'); COMMIT;")
	c.Must(os.Remove(c.logs[len(c.logs)-2].Path))
	c.Succeed("position", "load.ini", "--set-scn", "1000006")
	c.run().Want(t, 0)
	c.wantTables("table PART\n2|'bolt'\n3|'pin'\n")
}
