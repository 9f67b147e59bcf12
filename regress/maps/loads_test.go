package maps

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
)

// followCure runs the resync that a failed command prints.
func (l *load) followCure(failed program.Result) program.Result {
	l.t.Helper()
	cure := regexp.MustCompile(`redoload (resync [^"\n]*)`).FindStringSubmatch(failed.Stderr)
	if cure == nil {
		l.t.Fatalf("there is no resync in:\n%s", failed.Stderr)
	}
	return l.Succeed(strings.Fields(cure[1])...)
}

func TestMapsComeAndGoBesideTheOthers(t *testing.T) {
	t.Parallel()
	const copied, history, kept, added = "MapTable~STAFF~one", "MapTable~STAFF~history~Audit", "MapTable~STAFF~kept~Rollup", "MapTable~STAFF~two"
	l := fromDatabase(t, staff+ada+`INSERT INTO hr.staff VALUES (2, 'Bea', NULL, 1); COMMIT;
		DELETE FROM hr.staff WHERE id = 2; COMMIT;
		INSERT INTO hr.staff VALUES (3, 'Cy', NULL, 1); UPDATE hr.staff SET name = 'Ada!' WHERE id = 1;
		UPDATE hr.staff SET name = 'Cy!' WHERE id = 3; DELETE FROM hr.staff WHERE id = 3; COMMIT;`,
		toSQLite, copied, history)
	l.playCommits(1)
	l.run(0)
	l.playCommits(1)
	l.edit(toSQLite, copied, history, kept, added)
	printed(t, l.Succeed("check", "--connect", "load.ini").Stdout, "It would load 2 maps alone: HR.STAFF/kept, HR.STAFF/two.")
	l.run(0)
	l.wantRows("SELECT id FROM two", "1", "2")
	l.playCommits(1)
	l.edit(toSQLite, copied, history, kept)
	l.run(0)
	l.edit(toSQLite, copied, history, kept, added)
	l.run(0)
	l.wantRows("SELECT id FROM two", "1")

	l.playAll()
	l.Run("resync", "load.ini", "hr.staff").Want(t, 0, "HR.STAFF/history")
	l.wantRows("SELECT name FROM one UNION ALL SELECT name FROM two", "Ada!", "Ada!")
	l.wantRows("SELECT name FROM kept", "Ada!", "Bea", "Cy!")
	const actions = "SELECT audit_action, COUNT(*) FROM history GROUP BY 1"
	l.wantRows(actions, "read|1", "insert|2", "update|2", "delete|2")

	l.edit(toSQLite, copied, history, kept, added, "MapFilter~two~ID > 1")
	l.Run("resync", "load.ini", "History").Want(t, 1, "HR.STAFF (two) has another filter")
	l.Succeed("resync", "load.ini", "two")
	l.wantRows("SELECT id FROM two")
	l.wantRows(actions, "read|2", "insert|2", "update|2", "delete|2")
}

func TestANewRollupTakesUpdatesOfRowsThatItLacks(t *testing.T) {
	t.Parallel()
	l := fromDatabase(t, staff+ada+"UPDATE hr.staff SET id = 2; DELETE FROM hr.staff; COMMIT;", toSQLite)
	l.playCommits(1)
	l.run(0)
	l.playAll()
	l.edit(toSQLite, "MapTable~STAFF~STAFF", "MapTable~STAFF~kept~Rollup")
	l.run(0)
	l.wantRows("SELECT id, name FROM kept", "2|Ada")
}

func TestARollupWithoutAKeyIsLoadedOnce(t *testing.T) {
	t.Parallel()
	const copied, kept = "MapTable~LOG~one", "MapTable~LOG~kept~Rollup"
	l := fromDatabase(t, "CREATE TABLE hr.log (n NUMBER(3)); INSERT INTO hr.log VALUES (1); COMMIT;", toSQLite, copied, kept)
	l.playAll()
	l.run(0)
	l.Run("resync", "load.ini", "HR.LOG").Want(t, 1, "would double the rows", "HR.LOG/MAP")
	l.Succeed("resync", "load.ini", "HR.LOG/one")
	l.edit(toSQLite, copied)
	l.run(0)
	l.edit(toSQLite, copied, kept)
	l.run(1, "would double the rows", "move the rows out")
	_, err := l.sqlite().ExecContext(t.Context(), "DELETE FROM kept")
	l.Must(err)
	l.Succeed("resync", "load.ini", "HR.LOG")
	l.wantRows("SELECT n FROM kept", "1")
}

