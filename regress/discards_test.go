package regress

import (
	"bytes"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/program"
)

// withDiscards has refused the insert of A's row 2 and of B's, and the update of A's row 1.
// The cause is cured, and the statements that follow have not been played.
func withDiscards(t *testing.T, then string, lines ...string) *mining {
	t.Parallel()
	m := toLoad(t, tablesAB+`INSERT INTO shop.a VALUES (1, 'old'); COMMIT;
		INSERT INTO shop.a VALUES (2, 'bad'); UPDATE shop.a SET n = 'bad' WHERE id = 1; INSERT INTO shop.b VALUES (2, 'bad'); COMMIT;`+then,
		append(lines, toSQLite, "Table~SHOP.*")...)
	m.run().Want(t, 0)
	for i, event := range []string{"INSERT ON a", "UPDATE ON a", "INSERT ON b"} {
		m.sqlite(fmt.Sprintf("CREATE TRIGGER t%d BEFORE %s BEGIN SELECT RAISE(ABORT, 'no'); END", i, event))
	}
	m.playCommits(1)
	m.run().Want(t, 3, "3 unresolved changes")
	m.sqlite("DROP TRIGGER t0; DROP TRIGGER t1; DROP TRIGGER t2")
	return m
}

func (m *mining) retry() program.Result { return m.Run("discards", "load.ini", "--retry") }

func TestDiscardsAcrossDDL(t *testing.T) {
	const (
		b       = "table B\n2|'bad'\n"
		retried = "table A\n1|'bad'\n2|'bad'\n" + b
		stale   = "table A\n1|'old'\n" + b
	)
	for name, c := range map[string]struct {
		then, line string
		// run and retry are the exit codes.
		run, retry int
		tables     string
	}{
		"truncate":         {"TRUNCATE TABLE shop.a; INSERT INTO shop.a VALUES (1, 'new');", "", 0, 0, "table A\n1|'new'\n" + b},
		"change, truncate": {"DELETE FROM shop.a WHERE id = 2; COMMIT; TRUNCATE TABLE shop.a;", "", 3, 0, "table A\n" + b},
		"ignored truncate": {"TRUNCATE TABLE shop.a;", "On_Truncate~ignore", 0, 0, retried},
		"wider":            {"ALTER TABLE shop.a MODIFY (n VARCHAR2(90));", "", 0, 0, retried},
		"new column": {
			"ALTER TABLE shop.a ADD (x VARCHAR2(9)); UPDATE shop.a SET x = 'x' WHERE id = 2;", "", 3, 0,
			"table A\n1|'bad'|NULL\n2|'bad'|'x'\n" + b,
		},
		"ignored column":   {"ALTER TABLE shop.a ADD (x VARCHAR2(9));", "On_DDL~ignore", 0, 0, retried},
		"dropped column":   {"ALTER TABLE shop.a DROP COLUMN n;", "", 0, 3, stale},
		"column made anew": {"ALTER TABLE shop.a DROP COLUMN n; ALTER TABLE shop.a ADD (n VARCHAR2(40));", "On_DDL~ignore", 0, 3, stale},
		"dropped table":    {"DROP TABLE shop.a PURGE;", "", 0, 3, stale},
	} {
		t.Run(name, func(t *testing.T) {
			m := withDiscards(t, c.then+"COMMIT;", "On_Error~discard", c.line)
			m.playAll()
			m.run().Want(t, c.run)
			m.retry().Want(t, c.retry)
			m.wantTables(c.tables)
		})
		// The retry must go by the definitions at the position, and the DDL then meets its rows.
		if c.retry == 0 {
			t.Run(name+", retried first", func(t *testing.T) {
				m := withDiscards(t, c.then+"COMMIT;", "On_Error~discard", c.line)
				m.playAll()
				m.retry().Want(t, 0, "Applied 3 changes")
				m.run().Want(t, 0)
				m.wantTables(c.tables)
			})
		}
	}
}

// The file is full, and the changes that have not been read would wait too.
func TestResyncSettlesDiscards(t *testing.T) {
	const changes = "DELETE FROM shop.a WHERE id = 2; UPDATE shop.a SET n = 'new'; COMMIT;"
	for name, c := range map[string]struct{ then, a string }{
		"plain":         {changes, "1|'new'\n"},
		"outdated":      {"ALTER TABLE shop.a DROP COLUMN n; DELETE FROM shop.a WHERE id = 2; COMMIT;", "1|NULL\n"},
		"filled column": {changes + "ALTER TABLE shop.a ADD (x VARCHAR2(9) DEFAULT 'x'); COMMIT;", "1|'new'|'x'\n"},
	} {
		t.Run(name, func(t *testing.T) {
			m := withDiscards(t, c.then, "On_Error~discard~3")
			m.playAll()
			m.Run("resync", "load.ini", "SHOP.A").Want(t, 0, "settles its 2 discarded changes", "1 unresolved change")
			m.retry().Want(t, 0, "Applied 1 change")
			m.wantTables("table A\n" + c.a + "table B\n2|'bad'\n")
		})
	}
}

func TestALoadedRowIsDiscarded(t *testing.T) {
	m := withDiscards(t, "DELETE FROM shop.a WHERE id = 2; UPDATE shop.a SET n = 'new'; COMMIT;", "On_Error~discard")
	m.sqlite("CREATE TRIGGER t BEFORE INSERT ON a BEGIN SELECT RAISE(ABORT, 'no'); END")
	for range 2 {
		m.Run("resync", "load.ini", "SHOP.A").Want(t, 3, "read of ID=1", "3 unresolved changes")
	}
	m.sqlite("DROP TRIGGER t")
	m.playAll()
	m.run().Want(t, 3, "5 unresolved changes")
	m.retry().Want(t, 0)
	m.wantTables("table A\n1|'new'\ntable B\n2|'bad'\n")
}

// A broken trigger is a fault of the target, and not of a row.
func TestAFailedRetryLeavesTheLoaderRunning(t *testing.T) {
	m := withDiscards(t, "INSERT INTO shop.b VALUES (3, 'first'); COMMIT; INSERT INTO shop.a VALUES (3, 'later'); COMMIT;", "On_Error~discard", "Checkpoint~5~20ms")
	var log bytes.Buffer
	loader := m.Command("run", "load.ini", "--follow")
	loader.Stderr = &log
	advance := func(step func()) {
		before := m.position()
		step()
		for began := time.Now(); m.position().SCN == before.SCN; {
			if time.Since(began) > 20*time.Second {
				t.Fatal("the loader commits nothing")
			}
		}
	}
	advance(func() {
		m.playCommits(1)
		m.Must(loader.Start())
	})
	m.sqlite("CREATE TRIGGER t AFTER INSERT ON b BEGIN DELETE FROM absent; END")
	m.retry().Want(t, 1, "absent")
	m.sqlite("DROP TRIGGER t")
	advance(m.playAll)
	m.retry().Want(t, 0, "Applied 3 changes")
	m.Must(loader.Process.Signal(syscall.SIGTERM))
	_ = loader.Wait() // the exit code tells
	program.Result{Stderr: log.String(), Exit: loader.ProcessState.ExitCode()}.Want(t, 0, "the request has failed", "applied 3")
	m.wantTables("table A\n1|'bad'\n2|'bad'\n3|'later'\ntable B\n2|'bad'\n3|'first'\n")
}
