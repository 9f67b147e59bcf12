package live

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig"
)

// straddled has a transaction, with ID 9, that is open across the commits of IDs 1 and 2 and a log after each.
const straddled = staff + `INSERT INTO hr.staff VALUES (0, 'n'); COMMIT; A: INSERT INTO hr.staff VALUES (9, 'a');
	INSERT INTO hr.staff VALUES (1, 'n'); COMMIT; INSERT INTO hr.staff VALUES (2, 'n'); COMMIT;
	INSERT INTO hr.staff VALUES (3, 'n'); COMMIT; A: COMMIT;`

func straddle(t *testing.T, o oraclerig.Options) *rig {
	r := scripted(t, o, straddled)
	for range 3 {
		r.commit(1)
		r.Switch(1)
	}
	r.retire(1)
	return r
}

func TestStartPointsDeliverWholeTransactionsAfterThem(t *testing.T) {
	want := []string{"insert STAFF 3", "insert STAFF 9"}
	for _, start := range []string{"now", "snapshot", "scn", "time", "position"} {
		t.Run(start, func(t *testing.T) {
			r, g := straddle(t, oraclerig.Options{PDB: "HRPDB", Zone: time.FixedZone("", 9*3600)}), &target{}
			r.DeleteLog(1, 1)
			switch start {
			case "scn":
				start = fmt.Sprint("scn~", r.SCN())
			case "time":
				start = "time~" + r.events[r.played].Time.Format(time.RFC3339)
			case "position":
				start, g.progress = "earliest", &change.Progress{SCN: r.SCN()}
			}
			r.configure("Table~HR.STAFF", "Start~"+start)
			r.open(g)
			r.playAll()
			same(t, r.open(g).drain().brief, want)
		})
	}
}

func TestStartNowLocksAndNeedsTheBeginOfWhatIsOpen(t *testing.T) {
	r := straddle(t, oraclerig.Options{})
	r.configure("Table~HR.STAFF", "Start~now")
	if opened := r.open(&target{}).opened; opened.Progress.SCN != r.SCN() || len(opened.Tables) != 1 {
		t.Errorf("opened %+v", opened)
	}
	if !slices.Contains(r.Statements(), `LOCK TABLE "HR"."STAFF" IN ROW SHARE MODE`) {
		t.Error("the table was not locked")
	}
	r.PurgeLog(1, 1)
	r.PurgeLog(1, 2)
	_, err := r.tryOpen(&target{}, change.Resume)
	fails(t, err, change.Stop, "has been open since SCN 1000003", "RESTORE ARCHIVELOG")
}

func TestStartsThatAreRefused(t *testing.T) {
	r := straddle(t, oraclerig.Options{})
	r.PurgeLog(1, 1)
	for start, want := range map[string]string{
		"scn~1000001": "FROM SEQUENCE 1 UNTIL SEQUENCE 1 THREAD 1;", "scn~9000000": "only at SCN", "time~2025-01-01T00:00:00Z": "begin later",
	} {
		r.configure("Table~HR.STAFF", "Start~"+start)
		_, err := r.tryOpen(&target{}, change.Resume)
		fails(t, err, change.Stop, "load.ini:", want)
	}
	r.configure("Table~HR.STAF", "Start~now")
	_, err := r.tryOpen(&target{}, change.Resume)
	fails(t, err, change.Misconfigured, "HR.STAF")
}

func TestPositionsThatAreRefused(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff)
	g := r.open(&target{}).target
	for want, edit := range map[string]func(*change.Progress){
		"--set-scn 999999": func(p *change.Progress) { p.Source.Kind = "redo" },
		"DBID 7,":          func(p *change.Progress) { p.Source.DBID = 7 },
		"an older copy":    func(p *change.Progress) { p.SCN = 9000000 },
		"does not descend": func(p *change.Progress) { p.Source.Resetlogs = 77 },
		`"OTHER"`:          func(p *change.Progress) { p.Cursor = json.RawMessage(`{"pdb":"OTHER","reread":1}`) },
	} {
		progress := g.progress.Snapshot()
		edit(&progress)
		_, err := r.tryOpen(&target{progress: &progress, records: g.records}, change.Resume)
		fails(t, err, change.Stop, want)
	}
}