func TestARollupIsNotLoadedOverRowsWithOtherKeys(t *testing.T) {
	t.Parallel()
	const kept, hashed = "MapTable~STAFF~kept~Rollup", "Mask~STAFF~ID~MASK_HASH(ID)"
	l := fromDatabase(t, staff+ada, toSQLite, kept, hashed, "Mask_Key~0123456789abcdef")
	l.playAll()
	l.run(0)
	l.edit(toSQLite, kept, hashed, "Mask_Key~fedcba9876543210")
	l.Run("resync", "load.ini", "kept").Want(t, 1, "would double the rows", "move the rows out")
	_, err := l.sqlite().ExecContext(t.Context(), "DELETE FROM kept")
	l.Must(err)
	l.run(0)
	l.wantRows("SELECT name FROM kept", "Ada")
}

func TestTablesThatShareATargetAreEmptiedTogether(t *testing.T) {
	t.Parallel()
	var sql string
	for i, owner := range []string{"a", "b", "c"} {
		sql += fmt.Sprintf("CREATE TABLE %s.t (id NUMBER(3) PRIMARY KEY); INSERT INTO %[1]s.t VALUES (%d); COMMIT;", owner, i+1)
	}
	const merged = "MapTable~*.T~merged"
	l := fromDatabase(t, sql, toSQLite, merged, "Exclude~C.T")
	l.playAll()
	l.server.Fail(oraclerig.Fault{Match: `"B"."T" AS OF`, Code: 1031})
	l.run(1, "ORA-01031")
	l.run(0)
	l.edit(toSQLite, merged)
	l.run(0)
	l.wantRows("SELECT id FROM merged", "1", "2", "3")

	refused := l.Run("resync", "load.ini", "B.T")
	refused.Want(t, 1, "cannot be told from")
	l.run(0)
	l.followCure(refused)
	l.wantRows("SELECT id FROM merged", "1", "2", "3")

	l.edit(toSQLite, merged, "Exclude~C.T")
	l.run(0)
	l.edit(toSQLite, merged)
	l.followCure(l.run(1, "C.T (merged) is to be emptied"))
	l.wantRows("SELECT id FROM merged", "1", "2", "3")
}

func TestAResyncLeadsPastAColumnThatTheLogLacks(t *testing.T) {
	t.Parallel()
	l := fromDatabase(t, `CREATE TABLE hr.doc (id NUMBER(3) PRIMARY KEY, n NUMBER(3), body CLOB);
		INSERT INTO hr.doc VALUES (1, 0, 'text'); COMMIT; UPDATE hr.doc SET n = 1; COMMIT;`, toSQLite,
		"MapTable~DOC~one", "MapFilter~one~N > 0", "MapTable~DOC~kept~Rollup", "MapFilter~kept~N > 0",
		"MapTable~DOC~history~Audit", "MapFilter~history~BODY IS NOT NULL")
	l.playCommits(1)
	l.run(0)
	l.playAll()
	l.run(1, "HR.DOC (one)", `resync load.ini HR.DOC/one"`)
	l.Run("resync", "load.ini", "HR.DOC/one").Want(t, 1, `resync load.ini HR.DOC/kept"`, "leaves a gap")
	stopped := l.Run("resync", "load.ini", "HR.DOC/kept")
	stopped.Want(t, 1, "HR.DOC/history", "leaves a gap")
	l.followCure(stopped).Want(t, 0, "HR.DOC (history) has a gap from commit SCN", "HR.DOC (kept) has a gap")
	l.wantRows("SELECT n, body FROM one UNION ALL SELECT n, body FROM kept", "1|text", "1|text")
	l.wantRows("SELECT audit_action, n FROM history", "read|0", "read|1")
}

