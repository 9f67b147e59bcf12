package regress

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// The threads' archives come one at a time, and go as soon as the position no longer needs them.
func TestThreadsAreArchivedUpToDifferentSCNs(t *testing.T) {
	c := smallCluster(t, 3, nil, toFile, "Checkpoint~7")
	threads := [][]redolog.Log{c.thread(1), c.thread(2), c.thread(3)}
	shown := []int{1, 1, 1}
	for _, logs := range threads {
		c.hide(logs[1:]...)
	}
	for turn := 0; turn < 12; turn++ {
		if i := turn / 2 % 3; shown[i] < len(threads[i]) {
			c.show(threads[i][shown[i]])
			shown[i]++
		}
		c.run().Want(t, 0)
		// The lowest of the threads may have its commits of the very SCN at which another's logs end.
		end := min(threads[0][shown[0]-1].NextSCN, threads[1][shown[1]-1].NextSCN, threads[2][shown[2]-1].NextSCN)
		p := c.position()
		if p.SCN != end-1 && p.SCN != end {
			t.Fatalf("the position is at SCN %d, where a thread's logs end at %d", p.SCN, end)
		}
		for i, thread := range p.Cursor.Threads {
			if want := "thread " + decimal(uint32(i+1)) + ", from sequence " + decimal(thread.Reread.Sequence); turn == 5 &&
				!strings.Contains(c.Succeed("position", "load.ini").Stdout, want) {
				t.Fatalf("position does not show %q", want)
			}
			for _, log := range threads[i][:min(int(thread.Reread.Sequence), shown[i])-1] {
				_ = os.Remove(log.Path) // it may be gone already
			}
		}
	}
	for i, logs := range threads {
		c.show(logs[shown[i]:]...)
	}
	c.run().Want(t, 0)
	c.wantAll()
}

func TestGapInOneThread(t *testing.T) {
	c := smallCluster(t, 2, nil, toFile)
	lost := c.thread(2)[2]
	c.hide(lost)
	c.run().Want(t, 1, "thread 2, sequence 3 is missing", "THREAD 2")
	c.wantNothingFrom(lost.FirstSCN + 1)
	c.show(lost)
	c.run().Want(t, 0)
	c.wantAll()
}

func TestNamedThreadIsWaitedFor(t *testing.T) {
	c := smallCluster(t, 2, nil, toFile, "redo~threads~1,2")
	second := c.thread(2)
	c.hide(second...)
	c.run().Want(t, 1, "redo~threads names thread 2, and none of its logs is at hand")
	c.show(second[1:]...)
	c.run().Want(t, 1, "the logs of thread 2 begin only with", "add its earlier logs")
	c.hide(second[1:]...)
	run := c.follow()
	run.says("waiting for the first log of thread 2")
	c.wantBetween(0, 0)
	c.show(second...)
	run.reaches(c.end())
	run.stop()
	c.wantAll()
}

func TestUnnamedThreadsGetAWarning(t *testing.T) {
	c := smallCluster(t, 3, nil, toFile)
	c.hide(c.thread(2)...)
	c.run().Want(t, 0, "redo thread 1, 3, as on RAC", "would be missing", "redo~threads")
	c = smallCluster(t, 2, nil, toFile, "redo~threads~1,2")
	if said := c.Succeed("run", "load.ini").Stderr; strings.Contains(said, "would be missing") {
		t.Fatal(said)
	}
}

func TestLateThreadStopsTheRun(t *testing.T) {
	c := smallCluster(t, 2, nil, toFile)
	c.hide(slices.Concat(c.thread(1)[2:], c.thread(2))...)
	c.run().Want(t, 0)
	before := c.Read("changes.jsonl")
	c.show(slices.Concat(c.thread(1)[2:], c.thread(2))...)
	for range 2 {
		c.run().Want(t, 1, "thread 2 has redo at SCN", "out of order", "redo~threads")
	}
	if c.Read("changes.jsonl") != before {
		t.Fatal("more was delivered")
	}
}

func TestThreadsBeginAtDifferentSCNs(t *testing.T) {
	work, options := model.Awkward(1, 500), redolog.Awkward(1)
	work.Open, work.SharedSCNs, options.LogSize = 1, 0, 48<<10
	c := newCluster(t, work, options, 2, nil, toFile, "Start~scn~1000005")
	second := c.thread(2)
	c.hide(second[0])
	c.run().Want(t, 1, "the first log at hand, "+base(second[1]))
	c.edit(toFile)
	// If a transaction is cut off at that point, the run stops at its commit or warns of it.
	if result := c.run(); !strings.Contains(result.Stderr, "the logs of thread 2 begin only at SCN "+decimal(second[1].FirstSCN)) {
		t.Fatal(result.Stderr)
	}
	c.show(second[0])
	c.run().Want(t, 0)
	line, _, _ := strings.Cut(c.Read("changes.jsonl"), "\n")
	first, err := expect.Parse([]byte(line))
	if c.Must(err); first.CommitSCN < second[1].FirstSCN || first.CommitSCN > second[1].FirstSCN+50 {
		t.Fatalf("the first commit is at SCN %d, and thread 2 begins at %d", first.CommitSCN, second[1].FirstSCN)
	}
	c.wantBetween(first.CommitSCN-1, 1<<63)
}

func stopAndStart(thread uint16, stop, start int) func(int, *redolog.Cluster) {
	return func(n int, c *redolog.Cluster) {
		switch n {
		case stop:
			c.Stop(thread)
		case start:
			c.Start(thread)
		}
	}
}

// Archives do not show whether a closed thread has opened again.
func TestClosedThreadInArchives(t *testing.T) {
	c := smallCluster(t, 2, stopAndStart(1, 400, 1200), toFile)
	first := c.thread(1)
	closed := slices.IndexFunc(first, func(log redolog.Log) bool { return log.Closed })
	c.hide(first[closed+1:]...)
	c.run().Want(t, 0, "warning: the run ends here, as it needs thread 1", "It was closed there", "redo~threads")
	c.wantBetween(0, first[closed].NextSCN)
	c.show(first[closed+1:]...)
	c.run().Want(t, 0)
	c.wantAll()

	c = smallCluster(t, 2, stopAndStart(1, 400, -1), toFile, "redo~threads~2")
	c.run().Want(t, 0)
	c.wantAll()
}

func TestClosedThreadInOnlineLogs(t *testing.T) {
	c := smallCluster(t, 2, stopAndStart(1, 400, -1), withOnline, toFile)
	c.play(c.ring(), func(redolog.Step) {})
	c.run().Want(t, 0)
	c.wantAll()
}

func TestThreadIsEnabledUnderFollow(t *testing.T) {
	c := smallCluster(t, 2, stopAndStart(2, 0, 700), withOnline, toFile)
	var run *background
	c.play(c.ring(), func(step redolog.Step) {
		switch {
		case run == nil:
			run = c.follow()
			run.until("the start", func() bool { return c.position().Serial > 0 })
		case step.Action == redolog.Opened && step.Log.Thread == 2 && step.Log.Sequence == 1:
			run.says("redo thread 2 has turned up")
		}
	})
	run.reaches(c.end())
	run.stop()
	c.wantAll()
}
