package redo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// skipCure takes the SCN to go on after.
const skipCure = `bring the target up to date by other means as of SCN %d or later, ` +
	`and go on after that SCN with "redoload position FILE --set-scn N"`

// checkTables refuses the tables whose changes cannot all be seen or decoded.
func checkTables(tables []*dictionary.Table, plan *grammar.Plan) error {
	var problems []error
	for _, table := range tables {
		problems = append(problems, checkKeyedByRowID(table, plan.KeyOf(table.Owner, table.Name)))
		for _, obstacle := range table.Obstacles(&plan.Mapping) {
			problems = append(problems, change.Errorf(change.Misconfigured, "%s: %s %s, which the redo reader does not support",
				table.Defined, table.FullName(), obstacle.Has).WithCure("%s", table.GetAround(&plan.Mapping, obstacle, false)))
		}
	}
	return errors.Join(problems...)
}

// checkDictionary compares incarnations, as a pluggable database's DBID is not in the logs.
func checkDictionary(dict *dictionary.Dictionary, h *history, known change.Identity) error {
	related := func(id uint32) bool { return h.ends[id] != 0 || id == known.Resetlogs }
	if dict.Resetlogs == 0 || related(dict.Resetlogs) || len(h.logs) == 0 || slices.Contains(dict.Incarnations, h.identity.Resetlogs) {
		return nil
	}
	log := h.logs[len(h.logs)-1]
	return change.Stopf("%s is a log of another database than the Dictionary describes: it is of %s with resetlogs id %d, "+
		"and the checkpoint of %s with resetlogs id %d", log.Path, log.Database, log.Resetlogs, dict.Database, dict.Resetlogs).
		WithCure("give the logs and the checkpoint of one database")
}

// place names the current record.
func (f *follower) place() string {
	return fmt.Sprintf("at SCN %d (%s, block %d, offset %d)", f.at.SCN, f.log.Path, f.at.Block, f.at.Offset)
}

func (f *follower) unsupported(table *table, what error) error {
	if errors.Is(what, opcode.ErrNoSupplementalLog) {
		return table.fault(change.Stopf("%s: %w, %s", table.FullName(), what, f.place()).
			WithCure("ALTER DATABASE ADD SUPPLEMENTAL LOG DATA; then copy all selected tables again as of a later SCN N, " +
				`and go on with "redoload position FILE --set-scn N"`))
	}
	return table.fault(change.Stopf("%s: the redo reader does not decode %w, %s", table.FullName(), what, f.place()).
		WithCure(otherSourceCure+"; or "+catchUpCure, table.FullName()))
}

// otherSourceCure takes the table's name.
const (
	otherSourceCure = "leave the table out with Exclude~%s, and replicate it with input~logminer"
	catchUpCure     = `bring all selected tables up to date by other means as of an SCN N at or after that commit, ` +
		`and go on with "redoload position FILE --set-scn N"`
)

// unlogged is for rows that no source can see.
func (f *follower) unlogged(table *table, what error) error {
	return table.fault(change.Stopf("%s: the redo does not hold the rows of %w, %s", table.FullName(), what, f.place()).
		WithCure("ALTER DATABASE FORCE LOGGING; then " + catchUpCure))
}

// sharedUndo refuses a change whose undo is in another container. Transactions and tables are both found by the undo's,
// so its rows would be passed over or mixed with others. Any change in the selected container counts, as DDL would be lost too.
func (f *follower) sharedUndo(e *opcode.Event) error {
	ts := f.tables
	if e.RowContainer() != cmp.Or(ts.container, ts.found.Container) && (ts.byObject[e.Object] == nil || !ts.inContainer(e)) {
		return nil
	}
	return f.stopOrDoubt(change.Stopf("the redo reader does not decode shared undo: a change in container %d has its undo in container %d, %s",
		e.RowContainer(), e.Container, f.place()).
		WithCure("replicate this database with input~logminer; or put it in local undo mode (ALTER DATABASE LOCAL UNDO ON, from 12.2), then " + catchUpCure))
}

func (f *follower) compressed(table *table) error {
	return table.fault(change.Stopf("%s: the redo reader does not decode a compressed row unless all its columns are logged beside it, %s",
		table.FullName(), f.place()).
		WithCure(otherSourceCure+"; or run ALTER TABLE %[1]s ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS; then "+catchUpCure, table.FullName()))
}

// checkWhole is the last look at a transaction that is due for delivery.
func (f *follower) checkWhole(t *assemble.Transaction) error {
	if t.Held() > 0 && t.Fault == nil {
		if err := f.checkFinished(t); err != nil {
			return err
		}
	}
	switch f.checkLoads(t); {
	case t.Incomplete:
		return change.Stopf("transaction %s changed a selected table and committed %s, but began before the first log "+
			"at hand, so part of it is missing", t.XID, f.place()).
			WithCure(`add the logs before sequence %d; or start later, with "redoload position FILE --set-scn %d", `+
				`or with a later Start line and "redoload position FILE --reset"`, f.firstSequence, f.at.SCN)
	case t.Fault != nil:
		return fmt.Errorf("transaction %s, committed at SCN %d: %w", t.XID, f.at.SCN, t.Fault)
	case f.opaque != nil && t.Origin.SCN <= f.opaqueSCN:
		return fmt.Errorf("transaction %s, committed at SCN %d, was open during this change and may hold it: %w",
			t.XID, f.at.SCN, f.opaque)
	}
	return nil
}

// checkFinished gives a fault to a transaction that ends in the middle of a row.
func (f *follower) checkFinished(t *assemble.Transaction) error {
	object, err := opcode.Unfinished(f.shelfOf(t, nil))
	if err == nil {
		return nil
	}
	return f.notJoined(t, f.tables.byObject[object], err)
}

// fail marks the event's transaction, so that its commit stops the run.
func (f *follower) fail(e *opcode.Event, fault error) error {
	if f.skip(e) != nil {
		return nil
	}
	t, err := f.transaction(e, false)
	if err == nil && t.Fault == nil {
		t.Fault = fault
	}
	return err
}
