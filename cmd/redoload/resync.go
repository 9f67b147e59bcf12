package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/state"
)

func (a *app) resyncCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "resync FILE TABLE...",
		Short: "Empty and load these tables again, while the others keep streaming",
		Long: "Empty these tables in the target and load them again from a live database.\n" +
			"A running loader takes the request; without one, this command makes a run.\n" +
			"A table is OWNER.TABLE, and * is a wildcard. One map is OWNER.TABLE/MAP, or its name alone.\n" +
			"A Rollup map is not emptied, and an Audit map is loaded only if it is named.",
		Example: "  redoload resync orders.ini SALES.ORDERS",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("resync takes a control file and at least one table")
			}
			return nil
		},
	}
	flags.addTo(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.withBoth(args[0])
		if err == nil {
			err = cmp.Or(needsDatabase(s.Plan, "resync"), flags.check(s.Plan))
		}
		if err != nil {
			return err
		}
		tables, err := s.selectedTables(cmd.Context())
		if err != nil {
			return err
		}
		maps := mapping.Outlines(s.Plan, tables)
		requests, err := requestsFor(maps, args[1:])
		if err == nil {
			err = a.checkResync(cmd.Context(), s, maps, requests)
		}
		var names []string
		for i, request := range requests {
			if names = append(names, request.String()); err == nil {
				requests[i], err = state.Ask(s.Plan.State, request.Table, request.Map)
			}
		}
		if err != nil {
			return err
		}
		if running, err := isRunning(s.Plan); running || err != nil {
			if running {
				fmt.Fprintf(a.stderr, "The running loader, or else the next run, will load %s again.\n", strings.Join(names, ", "))
			}
			return err
		}
		// The newer program must not empty a table on the word of a command that has failed.
		if err = a.run(cmd.Context(), s, flags); errors.Is(err, change.ErrNewer) {
			for _, request := range requests {
				err = errors.Join(err, request.Done())
			}
		}
		return err
	}
	return cmd
}

func isRunning(plan *grammar.Plan) (bool, error) {
	unlock, err := state.Lock(plan.State)
	if change.KindOf(err) == change.Fenced {
		return true, nil
	} else if err != nil {
		return false, err
	}
	return false, unlock()
}

// checkResync refuses a load that would double rows, or remove another map's.
func (a *app) checkResync(ctx context.Context, s *setup, maps []mapping.Outline, requests []state.Request) error {
	asked := func(m *change.Map) bool {
		return slices.ContainsFunc(requests, func(r state.Request) bool { return r.Covers(m) })
	}
	for _, m := range maps {
		switch {
		case !asked(m.Map):
			if slices.Contains(requests, state.Request{Table: m.Source.FullName()}) {
				fmt.Fprintf(a.stderr, "The Audit map %s gets no loaded rows, unless you name it: %s\n", m.Name, m.Argument)
			}
		case m.Once:
			running, err := isRunning(s.Plan)
			if err != nil {
				return err
			}
			if holds, err := s.Target.Holds(ctx, []*change.Map{m.Map}); err != nil || running || holds != "" {
				return cmp.Or(err, m.Doubled())
			}
		case m.Action == change.Replicate &&
			slices.ContainsFunc(m.Mixed, func(other mapping.Outline) bool { return !asked(other.Map) || other.Action != change.Replicate }):
			return m.Unemptiable()
		}
	}
	return nil
}

// requestsFor returns what the arguments name: tables, or else maps. A table that
// matches as it is typed needs no quotes; otherwise it folds to upper case.
func requestsFor(maps []mapping.Outline, args []string) ([]state.Request, error) {
	var requests []state.Request
	for _, arg := range args {
		table, of := "*", arg
		if i := strings.LastIndex(arg, "/"); i >= 0 {
			table, of = arg[:i], arg[i+1:]
		}
		before, typed := len(requests), strings.NewReplacer(`"`, "").Replace
		for i, try := range [][2]string{{typed(arg)}, {strings.ToUpper(arg)}, {typed(table), of}, {strings.ToUpper(table), of}} {
			pattern, line := grammar.Pattern{Table: try[0]}, grammar.MapLine{Map: grammar.Name{Text: try[1]}}
			if owner, table, found := strings.Cut(try[0], "."); found {
				pattern = grammar.Pattern{Owner: owner, Table: table}
			}
			if len(requests) > before {
				break
			}
			for _, m := range maps {
				switch {
				case !pattern.Matches(m.Source.Owner, m.Source.Name):
				case i < 2:
					requests = append(requests, state.Request{Table: m.Source.FullName()})
				case line.IsFor(m.Name):
					requests = append(requests, state.Request{Table: m.Source.FullName(), Map: m.Name})
				}
			}
		}
		if len(requests) == before {
			return nil, change.Errorf(change.Misconfigured, "%s matches no selected table, and no map", arg).
				WithCure(`"redoload check FILE --connect" lists them; if a run has stopped at a table that is gone by now, `+
					"go on with Exclude~%s, or without its Table line", arg)
		}
	}
	slices.SortFunc(requests, func(a, b state.Request) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(requests), nil
}
