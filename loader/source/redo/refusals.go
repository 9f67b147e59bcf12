package redo

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// skipCure takes the SCN to go on after.
const skipCure = `bring the target up to date by other means as of SCN %d or later, ` +
	`and go on after that SCN with "redoload position FILE --set-scn N"`

// checkTables refuses the tables whose changes cannot all be seen or decoded.
func checkTables(tables []*dictionary.Table, mapping *grammar.Mapping) error {
	var problems []error
	for _, table := range tables {
		for _, obstacle := range table.Obstacles(mapping) {
			problems = append(problems, change.Errorf(change.Misconfigured, "%s: %s %s, which the redo reader does not support",
				table.Defined, table.FullName(), obstacle.Has).WithCure("%s", table.DoWithout(mapping, obstacle.Column, false)))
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
		return change.Stopf("%s: %w, %s", table.FullName(), what, f.place()).
			WithCure("ALTER DATABASE ADD SUPPLEMENTAL LOG DATA; then copy all selected tables again as of a later SCN N, " +
				`and go on with "redoload position FILE --set-scn N"`)
	}
	return change.Stopf("%s: the redo reader does not decode %w, %s", table.FullName(), what, f.place()).
		WithCure(`leave the table out with Exclude~%s; or bring all selected tables up to date by other means as of an SCN N at or after `+
			`that commit, and go on with "redoload position FILE --set-scn N"`, table.FullName())
}

// checkWhole is the last look at a transaction that is due for delivery.
func (f *follower) checkWhole(t *assemble.Transaction) error {
	switch {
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

// fail marks the event's transaction, so that its commit stops the run.
func (f *follower) fail(e *opcode.Event, fault error) error {
	t, err := f.transaction(e, false)
	if err == nil && t.Fault == nil {
		t.Fault = fault
	}
	return err
}

// ddl stops at any DDL but a truncate on a selected table, or on a new one that the control file selects.
func (f *follower) ddl(e *opcode.Event) error {
	table, err := f.tables.find(e)
	if err != nil {
		return err
	}
	statement := e.Statement()
	name := statement.Owner + "." + statement.Name
	if table != nil {
		name = table.FullName()
	} else if !f.tables.selectsName(e, statement) {
		return nil
	}
	if f.tables.unsure = true; truncates(statement, table) {
		return f.truncate(e, table)
	}
	text := strings.ToValidUTF8(statement.Text, "?")
	if f.secrets {
		text = ddl.WithoutValues(text)
	}
	text = strings.Join(strings.Fields(text), " ")
	return f.fail(e, change.Stopf("%s: the redo reader does not follow DDL (opcode %s): %.200q, %s", name, e.Opcode(), text, f.place()).
		WithCure(`make the Dictionary and the target match the table as it is after the statement, with any new object or data object id, `+
			`then run "redoload position FILE --set-scn N --accept" with the commit's SCN`))
}

// objectsTable is the object id of SYS.OBJ$.
const objectsTable = 18

func (f *follower) objectChange(e *opcode.Event) error {
	switch decoded := f.tables.inContainer(e) && e.Piece(&f.piece) == nil; {
	case decoded && f.piece.Op == change.Update:
		f.noteRenewal()
	case decoded && f.piece.Op == change.Insert:
		return f.newObject(e)
	}
	return nil
}

// newObject stops at a new partition of a selected table, whose rows would pass
// for another object's. Oracle adds an interval partition without any DDL.
func (f *follower) newObject(e *opcode.Event) error {
	const idColumn, nameColumn, typeColumn, partition, subpartition = 1, 4, 7, 19, 34
	if len(f.piece.After) < typeColumn {
		return nil
	}
	columns := f.piece.After
	id, _ := decode.Int64(columns[idColumn-1].Data)
	kind, _ := decode.Int64(columns[typeColumn-1].Data)
	table := f.tables.partitioned[string(columns[nameColumn-1].Data)]
	if table == nil || kind != partition && kind != subpartition || f.tables.known[uint32(id)] {
		return nil
	}
	return f.fail(e, change.Stopf("%s has a new partition, object %d, which the dictionary lacks, %s", table.FullName(), id, f.place()).
		WithCure("add %d to the table's Object line, or give a newer checkpoint as the Dictionary; "+
			`then run "redoload position FILE --accept"`, id))
}
