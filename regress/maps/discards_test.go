package maps

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/discard"
	"github.com/redoload/redoload/loader/monitor"
)

// refusing returns a load into SQLite, whose tables take no PAY of 99 until relent is called.
func refusing(t *testing.T, sql string, tables []string, lines ...string) (l *load, relent func()) {
	t.Parallel()
	l = fromDatabase(t, sql, append(lines, toSQLite, "On_Error~discard")...)
	l.run(0)
	exec := func(format string) {
		for _, table := range tables {
			_, err := l.sqlite().ExecContext(t.Context(), fmt.Sprintf(format, table))
			l.Must(err)
		}
	}
	exec("CREATE TRIGGER no_%[1]s BEFORE INSERT ON %[1]s WHEN new.pay + 0 = 99 BEGIN SELECT RAISE(ABORT, 'too much'); END")
	return l, func() { exec("DROP TRIGGER no_%s") }
}

// wantWaiting compares each discarded change's map and op, and whether it is outdated.
func (l *load) wantWaiting(want ...string) {
	l.t.Helper()
	var got []string
	for line := range strings.Lines(l.Succeed("discards", "load.ini", "--json").Stdout) {
		var each discard.Summary
		l.Must(json.Unmarshal([]byte(line), &each))
		if each.Outdated != "" {
			each.Op += ", outdated"
		}
		got = append(got, each.Table+" "+each.Op)
	}
	l.same(got, want)
}

const tooMuch = "INSERT INTO hr.staff VALUES (1, 'Ada', '078-05-1120', 99); COMMIT;"

func TestEachMapHasItsOwnDiscards(t *testing.T) {
	l, relent := refusing(t, staff+tooMuch+`ALTER TABLE hr.staff ADD (note VARCHAR2(9)); UPDATE hr.staff SET pay = 5, note = 'x'; COMMIT;`,
		[]string{"log", "hashed"}, "MapTable~STAFF~low", "MapFilter~low~PAY < 50", "MapTable~STAFF~log~Audit",
		"MapTable~STAFF~hashed", "MapResult~hashed~K~MASK_HASH(ID)", "MapKey~hashed~K", "Mask~STAFF~SSN~MASK_HASH(SSN)", key)
	l.playAll()
	result := l.Run("run", "--json", "load.ini")
	result.Want(t, 3)
	var report monitor.Report
	l.Must(json.Unmarshal([]byte(result.Stdout), &report))
	var counts []string
	for _, line := range report.Tables {
		counts = append(counts, fmt.Sprint(line.Map, " ", line.Inserts, line.Updates, line.Filtered, line.Discarded))
	}
	l.same(counts, []string{"low 1 0 1 0", "log 1 0 0 1", "hashed 0 0 0 2"})
	l.wantWaiting("HR.STAFF (log) insert", "HR.STAFF (hashed) insert", "HR.STAFF (hashed) update")
	if all := l.Read("load.discards") + result.Stderr; strings.Contains(all, "078-05") {
		t.Fatalf("the masked value is in %s", all)
	}
	relent()
	l.Succeed("discards", "load.ini", "--retry")
	l.wantRows("SELECT PAY, NOTE, length(K) > 9 FROM hashed", "5|x|1")
	l.wantRows("SELECT AUDIT_ACTION, PAY, NOTE FROM log", "insert|99|NULL", "update|5|x")
}

func TestARetryDoesNotUndoAResync(t *testing.T) {
	l, relent := refusing(t, staff+tooMuch+"UPDATE hr.staff SET pay = 5; COMMIT;", []string{"log", "kept", "same"},
		"MapTable~STAFF~log~Audit", "MapTable~STAFF~kept~Rollup", "MapTable~STAFF~same")
	l.playCommits(1)
	l.run(3)
	l.playAll()
	l.Run("resync", "load.ini", "HR.STAFF").Want(t, 3)
	l.wantWaiting("HR.STAFF (log) insert", "HR.STAFF (kept) insert", "HR.STAFF (kept) update", "HR.STAFF (kept) read")
	relent()
	l.Succeed("discards", "load.ini", "--retry")
	l.wantRows("SELECT PAY FROM same", "5")
	l.wantRows("SELECT PAY FROM kept", "5")
	l.wantRows("SELECT AUDIT_ACTION FROM log WHERE PAY = 99", "insert")
}

func TestADiscardIsNotDeliveredPastANewMask(t *testing.T) {
	const audit = "MapTable~STAFF~log~Audit"
	l, relent := refusing(t, staff+tooMuch+"UPDATE hr.staff SET pay = 5; COMMIT;", []string{"log"}, audit)
	l.playAll()
	l.run(3)
	relent()
	l.edit(audit, toSQLite, "Mask~STAFF~SSN~NULL")
	l.Run("discards", "load.ini", "--retry").Want(t, 1, "has another action, target, expression")
	l.Run("resync", "load.ini", "HR.STAFF/log").Want(t, 0)
	l.Run("discards", "load.ini", "--retry")
	l.wantWaiting("HR.STAFF (log) insert, outdated")
	l.wantRows("SELECT AUDIT_ACTION, SSN FROM log", "update|078-05-1120", "read|NULL")
}
