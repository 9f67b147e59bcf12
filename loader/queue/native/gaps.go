package native

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Gap is a change.Gap that the writer has come by in mid-run. One that a move of its position has left shows in Mark.Moved.
type Gap struct {
	Cause   change.GapCause `json:"cause"`
	After   uint64          `json:"after,omitempty"`
	Through uint64          `json:"through"`
	XID     change.XID      `json:"xid,omitzero"`
}

// gapsOf returns the gaps that are first stored with this position.
func gapsOf(position change.Position, records []change.Record) (fresh []Gap, err error) {
	stored := map[string]json.RawMessage{}
	for _, record := range records {
		stored[record.Key] = record.Value
	}
	gaps, err := change.ReadGaps(stored)
	for _, g := range gaps {
		if g.Serial == position.Serial && g.Through != 0 {
			fresh = append(fresh, Gap{Cause: g.Cause, After: g.After, Through: g.Through, XID: g.XID})
		}
	}
	return fresh, err
}

// lacks returns the gaps in the next unit that lie after the reader's start.
func (r *Replay) lacks(mark *Mark) []Gap {
	all := slices.Clone(mark.Gaps)
	switch was := r.progress.Source.Resetlogs; {
	case !mark.Moved:
	case mark.SCN > mark.From:
		all = append(all, Gap{Cause: change.GapSetSCN, After: mark.From, Through: mark.SCN})
	case mark.SCN < mark.From && was != 0 && was != mark.Source.Resetlogs:
		all = append(all, Gap{Cause: change.GapIncarnation, After: mark.From, Through: max(mark.SCN, 1)})
	}
	slices.SortFunc(all, func(a, b Gap) int { return cmp.Compare(a.Through, b.Through) })
	return slices.DeleteFunc(all, func(g Gap) bool { return g.Through <= r.cursor.After || mark.Written.Before(r.cursor.NotBefore) })
}

// passedGaps hands over the gaps that the progress has reached, which may be within a unit.
func (r *Replay) passedGaps() (gaps change.Gaps) {
	passed := r.cursor.Gaps
	for p := r.pending; p != nil && (p.passed > 0 || r.over) && len(p.gaps) > 0 && p.gaps[0].Through <= r.progress.SCN; p.gaps = p.gaps[1:] {
		passed = append(passed, p.gaps[0])
	}
	for _, g := range passed {
		gaps = append(gaps, change.Gap{Cause: g.Cause, After: g.After, Through: g.Through, XID: g.XID})
	}
	r.cursor.Gaps = nil
	return gaps
}
