package logminer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// notes is what the pipeline keeps beside an open transaction's rows.
type notes struct {
	user     string
	firstSCN uint64
	lastSCN  uint64
	began    time.Time
	// last is the address of the newest row. The rows of an array delete share one.
	last change.Address
	// faults has, by OWNER.TABLE, the first change that could not be decoded.
	faults map[string]error
	early  map[string]early
	ddl    []contents.Row
	// mayBeUndone says that a ROLLBACK row with only the slot has followed the DDL, which has no undo rows.
	mayBeUndone bool
	lobs        *lobWork
	newParts    map[uint32]newPart
	// deletes says that it has deleted a row, be that undone or not.
	deletes bool
	// warnings are for its commit. They have the first of each table.
	warnings map[string]string
}

func (n *notes) warn(table, text string) {
	if n.warnings == nil {
		n.warnings = map[string]string{}
	}
	n.warnings[table] = cmp.Or(n.warnings[table], text)
}

func notesOf(t *assemble.Transaction) *notes { return t.Notes.(*notes) }

func (n *notes) noteUser(row *contents.Row) {
	if n.user == "" && row.User != "UNKNOWN" {
		n.user = row.User
	}
}

// hasRows reports whether the transaction has changed rows of a selected table.
func hasRows(t *assemble.Transaction) bool {
	n := notesOf(t)
	return t.Rows() > 0 || len(n.faults) > 0 || n.lobs != nil && n.lobs.statement != nil
}

// hasWork reports whether the transaction has anything for the target.
func (p *Pipeline) hasWork(t *assemble.Transaction) bool {
	return hasRows(t) || slices.ContainsFunc(notesOf(t).ddl, func(r contents.Row) bool { return p.Catalog.Selects(r.Owner, r.Table) })
}

// find returns the row's transaction, or nil.
func (p *Pipeline) find(row *contents.Row) *assemble.Transaction {
	t := p.open.Find(row.Container, row.XID)
	if t == nil || t.XID != row.XID && row.XID.Sequence != partialSequence {
		return nil
	}
	return t
}

// transaction returns the row's transaction, opening it if it is new.
func (p *Pipeline) transaction(row *contents.Row, origin assemble.Origin, incomplete bool) (*assemble.Transaction, error) {
	t := p.find(row)
	if t == nil {
		if stale := p.open.Find(row.Container, row.XID); stale != nil {
			if err := p.forget(stale); err != nil {
				return nil, err
			}
		}
		t = p.open.Begin(row.Container, row.XID, origin, incomplete)
		t.Notes = &notes{firstSCN: row.SCN, began: row.Time}
	}
	n := notesOf(t)
	n.lastSCN = max(n.lastSCN, row.SCN)
	n.noteUser(row)
	return t, nil
}

func (p *Pipeline) forget(t *assemble.Transaction) error {
	if hasRows(t) || p.hasWork(t) && !notesOf(t).mayBeUndone {
		return change.Stopf("transaction %s changed a selected table from SCN %d on and has ended, but the rows hold neither its "+
			"commit nor its rollback", t.XID, notesOf(t).firstSCN).
			WithCure(`bring all selected tables up to date as of a later SCN N, and go on with "redoload position FILE --set-scn N"`)
	}
	p.open.Drop(t)
	return nil
}

func (p *Pipeline) rollback(row *contents.Row) {
	t := p.find(row)
	// With only the slot in its id, the row may just end a rollback to a savepoint. An empty
	// transaction then stays too, since it may go on: its slot's next START will end it.
	if t != nil && (row.XID.Sequence != partialSequence || p.NoStarts && !p.hasWork(t)) {
		p.open.Drop(t)
	} else if t != nil {
		notesOf(t).mayBeUndone = true
	}
}

func (p *Pipeline) commit(ctx context.Context, row *contents.Row, due bool) (taken bool, err error) {
	t := p.find(row)
	switch {
	case t == nil:
		return true, nil
	case !due:
		p.open.Drop(t)
		return true, nil
	case len(notesOf(t).ddl) > 0 && p.open.Full(1):
		return false, nil
	}
	for _, first := range p.pieces {
		if p.find(first) == t {
			return false, cutShort(first)
		}
	}
	notesOf(t).noteUser(row)
	commit := change.Commit{XID: t.XID, SCN: row.SCN, Time: row.Time, User: notesOf(t).user, Inferred: p.Inferred}
	if err := p.finish(ctx, t, commit); err != nil {
		return false, fmt.Errorf("transaction %s, committed at SCN %d: %w", t.XID, row.SCN, err)
	}
	if len(p.statements) > 0 {
		p.open.Drop(t)
		p.progress.Deliver(commit)
	} else if p.open.Commit(t, commit) {
		p.progress.Deliver(commit)
	}
	return true, nil
}

// finish is the last look at a transaction that is due for delivery.
func (p *Pipeline) finish(ctx context.Context, t *assemble.Transaction, commit change.Commit) error {
	n := notesOf(t)
	if t.Incomplete && hasRows(t) {
		return change.Stopf("it changed a selected table, but began before the first row that was read, so part of it may be missing").
			WithCure(`start early enough to hold its START row; or start later, with "redoload position FILE --set-scn %d"`, commit.SCN)
	}
	if err := p.endStatement(t); err != nil {
		return err
	}
	if err := p.fetchLOBs(ctx, t, commit.SCN); err != nil {
		return err
	}
	if err := p.checkNewParts(ctx, t); err != nil {
		return err
	}
	p.checkEarly(t, commit.SCN)
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(n.faults)) {
		if !p.forgives(name, commit.SCN) {
			faults = append(faults, n.faults[name])
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	for _, text := range n.warnings {
		slog.Warn(text)
	}
	return p.applyDDL(ctx, t, commit)
}

// forgives reports whether a load is going to make up for changes to a table that cannot be delivered.
func (p *Pipeline) forgives(table string, scn uint64) bool {
	if p.histories[table] {
		slog.Warn(fmt.Sprintf("the Audit and Rollup maps of %s have a gap: changes at SCN %d cannot be read, and its load leads past them", table, scn))
	}
	return p.reloading[table]
}

// fail notes a change that cannot be delivered. It stops the run only if the transaction commits.
func (p *Pipeline) fail(t *assemble.Transaction, table string, row *contents.Row, cause error) {
	n := notesOf(t)
	if n.faults == nil {
		n.faults = map[string]error{}
	}
	if n.faults[table] != nil {
		return
	}
	fault := change.Stopf("%s %s: %w", table, place(row), cause)
	if explained, ok := errors.AsType[*change.Error](cause); !ok || explained.Cure == "" {
		fault.Cure = p.tableCure(table)
	}
	n.faults[table] = fault
}

// tableCure says how to go on when a table's copy cannot be kept right.
func (p *Pipeline) tableCure(table string) string {
	cure := "leave the table out with Exclude~" + table
	if p.Database != nil {
		return fmt.Sprintf(`load the table again with "redoload resync FILE %s"; or %s`, table, cure)
	}
	return cure
}

// Unfinished returns the oldest open transactions that have anything for the target, up to limit, and counts them all.
func (p *Pipeline) Unfinished(limit int) (oldest []change.OpenTransaction, count int) {
	for t := p.open.Oldest(); t != nil; t = t.Newer() {
		if !p.hasWork(t) {
			continue
		}
		if count++; count <= limit {
			oldest = append(oldest, change.OpenTransaction{XID: t.XID, SCN: notesOf(t).firstSCN, Rows: t.Rows()})
		}
	}
	return oldest, count
}
