package loader

import (
	"errors"
	"io"

	"github.com/redoload/redoload/loader/change"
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

// Meter is told how far a run has come.
type Meter interface {
	Start(totalBytes int64)
	Advance(bytes int64, rows uint64)
}

// audience is all who follow a run: the live counters, the watchdog and the meter.
type audience struct {
	report *monitor.Report
	live   *monitor.Live
	pulse  change.Pulse
	meter  Meter
}

// tell passes on a checkpoint that the report has, and how many of the source's bytes are read.
func (a audience) tell(step monitor.Step, bytes int64) {
	a.count(step)
	a.pulse.Reach(a.report.SCN, a.report.Total.Rows())
	a.meter.Advance(bytes, a.report.Total.Rows())
}

// count feeds only the live counters, which also hear of a look that has found nothing new.
func (a audience) count(step monitor.Step) {
	if a.live.Checkpoint(a.report, step); step.CaughtUp {
		a.live.Enter(monitor.Idle)
	} else {
		a.live.Enter(monitor.Source)
	}
}

// stepOf describes a checkpoint that has been delivered.
func (l *Loader) stepOf(last read, mapper *mapping.Mapper) monitor.Step {
	return monitor.Step{
		Progress: l.reached(), Spilled: last.Spilled, Unresolved: l.position.Discards.Count,
		Mapping: mapper.TakeTime(), CaughtUp: errors.Is(last.err, io.EOF),
	}
}
