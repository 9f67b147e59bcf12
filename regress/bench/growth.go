package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/model"
)

// sized is the mixed workload over so many tables, in about so many logs.
func sized(rows, tables, logs int) shape {
	const redoPerChange = 520
	s := shape{Options: model.Benchmark(1, rows), logSize: max(int64(rows*redoPerChange/max(logs, 1)), 16<<10)}
	s.Tables = max(tables, 1)
	return s
}

// growth compares the time per change of two workloads. The start is what 100 changes to as many tables take.
func (b bench) growth(ctx context.Context, out io.Writer) error {
	many := min(b.rows/100, 10_000)
	fmt.Fprintln(out, "ten times the\tchanges\ttables\tlogs\tstart\tper change after it\tgrowth\twith the start\tpeak memory")
	for _, each := range []struct {
		name string
		pair [2]shape
	}{
		{"rows", [2]shape{sized(b.rows/5, 1, 10), sized(2*b.rows, 1, 10)}},
		{"tables", [2]shape{sized(b.rows, many/10, 10), sized(b.rows, many, 10)}},
		{"logs", [2]shape{sized(b.rows, 1, many/10), sized(b.rows, 1, many)}},
		{"three together", [2]shape{sized(b.rows/5, many/10, many/10), sized(2*b.rows, many, many)}},
	} {
		if !strings.Contains(each.name, b.only) {
			continue
		}
		if err := b.grow(ctx, each.name, each.pair, out); err != nil {
			return fmt.Errorf("%s: %w", each.name, err)
		}
	}
	return nil
}

func (b bench) grow(ctx context.Context, name string, pair [2]shape, out io.Writer) (err error) {
	var inputs [4]*input
	for i, s := range []shape{pair[0], pair[1], sized(100, pair[0].Tables, 1), sized(100, pair[1].Tables, 1)} {
		inputs[i], err = newInput(b.parent, s)
		defer func() { err = errors.Join(err, inputs[i].remove()) }()
		if err != nil {
			return err
		}
	}
	var times [4][]time.Duration
	var peaks [4]int64
	for range b.runs {
		for i, in := range inputs {
			t, err := b.try(ctx, in, destination{run: toFile}, 0)
			if err != nil {
				return err
			}
			times[i], peaks[i] = append(times[i], t.elapsed), max(peaks[i], t.peak.Load())
		}
	}
	var start, after, whole [2]float64
	for i, s := range pair {
		all, rows := median(times[i]).Seconds(), float64(s.Rows)
		start[i] = median(times[i+2]).Seconds()
		after[i], whole[i] = (all-start[i])/rows, all/rows
	}
	fmt.Fprintf(out, "%s\t%d → %d\t%d → %d\t%d → %d\t", name, pair[0].Rows, pair[1].Rows, pair[0].Tables, pair[1].Tables, inputs[0].logs, inputs[1].logs)
	fmt.Fprintf(out, "%.2f → %.2f s\t%.2f → %.2f µs\t%+.0f%%\t%+.0f%%\t%d → %d MiB\n", start[0], start[1], 1e6*after[0], 1e6*after[1],
		100*(after[1]/after[0]-1), 100*(whole[1]/whole[0]-1), peaks[0]>>20, peaks[1]>>20)
	return nil
}
