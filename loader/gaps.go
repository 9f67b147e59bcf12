package loader

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
)

// Gaps returns the gaps that leave a map in doubt. It does not disturb a running loader.
func (l *Loader) Gaps(stored change.Stored) (change.Gaps, error) {
	gaps, err := change.ReadGaps(stored.Records)
	return l.doubtful(gaps), err
}

// doubtful leaves out the gap of a reset that the next run fills by loading every table.
func (l *Loader) doubtful(gaps change.Gaps) change.Gaps {
	return slices.DeleteFunc(slices.Clone(gaps), func(g change.Gap) bool {
		return g.Cause == change.GapReset && g.Through == 0 && l.Plan.Start.Kind == grammar.StartSnapshot
	})
}

// Clearance takes maps out of the gaps.
type Clearance struct {
	// Maps are paths. All stands for every map, also those that no run has named yet.
	Maps []string `json:"maps,omitempty"`
	All  bool     `json:"all,omitempty"`
	// Serial is that of the position which was looked at. A later gap stays.
	Serial uint64 `json:"serial"`
	// SCN is where a comparison found the maps right. It is 0 for the operator's word, which holds for any gap.
	SCN uint64 `json:"scn,omitempty"`
}

// from edits the gaps, and returns what is left of them and how many maps it has taken out.
func (c Clearance) from(gaps change.Gaps) (left change.Gaps, cleared int) {
	taken := map[string]bool{}
	for _, g := range gaps {
		if g.Serial <= c.Serial && !g.AwaitsEnd() && (c.SCN == 0 || g.Through != 0 && c.SCN >= g.Through) {
			g.Maps = slices.DeleteFunc(g.Maps, func(path string) bool {
				named := c.All || slices.Contains(c.Maps, path)
				if named {
					taken[path] = true
				}
				return named
			})
			if g.All && c.All {
				g.All, cleared = false, 1
			}
		}
		left = append(left, g)
	}
	return unfilled(left), max(cleared, len(taken))
}

func unfilled(gaps change.Gaps) change.Gaps {
	return slices.DeleteFunc(gaps, func(g change.Gap) bool { return len(g.Maps) == 0 && !g.All })
}

// Verified says that a comparison has found these maps right as of a stored position, and returns how many of
// them that takes out of a gap. A running loader is asked to do it. Where there is nothing to do, nothing is
// written, locked or fenced. Source may be nil; the target must not be open, and is closed.
func (l *Loader) Verified(ctx context.Context, at change.Position, maps []*change.Map) (cleared int, err error) {
	c := Clearance{Serial: at.Serial, SCN: at.SCN}
	for _, m := range maps {
		c.Maps = append(c.Maps, m.Path())
	}
	if c.SCN == 0 {
		return 0, l.close()
	}
	return l.Clear(ctx, c)
}

// Clear is Verified for any Clearance.
func (l *Loader) Clear(ctx context.Context, c Clearance) (cleared int, err error) {
	stored, err := l.Target.Peek(ctx)
	if err == nil {
		var gaps change.Gaps
		gaps, err = change.ReadGaps(stored.Records)
		_, cleared = c.from(gaps)
	}
	if err == nil && cleared > 0 {
		err = l.refuseElsewhere(ctx)
	}
	if err = errors.Join(err, l.close()); err != nil || cleared == 0 {
		return 0, err
	}
	outcome, err := l.Resolve(ctx, Wish{Clear: &c})
	return outcome.Cleared, err
}

func (l *Loader) grantClearance(ctx context.Context, c Clearance) (Outcome, error) {
	gaps, err := change.ReadGaps(l.records)
	gaps, cleared := c.from(gaps)
	if err == nil && cleared > 0 {
		err = l.commit(ctx, nil, l.position, []change.Record{gaps.Record()})
	}
	return Outcome{Cleared: cleared, Unresolved: l.position.Discards.Count}, err
}

// newGap returns one for the next position, over the maps that the records know.
func (l *Loader) newGap(cause change.GapCause, after, through uint64) change.Gap {
	paths := mapping.Paths(l.records)
	return change.Gap{
		Cause: cause, Made: time.Now().UTC().Truncate(time.Second), Serial: l.position.Serial + 1,
		After: after, Through: through, Maps: paths, All: len(paths) == 0 || l.position.Maps == "",
	}
}

// inherit adds the gaps of an earlier stage, over all maps.
func (l *Loader) inherit(gaps, earlier change.Gaps, maps []*change.Map) change.Gaps {
	for _, e := range earlier {
		gaps = slices.DeleteFunc(gaps, func(g change.Gap) bool {
			return g.Inherited && g.After == e.After && g.Through == e.Through && g.XID == e.XID
		})
		g := l.newGap(e.Cause, e.After, e.Through)
		g.XID, g.Inherited, g.Maps, g.All = e.XID, true, nil, false
		for _, m := range maps {
			g.Maps = append(g.Maps, m.Path())
		}
		slices.Sort(g.Maps)
		gaps = append(gaps, g)
		slog.Warn(g.String() + `; "redoload status" names the tables that may be wrong`)
	}
	return gaps
}

