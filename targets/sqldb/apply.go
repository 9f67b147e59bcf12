package sqldb

import (
	"context"
	"errors"
	"fmt"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

const cureDrift = "the target has drifted from the source: put the row right in the target, and run again"

// applier runs a checkpoint's rows against their tables, in the source's order.
type applier struct {
	dialect dialect
	tables  map[*change.Map]*table
	session *session

	// ordinal counts the rows of one write, from 1.
	ordinal int64
	// crowded lists the tables in which rows of this source transaction have waited.
	crowded []*table
	// rooms counts the session's waiting rooms, to name them.
	rooms int

	args    []any
	changed []int
	// wide is the current row, with its ROWID as a column.
	wide  change.Row
	rowID []byte
}

// reset forgets what went with the session.
func (a *applier) reset() {
	for _, t := range a.tables {
		t.waiting = nil
	}
	a.session, a.crowded, a.rooms = nil, nil, 0
}

func (a *applier) write(ctx context.Context, s *session, rows change.Rows) error {
	a.session, a.ordinal = s, 0
	// The arguments may point to a batch's bytes, or to a large value.
	defer func() { clear(a.args[:cap(a.args)]) }()
	// The driver starts a goroutine for each statement that can be cancelled.
	steady := context.WithoutCancel(ctx)
	var t *table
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
			}
			if a.ordinal++; row.Map.Waits {
				continue
			}
			var err error
			if t.m != row.Map {
				if row, err = a.withRowID(t, row); err != nil {
					return err
				}
			}
			if err := a.apply(steady, t, row); err != nil {
				return a.blame(row, err)
			}
			if row.Last && len(a.crowded) > 0 {
				if err := a.settle(steady); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		err = a.settle(steady)
	}
	if stuck, ok := errors.AsType[*stuckRow](err); ok {
		return a.blameStuck(rows, stuck)
	}
	return err
}

func (a *applier) apply(ctx context.Context, t *table, row *change.Row) (err error) {
	switch {
	case row.Op == change.Insert || row.Op == change.Read:
		return a.insert(ctx, t, row)
	case row.Op == change.Truncate || row.Creates:
		// A table that was dropped keeps its rows here until one of its name is created.
		_, err := a.session.conn.ExecContext(ctx, "DELETE FROM "+t.rows.name)
		return err
	case row.Op == change.DDL:
		return nil // Prepare has seen to the columns
	}
	if err := t.identifiable(row); err != nil {
		return err
	}
	a.changed = a.changed[:0]
	for i, value := range row.After {
		if !value.IsAbsent() && !value.Shares(row.Before[i]) && !value.Equal(row.Before[i]) {
			a.changed = append(a.changed, i)
		}
	}
	if a.args, err = t.bind(a.args[:0], row, row.After, a.changed); err != nil {
		return err
	}
	if t.waiting != nil && t.waiting.count > 0 {
		if done, err := a.changeWaiting(ctx, t.waiting, row); done || err != nil {
			return err
		}
	}
	if a.args, err = t.bind(a.args, row, row.Before, t.match); err != nil {
		return err
	}
	if t.variants != nil {
		if err := a.requireOneVariant(ctx, t, row); err != nil {
			return err
		}
	}
	n, err := a.session.exec(ctx, t.rows.changing(row, a.changed), a.args...)
	switch {
	case err != nil && a.mayWait(row, err):
		return a.moveAside(ctx, t, row)
	case err == nil && n == 0:
		return format.Reject(row, "the %s finds no row in %s", row.Op, destination(t.m)).WithCure(cureDrift)
	}
	return err
}

// changing returns the statement for an update or a delete.
func (w *writer) changing(row *change.Row, changed []int) *statement {
	if row.Op == change.Delete {
		return &w.delete
	}
	return w.update(changed)
}

func (a *applier) insert(ctx context.Context, t *table, row *change.Row) (err error) {
	if a.args, err = t.bind(a.args[:0], row, row.After, t.all); err != nil {
		return err
	}
	n, err := a.session.exec(ctx, &t.rows.insert, a.args...)
	if err != nil && a.mayWait(row, err) {
		return a.insertAside(ctx, t, row)
	}
	return inserted(n, err)
}

// errDropped is an insert that neither failed nor added its row.
var errDropped = errors.New("a trigger dropped it")

func inserted(n int64, err error) error {
	if err == nil && n == 0 {
		return errDropped
	}
	return err
}

// identifiable rejects an update or delete that the log does not tie to a row.
func (t *table) identifiable(row *change.Row) error {
	if len(t.m.Key) > 0 {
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

// requireOneVariant rejects a change that could mean any of several different rows.
func (a *applier) requireOneVariant(ctx context.Context, t *table, row *change.Row) error {
	var n int64
	if err := a.session.scan(ctx, t.variants, a.args[len(a.changed):], &n); err != nil || n <= 1 {
		return err
	}
	return format.Reject(row, "the table has no key, and the %s matches rows of %s that differ only in LOB or LONG columns", row.Op, destination(t.m)).
		WithCure("give the source table a primary key, or leave it out with Exclude")
}

// blame turns the database's objection to a row into a rejection of that row.
func (a *applier) blame(row *change.Row, err error) error {
	cure := cureDrift
	for _, t := range a.tables {
		if (t.source == row.Map || t.m == row.Map) && t.duplicateCure != "" {
			cure = t.duplicateCure
		}
	}
	switch f, _ := a.dialect.diagnose(err); {
	case f == faultDuplicate && row.ChangesKey():
		return format.Reject(row, "duplicate key in %s: its new key %s is taken: %v", destination(row.Map), newKey(row), err).WithCure("%s", cure)
	case f == faultDuplicate:
		return format.Reject(row, "duplicate key in %s: %v", destination(row.Map), err).WithCure("%s", cure)
	case f == faultRow || errors.Is(err, errDropped):
		return format.Reject(row, "%s refuses the row: %v", destination(row.Map), err).
			WithCure("change the target table so that it takes the row, and run again")
	}
	return err
}
