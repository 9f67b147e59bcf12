package expect

import (
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// Bound is an SCN, and the number of changes that are committed at or below it.
type Bound struct {
	SCN  uint64
	Rows int
}

// Bounds returns rising SCNs at which to stop a workload: just below some commits and at them,
// and among those the first SCN that several commits share.
func Bounds(workload *model.Workload) (bounds []Bound) {
	changes := slices.Collect(workload.Changes())
	picks := []int{len(changes) / 3, 2 * len(changes) / 3}
	for i := len(changes) / 8; i < len(changes)*7/8; i++ {
		if changes[i].CommitSCN == changes[i+1].CommitSCN && changes[i].XID != changes[i+1].XID {
			picks = append(picks, i)
			break
		}
	}
	slices.Sort(picks)
	for _, i := range picks {
		for _, scn := range []uint64{changes[i].CommitSCN - 1, changes[i].CommitSCN} {
			if len(bounds) == 0 || scn > bounds[len(bounds)-1].SCN {
				bounds = append(bounds, Bound{scn, slices.IndexFunc(changes, func(c model.Change) bool { return c.CommitSCN > scn })})
			}
		}
	}
	return bounds
}
