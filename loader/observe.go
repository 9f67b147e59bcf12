package loader

import (
	"context"
	"errors"
	"io"

	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
)

// Observer is told of a run only while that holds the lock, so one that is turned away leaves no trace.
type Observer interface {
	Begin() error
	// End follows every Begin, also one that failed.
	End(report *monitor.Report, err error)
}

// observed is locked, for a run.
func (l *Loader) observed(report *monitor.Report, work func() error) error {
	if l.Observer == nil {
		return l.locked(work)
	}
	return l.lockedUntil(func(err error) { l.Observer.End(report, err) }, func() error {
		if err := l.Observer.Begin(); err != nil {
			return err
		}
		return work()
	})
}

// count feeds the live counters with a checkpoint that has been delivered.
func (l *Loader) count(ctx context.Context, report *monitor.Report, mapper *mapping.Mapper, last read) {
	live := monitor.LiveOf(ctx)
	step := monitor.Step{Progress: l.reached(), Spilled: last.Spilled, Unresolved: l.position.Discards.Count, CaughtUp: errors.Is(last.err, io.EOF)}
	step.Mapping = mapper.TakeTime()
	if live.Checkpoint(report, step); step.CaughtUp {
		live.Enter(monitor.Idle)
	} else {
		live.Enter(monitor.Source)
	}
}
