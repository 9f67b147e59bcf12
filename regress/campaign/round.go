package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/diskrig"
	"github.com/redoload/redoload/regress/errand"
)

const (
	// checkpoint is the most transactions in one.
	checkpoint = 3
	// The loader's disk has its state folder and any local target.
	diskDir, stateDir = "disk", "disk/state"
	// loadFile is the loader's control file, and awayFile that of one with its name on another host.
	loadFile, awayFile, awayState = "load.ini", "away.ini", "away.state"
)

// round is one loader, which carries a workload through a list of faults. Its methods end it with Fatal, so only its own goroutine calls them.
type round struct {
	plan
	campaign *campaign
	t        *errand.Errand
	// dir has the control files, the source's files, and a journal of all that happens.
	dir     string
	journal *os.File
	// name is the loader's, and unique on the shared servers.
	name   string
	work   *workload
	disk   *diskrig.Disk
	source source
	target target
	links  [atTarget + 1]*link
	steps  steps
	// fed counts the shares that the source has had.
	fed int
	// finished is the SCN that the last whole run has claimed, and restarts counts the positions that were lost.
	finished uint64
	restarts int
	// over says that the last run has ended, and sound that the check has passed.
	over, sound bool
	// usual is the number of steps at each place in a run without a fault, and usualTime how long that takes.
	usual     counts
	usualTime time.Duration
}

// play runs a round, and returns the names of the faults that hit. After a failure its folder stays.
func (c *campaign) play(ctx context.Context, p plan) (hits []string, err error) {
	dir, err := os.MkdirTemp(c.scratch, fmt.Sprintf("redoload-round-%d-", p.number))
	if err != nil {
		return nil, err
	}
	defer func() {
		if err == nil || ctx.Err() != nil {
			err = errors.Join(err, os.RemoveAll(dir))
		} else {
			err = fmt.Errorf("%w\nits files and journal.txt are in %s", err, dir)
		}
	}()
	r := &round{plan: p, campaign: c, t: errand.New(ctx, dir, nil), dir: dir, name: fmt.Sprint("load", p.number)}
	defer r.t.End(&err)
	r.open()
	r.begin()
	for i, f := range p.faults {
		dice := rand.New(rand.NewPCG(p.seed, uint64(i)))
		// One that misses gets another try, while there are shares to spare.
		for hit := false; !hit && len(r.work.shares)-r.fed >= len(p.faults)-i; {
			r.feed()
			r.note("== %s", f.name)
			if hit = f.strike(r, dice); hit {
				hits = append(hits, f.name)
			}
		}
	}
	for r.fed < len(r.work.shares) {
		r.feed()
	}
	r.note("== the last run")
	r.finish(loadFile)
	r.over = true
	r.must(r.target.check())
	r.sound = true
	return hits, nil
}

func (r *round) open() {
	var err error
	r.journal, err = os.OpenFile(r.path("journal.txt"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	r.must(err)
	r.t.Cleanup(func() { _ = r.journal.Close() })
	r.work, err = newWorkload(r.plan, 3+len(r.faults)*5/4)
	r.must(err)
	r.campaign.servers.reserve(r)
	r.disk = diskrig.New(r.t, r.path(diskDir))
	r.t.Cleanup(func() {
		if !r.sound {
			_ = os.CopyFS(r.path("disk-at-the-end"), os.DirFS(r.path(diskDir))) // only for whoever looks into the failure
		}
	})
	r.disk.OnStep(r.steps.onDisk)
	r.source, r.target = r.from.open(r), r.to.open(r)
	lines := slices.Concat(r.source.lines(), r.target.lines(), selection(), r.work.mapLines(),
		[]string{"LoaderName~" + r.name, fmt.Sprintf("Checkpoint~%d", checkpoint), "Memory~1MiB", "Output_Failure~10ms~12"})
	if r.hasLanes() {
		lines = append(lines, "Parallel~3")
	}
	r.write(loadFile, append(lines, "State~"+stateDir)...)
	r.write(awayFile, append(lines, "State~"+awayState)...)
}

// begin kills the very first run, and then learns what a run without a fault takes. None of that is counted.
func (r *round) begin() {
	if !r.from.live || r.loads() {
		r.feed()
	}
	r.note("== the first run")
	first, _ := r.runUntil(atTarget|atDisk, 1+int(r.seed%60), func(p *process) { p.kill() })
	first.want(killed, done, later)
	r.finish(loadFile)
	r.feed()
	r.usualTime = r.finish(loadFile).took
	r.usual = r.steps.taken()
}

func (r *round) feed() {
	r.note("-- share %d, through SCN %d", r.fed, r.work.reach(r.fed))
	r.source.feed(r.fed)
	r.fed++
}

// finish runs a loader to its end, and again if it asks for that.
func (r *round) finish(file string) *process {
	p := r.settle(file)
	if p.want(done); file == loadFile {
		r.finished = r.claimed()
	}
	return p
}

func (r *round) settle(file string) *process {
	for tries := 1; ; tries++ {
		r.steps.reset()
		if p := r.start("run", file); p.wait() != later || tries == 5 {
			return p
		}
	}
}

func (r *round) path(name string) string { return filepath.Join(r.dir, name) }

func (r *round) write(name string, lines ...string) {
	r.must(os.WriteFile(r.path(name), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

func (r *round) note(format string, args ...any) {
	fmt.Fprintln(r.journal, time.Now().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

func (r *round) must(err error) {
	if err != nil {
		r.t.Fatal(err)
	}
}
