package live

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig"
)

// threeLogs has a commit in each of the logs 1 to 3, none of them online, and a target that has none.
func threeLogs(t *testing.T, o oraclerig.Options, lines ...string) (*rig, *target) {
	r := scripted(t, o, staff+inserts("staff", 1, 3), append(lines, "Table~HR.STAFF", "Start~earliest")...)
	g := r.open(&target{}).target
	for range 3 {
		r.commit(1)
		r.Switch(1)
	}
	r.retire(1)
	return r, g
}

func TestDeletedLog(t *testing.T) {
	for name, remove := range map[string]func(*rig){
		"by RMAN":            func(r *rig) { r.PurgeLog(1, 2) },
		"behind RMAN's back": func(r *rig) { r.DeleteLog(1, 2) },
		"and forgotten": func(r *rig) {
			must(r.t, r.Exec("UPDATE V$ARCHIVED_LOG SET STANDBY_DEST = 'YES' WHERE `SEQUENCE#` = 2"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, g := threeLogs(t, oraclerig.Options{})
			remove(r)
			for range 2 {
				fails(t, r.open(g).try(9), change.Stop, "thread 1, sequence 2", "RESTORE ARCHIVELOG FROM SEQUENCE 2 UNTIL SEQUENCE 2 THREAD 1;")
				same(t, g.brief, []string{"insert STAFF 1"})
			}
			r.RestoreLog(1, 2)
			must(t, r.Exec("UPDATE V$ARCHIVED_LOG SET STANDBY_DEST = 'NO'"))
			same(t, r.open(g).drain().lines, r.want())
		})
	}
}

// onWarning is a log handler that calls a function.
type onWarning struct {
	slog.Handler
	call func(message string)
}

func (onWarning) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (w onWarning) Handle(_ context.Context, record slog.Record) error {
	w.call(record.Message)
	return nil
}

func whenWarned(t *testing.T, call func(message string)) {
	before := slog.Default()
	slog.SetDefault(slog.New(onWarning{before.Handler(), call}))
	t.Cleanup(func() { slog.SetDefault(before) })
}

func TestLogThatIsRegisteredLate(t *testing.T) {
	r, g := threeLogs(t, oraclerig.Options{})
	r.PurgeLog(1, 2)
	whenWarned(t, func(message string) {
		if strings.Contains(message, "sequence 2") {
			r.RestoreLog(1, 2)
		}
	})
	same(t, r.open(g).drain().lines, r.want())
}

func TestAMissingLogOfOneThreadHoldsBackTheOther(t *testing.T) {
	r := scripted(t, oraclerig.Options{Threads: 2}, staff+inserts("staff", 1, 3))
	g := r.open(&target{}).target
	r.commit(1)
	r.Switch(2)
	r.playAll()
	r.Switch(2)
	r.retire(2)
	r.PurgeLog(2, 2)
	fails(t, r.open(g).try(9), change.Stop, "FROM SEQUENCE 2 UNTIL SEQUENCE 2 THREAD 2;")
	same(t, g.brief, []string{"insert STAFF 1"})
}

func TestInsideAPDBGapsAreStillFound(t *testing.T) {
	r, g := threeLogs(t, oraclerig.Options{PDB: "HRPDB", User: "LOCAL"})
	r.plan.Input.Oracle.Connection.Connect = r.Address() + "/HRPDB"
	r.Fail(oraclerig.Fault{Match: "CDB$ROOT", Code: 1031, Times: 100})
	loader := r.open(g.clone()).drain()
	if same(t, loader.lines, r.want()); !loader.source.miner.Session.Facts().InPDB {
		t.Error("mined from the root")
	}
	r.DeleteLog(1, 2)
	fails(t, r.open(g).try(9), change.Stop, "thread 1, sequence 2")
	r.PurgeLog(1, 2)
	fails(t, r.open(g).try(9), change.Stop, "thread 1, sequence 2")
	same(t, g.brief, []string{"insert STAFF 1"})
}

func TestPreferredCopyAndFallback(t *testing.T) {
	for _, place := range []string{"2", "/arch2"} {
		t.Run(place, func(t *testing.T) {
			r, g := threeLogs(t, oraclerig.Options{}, "oracle~archive~"+place)
			r.DeleteCopy(1, 1, 1)
			r.DeleteCopy(1, 2, 2)
			var warnings []string
			whenWarned(t, func(message string) { warnings = append(warnings, message) })
			if same(t, r.open(g).drain().lines, r.want()); len(warnings) != 1 || !strings.Contains(warnings[0], "/arch2/1_2_1.arc") {
				t.Errorf("got the warnings %q", warnings)
			}
		})
	}
}

func TestLogsThatWereCopiedToAnotherFolder(t *testing.T) {
	r, g := threeLogs(t, oraclerig.Options{}, "oracle~archive~/arch2")
	must(t, r.Exec("DELETE FROM V$ARCHIVED_LOG WHERE DEST_ID = 2"))
	r.DeleteCopy(1, 2, 1)
	same(t, r.open(g).drain().lines, r.want())
}

func TestStepsGrowWithTheLag(t *testing.T) {
	r, g := threeLogs(t, oraclerig.Options{})
	r.tune = func(s *Source) { s.tuning.leastStep = 1000 } // each log has 1536 bytes
	loader := r.open(g)
	for _, want := range []int{1, 2} {
		if _ = loader.next(9); loader.last.Transactions != want {
			t.Errorf("a step has %d logs, want %d", loader.last.Transactions, want)
		}
	}
}

func TestAnOnlineLogThatWasReusedIsNoticed(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff)
	source := r.open(&target{}).source
	w, _, err := source.choose(t.Context(), source.miner.Session)
	must(t, err)
	must(t, source.miner.verify(t.Context(), source.miner.Session, w))
	r.retire(1)
	fails(t, source.miner.verify(t.Context(), source.miner.Session, w), change.Passing, "thread 1, sequence 1 was reused")
}

