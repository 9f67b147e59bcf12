package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redoload/redoload/regress/redolog"
)

// attempt is one run of the program from an input to an empty target.
type attempt struct {
	*input
	binary string
	// out is a folder for all that the run writes.
	out string
	// stall is how long the target stops once it has begun, or 0.
	stall time.Duration

	stalled sync.Once
	passed  atomic.Int64
	// elapsed is the time of the run, and peak the most resident memory of any of its stages.
	elapsed time.Duration
	peak    atomic.Int64
}

// destination runs an attempt against a kind of target, and checks what that then holds.
type destination struct {
	name string
	run  func(context.Context, *attempt) error
}

func (b bench) try(ctx context.Context, in *input, to destination, stall time.Duration) (*attempt, error) {
	t := &attempt{input: in, binary: b.binary, out: filepath.Join(in.dir, "out"), stall: stall}
	if err := os.Mkdir(t.out, 0o700); err != nil {
		return nil, err
	}
	return t, errors.Join(to.run(ctx, t), os.RemoveAll(t.out))
}

// load runs the program on the logs, with these lines at the end of its control file.
func (t *attempt) load(ctx context.Context, stdout io.Writer, output ...string) (err error) {
	t.elapsed, err = t.stage(ctx, "load", redolog.ControlFile(t.workload, redolog.Benchmark(), output...), stdout)
	return err
}

func (t *attempt) stage(ctx context.Context, name, text string, stdout io.Writer) (time.Duration, error) {
	file := filepath.Join(t.dir, name+".ini")
	if err := os.WriteFile(file, []byte(text+"State~out/"+name+".state\n"), 0o600); err != nil {
		return 0, err
	}
	var complaint strings.Builder
	cmd, began := exec.CommandContext(ctx, t.binary, "run", "--quiet", file), time.Now()
	cmd.Stdout, cmd.Stderr = stdout, &complaint
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	peak := watchMemory(cmd.Process.Pid, 20*time.Millisecond)
	err := cmd.Wait()
	elapsed := time.Since(began)
	if t.peak.Store(max(t.peak.Load(), peak())); err != nil {
		return 0, fmt.Errorf("%w: %s", err, &complaint)
	}
	return elapsed, nil
}

// wait is the stall. All who call it during that time wait for its end.
func (t *attempt) wait() { t.stalled.Do(func() { time.Sleep(t.stall) }) }

// pace stalls when more has gone to the target than it takes to log in and to create tables.
func (t *attempt) pace(bytes int) {
	if t.passed.Add(int64(bytes)) > 256<<10 {
		t.wait()
	}
}

// loadBeside calls step again and again while it loads.
func (t *attempt) loadBeside(ctx context.Context, step func() error, output ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error)
	go func() { ended <- t.load(ctx, nil, output...) }()
	for {
		select {
		case err := <-ended:
			return err
		case <-time.After(20 * time.Millisecond):
		}
		if err := step(); err != nil {
			cancel()
			return errors.Join(err, <-ended)
		}
	}
}
