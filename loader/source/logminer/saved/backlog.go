package saved

import (
	"context"
	"errors"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/change"
)

// Backlog compares a position with the file, which it reads whole.
func Backlog(ctx context.Context, plan *grammar.Plan, progress change.Progress, now time.Time) (backlog.View, error) {
	c, err := startCursor(plan.Start, progress)
	if err != nil {
		return backlog.View{}, err
	}
	f, err := openFile(plan)
	if err != nil {
		return backlog.View{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return backlog.View{}, err
	}
	view, same := backlog.View{SCN: progress.SCN}, c.Read == 0
	_, err = f.each(ctx, func(r *row) error {
		switch {
		case r.number == c.Read:
			same = c.sumAt(r) == c.Sum
		case r.number > c.Read && !c.precedes(r.SCN, r.Time):
			written := info.ModTime()
			if !r.Time.IsZero() && r.Time.Before(written) {
				written = r.Time
			}
			view.SCN, view.Age = max(view.SCN, r.SCN), max(view.Age, backlog.Since(written, now))
		}
		return nil
	})
	if err == nil && !same {
		err = errors.New("the file is not the one that was read; a run says more")
	}
	return view, err
}
