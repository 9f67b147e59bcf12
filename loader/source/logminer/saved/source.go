// Package saved is the source that replays an export of V$LOGMNR_CONTENTS, with
// no connection to Oracle. It reads the file through before it delivers anything,
// to find the tables and to see that it is the file which the position is in.
package saved

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/logminer"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// namedOpen is how many open transactions the cursor names.
const namedOpen = 5

// Source implements change.Source.
type Source struct {
	plan       *grammar.Plan
	dictionary *dictionary.Dictionary

	file     *file
	feed     *feed
	pipeline *logminer.Pipeline
	seam     logminer.Seam
	progress change.Progress
	cursor   cursor
	// step has been taken from the feed, but not yet by the pipeline.
	step *step
	// replaying is true until the rows before the cursor have been gone through.
	replaying bool
}

// New returns the source of a plan's saved rows. The dictionary may be nil, or have no tables.
func New(plan *grammar.Plan, dict *dictionary.Dictionary) (*Source, error) {
	if plan.Input.Saved.Path.Path == "" {
		return nil, change.Errorf(change.Misconfigured, "%s names no file of saved rows", plan.File).WithCure("add input~logminer~PATH")
	}
	return &Source{plan: plan, dictionary: cmp.Or(dict, &dictionary.Dictionary{})}, nil
}

// Tables reads the file, and returns the selected tables as they are at its start. It needs no Open.
func (s *Source) Tables() ([]*change.Table, error) {
	f, err := openFile(s.plan)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	_, all, err := s.examine(context.Background(), f, cursor{})
	if err != nil {
		return nil, err
	}
	return all.known.Tables(), nil
}

func (s *Source) examine(ctx context.Context, f *file, from cursor) (*survey, *tables, error) {
	found := newSurvey(s.plan, from)
	unfinished, err := f.each(ctx, func(r *row) error {
		found.add(r)
		return nil
	})
	if found.unfinished = cmp.Or(found.unfinished, unfinished); err != nil {
		return nil, nil, err
	}
	if err := found.check(); err != nil {
		return nil, nil, err
	}
	all, err := findTables(ctx, f, found, s.dictionary)
	return found, all, err
}

// Open implements change.Source.
func (s *Source) Open(ctx context.Context, from change.Stored, _ change.OpenMode) (change.Opened, error) {
	if err := s.Close(); err != nil {
		return change.Opened{}, err
	}
	if s.progress = (change.Progress{}); from.Position != nil {
		s.progress = from.Position.Snapshot()
	}
	start, err := startCursor(s.plan.Start, s.progress)
	if err != nil {
		return change.Opened{}, err
	}
	if s.file, err = openFile(s.plan); err != nil {
		return change.Opened{}, err
	}
	found, all, err := s.examine(ctx, s.file, start)
	if err != nil {
		return change.Opened{}, err
	}
	s.cursor, s.step, s.replaying = found.cursor(), nil, found.read() > 0
	if s.feed, err = newFeed(s.file, found, all); err != nil {
		return change.Opened{}, err
	}
	s.progress.Source = change.Identity{Kind: kind}
	if s.progress.Complete(start.After); start.atEnd && found.passed != nil {
		s.progress.Complete(found.passed.commitSCN)
	}
	s.pipeline = logminer.New(logminer.Options{
		Catalog: all.known, Converter: &sqlredo.Converter{DateFormat: s.plan.Input.Saved.DateFormat, Zone: s.plan.Input.Oracle.HostZone},
		Memory: s.plan.Memory, SpillDir: s.plan.State, NoStarts: !found.starts, Inferred: found.vouched(),
	}, &s.progress)
	s.seam = logminer.Seam{Given: start.After}
	s.remark(found)
	all.warnOfUndefined(found)
	all.warnOfInferred()
	return change.Opened{Progress: s.snapshot(), Tables: all.known.Tables(), Loading: all.untouched(found), Bytes: s.file.size}, nil
}

func (s *Source) remark(found *survey) {
	saved := s.plan.Input.Saved
	if saved.Committed && !found.vouched() {
		slog.Warn(fmt.Sprintf("%s: the word committed is not needed: %s has START or COMMIT rows, and they decide", saved.Path.At, saved.Path.Path))
	}
	if found.unfinished != 0 {
		slog.Warn(fmt.Sprintf("%s:%d: the last row is unfinished, and waits for the next run", saved.Path.Path, found.unfinished))
	}
}

