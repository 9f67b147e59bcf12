package redo

import (
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/lob"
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

	// firstSequence is that of the first log that this run reads of the current record's thread.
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

	defining definitions
	users    *users
	mapping  *grammar.Mapping
	lobs     *lob.Tracker

	decoder opcode.Decoder
	piece   opcode.Piece
	joiner  opcode.Joiner
	shelf   shelf
	builder rowBuilder
}

func newFollower(plan *grammar.Plan, tables *tables, charset change.Charset, s start) *follower {
	f := &follower{
		tables: tables, open: newAssembler(plan), clock: clock{zone: plan.Input.Oracle.HostZone},
		cursor: s.cursor, progress: s.progress.Snapshot(), replaying: true,
		users: newUsers(&plan.Mapping, charset),
	}
	f.mapping, f.lobs = &plan.Mapping, lob.New(&lobHost{follower: f}, plan.State)
	return f
}

// record deals with one record, and reports whether that added a transaction to the checkpoint. d may be nil.
func (f *follower) record(record *logfile.Record, d *draft) (committed bool, err error) {
	if f.at = record; record.SCN >= f.tables.until {
		f.tables.index(record.SCN)
	}
	if err := f.readLOBs(); err != nil {
		return false, err
	}
	if d != nil && d.made && !f.progress.Skips.InSlot(d.event.XID) {
		if done, committed, err := f.drafted(d); done {
			return committed, err
		}
	}
	events, err := f.decoder.Events(f.log.Format, record)
	if err != nil {
		return false, f.log.Malformed(record, err)
	}
	// These are looked at first, as the same record may hold the commit.
	for i := range events {
		if e := &events[i]; e.Kind == opcode.Opaque || e.Unpaired() {
			err = f.unassigned(e)
		} else if e.RowContainer() != e.Container {
			err = f.sharedUndo(e)
		}
		if err != nil {
			return false, err
		}
	}
	var changes uint32
	for i := 0; i < len(events) && err == nil; i++ {
		e := &events[i]
		if len(f.progress.Skips) > 0 {
			var passed bool
			if passed, err = f.passesOver(e); passed {
				changes += rowsOf(e)
				continue
			}
		}
		switch e.Kind {
		case opcode.Begin:
			_, err = f.transaction(e, false)
		case opcode.Change:
			if err = f.change(e, changes); err == nil && f.watches(e) {
				err = f.watch(e)
			}
			changes += e.Rows()
		case opcode.Entry:
			if err = f.change(e, changes); e.MayBeRow() {
				changes++
			}
		case opcode.Load:
			err = f.load(e, changes)
			changes += e.Rows()
		case opcode.Rollback, opcode.OtherRollback:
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

// commits reports whether a record holds a commit. One that cannot be decoded is left for record to report.
func (f *follower) commits(record *logfile.Record) bool {
	events, _ := f.decoder.Events(f.log.Format, record)
	return slices.ContainsFunc(events, func(e opcode.Event) bool { return e.Kind == opcode.End && !e.RolledBack })
}

func (f *follower) address(index uint32) change.Address { return addressOf(f.log, f.at, index) }

func addressOf(log *logfile.Header, record *logfile.Record, index uint32) change.Address {
	return change.Address{Thread: log.Thread, Sequence: log.Sequence, Block: record.Block, Offset: record.Offset, Index: index}
}

// newAssembler halves the checkpoints for a file. Two of them are most of such a run's
// memory, and unlike a database, a file gains little from large ones.
func newAssembler(plan *grammar.Plan) *assemble.Assembler {
	a := assemble.New(plan.Memory, plan.State)
	if plan.Output.Kind == grammar.OutputFile {
		a.FullAt /= 2
	}
	return a
}
