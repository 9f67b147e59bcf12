package redo

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

// commitDDL brings the tables past a transaction. due is zero for one that is not to be delivered.
func (f *follower) commitDDL(t *assemble.Transaction, due change.Commit) error {
	if len(f.defining.open) == 0 || f.defining.open[t] == nil {
		return nil
	}
	var commit *change.Commit
	if due.SCN != 0 {
		commit = new(due)
	}
	r, ts := f.defining.open[t], f.tables
	delete(f.defining.open, t)
	switch {
	case !ts.isContainer(r.container):
		return nil
	case f.replaying || commit == nil && f.at.SCN <= ts.passed:
		f.replayObjects(r)
		return nil
	}
	ts.torn = true
	rows, redefined, err := f.redefine(t, r, commit)
	if err != nil {
		return fmt.Errorf("transaction %s, committed at SCN %d: %w", t.XID, f.at.SCN, err)
	}
	ts.Through = max(ts.Through, f.at.SCN)
	ts.settle(0)
	ts.index(f.at.SCN)
	ts.forgetGone()
	if f.defining.redefined = f.defining.redefined || redefined; len(rows) > 0 {
		rows[len(rows)-1].Last, f.defining.rows = true, rows
		f.progress.Deliver(due)
	}
	return nil
}

// redefine returns what the target gets of a transaction's statements, and whether they have had any effect.
func (f *follower) redefine(t *assemble.Transaction, r *redefinition, commit *change.Commit) (rows change.List, redefined bool, err error) {
	if s := r.unfinished; s != nil && commit != nil {
		cause := "is not whole in the log"
		if len(s.Text) > longestDDL {
			cause = fmt.Sprintf("is longer than the limit of %d MiB", longestDDL>>20)
		}
		s.Text = strings.ToValidUTF8(s.Text, "?")
		if s.parsed = ddl.ParseOne(s.Text); f.concerns(s) {
			return nil, false, f.cannotFollow(s, cause)
		}
	}
	// The parts of a table that is there come first, as a statement is checked by them.
	if err := f.claimObjects(r, commit != nil); err != nil {
		return nil, false, err
	}
	f.tables.noteStrangers(r)
	for _, s := range r.statements {
		effect, err := f.follow(t, s, commit == nil)
		if err != nil {
			return nil, false, err
		}
		if redefined = redefined || effect.Kind != catalog.None; effect.Kind == catalog.None {
			continue
		}
		if err := f.tables.claimContainer(r.container, effect.Version.Table); err != nil {
			return nil, false, err
		}
		if commit == nil {
			continue
		}
		if t.Rows() > 0 || f.open.Full(1) {
			return nil, false, f.cannotFollow(s, "commits together with changes to rows")
		}
		row := f.tables.Row(effect, s.Text, f.tables.reloading)
		row.Commit, row.SCN, row.Address = commit, s.scn, s.address
		if rows = append(rows, row); effect.Kind == catalog.Truncated || effect.Kind == catalog.Moved {
			f.tables.resegment(f.tables.byObject[effect.Version.Definition.Objects[0]])
		}
	}
	return rows, redefined, f.checkDisplaced(r, commit == nil)
}

// follow applies one statement. One that precedes the start point counts only for what is known from before it.
func (f *follower) follow(t *assemble.Transaction, s *statement, past bool) (catalog.Effect, error) {
	ts := f.tables
	owner, name := s.table()
	if s.parsed.Kind == ddl.CreateTable && s.object == 0 {
		s.object = f.newTable(name)
	}
	holder := ts.Object(s.object, 0)
	for _, v := range []*catalog.Version{holder, ts.Named(owner, name, 0)} {
		if past && v != nil && f.isLater(v) {
			ts.noteGone(s, v.Table, f.at.SCN)
			return catalog.Effect{}, nil
		}
	}
	if s.parsed.Kind == ddl.CreateTable || s.endsTable() {
		delete(ts.Strangers, s.object)
	}
	effect, err := f.apply(t, s, past)
	if needed, ok := errors.AsType[*catalog.NeedsLoadError](err); ok {
		owner, name = needed.Owner, needed.Name
	}
	if err == nil || !past || holder != nil || ts.Named(owner, name, 0) != nil {
		return effect, err
	}
	// The table may well be gone by the start point. If it is not, its first change stops the run.
	if s.object != 0 {
		ts.addStranger(s.object, owner, name)
	} else {
		slog.Warn(fmt.Sprintf("%s.%s is not replicated: the DDL at SCN %d, before the start point, does not define it", owner, name, f.at.SCN))
	}
	return catalog.Effect{}, nil
}

// isLater reports whether a version is known to show the transaction that commits before the start point.
func (f *follower) isLater(v *catalog.Version) bool {
	return v.Since > f.at.SCN || v.Since == f.at.SCN && f.tables.Settled(v) ||
		!f.cursor.NotBefore.IsZero() && f.tables.IsGiven(v.Table.Owner, v.Table.Name)
}

func (f *follower) asDDL(s *statement, past bool) catalog.DDL {
	return catalog.DDL{Owner: cmp.Or(s.Owner, s.Schema), Schema: s.Schema, Table: s.Name, SQL: s.Text, Object: s.object, SCN: f.at.SCN, Past: past}
}

func (f *follower) cannotFollow(s *statement, cause string) error {
	owner, name := s.table()
	if v := f.tables.Object(s.object, 0); v != nil {
		owner, name = v.Table.Owner, v.Table.Name
	}
	return f.tables.NeedsLoad(owner, name, cause, f.asDDL(s, false))
}

// parts reports whether the checkpoint must end here, so that DDL has one to itself.
func (f *follower) parts() bool {
	if f.defining.redefined || len(f.defining.open) == 0 {
		return f.defining.redefined
	}
	for _, r := range f.defining.open {
		if len(r.statements) > 0 {
			return f.open.Full(1)
		}
	}
	return false
}

// addDDL completes a checkpoint with the tables' records, and with the DDL that has ended it.
func (f *follower) addDDL(checkpoint *change.Checkpoint) {
	var reread uint64
	if !f.replaying {
		if reread = f.progress.SCN; f.open.Oldest() != nil {
			reread = min(reread, f.open.Oldest().Origin.SCN)
		}
	}
	if checkpoint.Records = f.tables.records(reread); f.defining.redefined {
		checkpoint.Tables = f.tables.list()
	}
	if len(f.defining.rows) > 0 {
		checkpoint.Rows, checkpoint.Transactions = f.defining.rows, 1
	}
	f.defining.redefined, f.defining.rows = false, nil
}
