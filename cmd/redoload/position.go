package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

func (a *app) positionCommand() *cobra.Command {
	var move moveFlags
	var asJSON bool
	var acknowledged []string
	cmd := &cobra.Command{
		Use:   "position FILE",
		Short: "Show the position, or move it once",
		Long: "Show how far the loader has come; that never disturbs a running one. A flag\n" +
			"moves the position once, after saying what that skips or repeats, and is\n" +
			"refused while the loader runs. No flag removes rows from the target.",
		Example: "  redoload position orders.ini\n  redoload position orders.ini --set-scn 2267700 --dry-run\n" +
			"  redoload position orders.ini --skip-xid 10.12.572",
		Args: oneFile,
	}
	move.addTo(cmd)
	cmd.Flags().StringArrayVar(&acknowledged, "acknowledge", nil, "vouch for this `TABLE`, or all, after a gap")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the position as JSON")
	for _, other := range []string{"reset", "set-scn", "accept", "skip-xid", "keep-xid", "dry-run"} {
		cmd.MarkFlagsMutuallyExclusive("acknowledge", other)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := move.check(cmd); err != nil {
			return err
		}
		build, ctx := a.withTarget, cmd.Context()
		if move.accept && move.scn == 0 {
			build = a.withBoth
		}
		s, err := build(args[0])
		if err != nil {
			return err
		}
		var position *change.Position
		switch {
		case acknowledged != nil:
			return a.acknowledge(ctx, s, acknowledged)
		case move.wanted():
			position, err = a.move(ctx, s, move)
		default:
			position, err = s.Position(ctx)
		}
		if err != nil {
			return err
		}
		laned, err := s.withLanes(ctx, position)
		if err != nil {
			return err
		} else if asJSON {
			return json.NewEncoder(a.stdout).Encode(laned)
		}
		return s.describePosition(laned).print(a.stdout)
	}
	return cmd
}

func (s *setup) describePosition(position *lanedPosition) *sheet {
	out := new(sheet)
	out.line("loader", s.Plan.Name)
	out.line("kept in", s.Target.Home())
	if position == nil || !position.Started() {
		out.line("position", "none; a first run starts "+describeStart(s.Plan.Start))
		return out
	}
	if source := position.Source; source.Resetlogs != 0 {
		out.line("database", fmt.Sprintf("%s, DBID %d, resetlogs id %d", source.Name, source.DBID, source.Resetlogs))
	}
	out.line("complete through", "SCN "+strconv.FormatUint(position.SCN, 10))
	position.addLanes(out)
	if len(position.Delivered) > 0 {
		out.line("", fmt.Sprintf("of the commits at that SCN, only %v so far", position.Delivered))
	}
	if split := position.Split; split != nil {
		out.line("sent ahead", fmt.Sprintf("all or part of %s, up to commit SCN %d; the next run leaves that out",
			monitor.Count(split.Transactions(), "later transaction"), split.SCN))
	}
	for _, skip := range position.Skips {
		if skip.State == change.SkipAsked {
			out.line("to be skipped", fmt.Sprintf("transaction %s, which no run has met yet", skip.XID))
		} else if skip.Pending() {
			out.line("being skipped", fmt.Sprintf("transaction %s, which is still open", skip.XID))
		}
	}
	if n := position.Discards.Count; n > 0 {
		out.line("discarded", monitor.Count(n, "change")+", in "+display(s.Plan.Discards.Path))
	}
	if position.LastCommit != 0 {
		last := fmt.Sprintf("SCN %d", position.LastCommit)
		if !position.LastCommitTime.IsZero() {
			last += ", " + position.LastCommitTime.Format(time.RFC3339)
		}
		out.line("last commit", last)
	}
	if beat := position.Beat; beat.SCN != 0 {
		last := fmt.Sprintf("SCN %d", beat.SCN)
		if !beat.Time.IsZero() {
			last += ", " + beat.Time.Format(time.RFC3339)
		}
		out.line("last heartbeat", last)
	}
	for _, fact := range describeCursor(position.Progress) {
		out.line(fact[0], fact[1])
	}
	out.line("saved", fmt.Sprintf("%s, checkpoint %d", position.Saved.Format(time.RFC3339), position.Serial))
	return out
}
