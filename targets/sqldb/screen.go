package sqldb

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// TakesBack implements change.Screener.
func (t *Target) TakesBack() bool { return true }

// Screen implements change.Screener, in a transaction that is rolled back. It applies a
// window of rows at a time, so a rejection costs that window and not all rows before it.
func (t *Target) Screen(ctx context.Context, rows change.Rows, rejected func(error) bool) error {
	if t.dialect.traits().savepoint == "" {
		return nil
	}
	if err := t.screen(ctx, rows, rejected); err != nil {
		return err
	}
	_, err := t.Abort(ctx)
	return err
}

func (t *Target) screen(ctx context.Context, rows change.Rows, rejected func(error) bool) (err error) {
	defer func() { err = t.dropOn("write to", err) }()
	defer t.watch()(&err)
	if err := t.begin(ctx); err != nil {
		return err
	}
	if err := t.reshapeFor(ctx, rows); err != nil {
		return err
	}
	const fewest = 32
	bad := map[uint64]bool{}
	for after, size := uint64(0), uint64(fewest); ; {
		// A cut within a transaction would hide which rows have gone with their parents.
		w := &window{rows: rows, after: after, least: after + size, most: after + size}
		if t.applier.cascades {
			w.most = math.MaxUint64
		}
		fault, err := t.try(ctx, w, bad)
		if fault != nil && w.cut && t.applier.obstructed {
			w = &window{rows: rows, after: after, least: w.least, most: math.MaxUint64}
			fault, err = t.try(ctx, w, bad)
		}
		switch {
		case err != nil || fault == nil && w.end == 0:
			return err
		case fault == nil:
			after, size = w.end, 2*size
			continue
		case !rejected(fault):
			return fault
		}
		if bad[fault.Row], size = true, fewest; t.applier.cascades {
			continue
		}
		// The rows before it fail if they need a later one, as in a shift of keys.
		if cut, err := t.try(ctx, &window{rows: rows, after: after, least: fault.Row, most: fault.Row}, bad); err != nil {
			return err
		} else if cut == nil {
			after = fault.Row
		}
	}
}

// try applies a window without its bad rows, or undoes it and returns the rejection.
func (t *Target) try(ctx context.Context, w *window, bad map[uint64]bool) (*change.Error, error) {
	traits := t.dialect.traits()
	// The applier sets savepoints of its own within this one.
	send := func(statement string) (err error) {
		if statement != "" {
			_, err = t.session.conn.ExecContext(ctx, strings.ReplaceAll(statement, "redoload", "redoload_screen"))
		}
		return err
	}
	if err := send(traits.savepoint); err != nil {
		return nil, err
	}
	t.applier.obstructed = false
	err := t.applier.write(ctx, t.session, change.Filter(w, func(row *change.Row) bool { return !bad[row.Ordinal] }))
	fault, _ := errors.AsType[*change.Error](err)
	if fault != nil && fault.Row != 0 {
		err = send(traits.undo)
	}
	if err != nil {
		return nil, err
	}
	return fault, send(traits.release)
}

// window is the rows after an ordinal, through the first end of a transaction
// from least on, or through most. The rows of a load may end anywhere.
type window struct {
	rows               change.Rows
	after, least, most uint64
	// end is the last one, or 0 if the rows have run out before.
	end uint64
	// cut says that it ends within a transaction.
	cut bool
}

func (w *window) Scan(visit func([]change.Row) error) error {
	full := errors.New("the window is full")
	err := w.rows.Scan(func(batch []change.Row) error {
		for len(batch) > 0 && batch[0].Ordinal <= w.after {
			batch = batch[1:]
		}
		for i := range batch {
			if row := &batch[i]; row.Ordinal >= w.most || row.Ordinal >= w.least && (row.Last || row.Op == change.Read) {
				last := change.List{*row}
				last[0].Last, w.end, w.cut = true, row.Ordinal, !row.Last && row.Op != change.Read
				if err := change.List(batch[:i]).Scan(visit); err != nil {
					return err
				}
				return cmp.Or(visit(last), full)
			}
		}
		return change.List(batch).Scan(visit)
	})
	if errors.Is(err, full) {
		return nil
	}
	return err
}
