package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

func (a *app) positionCommand() *cobra.Command {
	var reset, accept, asJSON bool
	var scn uint64
	var acknowledged []string
	cmd := &cobra.Command{
		Use:   "position FILE",
		Short: "Show the position, or move it once",
		Long: "Show how far the loader has come; that never disturbs a running one. A flag\n" +
			"moves the position once, and is refused while the loader runs. No flag removes\n" +
			"rows from the target.",
		Example: "  redoload position orders.ini\n  redoload position orders.ini --set-scn 2267700",
		Args:    oneFile,
	}
	flags := cmd.Flags()
	flags.BoolVar(&reset, "reset", false, "forget the position: the next run begins where Start says")
	flags.Uint64Var(&scn, "set-scn", 0, "go on with the commits after SCN `N`")
	flags.BoolVar(&accept, "accept", false, "go on although tables, the output file or the database's incarnation changed")
	flags.StringArrayVar(&acknowledged, "acknowledge", nil, "vouch for this `TABLE`, or all, after a gap; may be repeated")
	flags.BoolVar(&asJSON, "json", false, "print the position as JSON")
	cmd.MarkFlagsMutuallyExclusive("reset", "set-scn")
	cmd.MarkFlagsMutuallyExclusive("reset", "accept")
	for _, move := range []string{"reset", "set-scn", "accept"} {
		cmd.MarkFlagsMutuallyExclusive("acknowledge", move)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.Changed("set-scn") && scn == 0 {
			return change.Errorf(change.Misconfigured, "--set-scn needs an SCN above 0").WithCure("to start from the beginning, use --reset")
		}
		build := a.withTarget
		if accept && scn == 0 {
			build = a.withBoth
		}
		s, err := build(args[0])
		if err != nil {
			return err
		}
		var moved loader.Moved
		var position *change.Position
		switch ctx := cmd.Context(); {
		case reset:
			moved, err = s.Reset(ctx)
		case scn != 0:
			moved, err = s.SetSCN(ctx, scn, accept)
		case accept:
			moved, err = s.Accept(ctx)
		case acknowledged != nil:
			return a.acknowledge(ctx, s, acknowledged)
		default:
			position, err = s.Position(ctx)
		}
		if err != nil {
			return err
		}
		if moved.To.Serial != 0 {
			a.explainMove(moved, s.Plan.Input.Live())
			position = &moved.To
		}
		laned, err := s.withLanes(cmd.Context(), position)
		if err != nil {
			return err
		} else if asJSON {
			return json.NewEncoder(a.stdout).Encode(laned)
		}
		return s.describePosition(laned).print(a.stdout)
	}
	return cmd
}

// explainMove says what the next run will skip or repeat.
func (a *app) explainMove(moved loader.Moved, live bool) {
	for _, difference := range moved.Accepted {
		fmt.Fprintf(a.stderr, "Accepted: %s.\n", difference)
	}
	a.explainLanes(moved)
	for _, fate := range moved.Discards {
		fmt.Fprintf(a.stderr, "Discards: %s.\n", fate)
	}
	if from := moved.From; from != nil && from.Split != nil && moved.To.Split == nil {
		fmt.Fprintf(a.stderr, "What was sent ahead of the position, up to commit SCN %d, is no longer left out.\n", from.Split.SCN)
	}
	switch from, to := moved.From, moved.To; {
	case !to.Started():
		fmt.Fprintln(a.stderr, "The position is reset. What the target holds stays there, and the next run may send it again.")
		if live {
			fmt.Fprintln(a.stderr, "Under Start~snapshot, that run first empties the tables that this loader has loaded before.")
		}
	case from == nil || !from.Started() || from.SCN == to.SCN || to.Source.Resetlogs != 0 && to.Source != from.Source:
	case from.SCN < to.SCN:
		fmt.Fprintf(a.stderr, "The commits after SCN %d, up to %d, will be skipped.\n", from.SCN, to.SCN)
	default:
		fmt.Fprintf(a.stderr, "The commits after SCN %d, up to %d, will be read again.\n", to.SCN, from.SCN)
	}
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
	for _, fact := range describeCursor(position.Progress) {
		out.line(fact[0], fact[1])
	}
	out.line("saved", fmt.Sprintf("%s, checkpoint %d", position.Saved.Format(time.RFC3339), position.Serial))
	return out
}
