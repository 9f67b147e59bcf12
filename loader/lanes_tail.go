package loader

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// tail is the run of a lane other than the first, in a process of its own. It
// ends with lane 1's run, or at once if that has ended and the source has nothing new.
func (l *Loader) tail(ctx context.Context, heard audience) (err error) {
	leader, err := l.laneLoader(1)
	if err != nil {
		return err
	}
	t := newTrail(l)
	defer func() { err = errors.Join(err, t.close(), leader.Target.Close()) }()
	if _, err := l.open(ctx, change.Resume); err != nil {
		return err
	}
	var seen uint64
	for v, looks := l.newVigil(), 0; ; looks++ {
		var first change.Stored
		err := l.retry(ctx, func() (err error) {
			first, err = leader.Target.Peek(ctx)
			return err
		})
		if err = cmp.Or(ctx.Err(), err, l.checkLanes(first.Position)); err != nil {
			return err
		}
		if first.Position == nil {
			err = l.enlist(ctx)
		} else if first.Position.Serial != seen {
			heard.live.Enter(monitor.Target)
			ended, err := l.keepUp(ctx, t, first, heard.report, looks == 0)
			if err != nil {
				return err
			}
			if heard.tell(monitor.Step{Progress: first.Position.Progress, CaughtUp: true}, 0); ended {
				return nil
			}
			v, seen = l.newVigil(), first.Position.Serial
		} else {
			heard.count(monitor.Step{Progress: first.Position.Progress, CaughtUp: true})
		}
		if err != nil {
			return err
		}
		v.told = v.told || l.Follow && first.Position != nil // the source may just be idle
		if err := v.wait(ctx, "lane 1 to commit a checkpoint or end its run", l.togetherCure()); err != nil {
			return err
		}
	}
}

// keepUp moves a lane to a position of lane 1, and reports whether its run is over. old says that the position is from before this run.
func (l *Loader) keepUp(ctx context.Context, t *trail, first change.Stored, report *monitor.Report, old bool) (ended bool, err error) {
	lead := first.Position.Lane
	s, err := standing(l.Plan.Parallel.Lane, l.own(), first.Position)
	if err == nil {
		err = l.enlist(ctx)
	}
	if err == nil && t.meeting != lead.Meeting {
		err = t.close()
	}
	if err == nil && s.Behind > 0 {
		err = t.deliver(ctx, s, first, report)
	}
	if err != nil {
		return false, err
	}
	t.release()
	arrived := l.arrived(&first.Position.Progress)
	if report.Reach(first.Position.Progress); l.Follow && !arrived || !lead.Ended {
		t.skim(ctx, first.Position.SCN)
		return false, nil
	}
	// Whatever keeps the source from opening is lane 1's to report.
	s.progress = first.Position.Progress
	return !old || arrived || t.open(ctx, s, first) == nil && t.skim(ctx, math.MaxUint64), nil
}
