package xstream

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// follower is a run with --follow.
type follower struct {
	*load
	cmd   *exec.Cmd
	ended chan struct{}
}

func (l *load) follow() *follower {
	l.t.Helper()
	stderr, err := os.Create(l.Path("stderr"))
	l.Must(err)
	defer stderr.Close()
	f := &follower{load: l, cmd: l.Command("run", "--follow", "load.ini"), ended: make(chan struct{})}
	f.cmd.Stderr = stderr
	l.Must(f.cmd.Start())
	go func() {
		defer close(f.ended)
		_ = f.cmd.Wait() // the exit code tells
	}()
	l.t.Cleanup(func() { <-f.ended })
	return f
}

// until waits for something that the run must bring about.
func (f *follower) until(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.After(patience); !done(); {
		select {
		case <-f.ended:
			f.t.Fatalf("the run ended before %s:\n%s", what, f.Read("stderr"))
		case <-deadline:
			f.t.Fatalf("still waiting for %s:\n%s", what, f.Read("stderr"))
		case <-time.After(10 * time.Millisecond):
		}
	}
}

const patience = 2 * time.Minute

func (f *follower) says(fact string) {
	f.t.Helper()
	f.until(fact, func() bool { return strings.Contains(f.Read("stderr"), fact) })
}

// idles waits for a few more batches.
func (f *follower) idles() {
	f.t.Helper()
	enough := f.outbound.Batches() + 3
	f.until("a few batches", func() bool { return f.outbound.Batches() >= enough })
}

func (f *follower) holdsParts(rows string) {
	f.t.Helper()
	f.until(rows, func() bool { return f.rows("PART") == rows })
}

// signal sends one, and checks the exit code, which is -1 for a kill.
func (f *follower) signal(signal os.Signal, exit int) {
	f.t.Helper()
	_ = f.cmd.Process.Signal(signal) // if it has ended by itself, the exit code tells
	select {
	case <-f.ended:
	case <-time.After(patience):
		f.t.Fatalf("%s did not end the run:\n%s", signal, f.Read("stderr"))
	}
	if got := f.cmd.ProcessState.ExitCode(); got != exit {
		f.t.Fatalf("exit %d, want %d:\n%s", got, exit, f.Read("stderr"))
	}
	f.showLow()
}

func (f *follower) stop() {
	f.t.Helper()
	f.signal(syscall.SIGTERM, 0)
	f.wantNoLeak()
}

func (f *follower) kill() {
	f.t.Helper()
	f.signal(syscall.SIGKILL, -1)
}
