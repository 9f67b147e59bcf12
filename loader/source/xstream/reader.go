package xstream

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

// reader makes checkpoints of events.
type reader struct {
	plan     *grammar.Plan
	catalog  *catalog.Catalog
	database database
	// container is the name of the tables' database, and globalName what the records call it.
	container, globalName string
	hostZone              *time.Location
	// reloading names the tables that are about to be loaded again, and histories those of them that would like every change all the same.
	reloading, histories map[string]bool

	open        *assemble.Assembler
	transaction *transaction
	images      images
	recent      *layout
	layouts     map[*catalog.Version]*layout

	progress change.Progress
	cursor   cursor
	// committed is the time of the last commit that this run has read.
	committed time.Time
	// limit is that of the present call of Next.
	limit change.Limit
	// moved says that the next checkpoint differs from the last.
	moved bool
	// redefined says that it has new tables, and no rows but statements.
	redefined  bool
	statements change.List
	// lookedUp is the SCN at which a definition was last read for a table that no DDL has brought.
	lookedUp uint64
}

// transaction is the one whose records are coming.
type transaction struct {
	*assemble.Transaction
	id     string
	commit change.Commit
	// last is the position of its newest record, and records counts them.
	last    position
	records uint64
	// tables names those that it has rows of.
	tables []string
	ddl    []statement
	// endsInDDL says that its newest record is one.
	endsInDDL bool
	// older says that it began before the server's start.
	older bool
	// skip is set if the operator has asked for its rows to be dropped.
	skip *change.Skip
	lobs
}

func newReader(plan *grammar.Plan, known *catalog.Catalog, db database, facts session.Facts) *reader {
	r := &reader{
		plan: plan, catalog: known, database: db, container: facts.PDB, hostZone: facts.HostZone,
		open: assemble.New(plan.Memory, plan.State), layouts: map[*catalog.Version]*layout{},
	}
	if r.container == "" {
		r.container = facts.Name
	}
	return r
}

// take reports false for an event that must be offered again after a checkpoint.
func (r *reader) take(ctx context.Context, e *oci.Event) (taken bool, err error) {
	switch {
	case e.Kind == oci.Chunk:
		return true, r.chunk(e)
	case e.Kind == oci.Other:
		return false, change.Stopf("the outbound server sends a record of the type %d, which this version does not know", e.Flags)
	case e.CommitSCN == 0:
		return false, change.Stopf("the outbound server sends a record whose position, %s, has no commit SCN", position(e.Position))
	case r.transaction == nil && r.cursor.covers(e.Position, e.CommitSCN):
		return true, nil
	}
	if err := r.enter(e); err != nil {
		return false, err
	}
	t := r.transaction
	switch {
	case e.Flags&oci.OfSequence != 0:
	case e.Kind == oci.DDL:
		err = r.noteDDL(ctx, e)
	case string(e.Command) == "COMMIT":
		return r.commit(ctx)
	case t.skip != nil:
	default:
		if taken, err = r.change(ctx, e); !taken {
			return false, err
		}
	}
	t.records++
	return err == nil, err
}

// enter makes a record the newest of its transaction.
func (r *reader) enter(e *oci.Event) error {
	t := r.transaction
	if t == nil {
		t = &transaction{id: string(e.XID), commit: change.Commit{SCN: e.CommitSCN}}
		if err := t.commit.XID.UnmarshalText(e.XID); err != nil {
			return change.Stopf("the record at the LCR position %s: %w", position(e.Position), err)
		}
		r.complete(e.CommitSCN - 1)
		t.skip = r.progress.Meet(t.commit.XID, e.CommitSCN)
		t.Transaction = r.open.Begin(0, t.commit.XID, assemble.Origin{SCN: e.SCN}, false)
		t.file, r.transaction = r.open.NewFile(t.Transaction), t
	} else if t.id != string(e.XID) {
		return change.Stopf("the outbound server begins transaction %s before the commit of %s", e.XID, t.id).
			WithCure("it must send committed data only; see COMMITTED_DATA_ONLY in DBA_XSTREAM_OUTBOUND")
	}
	if t.last, t.endsInDDL = append(t.last[:0], e.Position...), e.Kind == oci.DDL; t.endsInDDL || string(e.Command) == "COMMIT" {
		t.commit.Time = instant(e.Time, r.hostZone)
	}
	if t.older = t.older || e.Flags&oci.BeganEarlier != 0; t.commit.User == "" {
		t.commit.User = string(attribute(e, "USERNAME"))
	}
	return nil
}

func attribute(e *oci.Event, name string) []byte {
	for i := range e.Attributes {
		if string(e.Attributes[i].Name) == name {
			return e.Attributes[i].Data
		}
	}
	return nil
}

// address stands in for the place in the redo, which a record lacks. Like that, it does not depend on the selection.
func (t *transaction) address() change.Address {
	xid := t.commit.XID
	return change.Address{Sequence: xid.Sequence, Block: uint32(xid.Segment)<<16 | uint32(xid.Slot), Offset: uint16(t.records >> 32), Index: uint32(t.records)}
}

