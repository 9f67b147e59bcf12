package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/oracle/preflight"
)

func (a *app) scriptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "script FILE source|target",
		Short: "Print the SQL with which a DBA sets up the source or the target",
		Long: "source prints the user, grants and logging that the source needs; for XStream also the outbound\n" +
			"server, and with downstream~ lines the set-up of both databases. It uses no network.\n" +
			"target prints the tables of an SQL target. It connects only to a live source or a topic, for its tables.",
		Example: "  redoload script orders.ini source > setup.sql\n  redoload script orders.ini target > tables.sql",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 || args[1] != "source" && args[1] != "target" {
				return errors.New("script takes a control file and the word source or target")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[1] == "target" {
				return a.scriptTarget(cmd.Context(), args[0])
			}
			plan, err := a.load(args[0])
			if err == nil && plan.Input.Kind != grammar.InputRedo {
				err = needsDatabase(plan, "script")
			}
			if err == nil {
				_, err = io.WriteString(a.stdout, preflight.Script(plan))
			}
			return err
		},
	}
}

func (a *app) scriptTarget(ctx context.Context, path string) error {
	s, err := a.withBoth(path)
	if err != nil {
		return err
	}
	target, hasTables := s.Target.(interface{ Script([]*change.Map) string })
	if !hasTables {
		return change.Errorf(change.Misconfigured, "%s: only an SQL target has tables to create", s.Plan.Output.At).
			WithCure(`for what other targets need, run "redoload check FILE"`)
	}
	tables, err := s.selectedTables(ctx)
	if err != nil {
		return err
	}
	mapper, err := mapping.New(s.Plan, tables, s.Target)
	if err == nil {
		_, err = io.WriteString(a.stdout, target.Script(mapper.Maps))
	}
	return err
}

// selectedTables returns those of the dictionary, or of a live source, a queue or a topic as they are today.
func (s *setup) selectedTables(ctx context.Context) (tables []*change.Table, err error) {
	if s.Plan.Input.Kind.Staged() {
		s.Plan.Start = grammar.Start{Kind: grammar.StartNow}
		opened, err := s.Source.Open(ctx, change.Stored{}, change.Resume)
		return opened.Tables, errors.Join(err, s.Source.Close())
	} else if s.tables != nil {
		return s.tables()
	}
	definitions, _, err := readDefinitions(ctx, s.Plan)
	for _, definition := range definitions {
		tables = append(tables, &definition.Table)
	}
	return tables, err
}
