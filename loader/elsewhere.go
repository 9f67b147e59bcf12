package loader

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// writer names this loader's host and state folder, whose lock keeps out all others of
// the same name. It is empty where the position lies beside that lock.
func (l *Loader) writer() string {
	if strings.Contains(l.Target.Home(), " folder") {
		return ""
	}
	host, _ := os.Hostname()             // the folder still tells most loaders apart
	dir, _ := filepath.Abs(l.Plan.State) // likewise the host
	sum := sha256.Sum256([]byte(dir))
	return fmt.Sprintf("%s/%x", host, sum[:4])
}

// refuseElsewhere comes before a command opens the target, which would fence out a loader that the lock
// does not reach. Such a loader shows only by its commits, so the position is watched for two of them.
func (l *Loader) refuseElsewhere(ctx context.Context) error {
	const recent, longest, poll = 15 * time.Minute, 30 * time.Second, 200 * time.Millisecond
	own := l.writer()
	if own == "" {
		return nil
	}
	first, err := l.Target.Peek(ctx)
	if errors.Is(err, change.ErrNewer) {
		return err
	}
	if err != nil || first.Position == nil || first.Position.Writer == own || time.Since(first.Position.Saved) > recent {
		return nil //nolint:nilerr // Open meets the same fault, or replaces a damaged position
	}
	for end := time.Now().Add(min(2*l.Plan.Checkpoint.Interval+time.Second, longest)); time.Now().Before(end); {
		if err := change.Pause(ctx, poll); err != nil {
			return err
		}
		now, err := l.Target.Peek(ctx)
		if err != nil {
			return err
		}
		if now.Position != nil && now.Position.Serial != first.Position.Serial {
			where := "elsewhere"
			if host, _, named := strings.Cut(now.Position.Writer, "/"); named {
				where = "on " + host + ", with another state folder"
			}
			return change.Errorf(change.Fenced, "loader %s is running %s: its position in %s has just moved", l.Plan.Name, where, l.where()).
				WithCure("stop it first, or run this command there")
		}
	}
	return nil
}

// orOvertaken explains a stop of a run that another loader has passed. Such a run may fail before it meets the fence: at its
// source, which has let go of what the other has read, or at lanes that have moved on. That stop's cure would skip changes.
func (l *Loader) orOvertaken(ctx context.Context, stop error) error {
	own := l.writer()
	if stop == nil || change.KindOf(stop) != change.Stop || own == "" || l.position.Serial == 0 || l.Plan.Parallel.Lane > 1 {
		return stop
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	now, err := l.Target.Peek(ctx)
	if err != nil || now.Position == nil || now.Position.Writer == own || now.Position.Serial <= l.position.Serial {
		return stop
	}
	return change.TakenOver("another loader named %s has taken over, and has reached SCN %d; this one then met: %s", l.Plan.Name, now.Position.SCN, change.Headline(stop))
}
