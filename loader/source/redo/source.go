// Package redo is the source that reads archived and online redo logs itself,
// and follows their DDL. An operation on a selected table that it does not
// decode stops the run; it is never passed over.
package redo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Source implements change.Source.
type Source struct {
	plan   *grammar.Plan
	define definer

	start    start
	merge    *merge
	follower *follower
	// opened is when the run began, and returned when the last checkpoint was made.
	opened, returned time.Time
	// written is the host's clock at the newest group that no earlier run has read, or 0.
	written logfile.Clock
}

// New returns the source of a plan's selected tables, or says why it cannot read them.
func New(plan *grammar.Plan, dict *dictionary.Dictionary, selected []*dictionary.Table) (*Source, error) {
	if err := checkTables(selected, plan); err != nil {
		return nil, err
	}
	return &Source{plan: plan, define: fromFiles(plan, dict, selected)}, nil
}

// Open implements change.Source.
func (s *Source) Open(ctx context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	var progress change.Progress
	if from.Position != nil {
		progress = from.Position.Snapshot()
	}
	logs := &stock{settings: s.plan.Input.Redo, identity: progress.Source}
	h, err := logs.first(ctx, len(progress.Cursor) > 0)
	if err != nil {
		return change.Opened{}, err
	}
	if s.start, err = findStart(s.plan, h, progress, mode); err != nil {
		return change.Opened{}, err
	}
	known, err := s.define(ctx, opening{from, h, s.start})
	if err != nil {
		return change.Opened{}, err
	}
	if mode == change.Accept {
		s.start.cursor.Found.acceptDoubted()
	}
	h.warn(s.start.cursor, hostZone(s.plan.Input.Oracle))
	s.follower = newFollower(s.plan, newTables(known, s.plan, s.start.cursor.Found), known.charset, s.start)
	s.opened = time.Now()
	// The first stretches are drafted before the follower has seen a record.
	s.follower.tables.index(s.start.lowestSCN())
	s.merge = newMerge(logs, s.start, hostZone(s.plan.Input.Oracle), &s.follower.tables.layouts)
	return change.Opened{Progress: s.progress(), Tables: known.list(), Records: known.records(0), Bytes: s.merge.size()}, nil
}

// Next implements change.Source.
func (s *Source) Next(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	err := s.read(ctx, limit)
	arrived := errors.Is(err, io.EOF) && limit.Met(&s.follower.progress) // short of the logs' end
	if s.returned = time.Now(); err != nil && ctx.Err() == nil && !arrived {
		err = s.merge.conclude(err)
	}
	// A run that follows gives its tables some time to show a change.
	if ctx.Err() != nil || errors.Is(err, io.EOF) && (!s.plan.Input.Redo.Follow || arrived || s.returned.Sub(s.opened) > time.Minute) {
		s.follower.tables.warnOfUnseen()
	}
	checkpoint := change.Checkpoint{
		Progress: s.progress(), Bytes: s.merge.bytes, Open: s.follower.open.OpenWithRows(), Paced: s.plan.Input.Redo.Follow,
		Oldest: s.follower.oldestOpen(), Spilled: s.follower.open.Spilled(),
	}
	checkpoint.AsOf = s.follower.clock.timeOf(s.written)
	if batch := s.follower.open.Take(); batch != nil {
		checkpoint.Rows, checkpoint.Transactions = batch, batch.Transactions()
	}
	s.follower.addDDL(&checkpoint)
	return checkpoint, err
}

// read gives the follower records until the checkpoint is due.
func (s *Source) read(ctx context.Context, limit change.Limit) error {
	m, f := s.merge, s.follower
	if err := m.begin(); err != nil {
		return err
	}
	deadline, pulse := time.Now().Add(limit.Interval), change.PulseOf(ctx)
	for {
		pulse.Beat()
		t, upTo, turned := m.pick()
		if t == nil {
			return change.DamagedPosition("the target", errors.New("it has no place in any redo thread, and no log is of its incarnation"))
		}
		if newest := &m.seen.identity; newest.Resetlogs != f.progress.Source.Resetlogs {
			if err := m.branch(f.progress.Source); err != nil {
				return err
			}
			f.progress.Source = *newest
			continue
		}
		if f.replaying = m.replaying; !m.replaying {
			f.progress.Complete(limit.Cap(m.complete()))
		}
		switch {
		case limit.Met(&f.progress):
			return io.EOF
		case turned && (ctx.Err() != nil || time.Now().After(deadline)):
			return ctx.Err()
		case t.stretch != nil:
			if full, err := s.readGroup(t, upTo, limit); full || err != nil {
				return err
			}
		case t.err != nil:
			return t.err
		case t.lull == nil:
			if !m.await(ctx, deadline) {
				return ctx.Err()
			}
		default:
			// Rows go at once. Without any, a checkpoint only moves the position, and one a second will do.
			m.stand(t)
			if !s.plan.Input.Redo.Follow || f.open.Full(1) || !m.await(ctx, s.returned.Add(min(limit.Interval, time.Second))) {
				return cmp.Or(ctx.Err(), io.EOF)
			}
		}
	}
}

// readGroup goes on in a thread's group, as far as SCN upTo, and reports whether it stopped for a full checkpoint.
func (s *Source) readGroup(t *feed, upTo uint64, limit change.Limit) (full bool, err error) {
	m, f, group := s.merge, s.follower, t.current()
	f.log, f.group, f.firstSequence = t.stretch.log, group, t.first.Sequence
	upTo = min(upTo, t.stretch.until-1)
	drafts := t.stretch.drafts.of(t.group)
	for t.at.Record < len(group.Records) && !full {
		record := &group.Records[t.at.Record]
		if record.SCN > upTo || m.replaying && !t.replaying() {
			break
		}
		// Other records above Until are read on, as a later group may still hold a commit below it.
		if limit.Beyond(record.SCN) && !m.replaying && f.commits(record) {
			f.progress.Complete(limit.Until)
			break
		}
		if record.SCN >= m.settled {
			m.settled = record.SCN
		} else if err := m.checkLate(t, record); err != nil {
			return false, err
		}
		m.high = max(m.high, record.SCN)
		var d *draft
		if drafts != nil {
			d = &drafts[t.at.Record]
		}
		committed, err := f.record(record, d)
		if err != nil {
			return false, err
		}
		if !f.replaying && !limit.Beyond(record.SCN) {
			s.written = group.Time
		}
		t.at.Record, t.floor = t.at.Record+1, record.SCN
		full = f.parts() || committed && f.open.Full(limit.Transactions)
	}
	return full, nil
}

// progress returns the position as of now. While the redo of open transactions
// is read again, that is still the one that the run started from.
func (s *Source) progress() change.Progress {
	f := s.follower
	c := f.cursor
	if !f.replaying {
		c.Threads, c.Found = s.merge.cursors(f.open), f.tables.found
	}
	progress := f.progress.Snapshot()
	progress.Cursor, _ = json.Marshal(c) // plain numbers and a time that was parsed
	return progress
}

// Done implements change.Source.
func (s *Source) Done(checkpoint change.Checkpoint) { assemble.Release(checkpoint.Rows) }

// Close implements change.Source.
func (s *Source) Close() error {
	if s.merge != nil {
		s.merge.stop()
	}
	if s.follower != nil {
		if s.plan.Input.Redo.Follow { // it may have been stopped between two checkpoints
			s.follower.tables.warnOfUnseen()
		}
		s.follower.lobs.Close()
		s.follower.open.Close()
	}
	return nil
}
