package loader

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
)

// beatRecord is the key of the record that an SQL target's users read the last beat from.
const beatRecord = "heartbeat"

// heart decides when a run beats. A beat needs a sign of life: that the source has got further
// than at the last one, by SCN or by time. So a loader whose source is silent is silent too.
type heart struct {
	every time.Duration
	due   time.Time
	// last is what the last beat has said, or where the run began. now is how far the target is.
	last, now change.Beat
}

func (l *Loader) newHeart() *heart {
	h := &heart{every: l.Plan.Heartbeat, last: l.position.Beat}
	if h.last.SCN = max(h.last.SCN, completeThrough(l.position.Progress)); !l.Follow {
		h.due = time.Now().Add(h.every) // a short run has its one beat at the end
	}
	h.now = h.last
	return h
}

func completeThrough(p change.Progress) uint64 {
	if len(p.Delivered) > 0 {
		return p.SCN - 1
	}
	return p.SCN
}

// hear takes a checkpoint that has been delivered, and reports whether a beat is due. The end of a run is, whatever the interval.
func (h *heart) hear(c change.Checkpoint, ending bool, now time.Time) bool {
	// LastCommitTime will not do: after a load it is when rows were read, as of an SCN of any age.
	h.now.SCN, h.now.Time = completeThrough(c.Progress), change.Later(h.now.Time, c.AsOf).UTC().Truncate(time.Millisecond)
	if h.now.SCN <= h.last.SCN && !h.now.Time.After(h.last.Time) || now.Before(h.due) && !ending {
		return false
	}
	// Checkpoints come at their own pace, so the beats keep to a grid and do not drift.
	if h.last, h.due = h.now, h.due.Add(h.every); h.due.Before(now) {
		h.due = now.Add(h.every)
	}
	return true
}

// beat commits a heartbeat after a checkpoint, if one is due. Under Parallel that is a barrier, so it holds for all lanes.
func (l *Loader) beat(ctx context.Context, h *heart, after read, mapper *mapping.Mapper) error {
	ended := errors.Is(after.err, io.EOF)
	if h.every == 0 || after.err != nil && !ended || !h.hear(after.Checkpoint, ended && !l.Follow, time.Now()) {
		return nil
	}
	next := l.position
	next.Beat = h.now
	switch l.Target.(type) {
	case change.Relay:
		return l.commit(ctx, nil, next, nil)
	case change.TableKeeper:
		if len(next.Loads) > 0 {
			return nil
		}
		value, _ := json.Marshal(struct { // a number, a string and a time of this age
			Op string `json:"op"`
			change.Beat
		}{change.Heartbeat.String(), next.Beat})
		return l.commit(ctx, nil, next, []change.Record{{Key: beatRecord, Value: value}})
	}
	if maps := mapper.Whole(); len(maps) > 0 {
		return l.commit(ctx, next.Beat.For(maps), next, nil)
	}
	return nil
}