// Next implements change.Source.
func (s *Source) Next(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	err := s.read(ctx, limit)
	if !s.replaying {
		s.cursor.Reread = s.cursor.Read + 1
		if origin, _, open := s.pipeline.Oldest(); open {
			s.cursor.Reread = min(s.cursor.Reread, int64(origin.Sequence)<<32|int64(origin.Block))
		}
		s.cursor.Open, s.cursor.OpenCount = s.pipeline.Unfinished(namedOpen)
	}
	checkpoint := s.pipeline.Take(0)
	checkpoint.Progress, checkpoint.Records, checkpoint.Bytes = s.snapshot(), nil, s.feed.pass.bytes()
	checkpoint.AsOf = checkpoint.Progress.LastCommitTime
	return checkpoint, err
}

func (s *Source) read(ctx context.Context, limit change.Limit) (err error) {
	for deadline, pulse := time.Now().Add(limit.Interval), change.PulseOf(ctx); ctx.Err() == nil; pulse.Beat() {
		if s.step == nil {
			if s.step, err = s.feed.next(); err != nil {
				return err
			}
		}
		if err := s.checkBound(s.step, limit); err != nil {
			return err
		}
		if taken, err := s.offer(ctx, s.step); err != nil || !taken {
			return err
		}
		done := s.step
		if s.step = nil; done.last && done.of.number >= s.cursor.Read {
			s.cursor.Read, s.cursor.Sum, s.replaying = done.of.number, s.cursor.sumAt(done.of), false
		}
		if done.last && (s.pipeline.Full(limit.Transactions) || time.Now().After(deadline)) {
			return nil
		}
	}
	return ctx.Err()
}

// checkBound returns io.EOF at the first new commit beyond the limit's SCN.
func (s *Source) checkBound(next *step, limit change.Limit) error {
	switch r := next.row; {
	case limit.Until == 0 || r == nil || r.Code != contents.Commit || next.of.number <= s.cursor.Read:
	case r.SCN == 0:
		return at(s.file.Name(), next.of.line, change.Errorf(change.Misconfigured, "--until-scn cannot place a commit that has no SCN").
			WithCure("export the column SCN too, or run without the flag"))
	case limit.Beyond(r.SCN):
		s.progress.Complete(limit.Until)
		return io.EOF
	}
	return nil
}

// offer gives the pipeline a step's row, if it has one.
func (s *Source) offer(ctx context.Context, next *step) (taken bool, err error) {
	r, number := next.row, next.of.number
	if r == nil {
		return true, nil
	}
	due := number > s.cursor.Read && !s.cursor.precedes(r.SCN, r.Time)
	origin := assemble.Origin{SCN: r.SCN, Sequence: uint32(number >> 32), Block: uint32(number)}
	if taken, err = s.seam.Row(ctx, s.pipeline, r, origin, due); err != nil {
		return false, at(s.file.Name(), next.of.line, withoutDatabase(err))
	}
	if taken && due && r.Code == contents.Commit {
		s.cursor.NotBefore = time.Time{}
		s.progress.Complete(r.SCN)
	}
	return taken, nil
}

// withoutDatabase gives DDL that cannot be followed a cure that needs no connection.
func withoutDatabase(err error) error {
	needed, ok := errors.AsType[*catalog.NeedsLoadError](err)
	if !ok {
		return err
	}
	table := dictionary.Spell(needed.Owner, needed.Name)
	return change.Stopf("%s: the DDL %s: %.200s", table, needed.Cause, needed.DDL.SQL).WithCure(
		`leave the table out with Exclude~%s; or bring its copy up to date by other means, take the row out of the file, `+
			`and define the table as it is afterwards in a Dictionary file`, table)
}

func (s *Source) snapshot() change.Progress {
	progress := s.progress.Snapshot()
	progress.Cursor, _ = json.Marshal(s.cursor) // plain numbers and a time that was parsed
	return progress
}

// Done implements change.Source.
func (s *Source) Done(checkpoint change.Checkpoint) { assemble.Release(checkpoint.Rows) }

// Close implements change.Source.
func (s *Source) Close() (err error) {
	if s.pipeline != nil {
		s.pipeline.Close()
	}
	if s.file != nil {
		err = s.file.Close()
	}
	s.pipeline, s.file = nil, nil
	return err
}
