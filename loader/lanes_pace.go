package loader

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// late looks for the lanes that have not passed a number of rows. With begun, one without a position is late for any.
func (l *Loader) late(ctx context.Context, rows int64, begun bool) (late []int, err error) {
	c := l.crew
	if rows == 0 && !begun {
		return nil, nil
	}
	for i, other := range c.others[:laneCount(&l.position)-1] {
		if c.passed[i] >= rows {
			continue
		}
		var stored change.Stored
		err := l.retry(ctx, func() (err error) {
			stored, err = other.Target.Peek(ctx)
			return err
		})
		if err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		s, err := standing(i+2, stored.Position, &l.position)
		if err != nil {
			return nil, err
		}
		if s.begun {
			c.passed[i] = int64(s.tally.Rows)
		}
		if c.passed[i] < rows {
			late = append(late, i+2)
		}
	}
	return late, nil
}

// await waits for the lanes in other processes to pass a number of rows.
func (l *Loader) await(ctx context.Context, rows uint64, begun bool, why string) error {
	if l.crew.local {
		return nil
	}
	for v := l.newVigil(); ; {
		late, err := l.late(ctx, int64(rows), begun)
		if err != nil || len(late) == 0 {
			return err
		}
		what := fmt.Sprintf("to catch up with SCN %d, %s", l.position.SCN, why)
		if rows == 0 {
			what = "to start"
		}
		if err := v.wait(ctx, nameLanes(late)+" "+what, l.togetherCure()); err != nil {
			return err
		}
	}
}

// gather waits until no row is owed.
func (l *Loader) gather(ctx context.Context, why string) error {
	return l.await(ctx, l.lane().Tally.Rows, false, why)
}

// beforePrepare keeps a table from being altered under a lane that owes it rows, and makes the next commit a meeting.
func (l *Loader) beforePrepare(ctx context.Context) error {
	c := l.crew
	if c == nil {
		return nil
	}
	c.prepared, c.spreads, c.joined = true, nil, false
	return l.gather(ctx, "at a barrier")
}

// done tells the source of a checkpoint once the slowest lane has it.
func (l *Loader) done(checkpoint change.Checkpoint) {
	c := l.crew
	if c == nil || c.local {
		l.Source.Done(checkpoint)
		return
	}
	c.undone = append(c.undone, undone{checkpoint, l.lane().Meeting, l.lane().Tally.Rows})
	l.acknowledge()
}

func (l *Loader) acknowledge() {
	c := l.crew
	for slowest := max(slices.Min(c.passed), 0); len(c.undone) > 0; c.undone = c.undone[1:] {
		next := &c.undone[0]
		if next.meeting == l.lane().Meeting && int64(next.rows) > slowest {
			return
		}
		l.Source.Done(next.checkpoint)
		*next = undone{}
	}
}

// reached returns the progress that all lanes are known to have.
func (l *Loader) reached() change.Progress {
	if c := l.crew; c != nil && !c.local {
		for _, start := range l.lane().Starts {
			if int64(start.Tally.Rows) >= slices.Min(c.passed) {
				return start.Progress
			}
		}
	}
	return l.position.Progress
}

// keepPace comes between checkpoints. The source's are not kept without end for a lane that has stopped.
func (l *Loader) keepPace(ctx context.Context) error {
	const most = 3
	if c := l.crew; c != nil && len(c.undone) > most {
		defer l.acknowledge()
		return l.await(ctx, c.undone[0].rows, false, "before it reads on")
	}
	return nil
}

// dismiss ends lane 1's run: it waits for the other lanes, and lets those in other processes end too.
func (l *Loader) dismiss(ctx context.Context) error {
	if l.crew == nil || ctx.Err() != nil {
		return nil //nolint:nilerr // after a signal, the next run lets the lanes catch up
	}
	if err := l.gather(ctx, "at the end of its run"); err != nil {
		return err
	}
	l.acknowledge()
	next, lane := l.position, l.lane()
	lane.Ended, lane.Starts, next.Lane = true, nil, &lane
	return l.store(ctx, nil, next, nil, nil)
}
