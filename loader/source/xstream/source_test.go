package xstream

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/xstream/oci"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/xstreamrig"
)

const (
	part = "CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40));"
	nut  = "INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;"
	bolt = "INSERT INTO shop.part VALUES (2, 'bolt'); COMMIT;"
)

func TestOnlyWhatIsDoneIsAcknowledged(t *testing.T) {
	r := newRig(t, local, part+nut+bolt, nil)
	r.start()
	r.play(1)
	first, err := r.next()
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	r.commit(first)
	done := r.database.SCN()
	r.play(1)
	if second, _ := r.next(); second.Transactions != 1 {
		t.Fatalf("got %+v", second)
	}
	r.stop()
	if low := r.outbound.Low().CommitSCN(); low != done {
		t.Fatalf("the low position is at SCN %d, and the target at %d", low, done)
	}
	r.start()
	r.want("insert 1 nut", "insert 2 bolt")

	r.source.Done(change.Checkpoint{Progress: first.Progress})
	if r.stop(); r.outbound.Low().CommitSCN() != r.database.SCN() {
		t.Fatalf("an older checkpoint has left the low position at %s", r.outbound.Low())
	}
}

func TestASourceThatDoesNotServeAcknowledgesNothing(t *testing.T) {
	r := newRig(t, local, part+nut, nil)
	r.start()
	r.source.serving = false
	r.playAll()
	r.want("insert 1 nut")
	if r.stop(); len(r.outbound.Watermarks()) > 0 {
		t.Fatal(r.outbound.Watermarks())
	}
}

func TestANewAttachIsFromTheTargetsPositionAndRepeatsNothing(t *testing.T) {
	r := newRig(t, local, part+nut+bolt, nil)
	r.start()
	r.playAll()
	r.outbound.Fail(xstreamrig.Fault{Call: xstreamrig.Receive, Code: 3113, After: 3})
	first, err := r.next()
	must(t, err)
	second, err := r.next()
	r.commit(first)
	r.commit(second)
	r.has("insert 1 nut", "insert 2 bolt")
	if at := r.outbound.Attaches(); !errors.Is(err, io.EOF) || len(at) != 2 || at[0].String() != at[1].String() {
		t.Fatalf("%v, after attaches at %v", err, at)
	}
}

func TestANewAttachmentIsNotToldOfMoreThanItHasSent(t *testing.T) {
	r := newRig(t, local, part+nut+bolt, nil)
	r.start()
	r.play(1)
	first, _ := r.next()
	r.source.detach()
	r.outbound.Block()
	must(t, r.source.attach(t.Context()))
	if r.commit(first); r.source.processed() != nil {
		t.Errorf("it would acknowledge %x", r.source.processed())
	}
	r.outbound.Unblock()
	r.playAll()
	r.want("insert 1 nut", "insert 2 bolt")
	if r.stop(); r.outbound.Low().CommitSCN() != r.database.SCN() {
		t.Fatalf("the low position has stayed at %s", r.outbound.Low())
	}
}

func TestStarts(t *testing.T) {
	r := newRig(t, local, part+nut+bolt, nil)
	r.play(1)
	between := r.database.SCN()
	r.play(1)
	for line, rows := range map[string][]string{
		"Start~earliest":                  {"insert 1 nut", "insert 2 bolt"},
		fmt.Sprint("Start~scn~", between): {"insert 2 bolt"},
		"Start~now":                       nil,
	} {
		r.lines, r.stored.Position = []string{line}, nil
		r.start()
		r.source.serving = false
		r.want(rows...)
	}
	for line, refusal := range map[string]string{
		"Start~scn~5": "changes in between are gone", "Start~scn~999999999999": "the database is only at", "Start~time~2001-01-01T00:00:00Z": "has only the changes from",
	} {
		r.lines, r.stored.Position = []string{line}, nil
		wantError(t, r.open(), refusal)
	}
}

