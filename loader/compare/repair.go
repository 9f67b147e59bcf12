package compare

import (
	"context"
	"errors"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// mendAll takes as many at a time as a hold has time for.
func (r *run) mendAll(ctx context.Context, u *unit, faulty []*suspect, batch pairs, turn *round) error {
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
				if err := r.copies[m].Mend(ctx, byMap[m], r.restorable()); err != nil {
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
			turn.again, turn.orphans = true, turn.orphans || repair.Spreads
		}
	}
	return nil
}

// restorable returns the maps of which this run would find any lost row, and put it back.
func (r *run) restorable() (maps []*change.Map) {
	for _, u := range r.all {
		if u.Skipped+u.Failed == "" && !u.Partial {
			maps = append(maps, u.own...)
		}
	}
	return maps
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
		err = change.Stopf("it cannot be repaired, as %w or ROWID", err).WithCure(`run "redoload resync FILE %s"`, u.own[0].Source.FullName())
	} else if err == nil {
		err = r.noteWaiting(u, at)
	}
	moved = map[string]bool{}
	for identity, p := range batch {
		same := p.source.equal(seen[identity].source) && p.target.equal(seen[identity].target)
		moved[identity] = !sure && !same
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
