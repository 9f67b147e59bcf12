package redo

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// transaction returns the event's transaction, opening it if it is new.
func (f *follower) transaction(e *opcode.Event, incomplete bool) (*assemble.Transaction, error) {
	t, err := f.find(e)
	if t != nil || err != nil {
		return t, err
	}
	return f.open.Begin(e.Container, e.XID, f.origin(), incomplete && f.skip(e) == nil), nil
}

func (f *follower) origin() assemble.Origin {
	return assemble.Origin{SCN: f.at.SCN, Resetlogs: f.log.Resetlogs, Sequence: f.log.Sequence, Block: f.group.Block, Clock: uint32(f.group.Time)}
}

// oldestOpen returns the first of the open transactions with rows, or nil. Its time is known only with the host's zone.
func (f *follower) oldestOpen() *change.OpenTransaction {
	for t := f.open.Oldest(); t != nil && f.open.OpenWithRows() > 0; t = t.Newer() {
		if t.Rows() == 0 {
			continue
		}
		oldest := &change.OpenTransaction{XID: t.XID, User: t.User, SCN: t.Origin.SCN, Rows: t.Rows()}
		if f.clock.zone != nil {
			oldest.Began = logfile.Clock(t.Origin.Clock).In(f.clock.zone).UTC()
		}
		return oldest
	}
	return nil
}

// find returns the event's transaction, or nil. Another one in its slot has ended unseen.
func (f *follower) find(e *opcode.Event) (*assemble.Transaction, error) {
	t := f.open.Find(e.Container, e.XID)
	if t == nil || t.XID == e.XID {
		return t, nil
	}
	if (t.Rows() > 0 || t.Fault != nil || f.defining.open[t] != nil) && f.pastStart() {
		return nil, change.Stopf("transaction %s changed a selected table, but the logs hold neither its commit nor its "+
			"rollback: %s has its slot %s", t.XID, e.XID, f.place()).WithCure(skipCure, f.at.SCN)
	}
	f.dropDDL(t)
	f.open.Drop(t)
	return nil, nil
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
	if due && len(f.tables.found.Gone) > 0 {
		if err := f.tables.checkGone(); err != nil {
			return false, err
		}
	}
	skip := f.skip(e)
	if skip != nil && e.RolledBack {
		skip.RollBack(f.at.SCN)
	} else if skip != nil {
		skip.Commit(f.at.SCN, due)
	}
	if t == nil && skip != nil {
		return false, nil
	} else if t == nil && due {
		if err := f.checkUnbegunLOBs(e); err != nil {
			return false, err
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
		if e.RolledBack {
			f.dropDDL(t)
		} else if err := f.commitDDL(t, change.Commit{}); err != nil {
			return false, err
		}
		f.open.Drop(t)
		return false, nil
	}
	if skip == nil {
		if err := f.checkWhole(t); err != nil {
			return false, err
		}
		if err := f.resolveLOBs(t); err != nil {
			return false, err
		}
	}
	commit.User, commit.Client = t.User, t.Client
	if err := f.commitDDL(t, commit); err != nil {
		return false, err
	}
	if committed = f.open.Commit(t, commit); committed {
		f.progress.Deliver(commit)
	}
	return committed, nil
}

// pastStart reports whether the current record is new, and lies after the start point.
func (f *follower) pastStart() bool {
	return !f.replaying && f.at.SCN > f.cursor.After && f.cursor.NotBefore.IsZero()
}
