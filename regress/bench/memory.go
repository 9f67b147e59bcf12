package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/errand"
	"github.com/redoload/redoload/regress/model"
)

// burden is a workload that must not make the program's memory grow.
type burden struct {
	name string
	shape
	stall time.Duration
}

// memory measures the peak for each burden and each target.
func (b bench) memory(ctx context.Context, out io.Writer) (err error) {
	rig := errand.New(ctx, "", out)
	defer rig.End(&err)
	large, open := model.Benchmark(1, 10*b.rows), model.Benchmark(1, b.rows+b.rows/10)
	// Narrow rows cost less time, and a buffer that counts bytes holds more of them.
	large.Open, large.Columns = 1, 4
	// Some commit before the last have begun.
	open.Open = open.Rows / open.RowsPerTransaction
	targets := destinations(rig)
	if b.rows < 100_000 {
		// The servers would take longer to start than all the rest.
		targets = slices.DeleteFunc(targets, func(d destination) bool { return d.name == "Kafka" || d.name == "MariaDB" })
	}
	fmt.Fprintln(out, "workload\tchanges\topen at once\tstall\ttarget\tpeak memory")
	for _, each := range []burden{
		{name: "large", shape: shape{Options: large, whole: true}},
		{name: "open", shape: shape{Options: open}},
		{name: "stalled", shape: shape{Options: model.Benchmark(1, b.rows)}, stall: min(time.Duration(b.rows)*10*time.Microsecond, 10*time.Second)},
	} {
		picked := slices.DeleteFunc(slices.Clone(targets), func(d destination) bool {
			return !strings.Contains(strings.ToLower(d.name)+"/"+each.name, b.only)
		})
		if len(picked) == 0 {
			continue
		}
		if err := b.bear(ctx, each, picked, out); err != nil {
			return err
		}
	}
	return nil
}

func (b bench) bear(ctx context.Context, load burden, targets []destination, out io.Writer) (err error) {
	// Nothing is timed, and logs, spill and output would fill a memory file system.
	in, err := newInput(os.TempDir(), load.shape)
	defer func() { err = errors.Join(err, in.remove()) }()
	if err != nil {
		return err
	}
	for _, to := range targets {
		t, err := b.try(ctx, in, to, load.stall)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", load.name, to.name, err)
		}
		fmt.Fprintf(out, "%s\t%d\t%d\t%v\t%s\t%d MiB\n", load.name, load.Rows, in.open, load.stall, to.name, t.peak.Load()>>20)
	}
	return nil
}
