package regress

import (
	"cmp"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

const withOnline = "input~redo~online"

// background is a run that goes on beside the test.
type background struct {
	*load
	cmd   *exec.Cmd
	ended chan struct{}
}

func (l *load) follow(flags ...string) *background {
	l.t.Helper()
	return l.inBackground(append([]string{"run", "--follow", "load.ini"}, flags...)...)
}

func (l *load) inBackground(args ...string) *background {
	l.t.Helper()
	stderr, err := os.Create(l.Path("stderr"))
	l.Must(err)
	defer stderr.Close()
	b := &background{load: l, cmd: l.Command(args...), ended: make(chan struct{})}
	b.cmd.Stderr = stderr
	l.Must(b.cmd.Start())
	l.t.Cleanup(func() { _ = b.cmd.Process.Kill() })
	go func() {
		_ = b.cmd.Wait() // the exit code tells
		close(b.ended)
	}()
	return b
}

func (b *background) hasEnded() bool {
	select {
	case <-b.ended:
		return true
	default:
		return false
	}
}

// until waits for something that the run must bring about.
func (b *background) until(what string, done func() bool) {
	b.t.Helper()
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		ended := b.hasEnded()
		if done() {
			return
		}
		if ended || time.Since(began) > 5*time.Minute {
			b.t.Fatalf("still waiting for %s:\n%s", what, b.Read("stderr"))
		}
	}
}

func (b *background) says(fact string) {
	b.t.Helper()
	b.until(fact, func() bool { return strings.Contains(b.Read("stderr"), fact) })
}

func (b *background) reaches(scn uint64) {
	b.t.Helper()
	b.until("SCN "+decimal(scn), func() bool { return b.position().SCN >= scn })
}

// exits waits for the run to end by itself.
func (b *background) exits(code int, facts ...string) {
	b.t.Helper()
	b.until("the run's end", b.hasEnded)
	text := b.Read("stderr")
	if got := b.cmd.ProcessState.ExitCode(); got != code || slices.ContainsFunc(facts, func(f string) bool { return !strings.Contains(text, f) }) {
		b.t.Fatalf("exit %d, want %d with %q:\n%s", got, code, facts, text)
	}
}

func (b *background) stop() {
	b.t.Helper()
	b.Must(b.cmd.Process.Signal(syscall.SIGTERM))
	b.exits(0)
}

func (b *background) kill() {
	b.t.Helper()
	_ = b.cmd.Process.Kill() // if it has ended by itself, the exit code tells
	b.exits(-1)
}

// killFollowers starts runs and kills each at a random moment. The source works twice beside each, and the checks follow each.
func (l *load) killFollowers(kills int, work func(), checks ...func()) {
	l.t.Helper()
	within := 300 * time.Millisecond
	for range kills {
		before, run := l.position().Serial, l.follow()
		for range 2 {
			time.Sleep(rand.N(within / 2))
			work()
		}
		if run.kill(); l.position().Serial == before {
			within = within * 3 / 2
		}
		for _, check := range checks {
			check()
		}
	}
}

// cluster is a load of several threads.
type cluster struct {
	*load
	// threads has the thread of each commit.
	threads map[model.XID]uint16
}

// newCluster writes a workload's logs. before may stop and start threads ahead of the nth statement.
func newCluster(t *testing.T, work model.Options, options redolog.Options, threads int, before func(n int, c *redolog.Cluster), lines ...string) *cluster {
	t.Helper()
	c := &cluster{load: newLoad(t, work, options, lines...)}
	c.Must(os.RemoveAll(c.Path("logs")))
	writer, err := redolog.NewCluster(c.Path("logs"), options, threads)
	c.Must(err)
	c.threads, err = writer.WriteAll(c.workload.Events(), func(n int) {
		if before != nil {
			before(n, writer)
		}
	})
	c.Must(err)
	c.logs, err = writer.Close()
	c.Must(err)
	return c
}

func smallCluster(t *testing.T, threads int, before func(int, *redolog.Cluster), lines ...string) *cluster {
	t.Helper()
	options := redolog.Awkward(1)
	options.LogSize, options.GroupSize = 48<<10, 4<<10
	return newCluster(t, model.Awkward(1, 1000), options, threads, before, lines...)
}

func (c *cluster) thread(number uint16) []redolog.Log {
	return slices.DeleteFunc(slices.Clone(c.logs), func(log redolog.Log) bool { return log.Thread != number })
}

// end returns the SCN of the last commit.
func (c *cluster) end() uint64 {
	changes := slices.Collect(c.workload.Changes())
	return changes[len(changes)-1].CommitSCN
}

// wantBetween checks that the file holds the commits after one SCN and below another, and those of one SCN in the order of their threads.
func (c *cluster) wantBetween(after, below uint64) {
	c.t.Helper()
	changes := slices.DeleteFunc(slices.Collect(c.workload.Changes()), func(ch model.Change) bool {
		return ch.CommitSCN <= after || ch.CommitSCN >= below
	})
	slices.SortStableFunc(changes, func(a, b model.Change) int {
		return cmp.Or(cmp.Compare(a.CommitSCN, b.CommitSCN), cmp.Compare(c.threads[a.XID], c.threads[b.XID]))
	})
	c.Must(expect.Lines(strings.NewReader(c.Read("changes.jsonl")), slices.Values(changes)))
}

func (c *cluster) wantAll() {
	c.t.Helper()
	c.wantBetween(0, 1<<63)
}

// ring takes the logs away, to be played into the folders online and logs.
func (l *load) ring() redolog.Ring {
	l.hide(l.logs...)
	return redolog.Ring{Online: l.Path("online"), Archive: l.Path("logs"), Options: l.options}
}

func (l *load) play(ring redolog.Ring, after func(redolog.Step)) {
	l.t.Helper()
	logs := slices.Clone(l.logs)
	for i := range logs {
		logs[i].Path = l.hidden(logs[i])
	}
	l.Must(ring.Play(logs, after))
}

// playWithKills lets runs follow a ring that wraps while its archives lag, and kills them at random.
func (c *cluster) playWithKills(kills int) {
	c.t.Helper()
	ring, steps := c.ring(), 0
	ring.Torn, ring.Stale, ring.Lateness = 0.3, 0.3, 150
	for _, log := range c.logs {
		steps += int(log.Size) / (c.options.GroupSize / 3)
	}
	var run *background
	killed := 0
	c.play(ring, func(step redolog.Step) {
		switch {
		case run == nil && step.Action != redolog.Wrote:
		case run == nil:
			c.run().Want(c.t, 0) // a start that comes after the first log is gone would rightly be a later one
			run = c.follow()
		case step.Action == redolog.Wrote && rand.N(steps) < kills:
			run.kill()
			run, killed = c.follow(), killed+1
		case run.hasEnded():
			run.exits(-1)
		case rand.N(4) == 0:
			time.Sleep(rand.N(12 * time.Millisecond))
		}
	})
	c.t.Logf("%d logs, %d kills, at SCN %d of %d when the writer ended", len(c.logs), killed, c.position().SCN, c.end())
	run.reaches(c.end())
	run.kill()
	c.run().Want(c.t, 0)
}
