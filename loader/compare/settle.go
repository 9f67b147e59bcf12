package compare

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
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
	// orphans says that such a row was deleted.
	orphans bool
}

// settle compares the units. A repair goes round them until it gets no further, so the order of foreign keys does not matter.
func (r *run) settle(ctx context.Context, units []*unit) error {
	for turn := (round{}); ; {
		for _, u := range units {
			if u.Skipped+u.Failed != "" {
				continue
			}
			if err := r.visit(ctx, u, &turn); err != nil && !r.fail(ctx, u, err) {
				return err
			}
		}
		for _, u := range units {
			// The database may have deleted rows with their parents, and those may have been right.
			u.scanned = u.scanned && (!turn.orphans || !u.shape.Cascaded)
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
	if err == nil {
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
	for len(faulty) > 0 {
		n := min(u.size, len(faulty))
		if err := r.mend(ctx, u, faulty[:n], batch, turn); errors.Is(err, ErrSlow) && n > 1 {
			u.size = n / 2
			continue
		} else if errors.Is(err, ErrSlow) {
			faulty[0].postpone(turn, err.Error())
		} else if err != nil {
			return err
		}
		faulty = faulty[n:]
	}
	for _, s := range kept {
		if err := u.suspects.add(s.pack()); err != nil {
			return err
		}
	}
	if turn.again {
		return pause(ctx, wait)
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

// mend repairs some suspects in one hold. seen is what confirmed them. The next round checks each.
func (r *run) mend(ctx context.Context, u *unit, suspects []*suspect, seen pairs, turn *round) error {
	var repairs map[*suspect]*Repair
	var batch pairs
	var identities []string
	for _, s := range suspects {
		identities = append(identities, s.identity)
	}
	err := r.atNewer(ctx, u, func() (scn uint64, _ error) {
		err := r.hold(ctx, u, func(ctx context.Context) error {
			batch, repairs = newPairs(identities), map[*suspect]*Repair{}
			at, moved, err := r.reread(ctx, u, batch, seen)
			if at != nil {
				scn = at.SCN
			}
			if err != nil {
				return err
			}
			byMap := map[*change.Map][]*Repair{}
			for _, s := range suspects {
				if p := batch[s.identity]; !p.agrees(u) && !p.torn && !moved[s.identity] {
					repair, m := p.repair(u, s.identity)
					if repairs[s], repair.Refusal = repair, r.waiting.reason(s.identity); repair.Deletes > 0 && u.shape.Referenced && !turn.parents {
						turn.withheld, repair.Refusal = true, "other rows may refer to it"
					} else if repair.Refusal == "" {
						byMap[m] = append(byMap[m], repair)
					}
				}
			}
			for _, m := range u.own {
				if err := r.copies[m].Mend(ctx, byMap[m]); err != nil {
					return err
				}
			}
			return nil
		})
		return scn, err
	})
	if err != nil {
		return err
	}
	for _, s := range suspects {
		switch repair := repairs[s]; {
		case repair == nil:
			s.postpone(turn, "it changes too often to be mended; compare again")
		case repair.Refusal != "":
			s.reason = repair.Refusal
		default:
			s.postpone(turn, "it differs again after each repair, as a trigger or another writer changes it")
			turn.orphans = turn.orphans || repair.Deletes > 0 && u.shape.Referenced
		}
	}
	return nil
}

// reread fills in a batch under a hold, which leaves no time to search the source. Where the identities do not tell
// where to look, it looks where the rows were seen. That proves nothing of an identity that has moved since.
func (r *run) reread(ctx context.Context, u *unit, batch, seen pairs) (at *change.Position, moved map[string]bool, err error) {
	if at, err = r.readTarget(ctx, u, batch); err == nil && at == nil {
		err = errReshaped
	}
	if err != nil {
		return nil, nil, err
	}
	sure := true
	err = r.readSource(ctx, u, at, batch, true, func(table *change.Table, scn uint64, visit func(*change.Row) error) error {
		if err := r.lookUp(ctx, u, batch, table, scn, visit); !errors.Is(err, ErrNoAddress) {
			return err
		}
		var places []Address
		for identity := range batch {
			places = append(places, seen[identity].places[table]...)
		}
		sure = false
		return r.Source.Find(ctx, table, scn, places, visit)
	})
	if errors.Is(err, ErrNoAddress) {
		err = change.Stopf("it cannot be repaired, as %w, and have no ROWID", err).WithCure(`run "redoload resync FILE %s"`, u.own[0].Source.FullName())
	} else if err == nil {
		err = r.noteWaiting(u, at)
	}
	moved = map[string]bool{}
	for identity, p := range batch {
		moved[identity] = !sure && !(p.source.equal(seen[identity].source) && p.target.equal(seen[identity].target))
	}
	return at, moved, err
}

// repair returns what makes a pair agree, and the map to write it with.
func (p *pair) repair(u *unit, identity string) (*Repair, *change.Map) {
	repair := &Repair{Identity: cellsOf(identity)}
	missing, extra, different := p.verdict(u)
	// No statement can pick among rows that differ only in their LOBs, so they all go.
	anew := !u.shape.Keyed && (different > 0 || extra > 0 && len(p.target) > 1)
	for sum, v := range p.source {
		if held := p.target[sum]; held == nil || anew {
			repair.Rows = append(repair.Rows, v.kept...)
		} else {
			repair.Rows = append(repair.Rows, v.kept[min(held.count, len(v.kept)):]...)
		}
	}
	switch {
	case anew:
		repair.Deletes = p.target.count()
	case different > 0 && missing == 0:
		repair.Update = p.columns(u)
	default:
		repair.Deletes = extra
	}
	if i := slices.IndexFunc(u.own, func(m *change.Map) bool { return len(repair.Rows) > 0 && repair.Rows[0].Map == m }); i >= 0 {
		return repair, u.own[i]
	}
	return repair, u.own[0]
}
