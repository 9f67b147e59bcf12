package loader

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
)

// read is a checkpoint, and the fault or the end that follows it.
type read struct {
	change.Checkpoint
	err error
}

// stream writes one checkpoint while the source builds the next.
func (l *Loader) stream(ctx context.Context, mapper *mapping.Mapper, heard audience) error {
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
	heart, live, report := l.newHeart(), heard.live, heard.report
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
		heard.tell(l.stepOf(next, mapper), next.Bytes)
		pace.charge(report.Total, next.Transactions)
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
