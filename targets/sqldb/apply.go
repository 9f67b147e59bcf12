package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

// applier runs a checkpoint's rows against their tables, a segment at a time. The
// result is that of applying them one by one, in the source's order.
type applier struct {
	dialect   dialect
	onMissing grammar.OnMissing
	tables    map[*change.Map]*table
	// narrowed has the maps of which only some columns are copied.
	narrowed map[*change.Map]*narrowing
	session  *session
	traits   traits

	segment segment
	// loadRoom is the size at which the segment is full for the rows of a load.
	loadRoom int64
	sending  sending
	folder   folder
	waiting  waitingRoom
	tally    tally
	// transaction counts the source's transactions in this write, from 1.
	transaction int64
	presumed    presumptions
	// missing counts, for the last write, the updates and deletes that found no row.
	missing map[*change.Map]uint64
	// cascades says that some table's rows may go with their parents.
	cascades bool
	// obstructed says that an edit has been blamed on a key, which a later one might have freed.
	obstructed bool
	// bereft has the tables that lost rows when another was emptied, and that other one.
	bereft map[string]*table

	args    []any
	changed []int
}

// tally is what the applier knows of the rows so far. It is put back when they are undone.
type tally struct {
	// missed has the table of each change in this segment that found no row.
	missed []*table
	// parentGone says that this source transaction has deleted from a table that others refer to.
	parentGone bool
}

// reset forgets what went with the session.
func (a *applier) reset() { a.session = nil }

func (a *applier) write(ctx context.Context, s *session, rows change.Rows) error {
	rows = a.copied(rows)
	a.session, a.traits, a.tally = s, a.dialect.traits(), tally{}
	a.missing, a.bereft, a.cascades = map[*change.Map]uint64{}, map[string]*table{}, false
	for _, t := range a.tables {
		a.cascades = a.cascades || t.rows != nil && t.rows.layout.cascaded
	}
	a.transaction, a.presumed, a.loadRoom = 1, presumptions{}, firstBytes
	if err := a.findMoves(rows); err != nil {
		return err
	}
	defer a.release()
	// The driver starts a goroutine for each statement that can be cancelled.
	steady := context.WithoutCancel(ctx)
	var ordinal int64
	var t *table
	versions := map[tableName]*table{}
	err := rows.Scan(func(batch []change.Row) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i := range batch {
			row := &batch[i]
			if t == nil || t.source != row.Map {
				if t = a.tables[row.Map]; t == nil {
					return fmt.Errorf("the table for %s was not prepared", row.Table.FullName())
				}
				// Folding knows keys by their map, so two maps that do not know that they share a table must not meet in a segment.
				if other := versions[tableOf(t.m)]; other != nil && other.ground != t.ground {
					if err := a.flush(steady); err != nil {
						return err
					}
				}
				versions[tableOf(t.m)] = t
			}
			ordinal++
			if err := a.take(steady, t, row, ordinal); err != nil {
				return err
			}
			if row.Last {
				a.transaction++
			}
		}
		return nil
	})
	if err == nil {
		err = a.drain(steady)
	}
	if err == nil {
		err = a.requireChildren()
	}
	if err != nil {
		clear(a.missing)
	}
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.reject(rows)
	}
	return err
}

// release lets go of the rows, which may point to large values.
func (a *applier) release() {
	a.sending.abandon()
	clear(a.args[:cap(a.args)])
	a.segment.reset()
	a.folder.reset()
	a.waiting.close()
}