// An attach at the SCN alone would be below the commit that has been acknowledged.
func TestAStartAtTheSCNOfTheLowPosition(t *testing.T) {
	r := newRig(t, local, part+nut+bolt, nil)
	r.start()
	r.play(1)
	r.want("insert 1 nut")
	r.stop()
	low := r.outbound.Low()
	r.database.Acknowledge(low, low.CommitSCN())
	r.stored.Position = &change.Position{Progress: change.Progress{SCN: low.CommitSCN()}}
	r.start()
	r.playAll()
	r.want("insert 2 bolt")
	r.stored.Position = &change.Position{Progress: change.Progress{SCN: low.CommitSCN() - 2}}
	wantError(t, r.open(), low.String())
}

func TestAPositionOfAnotherServerOrHistoryIsRefused(t *testing.T) {
	r := newRig(t, local, part+nut, nil)
	r.start()
	r.playAll()
	r.want("insert 1 nut")
	was := *r.stored.Position
	for refusal, edit := range map[string]func(*change.Position, *cursor){
		"that was created on 2001": func(_ *change.Position, c *cursor) { c.Created = "2001-01-01 00:00:00" },
		"the outbound server XIN":  func(_ *change.Position, c *cursor) { c.Server = "XIN" },
		"pluggable database":       func(_ *change.Position, c *cursor) { c.PDB = "OTHER" },
		"(DBID 5)":                 func(p *change.Position, _ *cursor) { p.Source.DBID = 5 },
	} {
		edited := was
		c, err := decodeCursor(edited.Progress)
		must(t, err)
		edit(&edited, &c)
		edited.Cursor, r.stored.Position = c.encode(), &edited
		wantError(t, r.open(), refusal)
	}
	r.stored.Position = &was
	r.start()
	r.database.Failover(was.SCN - 1)
	wantError(t, r.round(), "RESETLOGS")
	wantError(t, r.open(), "the target may have commits that it has lost")
}

func TestARunOnArchivedLogsDoesNotWaitForASwitch(t *testing.T) {
	r := newRig(t, archivedLog, part+nut+bolt, nil)
	r.start()
	r.play(1)
	r.database.Switch(1)
	r.outbound.Advance(1)
	r.outbound.Lag()
	r.play(1)
	// Another source of this downstream, made from the same template, is further on.
	must(t, r.outbound.Capture().Exec(`INSERT INTO V$FOREIGN_ARCHIVED_LOG (SOURCE_DBID, "THREAD#", "RESETLOGS_CHANGE#", "FIRST_CHANGE#", "NEXT_CHANGE#")
		SELECT SOURCE_DBID + 1, "THREAD#", "RESETLOGS_CHANGE#", "FIRST_CHANGE#" + 9000, "NEXT_CHANGE#" + 9000 FROM V$FOREIGN_ARCHIVED_LOG`))
	r.want("insert 1 nut")
	r.outbound.CatchUp()
	r.start()
	r.want("insert 2 bolt")
}

func TestARunGivesUpOnASilentServer(t *testing.T) {
	r := newRig(t, realTime, part+nut+bolt, nil)
	r.start()
	r.play(1)
	r.outbound.Lag()
	r.play(1)
	must(t, r.source.attach(t.Context()))
	r.source.silence.attached(time.Now(), 20*time.Millisecond)
	if err := r.round(); !errors.Is(err, errSilent) || change.KindOf(err) != change.Passing || len(r.outbound.Attaches()) != 1 {
		t.Fatalf("%v, after attaches at %v", err, r.outbound.Attaches())
	}
	r.outbound.CatchUp()
	r.start()
	r.want("insert 1 nut", "insert 2 bolt")
}

func TestSilenceIsReportedLessAndLessOften(t *testing.T) {
	var q silence
	began := time.Now()
	q.attached(began, time.Minute)
	for _, step := range []struct{ minute, low, want int }{{0, 5, 0}, {1, 5, 1}, {2, 5, 0}, {3, 5, 3}, {6, 5, 0}, {7, 6, 0}, {8, 6, 1}} {
		q.note(&oci.Event{Kind: oci.BatchEnd, CommitSCN: uint64(step.low)})
		if got := q.lasted(began.Add(time.Duration(step.minute)*time.Minute), false); got != time.Duration(step.want)*time.Minute {
			t.Errorf("%+v gives %s", step, got)
		}
	}
}

