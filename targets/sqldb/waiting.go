package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/redoload/redoload/loader/change"
)

// waitingRoom is a temporary table for rows that arrived at a key that is taken.
// Oracle checks keys only at the end of a statement, so "SET id = id + 1" passes
// through states that the target cannot hold. Such a row waits here, whole, until
// its source transaction ends. Two rows share a key meanwhile, so changes find it
// by its source ROWID. Nothing about it stays in memory.
type waitingRoom struct {
	count int64
	// listed says that the table is in applier.crowded.
	listed bool

	rows *writer
	// A row comes in from an insert, with the map's columns, or is moved here from
	// the table with all of the table's. It goes back with the same ones, so that
	// the target's own columns get their defaults or keep their values.
	insertIn, moveIn, insertOut, moveOut statement
	// renumber records which change gave a waiting row its key.
	renumber statement
	next     statement
}

// stuckRow is a waiting row that its table refused at the end of the transaction.
type stuckRow struct {
	ordinal int64
	cause   error
}

func (s *stuckRow) Error() string { return s.cause.Error() }
func (s *stuckRow) Unwrap() error { return s.cause }

// mayWait reports whether a row failed on a key that its transaction may yet free.
func (a *applier) mayWait(row *change.Row, err error) bool {
	f, _ := a.dialect.diagnose(err)
	return f == faultDuplicate && row.Op != change.Delete && len(row.Map.Key) > 0 && row.RowID != change.RowID{}
}

// admit counts one more waiting row, and makes the table's room if it has none.
func (a *applier) admit(ctx context.Context, t *table) (*waitingRoom, error) {
	if t.waiting == nil {
		a.rooms++
		room, create := newWaitingRoom(a.dialect, t, "redoload_waiting_"+strconv.Itoa(a.rooms))
		if _, err := a.session.conn.ExecContext(ctx, create); err != nil {
			return nil, err
		}
		t.waiting = room
	}
	if !t.waiting.listed {
		t.waiting.listed, a.crowded = true, append(a.crowded, t)
	}
	t.waiting.count++
	return t.waiting, nil
}

func newWaitingRoom(s syntax, t *table, name string) (room *waitingRoom, create string) {
	columns := make([]string, len(t.stored))
	for i := range columns {
		columns[i] = "c" + strconv.Itoa(i+1)
	}
	name, create = s.(*sqlite).temporary(name, columns)
	mapped := len(t.all)
	out := func(n int) statement {
		return statement{text: fmt.Sprintf("%s INTO %s (%s) SELECT %s FROM %s WHERE source_rowid = %s",
			s.verb("INSERT"), t.rows.name, commas(t.stored[:n]), commas(columns[:n]), name, s.marker(1))}
	}
	move := &markers{syntax: s}
	return &waitingRoom{
		rows: newWriter(s, name, columns, func(m *markers) string { return "source_rowid = " + m.next() }),
		insertIn: statement{text: fmt.Sprintf("INSERT INTO %s (%s, source_rowid, ordinal, moved) VALUES (%s, 0)",
			name, commas(columns[:mapped]), (&markers{syntax: s}).list(mapped+2))},
		moveIn: statement{text: fmt.Sprintf("INSERT INTO %s (source_rowid, ordinal, moved, %s) SELECT %s, 1, %s FROM %s WHERE %s",
			name, commas(columns), move.list(2), commas(t.stored), t.rows.name, t.rows.where(move))},
		insertOut: out(mapped),
		moveOut:   out(len(columns)),
		renumber:  statement{text: fmt.Sprintf("UPDATE %s SET ordinal = %s WHERE source_rowid = %s", name, s.marker(1), s.marker(2))},
		next: statement{text: fmt.Sprintf(
			"SELECT source_rowid, ordinal, moved FROM %[1]s WHERE source_rowid = (SELECT MIN(source_rowid) FROM %[1]s)", name)},
	}, create
}

// insertAside lets a new row wait. Its values are in a.args.
func (a *applier) insertAside(ctx context.Context, t *table, row *change.Row) error {
	room, err := a.admit(ctx, t)
	if err != nil {
		return err
	}
	a.args = append(a.args, row.RowID.String(), a.ordinal)
	_, err = a.session.exec(ctx, &room.insertIn, a.args...)
	return err
}

// moveAside takes a row out of its table, which frees its old key, and updates
// it in the room. The new values and then the old key are in a.args.
func (a *applier) moveAside(ctx context.Context, t *table, row *change.Row) error {
	room, err := a.admit(ctx, t)
	if err != nil {
		return err
	}
	id, values, key := row.RowID.String(), a.args[:len(a.changed)], a.args[len(a.changed):]
	if _, err := a.session.exec(ctx, &room.moveIn, slices.Concat([]any{id, a.ordinal}, key)...); err != nil {
		return err
	}
	if _, err := a.session.exec(ctx, &t.rows.delete, key...); err != nil {
		return err
	}
	_, err = a.session.exec(ctx, room.rows.update(a.changed), append(values, id)...)
	return err
}

// changeWaiting applies an update or delete if its row is waiting. The new values are in a.args.
func (a *applier) changeWaiting(ctx context.Context, room *waitingRoom, row *change.Row) (done bool, err error) {
	id := row.RowID.String()
	n, err := a.session.exec(ctx, room.rows.changing(row, a.changed), append(a.args, id)...)
	if err != nil || n == 0 {
		return false, err
	}
	if row.Op == change.Delete {
		room.count--
	} else if row.ChangesKey() {
		_, err = a.session.exec(ctx, &room.renumber, a.ordinal, id)
	}
	return true, err
}

// settle puts every waiting row into its table, at the end of a source transaction.
func (a *applier) settle(ctx context.Context) error {
	for _, t := range a.crowded {
		room := t.waiting
		for room.listed = false; room.count > 0; room.count-- {
			var id string
			var ordinal int64
			var moved bool
			if err := a.session.scan(ctx, &room.next, nil, &id, &ordinal, &moved); err != nil {
				return err
			}
			out := &room.insertOut
			if moved {
				out = &room.moveOut
			}
			if err := inserted(a.session.exec(ctx, out, id)); err != nil {
				return &stuckRow{ordinal: ordinal, cause: err}
			}
			if _, err := a.session.exec(ctx, &room.rows.delete, id); err != nil {
				return err
			}
		}
	}
	a.crowded = a.crowded[:0]
	return nil
}

// blameStuck reads the checkpoint again to name the change, whose batch is long gone.
func (a *applier) blameStuck(rows change.Rows, stuck *stuckRow) error {
	left := stuck.ordinal
	err := rows.Scan(func(batch []change.Row) error {
		if left <= int64(len(batch)) {
			return a.blame(&batch[left-1], stuck.cause)
		}
		left -= int64(len(batch))
		return nil
	})
	if err == nil {
		err = errors.Join(stuck, errors.New("the checkpoint has fewer rows than before"))
	}
	return err
}
