package live

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig"
)

// downstream gives the rig a second database, which its loaders then mine on.
func (r *rig) downstream(lines ...string) *oraclerig.Server {
	r.t.Helper()
	d, err := r.StartDownstream(oraclerig.Options{}, false)
	must(r.t, err)
	r.t.Cleanup(d.Close)
	if len(lines) == 0 {
		lines = []string{"Table~HR.STAFF", "Start~now"}
	}
	r.configure(lines...)
	return d
}

// ship commits a transaction, and archives the log of thread 1.
func (r *rig) ship() {
	r.commit(1)
	r.Switch(1)
}

func foreignPath(sequence int) string { return fmt.Sprintf("/foreign/1_%d_1.arc", sequence) }

// withhold makes a log one that has not arrived, and returns what lets it arrive.
func withhold(t *testing.T, d *oraclerig.Server, thread, sequence int) func() {
	t.Helper()
	const move = `UPDATE V$FOREIGN_ARCHIVED_LOG SET SOURCE_DBID = -SOURCE_DBID WHERE "THREAD#" = %d AND "SEQUENCE#" = %d`
	toggle := func() { must(t, d.Exec(fmt.Sprintf(move, thread, sequence))) }
	toggle()
	return toggle
}

func TestDownstreamEndsAtWhatEveryThreadHasShipped(t *testing.T) {
	r := scripted(t, oraclerig.Options{Threads: 2}, staff+inserts("staff", 1, 4))
	r.downstream()
	loader := r.open(&target{}).drain()
	start := loader.progress.SCN
	r.commit(2)
	r.Switch(1)
	shipped := r.SCN()
	if loader.drain(); len(loader.lines) > 0 || loader.progress.SCN != start {
		t.Fatalf("at SCN %d with %q, though thread 2 has shipped nothing", loader.progress.SCN, loader.brief)
	}
	if behind := loader.source.shipping.behind; !strings.Contains(behind, "thread 2, sequence 1") || !strings.Contains(behind, "ARCHIVE LOG CURRENT") {
		t.Fatal(behind)
	}
	r.commit(2)
	r.Switch(2)
	if same(t, loader.drain().lines, r.want()[:2]); loader.progress.SCN != shipped {
		t.Fatalf("at SCN %d, and %d is shipped", loader.progress.SCN, shipped)
	}
	r.Switch(1)
	if same(t, r.open(loader.target).drain().lines, r.want()); loader.progress.SCN != r.SCN() {
		t.Fatalf("at SCN %d of %d", loader.progress.SCN, r.SCN())
	}
}

func TestDownstreamNeverPassesALogThatItLacks(t *testing.T) {
	update := func(set string) func(*rig, *oraclerig.Server) {
		return func(r *rig, d *oraclerig.Server) {
			must(r.t, d.Exec(`UPDATE V$FOREIGN_ARCHIVED_LOG SET `+set+` WHERE "SEQUENCE#" = 2`))
		}
	}
	for name, c := range map[string]struct {
		spoil func(*rig, *oraclerig.Server)
		kind  change.Kind
		says  string
	}{
		"another source's":      {update("SOURCE_DBID = 7"), change.Passing, "though later redo has"},
		"another incarnation's": {update("RESETLOGS_ID = 7"), change.Passing, "though later redo has"},
		"deleted":               {update("STATUS = 'D', NAME = NULL"), change.Stop, "none is on its way"},
		"cut short":             {update(`"NEXT_CHANGE#" = "NEXT_CHANGE#" - 1`), change.Stop, "no whole copy"},
		"removed unseen":        {func(_ *rig, d *oraclerig.Server) { d.RemoveFile(foreignPath(2)) }, change.Stop, "none is on its way"},
		"gone on both sides": {func(r *rig, d *oraclerig.Server) {
			withhold(r.t, d, 1, 2)
			r.retire(1)
			r.PurgeLog(1, 2)
		}, change.Stop, "RESTORE ARCHIVELOG FROM SEQUENCE 2 UNTIL SEQUENCE 2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 3))
			d := r.downstream()
			loader := r.open(&target{})
			r.ship()
			r.ship()
			r.ship()
			c.spoil(r, d)
			fails(t, loader.try(1), c.kind, "thread 1, sequence 2", c.says, "oracle~archive~DIR")
			same(t, loader.lines, r.want()[:1])

			r.RestoreLog(1, 2)
			r.CopyLog(1, 2, d, "/by/hand/1_2_1.arc")
			r.configure("Table~HR.STAFF", "oracle~archive~/by/hand")
			same(t, r.open(loader.target).drain().lines, r.want())
		})
	}
}