// take adds a row to the segment, or applies it after all that came before.
func (a *applier) take(ctx context.Context, t *table, row *change.Row, ordinal int64) error {
	if row.Map.Waits {
		return nil
	}
	if row.Op == change.Truncate || row.Op == change.DDL {
		// Prepare has seen to the columns. A table that was dropped keeps its rows until one of its name is created.
		if err := a.drain(ctx); err != nil || row.Op == change.DDL && !row.Creates {
			return err
		}
		return a.empty(ctx, t)
	}
	if rejected := t.identifiable(row); rejected != nil {
		if err := a.flush(ctx); err != nil {
			return err
		}
		return rejected
	}
	if a.mayCascadeLate(t, row) {
		return a.deleteLate(ctx, t, row, ordinal)
	}
	size := weigh(row)
	if filled := a.segment.size + size; filled > segmentBytes || filled > a.loadRoom && row.Op == change.Read {
		a.loadRoom = min(2*a.loadRoom, segmentBytes)
		if err := a.handOver(ctx); err != nil {
			return err
		}
	}
	// A large row goes alone and at once, so it needs no copy.
	alone := size > statementBytes
	if alone {
		if err := a.flush(ctx); err != nil {
			return err
		}
	}
	if a.segment.add(t, row, ordinal, a.transaction, size, !alone); alone {
		return a.flush(ctx)
	}
	return nil
}

// drain applies all rows so far, also those that wait.
func (a *applier) drain(ctx context.Context) error {
	if err := a.flush(ctx); err != nil {
		return err
	}
	return a.settle(ctx)
}

func (a *applier) flush(ctx context.Context) error {
	if err := a.handOver(ctx); err != nil {
		return err
	}
	return a.finish(ctx)
}

// oneByOne reports whether edits are not worth a batch, or not safe in one.
func (a *applier) oneByOne(edits []edit) bool {
	const fewest = 3
	// While rows wait, a key alone does not tell which row is meant.
	return len(edits) < fewest || a.waiting.count > 0 || a.traits.savepoint == ""
}

// run tries the edits together. If that fails it narrows them down, to the rows that need care.
func (a *applier) run(ctx context.Context, edits []edit) error {
	for len(edits) > 0 && a.oneByOne(edits) {
		if err := a.carefully(ctx, &edits[0]); err != nil {
			return err
		}
		edits = edits[1:]
	}
	if len(edits) == 0 {
		return nil
	}
	before := a.tally
	objection, err := a.undoable(ctx, func() error { return a.together(ctx, edits) })
	if err != nil || objection == nil {
		return err
	}
	a.tally = before
	return a.inParts(ctx, edits)
}

func (a *applier) inParts(ctx context.Context, edits []edit) error {
	const parts = 8
	for part := range slices.Chunk(edits, (len(edits)+parts-1)/parts) {
		if err := a.run(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// undoable runs a step under a savepoint. After an objection to its rows, nothing
// of it is left. After an error, the transaction may be gone, and nothing more is sent.
func (a *applier) undoable(ctx context.Context, step func() error) (objection, err error) {
	if _, err := a.session.conn.ExecContext(ctx, a.traits.savepoint); err != nil {
		return nil, err
	}
	if objection = step(); objection != nil {
		if !a.isObjection(objection) {
			return nil, objection
		}
		if _, err := a.session.conn.ExecContext(ctx, a.traits.undo); err != nil {
			return nil, fmt.Errorf("roll back after %q: %w", objection.Error(), err)
		}
	}
	if a.traits.release != "" {
		_, err = a.session.conn.ExecContext(ctx, a.traits.release)
	}
	return objection, err
}

// identifiable rejects a change that the log does not tie to a row.
func (t *table) identifiable(row *change.Row) error {
	switch {
	case t.source.ByRowID && !row.RowID.Known():
		return format.RejectWithoutRowID(row)
	case t.source.ByRowID || !row.Op.HasBefore():
		return nil
	case len(t.m.Key) > 0:
		return format.RequireKey(row)
	}
	for _, i := range t.match {
		if row.Before[i].IsAbsent() {
			return format.Reject(row, "the table has no key, and the log lacks column %s, so the row cannot be found", t.m.Columns[i].Name).
				WithCure("%s", format.LoggingCure(t.m.Source, "ALL"))
		}
	}
	return nil
}