// tendGaps returns the record, if any, that brings the gaps up to the next progress. starting says that this is a run's first.
func (l *Loader) tendGaps(next change.Progress, inherited change.Gaps, maps []*change.Map, starting bool) ([]change.Record, error) {
	if len(inherited) == 0 && slices.Equal(next.Skips, l.position.Skips) &&
		(l.records[change.GapsRecord] == nil || !starting && len(next.Loads)+len(l.position.Loads) == 0) {
		return nil, nil
	}
	gaps, err := change.ReadGaps(l.records)
	if err != nil {
		return nil, err
	}
	loads, err := next.ReadLoads()
	if err != nil {
		return nil, err
	}
	gaps = l.inherit(l.endSkips(gaps, next.Skips), inherited, maps)
	for i := range gaps {
		g := &gaps[i]
		if starting {
			l.beginGap(g, next, maps, loads)
		}
		l.followLoads(g, next.SCN, maps, loads, starting)
	}
	if gaps = unfilled(gaps); starting && len(gaps) > 0 {
		slog.Info(`the position has a gap, so some tables may be wrong; "redoload status" names them`)
	}
	if record := gaps.Record(); !bytes.Equal(record.Value, l.records[change.GapsRecord]) {
		return []change.Record{record}, nil
	}
	return nil, nil
}

// beginGap adds what only a run knows: the maps, and where the start after a reset lies.
func (l *Loader) beginGap(g *change.Gap, start change.Progress, maps []*change.Map, loads map[string]change.Load) {
	reset := g.Cause == change.GapReset && g.Through == 0
	if reset {
		// The SCN of a start at a time is only where reading begins.
		known := start.SCN != 0 && l.Plan.Start.Kind != grammar.StartTime
		if g.Through, g.Maps = max(start.SCN, g.After, 1), nil; known && start.SCN <= g.After {
			g.All = false // all that the target lacks is read again
		}
	}
	for _, m := range maps {
		if load, loading := loads[m.Source.FullName()]; g.All && (!reset || !loading || !load.Fills(m.Name)) {
			g.Maps = append(g.Maps, m.Path())
		}
	}
	slices.Sort(g.Maps)
	g.Maps, g.All = slices.Compact(g.Maps), false
}

// followLoads takes a map out of a gap when a load ends that had no row yet at the gap's end.
func (l *Loader) followLoads(g *change.Gap, scn uint64, maps []*change.Map, loads map[string]change.Load, starting bool) {
	var loading []string
	for _, m := range maps {
		table := m.Source.FullName()
		load, goesOn := loads[table]
		if !goesOn && (starting || l.position.Loads[table] == nil) {
			continue
		}
		path := m.Path()
		switch marked := slices.Contains(g.Loading, path); {
		case !goesOn && marked:
			g.Maps = slices.DeleteFunc(g.Maps, func(other string) bool { return other == path })
		case goesOn && load.Fills(m.Name) && slices.Contains(g.Maps, path) && (marked || load.Through == nil && g.Through != 0 && scn >= g.Through):
			loading = append(loading, path)
		}
	}
	g.Loading = loading
}

// reach returns what every lane's rows were complete through before a move, or 0 if that is not known.
func (m *Moved) reach() (scn uint64) {
	if m.From == nil {
		return 0
	}
	if scn = m.From.SCN; len(m.From.Delivered) > 0 {
		scn--
	}
	for _, lane := range m.Behind {
		scn = min(scn, lane.SCN)
	}
	return scn
}

// gapsOfReset notes a gap whose end the next run finds.
func (l *Loader) gapsOfReset(moved *Moved) {
	if !slices.ContainsFunc(moved.Gaps, func(g change.Gap) bool { return g.Cause == change.GapReset && g.Through == 0 }) {
		g := l.newGap(change.GapReset, moved.reach(), 0)
		g.All = true
		moved.Gaps = append(moved.Gaps, g)
	}
}

// gapsOfSetSCN notes the commits that are passed, and forgets the gaps that are read again.
func (l *Loader) gapsOfSetSCN(moved *Moved, scn uint64, accept bool) {
	after := moved.reach()
	moved.Gaps = slices.DeleteFunc(moved.Gaps, func(g change.Gap) bool {
		if g.Cause == change.GapReset && g.Through == 0 {
			after = g.After
			return true
		}
		return !accept && (g.Cause == change.GapSetSCN || g.Cause == change.GapReset) && scn <= g.After
	})
	g := l.newGap(change.GapSetSCN, after, scn)
	if g.All = g.All || accept; scn > after {
		moved.Gaps = append(moved.Gaps, g)
	} else if accept && scn < l.position.LastCommit { // another incarnation need not have those commits
		g.Cause = change.GapIncarnation
		moved.Gaps = append(moved.Gaps, g)
	}
}
