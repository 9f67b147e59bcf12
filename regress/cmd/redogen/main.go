// Command redogen writes a generated workload as archived redo logs, with a
// dictionary and a control file that loads them into changes.jsonl:
//
//	go run ./regress/cmd/redogen --rows 1000000 --out /tmp/load
//	go run ./cmd/redoload run /tmp/load/load.ini
//
// Tests get the same from redolog.Generate.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "redogen:", err)
		os.Exit(1)
	}
}

func run(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("redogen", flag.ExitOnError)
	out := flags.String("out", "", "the `folder` to write (required)")
	rows := flags.Int("rows", 100_000, "committed row changes")
	seed := flags.Uint64("seed", 1, "the same seed gives the same bytes")
	preset := flags.String("preset", "benchmark", "benchmark, awkward, or mixed for every form of row change; it sets whatever the flags leave open")
	columns := flags.Int("columns", 0, "columns in each table")
	tables := flags.Int("tables", 0, "selected tables with a key")
	size := flags.Int("rows-per-transaction", 0, "row changes in a transaction")
	open := flags.Int("open", 0, "transactions open at once")
	var logSize uint64
	flags.Func("log-size", "the `size` of a log, such as 16MiB", func(text string) (err error) {
		logSize, err = humanize.ParseBytes(text)
		return err
	})
	var version redolog.Version
	flags.Func("version", "the `version` of the logs: 11.2, 12.1, 19 or 23", func(text string) (err error) {
		version, err = redolog.ParseVersion(text)
		return err
	})
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *out == "" || flags.NArg() > 0 {
		return errors.New("name the folder to write with --out DIR; --help lists the other flags")
	}

	work, logs := model.Benchmark(*seed, *rows), redolog.Benchmark()
	if *preset == "awkward" {
		work, logs = model.Awkward(*seed, *rows), redolog.Awkward(*seed)
	} else if *preset == "mixed" {
		work, logs = model.Mixed(*seed, *rows), redolog.Awkward(*seed)
		logs.Mixed = true
	} else if *preset != "benchmark" {
		return fmt.Errorf("the preset is benchmark, awkward or mixed, not %q", *preset)
	}
	work.Columns = cmp.Or(*columns, work.Columns)
	work.Tables = cmp.Or(*tables, work.Tables)
	work.RowsPerTransaction = cmp.Or(*size, work.RowsPerTransaction)
	work.Open = cmp.Or(*open, work.Open)
	logs.LogSize = cmp.Or(int64(logSize), logs.LogSize)
	logs.Version = cmp.Or(version, logs.Version)
	if logs.Version == redolog.V11 {
		logs.Container = 0
	}

	workload, err := model.New(work)
	if err != nil {
		return err
	}
	load, err := redolog.Generate(*out, workload, logs)
	if err != nil {
		return err
	}
	var bytes int64
	for _, log := range load.Logs {
		bytes += log.Size
	}
	_, err = fmt.Fprintf(stdout, "%d changes in %d logs, %s; load them with: redoload run %s\n",
		*rows, len(load.Logs), humanize.IBytes(uint64(bytes)), load.ControlFile)
	return err
}