func TestAnEditedSelectionAddsTablesAndLoadsPassThrough(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+"CREATE TABLE hr.other (id NUMBER, name VARCHAR2(9));"+inserts("other", 1, 2))
	r.commit(1)
	g := r.open(&target{}).drain().target
	g.progress.Loads = map[string]json.RawMessage{"HR.OTHER": json.RawMessage("7")}
	r.configure("Table~HR.OTHER", "Start~earliest")
	r.playAll()
	same(t, r.open(g).drain().brief, []string{"insert OTHER 2"})
	if g.records["table/HR.OTHER"] == nil || g.records["table/HR.STAFF"] != nil || string(g.progress.Loads["HR.OTHER"]) != "7" {
		t.Errorf("stored %s and %s", g.records, g.progress.Loads)
	}
}

func TestATableCreatedAfterTheStartComesWithItsDDL(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 1)+
		"CREATE TABLE hr.later (id NUMBER PRIMARY KEY, name VARCHAR2(9));"+inserts("later", 2, 2), "Table~HR.*", "Start~earliest")
	r.playAll()
	same(t, r.open(&target{}).drain().brief, []string{"insert STAFF 1", "ddl LATER", "insert LATER 2"})
}

// beforeFailover has delivered IDs 1 and 2. The rest of its script, ID 3, is for the next incarnation.
func beforeFailover(t *testing.T, o oraclerig.Options) (*rig, *run) {
	r := scripted(t, o, staff+inserts("staff", 1, 2)+"SET scn = 2000000;"+inserts("staff", 3, 3))
	loader := r.open(&target{})
	r.commit(2)
	r.Advance(100)
	return r, loader.drain()
}

func TestFailoverPastTheLastCommitIsFollowed(t *testing.T) {
	r, loader := beforeFailover(t, oraclerig.Options{})
	stopped := loader.clone()
	r.Failover(loader.progress.LastCommit + 10)
	r.playAll()
	for _, loader := range []*run{loader, r.open(stopped)} {
		if same(t, loader.drain().lines, r.want()); loader.progress.Source.Resetlogs != 2 {
			t.Errorf("the position is of %+v", loader.progress.Source)
		}
	}
}

func TestFailoverWhileBehind(t *testing.T) {
	for _, minable := range []bool{true, false} {
		r, loader := beforeFailover(t, oraclerig.Options{Threads: 2, MinesOldIncarnations: minable})
		behind := r.open(&target{}).target
		r.Failover(loader.progress.LastCommit - 1)
		r.playAll()
		loader = r.open(behind)
		if !minable {
			fails(t, loader.try(1), change.Stop, "ORA-01287", "--accept --set-scn")
			continue
		}
		must(t, loader.try(1))
		for _, g := range loader.history {
			same(t, r.open(g).drain().brief, []string{"insert STAFF 1", "insert STAFF 3"})
		}
	}
}

func TestFailoverThatLosesDeliveredCommits(t *testing.T) {
	r, loader := beforeFailover(t, oraclerig.Options{})
	delivered := loader.progress.LastCommit
	r.Failover(delivered - 2)
	r.playAll()
	both := []string{"earlier incarnation", fmt.Sprint("RESETLOGS at SCN ", delivered-1), fmt.Sprint("up to SCN ", delivered), "--accept"}
	fails(t, loader.try(1), change.Stop, both...)
	_, err := r.tryOpen(loader.target, change.Resume)
	fails(t, err, change.Stop, both...)
	_, err = r.tryOpen(loader.target, change.Accept)
	must(t, err)
	if got := strings.Join(r.open(loader.target).drain().brief, ", "); got != "insert STAFF 1, insert STAFF 2, insert STAFF 3" {
		t.Errorf("got %s", got)
	}
}
