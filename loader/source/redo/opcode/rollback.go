package opcode

import (
	"fmt"

	"github.com/redoload/redoload/loader/change"
)

// Undone is the change that a Rollback takes back.
type Undone struct {
	// Op is 0 for anything but the insert, update or delete of one row piece.
	Op    change.Op
	RowID change.RowID
}

// Undone reads a Rollback, whose row operation is the inverse of the change.
func (e *Event) Undone() Undone {
	var undone Undone
	var header rowHeader
	if e.row == nil || !header.read(e.format, e.row.Field(2)) {
		return undone
	}
	undone.RowID = change.RowID{Object: e.DataObject, Block: header.at.block, Slot: header.at.slot}
	switch e.row.Opcode {
	case opDelete:
		undone.Op = change.Insert
	case opInsert:
		undone.Op = change.Delete
	case opUpdate, opOverwrite:
		undone.Op = change.Update
	}
	return undone
}

// Rows is the rows that a Joiner has finished for one transaction, without those whose Op is 0 and cluster keys.
type Rows interface {
	// Drop removes the newest row, and returns its Op, RowID and Steps. The Op is 0 if
	// there is none, or if it is of another table than the rollback.
	Drop() (Piece, error)
}

// Undo takes a transaction's next Rollback. That cancels the newest piece, not the newest row: a row
// is dropped with its last piece, and its other pieces wait on the shelf for their own rollbacks.
func (j *Joiner) Undo(e *Event, shelf Shelf, rows Rows) error {
	if e.Kind == OtherRollback {
		return undoEntry(e, shelf, rows)
	}
	if e.row == nil || passive(e.row.Opcode) {
		return undoPassive(e, shelf)
	}
	if isArray(e.row.Opcode) {
		return j.undoArray(e, shelf, rows)
	}
	var h rowHeader
	if !h.read(e.format, e.row.Field(2)) {
		return fmt.Errorf("the partial rollback of %s, opcode %s", nameOf(e.row.Opcode), e.row.Opcode)
	}
	// The change to a cluster's key has the object id of the table, and its delete has no row flags.
	if h.flags&rowClusterKey != 0 || h.opcode == opDelete && h.table == 0 && j.keys[segment{e.Container, e.DataObject}] {
		return nil
	}
	want := step{h.opcode, e.Object, h.at}
	for {
		newest, err := top(shelf)
		if err != nil {
			return err
		}
		var row Piece
		if newest == nil || newest.finished() {
			if row, err = rows.Drop(); err != nil {
				return err
			}
		}
		if newest == nil {
			if len(row.Steps) == 0 {
				return e.mismatch(h.at, row.Op != e.Undone().Op || row.Op == 0 || row.RowID != e.Undone().RowID)
			}
			for steps := row.Steps; len(steps) > 0 && err == nil; steps = steps[stepSize:] {
				err = j.put(shelf, entryStep, readStep(steps), Place{})
			}
			if err != nil {
				return err
			}
			continue
		}
		// What changed no block need not have a rollback of its own.
		got, skip := newest.step(), newest.state() == entryUndo || passive(newest.step().undo)
		if shelf.Cut(shelf.Len() - 1); !skip {
			return e.mismatch(h.at, got != want)
		}
	}
}

// undoPassive cancels a piece that changed no row. Such a rollback may name no row, so it drops no
// finished one: if it is for that row's last piece, the rollback of the piece before will do so.
func undoPassive(e *Event, shelf Shelf) error {
	newest, err := top(shelf)
	if newest == nil || newest.finished() {
		return err
	}
	code, ofUndo := opSupplemental, false
	if e.row != nil {
		code = e.row.Opcode
	} else if header := e.vector.Field(1); len(header) >= 22 {
		ofUndo = e.format.U16(header, 20)&(undoMiddle|undoTail) != 0
	}
	if newest.state() == entryUndo && e.row == nil || !ofUndo && newest.step().undo == code {
		shelf.Cut(shelf.Len() - 1)
	}
	return nil
}

func (j *Joiner) undoArray(e *Event, shelf Shelf, rows Rows) error {
	h, ok := readArrayHeader(e.format, e.row.Field(2))
	if !ok {
		return malformed(e.row.Opcode, "a row header is unreadable")
	}
	// A finished row on the shelf is newer than any array, and will not match.
	if _, err := settled(shelf); err != nil {
		return err
	}
	shelf.Cut(0)
	op, slots := change.Insert, map[uint16]bool{}
	if h.opcode == opArrayInsert {
		op = change.Delete
	}
	for at := 0; at < len(h.slots); at += 2 {
		slots[e.format.U16(h.slots, at)] = true
	}
	for len(slots) > 0 {
		row, err := rows.Drop()
		if err != nil {
			return err
		}
		if id := row.RowID; row.Op != op || len(row.Steps) > 0 || id.Object != e.DataObject || id.Block != h.block || !slots[id.Slot] {
			return e.mismatch(address{h.block, e.format.U16(h.slots, 0)}, true)
		}
		delete(slots, row.RowID.Slot)
	}
	return nil
}

func (e *Event) mismatch(at address, differs bool) error {
	if !differs {
		return nil
	}
	return fmt.Errorf("a partial rollback of ROWID %s that does not match the newest change, opcode %s",
		change.RowID{Object: e.DataObject, Block: at.block, Slot: at.slot}, e.Opcode())
}