func TestThreadsArchivedToDifferentSCNs(t *testing.T) {
	r := scripted(t, oraclerig.Options{Threads: 2}, staff+inserts("staff", 1, 3))
	loader := r.open(&target{})
	must(t, r.Exec("UPDATE V$DATABASE SET DATABASE_ROLE = 'PHYSICAL STANDBY'"))
	r.commit(1)
	r.Switch(2)
	r.playAll()
	r.Switch(1)
	same(t, loader.drain().brief, []string{"insert STAFF 1"})
	r.Switch(2)
	same(t, loader.drain().lines, r.want())
}

func TestAThreadThatStaysBehind(t *testing.T) {
	r := scripted(t, oraclerig.Options{Threads: 2}, staff+inserts("staff", 1, 3))
	loader := r.open(&target{})
	r.commit(1)
	written := r.SCN()
	r.playAll()
	must(t, r.Exec(fmt.Sprintf("UPDATE V$THREAD SET `LAST_REDO_CHANGE#` = %d WHERE `THREAD#` = 2", written)))
	loader.source.tuning.idleAfter = time.Hour
	must(t, loader.next(9))
	same(t, loader.brief, []string{"insert STAFF 1"})
	loader.source.tuning.idleAfter = 0
	same(t, loader.drain().lines, r.want())
}

func TestAnIdleDatabaseEndsWhereItHasWritten(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 1))
	r.playAll()
	written := r.SCN()
	r.Advance(1 << 40)
	must(t, r.Exec(fmt.Sprint("UPDATE V$THREAD SET `LAST_REDO_CHANGE#` = ", written)))
	loader := r.open(&target{}).drain().drain()
	if same(t, loader.lines, r.want()); loader.progress.SCN != written {
		t.Errorf("ended at SCN %d, want %d", loader.progress.SCN, written)
	}
}

func TestGapsByTheStateOfTheThread(t *testing.T) {
	at := func(sequence uint32, first, next uint64) *log {
		return &log{thread: 2, sequence: sequence, first: first, next: next, copies: []logFile{{name: "x"}}}
	}
	for name, c := range map[string]struct {
		thread   thread
		previous uint32
		logs     logs
		want     string
	}{
		"reopened":             {thread{open: true}, 0, logs{at(5, 90, 120), at(6, 300, endless)}, ""},
		"closed at the start":  {thread{open: true}, 5, logs{at(6, 300, endless)}, ""},
		"enabled later":        {thread{open: true, enabledAt: 300}, 0, logs{at(6, 300, endless)}, ""},
		"closed before":        {thread{until: 80}, 5, nil, ""},
		"private":              {thread{}, 0, logs{at(5, 90, 120)}, ""},
		"first log missing":    {thread{open: true}, 4, logs{at(6, 300, endless)}, "FROM SEQUENCE 5 UNTIL SEQUENCE 5 THREAD 2;"},
		"all before forgotten": {thread{open: true}, 0, logs{at(6, 300, endless)}, "FROM SCN 100 UNTIL SCN 300;"},
		"closed after":         {thread{until: 200}, 0, logs{at(5, 90, 120)}, "FROM SEQUENCE 6 THREAD 2;"},
		"no current log":       {thread{open: true}, 0, logs{at(5, 90, 120)}, "FROM SEQUENCE 6 THREAD 2;"},
		"left out":             {thread{open: true}, 0, nil, "FROM SCN 100;"},
	} {
		c.thread.number = 2
		got := ""
		if g := c.logs.gap(c.thread, 100, c.previous); g != nil {
			got = strings.TrimPrefix(g.restore(), "RESTORE ARCHIVELOG ")
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
