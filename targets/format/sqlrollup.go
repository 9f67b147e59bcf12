package format

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// rollUp writes an insert or an update for a copy that keeps deleted rows. A row that comes to a key
// first removes the one that has it. That may also be a live row which is about to leave, as in
// SET id = id + 1: it is then inserted again at its new key.
func (e *sqlEncoder) rollUp(out *Buffer, m *Message, layout *sqlLayout) error {
	row := m.Row
	if *row.Commit != e.arrived.commit || m.Seq <= e.arrived.seq {
		if err := e.arrivals.clear(); err != nil {
			return err
		}
	}
	e.arrived.commit, e.arrived.seq = *row.Commit, m.Seq
	if row.Op != change.Update {
		if err := e.vacate(out, row, layout, false); err != nil {
			return err
		}
		return e.insert(out, row, layout)
	}
	removed, err := e.leave(row, layout)
	switch {
	case err != nil || removed && !row.ChangesKey():
		return err
	case removed:
		err = requireWhole(row)
	case row.Map.Filling && len(row.Map.Key) > 0 && !slices.ContainsFunc(row.After, change.Value.IsAbsent):
		// The load may not have brought the row yet, and will not if it is deleted first.
		err, removed = e.delete(out, row, layout), true
		out.Bytes = append(out.Bytes, "; "...)
	case !row.ChangesKey():
		return e.update(out, row, layout)
	}
	if err == nil && row.ChangesKey() {
		err = e.vacate(out, row, layout, !removed)
	}
	switch {
	case err != nil:
		return err
	case removed:
		return e.insert(out, row, layout)
	}
	return e.update(out, row, layout)
}

// leave reports whether another row has removed the one that an update means. If not, it notes a key that it gives up.
func (e *sqlEncoder) leave(row *change.Row, layout *sqlLayout) (removed bool, err error) {
	if err := sqlIdentifiable(row, layout); err != nil || len(row.Map.Key) == 0 {
		return false, err
	}
	at, err := e.arrivals.find(row.Map, row.Before)
	switch {
	case err != nil || !at.present:
		return false, err
	case at.isAnother(row):
		return true, nil
	case !row.ChangesKey():
		return false, nil
	case at.isUnclear(row):
		return false, rejectUnclear(row)
	}
	at.present = false
	return false, e.arrivals.store(at)
}

// vacate adds the statement that frees a row's new key. A key with NULL is no row's alone.
// spare keeps the row itself, whose old key a database may take for the same.
func (e *sqlEncoder) vacate(out *Buffer, row *change.Row, layout *sqlLayout, spare bool) (err error) {
	unknown := func(i int) bool { return row.After[i].IsNull() || row.After[i].IsAbsent() }
	if !row.Map.ByRowID && (len(row.Map.Key) == 0 || slices.ContainsFunc(row.Map.Key, unknown)) {
		return nil
	}
	if out.Bytes = append(append(out.Bytes, "DELETE FROM "...), layout.table...); row.Map.ByRowID {
		err = e.find(out, row, layout)
	} else if err = e.where(out, row, layout, row.After); err == nil && row.Op != change.Read {
		err = e.arrivals.arrive(row)
	}
	if err == nil && spare {
		err = e.equal(out, row, layout, " AND NOT (", layout.match, row.Before)
		out.Bytes = append(out.Bytes, ')')
	}
	out.Bytes = append(out.Bytes, "; "...)
	return err
}
