package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/snapshot"
	"github.com/redoload/redoload/loader/state"
)

func (a *app) compareCommand() *cobra.Command {
	var repair, asJSON bool
	cmd := &cobra.Command{
		Use:   "compare FILE [TABLE...]",
		Short: "Compare an SQL target with the source, and repair it",
		Long: "Compare the tables of an SQL target with the source as of the target's position,\n" +
			"through the same maps, filters and masks. It works beside a running loader.\n" +
			"It prints each missing, extra and different row, and exits 3 if any is left.\n" +
			"A table is OWNER.TABLE, and * is a wildcard. One map is OWNER.TABLE/MAP.",
		Example: "  redoload compare orders.ini\n  redoload compare orders.ini SALES.ORDERS --repair",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("compare takes a control file, and may take tables")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "insert, update and delete rows in the target until it agrees")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each row, and then one for each table")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.withTarget(args[0])
		if err != nil {
			return err
		}
		comparison, err := s.newComparison(args[1:])
		if err != nil {
			return err
		}
		if comparison.Repair, comparison.Found = repair, a.printFinding; asJSON {
			comparison.Found = func(f compare.Finding) error { return json.NewEncoder(a.stdout).Encode(f) }
		}
		results, err := comparison.Run(cmd.Context())
		if cmd.Context().Err() != nil {
			err = errors.New("the comparison was stopped by a signal")
		}
		if err = errors.Join(err, s.Target.Close(), a.printResults(results, repair, asJSON)); err != nil {
			return err
		}
		return a.clearGaps(cmd.Context(), args[0], results)
	}
	return cmd
}

func (s *setup) newComparison(names []string) (*compare.Comparison, error) {
	target, keepsTables := s.Target.(compare.Target)
	if !keepsTables {
		return nil, change.Errorf(change.Misconfigured, "compare needs an SQL target, and the output in %s keeps no tables to read back", s.Plan.File).
			WithCure(`to give its readers a table anew, run "redoload resync FILE TABLE..."`)
	}
	if err := needsDatabase(s.Plan, "compare"); err != nil {
		if refusal, _ := errors.AsType[*change.Error](err); refusal != nil && s.Plan.Input.Kind != grammar.InputRedo {
			refusal.Cure = "only a loader with oracle~connect can read the source's tables; without one, load a doubtful table again from its start"
		}
		return nil, err
	}
	database, err := session.New(s.Plan.Input.Oracle)
	if err != nil {
		return nil, err
	}
	return &compare.Comparison{
		Plan: s.Plan, Source: snapshot.NewFlashback(s.Plan, database), Target: target,
		Choose: func(all []*change.Map) (func(*change.Map) bool, error) {
			outlines := make([]mapping.Outline, len(all))
			for i, m := range all {
				outlines[i].Map = m
			}
			requests, err := requestsFor(outlines, names)
			return func(m *change.Map) bool {
				return len(names) == 0 || slices.ContainsFunc(requests, func(r state.Request) bool {
					return r.Table == m.Source.FullName() && cmp.Or(r.Map, m.Name) == m.Name
				})
			}, err
		},
	}, nil
}

func (a *app) printFinding(f compare.Finding) error {
	text := fmt.Sprintf("%-10s %s: %s", f.Kind, f.Table, f.Label)
	if f.Rows > 1 {
		text += fmt.Sprintf(" (%d rows)", f.Rows)
	}
	if len(f.Columns) > 0 {
		text += " in " + strings.Join(f.Columns, ", ")
	}
	if f.Reason != "" {
		text += "\n  " + a.withFile(f.Reason)
	}
	_, err := fmt.Fprintln(a.stdout, text)
	return err
}

// printResults also notes whether there are findings.
func (a *app) printResults(results []*compare.Result, repair, asJSON bool) error {
	var remarks strings.Builder
	table := tabwriter.NewWriter(a.stderr, 0, 0, 2, ' ', 0)
	var found, left, undecided, compared, failed int
	for _, r := range results {
		a.findings, r.Failed = a.findings || r.Skipped == "" && !r.Clean(), a.withFile(r.Failed)
		if asJSON {
			line := struct {
				Kind string `json:"kind"`
				*compare.Result
			}{"summary", r}
			if err := json.NewEncoder(a.stdout).Encode(line); err != nil {
				return err
			}
			continue
		}
		for _, note := range r.Notes {
			fmt.Fprintf(&remarks, "%s: %s\n", r.Table, note)
		}
		if why := r.Skipped + r.Failed; why != "" {
			fmt.Fprintf(&remarks, "%s: not compared: %s\n", r.Table, why)
			if failed += min(len(r.Failed), 1); r.Found() == 0 {
				continue
			}
		}
		if compared++; compared == 1 {
			fmt.Fprintln(table, "table\tsource\ttarget\tmissing\textra\tdifferent\tleft")
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\n", r.Table, r.SourceRows, r.TargetRows, r.Missing, r.Extra, r.Different, r.Left)
		found, left, undecided = found+r.Found(), left+r.Left, undecided+r.Undecided
	}
	switch {
	case found > 0 && repair:
		fmt.Fprintf(&remarks, "%s: %d repaired, %d left.\n", monitor.Count(found, "difference"), found-left, left)
	case found > 0:
		fmt.Fprintln(&remarks, monitor.Count(found, "difference")+"; --repair mends the target.")
	case compared > 0 && failed+undecided == 0:
		fmt.Fprintln(&remarks, "No differences.")
	}
	if undecided > 0 {
		fmt.Fprintf(&remarks, "%s could not be judged.\n", monitor.Count(undecided, "row"))
	}
	err := table.Flush()
	fmt.Fprint(a.stderr, remarks.String())
	return err
}

// clearGaps tells the loader which maps are right, in case a move of its position has left them in doubt.
func (a *app) clearGaps(ctx context.Context, path string, results []*compare.Result) error {
	for len(results) > 0 {
		since := results[0].Since
		var clean []*change.Map
		for ; len(results) > 0 && results[0].Since.Serial == since.Serial; results = results[1:] {
			if results[0].Clean() && !results[0].Partial {
				clean = append(clean, results[0].Maps...)
			}
		}
		s, err := a.withTarget(path)
		if err != nil {
			return err
		}
		cleared, err := s.Verified(ctx, since, clean)
		if err != nil {
			return err
		} else if cleared > 0 {
			fmt.Fprintf(a.stderr, "A gap in the position no longer concerns %s.\n", monitor.Count(cleared, "map"))
		}
	}
	return nil
}
