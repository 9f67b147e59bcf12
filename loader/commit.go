package loader

import (
	"context"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// commit stores rows, which may be nil, with the next position. A try that has
// begun is finished even if ctx ends, so that a signal stops at a checkpoint.
func (l *Loader) commit(ctx context.Context, rows change.Rows, next change.Position, records []change.Record) error {
	next.Loader, next.Serial, next.Saved = l.Plan.Name, l.position.Serial+1, time.Now().UTC().Truncate(time.Second)
	next.Target = nil
	steady, failed := context.WithoutCancel(ctx), false
	err := l.retry(ctx, func() error {
		if failed {
			// The failed commit may have happened. Sending the rows again could double
			// them, and going on could lose them; only the stored position tells.
			switch serial, err := l.Target.Abort(steady); {
			case err != nil || serial == next.Serial:
				return err
			case serial != l.position.Serial:
				return change.Stopf("the target's position is now checkpoint %d, but this loader left it at %d", serial, l.position.Serial).
					WithCure("find out what else has written or restored it; the next run goes on from the target's position")
			}
		}
		failed = true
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

func (l *Loader) retry(ctx context.Context, step func() error) error {
	return Retry(ctx, l.Plan.OutputFailure, step)
}