func TestAResyncOfOneMapLeadsPastNewROWIDs(t *testing.T) {
	t.Parallel()
	l := fromDatabase(t, staff+ada+"ALTER TABLE hr.staff MOVE; UPDATE hr.staff SET pay = 2; COMMIT;", toSQLite,
		"MapTable~STAFF~one", "MapTable~STAFF~two", "MapKey~two~ROWID")
	l.playCommits(1)
	l.run(0)
	l.playAll()
	l.followCure(l.run(1, "HR.STAFF (two) is keyed by ROWID"))
	l.wantRows("SELECT pay FROM one UNION ALL SELECT pay FROM two", "2", "2")
}

func TestAResyncStatesTheGapThatADDLLeavesInAHistory(t *testing.T) {
	t.Parallel()
	l := fromDatabase(t, staff+ada+`ALTER TABLE hr.staff ADD (grade NUMBER(2) DEFAULT 3 NOT NULL);
		INSERT INTO hr.staff VALUES (2, 'Bea', NULL, 1, 5); COMMIT;`, toSQLite,
		"MapTable~STAFF~one", "MapTable~STAFF~kept~Rollup", "MapTable~STAFF~history~Audit")
	l.playCommits(1)
	l.run(0)
	l.playAll()
	l.followCure(l.run(1, "HR.STAFF")).Want(t, 0, "Audit and Rollup maps of HR.STAFF have a gap")
	l.wantRows("SELECT id, grade FROM one UNION ALL SELECT id, grade FROM kept", "1|3", "2|5", "1|3", "2|5")
	l.wantRows("SELECT audit_action, id, grade FROM history", "read|1|NULL", "insert|2|5")
}

func TestAHistoryOfATableWithoutROWIDsNeedsItsKey(t *testing.T) {
	t.Parallel()
	lines := []string{toSQLite, "MapTable~STAFF~history~Audit", "Mask_Key~0123456789abcdef"}
	l := fromDatabase(t, staff+ada+"INSERT INTO hr.staff VALUES (2, 'Ada', NULL, 1); COMMIT;")
	l.Must(l.server.Exec(`UPDATE DBA_TABLES SET IOT_TYPE = 'IOT'`))
	l.playAll()
	for _, line := range []string{"MapExclude~history~ID", "Mask~STAFF~ID~MOD(ID, 1)", "MapResult~history~ID~0"} {
		l.edit(append(lines, line)...)
		l.run(1, "cannot give its loaded rows an AUDIT_ID each", "MASK_HASH")
	}
	l.edit(append(lines, "Mask~STAFF~ID~MASK_HASH(ID)", "Primary Key~STAFF~NAME")...)
	l.run(0)
	l.wantRows("SELECT COUNT(DISTINCT audit_id), COUNT(DISTINCT id) FROM history", "2|2")
}

func TestCheckNotesTheLoggingThatFilesNeed(t *testing.T) {
	t.Parallel()
	l := fromRedo(t, staff+ada, toFile, "Filter~STAFF~PAY > 1")
	if out := l.Succeed("check", "load.ini").Stdout; !strings.Contains(out, "must hold all columns of HR.STAFF, for the filter at load.ini:2:14") {
		t.Fatal(out)
	}
}

func TestRandomFiltersWithKillsInTheLoad(t *testing.T) {
	t.Parallel()
	for seed := range uint64(require.Size(1, 40)) {
		f := newFiltered(t, seed)
		// The second map of each table comes later.
		first := slices.DeleteFunc(slices.Clone(f.lines), func(line string) bool {
			return strings.HasPrefix(line, "Map") && (strings.HasSuffix(line, "_B") || strings.Contains(line, "_B~"))
		})
		l := fromEvents(t, f.Tables, slices.Collect(f.Events()))
		l.play(len(l.events) / 2)
		for _, lines := range [][]string{first, f.lines} {
			l.edit(append(slices.Clone(lines), toSQLite, "Memory~1MiB")...)
			for range 4 {
				l.play(len(l.events) / 6)
				if result := l.RunKilled(500*time.Millisecond, "run", "load.ini"); result.Exit > 0 {
					t.Fatalf("seed %d: %s", seed, result.Stderr)
				}
			}
		}
		l.playAll()
		l.run(0)
		f.check(t, l.sqlite(), `"`)
	}
}
