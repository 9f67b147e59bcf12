package compare

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
)

// Comparison is one look at a target.
type Comparison struct {
	Plan   *grammar.Plan
	Source Source
	Target Target
	// Choose returns the test for the maps to compare, given all.
	Choose func(all []*change.Map) (func(*change.Map) bool, error)
	Repair bool
	// Found is told of each row at once, as there may be more than memory holds.
	Found func(Finding) error
}

// run is a Comparison under one version of the maps.
type run struct {
	*Comparison
	// position is the one that the maps were made for.
	position *change.Position
	loads    map[string]change.Load
	mapper   *mapping.Mapper
	edited   []*change.Map
	// dropped names, by destination, a map that the position has and the control file lacks.
	dropped map[string]string
	all     []*unit
	// inspector is nil until it is needed, and after an error. The copies go with it.
	inspector Inspector
	copies    map[*change.Map]Copy
	waiting   waiting
	digester  digester
}

// errReshaped means that the loader has passed a DDL, or begun a load, so the maps must be made again.
var errReshaped = errors.New("the tables keep changing their shape, or being loaded")

// Run returns a Result for each chosen map. Its error is one that concerns them all.
func (c *Comparison) Run(ctx context.Context) ([]*Result, error) {
	const tries = 4
	defer c.Source.Close()
	var results []*Result
	for try := 1; ; try++ {
		r := &run{Comparison: c}
		units, err := r.compare(ctx, results)
		r.disconnect()
		again := errors.Is(err, errReshaped) && try < tries
		for _, u := range units {
			unfinished := u.Skipped+u.Failed == "" && (!u.scanned || u.suspects.count > 0)
			if u.suspects.drop(); unfinished && err != nil {
				u.Failed = "it was cut short: " + err.Error()
			}
			if !again || !unfinished {
				results = append(results, u.Result)
			} else if u.Found() > 0 {
				slog.Warn(fmt.Sprintf("the loader has passed a DDL or begun a load, so %s is compared and counted anew", u.Table))
			}
		}
		if !again {
			return results, err
		}
	}
}

// compare does the maps that have no result yet.
func (r *run) compare(ctx context.Context, done []*Result) ([]*unit, error) {
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	chosen, err := r.Choose(r.mapper.Maps)
	if err != nil {
		return nil, err
	}
	units, err := r.units(ctx, func(m *change.Map) bool {
		return chosen(m) && !slices.ContainsFunc(done, func(of *Result) bool { return slices.ContainsFunc(of.Maps, m.Is) })
	})
	if err != nil {
		return nil, err
	}
	r.all = units
	return units, r.settle(ctx, units)
}

// open makes the maps as the loader has them at its position.
func (r *run) open(ctx context.Context) error {
	stored, err := r.Target.Peek(ctx)
	if err != nil {
		return err
	}
	if r.position = stored.Position; r.position == nil || r.position.SCN == 0 {
		return change.Stopf("the target has no position, so there is no SCN to compare it at").WithCure(`run "redoload run FILE" first`)
	}
	if r.loads, err = r.position.ReadLoads(); err != nil {
		return err
	}
	tables, err := r.Source.Open(ctx, stored)
	if err != nil {
		return err
	}
	r.mapper, err = mapping.Open(r.Plan, change.Opened{Tables: tables, Progress: r.position.Progress}, stored.Records, r.Target)
	if err != nil {
		return err
	}
	if r.position.Maps != "" {
		r.edited = r.mapper.Compare(stored.Records, nil).Edited
		r.dropped = r.mapper.Dropped(stored.Records)
	}
	return r.mapper.Exposes()
}

// fail ends a unit for an error that need not concern the others, or reports false.
func (r *run) fail(ctx context.Context, u *unit, err error) bool {
	r.disconnect()
	if ctx.Err() != nil || errors.Is(err, errReshaped) || change.KindOf(err) == change.Passing {
		return false
	}
	if errors.Is(err, ErrSlow) {
		err = change.Stopf("%w for the look-up of one row", err).WithCure("give the target's table an index on its key, or compare while no loader runs")
	}
	u.Failed = err.Error()
	u.suspects.drop()
	return true
}

func (r *run) connect(ctx context.Context) (err error) {
	if r.inspector == nil {
		r.inspector, err = r.Target.Inspect(ctx, r.mapper.Maps)
		r.copies = map[*change.Map]Copy{}
	}
	return err
}

func (r *run) disconnect() {
	if r.inspector != nil {
		r.inspector.Close()
		r.inspector = nil
	}
}

func (r *run) copyOf(ctx context.Context, m *change.Map) (_ Copy, err error) {
	if err = r.connect(ctx); err == nil && r.copies[m] == nil {
		r.copies[m], err = r.inspector.Copy(ctx, m)
	}
	return r.copies[m], err
}

// ready makes r.copies good for a unit.
func (r *run) ready(ctx context.Context, u *unit) error {
	for _, m := range u.maps() {
		if _, err := r.copyOf(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// now returns the first lane's position, and whether the other lanes have all their rows up to it.
func (r *run) now(ctx context.Context, u *unit) (first *change.Position, level bool, err error) {
	positions, err := r.inspector.Positions(ctx)
	if err != nil {
		return nil, false, err
	}
	if first = positions[0]; first == nil || first.SCN == 0 || first.Maps != r.position.Maps || first.Source != r.position.Source {
		return nil, false, errReshaped
	}
	loads, err := first.ReadLoads()
	for _, m := range u.maps() {
		if load, loading := loads[m.Source.FullName()]; loading && load.Fills(m.Name) {
			return nil, false, errReshaped
		}
	}
	behind := func(lane *change.Position) bool {
		var tally change.Tally
		if lane != nil && lane.Lane != nil && lane.Lane.Meeting == first.Lane.Meeting {
			tally = lane.Lane.Tally
		}
		return tally != first.Lane.Tally
	}
	return first, first.Lane == nil || !slices.ContainsFunc(positions[1:], behind), err
}

// atNewer repeats a step for as long as the source cannot serve its position, and the loader brings newer ones.
func (r *run) atNewer(ctx context.Context, u *unit, step func() (scn uint64, err error)) error {
	const tries, looks = 10, 6
	for try := 1; ; try++ {
		scn, err := step()
		if !errors.Is(err, ErrStale) {
			return err
		}
		moved := false
		for look := 0; look < looks && try < tries && !moved; look++ {
			if err := errors.Join(change.Pause(ctx, time.Duration(look)*r.patience()), r.ready(ctx, u)); err != nil {
				return err
			}
			position, _, err := r.now(ctx, u)
			if err != nil {
				return err
			}
			moved = position.SCN != scn
		}
		if !moved {
			return change.Stopf("at SCN %d, %w", scn, err).
				WithCure(`compare while the loader runs, or right after "redoload run FILE"; or keep undo for longer, with UNDO_RETENTION`)
		}
	}
}

// patience is what the pauses grow by, while a newer position is awaited.
func (r *run) patience() time.Duration { return min(r.Plan.InputFailure.Wait, time.Second) / 2 }
