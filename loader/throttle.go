package loader

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// throttle holds a run to a rate. It waits only between checkpoints, where the target has no
// transaction open, and so keeps those to about a second's rows.
type throttle struct {
	// rate is in rows a second, or 0 for no limit.
	rate int
	most int
	// size is the transactions of the next checkpoint. The reader's goroutine asks for it.
	size atomic.Int64
	// rows is how many have been paid for, and free when the next may go.
	rows uint64
	free time.Time
}

func newThrottle(plan *grammar.Plan) *throttle {
	t := &throttle{rate: plan.Throttle, most: plan.Checkpoint.Transactions}
	if t.size.Store(1); t.rate == 0 {
		t.size.Store(int64(t.most))
	}
	return t
}

func (t *throttle) transactions() int { return int(t.size.Load()) }

// wait comes before a checkpoint. If ctx ends first, that and all later ones are left for the next run.
func (t *throttle) wait(ctx context.Context, checkpoint *change.Checkpoint) error {
	if t.rate == 0 || checkpoint.Rows == nil {
		return nil
	}
	if wait := time.Until(t.free); wait > 0 {
		return change.Pause(ctx, wait)
	}
	t.free = time.Now() // idle time is not saved up
	return nil
}

// charge comes after a checkpoint, with the counts of the whole run.
func (t *throttle) charge(total monitor.Counts, transactions int) {
	rows := total.Rows() + total.Discarded - t.rows
	if t.rows += rows; t.rate == 0 || rows == 0 && transactions == 0 {
		return
	}
	seconds := float64(rows) / float64(t.rate)
	t.free = t.free.Add(time.Duration(seconds * float64(time.Second)))
	// It grows by steps, as a few small or filtered transactions say little of the next.
	if transactions == 0 { // a chunk of a load, which the source sizes
		return
	}
	fit := min(float64(transactions)/seconds, 4*float64(transactions), float64(t.most))
	t.size.Store(max(int64(fit), 1))
}
