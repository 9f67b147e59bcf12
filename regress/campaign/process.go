package main

import (
	"bytes"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// How a process ends.
const (
	killed  = -1
	done    = 0
	stopped = 1
	later   = 75
)

// hangLimit only ends a run that hangs. It leaves room for a very busy machine.
const hangLimit = 5 * time.Minute

// process is a run of the program.
type process struct {
	r   *round
	cmd *exec.Cmd
	// The rest is set when ended is closed.
	ended  chan struct{}
	exit   int
	took   time.Duration
	output bytes.Buffer
}

func (r *round) start(args ...string) *process {
	p := &process{r: r, cmd: exec.CommandContext(r.t.Context(), r.campaign.program, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stderr = r.dir, io.MultiWriter(&p.output, r.journal)
	began := time.Now()
	r.must(p.cmd.Start())
	r.note("process %d: %s", p.cmd.Process.Pid, strings.Join(args, " "))
	r.t.Cleanup(func() {
		p.kill()
		<-p.ended
	})
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // the exit code tells
		p.exit, p.took = p.cmd.ProcessState.ExitCode(), time.Since(began)
		r.note("process %d: %s", p.cmd.Process.Pid, p.cmd.ProcessState)
	}()
	return p
}

func (p *process) signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) } // it may have ended
func (p *process) kill()                        { p.signal(syscall.SIGKILL) }
func (p *process) freeze()                      { p.signal(syscall.SIGSTOP) }
func (p *process) wake()                        { p.signal(syscall.SIGCONT) }

// endsWithin waits for its end, or for an event that may be nil, and reports whether it has ended.
func (p *process) endsWithin(limit time.Duration, event <-chan struct{}) bool {
	select {
	case <-p.ended:
		return true
	case <-event:
	case <-time.After(limit):
	}
	return false
}

func (p *process) wait() (exit int) {
	if limit := hangLimit + p.r.campaign.silence; !p.endsWithin(limit, nil) {
		p.signal(syscall.SIGQUIT) // for its stacks in the journal
		p.endsWithin(10*time.Second, nil)
		p.r.t.Fatalf("process %d still runs after %s", p.cmd.Process.Pid, limit)
	}
	return p.exit
}

// want waits, and fails the round unless it has ended in one of these ways. A crash is not a kill.
func (p *process) want(exits ...int) {
	p.wait()
	status, _ := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	if !slices.Contains(exits, p.exit) || p.exit == killed && status.Signal() != syscall.SIGKILL {
		p.r.t.Fatalf("%s ended with %s, and not one of %v:\n%.3000s", p.cmd.Args[1:], p.cmd.ProcessState, exits, &p.output)
	}
}

func (p *process) said(words string) bool { return strings.Contains(p.output.String(), words) }
