// Package loader runs a plan: it moves committed transactions from a source to
// a target, in commit order, and keeps the position. It knows no source or
// target by name; the command picks them.
package loader

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/discard"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/state"
)

// Loader is one plan with its source and target. It does one thing, such as Run
// or a Mover's Reset, and closes both.
type Loader struct {
	Plan   *grammar.Plan
	Target change.Target
	// Source may be nil for Position, Reset and SetSCN.
	Source change.Source

	// Follow keeps Run going when it has caught up with a live source.
	Follow bool
	// Until, unless it is 0, ends Run with the commits at that SCN.
	Until uint64
	// Ends serves the lanes of Parallel.
	Ends Ends
	// Observer may be nil.
	Observer Observer

	// position and records are as last committed.
	position change.Position
	records  map[string]json.RawMessage
	// discards is nil until the position has been checked.
	discards *discard.File
	// warnedOf is the open transaction that the log has last named.
	warnedOf change.XID
	// crew is nil without lanes, and in any lane but the first.
	crew *crew
}

// Meter is told how far a run has come.
type Meter interface {
	Start(totalBytes int64)
	Advance(bytes int64, rows uint64)
}

// Run loads what the source holds now. When ctx ends, it commits what it has
// read and returns. The report is good beside an error too.
func (l *Loader) Run(ctx context.Context, meter Meter) (*monitor.Report, error) {
	began, report := time.Now(), &monitor.Report{Loader: l.Plan.Name, Tables: []monitor.TableCounts{}}
	err := l.observed(report, func() (err error) {
		defer func() {
			if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
				report.Interrupted, report.TimeUp, err = !timeIsUp(ctx), timeIsUp(ctx), nil
			}
		}()
		if l.Plan.Parallel.Lane > 1 {
			return l.tail(ctx, report, meter)
		}
		opened, mapper, err := l.start(ctx)
		if err != nil {
			return err
		}
		list(report, mapper)
		report.Reach(l.position.Progress)
		l.warnIfPast()
		change.PulseOf(ctx).Reach(report.SCN, 0)
		l.count(ctx, report, mapper, read{})
		meter.Start(opened.Bytes)
		if err = l.stream(ctx, mapper, report, meter); l.crew != nil && !l.crew.local {
			report.Reach(l.reached())
		}
		return err
	})
	l.warnOfSkips()
	report.Unresolved = l.position.Discards.Count
	report.End(time.Since(began))
	return report, err
}

// locked runs work under the state folder's lock. The target is closed before that is given up.
func (l *Loader) locked(work func() error) error { return l.lockedUntil(func(error) {}, work) }

// lockedUntil tells end the outcome while it still holds the lock.
func (l *Loader) lockedUntil(end func(error), work func() error) error {
	unlock, err := state.Lock(l.Plan.State)
	if err != nil {
		return err
	}
	err = work()
	err = errors.Join(err, l.close())
	end(err)
	return errors.Join(err, unlock())
}

func (l *Loader) close() error {
	l.discards.Close()
	err := errors.Join(l.Target.Close(), l.crew.close())
	l.crew = nil
	if l.Source != nil {
		err = errors.Join(err, l.Source.Close())
	}
	return err
}

// read is a checkpoint, and the fault or the end that follows it.
type read struct {
	change.Checkpoint
	err error
}

// stream writes one checkpoint while the source builds the next.
func (l *Loader) stream(ctx context.Context, mapper *mapping.Mapper, report *monitor.Report, meter Meter) error {
	reading, stopReading := context.WithCancel(ctx)
	checkpoints, pace := make(chan read), newThrottle(l.Plan)
	go func() {
		defer close(checkpoints)
		limit := change.Limit{Interval: l.Plan.Checkpoint.Interval, Until: l.Until}
		for next := (read{}); next.err == nil; {
			limit.Transactions = pace.transactions()
			next.Checkpoint, next.err = l.Source.Next(reading, limit)
			next.err = cmp.Or(next.err, reading.Err()) // a source that fills its checkpoints at once may not have looked
			checkpoints <- next
			if l.Follow && errors.Is(next.err, io.EOF) && !l.arrived(&next.Progress) {
				if next.err = reading.Err(); !next.Paced {
					next.err = change.Pause(reading, min(limit.Interval, time.Second))
				}
			}
		}
	}()
	defer func() {
		stopReading()
		for range checkpoints { // waits for the reader to end
		}
	}()
	if err := l.finish(ctx, change.Busy); err != nil {
		return err
	}
	var stopped error
	heart := l.newHeart()
	live := monitor.LiveOf(ctx)
	for next := range checkpoints {
		live.Enter(monitor.Idle)
		if stopped = pace.wait(ctx, &next.Checkpoint); stopped != nil {
			break
		}
		live.Enter(monitor.Target)
		err := l.keepPace(ctx)
		if err == nil {
			err = l.serve(ctx, mapper.Maps)
		}
		if err == nil {
			err = l.deliver(ctx, next.Checkpoint, mapper, report)
		}
		if err != nil {
			l.finishAfterFault(ctx)
			return err
		}
		l.done(next.Checkpoint)
		if err := l.beat(ctx, heart, next, mapper); err != nil {
			l.finishAfterFault(ctx)
			return err
		}
		l.count(ctx, report, mapper, next)
		pace.charge(report.Total, next.Transactions)
		change.PulseOf(ctx).Reach(report.SCN, report.Total.Rows())
		meter.Advance(next.Bytes, report.Total.Rows())
		if next.err != nil && !errors.Is(next.err, io.EOF) {
			stopped = next.err
			break
		}
		moment := change.Busy
		if next.err != nil {
			moment = change.CaughtUp
		}
		if err := l.finish(ctx, moment); err != nil {
			return err
		}
	}
	if stopped == nil && l.Follow {
		stopped = ctx.Err()
	}
	if err := l.finish(ctx, change.Ending); err != nil && ctx.Err() != nil {
		return err // beside the signal it would pass for a clean stop
	} else if err != nil {
		return errors.Join(err, stopped)
	}
	if err := l.dismiss(ctx); stopped == nil {
		return err
	}
	return stopped
}

// finish lets a target end the files that are due.
func (l *Loader) finish(ctx context.Context, moment change.Moment) error {
	finisher, ok := l.Target.(change.Finisher)
	if !ok {
		return nil
	}
	if due, err := finisher.Finish(moment); err != nil || !due {
		return err
	}
	return l.commit(ctx, nil, l.position, nil)
}

// finishAfterFault ends the files that hold earlier checkpoints, since the next run may meet
// the same fault. That fault is the one to report; what fails here is left to the next run.
func (l *Loader) finishAfterFault(ctx context.Context) {
	if _, ok := l.Target.(change.Finisher); !ok {
		return
	}
	if serial, err := l.Target.Abort(context.WithoutCancel(ctx)); err == nil && serial == l.position.Serial {
		_ = l.finish(ctx, change.Ending)
	}
}
