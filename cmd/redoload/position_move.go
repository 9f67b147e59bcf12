package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
)

// moveFlags ask for a move of the position.
type moveFlags struct {
	reset, accept, dry bool
	scn                uint64
	skip, keep         string
	xid                change.XID
}

func (f *moveFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.reset, "reset", false, "forget the position: the next run begins where Start says")
	flags.Var((*scnFlag)(&f.scn), "set-scn", "go on with the commits after SCN `N`")
	flags.BoolVar(&f.accept, "accept", false, "go on although tables, the output file or the database's incarnation changed")
	flags.StringVar(&f.skip, "skip-xid", "", "drop the rows of the transaction `XID`, open or committed")
	flags.StringVar(&f.keep, "keep-xid", "", "take back a --skip-xid of an `XID` that no run has met")
	flags.BoolVar(&f.dry, "dry-run", false, "say what the move would skip or repeat, and change nothing")
	// In pairs, so that the message names only the two that were given.
	alone := []string{"reset", "skip-xid", "keep-xid"}
	for i, flag := range alone {
		for _, other := range append([]string{"set-scn", "accept"}, alone[i+1:]...) {
			cmd.MarkFlagsMutuallyExclusive(flag, other)
		}
	}
}

func (f *moveFlags) wanted() bool { return f.reset || f.accept || f.scn != 0 || f.xid != change.XID{} }

func (f *moveFlags) check(cmd *cobra.Command) error {
	flags := cmd.Flags()
	if flags.Changed("set-scn") && f.scn == 0 {
		return change.Errorf(change.Misconfigured, "--set-scn needs an SCN above 0").WithCure("to start from the beginning, use --reset")
	}
	if text := f.skip + f.keep; flags.Changed("skip-xid") || flags.Changed("keep-xid") {
		if f.xid.UnmarshalText([]byte(text)) != nil || f.xid == (change.XID{}) {
			return change.Errorf(change.Misconfigured, "%q is not a transaction id such as 10.12.572", text).
				WithCure("give it as the loader's messages do: XIDUSN.XIDSLOT.XIDSQN of V$TRANSACTION, in decimal")
		}
	}
	if f.dry && !f.wanted() {
		return change.Errorf(change.Misconfigured, "--dry-run needs a move to try").WithCure("add one, such as --set-scn N; without, nothing is changed anyway")
	}
	return nil
}

// move returns the position that is stored afterwards.
func (a *app) move(ctx context.Context, s *setup, f moveFlags) (*change.Position, error) {
	mover := loader.Mover{Loader: &s.Loader, Dry: f.dry, Tell: func(moved loader.Moved) {
		if f.dry {
			fmt.Fprintln(a.stderr, "This is a dry run, and changes nothing. With the move:")
		}
		a.explainMove(moved, f, s.Plan.Input.Live())
	}}
	var moved loader.Moved
	var err error
	switch {
	case f.reset:
		moved, err = mover.Reset(ctx)
	case f.scn != 0:
		moved, err = mover.SetSCN(ctx, f.scn, f.accept)
	case f.accept:
		moved, err = mover.Accept(ctx)
	case f.skip != "":
		moved, err = mover.Skip(ctx, f.xid)
	default:
		moved, err = mover.Keep(ctx, f.xid)
	}
	if f.dry {
		return moved.From, err
	}
	return &moved.To, err
}

// explainMove says what the next run will skip or repeat.
func (a *app) explainMove(moved loader.Moved, f moveFlags, live bool) {
	say := func(format string, args ...any) { fmt.Fprintf(a.stderr, format+"\n", args...) }
	for _, difference := range moved.Accepted {
		say("Accepted: %s.", difference)
	}
	a.explainLanes(moved)
	for _, fate := range moved.Discards {
		say("Discards: %s.", fate)
	}
	for _, xid := range moved.Withdrawn {
		say("Transaction %s is no longer skipped.", xid)
	}
	if from := moved.From; from != nil && from.Split != nil && moved.To.Split == nil {
		say("What was sent ahead of the position, up to commit SCN %d, is no longer left out.", from.Split.SCN)
	}
	switch from, to := moved.From, moved.To; {
	case f.skip != "":
		say("The rows of transaction %s will be skipped in all tables, and not kept.", f.xid)
	case f.keep != "":
		say("Transaction %s is no longer skipped.", f.xid)
	case !to.Started():
		say("The position is reset. What the target holds stays there, and the next run may send it again.")
		if live {
			say("Under Start~snapshot, that run first empties the tables that this loader has loaded before.")
		}
	case from == nil || !from.Started():
		say("There is no position to compare with: any commits up to SCN %d that the target lacks will be skipped.", to.SCN)
	case to.Source.Resetlogs != 0 && to.Source != from.Source:
	case from.SCN == to.SCN && f.scn != 0 && len(from.Delivered) > 0:
		say("Any commits at SCN %d other than %v will be skipped.", to.SCN, from.Delivered)
	case from.SCN == to.SCN:
		if len(moved.Behind)+len(moved.Accepted) == 0 {
			say("No commit will be skipped or read again.")
		}
	case from.SCN < to.SCN:
		say("The commits after SCN %d, up to %d, will be skipped.", from.SCN, to.SCN)
	default:
		say("The commits after SCN %d, up to %d, will be read again.", to.SCN, from.SCN)
	}
	if slices.ContainsFunc(moved.Gaps, func(g change.Gap) bool { return moved.From == nil || g.Serial > moved.From.Serial }) {
		say("%s", a.withFile(`That leaves a gap: "redoload status FILE" exits 3 until its tables are settled.`))
	}
}
