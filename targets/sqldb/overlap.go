package sqldb

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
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
			err = room.put(ctx, e)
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

// stepAside frees the unique values that a waiting update is to give up, by moving its row to
// NULL or an unused value. The row is never deleted, so its children and other columns stay.
func (a *applier) stepAside(ctx context.Context, e *edit) (moved bool, err error) {
	const tries = 64
	t := e.t
	for try := range tries {
		step, idle := *e, false
		step.after = slices.Clone(e.before)
		for _, unique := range t.uniques {
			if e.changesAny(unique) {
				movable := slices.DeleteFunc(slices.Clone(unique), func(i int) bool { return !e.mayMove(i, try >= tries/2) })
				i := movable[len(movable)-1-try%len(movable)]
				step.after[i] = change.Null()
				if try > 0 || t.columns[i].notNull || slices.Contains(t.m.Key, i) {
					step.after[i] = spare(&t.m.Columns[i], try)
				}
				idle = idle || !step.changes(i) && !step.after[i].IsNull()
			}
		}
		if idle {
			continue
		}
		objection, err := a.guarded(ctx, true, func() error {
			n, err := a.modifyUnchecked(ctx, &step, try >= tries/2)
			return expect(1, min(n, 1), err)
		})
		if err != nil {
			return false, err
		} else if objection != nil {
			continue
		}
		if err := a.waiting.wake(ctx, e); err != nil {
			return false, err
		}
		return true, a.waiting.moved(ctx, e, &step)
	}
	return false, nil
}

// mayMove reports whether a column can step aside, since the update puts it right afterwards.
// At a pinch, so can one that keeps its value, unless children might follow it.
func (e *edit) mayMove(i int, pinch bool) bool {
	return e.changes(i) || pinch && !e.after[i].IsAbsent() && !e.t.m.Columns[i].IsLong() && !e.t.rows.layout.referenced
}

// modifyUnchecked is modify, at a pinch with no CHECK constraints, which may leave no value unused.
func (a *applier) modifyUnchecked(ctx context.Context, e *edit, pinch bool) (int64, error) {
	if !pinch || a.traits.uncheck == "" {
		return a.modify(ctx, e)
	}
	if _, err := a.session.conn.ExecContext(ctx, a.traits.uncheck); err != nil {
		return 0, err
	}
	n, err := a.modify(ctx, e)
	if _, err := a.session.conn.ExecContext(ctx, a.traits.recheck); err != nil {
		return 0, err
	}
	return n, err
}

// spare returns a value, as Oracle stores it, that a column may hold and few rows have. Its
// size varies with the try, since the column's room and checks are the server's to judge.
func spare(c *change.Column, try int) change.Value {
	size := 8 >> (try % 4)
	data := make([]byte, size)
	random := func(least, most int) byte { return byte(least + rand.IntN(most-least+1)) }
	switch t := c.Type; {
	case t == change.Number || t == change.Float:
		negative := try%8 >= 4
		for i := range data {
			if data[i] = random(2, 100); size == 1 && try%16 < 8 {
				data[i] = random(2, 10)
			}
			if negative {
				data[i] = 102 - data[i]
			}
		}
		if negative {
			return change.Bytes(slices.Concat([]byte{^byte(192 + size)}, data, []byte{102}))
		}
		data = slices.Insert(data, 0, byte(192+size))
	case t == change.Date || t == change.Timestamp || t == change.TimestampLocal || t == change.TimestampZoned:
		if data = []byte{random(120, 189), random(100, 199), random(1, 12), random(1, 28), 1, 1, 1}; t == change.TimestampZoned {
			data = append(data, 20, 60) // +00:00
		}
	case t == change.IntervalYear:
		data = []byte{0x80, 0, 0, random(0, 255), random(60, 71)}
	case t == change.IntervalDay:
		data = []byte{0x80, 0, 0, random(0, 255), random(60, 83), random(60, 119), random(60, 119), 0x80, 0, 0, 0}
	case t == change.BinaryFloat:
		data = []byte{0xC4, random(0, 255), random(0, 255), random(0, 255)}
	case t == change.BinaryDouble:
		data = binary.BigEndian.AppendUint32([]byte{0xC0, 0x90, 0, 0}, rand.Uint32())
	case t == change.RowIDType || t == change.URowID:
		data = binary.BigEndian.AppendUint64([]byte{2, 0}, rand.Uint64())
	case t.IsText() || t.IsBinary():
		if data = nil; try%8 >= 4 && c.Length > 0 {
			size = min(c.Length, 2000) // a column of fixed length takes no less
		}
		for range size {
			if letter := random('0', 'z'); c.Charset == change.AL16UTF16 {
				data = binary.BigEndian.AppendUint16(data, uint16(letter))
			} else {
				data = append(data, letter)
			}
		}
	default:
		return change.Null()
	}
	return change.Bytes(data)
}
