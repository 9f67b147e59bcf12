package loader

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// rests adds up the waits that a watchdog would excuse.
type rests struct{ total time.Duration }

func (*rests) Beat()             {}
func (*rests) Reach(_, _ uint64) {}

func (r *rests) Rest() func() {
	began := time.Now()
	return func() { r.total += time.Since(began) }
}

func TestThrottleAndBackOffAreChosenWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, pulse, began := newBench(t), new(rests), time.Now()
		b.plan.Throttle, b.source.last, b.plan.OutputFailure.Wait = 2, 21, time.Minute
		b.target.fault = func(step string, scn uint64) error {
			if step == "write" && scn == 21 && b.target.aborted == 0 {
				return change.Errorf(change.Passing, "busy")
			}
			return nil
		}
		report, err := b.run(change.WithPulse(t.Context(), pulse))
		if took := time.Since(began); err != nil || report.Total.Inserts != 21 || took != 70*time.Second || pulse.total != took {
			t.Errorf("%d rows in %s, with rests of %s: %v", report.Total.Inserts, took, pulse.total, err)
		}
	})
}

func TestTheEndOfARunEndsTheThrottlesWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := newBench(t), time.Now()
		b.plan.Throttle = 1
		ctx, release := For(t.Context(), time.Second/4)
		defer release()
		report, err := b.run(ctx)
		if took := time.Since(began); err != nil || !report.TimeUp || took != time.Second/4 {
			t.Errorf("%+v after %s: %v", report, took, err)
		}
		b.want(t, report, 1)
	})
}

func TestThrottledCheckpointsHoldAboutASecond(t *testing.T) {
	pace := newThrottle(&grammar.Plan{Throttle: 500, Checkpoint: grammar.Checkpoint{Transactions: 10_000}})
	var total monitor.Counts
	for _, want := range []int{1, 4, 16, 50, 50} {
		size := pace.transactions()
		if size != want {
			t.Fatalf("%d transactions of ten rows, want %d", size, want)
		}
		total.Inserts += 10 * uint64(size)
		pace.charge(total, size)
	}
}
