// Package live is the source that mines a running database through DBMS_LOGMNR.
// It works in steps. A step's rows count only once its logs have been checked,
// before and after the query, so a step that fails is simply mined again.
package live

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/logminer"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// Source implements change.Source.
type Source struct {
	plan   *grammar.Plan
	tuning tuning
	// home is the session that lists the logs, and miner the one that mines them. They are one unless shipping is set.
	home, miner *miner
	shipping    *shipping
	tables      *tables

	catalog              *catalog.Catalog
	pipeline             *logminer.Pipeline
	seam                 logminer.Seam
	folds                folds
	reloading, histories map[string]bool

	progress change.Progress
	cursor   cursor
	// fed says which rows the pipeline has had. After a restart it lags behind the cursor.
	fed fed
	// step is verified, and not yet wholly fed.
	step *step
	// spoolBuffer serves one step after another. Its size also paces the garbage collector,
	// which the driver's many small values would set off every few thousand rows.
	spoolBuffer []byte
	// limit is that of the present call of Next.
	limit change.Limit
	// round is nil until the first call of Next after an io.EOF has reached the database.
	round *round
	// history is nil while the position is in the database's current incarnation.
	history *history
	// stepBytes is how much redo the next step may take on.
	stepBytes int64
	ended     *ended
	// asOf is the time that the progress has reached.
	asOf time.Time
	// failed says that the pipeline has had an error, and takes no more rows.
	failed bool
}

// tuning holds the limits that no control file sets.
type tuning struct {
	// sessionAge bounds the life of a mining session, whose server memory only grows.
	sessionAge time.Duration
	// logWait is the first of the doubling waits for a log that is missing or unreadable.
	logWait time.Duration
	// idleAfter is how long a redo thread that stays behind the others is waited for.
	idleAfter time.Duration
	// A step takes on at least one log, and more until it has between leastStep and mostStep bytes.
	leastStep, mostStep int64
	spoolMemory         int
}

// New returns the source of a plan's selected tables.
func New(plan *grammar.Plan, database *session.Database) *Source {
	s := &Source{plan: plan, miner: &miner{Link: session.Link{Database: database, Where: session.Mining}}, tuning: tuning{
		sessionAge: 10 * time.Minute, logWait: 250 * time.Millisecond, idleAfter: time.Second,
		leastStep: 64 << 20, mostStep: 2 << 30, spoolMemory: 16 << 20,
	}}
	s.home = s.miner
	s.tables = &tables{session.Link{Database: database, Where: session.Tables, Retry: s.retry}}
	return s
}

// Catalog returns the table definitions. It may be used after Open, between calls of Next.
func (s *Source) Catalog() *catalog.Catalog { return s.catalog }

// Reloading names the tables, as OWNER.TABLE, that are being loaded whole. Their
// faults, and DDL that calls for a load, do not stop the stream. It may be called between calls of Next.
func (s *Source) Reloading(names, histories map[string]bool) {
	if s.reloading, s.histories = names, histories; s.pipeline != nil {
		s.pipeline.Reloading(names, histories)
	}
}

// rewind starts over from the cursor, with no transaction open.
func (s *Source) rewind() {
	s.release()
	s.pipeline = logminer.New(logminer.Options{
		Catalog: s.catalog, Converter: &sqlredo.Converter{}, Memory: s.plan.Memory, SpillDir: s.plan.State, Database: s.tables,
		FoldsAfter: s.folds.After,
	}, &s.progress)
	if s.shipping != nil {
		s.pipeline.Nameless = nameless{s}
	}
	s.pipeline.Reloading(s.reloading, s.histories)
	if s.seam.Given = 0; s.cursor.Given {
		s.seam.Given = s.cursor.After
	}
	s.fed = fed{marks: marks{SCN: s.cursor.Reread - 1}, from: s.cursor.Reread}
	s.round, s.ended, s.failed, s.stepBytes = nil, nil, false, s.tuning.leastStep
}

func (s *Source) release() {
	if s.step != nil {
		s.step.rows.close()
	}
	if s.pipeline != nil {
		s.pipeline.Close()
	}
	s.step, s.pipeline = nil, nil
}