// commit ends the transaction. It reports false if the checkpoint must be taken first.
func (r *reader) commit(ctx context.Context) (taken bool, err error) {
	t := r.transaction
	if len(t.ddl) > 0 && r.open.Full(1) {
		return false, nil
	}
	due := !t.commit.Time.Before(r.cursor.NotBefore)
	if due {
		if err := r.deliver(ctx); err != nil {
			return false, fmt.Errorf("transaction %s, committed at SCN %d: %w", t.id, t.commit.SCN, err)
		}
		r.cursor.NotBefore, r.committed = time.Time{}, t.commit.Time
	}
	if t.skip != nil {
		t.skip.Commit(t.commit.SCN, due)
	}
	r.abandon()
	r.pass(t.last, t.commit.SCN)
	return true, nil
}

func (r *reader) deliver(ctx context.Context) error {
	t := r.transaction
	if err := r.endRow(); err != nil {
		return err
	}
	if err := r.fetchLOBs(ctx); err != nil {
		return err
	}
	if err := r.applyDDL(ctx); err != nil {
		return err
	}
	if t.older && len(t.tables) > 0 {
		slog.Warn(fmt.Sprintf(`transaction %s, which changes %s, began before the outbound server's start position, so its first changes may be missing; `+
			`"redoload resync" loads a table again`, t.id, strings.Join(t.tables, ", ")))
	}
	if !r.redefined {
		some := r.open.Commit(t.Transaction, t.commit)
		if r.transaction = nil; !some {
			return nil
		}
	}
	if r.isCompleteThrough(t.commit.SCN) {
		slog.Warn(fmt.Sprintf(`transaction %s arrives after its commit SCN, %d, seemed complete; it is delivered, but a table that was loaded at that SCN `+
			`has it twice, and needs "redoload resync"`, t.id, t.commit.SCN))
	}
	r.progress.Deliver(t.commit)
	return nil
}

// abandon forgets the open transaction, if there is one.
func (r *reader) abandon() {
	if r.transaction != nil {
		r.open.Drop(r.transaction.Transaction)
		r.transaction = nil
	}
}

// pass moves the cursor, but never back.
func (r *reader) pass(p position, commitSCN uint64) {
	if !r.cursor.covers(p, commitSCN) {
		r.cursor.Position, r.moved = append(position(nil), p...), true
	}
}

func (r *reader) isCompleteThrough(scn uint64) bool {
	return r.progress.SCN > scn || r.progress.SCN == scn && len(r.progress.Delivered) == 0
}

func (r *reader) complete(scn uint64) {
	if scn = r.limit.Cap(scn); scn >= r.progress.SCN && !r.isCompleteThrough(scn) {
		r.progress.Complete(scn)
		r.moved = true
	}
}

// fail notes a change that cannot be delivered. It stops the run at the commit, unless a load makes up for it.
func (r *reader) fail(table string, scn uint64, cause error) {
	if t := r.transaction; !r.forgives(table) && t.Fault == nil {
		t.Fault = change.Stopf("%s at SCN %d: %w", table, scn, cause).WithCure("%s", tableCure(table))
		if explained, ok := cause.(*change.Error); ok && explained.Cure != "" { //nolint:errorlint // a wrapped one is another step's
			t.Fault = fmt.Errorf("%s at SCN %d: %w", table, scn, cause)
		}
	}
}

func (r *reader) forgives(table string) bool {
	if r.histories[table] {
		slog.Warn(fmt.Sprintf("the Audit and Rollup maps of %s have a gap: changes at SCN %d cannot be read, and its load leads past them",
			table, r.transaction.commit.SCN))
	}
	return r.reloading[table]
}

func tableCure(table string) string {
	return fmt.Sprintf(`load the table again with "redoload resync FILE %s"; or leave it out with Exclude~%[1]s`, table)
}

func (r *reader) full(transactions int) bool { return r.redefined || r.open.Full(max(transactions, 1)) }

func (r *reader) snapshot() change.Progress {
	progress := r.progress.Snapshot()
	progress.Cursor = r.cursor.encode()
	return progress
}

// checkpoint returns what has been committed since the last one.
func (r *reader) checkpoint() change.Checkpoint {
	c := change.Checkpoint{Progress: r.snapshot(), Spilled: r.open.Spilled()}
	if r.redefined {
		if c.Tables = append([]*change.Table{}, r.catalog.Tables()...); len(r.statements) > 0 {
			c.Rows, c.Transactions = r.statements, 1
		}
		clear(r.layouts)
	} else if batch := r.open.Take(); batch != nil {
		c.Rows, c.Transactions = batch, batch.Transactions()
	}
	// After DDL that has failed half way, the catalog is ahead of the position.
	if r.transaction == nil || len(r.transaction.ddl) == 0 {
		c.Records = r.catalog.Records(r.progress.SCN)
	}
	r.moved, r.redefined, r.statements = false, false, nil
	return c
}
