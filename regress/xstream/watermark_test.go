package xstream

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/xstreamrig"
)

func (l *load) highestWatermark() (scn uint64) {
	for _, p := range l.outbound.Watermarks() {
		scn = max(scn, p.CommitSCN())
	}
	return scn
}

// lockCopy keeps every writer out of the copy.
func (l *load) lockCopy() (unlock func()) {
	cmd := exec.CommandContext(l.t.Context(), l.sqlite3(), "-batch", "-bail", "-cmd", ".timeout 30000", l.Path("copy.db"))
	in, err := cmd.StdinPipe()
	l.Must(err)
	out, err := cmd.StdoutPipe()
	l.Must(err)
	l.Must(cmd.Start())
	_, err = io.WriteString(in, "BEGIN IMMEDIATE;\nSELECT 'locked';\n")
	l.Must(err)
	_, err = bufio.NewReader(out).ReadString('\n')
	l.Must(err)
	return func() {
		l.Must(in.Close())
		l.Must(cmd.Wait())
	}
}

func TestTheWatermarkWaitsForTheTarget(t *testing.T) {
	l := site{}.script(t, shopPart+nut+bolt, toSQLite, "Checkpoint~1~20ms")
	l.playCommit()
	run := l.follow()
	run.holdsParts("1|'nut'")
	run.idles()
	unlock, commits := l.lockCopy(), l.outbound.Commits()
	l.playAll()
	committed := l.source.SCN()
	l.outbound.Advance(100)
	run.until("the commit's record", func() bool { return l.outbound.Commits() > commits })
	for range 5 { // each batch is a chance to set the watermark
		run.idles()
	}
	run.kill()
	unlock()
	if got := l.highestWatermark(); got >= committed {
		t.Fatalf("the watermark is at SCN %d, but the target never had the commit at %d", got, committed)
	}
	l.run(0)
	l.wantRows("PART", both)
	if low := l.outbound.Low().CommitSCN(); low < committed || l.outbound.Detaches() == 0 {
		t.Fatalf("a run that ended left the server's low position at SCN %d, after %d detaches", low, l.outbound.Detaches())
	}
}

func TestTheWatermarkMovesWhileTheTablesAreQuiet(t *testing.T) {
	l := site{}.script(t, shopPart+"CREATE TABLE audits.trail (id NUMBER);"+nut+"INSERT INTO audits.trail VALUES (1); COMMIT;", toSQLite, "Checkpoint~1~20ms")
	l.playCommit()
	run := l.follow()
	run.holdsParts("1|'nut'")
	for _, work := range []func(){l.playAll, func() { l.outbound.Advance(1000) }, func() { l.outbound.Advance(1000) }} {
		work()
		run.until("the low position", func() bool { return l.outbound.Low().CommitSCN() >= l.source.SCN() })
	}
	run.kill()
	l.run(0)
	l.wantRows("PART", "1|'nut'")
}

func TestCommitsThatShareAnSCNSurviveARestartBetweenThem(t *testing.T) {
	l := site{outbound: xstreamrig.Options{Batch: 1}}.script(t, shopPart+`A: INSERT INTO shop.part VALUES (1, 'nut');
		B: INSERT INTO shop.part VALUES (2, 'bolt'); A: COMMIT; B: COMMIT /*+ SAME_SCN */;`, toFile, "Checkpoint~1~20ms")
	l.run(0)
	l.outbound.Lag()
	l.playAll()
	l.outbound.Ship(1)
	run := l.follow()
	run.until("the first commit", func() bool { return strings.Contains(l.Read("changes.jsonl"), "nut") })
	run.idles()
	run.stop()
	l.outbound.CatchUp()
	l.run(0)
	if got := bodies(l.Read("changes.jsonl")); len(got) != 2 || !strings.Contains(got[1], "bolt") {
		t.Fatal(got)
	}
}

// The library's message is in German.
func TestAPositionBelowTheServersStops(t *testing.T) {
	l := site{}.streamed(t, shopPart+nut+bolt, toSQLite)
	l.outbound.SetLow(l.source.SCN())
	l.run(1, "ORA-21560", "low position", "--reset")
	l.wantRows("PART", "")
	for _, p := range l.outbound.Attaches() {
		if len(p) == 0 {
			t.Error("an attach without a position skips changes")
		}
	}
	if violations := l.outbound.Violations(); len(violations) != 2 {
		t.Fatalf("want two attaches below the low position, at the start and just after it: %q", violations)
	}
}

func TestAnOlderCopyOfTheTargetStopsAndLowersNothing(t *testing.T) {
	l := site{}.streamed(t, shopPart+nut+bolt, toSQLite)
	l.ask("VACUUM INTO '" + l.Path("older.db") + "'")
	l.run(0)
	low := l.outbound.Low()
	l.Must(os.Rename(l.Path("older.db"), l.Path("copy.db")))
	l.run(1, "--reset")
	l.wantRows("PART", "")
	if !slices.Equal(l.outbound.Low(), low) {
		t.Fatalf("the low position went from %s to %s", low, l.outbound.Low())
	}
	l.Succeed("position", "--reset", "load.ini")
	l.run(0)
	l.wantRows("PART", both)
}

// What the server is told, it forgets. So only a run that delivers may tell it anything.
func TestCommandsThatDeliverNothingAcknowledgeNothing(t *testing.T) {
	l := site{}.streamed(t, shopPart+nut+bolt, toSQLite)
	before := len(l.outbound.Watermarks())
	if shown := l.Succeed("run", "--dry-run", "load.ini").Stdout; !strings.Contains(shown, "bolt") {
		t.Errorf("the dry run shows\n%s", shown)
	}
	l.Succeed("check", "--connect", "load.ini")
	l.Succeed("status", "load.ini")
	if l.position(); len(l.outbound.Watermarks()) != before {
		t.Fatal(l.outbound.Watermarks())
	}
	l.run(0)
	l.wantRows("PART", both)
}
