package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig"
)

func TestTheModelsChangesComeExactly(t *testing.T) {
	for name, o := range map[string]oraclerig.Options{
		"11.2":                  {Version: 11, LogRows: 40},
		"12.2 CDB":              {Version: 12, PDB: "HRPDB", LogRows: 40, Seed: 1},
		"19c RAC":               {Threads: 2, LogRows: 25, Seed: 2, Awkward: true},
		"23ai RAC with late":    {Version: 23, PDB: "HRPDB", Threads: 3, LogRows: 30, LateFlush: true, Seed: 3, Awkward: true},
		"redo that is late":     {LateFlush: true, Seed: 4},
		"late with log changes": {LateFlush: true, LogRows: 20, Seed: 5},
	} {
		t.Run(name, func(t *testing.T) {
			r := workload(t, o, 150, "earliest")
			r.tune = func(s *Source) { s.tuning.spoolMemory = 2000 }
			loader := r.open(&target{})
			for r.play(17) {
				if loader.drain(); loader.progress.SCN != r.SCN() {
					t.Fatalf("ended at SCN %d of %d", loader.progress.SCN, r.SCN())
				}
				sameCommits(t, loader.lines, r.want())
			}
		})
	}
}

// sameCommits lets commits that share an SCN come in any order, as those of different threads have none.
func sameCommits(t *testing.T, got, want []string) {
	t.Helper()
	field := func(line string, n int) string { return strings.Join(strings.Fields(line)[:n], " ") }
	if !slices.IsSortedFunc(got, func(a, b string) int { return strings.Compare(field(a, 1), field(b, 1)) }) {
		t.Errorf("not in commit order:\n%s", strings.Join(got, "\n"))
	}
	byCommit := func(a, b string) int { return strings.Compare(field(a, 2), field(b, 2)) }
	same(t, slices.SortedStableFunc(slices.Values(got), byCommit), slices.SortedStableFunc(slices.Values(want), byCommit))
}

func TestRestartFromEveryCheckpoint(t *testing.T) {
	for name, o := range map[string]oraclerig.Options{
		"one thread":       {LogRows: 30, Seed: 6},
		"two late threads": {Threads: 2, LogRows: 20, LateFlush: true, Seed: 7},
	} {
		t.Run(name, func(t *testing.T) {
			r := workload(t, o, 70, "earliest")
			loader := r.open(&target{})
			for r.play(29) {
				must(t, loader.try(1))
			}
			// The steps of a restart then differ from those of the first run.
			r.tune = func(s *Source) { s.tuning.leastStep = 1 }
			for _, g := range loader.history {
				again := r.open(g).drain()
				sameCommits(t, again.lines, r.want())
				must(t, again.source.Close())
			}
		})
	}
}

func TestRestartAfterEachCheckpointWhileWritesGoOn(t *testing.T) {
	r := workload(t, oraclerig.Options{Threads: 2, LogRows: 20, LateFlush: true, Seed: 8}, 80, "now")
	g := r.open(&target{}).target
	for r.play(7) {
		loader := r.open(g)
		if err := loader.next(1); err != nil && !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		must(t, loader.source.Close())
	}
	sameCommits(t, r.open(g).drain().lines, r.want())
}

func TestOpenTransactionAtTheCheckpoint(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+`A: INSERT INTO hr.staff VALUES (1, 'a');
		B: INSERT INTO hr.staff VALUES (2, 'b'); B: COMMIT; A: INSERT INTO hr.staff VALUES (3, 'c'); A: COMMIT;`)
	r.play(2)
	r.Switch(1)
	r.commit(1)
	first := r.open(&target{}).drain()
	if first.last.Open != 1 || first.cursor().Needs[1] != 1 {
		t.Errorf("%d open, and the cursor is %s", first.last.Open, first.progress.Cursor)
	}
	r.playAll()
	second := r.open(first.target).drain()
	same(t, second.brief, []string{"insert STAFF 2", "insert STAFF 1", "insert STAFF 3"})
	same(t, []string{fmt.Sprint(Describe(*second.progress))}, []string{"[[mines again from SCN 1000002] [logs needed thread 1, from sequence 2]]"})
}

