package queue

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/loader/change"
)

const (
	roomPoll = 20 * time.Millisecond
	// remindEvery is how often the log repeats that the writer is held back.
	remindEvery = time.Minute
)

// WaitForRoom holds the writer back while the queue is at its limit. It comes before a unit, never within one, so
// a unit of any size gets through. After patience without a reader's progress it fails as Passing; 0 is without end.
func (w *Writer) WaitForRoom(ctx context.Context, patience time.Duration) error {
	limit := w.settings.Limit
	began, progressed := time.Now(), time.Now()
	for limit > 0 && w.backlog.bytes >= limit {
		before := w.backlog.slowest
		if err := w.trim(); err != nil {
			return err
		} else if w.backlog.bytes < limit {
			if w.told.After(began) {
				slog.Info(fmt.Sprintf("the queue %s has room again, after %s", w.settings.Dir, time.Since(began).Round(time.Millisecond)))
			}
			break
		}
		if w.backlog.slowest != before {
			progressed = time.Now()
		}
		if patience > 0 && time.Since(progressed) >= patience {
			return change.Errorf(change.Passing, "%s", w.describeFull()).
				WithCure("run the readers, raise queue~limit, or take a reader that is gone for good out of queue~readers")
		}
		if time.Since(w.told) >= remindEvery {
			w.told = time.Now()
			slog.Warn(w.describeFull() + "; the writer waits, and the source must keep its logs meanwhile")
		}
		if err := change.Pause(ctx, roomPoll); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) describeFull() string {
	why := fmt.Sprintf("queue~retain keeps its oldest segment for %s", w.settings.Retain)
	if laggards := w.backlog.laggards; laggards != nil {
		why = "its oldest segment is yet to be read by " + strings.Join(laggards, ", ")
	}
	return fmt.Sprintf("the queue %s is full, with %s for a limit of %s: %s",
		w.settings.Dir, humanize.IBytes(uint64(w.backlog.bytes)), humanize.IBytes(uint64(w.settings.Limit)), why)
}
