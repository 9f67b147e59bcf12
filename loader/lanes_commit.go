package loader

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/lanes"
)

const (
	// shortestGrace is the least time for which a lane that has written its share keeps its locks for the others.
	shortestGrace = 10 * time.Second
	// aloneFactor is how many times as long as a stall has cost lane 1 then goes on alone. Stalls that recur so take a bounded part of the time.
	aloneFactor = 5
)

// meet is commit for lane 1 alone, once no row is owed.
func (l *Loader) meet(ctx context.Context, rows change.Rows, next change.Position, records []change.Record) error {
	c := l.crew
	if err := l.gather(ctx, "at a barrier"); err != nil {
		return err
	}
	if next.Lane = nil; l.Plan.Parallel.Lanes > 1 {
		next.Lane = &change.Lane{Number: 1, Of: l.Plan.Parallel.Lanes, Meeting: rand.Text()}
	}
	if err := l.store(ctx, rows, next, records, nil); err != nil {
		return err
	}
	for i := range c.passed {
		c.passed[i] = min(c.passed[i], 0)
	}
	c.prepared, c.spreads, c.matchers = false, nil, nil
	return nil
}

// share commits a checkpoint of the stream in all lanes, if it can be. Otherwise it leaves all as it was. rows may be nil.
func (l *Loader) share(ctx context.Context, rows change.Rows, next change.Position, records []change.Record, all []*change.Map) (shared bool, err error) {
	c := l.crew
	// Another lane could not read a load again, nor does it know the discard file.
	if c == nil || c.prepared || l.position.Lane == nil || len(records)+len(next.Loads)+len(l.position.Loads)+l.discards.Count() > 0 || l.discards.Changed() {
		return false, nil
	}
	if rows != nil && time.Now().Before(c.aloneUntil) {
		return false, nil
	}
	if err := l.agree(ctx, all); err != nil {
		return false, err
	}
	lane := l.lane()
	defer c.dealer.Release()
	if c.dealer.Begin(lane.Tally, c.spreads); rows != nil {
		if err := rows.Scan(c.dealer.Deal); errors.Is(err, lanes.ErrBarrier) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	moved := c.dealer.Tally != lane.Tally
	if moved {
		if lane.Starts, err = l.starts(ctx); err != nil {
			return false, err
		}
	}
	if lane.Tally, lane.Ended, next.Lane = c.dealer.Tally, false, &lane; moved && c.local {
		return l.commitAll(ctx, next, all)
	}
	if err := l.store(ctx, c.dealer.Rows(1), next, nil, nil); err != nil {
		return false, err
	}
	if c.matchers = []change.Target{}; c.dealer.Rows(1) != nil {
		c.matchers = append(c.matchers, l.Target)
	}
	return true, nil
}

// starts returns where the lanes may stand once the next rows are committed. It waits until that
// is at most one checkpoint before the present, so that a lane never has more than two to hold.
func (l *Loader) starts(ctx context.Context) ([]change.LaneStart, error) {
	lane := l.lane()
	starts := []change.LaneStart{{Tally: lane.Tally, Progress: l.position.Snapshot()}}
	if n := len(lane.Starts); n > 0 && !l.crew.local {
		starts = slices.Insert(starts, 0, lane.Starts[n-1])
	}
	return starts, l.await(ctx, starts[0].Tally.Rows, true, "before it goes on")
}

// agree stores what the target allows, so that every lane routes the rows alike, whenever it reads them.
func (l *Loader) agree(ctx context.Context, all []*change.Map) error {
	c := l.crew
	if c.dealer == nil {
		kept := []int{1}
		for lane := 2; c.local && lane <= l.Plan.Parallel.Lanes; lane++ {
			kept = append(kept, lane)
		}
		c.dealer = lanes.NewDealer(l.Plan.Parallel.Lanes, kept, l.Plan.Memory/2, l.Plan.State)
	}
	if c.spreads != nil {
		return nil
	}
	spreads := lanes.SpreadsOf(l.Target.(change.Sharer), all)
	if stored, err := spreadsIn(l.records); err != nil || !maps.Equal(stored, spreads) {
		value, _ := json.Marshal(spreads) // only strings
		if err := l.meet(ctx, nil, l.position, []change.Record{{Key: spreadsRecord, Value: value}}); err != nil {
			return err
		}
		c.joined = false
	}
	c.spreads = spreads
	return nil
}

func spreadsIn(records map[string]json.RawMessage) (spreads lanes.Spreads, err error) {
	if value := records[spreadsRecord]; value != nil {
		if err := json.Unmarshal(value, &spreads); err != nil {
			return nil, change.DamagedPosition("the record "+spreadsRecord, err)
		}
	}
	return spreads, nil
}

// commitAll writes the shares side by side, and commits none unless all are written. After any trouble
// lane 1 takes the checkpoint alone, and meets the same rejections in the same order as a run without lanes.
func (l *Loader) commitAll(ctx context.Context, next change.Position, all []*change.Map) (bool, error) {
	c := l.crew
	if !c.joined {
		if err := eachLane(c.others, func(other *Loader) error { return other.join(ctx, c.spreads.Joined(all)) }); err != nil {
			return false, err
		}
		c.joined = true
	}
	if written, err := l.writeAll(ctx); !written || err != nil {
		return false, err
	}
	// If lane 1 has to write again, it must not meet the locks of lanes that wait for it.
	kept := true
	err := l.store(ctx, c.dealer.Rows(1), next, nil, func(failure error) error {
		kept = false
		return cmp.Or(eachLane(c.others, func(other *Loader) error { return other.undo(ctx) }), failure)
	})
	if err != nil {
		return false, err
	}
	err = eachLane(c.others, func(other *Loader) error {
		var written func(error) error
		if kept {
			written = func(failure error) error { return failure }
		}
		return other.follow(ctx, c.dealer.Rows(other.Plan.Parallel.Lane), &l.position, written)
	})
	return true, err
}

// writeAll reports whether every share is written. If not, all are taken back.
func (l *Loader) writeAll(ctx context.Context) (written bool, err error) {
	type result struct {
		lane *Loader
		err  error
	}
	c, results, began := l.crew, make(chan result), time.Now()
	c.matchers = []change.Target{}
	for i, lane := range append([]*Loader{l}, c.others...) {
		if rows := c.dealer.Rows(i + 1); rows != nil {
			c.matchers = append(c.matchers, lane.Target)
			go func() { results <- result{lane, lane.Target.Write(context.WithoutCancel(ctx), rows)} }()
		}
	}
	var trouble error
	var waiting []*Loader
	var overdue <-chan time.Time
	var grace time.Duration
	stalled := false
	for left := len(c.matchers); left > 0; {
		select {
		case r := <-results:
			if left, waiting = left-1, append(waiting, r.lane); r.err != nil && (trouble == nil || change.KindOf(r.err) == change.Fenced) {
				trouble = r.err
			}
			grace = max(shortestGrace, time.Since(began))
			overdue = time.After(grace)
		case <-overdue:
			// The database cannot see that a lane which holds a lock waits for the one that wants it.
			if trouble == nil {
				trouble, stalled = fmt.Errorf("a lane has waited %s for the others, which may need its locks", grace.Round(time.Second)), true
			}
		}
		for ; trouble != nil && len(waiting) > 0; waiting = waiting[1:] {
			err = cmp.Or(err, waiting[0].undo(ctx))
		}
	}
	if kind := change.KindOf(trouble); kind == change.Fenced {
		return false, trouble
	} else if trouble != nil && kind != change.Rejected && err == nil {
		cause := change.Headline(trouble)
		if cause += "; lane 1 takes this checkpoint alone"; stalled {
			rest := aloneFactor * time.Since(began)
			c.aloneUntil, cause = time.Now().Add(rest), fmt.Sprintf("%s, and those of the next %s", cause, rest.Round(time.Second))
		}
		slog.Warn(cause)
	}
	return trouble == nil, err
}

// join readies a lane's target for the maps that lane 1 has prepared.
func (l *Loader) join(ctx context.Context, maps []*change.Map) error {
	return l.retry(ctx, func() error { return l.Target.(change.Sharer).Join(context.WithoutCancel(ctx), maps) })
}

// follow commits a lane's share, which may be nil, of the rows up to a position of lane 1.
func (l *Loader) follow(ctx context.Context, rows change.Rows, first *change.Position, written func(error) error) error {
	lane := &change.Lane{Number: l.Plan.Parallel.Lane, Of: first.Lane.Of, Meeting: first.Lane.Meeting, Tally: first.Lane.Tally}
	err := l.store(ctx, rows, change.Position{Progress: change.Progress{SCN: first.SCN}, Lane: lane}, nil, written)
	if err == nil {
		return nil
	}
	// Lane 1 has passed the row, so it can no longer be discarded.
	if fault, ok := errors.AsType[*change.Error](err); ok && fault.Kind == change.Rejected {
		fault.Kind, fault.Row = change.Stop, 0
	}
	return fmt.Errorf("lane %d: %w", lane.Number, err)
}

// eachLane runs a step for all lanes at once, and returns the first lane's error.
func eachLane(all []*Loader, step func(*Loader) error) error {
	failures := make([]error, len(all))
	var group sync.WaitGroup
	for i, lane := range all {
		group.Go(func() { failures[i] = step(lane) })
	}
	group.Wait()
	return cmp.Or(failures...)
}

// missing counts the changes of the last checkpoint that found no row, in the lanes of this process.
func (l *Loader) missing() map[*change.Map]uint64 {
	targets, missing := []change.Target{l.Target}, map[*change.Map]uint64{}
	if l.crew != nil && l.crew.matchers != nil {
		targets = l.crew.matchers
	}
	for _, target := range targets {
		if matcher, ok := target.(change.Matcher); ok {
			for m, n := range matcher.Missing() {
				missing[m] += n
			}
		}
	}
	return missing
}
