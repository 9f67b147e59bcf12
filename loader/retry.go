package loader

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

const (
	// longestBackOff ends the doubling of the wait.
	longestBackOff = time.Minute
	// longestRequest is the longest wait that a server can ask of a run that has an end.
	longestRequest = 15 * time.Minute
)

// Retry repeats a step while it fails with a passing error, as the policy allows.
func Retry(ctx context.Context, policy grammar.Retry, step func() error) error {
	for try, backOff := 1, policy.Wait; ; try, backOff = try+1, min(2*backOff, max(longestBackOff, policy.Wait)) {
		err := step()
		fault, _ := errors.AsType[*change.Error](err)
		if fault == nil || fault.Kind != change.Passing {
			return err
		}
		if fault.Progress {
			try, backOff = 1, policy.Wait
		}
		if try >= policy.Tries {
			return fmt.Errorf("giving up after try %d: %w", try, err)
		}
		if fault.Wait > longestRequest && policy.Tries != math.MaxInt {
			return fmt.Errorf("giving up, as the next try must wait for %s: %w", fault.Wait, err)
		}
		wait := max(backOff, fault.Wait)
		cause, _, _ := strings.Cut(err.Error(), "\n")
		slog.Warn(fmt.Sprintf("%s; try %d follows in %s", cause, try+1, wait))
		if pause(ctx, wait) != nil {
			return fmt.Errorf("stopped by a signal while waiting to try again: %w", err)
		}
	}
}
