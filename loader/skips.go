package loader

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Skip makes the source drop the rows of a transaction, whether that is still open or has committed.
func (m Mover) Skip(ctx context.Context, xid change.XID) (Moved, error) {
	return m.amend(ctx, func(moved *Moved) error {
		moved.To.Skips = slices.DeleteFunc(moved.To.Skips, func(s change.Skip) bool {
			return s.XID == xid && !s.Pending() && s.Precedes(moved.To.Source)
		})
		if i := findSkip(moved.To.Skips, xid); i >= 0 && moved.To.Skips[i].Pending() {
			return change.Errorf(change.Misconfigured, "transaction %s is to be skipped already", xid).WithCure("run the loader")
		} else if i >= 0 {
			return change.Errorf(change.Misconfigured, "the position has passed transaction %s, which ended at SCN %d", xid, moved.To.Skips[i].SCN).
				WithCure("check the XID")
		}
		moved.To.Skips = append(moved.To.Skips, change.Skip{XID: xid, State: change.SkipAsked})
		g := m.newGap(change.GapSkip, moved.To.SCN, 0)
		g.XID = xid
		moved.Gaps = append(moved.Gaps, g)
		m.discards.Skip(xid, "the operator has asked to skip it; no run has met its end yet")
		return nil
	})
}

// Keep takes back a Skip of a transaction that no run has met.
func (m Mover) Keep(ctx context.Context, xid change.XID) (Moved, error) {
	return m.amend(ctx, func(moved *Moved) error {
		i := findSkip(moved.To.Skips, xid)
		if i < 0 {
			return change.Errorf(change.Misconfigured, "transaction %s is not to be skipped", xid).WithCure(`"redoload position FILE" lists those that are`)
		} else if moved.To.Skips[i].State != change.SkipAsked {
			return change.Stopf("a run has met transaction %s, and dropped its rows", xid).
				WithCure(`to read it again, run "redoload position FILE --set-scn N", with an SCN before its commit`)
		}
		moved.To.Skips, moved.Gaps = slices.Delete(moved.To.Skips, i, i+1), withoutSkip(moved.Gaps, xid)
		m.discards.Unskip(xid)
		return nil
	})
}

// amend is a move that leaves the progress where it is.
func (m Mover) amend(ctx context.Context, edit func(*Moved) error) (Moved, error) {
	if _, err := m.checkHome(); err != nil {
		return Moved{}, err
	}
	return m.move(ctx, change.Resume, func(stored change.Stored, moved *Moved) ([]change.Record, error) {
		if stored.Position == nil || !stored.Position.Started() {
			return nil, change.Stopf("loader %s has no position in %s to keep that with", m.Plan.Name, m.where()).
				WithCure(`run the loader once, or give it one with "redoload position FILE --set-scn N"`)
		} else if err := m.checkName(stored); err != nil {
			return nil, err
		}
		moved.To = m.position
		moved.To.Progress = m.position.Snapshot()
		return nil, edit(moved)
	})
}

func findSkip(skips change.Skips, xid change.XID) int {
	return slices.IndexFunc(skips, func(s change.Skip) bool { return s.XID == xid })
}

func withoutSkip(gaps change.Gaps, xid change.XID) change.Gaps {
	return slices.DeleteFunc(gaps, func(g change.Gap) bool { return g.AwaitsEnd() && g.XID == xid })
}

// withdrawSkips is for a move after which the source starts anew, and delivers the commits after scn
// as it finds them. After a reset scn is 0, and it is not known which those are.
func (l *Loader) withdrawSkips(moved *Moved, scn uint64) {
	for _, s := range l.position.Skips {
		if !s.Pending() && s.SCN <= scn {
			continue
		}
		moved.Withdrawn = append(moved.Withdrawn, s.XID)
		l.discards.Unskip(s.XID)
		i := slices.IndexFunc(moved.Gaps, func(g change.Gap) bool { return g.Cause == change.GapSkip && g.XID == s.XID && !g.Inherited })
		switch {
		case i < 0:
		case s.State == change.SkipMet: // the logs of its first rows may be gone by now
			moved.Gaps[i].Through = max(scn, l.position.SCN)
		case s.State == change.SkipAsked || scn != 0 && l.Plan.Input.Kind.Staged(): // only a stage is sure to have all of it
			moved.Gaps = slices.Delete(moved.Gaps, i, i+1)
		}
	}
}

// endSkips brings the gaps and the discard file up to the ends that the source has met.
func (l *Loader) endSkips(gaps change.Gaps, next change.Skips) change.Gaps {
	for _, s := range next {
		if s.Pending() || slices.Contains(l.position.Skips, s) {
			continue
		}
		var fate string
		switch s.State {
		case change.SkipRolledBack:
			fate = fmt.Sprintf("it was rolled back at SCN %d, so the target lacks nothing", s.SCN)
		case change.SkipTooLate:
			fate = fmt.Sprintf("the position had passed its commit, at SCN %d, so nothing was skipped", s.SCN)
		case change.SkipVanished:
			fate = fmt.Sprintf("it had ended by SCN %d, and the logs do not say how; its rows were skipped", s.SCN)
		default:
			fate = fmt.Sprintf("it committed at SCN %d, and its rows were skipped", s.SCN)
		}
		slog.Warn(fmt.Sprintf("transaction %s was to be skipped: %s", s.XID, fate))
		l.discards.Skip(s.XID, fate)
		gaps = withoutSkip(gaps, s.XID)
		if s.Lost() {
			g := l.newGap(change.GapSkip, 0, s.SCN)
			g.XID = s.XID
			gaps = append(slices.DeleteFunc(gaps, func(old change.Gap) bool { return old.XID == g.XID && !old.Inherited }), g)
		}
	}
	return gaps
}

// warnOfSkips comes at the end of a run.
func (l *Loader) warnOfSkips() {
	for _, s := range l.position.Skips {
		if s.State == change.SkipAsked {
			slog.Warn(fmt.Sprintf(`transaction %s is to be skipped, but has not been met up to SCN %d; if it was delivered before, `+
				`or the XID is wrong, take that back with "redoload position %s --keep-xid %[1]s"`, s.XID, l.position.SCN, l.Plan.File))
		}
	}
}
