// Package loader runs a plan: it moves committed transactions from a source to
// a target, in commit order, and keeps the position. It knows no source or
// target by name; the command picks them.
package loader

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/discard"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/state"
)

// Loader is one plan with its source and target. It does one thing, such as Run
// or a Mover's Reset, and closes both.
type Loader struct {
	Plan   *grammar.Plan
	Target change.Target
	// Source is needed only by Run, Check, DryRun, Accept and a Wish to Retry.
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

// Run loads what the source holds now. When ctx ends, it commits what it has
// read and returns. The report is good beside an error too.
func (l *Loader) Run(ctx context.Context, meter Meter) (*monitor.Report, error) {
	began, report := time.Now(), &monitor.Report{Loader: l.Plan.Name, Tables: []monitor.TableCounts{}}
	heard := audience{report: report, live: monitor.LiveOf(ctx), pulse: change.PulseOf(ctx), meter: meter}
	err := l.observed(report, func() (err error) {
		defer func() {
			if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
				report.Interrupted, report.TimeUp, err = !timeIsUp(ctx), timeIsUp(ctx), nil
			}
			err = l.orOvertaken(ctx, err)
		}()
		if l.Plan.Parallel.Lane > 1 {
			return l.tail(ctx, heard)
		}
		opened, mapper, err := l.start(ctx)
		if err != nil {
			return err
		}
		list(report, mapper)
		report.Reach(l.position.Progress)
		l.warnIfPast()
		heard.tell(l.stepOf(read{}, mapper), 0)
		meter.Start(opened.Bytes)
		if err = l.stream(ctx, mapper, heard); l.crew != nil && !l.crew.local {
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