func TestDownstreamTakesALateLogAndOutlivesTheSourcesCopies(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 3))
	d := r.downstream()
	loader := r.open(&target{})
	r.ship()
	r.ship()
	r.ship()
	arrive := withhold(t, d, 1, 1)
	fails(t, loader.try(1), change.Passing, "sequence 1")
	arrive()
	r.retire(1)
	r.PurgeLog(1, 2)
	must(t, r.Exec(`DELETE FROM V$ARCHIVED_LOG WHERE "SEQUENCE#" = 1`))
	same(t, loader.drain().lines, r.want())
}

func TestDownstreamNoticesAFileThatAnotherSourceHasOverwritten(t *testing.T) {
	other := scripted(t, oraclerig.Options{Name: "OTHER", DBID: 99}, staff+inserts("staff", 7, 7))
	other.ship()
	r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 1))
	d := r.downstream()
	loader := r.open(&target{})
	r.ship()
	other.CopyLog(1, 1, d, foreignPath(1))
	fails(t, loader.try(1), change.Stop, foreignPath(1), "does not hold thread 1, sequence 1 of ORCL")
	same(t, loader.lines, nil)
}

func TestDownstreamFollowsAFailover(t *testing.T) {
	r := scripted(t, oraclerig.Options{MinesOldIncarnations: true}, staff+inserts("staff", 1, 3))
	r.downstream()
	loader := r.open(&target{})
	r.ship()
	loader.drain()
	r.commit(1)
	r.Failover(r.SCN())
	for i := r.played; i < len(r.events); i++ {
		r.events[i].SCN += 10
	}
	r.ship()
	same(t, loader.drain().lines, r.want())
}

func TestSwitchingBetweenLocalAndDownstreamMining(t *testing.T) {
	r := workload(t, oraclerig.Options{Threads: 2, PDB: "PDB1", LateFlush: true, Awkward: true, LogRows: 90}, 400, "now")
	local := r.plan
	r.downstream()
	remote := *local
	remote.Input = r.plan.Input
	g := &target{}
	for turn := 0; turn == 0 || r.played < len(r.events); turn++ {
		if r.plan = local; turn%3 != 1 {
			r.plan = &remote
		}
		loader := r.open(g)
		for r.play(70); r.played < len(r.events) && r.events[r.played].SCN == r.SCN(); {
			r.play(1)
		}
		// A life may end in the middle of a step.
		if turn%2 == 0 {
			loader.drain()
		} else if err := loader.next(1); change.KindOf(err) == change.Passing {
			t.Fatal(err)
		}
	}
	r.Switch(1)
	r.Switch(2)
	r.plan = &remote
	same(t, slices.Sorted(slices.Values(r.open(g).drain().lines)), slices.Sorted(slices.Values(r.want())))
}

