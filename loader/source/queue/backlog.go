package queue

import (
	"errors"
	"time"

	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue"
	"github.com/redoload/redoload/loader/queue/native"
)

// Backlog compares a position with a queue.
func Backlog(q *queue.Status, progress change.Progress) (backlog.View, error) {
	if len(progress.Cursor) == 0 {
		return backlog.View{}, errors.New("the position has no place in the queue until a run has found one")
	}
	cursor, err := native.ReadCursor(progress, kind)
	if err != nil {
		return backlog.View{}, err
	}
	seconds, err := q.LagOf(cursor)
	return backlog.View{SCN: q.SCN, Age: time.Duration(seconds * float64(time.Second))}, err
}
