package loader

import (
	"context"
	"errors"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/discard"
	"github.com/redoload/redoload/loader/monitor"
)

// commit stores rows, which may be nil, with the next position. A try that has
// begun is finished even if ctx ends, so that a signal stops at a checkpoint.
func (l *Loader) commit(ctx context.Context, rows change.Rows, next change.Position, records []change.Record) error {
	if l.crew != nil {
		return l.meet(ctx, rows, next, records)
	}
	return l.store(ctx, rows, next, records, nil)
}

// store is commit for this loader's own target. written is set if that has the rows already, and sees a failure to commit those.
func (l *Loader) store(ctx context.Context, rows change.Rows, next change.Position, records []change.Record, written func(error) error) error {
	next.Loader, next.Serial, next.Saved = l.Plan.Name, l.position.Serial+1, time.Now().UTC().Truncate(time.Second)
	next.Target, next.Writer = nil, l.writer()
	steady, failed := context.WithoutCancel(ctx), false
	err := l.retry(ctx, func() error {
		if failed {
			// The failed commit may have happened. Sending the rows again could double
			// them, and going on could lose them; only the stored position tells.
			if serial, err := l.abort(steady, next.Serial); err != nil || serial == next.Serial {
				return err
			}
		}
		again := failed
		if failed = true; !again && written != nil {
			if err := l.Target.Commit(steady, next, records); err != nil {
				return written(err)
			}
			return nil
		}
		if rows != nil {
			if err := l.Target.Write(steady, rows); err != nil {
				return err
			}
		}
		return l.Target.Commit(steady, next, records)
	})
	if err != nil {
		return err
	}
	l.position = next
	for _, record := range records {
		if l.records[record.Key] = record.Value; record.Value == nil {
			delete(l.records, record.Key)
		}
	}
	return nil
}

// abort returns the stored serial, which must be the last one committed, or the one in doubt.
func (l *Loader) abort(ctx context.Context, doubted uint64) (serial uint64, err error) {
	if serial, err = l.Target.Abort(ctx); err == nil && serial != l.position.Serial && serial != doubted {
		err = change.Stopf("the target's position is now checkpoint %d, but this loader left it at %d", serial, l.position.Serial).
			WithCure("find out what else has written or restored it; the next run goes on from the target's position")
	}
	return serial, err
}

// undo drops what the target has been given since the last commit.
func (l *Loader) undo(ctx context.Context) error {
	return l.retry(ctx, func() error {
		_, err := l.abort(context.WithoutCancel(ctx), l.position.Serial)
		return err
	})
}

// commitStep commits a position, without rows, together with the discard file's open step.
func (l *Loader) commitStep(ctx context.Context, next change.Position, records []change.Record) error {
	if err := l.discards.Sync(&next); err != nil {
		return err
	}
	if err := l.commit(ctx, nil, next, records); err != nil {
		return err
	}
	return l.discards.Committed()
}

// commitSifted commits the rows that need not wait. With discarding, a row that the target
// rejects is set aside, and the others are written again. The caller closes the file's step.
func (l *Loader) commitSifted(ctx context.Context, sieve *discard.Sieve, discarding bool, next change.Position, records []change.Record) error {
	screener, screens := l.Target.(change.Screener)
	// What cannot be taken back is tried first, so that no message goes out twice, or with another seq.
	for screen := discarding && screens && !screener.TakesBack(); ; screen = screens {
		rows, err := sieve.Rows()
		if err == nil && screen && rows != nil {
			before := sieve.Rejected()
			if err = l.screen(ctx, screener, rows, sieve); err == nil && sieve.Rejected() > before {
				rows, err = sieve.Rows()
			}
		}
		if err == nil {
			err = sieve.Sync(&next)
		}
		if err != nil {
			return err
		}
		if err := l.commit(ctx, rows, next, records); !discarding {
			return suggestDiscard(err)
		} else if !sieve.Reject(err) {
			return err
		}
		if err := l.undo(ctx); err != nil {
			return err
		}
	}
}

// screen only saves passes. Whatever makes it fail is left for Write to meet.
func (l *Loader) screen(ctx context.Context, screener change.Screener, rows change.Rows, sieve *discard.Sieve) error {
	rejected := func(err error) bool { return sieve.Reject(err) && !sieve.Full() }
	if screener.Screen(context.WithoutCancel(ctx), rows, rejected) != nil {
		return l.undo(ctx)
	}
	return nil
}

func suggestDiscard(err error) error {
	if fault, ok := errors.AsType[*change.Error](err); ok && fault.Kind == change.Rejected && fault.Row != 0 {
		const cure = "set such rows aside and load the rest, with On_Error~discard"
		if fault.Cure == "" {
			fault.Cure = cure
		} else {
			fault.Cure += "; or " + cure
		}
	}
	return err
}

func (l *Loader) retry(ctx context.Context, step func() error) error {
	return Retry(monitor.AtTarget(ctx), l.Plan.OutputFailure, step)
}