// Next implements change.Source. It mines one step at most, so that no commit waits for the database.
func (s *Source) Next(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	err := s.read(ctx, limit)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	checkpoint := s.pipeline.Take(s.cursor.Reread)
	checkpoint.Progress, checkpoint.AsOf = s.snapshot(), s.asOf
	return checkpoint, err
}

func (s *Source) read(ctx context.Context, limit change.Limit) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.failed {
		s.rewind()
	}
	if s.limit = limit; limit.Met(&s.progress) {
		return io.EOF
	}
	if s.step == nil {
		if err := s.retry(ctx, func() error { return s.mine(ctx) }); err != nil {
			return err
		}
	}
	if s.step == nil { // the next log is not shipped yet
		s.round = nil
		return io.EOF
	}
	if done, err := s.feed(ctx, limit); !done || err != nil {
		s.failed = err != nil
		return cmp.Or(err, ctx.Err())
	}
	last := s.step.last
	if err := s.finish(); err != nil || !last {
		return err
	}
	if s.round != nil && !s.round.asOf.IsZero() && !limit.Met(&s.progress) {
		s.asOf = s.round.asOf
	}
	s.round = nil
	return io.EOF
}

// feed gives the step's rows to the pipeline, until they end or the checkpoint is full.
func (s *Source) feed(ctx context.Context, limit change.Limit) (done bool, err error) {
	step, deadline := s.step, time.Now().Add(limit.Interval)
	timeIsUp := func() bool {
		change.PulseOf(ctx).Beat()
		return ctx.Err() != nil || limit.Interval > 0 && time.Now().After(deadline)
	}
	for n := 1; ; n++ {
		row, err := step.rows.peek()
		if row == nil || err != nil {
			return err == nil, err
		}
		commit := row.Code == contents.Commit
		due := commit && s.cursor.due(row)
		if due && limit.Beyond(row.SCN) { // an earlier run has made the step go further
			s.progress.Complete(limit.Until)
			return false, nil
		}
		origin := assemble.Origin{SCN: row.SCN, Resetlogs: s.progress.Source.Resetlogs, Sequence: row.Address.Sequence, Block: row.Address.Block}
		if taken, err := s.seam.Row(ctx, s.pipeline, row, origin, due); !taken || err != nil {
			return false, err
		}
		if commit {
			settled := step.order.pass(row.SCN)
			if due {
				s.cursor.pass(row)
				s.asOf = row.Time
			}
			if settled > s.cursor.Done.SCN {
				s.cursor.reach(settled, step.addresses)
			}
		}
		step.rows.skip()
		if commit && s.pipeline.Full(limit.Transactions) || n%256 == 0 && timeIsUp() {
			return false, nil
		}
	}
}

// finish moves the marks past a step that has been fed.
func (s *Source) finish() error {
	step := s.step
	s.step = nil
	s.fed.advance(step)
	s.cursor.Loose = false
	s.cursor.reach(step.end, s.fed.Addresses)
	s.progress.Complete(s.limit.Cap(step.end))
	err := s.forgetEnded()
	s.failed = err != nil
	reread := s.fed.from
	if oldest, _, open := s.pipeline.Oldest(); open {
		reread = min(reread, step.logs.floor(oldest.SCN))
	}
	s.cursor.Reread = max(s.cursor.Reread, reread)
	s.cursor.Needs = step.logs.needs(s.cursor.Reread, s.cursor.Needs)
	maps.DeleteFunc(s.miner.unreadable, func(_ string, next uint64) bool { return next <= s.fed.from })
	step.rows.close()
	return err
}

func (s *Source) snapshot() change.Progress {
	progress := s.progress.Snapshot()
	progress.Cursor, _ = json.Marshal(s.cursor) // plain numbers and a time that was parsed
	return progress
}

// Done implements change.Source.
func (s *Source) Done(checkpoint change.Checkpoint) { assemble.Release(checkpoint.Rows) }

// Close implements change.Source.
func (s *Source) Close() error {
	s.release()
	s.miner.Drop()
	s.home.Drop()
	s.tables.Drop()
	return nil
}
