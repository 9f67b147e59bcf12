package loader

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/lanes"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
)

// trail reads the source behind lane 1, for lanes that stand at one point. Its checkpoints
// end elsewhere than lane 1's did, so it goes by the count of the rows, and checks their sum.
type trail struct {
	lanes  []*Loader
	dealer *lanes.Dealer

	// source is nil until there is something to read. It serves until the next meeting.
	source  change.Source
	meeting string
	mapper  *mapping.Mapper
	joined  bool
	// held are the checkpoints that are not done. rows are the last one's while some are left, and taken counts the others.
	held  []change.Checkpoint
	rows  *mapping.Rows
	taken uint64
	// scn is how far the source has been read, and end the error that came with the last checkpoint.
	scn uint64
	end error
}

var (
	errEnough = errors.New("the rest of the checkpoint is beyond lane 1")
	errDDL    = errors.New("the tables change")
)

func newTrail(behind ...*Loader) *trail {
	t, plan := &trail{lanes: behind}, behind[0].Plan
	t.dealer = lanes.NewDealer(plan.Parallel.Lanes, t.numbers(), plan.Memory/2, plan.State)
	return t
}

func (t *trail) numbers() (numbers []int) {
	for _, lane := range t.lanes {
		numbers = append(numbers, lane.Plan.Parallel.Lane)
	}
	return numbers
}

func (t *trail) close() (err error) {
	if t.dealer.Release(); t.source != nil {
		err = t.source.Close()
	}
	*t = trail{lanes: t.lanes, dealer: t.dealer}
	return err
}

// open starts reading where the lanes stand, unless that is under way. Records change only at meetings, so lane 1's serve.
func (t *trail) open(ctx context.Context, from Standing, first change.Stored) (err error) {
	if t.source != nil && t.meeting == first.Position.Lane.Meeting {
		return nil
	}
	if err := t.close(); err != nil {
		return err
	}
	plan, position := t.lanes[0].Plan, *first.Position
	position.Progress = from.progress
	source, err := t.lanes[0].Ends.Source(plan)
	if err != nil {
		return err
	}
	opened, err := source.Open(ctx, change.Stored{Position: &position, Records: first.Records}, change.Resume)
	if err == nil {
		t.mapper, err = mapping.Open(plan, opened, first.Records, t.lanes[0].Target)
	}
	if err == nil && (len(opened.Progress.Loads) > 0 || t.mapper.Compare(first.Records, nil).Digest != position.Maps) {
		err = change.Stopf("the tables or maps of %s differ from those that lane 1 has gone ahead with", nameLanes(t.numbers())).
			WithCure("give all lanes the same control file and dictionary; undo any edit until all lanes stand at the same point, and make it then")
	}
	if err != nil {
		return errors.Join(err, source.Close())
	}
	t.source, t.meeting, t.scn = source, position.Lane.Meeting, opened.Progress.SCN
	return nil
}

// deliver commits what the lanes owe of the rows up to lane 1's position, and adds it to the report.
func (t *trail) deliver(ctx context.Context, from Standing, first change.Stored, report *monitor.Report) error {
	lead := first.Position.Lane
	spreads, err := spreadsIn(first.Records)
	if err != nil {
		return err
	}
	// A source that has been open for a while may not know of the newest logs, or may want some without rows that
	// have since been removed. Only one that is newly opened tells; and the logs may have yet to arrive here.
	for v := t.lanes[0].newVigil(); ; {
		fresh := t.source == nil || t.meeting != lead.Meeting
		if err := t.open(ctx, from, first); err != nil {
			return err
		}
		t.dealer.Begin(from.tally, spreads)
		if err = t.deal(ctx, lead.Tally.Rows); err == nil || ctx.Err() != nil || fresh && !errors.Is(err, io.EOF) {
			break
		}
		if err = t.close(); err == nil && fresh {
			v.poll = longestPoll
			err = v.wait(ctx, fmt.Sprintf("its source to reach SCN %d, where lane 1 is", first.Position.SCN), "give every lane the same logs")
		}
		if err != nil {
			return err
		}
	}
	switch {
	case errors.Is(err, lanes.ErrBarrier) || errors.Is(err, errDDL) || err == nil && t.dealer.Tally != lead.Tally:
		return change.Stopf("between SCN %d and %d, the source gives %s other rows than it gave lane 1", from.SCN, first.Position.SCN, nameLanes(t.numbers())).
			WithCure(`give every lane the same source and control file; or give up these rows with "redoload position FILE --set-scn %d", `+
				"and load the tables again", first.Position.SCN)
	case err != nil:
		return err
	}
	err = eachLane(t.lanes, func(lane *Loader) error {
		if !t.joined {
			if err := lane.join(ctx, spreads.Joined(t.mapper.Maps)); err != nil {
				return err
			}
		}
		return lane.follow(ctx, t.dealer.Rows(lane.Plan.Parallel.Lane), first.Position, nil)
	})
	if err == nil {
		t.joined = true
		t.count(report)
	}
	return err
}

