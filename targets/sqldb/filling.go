package sqldb

import (
	"context"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// While a Rollup is being loaded, its table may lack a living row, or have it as it was before an edit or a gap.
// A free key then does not show that no row is about to leave it. So where keys change, each arrival waits
// until its statement is over, lest a later change take it for the row that is missing.

// unsure reports whether an edit comes to a key that a row which the table lacks may still have.
func (e *edit) unsure() bool {
	return e.t.ground.filling && e.t.ground.moves && e.op != change.Read && e.arrives()
}

// forgetValues makes an update set all the columns that the log holds. The load may never come to its row.
func (e *edit) forgetValues() {
	for i := range e.before {
		if !slices.Contains(e.t.m.Key, i) {
			e.before[i] = change.Value{}
		}
	}
}

// leftToLoad reports whether an edit cannot make a row that the table lacks, so that the load must bring it.
func (e *edit) leftToLoad() bool {
	return e.t.source.Filling && slices.ContainsFunc(e.after, change.Value.IsAbsent)
}

// wait puts an edit in the waiting room. An update whose row is not loaded yet waits as an insert.
func (a *applier) wait(ctx context.Context, e *edit) error {
	if e.op == change.Update && e.t.source.Filling {
		other := *e
		other.after = nil // so that modify only counts
		if n, err := a.modify(ctx, &other); err != nil {
			return err
		} else if n == 0 {
			other.op, other.before, other.after = change.Insert, nil, e.after
			other.rekeyed = e.changesAny(e.t.m.Key)
			e = &other
		}
	}
	return a.waiting.put(ctx, e)
}
