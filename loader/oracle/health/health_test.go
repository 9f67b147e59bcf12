package health_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/health"
	"github.com/redoload/redoload/regress/oraclerig"
)

// scene is a source of two threads that has shipped logs 1 to 4 of the first, and is healthy until edited.
type scene struct {
	name                    string
	local, realTime, mining bool
	// onSource and onCapture are SQL on the tables behind the views.
	onSource, onCapture string
	// held is how many logs the source archives while the transport is held up.
	held int
	// passed is how many logs the capture or the loader no longer needs.
	passed  int
	replace []string
	// facts are parts of the summary. Without problems, there must be none.
	facts, problems []string
	err             string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s scene) read(t *testing.T) (*health.Report, error) {
	source, err := oraclerig.Start(oraclerig.Options{Threads: 2})
	must(t, err)
	defer source.Close()
	capture := source
	if !s.local {
		capture, err = source.StartDownstream(oraclerig.Options{}, s.realTime)
		must(t, err)
		defer capture.Close()
	}
	lines := source.ControlLines()
	if !s.mining {
		capture.ServeXStream()
		lines = source.XStreamLines()
	}
	var scn uint64
	for i := range 4 + s.held {
		source.HoldRedo(i >= 4)
		if source.Advance(10); i == s.passed {
			scn = source.SCN()
		}
		source.Advance(10)
		source.Switch(1)
	}
	must(t, source.Exec(s.onSource+";SELECT 1"))
	must(t, capture.Exec(fmt.Sprintf("%s;UPDATE DBA_CAPTURE SET REQUIRED_CHECKPOINT_SCN = %d", s.onCapture, scn)))
	path := filepath.Join(t.TempDir(), "load.ini")
	text := strings.Join(append(lines, "Table~APP.*", "output~file~synch~-"), "\n")
	must(t, os.WriteFile(path, []byte(strings.NewReplacer(s.replace...).Replace(text)), 0o600))
	plan, err := grammar.Load(path)
	must(t, err)
	if !s.mining {
		scn = 0
	}
	return health.Read(t.Context(), plan.Input, scn)
}

func summary(r *health.Report) string {
	text := fmt.Sprintf("mode %s; by hand %t; after restart %t; standby %t;", r.Mode, r.StartByHand, r.StartAfterRestart, r.Standby)
	if p := r.Process; p != nil {
		text += fmt.Sprintf(" capture %s %s%s;", p.Status, p.State, p.Error)
	}
	for _, t := range r.Threads {
		if text += fmt.Sprintf(" thread %d: %d of %d, gaps %v", t.Number, t.Arrived, t.Written, t.Gaps); t.Lag != nil {
			text += fmt.Sprintf(", lag %v;", *t.Lag)
		}
	}
	return text
}

