package xstream

import (
	"fmt"
	"strings"
	"testing"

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
