package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// idle measures runs that find nothing new, as most runs from cron do.
func (b bench) idle(ctx context.Context, out io.Writer) error {
	fmt.Fprintln(out, "logs in the folder\ta run with nothing to do\tredoload --help\tpeak memory")
	for _, rows := range []int{100, min(b.rows, 65_000)} {
		if err := b.idleAfter(ctx, rows, out); err != nil {
			return err
		}
	}
	return nil
}

func (b bench) idleAfter(ctx context.Context, rows int, out io.Writer) (err error) {
	dir, err := os.MkdirTemp(b.parent, "redoload-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	workload, err := model.New(model.Benchmark(1, rows))
	if err != nil {
		return err
	}
	options := redolog.Benchmark()
	options.LogSize, options.GroupSize = 32<<10, 4<<10
	load, err := redolog.Generate(dir, workload, options)
	if err != nil {
		return err
	}
	old := time.Now().Add(-time.Hour) // a log that may still be written is looked at twice
	for _, log := range load.Logs {
		err = errors.Join(err, os.Chtimes(log.Path, old, old))
	}
	run := []string{b.binary, "run", "--quiet", load.ControlFile}
	if _, _, first := measure(ctx, run); errors.Join(err, first) != nil {
		return errors.Join(err, first)
	}
	var times [2][]time.Duration
	var peak int64
	for range b.runs {
		for i, words := range [][]string{run, {b.binary, "--help"}} {
			elapsed, _, err := measure(ctx, words)
			if err != nil {
				return err
			}
			times[i] = append(times[i], elapsed)
		}
		// So close a watch costs time, and has a run of its own.
		_, memory, err := measureEvery(ctx, 100*time.Microsecond, run)
		if err != nil {
			return err
		}
		peak = max(peak, memory)
	}
	fmt.Fprintf(out, "%d\t%d ms\t%d ms\t%d MiB\n", len(load.Logs), median(times[0]).Milliseconds(), median(times[1]).Milliseconds(), peak>>20)
	_, err = check(dir, workload, expect.Of)
	return err
}
