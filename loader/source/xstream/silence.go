package xstream

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

var errSilent = errors.New("is silent")

// silence watches for a server that is attached and sends nothing.
type silence struct {
	patience time.Duration
	// since is when the stream was last seen to move, and told when its silence was last reported, or since.
	began, since, told time.Time
	// wait is how long after told the next report is due.
	wait  time.Duration
	low   uint64
	moved bool
	// heard says that a record has come in this run, or that the lack of one has been told.
	heard bool
}

// patience is how long the stream may stand still. A loader that commits often is in a hurry, and wants to know sooner.
func (s *Source) patience() time.Duration {
	if s.follow && s.server.byLogs {
		return time.Hour // it stands still from one log switch to the next
	}
	return min(max(60*s.plan.Checkpoint.Interval, 3*time.Second), 5*time.Minute)
}

func (q *silence) attached(now time.Time, patience time.Duration) {
	q.patience, q.began, q.since, q.told, q.wait = patience, now, now, now, patience
}

func (q *silence) due() time.Time { return q.told.Add(q.wait) }

func (q *silence) note(e *oci.Event) {
	if e.Kind != oci.BatchEnd {
		q.moved, q.heard = true, true
	} else if e.CommitSCN > q.low {
		q.moved, q.low = true, e.CommitSCN
	}
}

// lasted returns how long the stream has stood still, if a report is due, or else 0.
func (q *silence) lasted(now time.Time, caughtUp bool) time.Duration {
	if q.moved || caughtUp {
		q.since, q.told, q.wait, q.moved = now, now, q.patience, false
	}
	if now.Before(q.due()) {
		return 0
	}
	q.told, q.wait, q.heard = now, min(2*q.wait, time.Hour), true
	return now.Sub(q.since)
}

// watch reports a silent server. A run that has an end does not wait for it for ever.
func (s *Source) watch(now time.Time, caughtUp bool) error {
	q, name := &s.silence, s.server.name
	lasted := q.lasted(now, caughtUp)
	if lasted == 0 {
		if !q.heard && now.Sub(q.began) > 5*q.patience {
			slog.Warn(fmt.Sprintf("the outbound server %s has sent no change since the attach; "+
				"if the tables have changed, look for their rules in DBA_XSTREAM_RULES", name))
			q.heard = true
		}
		return nil
	}
	if q.low >= s.rounds.nearly && s.reader.transaction == nil && len(s.reader.progress.Delivered) == 0 {
		return s.endRound()
	}
	cure := `"redoload status" shows the capture's state`
	if s.server.downstream != nil {
		cure += ", and whether redo arrives; ALTER SYSTEM ARCHIVE LOG CURRENT on the source ships its present log"
	}
	fault := change.Errorf(change.Passing, "the outbound server %s %w: it has sent nothing for %s, and stays at SCN %d",
		name, errSilent, lasted.Round(time.Second), s.reader.progress.SCN)
	if !s.follow {
		return fault.WithCure("%s", cure)
	}
	slog.Warn(fault.Error() + "; " + cure)
	return nil
}
