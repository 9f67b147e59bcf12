package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/targets/format"
)

// dryFlags ask for a dry run.
type dryFlags struct {
	on   bool
	rows int
}

func (f *dryFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.on, "dry-run", false, "print the first mapped rows as JSON, and write nothing")
	cmd.Flags().IntVar(&f.rows, "rows", 10, "with --dry-run, print `N` rows")
}

func (f dryFlags) check(cmd *cobra.Command, follow, asJSON bool) error {
	refuse := func(cause, cure string) error {
		return change.Errorf(change.Misconfigured, "%s", cause).WithCure("%s", cure)
	}
	switch {
	case !f.on && cmd.Flags().Changed("rows"):
		return refuse("--rows is for a dry run; a real one loads all that the source holds", "add --dry-run, or leave --rows out")
	case f.rows < 1:
		return refuse("--rows needs a number above 0", `to see no rows, run "redoload check FILE --connect"`)
	case f.on && follow:
		return refuse("--dry-run ends after the first rows, so it cannot --follow", "leave one of them out")
	case f.on && asJSON:
		return refuse("--dry-run has no report for --json, and its rows are JSON already", "leave --json out")
	}
	return nil
}

func (a *app) dryRun(ctx context.Context, path string, rows int, quiet bool) error {
	s, err := a.withTarget(path)
	if err != nil {
		return err
	}
	if quiet {
		slog.SetDefault(slog.New(monitor.NewConsole(a.stderr, slog.LevelWarn, false)))
	}
	// The source gets a plan of its own, with a state folder that is made only if it is needed.
	plan, aside := s.Plan, *s.Plan
	aside.State = filepath.Join(os.TempDir(), "redoload-dry-run-"+rand.Text())
	defer os.RemoveAll(aside.State)
	requests, err := state.Requests(plan.State)
	for _, request := range requests {
		if err == nil {
			_, err = state.Ask(aside.State, request.Table, request.Map)
		}
	}
	if s.Plan = &aside; err == nil {
		err = s.addSource()
	}
	if s.Plan = plan; err != nil {
		return err
	}
	plan.OutputFailure.Tries = 1
	// A reader such as head may go early. That must not end the program before its warnings, and before the folder is removed.
	closed := make(chan os.Signal, 1)
	signal.Notify(closed, syscall.SIGPIPE)
	defer signal.Stop(closed)
	preview, err := s.DryRun(ctx, rows, func(rows change.Rows) error { return format.Preview(a.stdout, rows) })
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) || errors.Is(err, syscall.EPIPE) {
		err = nil
	}
	if preview.Unreached != nil {
		slog.Warn("the target cannot be reached, so a real run would not get this far: " + a.message(preview.Unreached))
	}
	for _, obstacle := range preview.Obstacles {
		slog.Warn("a real run would stop: " + a.message(obstacle))
	}
	if quiet || !preview.Opened {
		return err
	}
	return errors.Join(err, s.describePreview(preview).print(a.stderr))
}

func (s *setup) describePreview(preview loader.Preview) *sheet {
	out, total := new(sheet), 0
	for i, n := range preview.Shown {
		if line := preview.Lines[i]; n > 0 {
			if total += n; line.Map != "" {
				line.Table += " (" + line.Map + ")"
			}
			out.line(line.Table, monitor.Count(n, "row"), "would go to "+line.Destination)
		}
	}
	from := "as Start says, " + describeStart(s.Plan.Start)
	if preview.Resumed {
		from = fmt.Sprintf("at the position, after SCN %d", preview.SCN)
	}
	found := monitor.Count(total, "row") + " shown"
	if preview.Ended && total == 0 {
		found = "there are no rows to show"
	}
	out.line(fmt.Sprintf("The dry run began %s; %s.", from, found))
	untouched := "The position has not moved."
	if target, _ := s.describeTarget(); !writesStdout(s.Plan) {
		untouched += " Nothing was written to " + target + "."
	}
	out.line(untouched)
	return out
}
