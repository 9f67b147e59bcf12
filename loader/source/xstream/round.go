package xstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

// rounds is the way from one io.EOF to the next.
type rounds struct {
	// goal is the SCN to be complete through, which the source had reached at began. It is 0 between rounds.
	goal  uint64
	began time.Time
	// asOf is the began of the last round that has reached its goal.
	asOf time.Time
	// enough is the fetch low SCN from which a batch without records ends the round short of its goal.
	// From nearly on, silence does: a log may end well above the SCN of its last record.
	enough, nearly uint64
	// frozen is the SCN of a start that this run has taken from the source's clock.
	frozen uint64
	ended  int
}

func (s *Source) beginRound(ctx context.Context) error {
	r := &s.rounds
	if r.began, r.enough, r.nearly = time.Now(), never, never; r.ended == 0 && r.frozen != 0 && len(s.reader.reloading) > 0 {
		r.goal = r.frozen // the first load need not wait for the capture
		return nil
	}
	now, err := s.tables.status(ctx)
	if err != nil {
		return err
	}
	if was := s.reader.progress.Source.ResetlogsSCN; now.ResetlogsSCN != was {
		return change.Stopf("the source database has been opened with RESETLOGS, at SCN %d", now.ResetlogsSCN).
			WithCure("run again, to have the position checked against that")
	}
	// Shipped redo may stay behind for long. Only the first round of a run with an end waits for it, and not for a log switch.
	if s.server.downstream != nil && (s.follow || r.ended > 0) {
		r.enough = 0
	} else if s.server.byLogs {
		if r.nearly, r.enough, err = s.server.shipped(ctx, now); err != nil {
			return err
		}
	}
	r.goal = now.SCN
	return nil
}

// never is above every SCN.
const never = 1<<64 - 1

// goal includes the SCN of a definition that has been read since the round began, as a load waits for it.
func (s *Source) goal() uint64 { return s.reader.limit.Cap(max(s.rounds.goal, s.reader.lookedUp)) }

func (s *Source) endRound() error {
	if r := &s.rounds; r.goal != 0 && (r.ended > 0 || r.goal != r.frozen) && s.reader.isCompleteThrough(r.goal) {
		r.asOf = r.began
	}
	s.rounds.goal, s.rounds.ended = 0, s.rounds.ended+1
	return io.EOF
}

// read takes events until the checkpoint is due, or the round ends.
func (s *Source) read(ctx context.Context, limit change.Limit) error {
	if s.reader.limit = limit; s.reader.transaction == nil && limit.Met(&s.reader.progress) {
		return s.endRound()
	}
	if s.rounds.goal == 0 {
		if err := s.beginRound(ctx); err != nil {
			return err
		}
	}
	if s.attachment == nil {
		if err := s.attach(ctx); err != nil {
			return err
		}
	}
	r, deadline := s.reader, time.Now().Add(limit.Interval)
	for n := 1; ; n++ {
		reached := r.transaction == nil && r.isCompleteThrough(s.goal())
		if s.held == nil {
			wake := s.silence.due()
			if reached {
				wake = time.Time{} // what has arrived is still looked at, as it may be a failure
			} else if r.moved && limit.Interval > 0 && deadline.Before(wake) {
				wake = deadline
			}
			var err error
			if s.held, err = s.attachment.Next(ctx, wake); err != nil {
				return s.server.explain(ctx, err, s.reader.cursor)
			}
		}
		e := s.held
		if e == nil && reached {
			return s.endRound()
		}
		if e != nil {
			if taken, err := s.take(ctx, e); s.follow && errors.Is(err, io.EOF) {
				return cmp.Or(s.watch(time.Now(), false), err)
			} else if err != nil || !taken || r.full(limit.Transactions) {
				return err
			}
		}
		if e == nil || e.Kind == oci.BatchEnd || n%256 == 0 {
			change.PulseOf(ctx).Beat()
			now := time.Now()
			if err := s.watch(now, reached); err != nil {
				return err
			}
			if ctx.Err() != nil || r.moved && limit.Interval > 0 && !now.Before(deadline) {
				return ctx.Err()
			}
		}
	}
}

// take leaves an event held that must wait for the next checkpoint or round. A failure of the
// reader is final: it has had its own tries, and may have left a transaction half applied.
func (s *Source) take(ctx context.Context, e *oci.Event) (taken bool, err error) {
	r := s.reader
	s.silence.note(e)
	s.catchUp(e)
	if r.endsDDL(e) {
		if taken, s.stopped = r.commit(ctx); !taken || s.stopped != nil || r.full(1) {
			return false, s.stopped
		}
	}
	if r.transaction == nil && (e.Kind == oci.Row || e.Kind == oci.DDL) && e.CommitSCN > s.goal() {
		r.complete(e.CommitSCN - 1)
		return false, s.endRound()
	}
	if e.Kind == oci.BatchEnd {
		s.held = nil
		return true, s.endBatch(e)
	}
	if taken, s.stopped = r.take(ctx, e); taken {
		s.held = nil
	}
	return taken, s.stopped
}

// endBatch moves on to the fetch low position. After a batch with records, that may be beyond what the server has sent.
func (s *Source) endBatch(e *oci.Event) error {
	r := s.reader
	if !e.Idle || r.transaction != nil || e.CommitSCN == 0 {
		return nil
	}
	// Commits at its own SCN sort after it. None is to come if the source had that SCN
	// before this batch began, and neither a record nor a higher SCN has arrived since.
	fresh, through := e.Began.After(s.rounds.began), e.CommitSCN-1
	if fresh && e.CommitSCN == s.goal() {
		through++
	}
	r.complete(through)
	if bytes.Compare(e.Position, s.server.low) >= 0 { // a capture that has started again may be behind its server
		r.pass(e.Position, e.CommitSCN)
	}
	if fresh && e.CommitSCN+1 >= s.rounds.enough && len(r.progress.Delivered) == 0 {
		return s.endRound()
	}
	return nil
}
