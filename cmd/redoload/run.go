package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

func (a *app) runCommand() *cobra.Command {
	var quiet, asJSON bool
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Load what the source holds now, print a report, and exit",
		Long: "Load what the source holds now, print a report, and exit. The next run goes on\n" +
			"from the position. SIGINT and SIGTERM end a run at a checkpoint.",
		Example: "  redoload run controlfiles/demo.ini\n  redoload run --quiet orders.ini      # from cron",
		Args:    oneFile,
	}
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print only warnings and errors")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as one JSON object on standard output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.withBoth(args[0])
		if err != nil {
			return err
		}
		if asJSON && writesStdout(s.Plan) {
			return change.Errorf(change.Misconfigured, "--json would mix the report into the messages on standard output").
				WithCure("leave it out, or write the messages to a file")
		}
		level := slog.LevelInfo
		if quiet {
			level = slog.LevelWarn
		}
		showBar := !quiet && isTerminal(a.stderr) && (!writesStdout(s.Plan) || !isTerminal(a.stdout))
		console := monitor.NewConsole(a.stderr, level, showBar)
		slog.SetDefault(slog.New(console))

		report, err := s.Run(cmd.Context(), console)
		console.Stop()
		if err != nil {
			report.Error = a.message(err)
		}
		switch {
		case asJSON:
			return errors.Join(err, json.NewEncoder(a.stdout).Encode(report))
		case len(report.Tables) > 0 && (!quiet || err != nil):
			_ = report.Print(a.stderr) // there is nowhere else to say that it failed
			a.pointToRows(s.Plan, report)
		}
		return err
	}
	return cmd
}

// pointToRows says where to look at what a run has loaded.
func (a *app) pointToRows(plan *grammar.Plan, report *monitor.Report) {
	if report.Error != "" {
		fmt.Fprintln(a.stderr)
		return
	}
	if report.Total.Rows() == 0 || writesStdout(plan) {
		return
	}
	target, _ := describeTarget(plan)
	fmt.Fprintf(a.stderr, "Written to %s.\n", target)
	if plan.Output.Kind == grammar.OutputSQL {
		fmt.Fprintf(a.stderr, "To look at it: sqlite3 %s .dump\n", shellWord(display(plan.Output.SQL.Address)))
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
