package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// step is a window and its rows.
type step struct {
	window
	rows *spool
	// names is nil where LogMiner has a dictionary.
	names *names
	order order
	// addresses has each thread's highest address, this step and those before it taken together.
	addresses map[uint16]address
	// rsIDs has the same as the view spells them, where this step has raised them.
	rsIDs       map[uint16]string
	unaddressed map[unaddressed]bool
}

// unaddressed is a control row without an address, which marks cannot tell from a new one.
type unaddressed struct {
	passed
	code contents.Code
}

// fed is how far the pipeline has come.
type fed struct {
	marks
	from        uint64
	rsIDs       map[uint16]string
	unaddressed map[unaddressed]bool
}

func (f *fed) advance(s *step) {
	f.marks, f.from = f.raised(s.end, s.addresses), s.from
	if f.rsIDs == nil {
		f.rsIDs, f.unaddressed = map[uint16]string{}, map[unaddressed]bool{}
	}
	maps.Copy(f.rsIDs, s.rsIDs)
	maps.Copy(f.unaddressed, s.unaddressed)
	maps.DeleteFunc(f.unaddressed, func(u unaddressed, _ bool) bool { return u.SCN < f.from })
}

// order knows, part of the way through a step, the SCN up to which all its commits
// have gone by. They come by SCN, but for those that reached the log late.
type order struct {
	highest uint64
	// late are the SCNs of the commits still to come that follow a higher one.
	late []uint64
	// reached is the highest SCN that has gone by.
	reached uint64
}

func (o *order) add(scn uint64) {
	if scn < o.highest {
		o.late = append(o.late, scn)
	}
	o.highest = max(o.highest, scn)
}

// pass takes the commits in the order of add.
func (o *order) pass(scn uint64) (settled uint64) {
	if scn < o.reached {
		o.late = o.late[1:]
	}
	if o.reached = max(o.reached, scn); len(o.late) > 0 {
		return max(min(o.reached, slices.Min(o.late)), 1) - 1
	}
	return max(o.reached, 1) - 1
}

// mine makes the next step, unless its first log is not shipped yet.
func (s *Source) mine(ctx context.Context) error {
	for {
		if s.shipping != nil {
			s.shipping.behind = ""
		}
		db, err := s.home.connect(ctx, s.tuning.sessionAge)
		if err != nil {
			return err
		}
		w, blocked, err := s.choose(ctx, db)
		if err != nil {
			return err
		}
		if blocked != nil && s.cursor.Loose && s.fed.SCN < s.cursor.Reread && blocked.until > s.cursor.Reread && blocked.until <= s.cursor.After+1 {
			// The view lists logs that were removed behind RMAN's back, and the start point does not need them.
			s.cursor.Reread, s.cursor.Needs = blocked.until, nil
			s.rewind()
			continue
		}
		if blocked != nil {
			if clear(s.miner.unreadable); s.shipping != nil {
				return s.shipping.meet(blocked, s.round.goal)
			}
			return doubtful{blocked.stop()}
		}
		if err := s.lookForEnded(ctx); err != nil {
			return err
		}
		if s.step, err = s.collect(ctx, db.Facts(), w); err == nil {
			s.stepBytes = min(2*s.stepBytes, s.tuning.mostStep)
			return nil
		}
		if s.passDamage(err, w) {
			continue
		}
		if s.miner.forsake(ctx, err, w) {
			slog.Warn(fmt.Sprintf("%v; looking for another copy of the log", err))
			continue
		}
		if outOfMemory(err) {
			s.stepBytes = max(min(s.stepBytes/2, s.tuning.leastStep), 1)
			s.miner.Drop()
		}
		return explain(err, w)
	}
}

// passDamage goes on behind damaged redo that precedes a given start point. Once mining
// has passed that point, what is mined again belongs to open transactions, and is needed.
func (s *Source) passDamage(err error, w window) bool {
	c := &s.cursor
	d, damaged := errors.AsType[damage](err)
	if !damaged || !c.Given || c.highest() > c.After || d.scn < c.Reread || d.scn > c.After {
		return false
	}
	slog.Warn(fmt.Sprintf("the redo at SCN %d is missing or damaged; it precedes the start point, SCN %d, so mining begins behind it", d.scn, c.After))
	c.Reread, c.Needs = d.scn+1, w.logs.needs(d.scn+1, nil)
	s.rewind()
	return true
}
