package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/state"
)

func (a *app) resyncCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "resync FILE TABLE...",
		Short: "Empty and load these tables again, while the others keep streaming",
		Long: "Empty these tables in the target and load them again from a live database.\n" +
			"A running loader takes the request; without one, this command makes a run.\n" +
			"A table is OWNER.TABLE, and * is a wildcard.",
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
		definitions, _, err := readDefinitions(cmd.Context(), s.Plan)
		if err != nil {
			return err
		}
		tables, err := tablesNamed(definitions, args[1:])
		for _, table := range tables {
			if err == nil {
				_, err = state.Ask(s.Plan.State, table)
			}
		}
		if err != nil {
			return err
		}
		unlock, err := state.Lock(s.Plan.State)
		if change.KindOf(err) == change.Fenced {
			fmt.Fprintf(a.stderr, "The running loader, or else the next run, will load %s again.\n", strings.Join(tables, ", "))
			return nil
		} else if err != nil {
			return err
		}
		if err := unlock(); err != nil {
			return err
		}
		return a.run(cmd.Context(), s, flags)
	}
	return cmd
}

// tablesNamed returns the selected tables that the arguments name. A name that
// matches as it is typed needs no quotes; otherwise it folds to upper case.
func tablesNamed(definitions []*catalog.Definition, args []string) ([]string, error) {
	var tables []string
	for _, arg := range args {
		before := len(tables)
		for _, name := range []string{strings.ReplaceAll(arg, `"`, ""), strings.ToUpper(arg)} {
			pattern := grammar.Pattern{Table: name}
			if owner, table, found := strings.Cut(name, "."); found {
				pattern = grammar.Pattern{Owner: owner, Table: table}
			}
			if len(tables) > before {
				break
			}
			for _, d := range definitions {
				if pattern.Matches(d.Owner, d.Name) {
					tables = append(tables, d.FullName())
				}
			}
		}
		if len(tables) == before {
			return nil, change.Errorf(change.Misconfigured, "%s matches no selected table", arg).
				WithCure(`"redoload check FILE --connect" lists them`)
		}
	}
	slices.Sort(tables)
	return slices.Compact(tables), nil
}
