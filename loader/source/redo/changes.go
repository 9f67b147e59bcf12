package redo

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

func (f *follower) change(e *opcode.Event, index uint32) error {
	table, err := f.tables.find(e)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", f.place(), err)
	case table == nil && e.Object == objectsTable:
		return f.objectChange(e)
	case table == nil || e.Unpaired():
		return nil
	}
	// A row after a truncate shows the new data object id, but not those of other partitions.
	if table.renewed = false; table.adrift && !f.replaying && !table.partitioned {
		f.tables.setAdrift(table, false)
	}
	fault := e.Piece(&f.piece)
	if fault == nil && (f.piece.Op == 0 || f.piece.ClusterKey) {
		return nil
	}
	t, err := f.transaction(e, true)
	if err != nil || t.Fault != nil {
		return err
	}
	if fault != nil {
		return postpone(t, f.unsupported(table, fault))
	}
	row, fault := f.builder.build(table, &f.piece)
	if fault != nil {
		return postpone(t, change.Stopf("%s: %w %s", table.FullName(), fault, f.place()).
			WithCure("correct the table's definition in %s, or its Object line", table.defined))
	}
	row.SCN, row.Address = f.at.SCN, f.address(index)
	return f.open.Add(t, row)
}

// postpone leaves a fault for the commit to raise, as a rollback would make it harmless.
func postpone(t *assemble.Transaction, fault error) error {
	t.Fault = fault
	return nil
}

// canUndo is false for a transaction with a fault, and where the change precedes the logs, and so is taken back unseen.
func canUndo(t *assemble.Transaction) bool {
	return t != nil && t.Fault == nil && (!t.Incomplete || t.Rows() > 0)
}

// rollback takes back the newest row, for a savepoint or a failed statement.
func (f *follower) rollback(e *opcode.Event) error {
	table, err := f.tables.find(e)
	if table == nil || err != nil {
		return err
	}
	t, undone := f.open.Find(e.Container, e.XID), e.Undone()
	if undone.Lock || !canUndo(t) {
		return nil
	}
	var row change.Row
	if t.Rows() > 0 {
		if row, err = f.open.Undo(t); err != nil {
			return err
		}
	}
	// An update's ROWID may be that of another piece than the one it changed.
	if row.Table != table.Table || row.Op != undone.Op || row.RowID != undone.RowID && row.Op != change.Update {
		t.Fault = f.unsupported(table, fmt.Errorf("a partial rollback of ROWID %s that does not match the newest change, opcode %s",
			undone.RowID, e.Opcode()))
	}
	return nil
}

// unassigned deals with a row change that cannot be tied to a commit.
func (f *follower) unassigned(e *opcode.Event) error {
	table, err := f.tables.find(e)
	if table == nil || err != nil {
		if err == nil && e.Kind == opcode.Opaque && !e.Unpaired() {
			if err = f.checkAdrift(e); err == nil {
				f.tables.warnIfUnsure(e)
			}
		}
		return err
	}
	cause := errors.New(e.Describe())
	if e.Unpaired() {
		cause = fmt.Errorf("%w (%w)", opcode.ErrNoSupplementalLog, cause)
	}
	fault := f.unsupported(table, cause)
	if f.pastStart() {
		return fault
	}
	f.opaque, f.opaqueSCN = fault, f.at.SCN
	return nil
}
