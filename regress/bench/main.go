// Command bench measures the built program on generated redo, each figure beside
// a yardstick from the same run, and checks its output against the model:
//
//	go run ./regress/bench
//
// With --idle it measures a run that has nothing to do.
// With --maps it measures what a filter and two computed columns cost. With --sql it measures the SQL target, on real servers that it starts.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"text/tabwriter"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
)

func main() {
	rows := flag.Int("rows", 0, "row changes in the mixed workload (default 2000000, or 300000 with --sql)")
	runs := flag.Int("runs", 5, "runs of each command; the median counts")
	dir := flag.String("dir", memoryFolder(), "where logs and output go; a memory file system keeps the disk out of it")
	toSQL := flag.Bool("sql", false, "measure the SQL target on MariaDB and PostgreSQL")
	maps := flag.Bool("maps", false, "measure what a filter and two computed columns cost")
	idle := flag.Bool("idle", false, "measure a run that has nothing to do")
	checkpoint := flag.Int("checkpoint", 100_000, "with --sql, rows in a transaction; the default is that of a control file")
	only := flag.String("only", "", "with --sql, a server or a workload, such as mariadb, load or postgresql/mixed")
	profile := flag.String("cpuprofile", "", "with --sql, a file for a profile of this process")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	switch {
	case *rows != 0 && *rows < 10 || *runs < 1 || *checkpoint < 1:
		err = errors.New("it takes at least 10 rows, one run, and one row in a transaction")
	case *toSQL:
		err = runSQL(ctx, sqlBench{rows: cmp.Or(*rows, 300_000), checkpoint: *checkpoint, runs: *runs, only: *only}, *profile)
	default:
		err = run(ctx, *dir, cmp.Or(*rows, 2_000_000), *runs, *maps, *idle)
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runSQL(ctx context.Context, b sqlBench, profile string) error {
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	return errors.Join(b.run(ctx, out), out.Flush())
}

func memoryFolder() string {
	if info, err := os.Stat("/dev/shm"); err == nil && info.IsDir() {
		return "/dev/shm"
	}
	return os.TempDir()
}

func run(ctx context.Context, parent string, rows, runs int, maps, idle bool) (err error) {
	// A memory file system may forbid running programs.
	binaries, err := os.MkdirTemp("", "redoload-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(binaries)) }()
	b := bench{binary: filepath.Join(binaries, "redoload"), parent: parent, runs: runs}
	if err := program.Build(ctx, b.binary); err != nil {
		return err
	}

	mixed, wide, single := model.Benchmark(1, rows), model.Benchmark(1, rows/10), model.Benchmark(1, rows/2)
	wide.Columns, single.RowsPerTransaction = 100, 1
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "redo to a JSON file in %s, on %d cores, median of %d runs\n\n", parent, runtime.NumCPU(), runs)
	if idle {
		return errors.Join(b.idle(ctx, out), out.Flush())
	}
	if maps {
		return errors.Join(b.maps(ctx, rows, out), out.Flush())
	}
	fmt.Fprintln(out, "workload\tchanges\tredo\tJSON\tchanges/s\tof cksum+dd\ttimes one core\tpeak memory")
	for _, each := range []struct {
		name string
		work model.Options
	}{{"mixed", mixed}, {"100 columns", wide}, {"one-row transactions", single}} {
		r, err := b.redoToJSON(ctx, each.work)
		if err != nil {
			return fmt.Errorf("%s: %w", each.name, err)
		}
		changes := float64(each.work.Rows)
		fmt.Fprintf(out, "%s\t%d\t%.0f B\t%.0f B\t%.0f\t%.0f%%\t%.2f\t%d MiB\n", each.name, each.work.Rows,
			float64(r.redoBytes)/changes, float64(r.jsonBytes)/changes, changes/r.load.Seconds(),
			100*r.yardstick.Seconds()/r.load.Seconds(), r.oneCore.Seconds()/r.load.Seconds(), r.peakMemory>>20)
	}
	return out.Flush()
}