func TestCommitsThatShareAnSCN(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+`A: INSERT INTO hr.staff VALUES (1, 'a'); B: INSERT INTO hr.staff VALUES (2, 'b');
		C: INSERT INTO hr.staff VALUES (3, 'c'); A: COMMIT; B: COMMIT /*+ SAME_SCN */; C: COMMIT /*+ SAME_SCN */;`)
	r.commit(2)
	g := &target{}
	must(t, r.open(g).next(1))
	same(t, g.brief, []string{"insert STAFF 1"})
	loader := r.open(g).drain()
	r.playAll()
	same(t, loader.drain().lines, r.want())
	same(t, r.open(g).drain().lines, r.want())
}

func TestOrderSettlesBelowALateCommit(t *testing.T) {
	var o order
	commits := []uint64{10, 20, 20, 12, 30}
	for _, scn := range commits {
		o.add(scn)
	}
	var got []uint64
	for _, scn := range commits {
		got = append(got, o.pass(scn))
	}
	if want := []uint64{9, 11, 11, 19, 29}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPositionMovesWhileTheTablesAreQuiet(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+"CREATE TABLE hr.other (id NUMBER, name VARCHAR2(9));"+inserts("other", 1, 6)+inserts("staff", 1, 1))
	loader := r.open(&target{})
	for range 6 {
		r.commit(1)
		r.Switch(1)
		loader.drain()
	}
	for sequence := 1; sequence <= 6; sequence++ {
		r.PurgeLog(1, sequence)
	}
	r.playAll()
	same(t, r.open(loader.target).drain().brief, []string{"insert STAFF 1"})
}

// addRow puts a row of its own into the first log.
func (r *rig) addRow(scn uint64, code, segment int) {
	r.t.Helper()
	must(r.t, r.Exec(fmt.Sprintf("INSERT INTO V$LOGMNR_CONTENTS (`$PLACE`, `$MERGE`, `$LOG`, SCN, `THREAD#`, RS_ID, XIDUSN, XIDSLT, XIDSQN, "+
		"OPERATION_CODE, STATUS) VALUES (-1, %d, 1, %[1]d, 1, ' 0x000001.00000001.0010 ', %d, 0, %[2]d, %d, 0)", scn, segment, code)))
}

func TestStartWithoutAnEnd(t *testing.T) {
	for name, segment := range map[string]int{"an id of zeros": 0, "an end that was missed": 77} {
		t.Run(name, func(t *testing.T) {
			r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 3))
			r.addRow(1000000, 6, segment)
			loader := r.open(&target{})
			for range 3 {
				r.commit(1)
				r.Switch(1)
				loader.drain()
			}
			same(t, loader.lines, r.want())
			if c := loader.cursor(); c.Needs[1] != 4 || loader.last.Open != 0 {
				t.Errorf("%d open, and the cursor is %s", loader.last.Open, loader.progress.Cursor)
			}
		})
	}
}

func TestALongTransactionIsNotForgotten(t *testing.T) {
	r := scripted(t, oraclerig.Options{PDB: "HRPDB"}, staff+"A: INSERT INTO hr.staff VALUES (9, 'a');"+inserts("staff", 1, 3)+"A: COMMIT;")
	loader := r.open(&target{})
	for range 4 {
		r.commit(1)
		r.Switch(1)
		loader.drain()
	}
	same(t, loader.brief, []string{"insert STAFF 1", "insert STAFF 2", "insert STAFF 3", "insert STAFF 9"})
}

