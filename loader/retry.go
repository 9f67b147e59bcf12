package loader

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

const (
	// longestBackOff ends the doubling of the wait.
	longestBackOff = time.Minute
	// longestRequest is the longest wait that a server can ask of a run that has an end.
	longestRequest = 15 * time.Minute
)

// Retry repeats a step while it fails with a passing error, as the policy allows.
func Retry(ctx context.Context, policy grammar.Retry, step func() error) error {
	for backOff := new(BackOff); ; {
		fault := step()
		if fault == nil {
			return nil
		}
		wait, err := backOff.After(ctx, policy, fault)
		if err != nil {
			return err
		}
		if change.Pause(ctx, wait) != nil {
			return cutOff(ctx, fault)
		}
	}
}

// BackOff counts the failures of one step. The zero value has seen none.
type BackOff struct {
	tries int
	wait  time.Duration
}

// After logs a passing failure, and returns the wait before the next try; or else the error to end with.
func (b *BackOff) After(ctx context.Context, policy grammar.Retry, err error) (time.Duration, error) {
	fault, _ := errors.AsType[*change.Error](err)
	if fault == nil || fault.Kind != change.Passing {
		return 0, err
	}
	if b.tries == 0 || fault.Progress {
		*b = BackOff{wait: policy.Wait}
	}
	switch b.tries++; {
	case b.tries >= policy.Tries:
		return 0, fmt.Errorf("giving up after try %d: %w", b.tries, err)
	case fault.Wait > longestRequest && policy.Tries != math.MaxInt:
		return 0, fmt.Errorf("giving up, as the next try must wait for %s: %w", fault.Wait, err)
	case ctx.Err() != nil:
		return 0, cutOff(ctx, err)
	}
	wait := max(b.wait, fault.Wait)
	b.wait = min(2*b.wait, max(longestBackOff, policy.Wait))
	monitor.CountRetry(ctx)
	slog.Warn(fmt.Sprintf("%s; try %d follows in %s", change.Headline(err), b.tries+1, wait))
	return wait, nil
}

func cutOff(ctx context.Context, fault error) error {
	by := "a signal"
	if timeIsUp(ctx) {
		by = "--for"
	}
	return fmt.Errorf("stopped by %s while waiting to try again: %w", by, fault)
}
