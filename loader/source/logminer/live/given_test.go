package live

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig"
)

// spoiled has IDs 1 to 4 in a log each, and the rows of ID 2 spoiled. It returns the SCN after each commit.
func spoiled(t *testing.T, spoil string) (*rig, []uint64) {
	r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 4))
	var after []uint64
	for range 4 {
		r.commit(1)
		after = append(after, r.SCN())
		r.Switch(1)
	}
	must(t, r.Exec(fmt.Sprintf("%s AND SCN > %d AND SCN <= %d", spoil, after[0], after[1])))
	return r, after
}

func movedTo(scn uint64) *target { return &target{progress: &change.Progress{SCN: scn}} }

func TestAGivenStartPassesDamageBeforeIt(t *testing.T) {
	for _, step := range []int64{1, 1 << 30} {
		r, after := spoiled(t, "UPDATE V$LOGMNR_CONTENTS SET STATUS = 1343 WHERE OPERATION_CODE = 1")
		r.tune = func(s *Source) { s.tuning.leastStep, s.tuning.mostStep = step, step }
		fails(t, r.open(movedTo(after[0])).try(1), change.Stop, "damaged redo", "--set-scn")
		loader := r.open(movedTo(after[1])).drain()
		for _, g := range loader.history {
			same(t, r.open(g).drain().brief, []string{"insert STAFF 3", "insert STAFF 4"})
		}
	}
}

func TestStartNowNeedsWhatPrecedesIt(t *testing.T) {
	r := straddle(t, oraclerig.Options{})
	r.configure("Table~HR.STAFF", "Start~now")
	loader := r.open(&target{})
	must(t, r.Exec("UPDATE V$LOGMNR_CONTENTS SET STATUS = 1343 WHERE OPERATION_CODE = 1"))
	fails(t, loader.try(1), change.Stop, "damaged redo")
}

func TestAGivenStartPassesATransactionWithoutAnEnd(t *testing.T) {
	r, after := spoiled(t, "DELETE FROM V$LOGMNR_CONTENTS WHERE OPERATION_CODE = 7")
	// It takes a round to see that a transaction has ended, and another to be sure that its end is not to come.
	rounds := func(loader *run) (err error) {
		for i := 0; i < 3 && err == nil; i++ {
			err = loader.try(1)
		}
		return err
	}
	fails(t, rounds(r.open(movedTo(after[0]))), change.Stop, "neither its commit nor its rollback")
	loader := r.open(movedTo(after[1]))
	must(t, rounds(loader))
	if same(t, loader.brief, []string{"insert STAFF 3", "insert STAFF 4"}); loader.last.Open != 0 {
		t.Error("the transaction is still open")
	}
}

func TestAGivenStartWarnsOfDDLThatTodaysDefinitionHides(t *testing.T) {
	for statement, want := range map[string]bool{"ADD (grade NUMBER)": false, "ADD (grade NUMBER DEFAULT 3 NOT NULL)": true, "RENAME COLUMN name TO title": true} {
		r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 1)+"ALTER TABLE hr.staff "+statement+";")
		r.commit(1)
		start := r.SCN()
		r.playAll()
		var said string
		whenWarned(t, func(message string) { said += message })
		r.open(movedTo(start)).drain()
		if strings.Contains(said, "redoload resync FILE HR.STAFF") != want {
			t.Errorf("%s: the log is %q", statement, said)
		}
	}
}
