package redo

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// follower follows transactions through the records, and hands their rows to the assembler.
type follower struct {
	tables   *tables
	open     *assemble.Assembler
	clock    clock
	cursor   cursor
	progress change.Progress
	// replaying is true until the cursor's Next. Commits before it were dealt with by an earlier run.
	replaying bool

	// firstSequence is that of the first log that this run reads.
	firstSequence uint32
	warnedOfBegin bool

	// Where the current record lies.
	log   *logfile.Header
	group *logfile.Group
	at    *logfile.Record

	// opaque is the latest change before the start point that named no transaction.
	// Any transaction that was open then may hold it.
	opaque    error
	opaqueSCN uint64

	// truncating has the tables that open transactions truncate, and truncated says that the current record has committed one.
	truncating map[*assemble.Transaction][]*table
	truncated  bool

	// secrets says that the control file hides columns.
	secrets bool
	users   *users

	decoder opcode.Decoder
	piece   opcode.Piece
	builder rowBuilder
}

func newFollower(plan *grammar.Plan, tables *tables, charset change.Charset, s start) *follower {
	return &follower{
		tables: tables, open: assemble.New(plan.Memory, plan.State), clock: clock{zone: plan.Input.Oracle.HostZone},
		cursor: s.cursor, progress: s.progress.Snapshot(), replaying: true, firstSequence: s.from.Sequence,
		truncating: map[*assemble.Transaction][]*table{}, secrets: plan.Mapping.HasSecrets(), users: newUsers(&plan.Mapping, charset),
	}
}

// record deals with one record, and reports whether that added a transaction to the checkpoint.
func (f *follower) record(record *logfile.Record) (committed bool, err error) {
	f.at = record
	events, err := f.decoder.Events(f.log.Format, record)
	if err != nil {
		return false, f.log.Malformed(record, err)
	}
	// These are looked at first, as the same record may hold the commit.
	for i := range events {
		if e := &events[i]; e.Kind == opcode.Opaque || e.Unpaired() {
			if err := f.unassigned(e); err != nil {
				return false, err
			}
		}
	}
	var changes uint32
	for i := 0; i < len(events) && err == nil; i++ {
		switch e := &events[i]; e.Kind {
		case opcode.Begin:
			_, err = f.transaction(e, false)
		case opcode.Change:
			err = f.change(e, changes)
			changes++
		case opcode.Rollback:
			err = f.rollback(e)
		case opcode.DDL:
			err = f.ddl(e)
		case opcode.Session:
			f.session(e)
		case opcode.End:
			var added bool
			added, err = f.end(e)
			committed = committed || added
		}
	}
	return committed, err
}

// transaction returns the event's transaction, opening it if it is new.
func (f *follower) transaction(e *opcode.Event, incomplete bool) (*assemble.Transaction, error) {
	t, err := f.find(e)
	if t != nil || err != nil {
		return t, err
	}
	origin := assemble.Origin{SCN: f.at.SCN, Resetlogs: f.log.Resetlogs, Sequence: f.log.Sequence, Block: f.group.Block}
	return f.open.Begin(e.Container, e.XID, origin, incomplete), nil
}

// find returns the event's transaction, or nil. Another one in its slot has ended unseen.
func (f *follower) find(e *opcode.Event) (*assemble.Transaction, error) {
	t := f.open.Find(e.Container, e.XID)
	if t == nil || t.XID == e.XID {
		return t, nil
	}
	if (t.Rows() > 0 || t.Fault != nil) && f.pastStart() {
		return nil, change.Stopf("transaction %s changed a selected table, but the logs hold neither its commit nor its "+
			"rollback: %s has its slot %s", t.XID, e.XID, f.place()).WithCure(skipCure, f.at.SCN)
	}
	f.endTruncates(t, false)
	f.open.Drop(t)
	return nil, nil
}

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

func (f *follower) end(e *opcode.Event) (committed bool, err error) {
	t, err := f.find(e)
	if err != nil {
		return false, err
	}
	var commit change.Commit
	due := !e.RolledBack && !f.replaying && f.at.SCN > f.cursor.After
	if due {
		commit = change.Commit{XID: e.XID, SCN: f.at.SCN, Time: f.clock.commitTime(f.group.Time, e.UnixTime)}
		if due = !commit.Time.Before(f.cursor.NotBefore); due {
			f.cursor.NotBefore = time.Time{}
		}
	}
	switch {
	case t == nil:
		if due && !f.warnedOfBegin {
			f.warnedOfBegin = true
			slog.Warn(fmt.Sprintf("transaction %s, and maybe others, began before the logs that were read and committed at SCN %d; "+
				"no selected table is touched in these logs, but a change to one in an earlier log is missing from the target", e.XID, f.at.SCN))
		}
		return false, nil
	case !due:
		f.endTruncates(t, false)
		f.open.Drop(t)
		return false, nil
	}
	if err := f.checkWhole(t); err != nil {
		return false, err
	}
	f.endTruncates(t, true)
	commit.User = t.User
	if committed = f.open.Commit(t, commit); committed {
		f.progress.Deliver(commit)
	}
	return committed, nil
}

// pastStart reports whether the current record is new, and lies after the start point.
func (f *follower) pastStart() bool {
	return !f.replaying && f.at.SCN > f.cursor.After && f.cursor.NotBefore.IsZero()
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

func (f *follower) address(index uint32) change.Address {
	return change.Address{Thread: f.log.Thread, Sequence: f.log.Sequence, Block: f.at.Block, Offset: f.at.Offset, Index: index}
}