func TestRead(t *testing.T) {
	lacks := func(sequences string) string {
		return `DELETE FROM V$FOREIGN_ARCHIVED_LOG WHERE "SEQUENCE#" IN (` + sequences + ");"
	}
	const (
		unregistered = "DELETE FROM DBA_REGISTERED_ARCHIVED_LOG;"
		ended        = "DELETE FROM GV$XSTREAM_CAPTURE;"
	)
	for _, s := range []scene{
		{name: "local", local: true, facts: []string{"mode local; by hand false; after restart false", "capture ENABLED WAITING FOR TRANSACTION"}},
		{name: "real-time", realTime: true, facts: []string{"mode real-time; by hand false; after restart false", "thread 1: 5 of 5, gaps [], lag 0;", "thread 2: 1 of 1"}},
		{name: "archived-log", facts: []string{"mode archived-log; by hand false; after restart true", "thread 1: 4 of 5, gaps []"}},
		{name: "LogMiner beside standby logs", mining: true, realTime: true, facts: []string{"mode archived-log; by hand false; after restart false"}},
		{name: "after a restart", onCapture: ended, facts: []string{"by hand true"},
			problems: []string{"ENABLED but does not run", "after every restart", "START_CAPTURE('CAP$_XOUT_1')"}},
		{name: "aborted", realTime: true, onCapture: ended + "UPDATE DBA_CAPTURE SET STATUS = 'ABORTED', ERROR_MESSAGE = 'ORA-01291: missing\n logfile'",
			facts: []string{"by hand true", "capture ABORTED ORA-01291: missing logfile"}, problems: []string{"remove the cause"}},
		{name: "dictionary", onCapture: "UPDATE GV$XSTREAM_CAPTURE SET STATE = 'WAITING FOR DICTIONARY REDO: FIRST SCN 5'", problems: []string{"REGISTER LOGICAL LOGFILE"}},
		{name: "slow client", local: true, onCapture: "UPDATE GV$XSTREAM_CAPTURE SET STATE = 'PAUSED FOR FLOW CONTROL'; UPDATE DBA_XSTREAM_OUTBOUND SET STATUS = 'ATTACHED'",
			problems: []string{"streams_pool_size"}},
		{name: "stopped server", local: true, onCapture: "UPDATE DBA_XSTREAM_OUTBOUND SET STATUS = 'ABORTED'", problems: []string{"START_OUTBOUND('XOUT')"}},
		{name: "no server", replace: []string{"~XOUT", "~XIN"}, problems: []string{"no outbound server XIN"}},
		{name: "another mode", replace: []string{"Table~", "downstream~mode~real-time\nTable~"}, problems: []string{"runs in archived-log mode"}},
		{name: "gap", onCapture: lacks("2, 3") + unregistered, facts: []string{"gaps [[2 3]]"}, problems: []string{"sequence 2 to 3", "REGISTER LOGICAL"}},
		{name: "gap that is passed", passed: 3, onCapture: lacks("2") + unregistered},
		{name: "gap that is filled by hand", onCapture: lacks("2, 3")},
		{name: "deleted log", onCapture: `UPDATE V$FOREIGN_ARCHIVED_LOG SET DELETED = 'YES' WHERE "SEQUENCE#" = 4`, problems: []string{"sequence 4"}},
		{name: "expired log", mining: true, onCapture: `UPDATE V$FOREIGN_ARCHIVED_LOG SET STATUS = 'X' WHERE "SEQUENCE#" = 3`, problems: []string{"sequence 3"}},
		{name: "another source's log", mining: true, onCapture: `UPDATE V$FOREIGN_ARCHIVED_LOG SET SOURCE_DBID = 7 WHERE "SEQUENCE#" = 3`, problems: []string{"sequence 3"}},
		{name: "older than the transport", mining: true, passed: 1, onCapture: lacks("1, 2"), facts: []string{"gaps [[2 2]]"}, problems: []string{"gap in thread 1"}},
		{name: "begins with the transport", mining: true, passed: 2, onCapture: lacks("1, 2")},
		{name: "one log on its way", held: 1},
		{name: "held up", held: 2, problems: []string{"arrived up to log 4, and the source writes log 7"}},
		{name: "no standby log", realTime: true, onCapture: `UPDATE V$STANDBY_LOG SET STATUS = 'UNASSIGNED' WHERE "THREAD#" = 2`, problems: []string{"no standby log receives thread 2"}},
		{name: "destination", onSource: "UPDATE V$ARCHIVE_DEST_STATUS SET STATUS = 'ERROR', ERROR = 'ORA-16047: mismatch' WHERE DEST_ID = 3",
			problems: []string{"DB_UNIQUE_NAME", "LOG_ARCHIVE_DEST_STATE_3 = ENABLE"}},
		{name: "no destination", onSource: "DELETE FROM V$ARCHIVE_DEST_STATUS WHERE DEST_ID = 3", problems: []string{"ships its redo nowhere"}},
		{name: "cascade", onSource: "UPDATE V$DATABASE SET DATABASE_ROLE = 'PHYSICAL STANDBY'", facts: []string{"standby true"}},
		{name: "source down", replace: []string{"/ORCL", "/NONE"}, err: "source database: ", facts: []string{"capture ENABLED", "thread 1: 4 of 0"}},
		{name: "downstream down", replace: []string{"/MINE", "/NONE"}, err: "downstream database: ", facts: []string{"mode ;", "thread 1: 0 of 5"}},
	} {
		t.Run(s.name, func(t *testing.T) {
			r, err := s.read(t)
			if (err == nil) != (s.err == "") || err != nil && !strings.HasPrefix(err.Error(), s.err) {
				t.Errorf("error %v, want %q", err, s.err)
			}
			if (len(r.Problems) == 0) != (s.problems == nil) || r.Healthy != (s.problems == nil && s.err == "") {
				t.Errorf("healthy: %t, with %v", r.Healthy, r.Problems)
			}
			for text, parts := range map[string][]string{summary(r): s.facts, fmt.Sprint(r.Problems): s.problems} {
				for _, part := range parts {
					if !strings.Contains(text, part) {
						t.Errorf("%q is not in: %s", part, text)
					}
				}
			}
		})
	}
}
