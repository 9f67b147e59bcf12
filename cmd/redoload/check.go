package main

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/oracle/session"
)

func (a *app) checkCommand() *cobra.Command {
	var connect, asJSON, whole bool
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Read a control file and print its plan",
		Long: "Read a control file and its dictionary, and print the plan and the lines that\n" +
			"have no effect. It changes nothing, and uses no network without --connect.",
		Example: "  redoload check orders.ini\n  redoload check --connect orders.ini",
		Args:    oneFile,
	}
	cmd.Flags().BoolVar(&connect, "connect", false, "also check the source, the target and the position")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the plan as one JSON object")
	cmd.Flags().BoolVar(&whole, "all", false, "list every column and note, however many maps there are")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.withBoth(args[0])
		if err != nil {
			return err
		}
		plan, err := s.check(cmd.Context(), connect)
		if plan == nil {
			return err
		}
		if !asJSON {
			return errors.Join(err, plan.text(whole).print(a.stdout))
		}
		if err != nil {
			plan.Error = a.message(err)
		}
		out := json.NewEncoder(a.stdout)
		out.SetEscapeHTML(false)
		return errors.Join(err, out.Encode(plan))
	}
	return cmd
}

// check returns the plan also beside a fault that only connecting has shown.
func (s *setup) check(ctx context.Context, connect bool) (*outline, error) {
	var opened change.Opened
	var mapper *mapping.Mapper
	var fault error
	if connect {
		s.Plan.InputFailure.Tries, s.checking = 1, true
		opened, mapper, fault = s.Check(ctx)
	}
	if mapper == nil && s.tables != nil {
		tables, err := s.tables()
		if err == nil {
			mapper, err = mapping.New(s.Plan, tables, s.Target)
		}
		if err != nil && !errors.Is(err, errTablesUnknown) {
			return nil, err
		}
	}
	var maps []*change.Map
	onLines := slices.Concat(s.Plan.Notes, session.TLSNotes(s.Plan.Input.Oracle))
	if mapper != nil {
		maps, onLines = mapper.Maps, slices.Concat(onLines, mapper.Warnings, mapper.Idle(), s.idleExcludes(ctx))
	}
	var explanation change.Explanation
	if target, ok := s.Target.(change.Explainer); ok {
		explanation = target.Explain(maps)
	}
	if mapper != nil && s.database == nil && !s.Plan.Input.Kind.Staged() {
		explanation.Remarks = append(explanation.Remarks, mapper.LoggingRemarks()...)
	}
	s.explainTopic(&explanation)
	explanation.Remarks = append(explanation.Remarks, laneRemarks(s.Plan, maps)...)
	plan := s.outline(mapper)
	plan.Rights, plan.Untested, plan.Notes = explanation.Rights, explanation.Untested, s.notes(onLines, explanation.Remarks, maps)
	if connect && fault == nil {
		plan.Ready = &readiness{SCN: opened.Progress.SCN, Bytes: opened.Bytes}
		if s.database != nil { // for saved rows it only says that the table is new
			plan.Ready.Loading, plan.Ready.LoadingMaps = mapper.Loading(opened.Loading)
		}
	}
	return plan, fault
}
