package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// runFlags say how a run reports.
type runFlags struct{ quiet, asJSON bool }

func (f *runFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "print only warnings and errors")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print the report as one JSON object on standard output")
}

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	var dry dryFlags
	var bounds boundFlags
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Load what the source holds now, print a report, and exit",
		Long: "Load what the source holds now, print a report, and exit. The next run goes on\n" +
			"from the position. SIGINT and SIGTERM end a run at a checkpoint.",
		Example: "  redoload run controlfiles/demo.ini\n  redoload run --dry-run orders.ini\n  redoload run --quiet orders.ini      # from cron",
		Args:    oneFile,
	}
	flags.addTo(cmd)
	dry.addTo(cmd)
	bounds.addTo(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(bounds.check(cmd), dry.check(cmd, bounds.follow, flags.asJSON)); err != nil {
			return err
		} else if dry.on {
			return a.dryRun(cmd.Context(), args[0], dry.rows, flags.quiet)
		}
		a.loaded = func(plan *grammar.Plan) error { return a.openLog(plan, flags.quiet) }
		s, err := a.withBoth(args[0])
		if err != nil {
			return err
		}
		if s.Follow, s.Until = bounds.follow, bounds.until; s.Follow {
			if s.Plan.Input.Redo.Follow = true; s.Plan.Input.Kind == grammar.InputSavedRows {
				return change.Errorf(change.Misconfigured, "--follow needs a live database, redo logs, a queue or a topic, and the source in %s is %s",
					s.Plan.File, s.Plan.Input.Kind).WithCure("leave it out, and run again when the file has grown")
			}
			s.Plan.InputFailure, s.Plan.OutputFailure = s.Plan.InputFailure.Endless(), s.Plan.OutputFailure.Endless()
		}
		if err := a.takeLane(s); err != nil {
			return err
		}
		s.readTopic(bounds.until)
		s.readQueue(bounds.until)
		ctx := cmd.Context()
		if bounds.length > 0 {
			var release func()
			ctx, release = loader.For(ctx, bounds.length)
			defer release()
		}
		return a.run(ctx, s, flags)
	}
	return cmd
}

func needsDatabase(plan *grammar.Plan, what string) error {
	if plan.Input.Live() {
		return nil
	}
	err := change.Errorf(change.Misconfigured, "%s needs a live database, and the source in %s is %s", what, plan.File, plan.Input.Kind)
	if plan.Input.Kind == grammar.InputRedo {
		return err.WithCure("put oracle~connect, oracle~user and oracle~password in place of the Dictionary")
	} else if plan.Input.Kind.Staged() {
		return err.WithCure("give this command the control file of the loader that reads the database")
	}
	return err.WithCure("put oracle~connect, oracle~user and oracle~password in place of the input line")
}

func (f runFlags) check(plan *grammar.Plan) error {
	if f.asJSON && writesStdout(plan) {
		return change.Errorf(change.Misconfigured, "--json would mix the report into the messages on standard output").
			WithCure("leave it out, or write the messages to a file")
	}
	return nil
}

func (a *app) run(ctx context.Context, s *setup, flags runFlags) error {
	if err := flags.check(s.Plan); err != nil {
		return err
	}
	if err := a.openLog(s.Plan, flags.quiet); err != nil {
		return err
	}
	showBar := !flags.quiet && !a.log.replacesConsole() && isTerminal(a.stderr) && (!writesStdout(s.Plan) || !isTerminal(a.stdout))
	console := monitor.NewConsole(a.stderr, a.log.level, showBar)
	ctx, end := a.supervised(ctx, console)

	defer steerCollector(s.Plan)()
	if s.outbound != nil {
		s.outbound.Serve(s.Follow)
	}
	report, err := s.Run(s.observe(ctx), console)
	console.Stop()
	if err != nil {
		report.Error = a.message(err)
	}
	a.findings = report.Total.Discarded > 0 || len(report.Skipped) > 0
	if report.Unresolved > 0 {
		slog.Warn(a.withFile(fmt.Sprintf(`%s holds %s; see "redoload discards FILE"`,
			display(s.Plan.Discards.Path), monitor.Count(report.Unresolved, "unresolved change"))))
	}
	switch end(report); {
	case flags.asJSON:
		return errors.Join(err, json.NewEncoder(a.stdout).Encode(report))
	case len(report.Tables) > 0 && !a.log.replacesConsole() && (!flags.quiet || err != nil || a.findings):
		_ = report.Print(a.stderr) // there is nowhere else to say that it failed
		a.pointToRows(s, report)
	}
	return err
}

// pointToRows says where to look at what a run has loaded.
func (a *app) pointToRows(s *setup, report *monitor.Report) {
	plan := s.Plan
	if report.Error != "" {
		fmt.Fprintln(a.stderr)
		return
	}
	if report.Total.Rows() == 0 || writesStdout(plan) {
		return
	}
	target, _ := s.describeTarget()
	fmt.Fprintf(a.stderr, "Written to %s.\n", target)
	if plan.Output.SQL.Dialect == "sqlite" {
		fmt.Fprintf(a.stderr, "To look at it: sqlite3 %s .dump\n", shellWord(display(plan.Output.SQL.Address)))
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
