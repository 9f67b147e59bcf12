package xstream

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
)

func TestUntilSCNEndsWithItsCommits(t *testing.T) {
	l := site{}.workload(t, model.Minable(3, 400), "output~file~synch~changes.jsonl", "Start~now", "Checkpoint~7")
	l.run(0)
	l.playAll()
	rows := func() int { return strings.Count(l.Read("changes.jsonl"), "\n") }
	for i, bound := range expect.Bounds(l.workload) {
		l.Succeed("run", "load.ini", "--until-scn", fmt.Sprint(bound.SCN), fmt.Sprint("--follow=", i%3 == 0))
		if l.showLow(); rows() != bound.Rows || l.position().SCN != bound.SCN {
			t.Fatalf("%d rows through SCN %d, want %+v", rows(), l.position().SCN, bound)
		}
	}
	if l.run(0); rows() != 400 {
		t.Fatalf("%d rows in the end", rows())
	}
}

// The throttle keeps the run busy while the rest is played.
func TestRunEndsAlthoughWritesGoOn(t *testing.T) {
	l := site{}.workload(t, model.Minable(3, 600), "output~file~synch~changes.jsonl", "Start~now", "Checkpoint~1", "Throttle~300")
	l.run(0)
	l.play(len(l.events) / 3)
	goal, cmd := l.source.SCN(), l.Command("run", "load.ini")
	l.Must(cmd.Start())
	for began := time.Now(); l.Read("changes.jsonl") == "" && time.Since(began) < patience; {
		time.Sleep(10 * time.Millisecond)
	}
	l.playAll()
	l.Must(cmd.Wait())
	if l.showLow(); l.position().LastCommit > goal {
		t.Fatalf("the run went on to SCN %d, past %d", l.position().LastCommit, goal)
	}
}
