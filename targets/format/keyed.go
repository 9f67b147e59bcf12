package format

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Keyed makes the messages for a consumer that keeps the last one of each key,
// as a compacted topic does. A key change becomes a delete under the old key
// and an insert under the new.
//
// Oracle checks keys only at the end of a statement, so a row can arrive at a
// key before the row that had it leaves (SET id = id + 1). What the leaving row
// still does under that key is left out, or it would erase the newcomer.
type Keyed struct {
	arrivals arrivals
	visit    func(*Message) error
	// held is the newest message. It waits until it is known whether it is the last.
	held Message
}

// NewKeyed returns a Keyed that keeps the keys of a very large transaction in spillDir.
func NewKeyed(spillDir string) *Keyed {
	return &Keyed{arrivals: newArrivals(spillDir)}
}

// Close frees the spill file, if there is one.
func (k *Keyed) Close() error { return k.arrivals.clear() }

// Scan visits the messages for the rows. A row without its key is rejected.
func (k *Keyed) Scan(rows change.Rows, visit func(*Message) error) error {
	k.visit, k.held = visit, Message{}
	if err := k.arrivals.clear(); err != nil {
		return err
	}
	err := rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			if err := k.row(&batch[i]); err != nil {
				return err
			}
			if batch[i].Last {
				if err := k.endTransaction(); err != nil {
					return err
				}
			}
		}
		if k.held.Row != nil {
			k.held.Row = new(k.held.Row.Clone())
		}
		return nil
	})
	if err != nil || k.held.Row == nil {
		return err
	}
	return visit(&k.held) // the rows end without Last
}

func (k *Keyed) row(row *change.Row) error {
	// An Audit row replaces none, whatever its key.
	if row.Op == change.Truncate || row.Op == change.DDL || row.Map.Action == change.Audit {
		return k.send(row, row.Op)
	}
	if err := RequireKey(row); err != nil {
		return err
	}
	switch {
	case len(row.Map.Key) == 0 && !row.RowID.Known():
		return RejectWithoutRowID(row)
	case len(row.Map.Key) == 0 || row.Op == change.Read:
		return k.send(row, row.Op)
	case row.Op == change.Insert:
		return k.arrive(row)
	case row.Op == change.Delete:
		return k.leave(row)
	case !row.ChangesKey():
		return k.stay(row)
	}
	if err := requireWhole(row); err != nil {
		return err
	}
	if err := k.leave(row); err != nil {
		return err
	}
	return k.arrive(row)
}

// requireWhole rejects a key change that cannot be made an insert.
func requireWhole(row *change.Row) error {
	i := slices.IndexFunc(row.After, change.Value.IsAbsent)
	if i < 0 {
		return nil
	}
	return Reject(row, "a changed key needs the whole row under the new key, but the log does not hold column %s", row.Map.Columns[i].Name).
		WithCure("%s", absentCure(row.Map, i))
}

func rejectUnclear(row *change.Row) error {
	return Reject(row, "a row has just been moved to this key, and without ROWIDs it is unclear which of the two leaves it").
		WithCure(`run "redoload resync FILE %s"`, row.Table.FullName())
}

func (k *Keyed) arrive(row *change.Row) error {
	if !row.Last {
		if err := k.arrivals.arrive(row); err != nil {
			return err
		}
	}
	return k.send(row, change.Insert)
}

func (k *Keyed) leave(row *change.Row) error {
	at, err := k.arrivals.find(row.Map, row.Before)
	switch {
	case err != nil:
		return err
	case !at.present:
		return k.send(row, change.Delete)
	case at.isUnclear(row):
		return rejectUnclear(row)
	case at.isAnother(row):
		at.crowded = false
		return k.arrivals.store(at)
	case at.crowded:
		return Reject(row, "another row has this key at the same time, under a deferred constraint, "+
			"and the delete would erase it").WithCure(`copy all selected tables again as of an SCN N of %d or later, `+
			`and go on with "redoload position FILE --set-scn N"`, row.Commit.SCN)
	}
	at.present = false
	if err := k.arrivals.store(at); err != nil {
		return err
	}
	return k.send(row, change.Delete)
}

func (k *Keyed) stay(row *change.Row) error {
	at, err := k.arrivals.find(row.Map, row.Before)
	if err != nil {
		return err
	}
	if at.present && at.isAnother(row) {
		at.crowded = true
		return k.arrivals.store(at)
	}
	return k.send(row, change.Update)
}

func (k *Keyed) send(row *change.Row, op change.Op) error {
	if k.held.Row != nil {
		if err := k.visit(&k.held); err != nil {
			return err
		}
	}
	k.held = Message{Row: row, Op: op, Seq: k.held.Seq + 1}
	return nil
}

// endTransaction always finds a held message: a row is left out only after another was sent.
func (k *Keyed) endTransaction() error {
	k.held.Last = true
	if err := k.visit(&k.held); err != nil {
		return err
	}
	k.held = Message{}
	return k.arrivals.clear()
}
