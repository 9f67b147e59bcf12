package opcode

import (
	"fmt"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Undone is the change that a Rollback takes back.
type Undone struct {
	// Op is 0 for anything but the insert, update or delete of one row piece.
	Op    change.Op
	RowID change.RowID
	// Lock says that only a row lock is released.
	Lock bool
}

// Undone reads a Rollback, whose row operation is the inverse of the change.
func (e *Event) Undone() Undone {
	undone := Undone{Lock: e.row.Opcode == opLock}
	header, ok := readRowHeader(e.format, e.row.Field(2))
	if !ok {
		return undone
	}
	undone.RowID = change.RowID{Object: e.DataObject, Block: header.block, Slot: header.slot}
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

// Opcode returns that of the event's row operation, or else of its own vector.
func (e *Event) Opcode() logfile.Opcode {
	if e.row != nil {
		return e.row.Opcode
	}
	return e.vector.Opcode
}

// Encrypted reports whether an Opaque event is so because of tablespace encryption.
func (e *Event) Encrypted() bool { return e.vector.Encrypted }

// MayHoldRows is false for an Opaque event that is known to write a block of an index or a LOB.
func (e *Event) MayHoldRows() bool {
	const dataBlock, indexBlock = 6, 2
	if e.vector.Opcode != opDirectLoad || e.vector.Encrypted {
		return true
	}
	block, kind := e.vector.Field(1), e.vector.Field(2)
	return len(block) == 0 || len(kind) != 1 || kind[0] == dataBlock && block[0] != indexBlock
}

// Unpaired reports whether a row operation and its undo do not stand together,
// as happens without supplemental logging.
func (e *Event) Unpaired() bool {
	if e.Kind == Change {
		return e.row == nil && !e.undoIsSplit()
	}
	return e.Kind == Opaque && changesRows(e.vector) && !e.vector.Encrypted
}

// Describe names the event's operation for an operator, with its opcode.
func (e *Event) Describe() string {
	what := "an unknown operation"
	switch code := e.Opcode(); {
	case e.Encrypted():
		what = "a change in an encrypted tablespace"
	case e.Unpaired():
		what = "a row change that is not logged beside its undo"
	case e.Kind == Change && e.undoIsSplit():
		what = "a change whose undo spans several blocks"
	case code == opArrayInsert:
		what = "a multi-row (array) insert"
	case code == opArrayDelete:
		what = "a multi-row (array) delete"
	case code == opArrayUpdate:
		what = "a multi-row (array) update"
	case code == opDirectLoad:
		what = "a direct-path load"
	case code == opUnloggedRange:
		what = "a NOLOGGING load"
	case code >= opInsert && code <= opOverwrite || code == opForward || code == opSupplemental:
		what = "a change to a row in several pieces (chained, migrated or over 255 columns)"
	}
	return fmt.Sprintf("%s, opcode %s", what, e.Opcode())
}