func TestPartialIDInALaterStep(t *testing.T) {
	for name, rows := range map[string]string{"undo": "`ROLLBACK` = 1", "undo and commit": "`ROLLBACK` = 1 OR OPERATION_CODE = 7"} {
		t.Run(name, func(t *testing.T) {
			r := scripted(t, oraclerig.Options{}, staff+`INSERT INTO hr.staff VALUES (1, 'a'); SAVEPOINT s;
				INSERT INTO hr.staff VALUES (2, 'b'); ROLLBACK TO s; COMMIT;`)
			r.play(3)
			loader := r.open(&target{}).drain()
			r.playAll()
			must(t, r.Exec("UPDATE V$LOGMNR_CONTENTS SET XIDSQN = 4294967295 WHERE "+rows))
			must(t, loader.try(1))
			same(t, loader.brief, []string{"insert STAFF 1"})
			same(t, r.open(loader.history[1]).drain().brief, []string{"insert STAFF 1"})
			if loader.last.Open != 0 {
				t.Error("a transaction stays open")
			}
		})
	}
}

func TestMiningSessionEndsAtItsAgeAndAtASwitch(t *testing.T) {
	ends := func(r *rig) bool {
		return slices.ContainsFunc(r.Statements(), func(s string) bool { return strings.Contains(s, "end_logmnr") })
	}
	for name, cause := range map[string]func(*rig, *Source){
		"age":    func(_ *rig, s *Source) { s.tuning.sessionAge = 0 },
		"switch": func(r *rig, _ *Source) { r.Switch(1) },
	} {
		t.Run(name, func(t *testing.T) {
			r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 3))
			loader := r.open(&target{})
			for range 2 {
				r.commit(1)
				loader.drain()
			}
			if ends(r) {
				t.Error("the session ended without a cause")
			}
			cause(r, loader.source)
			r.playAll()
			if same(t, loader.drain().lines, r.want()); !ends(r) {
				t.Error("the session goes on")
			}
		})
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	r := workload(t, oraclerig.Options{LogRows: 50, Seed: 9}, 200, "now")
	r.Fail(oraclerig.Fault{Match: "gv$transaction", Times: 1})
	loader := r.open(&target{})
	for _, fault := range []oraclerig.Fault{
		{Match: "v$logmnr_contents", AfterRows: 5}, {Match: "v$logmnr_contents", AfterRows: 5, Code: 310}, {Match: "v$logmnr_contents", Code: 4036},
		{Match: "v$logmnr_contents", Code: 1343}, {Match: "start_logmnr", Code: 1291}, {Match: "start_logmnr", Code: 16331},
		{Match: "v$archived_log", Code: 3113}, {Match: "v$thread"},
	} {
		fault.Times = 2
		r.play(30)
		r.Fail(fault)
		same(t, loader.drain().lines, r.want())
	}
}

func TestFaultsThatLast(t *testing.T) {
	for code, want := range map[int]change.Kind{0: change.Passing, 310: change.Passing, 1291: change.Stop, 1031: change.Stop} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 3))
			loader := r.open(&target{})
			r.playAll()
			r.Fail(oraclerig.Fault{Match: "v$logmnr_contents", Code: code, AfterRows: 4, Times: 100})
			if fails(t, loader.try(1), want); len(loader.lines) > 0 || loader.progress.SCN != loader.opened.Progress.SCN {
				t.Errorf("a failed step gave %q and SCN %d", loader.lines, loader.progress.SCN)
			}
		})
	}
}

func TestAnEndedContextLeavesAGoodCheckpoint(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 3))
	r.playAll()
	loader := r.open(&target{})
	must(t, loader.next(1))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	checkpoint, err := loader.source.Next(ctx, change.Limit{Transactions: 1})
	if !errors.Is(err, context.Canceled) || checkpoint.Rows != nil {
		t.Fatalf("got %v, with rows %v", err, checkpoint.Rows)
	}
	loader.save(checkpoint.Progress, nil)
	same(t, r.open(loader.clone()).drain().lines, r.want())
	same(t, loader.drain().lines, r.want())
}
