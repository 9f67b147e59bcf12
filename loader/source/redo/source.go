// Package redo is the source that reads archived redo logs itself, with no
// connection to Oracle. An operation on a selected table that it does not
// decode stops the run; it is never passed over.
package redo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	plan       *grammar.Plan
	dictionary *dictionary.Dictionary
	selected   []*dictionary.Table

	start start
	// unreadable are files that may be logs we need. They are reported when the others run out.
	unreadable []error
	follower   *follower
	prefetch   *prefetch

	// The next record is stretch.Groups[group].Records[record].
	stretch       *stretch
	group, record int
	// next is the same as a place, once reading has caught up with the cursor.
	next place
	// firstSCNs gives the first SCN of each log that was read, by its place at block 0.
	firstSCNs map[place]uint64
	bytes     int64
}

// New returns the source of a plan's selected tables, or says why it cannot read them.
func New(plan *grammar.Plan, dict *dictionary.Dictionary, selected []*dictionary.Table) (*Source, error) {
	if err := checkTables(selected, &plan.Mapping); err != nil {
		return nil, err
	}
	return &Source{plan: plan, dictionary: dict, selected: selected, firstSCNs: map[place]uint64{}}, nil
}

// Open implements change.Source.
func (s *Source) Open(_ context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	var progress change.Progress
	if from.Position != nil {
		progress = from.Position.Snapshot()
	}
	files, err := Find(s.plan.Input.Redo.Paths, s.plan.Input.Redo.Checksums)
	if err != nil {
		return change.Opened{}, err
	}
	h, err := newHistory(files.Logs, progress.Source)
	if err != nil {
		return change.Opened{}, err
	}
	if s.start, err = findStart(s.plan, files, h, progress, mode); err != nil {
		return change.Opened{}, err
	}
	if err := checkDictionary(s.dictionary, h, progress.Source); err != nil {
		return change.Opened{}, err
	}
	if mode == change.Accept {
		s.start.cursor.Found.acceptDoubted()
	}
	h.warn(s.start.cursor, hostZone(s.plan.Input.Oracle))
	tables := newTables(s.dictionary, s.selected, s.plan.Selection, h.identity.Name, s.start.cursor.Found)
	s.follower = newFollower(s.plan, tables, s.selected[0].Settings.DatabaseCharset(), s.start)
	s.unreadable, s.next = files.Unreadable, s.start.cursor.Threads[0].Next

	opened := change.Opened{Progress: s.progress(), Tables: tables.all}
	for i, log := range s.start.logs {
		if opened.Bytes += log.BytesFrom(logfile.FirstBlock); i == 0 {
			opened.Bytes = log.BytesFrom(s.start.from.Block)
		}
	}
	return opened, nil
}

// Next implements change.Source.
func (s *Source) Next(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	if s.prefetch == nil {
		s.prefetch = startPrefetch(s.start, s.plan.Input.Redo.Checksums)
	}
	err := s.read(ctx, limit)
	if errors.Is(err, io.EOF) && s.follower.replaying && (s.start.from.before(s.next) || s.next.Block != logfile.FirstBlock) {
		err = s.missingAtEnd()
	}
	if err != nil && ctx.Err() == nil && len(s.unreadable) > 0 {
		if errors.Is(err, io.EOF) {
			err = nil
		}
		err = errors.Join(append(s.unreadable, err)...)
	}
	checkpoint := change.Checkpoint{Progress: s.progress(), Bytes: s.bytes, Open: s.follower.open.OpenWithRows()}
	if batch := s.follower.open.Take(); batch != nil {
		checkpoint.Rows, checkpoint.Transactions = batch, batch.Transactions()
	}
	return checkpoint, err
}

// missingAtEnd is for logs that end before the place that an earlier run reached.
func (s *Source) missingAtEnd() error {
	last := s.next.Sequence
	if s.next.Block == logfile.FirstBlock && s.next.Record == 0 {
		last--
	}
	reread := s.start.cursor.Threads[0].Reread
	return change.Stopf("the logs at hand end before the position: it still needs sequence %d to %d, from SCN %d",
		reread.Sequence, last, reread.FirstSCN).
		WithCure("put them back, if need be with RMAN: RESTORE ARCHIVELOG FROM SEQUENCE %d UNTIL SEQUENCE %d THREAD %d;",
			reread.Sequence, last, s.start.cursor.Threads[0].Thread)
}

