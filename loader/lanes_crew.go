package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/lanes"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/state"
)

// crew is what lane 1 knows of the other lanes.
type crew struct {
	// others are lanes 2 and up. With local, they are open in this process.
	others []*Loader
	local  bool
	unlock []func() error
	// passed has how many rows of lane 1's tally each was last seen to have passed, or -1 while it has no position.
	passed []int64

	dealer *lanes.Dealer
	// spreads are those of the maps now, or nil if they may have changed. joined says that the local lanes have those maps.
	spreads lanes.Spreads
	joined  bool
	// prepared says that the maps have changed since the last meeting.
	prepared bool
	// aloneUntil is when the local lanes are tried again, after they have held each other up.
	aloneUntil time.Time
	// matchers are those that wrote the last checkpoint.
	matchers []change.Target
	// undone are the source's checkpoints that some lane has yet to pass.
	undone []undone
}

type undone struct {
	checkpoint change.Checkpoint
	meeting    string
	rows       uint64
}

// muster follows the opening of lane 1. It ends with nothing owed, or with that given up under Replace.
func (l *Loader) muster(ctx context.Context, stored change.Stored, mode change.OpenMode) error {
	parallel, was := l.Plan.Parallel, laneCount(stored.Position)
	if err := l.checkLanes(stored.Position); err != nil && mode == change.Resume {
		return err
	}
	count := max(parallel.Lanes, was)
	if count <= 1 {
		return nil
	}
	if mode == change.Accept && stored.Position != nil && stored.Position.Split != nil {
		return change.Stopf("a checkpoint is delivered in part, and lanes could not tell which of its rows are left").
			WithCure("run the loader once without Parallel")
	}
	c := &crew{local: parallel.Lane == 0 && mode == change.Resume || mode == change.Replace}
	l.crew = c
	for lane := 2; lane <= count; lane++ {
		other, err := l.laneLoader(lane)
		if err != nil {
			return err
		}
		if c.others, c.passed = append(c.others, other), append(c.passed, -1); c.local {
			if err := c.open(ctx, other, mode); err != nil {
				return err
			}
		}
	}
	switch {
	case mode == change.Replace:
		return nil
	case mode == change.Accept:
		return l.requireLevel(ctx)
	case c.local:
		return l.catchUp(ctx, stored)
	}
	return l.gather(ctx, "before it starts")
}

// open takes a lane's lock, and fences any earlier run of it.
func (c *crew) open(ctx context.Context, other *Loader, mode change.OpenMode) error {
	unlock, err := state.Lock(other.Plan.State)
	if err != nil {
		return err
	}
	c.unlock = append(c.unlock, unlock)
	_, err = other.open(ctx, mode)
	return err
}

func (c *crew) close() (err error) {
	if c == nil {
		return nil
	}
	if c.dealer != nil {
		c.dealer.Release()
	}
	for _, other := range c.others {
		err = errors.Join(err, other.Target.Close())
	}
	for _, unlock := range c.unlock {
		err = errors.Join(err, unlock())
	}
	return err
}

// lane returns a copy of the position's.
func (l *Loader) lane() (lane change.Lane) {
	if l.position.Lane != nil {
		lane = *l.position.Lane
	}
	return lane
}

// own returns the position, or nil if none is stored.
func (l *Loader) own() *change.Position {
	if l.position.Serial == 0 {
		return nil
	}
	return &l.position
}

// requireLevel lets the operator accept a change only while no row is owed.
func (l *Loader) requireLevel(ctx context.Context) error {
	late, err := l.late(ctx, int64(l.lane().Tally.Rows), false)
	if err != nil || len(late) == 0 {
		return err
	}
	return change.Stopf("lane 1 is ahead of %s, and nothing can be accepted until all stand at the same point", nameLanes(late)).
		WithCure("run the loader once with Parallel~%d, and with the control file as it was before any other edit", l.lane().Of)
}

// catchUp lets the lanes of this process deliver what they owe since an earlier run, the slowest first.
func (l *Loader) catchUp(ctx context.Context, stored change.Stored) error {
	owing := map[uint64][]*Loader{}
	var starts []Standing
	for i, other := range l.crew.others {
		if stored.Position != nil {
			s, err := standing(i+2, other.own(), stored.Position)
			if err != nil {
				return err
			}
			if s.Behind > 0 && owing[s.Behind] == nil {
				starts = append(starts, s)
			}
			owing[s.Behind] = append(owing[s.Behind], other)
		}
		if err := other.enlist(ctx); err != nil {
			return err
		}
	}
	slices.SortFunc(starts, func(a, b Standing) int { return cmp.Compare(b.Behind, a.Behind) })
	for _, from := range starts {
		t, report := newTrail(owing[from.Behind]...), new(monitor.Report)
		if err := errors.Join(t.deliver(ctx, from, stored, report), t.close()); err != nil {
			return err
		}
		slog.Info(fmt.Sprintf("%s caught up with lane 1, from SCN %d to %d: %s",
			nameLanes(t.numbers()), from.SCN, stored.Position.SCN, monitor.Count(report.Total.Rows(), "row")))
	}
	return nil
}

// enlist gives a lane its first position, before it gets a row, so that the loss of one shows.
func (l *Loader) enlist(ctx context.Context) error {
	if l.own() != nil {
		return nil
	}
	return l.store(ctx, nil, change.Position{Lane: &change.Lane{Number: l.Plan.Parallel.Lane, Of: l.Plan.Parallel.Lanes}}, nil, nil)
}

// afterMove follows the operator's move of lane 1, which the others now stand at.
func (l *Loader) afterMove(ctx context.Context, mode change.OpenMode) error {
	c := l.crew
	if c == nil || mode != change.Replace {
		return nil
	}
	for _, other := range c.others {
		if err := other.enlist(ctx); err != nil {
			return err
		}
	}
	return nil
}

// behind returns the lanes that a move finds short of lane 1's position.
func (l *Loader) behind(first *change.Position, mode change.OpenMode) (late []Standing) {
	for i := 0; l.crew != nil && mode == change.Replace && i < len(l.crew.others) && i+2 <= laneCount(first); i++ {
		if s, err := standing(i+2, l.crew.others[i].own(), first); err == nil && s.Behind > 0 {
			late = append(late, s)
		}
	}
	return late
}
