package sqldb

import (
	"context"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Oracle checks keys at the end of a statement, so "SET id = id + 1" passes through states
// that the target cannot hold. An edit that meets a unique or foreign key therefore waits, at
// most until its source transaction ends. Meanwhile its row stays in the target as it was,
// and later changes to that row are known by their ROWID.

// carefully applies one edit, or lets it wait.
func (a *applier) carefully(ctx context.Context, e *edit) (err error) {
	last, room := e.last, &a.waiting
	if e.transaction != a.presumed.transaction {
		a.presumed = presumptions{transaction: e.transaction}
	}
	switch {
	case room.count == 0:
	case e.op.HasBefore() && !e.rowID.Known() && room.has(e.t):
		err = a.settle(ctx)
	case !e.op.HasBefore() && !e.rowID.Known() && room.count != room.stuck:
		// It cannot wait, and may need a key that a waiting row is to give up.
		_, err = a.untangle(ctx)
	case e.op == change.Delete && e.t.rows.layout.referenced && room.exposed > 0:
		// A row that waits to leave its parent must not go with it.
		var refused error
		if refused, err = a.untangle(ctx); err == nil && room.exposed > 0 {
			err = refused
		}
	case e.t.rows.layout.references && e.t != room.newest && room.count >= 2*room.stuck:
		// The parents' statement is likely over, and their children need them in place.
		// That may be wrong, so it is tried again only when twice as many wait.
		_, err = a.untangle(ctx)
	}
	if err == nil && room.count > 0 && e.t.keepsDead() {
		err = a.beforeRollup(ctx, e)
	}
	if err == nil {
		err = a.presumed.check(e)
	}
	if err == nil && room.count > 0 && e.op.HasBefore() {
		e, err = a.merged(ctx, e)
	}
	if err == nil && e != nil {
		var obstacle error
		if obstacle, err = a.attempt(ctx, e); obstacle != nil {
			err = a.wait(ctx, e)
		}
	}
	if err == nil && last {
		err = a.settle(ctx)
		a.tally.parentGone = false
	}
	return err
}

// attempt applies an edit, or returns an obstacle that other edits may remove.
func (a *applier) attempt(ctx context.Context, e *edit) (obstacle, err error) {
	// A delete that came late could cascade to rows that have arrived since.
	mayWait := e.rowID.Known() && (e.op != change.Delete || !a.cascades) && (!a.traits.errorSpoils || a.traits.savepoint != "")
	step := func() error { return a.single(ctx, e) }
	if e.arrives() {
		mayWait = mayWait && e.t.plainKey(e.after) && !e.t.replaces()
		step = func() error { return a.arrive(ctx, e, mayWait) }
	}
	if !mayWait {
		return nil, a.blame(e, step())
	}
	// A delete has no verb that overrules the ON CONFLICT ROLLBACK of a table that its trigger writes to.
	unsure := e.op == change.Delete && e.t.rows.layout.triggers || e.arrives() && e.ordinal <= a.waiting.over
	objection, err := a.guarded(ctx, unsure, step)
	if objection == nil || err != nil {
		return nil, err
	}
	if f, _ := a.diagnose(objection); f == faultDuplicate || f == faultReference {
		return objection, nil
	}
	return nil, a.blame(e, objection)
}

// guarded is undoable for a step that changes rows with one statement. It is unsure if an objection may leave
// some of it, or end the transaction. The undo then fails, before a later statement could commit alone.
func (a *applier) guarded(ctx context.Context, unsure bool, step func() error) (objection, err error) {
	if a.traits.errorSpoils || unsure && a.traits.savepoint != "" {
		return a.undoable(ctx, step)
	}
	if err = step(); err != nil && a.isObjection(err) {
		return err, nil
	}
	return nil, err
}

// merged takes out the edit that waits for the same row, if any, and returns the sum of both, or nil for nothing.
func (a *applier) merged(ctx context.Context, e *edit) (*edit, error) {
	sum, err := a.waiting.find(ctx, e)
	if sum == nil || err != nil {
		return e, err
	}
	if slices.ContainsFunc(e.t.m.Key, func(i int) bool { return !sum.after[i].Equal(e.before[i]) }) {
		return nil, e.refuse("resync the table, and drop its unique and foreign keys in the target but for the primary key",
			"it has the ROWID of another row that waits for a key of %s", destination(e.t.m))
	}
	if err := a.waiting.remove(ctx, sum); err != nil {
		return nil, err
	}
	if e.op == change.Delete {
		if sum.op != change.Update {
			return nil, nil
		}
		sum.op, sum.after, sum.ordinal = e.op, nil, e.ordinal
		return sum, nil
	}
	for _, i := range e.changed(nil) {
		if _, err := e.convert(e.after[i], i); err != nil {
			return nil, err
		}
		sum.after[i] = e.after[i]
	}
	// A duplicate is blamed on the change that brought it.
	if slices.ContainsFunc(e.t.uniques, e.changesAny) {
		sum.ordinal = e.ordinal
	}
	return sum, nil
}

// settle applies every edit that waits, or refuses the first that cannot be applied.
func (a *applier) settle(ctx context.Context) error {
	if a.waiting.count == 0 {
		return nil
	}
	a.waiting.over = transactionOver
	refused, err := a.untangle(ctx)
	a.waiting.over = 0
	if a.countMissed(); err != nil {
		return err
	}
	return refused
}

// untangle applies the waiting edits that it can, and returns the refusal of the first that is left.
// Each wakes those that want the values it gives up, so a chain takes one round in any order.
// Further rounds are for what the log does not show, and one that steps aside is for cycles.
func (a *applier) untangle(ctx context.Context) (refused, err error) {
	room := &a.waiting
	// stalled is how many were waiting when rows last stepped aside.
	for backward, stalled := true, int64(0); room.count > 0; backward = !backward {
		before := room.count
		if refused, err = a.round(ctx, backward, false); err != nil {
			return nil, err
		}
		if room.count < before {
			continue
		} else if room.count == stalled {
			break
		}
		stalled = room.count
		if _, err = a.round(ctx, backward, true); err != nil {
			return nil, err
		}
	}
	if room.stuck = room.count; room.count == 0 {
		return nil, nil
	}
	return refused, nil
}

func (a *applier) round(ctx context.Context, backward, aside bool) (refused, err error) {
	if err := a.waiting.wakeAll(ctx, backward); err != nil {
		return nil, err
	}
	return a.tryDue(ctx, aside)
}

// tryDue attempts the edits that are due, and those that they wake.
func (a *applier) tryDue(ctx context.Context, aside bool) (refused, err error) {
	room := &a.waiting
	var first int64
	for {
		e, err := room.next(ctx)
		if e == nil || err != nil {
			return refused, err
		}
		obstacle, err := a.attempt(ctx, e)
		if err != nil {
			return nil, err
		}
		if obstacle == nil {
			if err = room.remove(ctx, e); err == nil {
				err = room.wake(ctx, e)
			}
		} else if f, _ := a.diagnose(obstacle); aside && f == faultDuplicate && e.op == change.Update {
			aside, err = a.stepAside(ctx, e)
		}
		if err != nil {
			return nil, err
		}
		if obstacle != nil && (refused == nil || e.ordinal < first) {
			refused, first = a.blame(e, obstacle), e.ordinal
		}
	}
}
