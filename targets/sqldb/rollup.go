package sqldb

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// A Rollup is told of no deletes, so the row that it finds at a new key is either dead, or is going
// to move later in the same statement, as in "SET id = id + 1". Where no key changes, it is dead and is
// replaced at once. Otherwise the arrival waits until its statement is surely over, behind any
// that came to the key before it. Then a row that is still there, and does not wait itself, is dead.

// errQueued is the obstacle of an edit whose key a waiting one has or wants.
var errQueued = errors.New("another change waits at that key")

// transactionOver is the ordinal through which statements are over when all waiting edits must go.
const transactionOver = math.MaxInt64

func (t *table) keepsDead() bool { return t.m.Action == change.Rollup && len(t.m.Key) > 0 }

// replaces reports whether every row that is in the way of a new one is dead, and nothing else can make that wait.
func (t *table) replaces() bool { return t.keepsDead() && !t.ground.moves && !t.ordered }

// arrives reports whether an edit brings a row to a key at which a dead one may be.
func (e *edit) arrives() bool {
	return e.t.keepsDead() && (!e.op.HasBefore() || e.changesAny(e.t.m.Key))
}

// hidesDead reports whether an edit arrives at a key with a NULL, at which no index would report a dead row.
func (e *edit) hidesDead() bool { return e.arrives() && !e.t.plainKey(e.after) }

// findMoves looks ahead for changes of key in the tables that keep deleted rows.
func (a *applier) findMoves(rows change.Rows) error {
	needed := false
	for _, t := range a.tables {
		t.ground.moves, needed = false, needed || t.ground.rollup
	}
	if !needed {
		return nil
	}
	return rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			if row := &batch[i]; row.ChangesKey() && a.tables[row.Map] != nil {
				a.tables[row.Map].ground.moves = true
			}
		}
		return nil
	})
}

// arrive applies such an edit, or returns the database's error or errQueued. After either, it must be undone.
func (a *applier) arrive(ctx context.Context, e *edit, mayWait bool) error {
	room := &a.waiting
	if queued, err := room.blocks(ctx, e); err != nil {
		return err
	} else if queued {
		return errQueued
	}
	sure := e.op == change.Read || e.t.replaces() || e.ordinal <= room.over && room.over != transactionOver
	if !sure && mayWait && e.ordinal > room.over {
		if e.unsure() {
			return errQueued
		}
		return a.single(ctx, e)
	}
	found, kept, err := a.replace(ctx, e)
	if !sure && e.t.ground.moves && (found || e.unsure() && (e.op == change.Update || e.rekeyed)) {
		a.presumed.add(e)
	}
	if kept || err != nil {
		return err
	}
	return a.single(ctx, e)
}

// replace deletes the row at an edit's new key. Or it keeps it, and gives it the new values: where
// that is a loaded row, which has columns that the source has dropped, or where others may refer to it.
func (a *applier) replace(ctx context.Context, e *edit) (found, kept bool, err error) {
	t, dead := e.t, *e
	dead.op, dead.after, dead.before = change.Delete, nil, make([]change.Value, len(e.after))
	for _, i := range t.m.Key {
		dead.before[i] = e.after[i]
	}
	switch referenced := t.rows.layout.referenced; {
	case e.op == change.Read || e.op == change.Insert && referenced && !e.leftToLoad():
		if a.args, err = e.bind(a.args[:0], e.after, t.all); err != nil {
			return false, false, err
		}
		dead.op, dead.after = change.Update, e.after
	case referenced && a.cascades: // its children may be the new row's by now
		return false, false, nil
	}
	parentGone := a.tally.parentGone
	n, err := a.modify(ctx, &dead)
	a.tally.parentGone = parentGone
	return n > 0, n > 0 && dead.op == change.Update, err
}

// presumptions are the keys whose rows one source transaction has taken for dead before its end, since an arrival could not wait.
type presumptions struct {
	transaction int64
	// successors has the row that came to each. Beyond mostPresumptions, any key may be one.
	successors map[presumption]change.RowID
}

type presumption struct {
	ground *ground
	key    string
}

const mostPresumptions = 100_000

func (p *presumptions) add(e *edit) {
	if p.successors == nil {
		p.successors = map[presumption]change.RowID{}
	}
	if len(p.successors) < mostPresumptions {
		p.successors[presumption{e.t.ground, string(appendKey(nil, e.after, e.t.key))}] = e.rowID
	}
}

