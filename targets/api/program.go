package api

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// exitTryLater is the exit code by which a program asks for another try.
const exitTryLater = 75

// program writes each checkpoint to a child's standard input, followed by the
// line "checkpoint KEY". The child answers "ok KEY", "retry KEY why" or "error KEY why".
type program struct {
	command []string
	name    string
	dir     string
	loader  string
	timeout time.Duration
	stderr  io.Writer

	// child is nil until there is something to write.
	child *child
}

type child struct {
	*exec.Cmd
	in *os.File
	// answers is closed when the child's output ends, and ended when the child has.
	answers chan answer
	ended   chan struct{}
}

type answer struct{ word, key, reason string }

// programName leaves out the arguments, which may hold a secret, and the folder, which may move.
func programName(settings grammar.API) string { return filepath.Base(settings.Program[0]) }

func newProgram(plan *grammar.Plan, stderr io.Writer) *program {
	settings := plan.Output.API
	return &program{
		command: settings.Program, name: programName(settings), dir: plan.Dir, loader: plan.Name, timeout: settings.Timeout, stderr: stderr,
	}
}

func (p *program) probe(context.Context) error {
	_, err := exec.LookPath(p.command[0])
	return p.cannotStart(err)
}

func (p *program) cannotStart(err error) error {
	if err == nil {
		return nil
	}
	return change.Stopf("start the program %s: %w", p.name, err).
		WithCure("name an executable file after exec:, by its path or on the PATH; a script needs a #! line")
}

func (p *program) start() error {
	c := &child{Cmd: exec.Command(p.command[0], p.command[1:]...), answers: make(chan answer, 1), ended: make(chan struct{})}
	theirs, in, err := os.Pipe() // unlike StdinPipe, it takes a deadline
	if err != nil {
		return p.cannotStart(err)
	}
	defer theirs.Close()
	out, printed := io.Pipe()
	c.in, c.Stdin, c.Stdout, c.Stderr = in, theirs, printed, os.Stderr
	c.Dir, c.WaitDelay = p.dir, time.Second
	c.Env = append(c.Environ(), "REDOLOAD_LOADER="+p.loader)
	// In a group of its own, the child outlives a Ctrl-C and can finish the checkpoint.
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := c.Start(); err != nil {
		return errors.Join(p.cannotStart(err), in.Close())
	}
	go c.listen(out, p.stderr)
	go func() {
		_ = c.Wait() // ProcessState tells
		_ = printed.Close()
		close(c.ended)
	}()
	p.child = c
	return nil
}

// listen never waits for the loader, so that a child that prints much cannot block.
func (c *child) listen(out io.Reader, others io.Writer) {
	defer close(c.answers)
	lines := bufio.NewReaderSize(out, 64<<10)
	for atStart := true; ; {
		line, err := lines.ReadSlice('\n')
		if a, ok := parseAnswer(line); ok && atStart {
			select {
			case c.answers <- a:
			default: // the one before it is still unread, so one of them has a wrong key
			}
		} else {
			_, _ = others.Write(line) // there is nowhere else to say that it failed
		}
		if atStart = err == nil; err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

func parseAnswer(line []byte) (a answer, ok bool) {
	a.word, a.key, _ = strings.Cut(string(bytes.TrimSpace(line)), " ")
	a.key, a.reason, _ = strings.Cut(a.key, " ")
	const keyLength = 32
	return a, len(a.key) == keyLength && (a.word == "ok" || a.word == "retry" || a.word == "error")
}

// Write waits for as long as the child keeps reading.
func (p *program) Write(data []byte) (written int, err error) {
	if p.child == nil {
		if err := p.start(); err != nil {
			return 0, err
		}
	}
	for written < len(data) {
		if err := p.child.in.SetWriteDeadline(time.Now().Add(p.timeout)); err != nil {
			return written, err
		}
		n, err := p.child.in.Write(data[written:])
		switch written += n; {
		case errors.Is(err, os.ErrDeadlineExceeded) && n == 0:
			return written, p.silent("has read nothing")
		case err != nil && !errors.Is(err, os.ErrDeadlineExceeded):
			return written, p.gone("it had read the checkpoint")
		}
	}
	return written, nil
}

func (p *program) finish(ctx context.Context, b *batch) error {
	if _, err := fmt.Fprintf(p, "checkpoint %s\n", b.key()); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(p.timeout):
		return p.silent("has not answered for " + b.String())
	case a, open := <-p.child.answers:
		switch {
		case !open:
			return p.gone("it had answered for " + b.String())
		case a.key != b.key():
			return change.Stopf(`the program %s answered for %s, but the line was "checkpoint %s"`, p.name, a.key, b.key()).WithCure(protocolCure)
		case a.word == "retry":
			return change.Errorf(change.Passing, "the program %s cannot take %s now: %.300q", p.name, b, a.reason)
		case a.word == "error":
			return change.Stopf("the program %s refuses %s: %.300q", p.name, b, a.reason).WithCure("make it take them, and run again")
		}
		return nil
	}
}

const protocolCure = `make it answer each line "checkpoint KEY" with one line "ok KEY", flush its output, and read on until its input ends`

// silent kills the child: to wait for its end would take as long again.
func (p *program) silent(what string) error {
	p.child.kill()
	return change.Errorf(change.Passing, "the program %s %s within %s", p.name, what, p.timeout).
		WithCure("%s; or give it more time with api~timeout~WAIT", protocolCure)
}

func (p *program) gone(before string) error {
	end := p.stop()
	err := change.Stopf("the program %s ended (%s) before %s", p.name, end, before).WithCure("see what it has printed; %s", protocolCure)
	if end.ExitCode() == exitTryLater {
		err.Kind, err.Cure = change.Passing, ""
	}
	return err
}

func (c *child) kill() { _ = syscall.Kill(-c.Process.Pid, syscall.SIGKILL) } // it may have ended by now

// stop ends the child's input, and kills it if it does not end in time.
func (p *program) stop() *os.ProcessState {
	c := p.child
	p.child = nil
	_ = c.in.Close() // nothing is buffered
	select {
	case <-c.ended:
	case <-time.After(p.timeout):
		c.kill()
		<-c.ended
	}
	for range c.answers { // waits for the last of its output
	}
	return c.ProcessState
}

func (p *program) drop() error {
	if p.child == nil {
		return nil
	}
	if end := p.stop(); !end.Success() {
		return change.Stopf("the program %s ended badly (%s), after it had answered for all its messages", p.name, end).
			WithCure("see what it has printed; it must exit with 0 when its input ends. Those messages are not sent again")
	}
	return nil
}