func (s *Source) read(ctx context.Context, limit change.Limit) error {
	deadline := time.Now().Add(limit.Interval)
	for {
		if s.stretch == nil {
			select {
			case s.stretch = <-s.prefetch.ready:
			case <-ctx.Done():
				return ctx.Err()
			}
			if s.stretch == nil {
				return io.EOF
			}
			s.group, s.record = 0, 0
			s.firstSCNs[place{Resetlogs: s.stretch.log.Resetlogs, Sequence: s.stretch.log.Sequence}] = s.stretch.log.FirstSCN
		}
		for ; s.group < len(s.stretch.Groups); s.group, s.record = s.group+1, 0 {
			if full, err := s.readGroup(&s.stretch.Groups[s.group], limit.Transactions); full || err != nil {
				return err
			}
		}
		if s.stretch.err != nil {
			return fmt.Errorf("%w\n  if it is lost for good, move any bad copy away, bring all selected tables up to date by other "+
				`means as of a later SCN N, and go on with "redoload position FILE --set-scn N"`, s.stretch.err)
		}
		if log := s.stretch.log; s.stretch.last {
			s.reach(after(log.Header), min(log.NextSCN, log.until)-1)
		}
		s.prefetch.spare <- s.stretch
		if s.stretch = nil; ctx.Err() != nil || time.Now().After(deadline) {
			return ctx.Err()
		}
	}
}

// readGroup goes on in a group, and reports whether it stopped for a full checkpoint.
func (s *Source) readGroup(group *logfile.Group, transactions int) (full bool, err error) {
	f, log := s.follower, s.stretch.log
	f.log, f.group = log.Header, group
	here := placeIn(log.Header, group.Block)
	for ; s.record < len(group.Records) && !full; s.record++ {
		record := &group.Records[s.record]
		if record.SCN >= log.until {
			continue
		}
		if here.Record = s.record; f.replaying && !here.before(s.next) {
			f.replaying = false
		}
		committed, err := f.record(record)
		if err != nil {
			s.reach(here, 0)
			return false, err
		}
		full = f.parts() || committed && f.open.Full(transactions)
	}
	if here.Record = s.record; s.record == len(group.Records) && !full {
		here = placeIn(log.Header, group.End)
		s.bytes += int64(group.End-group.Block) * int64(log.BlockSize)
	}
	s.reach(here, max(min(group.SCN, log.until), 1)-1)
	return full, nil
}

// reach notes that all before a place has been dealt with, and that no commit up to scn is still to come.
func (s *Source) reach(p place, scn uint64) {
	if p.before(s.next) {
		return
	}
	s.next, s.follower.replaying = p, false
	s.follower.progress.Complete(scn)
}

// progress returns the position as of now. While the redo of open transactions
// is read again, that is still the one that the run started from.
func (s *Source) progress() change.Progress {
	f := s.follower
	c := f.cursor
	if !f.replaying {
		thread := threadCursor{Thread: c.Threads[0].Thread, Next: s.next, Reread: s.next, Earlier: f.open.HasIncomplete()}
		thread.Reread.Record = 0
		if oldest := f.open.Oldest(); oldest != nil {
			log := place{Resetlogs: oldest.Origin.Resetlogs, Sequence: oldest.Origin.Sequence}
			thread.Reread = log
			thread.Reread.FirstSCN, thread.Reread.Block = s.firstSCNs[log], oldest.Origin.Block
		}
		c.Threads, c.Found = []threadCursor{thread}, f.tables.found
	}
	progress := f.progress.Snapshot()
	progress.Cursor, _ = json.Marshal(c) // plain numbers and a time that was parsed
	return progress
}

// Done implements change.Source.
func (s *Source) Done(checkpoint change.Checkpoint) {
	if batch, ok := checkpoint.Rows.(*assemble.Batch); ok {
		batch.Release()
	}
}

// Close implements change.Source.
func (s *Source) Close() error {
	if s.prefetch != nil {
		s.prefetch.stop()
	}
	if s.follower != nil {
		s.follower.open.Close()
	}
	return nil
}
