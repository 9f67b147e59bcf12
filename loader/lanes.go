package loader

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// Under Parallel, a Loader is lane 1, and leads. It commits a checkpoint in one of two ways.
// One that is shared gives each lane its rows: lane 1 commits first, with a tally of all of them, and the
// others then owe theirs. Any other is a meeting: lane 1 waits until nothing is owed, and takes all of it alone.
// So whatever is not a plain row happens once, on one connection, as it does without lanes.

// Ends makes the target and the source of a lane's plan, without I/O.
type Ends struct {
	Target func(*grammar.Plan) (change.Target, error)
	Source func(*grammar.Plan) (change.Source, error)
}

// spreadsRecord is the key of the record that holds the lanes.Spreads.
const spreadsRecord = "lanes"

const (
	firstPoll   = 5 * time.Millisecond
	longestPoll = 500 * time.Millisecond
	// quietWait is how long a lane waits before it says so.
	quietWait = 2 * time.Second
)

// Standing is where one lane is.
type Standing struct {
	Lane int `json:"lane"`
	// SCN is what the lane's rows are complete through.
	SCN uint64 `json:"scn"`
	// Behind counts the rows, of all lanes, that lane 1 has passed and this lane has not.
	Behind uint64 `json:"behind"`

	progress change.Progress
	tally    change.Tally
	// begun says that the lane has a position.
	begun bool
}

// Progress returns where the lane reads on from.
func (s Standing) Progress() change.Progress { return s.progress }

// standing works out where a lane is. own may be nil, and must have been read before first, which is lane 1's.
func standing(lane int, own, first *change.Position) (Standing, error) {
	s, lead := Standing{Lane: lane, progress: first.Progress, begun: own != nil}, first.Lane
	if own != nil && own.Lane != nil && own.Lane.Meeting == lead.Meeting {
		s.tally = own.Lane.Tally
	}
	if s.tally != lead.Tally {
		i := slices.IndexFunc(lead.Starts, func(start change.LaneStart) bool { return start.Tally == s.tally })
		if i < 0 || own == nil {
			sure := first.SCN
			if len(lead.Starts) > 0 {
				sure = lead.Starts[0].Progress.SCN
			}
			return s, change.Stopf("the position of lane %d does not fit that of lane 1: one of them is lost, or was restored without the other; "+
				"lane 1 is at SCN %d, and has seen all lanes reach SCN %d", lane, first.SCN, sure).
				WithCure(`restore all of them from one backup; or, if the target has every lane's rows through an SCN N, ` +
					`run "redoload position FILE --set-scn N"; or start again with "redoload position FILE --reset"`)
		}
		s.progress = lead.Starts[i].Progress
	}
	s.SCN, s.Behind = s.progress.SCN, lead.Tally.Rows-s.tally.Rows
	return s, nil
}

// laneCount returns how many lanes a position was saved with.
func laneCount(position *change.Position) int {
	if position == nil || position.Lane == nil {
		return 1
	}
	return position.Lane.Of
}

// checkLanes refuses another number of lanes than the position's: a row that is owed would go to the wrong one, or to none.
func (l *Loader) checkLanes(position *change.Position) error {
	was, now := laneCount(position), max(l.Plan.Parallel.Lanes, 1)
	if position == nil || was == now {
		return nil
	}
	return change.Stopf("the position of loader %s was saved with %s, but the control file has %d", l.Plan.Name, monitor.Count(was, "lane"), now).
		WithCure(`undo the edit; or, once "redoload position FILE" shows no lane behind, run "redoload position FILE --accept"`)
}

// laneLoader returns a lane as a loader of its own, of which nothing is open.
func (l *Loader) laneLoader(lane int) (*Loader, error) {
	plan := l.Plan.ForLane(lane)
	target, err := l.Ends.Target(plan)
	return &Loader{Plan: plan, Target: target, Ends: l.Ends, Follow: l.Follow}, err
}

// Standings returns where the lanes are, without disturbing any, or nil where there are none.
func (l *Loader) Standings(ctx context.Context) ([]Standing, error) {
	first, err := l.peekLane(ctx, 1)
	if err != nil || laneCount(first) == 1 {
		return nil, err
	}
	others := make([]*change.Position, laneCount(first)-1)
	for {
		for i := range others {
			if others[i], err = l.peekLane(ctx, i+2); err != nil {
				return nil, err
			}
		}
		// Lane 1 may have left behind the points that have just been read.
		again, err := l.peekLane(ctx, 1)
		if err != nil || laneCount(again) != laneCount(first) {
			return nil, err
		}
		standings, err := standingsOf(again, others)
		if err == nil || again.Serial == first.Serial {
			return standings, err
		}
		first = again
	}
}

func standingsOf(first *change.Position, others []*change.Position) ([]Standing, error) {
	standings := []Standing{{Lane: 1, SCN: first.SCN, progress: first.Progress}}
	for i, own := range others {
		s, err := standing(i+2, own, first)
		if err != nil {
			return nil, err
		}
		standings = append(standings, s)
	}
	return standings, nil
}

func (l *Loader) peekLane(ctx context.Context, lane int) (*change.Position, error) {
	other, err := l.laneLoader(lane)
	if err != nil {
		return nil, err
	}
	stored, err := other.Target.Peek(ctx)
	return stored.Position, errors.Join(err, other.Target.Close())
}

// vigil is one lane's wait for others. It ends at the plan's Lane_Wait.
type vigil struct {
	loader *Loader
	since  time.Time
	poll   time.Duration
	told   bool
}

func (l *Loader) newVigil() *vigil { return &vigil{loader: l, since: time.Now(), poll: firstPoll} }

// wait pauses before the next look. what goes on from "lane N waits for".
func (v *vigil) wait(ctx context.Context, what, cure string) error {
	parallel, waited := v.loader.Plan.Parallel, time.Since(v.since)
	if waited >= parallel.Wait {
		// As with a lock that is held, it is for a later run to try again.
		return change.Errorf(change.Fenced, "lane %d has waited %s for %s", parallel.Lane, parallel.Wait, what).
			WithCure("%s; to wait longer, raise Lane_Wait", cure)
	}
	if waited >= quietWait && !v.told {
		v.told = true
		slog.Info(fmt.Sprintf("lane %d waits for %s", parallel.Lane, what))
	}
	err := change.Pause(ctx, v.poll)
	v.poll = min(v.poll*3/2, longestPoll)
	return err
}

func (l *Loader) togetherCure() string {
	return fmt.Sprintf("run all lanes at the same time, or in one process with Parallel~%d", l.Plan.Parallel.Lanes)
}

func nameLanes(lanes []int) string {
	names := make([]string, len(lanes))
	for i, lane := range lanes {
		names[i] = strconv.Itoa(lane)
	}
	if n := len(names) - 1; n > 0 {
		return "lanes " + strings.Join(names[:n], ", ") + " and " + names[n]
	}
	return "lane " + names[0]
}