const doc = "CREATE TABLE shop.doc (id NUMBER(5) PRIMARY KEY, body CLOB); INSERT INTO shop.doc VALUES (1, 'ab'), (2, 'cd'); COMMIT;"

func TestAPartOfAValueFollowsItsRowToTheCommit(t *testing.T) {
	r := newRig(t, realTime, doc+`
		DBMS_LOB.APPEND(body, 'X') ON shop.doc WHERE id = 1; UPDATE shop.doc SET id = 3 WHERE id = 1; COMMIT;
		DBMS_LOB.APPEND(body, 'Y') ON shop.doc WHERE id = 2; DELETE FROM shop.doc WHERE id = 2; INSERT INTO shop.doc VALUES (2, 'other'); COMMIT;
		DBMS_LOB.APPEND(body, 'Z') ON shop.doc WHERE id = 3; UPDATE shop.doc SET id = 4 WHERE id = 3; UPDATE shop.doc SET id = 5 WHERE id = 4; COMMIT;`, nil)
	r.play(1)
	r.start()
	r.playAll()
	wantError(t, r.round(), "cannot be followed")
	r.has("update 1 abX", "update 3 ?", "update 2 ''", "delete 2 ?", "insert 2 other")
}

func TestAValueThatCannotBeReadStopsBeforeItsTransaction(t *testing.T) {
	r := newRig(t, local, doc+"DBMS_LOB.APPEND(body, 'X') ON shop.doc WHERE id = 1; COMMIT;", nil)
	r.start()
	r.playAll()
	r.database.Fail(oraclerig.Fault{Match: "AS OF SCN", Code: 1555})
	wantError(t, r.round(), "resync FILE SHOP.DOC")
	r.has("insert 1 ab", "insert 2 cd")
	r.start()
	r.want("update 1 abX")
}

func TestRecordsThatDoNotFitStop(t *testing.T) {
	for refusal, edit := range map[string]func(*xstreamrig.Record){
		"the column EXTRA": func(c *xstreamrig.Record) {
			c.New = append(c.New, xstreamrig.Column{Name: "EXTRA", Type: 1, Value: "x"})
		},
		"the insert lacks the column": func(c *xstreamrig.Record) { c.New = c.New[:1] },
		"of the database OTHER":       func(c *xstreamrig.Record) { c.Database = "OTHER.EXAMPLE.COM" },
		"before the commit of 9.9.9":  func(c *xstreamrig.Record) { c.XID = "9.9.9" },
		"Exclude~SHOP.GHOST":          func(c *xstreamrig.Record) { c.Object = "GHOST" },
	} {
		inserts := 0
		r := newRig(t, local, part+nut+bolt, func(c *xstreamrig.Record) {
			if c.Command == "INSERT" {
				if inserts++; inserts == 2 {
					edit(c)
				}
			}
		})
		r.start()
		r.playAll()
		wantError(t, r.round(), refusal)
		r.has("insert 1 nut")
		if r.stop(); r.outbound.Low().CommitSCN() >= r.database.SCN() {
			t.Errorf("%s: the transaction is acknowledged", refusal)
		}
	}
}

func TestATableThatNoDDLBringsIsLookedUpOnTheSource(t *testing.T) {
	r := newRig(t, realTime, part+nut+"CREATE TABLE shop.bin (id NUMBER(5) PRIMARY KEY); INSERT INTO shop.bin VALUES (7); COMMIT;", func(c *xstreamrig.Record) {
		if c.Type == xstreamrig.DDLRecord {
			c.SQL = "GRANT SELECT ON shop.bin TO PUBLIC"
		}
	})
	r.start()
	r.playAll()
	r.want("insert 1 nut", "insert 7")
	if since := (Lagging{r.source}).Needs("SHOP.BIN"); since != r.database.SCN() {
		t.Errorf("its load needs SCN %d", since)
	}
}