// check sees each edit in its turn, and refuses one that may show such a row to have lived.
func (p *presumptions) check(e *edit) error {
	if e.transaction != p.transaction || len(p.successors) == 0 || !e.t.ground.rollup || !e.changesAny(e.t.m.Key) {
		return nil
	}
	successor, taken := p.successors[presumption{e.t.ground, string(appendKey(nil, e.before, e.t.key))}]
	if taken && e.rowID.Known() && successor == e.rowID || !taken && len(p.successors) < mostPresumptions {
		return nil
	}
	return e.refuse("let the change be discarded with On_Error, and then resync the table", "the transaction shifts keys of %s, and with no ROWID or a NULL in the key, a Rollup cannot tell living rows from deleted ones",
		destination(e.t.m))
}

// beforeRollup gets the waiting edits ready for the next one of a table that keeps deleted rows.
func (a *applier) beforeRollup(ctx context.Context, e *edit) error {
	room := &a.waiting
	if !e.op.HasBefore() { // a row that waits under the same ROWID has been deleted
		return room.exec(ctx, "UPDATE edits SET place = NULL WHERE place = ?", room.place(e))
	}
	if !e.changesAny(e.t.m.Key) {
		return nil
	}
	earlier, err := room.find(ctx, e)
	if earlier == nil || err != nil {
		return err
	}
	return a.conclude(ctx, earlier)
}

// conclude applies a waiting edit whose row is about to move on, and those that came to its key before it.
// A statement moves a row once, so theirs are over.
func (a *applier) conclude(ctx context.Context, e *edit) error {
	room := &a.waiting
	room.over = max(room.over, e.ordinal)
	holder, err := room.get(ctx, "SELECT ordinal, edit FROM edits JOIN wants USING (ordinal) WHERE value = ?", room.markedKey(e, keyHeld, e.after))
	if holder != nil && holder.changesAny(holder.t.m.Key) {
		_, err = a.stepAside(ctx, holder)
	}
	if err == nil {
		err = room.exec(ctx, "UPDATE edits SET turn = -ordinal WHERE ordinal IN (SELECT ordinal FROM wants WHERE value = ? AND ordinal <= ?)",
			room.markedKey(e, keyWanted, e.after), e.ordinal)
	}
	if err == nil {
		_, err = a.tryDue(ctx, false)
	}
	if err != nil {
		return err
	}
	if left, err := room.find(ctx, e); left == nil || !left.arrives() {
		return err
	}
	return e.refuse("drop the table's foreign keys, and its unique keys but for the primary key, and run again",
		"a key of %s keeps the row from its place until it has moved on, and a Rollup cannot skip that step", destination(e.t.m))
}

// The marks of a key that a waiting edit's row has in the target, and of one that it wants.
const (
	keyHeld byte = iota + 1
	keyWanted
)

func (r *waitingRoom) markedKey(e *edit, mark byte, image []change.Value) []byte {
	return appendKey(append(r.groundOf(e), mark), image, e.t.key)
}

// eachKey runs a statement on the keys that an edit keeps others from while it waits.
func (r *waitingRoom) eachKey(ctx context.Context, e *edit, text string) (err error) {
	if e.t.ground.rollup && e.op.HasBefore() {
		err = r.exec(ctx, text, r.markedKey(e, keyHeld, e.before), e.ordinal)
	}
	if err == nil && e.t.ground.rollup && (!e.op.HasBefore() || e.changesAny(e.t.m.Key)) {
		err = r.exec(ctx, text, r.markedKey(e, keyWanted, e.after), e.ordinal)
	}
	return err
}

// blocks reports whether a waiting edit's row is at an edit's new key, or has come to it earlier.
func (r *waitingRoom) blocks(ctx context.Context, e *edit) (blocked bool, err error) {
	if r.count == 0 || !slices.Contains(r.grounds, e.t.ground) {
		return false, nil
	}
	query := r.store.statement(`SELECT EXISTS (SELECT 1 FROM wants WHERE value = ?1 AND ordinal <> ?3)
		OR EXISTS (SELECT 1 FROM wants WHERE value = ?2 AND ordinal < ?3)`)
	err = r.store.scan(ctx, query, []any{r.markedKey(e, keyHeld, e.after), r.markedKey(e, keyWanted, e.after), e.ordinal}, &blocked)
	return blocked, roomError(err)
}
