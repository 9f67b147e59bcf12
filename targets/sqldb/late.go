package sqldb

import (
	"context"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// mayCascadeLate reports whether the row is a retried delete that the database may pass on to other rows.
func (a *applier) mayCascadeLate(t *table, row *change.Row) bool {
	return a.cascades && row.Op == change.Delete && row.Commit.Retried && t.rows.layout.referenced
}

// deleteLate refuses such a delete if it touches another row. The source has logged the end of its own
// children, so any that are left may belong to a newer row with the same key.
func (a *applier) deleteLate(ctx context.Context, t *table, row *change.Row, ordinal int64) error {
	if err := a.drain(ctx); err != nil {
		return err
	}
	a.segment.add(t, row, ordinal, a.transaction, 0, false)
	e := a.segment.edits[0]
	before, err := a.countChildren(ctx, t)
	if _, ownChild := before[t.rows.name]; ownChild && err == nil {
		var own int64
		own, err = a.countOwn(ctx, &e)
		before[t.rows.name] -= own
	}
	if err == nil {
		err = a.drain(ctx)
	}
	if err != nil {
		return err
	}
	after, err := a.countChildren(ctx, t)
	for name, n := range after {
		if n < before[name] {
			return e.refuse("retry without the foreign key; or mend the row in the target, and drop its changes",
				"the delete would also delete or change rows of %s, which may be newer, through ON DELETE CASCADE or SET NULL", name)
		}
	}
	return err
}

// countOwn is countContent for the row of an edit.
func (a *applier) countOwn(ctx context.Context, e *edit) (int64, error) {
	args, err := e.matchArgs(nil)
	if err != nil {
		return 0, err
	}
	_, where, _ := strings.Cut(e.t.statement(countRows, nil, e.before).text, " FROM "+e.t.rows.name)
	return a.countContent(ctx, e.t.rows.layout.name, where, args...)
}
