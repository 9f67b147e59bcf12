package native

import (
	"math"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// mostFiles ends a checkpoint, as its units keep their spill files open.
const mostFiles = 64

// building is a checkpoint in the making.
type building struct {
	change.Checkpoint
	pieces pieces
	limit  int
	size   int64
	// files counts the units that keep spill files open.
	files int
	full  bool
	// alone says that its one unit may change the maps, and so cannot be left half taken.
	alone bool
}

// standsAlone reports whether a unit needs a checkpoint to itself, as the maps may change with it.
func (r *Replay) standsAlone(p *pending) bool {
	return p.mark.Tables != r.known.digest || p.mark.DDL || p.mark.Moved || len(p.mark.Loads)+len(r.progress.Loads) > 0
}

func (r *Replay) takeAlone(b *building) error {
	p, t := r.pending, &r.transaction
	next := r.known
	if p.defined != nil {
		next = p.defined
	}
	var altered []int
	for ahead := (pending{unit: p.unit, at: p.at}); !ahead.ended() && p.mark.DDL; ahead.pass(t) {
		if err := ahead.peek(t, next.tables); err != nil {
			return err
		}
		if r.over = r.Until != 0 && t.SCN > r.Until; r.over {
			r.progress.Complete(r.Until)
			return nil
		}
		altered = append(altered, t.altered...)
	}
	earlier, before := r.known, r.selected()
	r.adopt(next)
	for _, i := range altered { // a DDL gives a new version, even of the same shape
		if i < len(r.tables) && r.tables[i] != nil {
			r.tables[i] = new(*r.tables[i])
		}
	}
	held := r.objection(&p.mark, earlier)
	if now := r.selected(); held == "" && !slices.Equal(before, now) {
		b.Tables = now
	}
	if earlier.digest != next.digest {
		b.Records = r.records(r.saved)
	}
	b.limit, b.alone = math.MaxInt, true
	if err := r.take(b); err != nil {
		return err
	} else if r.pending != nil && len(b.pieces) > 0 {
		r.takeLoads(&p.mark)
	}
	if r.cursor.Held = held; held != "" {
		return r.held()
	}
	return nil
}

// take moves transactions of the pending unit into the checkpoint, until either ends.
func (r *Replay) take(b *building) error {
	p, t, count := r.pending, &r.transaction, b.Transactions
	taken := piece{unit: p.unit, tables: p.with(r.tables), from: p.at}
	var err error
	for ; !p.ended() && b.Transactions < b.limit; p.pass(t) {
		if err = p.peek(t, r.tables); err != nil {
			break
		}
		if r.over = r.Until != 0 && t.SCN > r.Until; r.over {
			r.progress.Complete(r.Until)
			break
		}
		early := r.cursor.precedesStart(&t.Commit)
		if skip := r.skip(&t.Commit); skip != nil {
			if skip.Commit(t.SCN, !early); !p.mark.DDL {
				b.add(&taken, p.at)
				taken.from = t.end
				continue
			}
		}
		if early {
			taken.from = t.end
			continue
		}
		if t.XID != (change.XID{}) || t.Inferred { // a load's chunk has only the time of its reading
			r.asOf = change.Later(r.asOf, t.Time)
		}
		if r.cursor.After, r.cursor.NotBefore = 0, (time.Time{}); t.selected {
			r.progress.Deliver(t.Commit)
			taken.ragged, taken.size = taken.ragged || t.ragged, taken.size+t.size
			b.Transactions++
		}
		if taken.size >= partSize {
			b.add(&taken, t.end)
		}
	}
	if b.add(&taken, p.at); b.Transactions > count {
		if b.size += p.size; p.hasFiles() {
			b.files++
		}
	}
	switch b.full = b.full || b.Transactions >= b.limit; {
	case !p.ended():
	case r.Until != 0 && p.mark.SCN > r.Until && !b.alone: // its mark is left to the next run
		r.over = true
		r.progress.Complete(r.Until)
	default:
		r.finish()
	}
	return err
}

// skip returns the operator's wish to drop a transaction, or nil. One may come in several parts: inferred, or retried.
func (r *Replay) skip(commit *change.Commit) *change.Skip {
	if commit.Inferred {
		return r.progress.Meet(commit.XID, 0)
	}
	return r.progress.Meet(commit.XID, commit.SCN)
}

// add ends a piece, and begins the next in its place.
func (b *building) add(p *piece, to spot) {
	if p.to = to; p.size > 0 {
		p.unit.users.Add(1)
		b.pieces = append(b.pieces, *p)
	}
	p.from, p.size, p.ragged = to, 0, false
}
