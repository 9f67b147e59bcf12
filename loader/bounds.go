package loader

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/redoload/redoload/loader/change"
)

var errTimeUp = errors.New("the run's time is up")

// For returns a context that ends a run after a time, in the way of a signal. Unlike
// a deadline, it cannot be taken for a server's timeout.
func For(ctx context.Context, length time.Duration) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(length, func() { cancel(errTimeUp) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

func timeIsUp(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errTimeUp) }

// arrived reports whether a source at its end has nothing more to give up to Until.
func (l *Loader) arrived(p *change.Progress) bool { return change.Limit{Until: l.Until}.Met(p) }

// warnIfPast keeps a copy that is newer than was asked for from passing for one as of Until.
func (l *Loader) warnIfPast() {
	if (change.Limit{Until: l.Until}).Beyond(l.position.SCN) {
		slog.Warn(fmt.Sprintf("the position, SCN %d, is already past --until-scn %d, so nothing is delivered or loaded", l.position.SCN, l.Until))
	}
}
