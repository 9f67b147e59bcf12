// Command bench measures the built program on generated input, each figure beside
// a yardstick from the same run, and checks its output against the model:
//
//	go run ./regress/bench
//
// A flag for each section picks some of them; see --help.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"text/tabwriter"

	"github.com/redoload/redoload/regress/program"
)

// bench is what every section gets.
type bench struct {
	// binary is the built program, and parent the folder for inputs and outputs.
	binary, parent string
	// rows is the size of the mixed workload. A slower path takes a share of it.
	rows, runs int
	// only names the lines to measure, in a section that has many.
	only string
	// checkpoint is the rows in an SQL transaction.
	checkpoint int
}

// section is one table of figures. Its run writes cells that end in tabs.
type section struct {
	name, title string
	run         func(b bench, ctx context.Context, out io.Writer) error
}

func sections() []section {
	return []section{
		{"redo", "redo to a JSON file", bench.redo},
		{"unselected", "redo with no table selected", bench.unselected},
		{"queue", "redo to a queue, and a queue to a JSON file", bench.queue},
		{"maps", "what a filter and two computed columns cost", bench.maps},
		{"idle", "a run that has nothing to do", bench.idle},
		{"kafka", "redo to Kafka: the rate, and the delay with --follow", bench.kafka},
		{"parse", "SQL_REDO parsing, beside Debezium's", bench.parse},
		{"logminer", "LogMiner to a JSON file, beside go-ora alone", bench.logMiner},
		{"sql", "rows from memory to MariaDB and PostgreSQL", bench.sql},
		{"memory", "peak memory under three burdens, to each target", bench.memory},
		{"growth", "the time per change at ten times the size", bench.growth},
	}
}

func main() {
	if url := os.Getenv(fetchVariable); url != "" {
		exitOn(fetch(context.Background(), url, os.Args[1]))
		return
	}
	var b bench
	flag.IntVar(&b.rows, "rows", 1_000_000, "row changes in the mixed workload")
	flag.IntVar(&b.runs, "runs", 5, "runs of each command; the median counts")
	flag.StringVar(&b.parent, "dir", memoryFolder(), "where logs and output go; a memory file system keeps the disk out of it")
	flag.IntVar(&b.checkpoint, "checkpoint", 100_000, "with --sql, rows in a transaction; the default is that of a control file")
	flag.StringVar(&b.only, "only", "", "a part of the names of a section's lines, such as mariadb or postgresql/mixed")
	profile := flag.String("cpuprofile", "", "a file for a profile of this process, in which --sql runs its target")
	wanted := map[string]*bool{}
	for _, s := range sections() {
		wanted[s.name] = flag.Bool(s.name, false, "measure "+s.title)
	}
	flag.Parse()
	picked := slices.DeleteFunc(sections(), func(s section) bool { return !*wanted[s.name] })
	if len(picked) == 0 {
		picked = sections()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.runAll(ctx, picked, *profile)
	stop()
	exitOn(err)
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func memoryFolder() string {
	if info, err := os.Stat("/dev/shm"); err == nil && info.IsDir() {
		return "/dev/shm"
	}
	return os.TempDir()
}

func (b bench) runAll(ctx context.Context, picked []section, profile string) (err error) {
	if b.rows < 100 || b.runs < 1 || b.checkpoint < 1 {
		return errors.New("it takes at least 100 rows, one run, and one row in a transaction")
	}
	// A memory file system may forbid running programs.
	binaries, err := os.MkdirTemp("", "redoload-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(binaries)) }()
	b.binary = filepath.Join(binaries, "redoload")
	if err := program.Build(ctx, b.binary); err != nil {
		return err
	}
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
	fmt.Printf("In %s, on %d cores, the median of %d runs.\n", b.parent, runtime.NumCPU(), b.runs)
	for _, s := range picked {
		fmt.Printf("\n== %s\n", s.title)
		out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		if err := errors.Join(s.run(b, ctx, out), out.Flush()); err != nil {
			return fmt.Errorf("--%s: %w", s.name, err)
		}
	}
	return nil
}
