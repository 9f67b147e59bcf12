// Command oraclerig serves a generated workload from the Oracle stand-in, on loopback,
// until it is interrupted. It writes a control file that loads it into changes.jsonl:
//
//	go run ./regress/cmd/oraclerig --out /tmp/live --rate 100
//	go run ./cmd/redoload run --follow /tmp/live/load.ini
//
// The stand-in keeps everything in memory, so the workload has an end.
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
	"strings"
	"syscall"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "oraclerig:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout io.Writer) error {
	o := oraclerig.Options{Awkward: true}
	flags := flag.NewFlagSet("oraclerig", flag.ExitOnError)
	out := flags.String("out", "", "the `folder` for the control file (required)")
	rows := flags.Int("rows", 50_000, "committed row changes")
	rate := flags.Int("rate", 50, "events a second; 0 plays them all at once")
	flags.Uint64Var(&o.Seed, "seed", 1, "the same seed gives the same changes")
	flags.IntVar(&o.Version, "version", 19, "11, 12, 19 or 23")
	flags.StringVar(&o.PDB, "pdb", "", "make a CDB, with the tables in a PDB of this `name`")
	flags.IntVar(&o.Threads, "threads", 1, "redo threads")
	flags.IntVar(&o.Port, "port", 0, "the port on loopback; 0 takes a free one")
	flags.IntVar(&o.LogRows, "log-rows", 2000, "rows in a log")
	flags.BoolVar(&o.LateFlush, "late-flush", false, "keep a transaction's rows out of the log until it ends")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *out == "" || *rate < 0 || flags.NArg() > 0 {
		return errors.New("give --out FOLDER, no --rate below 0 and no other arguments; --help lists the flags")
	}
	workload, err := model.New(model.Minable(o.Seed, *rows))
	if err != nil {
		return err
	}
	server, err := oraclerig.Start(o)
	if err != nil {
		return err
	}
	defer server.Close()
	server.Create(workload.Tables...)
	path := filepath.Join(*out, "load.ini")
	if err := writeControlFile(path, server, workload); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "The stand-in listens on %s. Try: redoload run --follow %s\n", server.Address(), path)
	if play(ctx, server, workload, *rate) {
		fmt.Fprintf(stdout, "All %d changes are committed, through SCN %d. Interrupt to stop.\n", *rows, server.SCN())
	}
	<-ctx.Done()
	return nil
}

func writeControlFile(path string, server *oraclerig.Server, workload *model.Workload) error {
	lines := append([]string{"LoaderName~standin"}, server.ControlLines()...)
	lines = append(lines, "output~file~synch~changes.jsonl")
	for _, t := range workload.Tables {
		if !t.Unselected {
			lines = append(lines, "Table~"+t.FullName())
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

// play reports whether it reached the workload's end.
func play(ctx context.Context, server *oraclerig.Server, workload *model.Workload, rate int) bool {
	due := time.Now()
	for e := range workload.Events() {
		if rate > 0 {
			due = due.Add(time.Second / time.Duration(rate))
			time.Sleep(time.Until(due))
		}
		if ctx.Err() != nil {
			return false
		}
		server.Play(e)
	}
	return true
}
