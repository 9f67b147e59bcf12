package opcode

import (
	"fmt"

	"github.com/redoload/redoload/loader/source/redo/logfile"
)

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
	if e.vector.Opcode != opDirectLoad || e.vector.Encrypted {
		return !e.OfIndex()
	}
	return len(e.vector.Field(1)) == 0 || len(e.vector.Field(2)) != 1 || imageKind(e.vector) != 0 && !e.OfIndex()
}

// Unpaired reports whether a row operation and its undo do not stand together,
// as happens without supplemental logging.
func (e *Event) Unpaired() bool {
	if e.Kind == Change || e.Kind == Entry {
		return e.row == nil && !e.undoIsSplit()
	}
	return e.Kind == Opaque && changesRows(e.vector) && !e.vector.Encrypted
}

// RowContainer returns the container of the event's row operation. It differs from Container,
// which is that of the undo, if all containers share the root's undo.
func (e *Event) RowContainer() uint16 {
	if e.row == nil || e.row.Container == 0 || e.Container == 0 {
		return e.Container
	}
	return e.row.Container
}

// Unlogged reports whether an Opaque event stands for blocks that were written without redo.
func (e *Event) Unlogged() bool { return e.vector.Opcode == opUnloggedRange }

// Describe names the event's operation for an operator, with its opcode.
func (e *Event) Describe() string {
	what := nameOf(e.Opcode())
	switch {
	case e.Encrypted():
		what = "a change in an encrypted tablespace"
	case e.Kind == Opaque && e.IsTableBlock():
		what += " that names no transaction"
	case e.Kind == Opaque && e.OfIndex():
		what += " of an index"
	case e.Unpaired():
		what = "a row change that is not logged beside its undo"
	case e.Kind == Change && e.undoIsSplit():
		what = "a change whose undo spans several blocks"
	}
	return fmt.Sprintf("%s, opcode %s", what, e.Opcode())
}

func nameOf(code logfile.Opcode) string {
	switch {
	case code == opArrayInsert:
		return "a multi-row (array) insert"
	case code == opArrayDelete:
		return "a multi-row (array) delete"
	case code == opArrayUpdate:
		return "a multi-row (array) update"
	case code == opDirectLoad:
		return "a direct-path load"
	case code == opUnloggedRange:
		return "a NOLOGGING load"
	case inverse(code) != 0:
		return "a change to a row that is compressed or in several pieces"
	}
	return "an unknown operation"
}
