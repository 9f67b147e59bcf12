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
	case table == nil:
		f.passOver(e)
		return nil
	case e.Unpaired() || table.passesOver(e):
		return nil
	}
	f.sawRow(table)
	t, err := f.find(e)
	if t == nil && err == nil {
		// What changes no row does not make its transaction one that began too early.
		if e.Kind == opcode.Change && e.Piece(&f.piece) == nil && (f.piece.Op == 0 || f.piece.ClusterKey) {
			return nil
		}
		t, err = f.transaction(e, true)
	}
	if err != nil || t.Fault != nil {
		return err
	}
	rows, err := f.joiner.Add(e, opcode.Place{SCN: f.at.SCN, Address: f.address(index)}, f.shelfOf(t, table))
	if err != nil {
		return f.notJoined(t, table, err)
	}
	return f.finishedAll(t, table, rows)
}

func (f *follower) finishedAll(t *assemble.Transaction, table *table, rows []opcode.Piece) (err error) {
	for i := 0; i < len(rows) && err == nil && t.Fault == nil; i++ {
		err = f.finished(t, table, &rows[i])
	}
	return err
}

// sawRow notes that a row after a truncate shows the new data object id, though not those of other partitions.
func (f *follower) sawRow(table *table) {
	if table.renewed = false; table.adrift && !f.replaying && !table.partitioned {
		f.tables.setAdrift(table, false)
	}
}

// finished takes each whole change to a selected table, in whatever form it was logged.
func (f *follower) finished(t *assemble.Transaction, table *table, p *opcode.Piece) error {
	if p.Op == 0 || p.ClusterKey {
		return nil
	}
	if p.KeyColumns|table.keyColumns != 0 {
		if err := table.checkOrganization(p); err != nil {
			return postpone(t, f.unsupported(table, err))
		}
	}
	if !table.hasClearCopy(p) {
		return postpone(t, f.compressed(table))
	}
	row, fault := f.builder.build(&table.layout, p)
	if fault != nil {
		return postpone(t, change.Stopf("%s: %w %s", table.FullName(), fault, f.place()).
			WithCure("correct the table's definition in %s, or its Object line", table.defined))
	}
	row.SCN, row.Address = p.Place.SCN, p.Place.Address
	if len(table.lobs.columns) > 0 {
		if err := f.lobs.Row(t.Container(), t.XID, row, table.lobs.columns); err != nil {
			return err
		}
	}
	return f.open.AddNoted(t, row, p.Steps)
}

// notJoined deals with an error of the joiner: that of a spill file stops the run at once.
func (f *follower) notJoined(t *assemble.Transaction, table *table, err error) error {
	if f.shelf.failed {
		return err
	}
	f.open.CutHeld(t, 0)
	return postpone(t, f.unsupported(table, err))
}

// postpone leaves a fault for the commit to raise, as a rollback would make it harmless.
func postpone(t *assemble.Transaction, fault error) error {
	t.Fault = fault
	return nil
}

// canUndo is false for a transaction with a fault, and where the change precedes the logs, and so is taken back unseen.
func canUndo(t *assemble.Transaction) bool {
	return t != nil && t.Fault == nil && (!t.Incomplete || t.Rows() > 0 || t.Held() > 0)
}

// rollback takes back the newest piece, for a savepoint or a failed statement.
func (f *follower) rollback(e *opcode.Event) error {
	defer f.doubtLoads(e)
	if e.Kind == opcode.OtherRollback && !e.OfIndex() {
		return nil
	}
	table, err := f.tables.find(e)
	if table == nil || err != nil || table.passesOver(e) {
		return err
	}
	t := f.open.Find(e.Container, e.XID)
	if !canUndo(t) {
		return nil
	}
	shelf := f.shelfOf(t, table)
	if err := f.joiner.Undo(e, shelf, shelf); err != nil {
		return f.notJoined(t, table, err)
	}
	return nil
}

// unassigned deals with a row change that cannot be tied to a commit.
func (f *follower) unassigned(e *opcode.Event) error {
	table, err := f.tables.find(e)
	if table == nil || err != nil {
		if err == nil && !e.Unpaired() {
			if err = f.checkAdrift(e); err == nil {
				f.tables.warnIfUnsure(e)
			}
		}
		return err
	}
	if table.passesOver(e) && e.Kind == opcode.Entry {
		return nil
	}
	cause := errors.New(e.Describe())
	if e.Unpaired() {
		cause = fmt.Errorf("%w (%w)", opcode.ErrNoSupplementalLog, cause)
	}
	fault := f.unsupported(table, cause)
	if e.Unlogged() {
		fault = f.unlogged(table, cause)
	}
	return f.stopOrDoubt(fault)
}

// stopOrDoubt raises a fault that names no transaction. Before the start point, it is left to those that are open.
func (f *follower) stopOrDoubt(fault error) error {
	if f.pastStart() {
		return fault
	}
	f.opaque, f.opaqueSCN = fault, f.at.SCN
	return nil
}
