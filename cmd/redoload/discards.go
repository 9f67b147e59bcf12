package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/discard"
	"github.com/redoload/redoload/loader/monitor"
)

func (a *app) discardsCommand() *cobra.Command {
	var wish loader.Wish
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "discards FILE",
		Short: "List the discarded rows, apply them again, or give them up",
		Long: "List the changes that wait in the discard file; that needs no network. --retry and\n" +
			"--drop work beside a running loader, which then does the work at its next checkpoint.",
		Example: "  redoload discards orders.ini\n  redoload discards orders.ini --retry",
		Args:    oneFile,
	}
	flags := cmd.Flags()
	flags.BoolVar(&wish.Retry, "retry", false, "apply them again, in their order; what still fails stays")
	flags.StringArrayVar(&wish.Drop, "drop", nil, "give up the change with this `ID`, or all; may be repeated")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object for each change, or for the outcome")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !wish.Retry && wish.Drop == nil {
			plan, err := a.load(args[0])
			if err != nil {
				return err
			}
			return a.listDiscards(plan.Discards.Path, asJSON)
		}
		build := a.withTarget
		if wish.Retry {
			build = a.withBoth
		}
		s, err := build(args[0])
		if err == nil && wish.Retry {
			err = runFlags{asJSON: asJSON}.check(s.Plan)
		}
		if wish.Listed = slices.Contains(wish.Drop, "all"); err == nil && wish.Listed {
			wish.Drop, err = allDiscards(s.Plan.Discards.Path)
		}
		if err != nil {
			return err
		}
		outcome, err := s.Resolve(cmd.Context(), wish)
		if err != nil {
			return err
		}
		if a.findings = wish.Retry && outcome.Unresolved > 0; asJSON {
			return json.NewEncoder(a.stdout).Encode(outcome)
		}
		fmt.Fprintf(a.stderr, "Applied %s and dropped %d; %d left.\n", monitor.Count(outcome.Applied, "change"), outcome.Dropped, outcome.Unresolved)
		if outcome.Missing > 0 {
			fmt.Fprintf(a.stderr, "Of those applied, %d found no row, and went as On_Missing says.\n", outcome.Missing)
		}
		if outcome.Unresolved > 0 {
			fmt.Fprintln(a.stderr, a.withFile(`For the reasons, run "redoload discards FILE".`))
		}
		return nil
	}
	return cmd
}

// allDiscards returns the ids as of now, so that "all" takes none that the operator could not have seen.
func allDiscards(path string) (ids []string, err error) {
	list, _, err := discard.List(path)
	for _, each := range list {
		ids = append(ids, each.ID)
	}
	return ids, err
}

func (a *app) listDiscards(path string, asJSON bool) error {
	list, open, err := discard.List(path)
	if list == nil && err != nil {
		return err
	}
	var text strings.Builder
	for _, each := range list {
		if asJSON {
			_ = json.NewEncoder(&text).Encode(each) // it has been read from JSON
			continue
		}
		what := fmt.Sprintf("%s: %s of %s at SCN %d", each.Table, each.Op, each.Key, each.SCN)
		if each.Op == discard.SkipOp {
			what = "all rows of transaction " + each.XID.String()
		}
		fmt.Fprintf(&text, "%s\n  %s\n  reason: %s\n", each.ID, what, each.Reason)
		if each.Outdated != "" {
			fmt.Fprintf(&text, "  outdated, so it can only be dropped: %s\n", each.Outdated)
		} else if each.Cure != "" {
			fmt.Fprintf(&text, "  cure: %s\n", a.withFile(each.Cure))
		}
	}
	if _, err := fmt.Fprint(a.stdout, text.String()); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "%s in %s.\n", monitor.Count(len(list), "unresolved change"), display(path))
	if open {
		fmt.Fprintln(a.stderr, "Its last checkpoint is under way or was cut short, and is not listed. The loader settles that, at its next run at the latest.")
	}
	return err
}
