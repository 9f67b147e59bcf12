package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Why a statement is refused. A refused statement changes nothing.
var (
	ErrLocked    = errors.New("another transaction holds the lock, so the statement would wait")
	ErrDuplicate = errors.New("the primary key would not be unique")
)

// Transaction is one session's work. After Commit or Rollback it can be used
// again, and takes a new XID with its next change.
type Transaction struct {
	db    *Database
	xid   XID
	steps []step
	keys  []keyStep
}

type step struct {
	event    Event
	row      *Row
	tookLock bool
}

type keyStep struct {
	segment *segment
	key     string
	was     keyEntry
}

// Savepoint is a place in a transaction.
type Savepoint struct{ steps, keys int }

// Edit is a statement's effect on one row.
type Edit struct {
	// Op is Insert, Update, Delete or Lock.
	Op Op
	// Row is nil for an insert.
	Row *Row
	// After is the whole new row of an insert or update, and Set what an update assigns.
	After []Value
	Set   []int
	// LOB is the DBMS_LOB call that made After, if one did.
	LOB *LOBCall
	// Follows, Moves and Direct are as in an Event.
	Follows, Moves, Direct bool
}

// Begin returns a transaction. Nothing is reported before its first change.
func (db *Database) Begin() *Transaction { return &Transaction{db: db} }

// Active reports whether the transaction has begun and not ended.
func (tx *Transaction) Active() bool { return tx.xid != XID{} }

// Rows returns the rows of a table that the transaction sees, in ROWID order.
func (tx *Transaction) Rows(t *Table) []*Row {
	rows := slices.DeleteFunc(slices.Clone(tx.db.segment(t).rows), func(row *Row) bool { return tx.Read(row) == nil })
	slices.SortFunc(rows, func(a, b *Row) int {
		return cmp.Or(cmp.Compare(a.id.Block, b.id.Block), cmp.Compare(a.id.Slot, b.id.Slot))
	})
	return rows
}

// Read returns a row as the transaction sees it, or nil if it does not.
func (tx *Transaction) Read(row *Row) []Value {
	if tx.blockedBy(row.owner) {
		return row.committed
	}
	return row.values
}

func (tx *Transaction) blockedBy(owner *Transaction) bool { return owner != nil && owner != tx }

// Apply runs one statement. As in Oracle, keys need to be unique only at its end.
func (tx *Transaction) Apply(t *Table, edits ...Edit) error {
	s := tx.db.segment(t)
	for i := range edits {
		e := &edits[i]
		switch {
		case e.Op == Insert:
			e.Row = &Row{segment: s}
		case tx.blockedBy(e.Row.owner):
			return ErrLocked
		case e.Op == Lock:
			e.After = e.Row.values
		}
		for c, value := range e.After {
			if value.IsNull() && t.Columns[c].NotNull {
				return fmt.Errorf("%s cannot be NULL", t.Columns[c].Name)
			}
		}
	}
	start := len(tx.keys)
	if err := tx.moveKeys(s, edits); err != nil {
		tx.restoreKeys(start)
		return err
	}
	for _, e := range edits {
		row := e.Row
		if e.Op == Insert {
			tx.db.place(row)
		}
		tx.db.clock.Hold = tx.db.clock.Hold || e.Follows
		event := tx.report(Event{
			Op: e.Op, Table: t, RowID: row.id, Before: row.values, After: e.After, Set: e.Set, LOB: e.LOB, Follows: e.Follows, Moves: e.Moves,
			Direct: e.Direct,
		})
		tx.steps = append(tx.steps, step{event: event, row: row, tookLock: row.owner == nil})
		if row.owner == nil {
			row.owner, row.committed = tx, row.values
		}
		row.values = e.After
	}
	return nil
}

// moveKeys removes all the old keys of a statement, then adds the new ones.
func (tx *Transaction) moveKeys(s *segment, edits []Edit) error {
	if len(s.table.Key) == 0 {
		return nil
	}
	set := func(key string, row *Row) keyEntry {
		was := s.keys[key]
		tx.keys = append(tx.keys, keyStep{segment: s, key: key, was: was})
		s.keys[key] = keyEntry{row: row, owner: tx}
		return was
	}
	for _, e := range edits {
		if e.Row.values != nil {
			set(s.key(e.Row.values), nil)
		}
	}
	for _, e := range edits {
		if e.After == nil {
			continue
		}
		if was := set(s.key(e.After), e.Row); tx.blockedBy(was.owner) {
			return ErrLocked
		} else if was.row != nil {
			return ErrDuplicate
		}
	}
	return nil
}

func (tx *Transaction) restoreKeys(length int) {
	for _, k := range slices.Backward(tx.keys[length:]) {
		k.segment.setKey(k.key, k.was)
	}
	tx.keys = tx.keys[:length]
}

func (s *segment) setKey(key string, entry keyEntry) {
	if entry == (keyEntry{}) {
		delete(s.keys, key)
	} else {
		s.keys[key] = entry
	}
}

// report stamps an event and emits it, after a Begin if it is the first.
func (tx *Transaction) report(e Event) Event {
	clock := tx.db.clock
	if !clock.Hold {
		clock.SCN++
	}
	clock.Hold = false
	if !tx.Active() {
		tx.xid = tx.db.takeXID()
		tx.db.emit(Event{Op: Begin, XID: tx.xid, SCN: clock.SCN, Time: clock.Time})
	}
	e.XID, e.SCN, e.Time = tx.xid, clock.SCN, clock.Time
	tx.db.emit(e)
	return e
}

// Savepoint returns the present place.
func (tx *Transaction) Savepoint() Savepoint { return Savepoint{len(tx.steps), len(tx.keys)} }

// RollbackTo undoes the changes since a savepoint, and frees the locks that they took.
func (tx *Transaction) RollbackTo(point Savepoint) {
	if undone := tx.undo(point); len(undone) > 0 {
		tx.report(Event{Op: RollbackTo, Undone: undone})
	}
}

func (tx *Transaction) undo(point Savepoint) []Event {
	var undone []Event
	for _, s := range slices.Backward(tx.steps[point.steps:]) {
		undone = append(undone, s.event)
		s.row.values = s.event.Before
		if s.tookLock {
			s.row.unlock()
		}
	}
	tx.steps = tx.steps[:point.steps]
	tx.restoreKeys(point.keys)
	return undone
}

func (row *Row) unlock() {
	row.owner, row.committed = nil, nil
	if row.values == nil {
		row.segment.drop(row)
		row.segment.vacant = append(row.segment.vacant, row.id)
	}
}

// Commit ends the transaction and keeps its changes.
func (tx *Transaction) Commit() {
	for _, s := range tx.steps {
		if s.tookLock {
			s.row.unlock()
		}
	}
	for _, k := range tx.keys {
		k.segment.setKey(k.key, keyEntry{row: k.segment.keys[k.key].row})
	}
	tx.end(Event{Op: Commit})
}

// Rollback ends the transaction and undoes its changes.
func (tx *Transaction) Rollback() { tx.end(Event{Op: Rollback, Undone: tx.undo(Savepoint{})}) }

func (tx *Transaction) end(e Event) {
	if !tx.Active() {
		return
	}
	tx.report(e)
	tx.xid.Sequence++
	tx.db.idle = append(tx.db.idle, tx.xid)
	tx.xid, tx.steps, tx.keys = XID{}, tx.steps[:0], tx.keys[:0]
}