// deal hands out the rows until the tally has a number of them.
func (t *trail) deal(ctx context.Context, rows uint64) error {
	// The first end may be one that a live source fixed before lane 1 read on.
	for ends := 0; t.dealer.Tally.Rows < rows; {
		if t.rows == nil {
			if ends == 2 {
				return io.EOF
			}
			if err := t.next(ctx); err != nil {
				return err
			}
			if errors.Is(t.end, io.EOF) {
				ends++
			}
			continue
		}
		skip := t.taken
		// A row beyond lane 1's may be one that cannot be mapped.
		err := t.rows.ScanEarly(func(batch []change.Row) error {
			n := min(skip, uint64(len(batch)))
			skip, batch = skip-n, batch[n:]
			n = min(rows-t.dealer.Tally.Rows, uint64(len(batch)))
			t.taken += n
			if err := t.dealer.Deal(batch[:n]); err != nil || n == uint64(len(batch)) {
				return err
			}
			return errEnough
		})
		if err == nil {
			t.rows = nil
		} else if t.dealer.Tally.Rows < rows {
			return err
		}
	}
	return nil
}

// next reads a checkpoint. An error that comes with one is kept until its rows are taken.
func (t *trail) next(ctx context.Context) error {
	if t.end != nil && !errors.Is(t.end, io.EOF) {
		return t.end
	}
	limit := t.lanes[0].Plan.Checkpoint
	checkpoint, err := t.source.Next(ctx, change.Limit{Transactions: limit.Transactions, Interval: limit.Interval})
	t.held, t.scn, t.end, t.taken = append(t.held, checkpoint), checkpoint.Progress.SCN, err, 0
	if checkpoint.Tables != nil || len(checkpoint.Progress.Loads) > 0 {
		t.end = errDDL
	} else if checkpoint.Rows != nil {
		t.rows = t.mapper.Apply(change.Pulsing(ctx, checkpoint.Rows))
	}
	return nil
}

// skim reads on while nothing is owed, up to an SCN or the next row, so that the lane needs no old logs when one comes.
// It reports whether the source holds nothing more.
func (t *trail) skim(ctx context.Context, scn uint64) (empty bool) {
	for t.source != nil && t.rows == nil && t.scn < scn && t.next(ctx) == nil {
		if t.rows != nil {
			if some, err := t.rows.Any(); !some && err == nil {
				t.rows = nil
			}
		}
		if t.release(); errors.Is(t.end, io.EOF) {
			return t.rows == nil
		}
	}
	return false
}

// release frees the checkpoints whose rows are all committed.
func (t *trail) release() {
	t.dealer.Release()
	for len(t.held) > 1 || len(t.held) == 1 && t.rows == nil && !errors.Is(t.end, errDDL) {
		t.source.Done(t.held[0])
		t.held[0], t.held = change.Checkpoint{}, t.held[1:]
	}
}

func (t *trail) count(report *monitor.Report) {
	for _, lane := range t.lanes {
		share := t.dealer.Shares[lane.Plan.Parallel.Lane-1]
		report.Transactions += uint64(share.Transactions())
		var missing map[*change.Map]uint64
		if share.Transactions() > 0 {
			missing = lane.missing()
		}
		for i, m := range share.Maps {
			n := share.Counts[i]
			counts := monitor.Counts{Inserts: n[change.Insert], Updates: n[change.Update], Deletes: n[change.Delete], Missing: missing[m]}
			report.Total.Add(counts)
			lineOf(report, t.mapper.Lines[t.mapper.Place(m)]).Add(counts)
		}
	}
}

// lineOf finds a map's line by name, since a lane has a new mapper after each meeting.
func lineOf(report *monitor.Report, line mapping.Line) *monitor.TableCounts {
	for i := range report.Tables {
		if counts := &report.Tables[i]; counts.Table == line.Table && counts.Map == line.Map {
			return counts
		}
	}
	report.Tables = append(report.Tables, monitor.TableCounts{Table: line.Table, Map: line.Map, Destination: line.Destination})
	return &report.Tables[len(report.Tables)-1]
}