func TestDownstreamTrustsADefinitionOnlyWhereItHolds(t *testing.T) {
	t.Run("open at the start", func(t *testing.T) {
		r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 1))
		r.downstream()
		r.play(len(r.events) - 1)
		must(t, r.Exec("UPDATE DBA_OBJECTS SET LAST_DDL_TIME = NULL"))
		r.events[r.played].SCN += 10
		r.Advance(5)
		loader := r.open(&target{})
		r.ship()
		same(t, loader.drain().lines, r.want())
	})
	t.Run("unaltered since", func(t *testing.T) {
		r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 1))
		r.downstream("Table~HR.STAFF", "Start~earliest")
		_, err := r.tryOpen(&target{}, change.Resume)
		fails(t, err, change.Stop, "needs a log of each thread", "ARCHIVE LOG CURRENT")
		r.ship()
		same(t, r.open(&target{}).drain().lines, r.want())
	})
	// Today's second column would take the bytes of the dropped one.
	t.Run("altered since", func(t *testing.T) {
		r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 1)+
			"ALTER TABLE hr.staff ADD (city VARCHAR2(40)); ALTER TABLE hr.staff DROP COLUMN name;")
		r.downstream("Table~HR.STAFF", "Start~earliest")
		r.playAll()
		r.Switch(1)
		loader := r.open(&target{})
		fails(t, loader.try(1), change.Stop, "HR.STAFF", "LAST_DDL_TIME", "redoload resync")
		same(t, loader.lines, nil)
	})
}

func TestDownstreamFindsAPartitionThatCameWithoutDDL(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+"CREATE TABLE hr.part (id NUMBER PRIMARY KEY, name VARCHAR2(40));"+inserts("part", 1, 1))
	r.downstream()
	must(t, r.Exec("UPDATE DBA_TABLES SET PARTITIONED = 'YES'"))
	loader := r.open(&target{})
	r.ship()
	must(t, r.Exec("UPDATE DBA_OBJECTS SET OBJECT_NAME = 'STAFF', OBJECT_TYPE = 'TABLE PARTITION' WHERE OBJECT_NAME = 'PART'"))
	same(t, loader.drain().brief, []string{"insert STAFF 1"})
}

func TestDownstreamFindsTheOwnerOfADDL(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+"CREATE TABLE old.staff (id NUMBER);"+inserts("staff", 1, 1)+
		`DDL ON old.staff 'truncate table staff'; DDL ON hr.staff 'truncate table staff';
		DDL ON old.staff 'alter table staff add (x NUMBER)'; DROP TABLE old.staff;`)
	r.downstream()
	loader := r.open(&target{})
	r.playAll()
	r.Switch(1)
	fails(t, loader.try(1), change.Stop, "names no owner", "without the downstream~ lines")
	same(t, loader.brief, []string{"insert STAFF 1", "truncate STAFF"})
}

func TestDownstreamStopsAtAChangeOfNoContainer(t *testing.T) {
	r := scripted(t, oraclerig.Options{PDB: "PDB1"}, staff+inserts("staff", 1, 1))
	d := r.downstream()
	loader := r.open(&target{})
	r.ship()
	must(t, d.Exec("UPDATE V$LOGMNR_CONTENTS SET SRC_CON_UID = NULL"))
	fails(t, loader.try(1), change.Stop, "which container")
}

func TestDownstreamRefusesTablesThatNeedADictionary(t *testing.T) {
	for column, says := range map[string]string{"doc CLOB": "DOC CLOB", "doc LONG": "DOC LONG", `"COL 1" NUMBER`: "by their place"} {
		r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 1)+"ALTER TABLE hr.staff ADD ("+column+");")
		r.downstream()
		loader := r.open(&target{})
		r.playAll()
		r.Switch(1)
		fails(t, loader.try(1), change.Stop, says, "Exclude~HR.STAFF")
		_, err := r.tryOpen(loader.target, change.Resume)
		fails(t, err, change.Misconfigured, says, "without the downstream~ lines")
	}
	r := scripted(t, oraclerig.Options{}, staff)
	r.downstream()
	must(t, r.Exec("UPDATE DBA_TABLES SET IOT_TYPE = 'IOT'"))
	_, err := r.tryOpen(&target{}, change.Resume)
	fails(t, err, change.Misconfigured, "index-organized")
}
