package compare

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/redoload/redoload/loader/change"
)

const (
	// A batch of suspects has batchRows, or longBatchRows of a table with LOBs. One that costs a scan of the source has searchRows.
	batchRows, longBatchRows, searchRows = 200, 16, 10_000
	// mostTries is how often a row is mended, or found to be on the move, before that is given up.
	mostTries = 4
)

// suspect is an identity that is to be looked at again.
type suspect struct {
	identity string
	// reported counts its rows that have been reported as differences.
	reported int
	tries    int
	// reason says why the last look left it as it was.
	reason string
}

func (s suspect) pack() []byte {
	packed := binary.LittleEndian.AppendUint32([]byte{byte(s.tries)}, uint32(s.reported))
	return appendCells(packed, []Cell{{Text: s.identity}, {Text: s.reason}})
}

func unpack(packed []byte) suspect {
	texts := cellsOf(string(packed[5:]))
	return suspect{identity: texts[0].Text, reason: texts[1].Text, tries: int(packed[0]), reported: int(binary.LittleEndian.Uint32(packed[1:]))}
}

// round is one turn of the second pass over all suspects.
type round struct {
	// parents lets it delete rows that others may refer to. That waits until all else is mended.
	parents bool
	// again says that a further round may get further; withheld, that one with parents may.
	again, withheld bool
	// orphans says that such a row was deleted, or a value changed that others may refer to.
	orphans bool
}

// settle compares the units. A repair goes round them until it gets no further, so the order of foreign keys does not matter.
func (r *run) settle(ctx context.Context, units []*unit) error {
	for turn := (round{}); ; {
		for _, u := range units {
			if u.Skipped+u.Failed != "" {
				continue
			}
			err := r.visit(ctx, u, &turn)
			for _, child := range units {
				// The database may have deleted or changed rows with their parents, and those may have been right.
				child.scanned = child.scanned && (!turn.orphans || !child.shape.Cascaded)
			}
			if turn.orphans = false; err != nil && !r.fail(ctx, u, err) {
				return err
			}
		}
		if !turn.again && !turn.withheld {
			break
		}
		turn = round{parents: !turn.again}
	}
	for _, u := range units {
		if err := u.suspects.drain(func(packed []byte) error { return r.giveUp(u, unpack(packed)) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) giveUp(u *unit, s suspect) error {
	f := u.finding(Unrepaired, s.identity, r.position.SCN)
	if f.Reason, f.Rows = s.reason, max(s.reported, 1); s.reported == 0 {
		f.Kind, u.Undecided = Undecided, u.Undecided+1
	}
	return r.Found(f)
}

// visit gives a unit its turn.
func (r *run) visit(ctx context.Context, u *unit, turn *round) error {
	// After a new scan, the suspects that were left are among the new ones again.
	known := map[string]bool{}
	if !u.scanned {
		left := u.suspects
		u.suspects = spool{}
		err := left.drain(func(packed []byte) error {
			known[unpack(packed).identity] = true
			return u.suspects.add(packed)
		})
		if err == nil {
			err = r.scan(ctx, u)
		}
		if err != nil {
			return err
		}
	}
	due := u.suspects
	u.suspects, u.scanned = spool{}, false
	var batch []suspect
	size, seen := 0, map[string]bool{}
	err := due.drain(func(packed []byte) (err error) {
		s := unpack(packed)
		if seen[s.identity] {
			return nil
		} else if known[s.identity] {
			seen[s.identity] = true
		}
		batch, size = append(batch, s), size+len(packed)+len(u.shape.Columns)*2*len(digest{})
		if u.direct && len(batch) == batchRows || len(batch) == searchRows || int64(size) > r.Plan.Memory/8 {
			err, batch, size = r.judge(ctx, u, batch, turn), batch[:0], 0
		}
		return err
	})
	if err == nil && len(batch) > 0 {
		err = r.judge(ctx, u, batch, turn)
	}
	u.scanned = err == nil
	return err
}

// judge confirms a batch, reports its new differences, and mends them if it may. It keeps the suspects that need another look.
func (r *run) judge(ctx context.Context, u *unit, suspects []suspect, turn *round) error {
	identities := make([]string, len(suspects))
	for i, s := range suspects {
		identities[i] = s.identity
	}
	batch, at, err := r.confirm(ctx, u, identities)
	if half := len(suspects) / 2; errors.Is(err, ErrSlow) && half > 0 {
		if err := r.judge(ctx, u, suspects[:half], turn); err != nil {
			return err
		}
		return r.judge(ctx, u, suspects[half:], turn)
	} else if err == nil {
		err = r.noteWaiting(u, at)
	}
	if err != nil {
		return err
	}
	var kept, faulty []*suspect
	var wait time.Duration
	for i := range suspects {
		s, p := &suspects[i], batch[suspects[i].identity]
		switch {
		case p.agrees(u):
			u.Left -= s.reported
			continue
		case p.torn:
			s.postpone(turn, reasonTorn)
			wait = time.Duration(s.tries) * r.patience()
		default:
			if err := r.report(u, s, p, at); err != nil {
				return err
			} else if !r.Repair {
				continue
			} else if s.tries < mostTries {
				faulty = append(faulty, s)
			}
		}
		kept = append(kept, s)
	}
	if err := r.mendAll(ctx, u, faulty, batch, turn); err != nil {
		return err
	}
	for _, s := range kept {
		if err := u.suspects.add(s.pack()); err != nil {
			return err
		}
	}
	if turn.again {
		return change.Pause(ctx, wait)
	}
	return nil
}

const reasonTorn = "the source changed it at the position's SCN, of which the target has only some commits; compare again after a run"

// postpone asks for another round, unless the suspect has had enough of them.
func (s *suspect) postpone(turn *round, reason string) {
	if s.reason = reason; s.tries < mostTries {
		s.tries, turn.again = s.tries+1, true
	}
}

// report tells of a difference, unless that has been done.
func (r *run) report(u *unit, s *suspect, p *pair, at *change.Position) error {
	if s.reported > 0 {
		return nil
	}
	missing, extra, different := p.verdict(u)
	s.reported, s.tries = missing+extra+different, 0
	u.Missing, u.Extra, u.Different, u.Left = u.Missing+missing, u.Extra+extra, u.Different+different, u.Left+s.reported
	for i, count := range []int{missing, extra, different} {
		if count == 0 {
			continue
		}
		f := u.finding([]string{Missing, Extra, Different}[i], s.identity, at.SCN)
		if f.Rows, f.Reason = count, r.waiting.reason(s.identity); f.Kind == Different {
			for _, place := range p.columns(u) {
				f.Columns = append(f.Columns, u.shape.Names[place])
			}
		}
		if err := r.Found(f); err != nil {
			return err
		}
	}
	return nil
}
