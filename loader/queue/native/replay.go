package native

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Replay is a stream as a source. It implements change.Source, but leaves the feed for its owner to close.
type Replay struct {
	// Until, unless it is 0, ends the stream with the commits at that SCN.
	Until uint64

	plan   *grammar.Plan
	kind   string
	feed   Feed
	space  space
	reader reader

	// known has all tables, tables only the selected ones in their places, and names the names of those.
	known  *catalog
	tables []*change.Table
	names  map[string]bool
	// saved are the records of known.
	saved map[string]json.RawMessage

	progress    change.Progress
	cursor      Cursor
	pending     *pending
	transaction transaction
	bytes       int64
	// asOf is the time of the writer's last heartbeat, or of a later commit.
	asOf time.Time
	// over says that Until has been reached.
	over bool
	// unfit is why the next unit cannot be delivered. The feed is past it, so only a new Open can try again.
	unfit error

	mutex sync.Mutex
	// lent has the pieces of each checkpoint that is not done, oldest first.
	lent []pieces
}

// NewReplay returns the source of the plan's selected tables. kind names the transport in the position, such as "queue".
func NewReplay(plan *grammar.Plan, kind string, feed Feed) *Replay {
	return &Replay{plan: plan, kind: kind, feed: feed, space: space{dir: plan.State, budget: plan.Memory}}
}

// Over reports whether all commits up to Until have been returned.
func (r *Replay) Over() bool {
	p := &r.progress
	// More chunks of a load may follow at the SCN that the stream is complete through.
	return r.over || r.Until != 0 && (p.SCN > r.Until || p.SCN == r.Until && len(p.Delivered)+len(p.Loads) == 0)
}

// adopt takes a catalog. A table that has not changed stays the same version.
func (r *Replay) adopt(next *catalog) {
	tables, names := make([]*change.Table, len(next.tables)), map[string]bool{}
	for i, table := range next.tables {
		if !r.plan.Selection.Selects(table.Owner, table.Name) {
			continue
		}
		tables[i], names[table.FullName()] = table, true
		if j := r.known.find(table); j >= 0 && bytes.Equal(r.known.stored[j], next.stored[i]) {
			tables[i] = r.tables[j]
		}
	}
	r.known, r.tables, r.names = next, tables, names
}

// Tables returns all that the stream has at the replay's place, selected or not. They are nil before Open.
func (r *Replay) Tables() []*change.Table {
	if r.known == nil {
		return nil
	}
	return r.known.tables
}

func (r *Replay) selected() []*change.Table {
	return slices.DeleteFunc(append([]*change.Table{}, r.tables...), func(t *change.Table) bool { return t == nil })
}

// fetch sees to it that a unit is pending, past what an earlier run has delivered of it.
func (r *Replay) fetch(ctx context.Context) error {
	if r.pending != nil || r.unfit != nil {
		return r.unfit
	}
	u, err := r.reader.next(ctx)
	if err != nil {
		return err
	}
	for i, table := range u.gone {
		if u.gone[i] = nil; r.known.find(table) >= 0 {
			u.gone[i] = r.tables[r.known.find(table)]
		}
	}
	known := r.known
	if r.pending = (&pending{unit: u, gaps: r.lacks(&u.mark)}); u.defined != nil {
		known = u.defined
	}
	err = known.admit(u)
	for p := r.pending; err == nil && p.passed < r.cursor.Passed; p.pass(&r.transaction) {
		err = p.peek(&r.transaction, known.tables)
	}
	if err != nil { // else the cursor would forget what an earlier run has delivered of it
		r.pending, r.unfit = nil, err
		u.release()
	}
	return err
}

// finish moves past the pending unit.
func (r *Replay) finish() {
	u := r.pending.unit
	mark, c, p := &u.mark, &r.cursor, &r.progress
	c.Unit, c.Check, c.Place, c.Passed = mark.Unit, u.check, u.place, 0
	if c.Gaps = append(c.Gaps, r.pending.gaps...); mark.Moved { // what comes again must come whole
		p.Skips = slices.DeleteFunc(p.Skips, func(s change.Skip) bool { return !s.Pending() && s.SCN > mark.SCN })
	}
	p.Source, p.SCN, p.Delivered = mark.Source, mark.SCN, mark.Delivered
	if mark.SCN <= c.After {
		p.SCN, p.Delivered = c.After, nil
	}
	if p.LastCommit > p.SCN { // the writer was set back
		p.LastCommit, p.LastCommitTime = 0, time.Time{}
	}
	r.takeLoads(mark)
	r.bytes, r.pending, r.asOf = r.bytes+u.size, nil, change.Later(r.asOf, mark.Beat.Time)
	u.release()
}

func (r *Replay) takeLoads(mark *Mark) {
	r.progress.Loads = nil
	for name, l := range mark.Loads {
		if !r.names[name] {
			continue
		} else if r.progress.Loads == nil {
			r.progress.Loads = map[string]json.RawMessage{}
		}
		r.progress.Loads[name] = l.encode()
	}
}

func (r *Replay) reached() change.Progress {
	if r.pending != nil {
		r.cursor.Passed = r.pending.passed
	}
	progress := r.progress.Snapshot()
	progress.Source.Kind = r.kind
	progress.Cursor, _ = json.Marshal(r.cursor) // plain values, and the feed's own JSON
	return progress
}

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

// Next implements change.Source.
func (r *Replay) Next(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	b, deadline := building{limit: limit.Transactions}, time.Now().Add(limit.Interval)
	var err error
	for first := true; err == nil && !b.full; first = false {
		change.PulseOf(ctx).Beat()
		if r.Over() {
			err = io.EOF
		} else if err = r.fetch(ctx); err == nil && r.standsAlone(r.pending) {
			if b.full = true; first {
				err = r.takeAlone(&b)
			}
		} else if err == nil {
			err = r.take(&b)
			b.full = b.full || b.size >= r.space.budget/2 || b.files >= mostFiles || time.Now().After(deadline)
		}
	}
	b.Gaps = r.passedGaps()
	if b.Progress, b.Bytes, b.AsOf = r.reached(), r.bytes, r.asOf; len(b.pieces) > 0 {
		b.Rows = b.pieces
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.lent = append(r.lent, b.pieces)
	return b.Checkpoint, r.reader.explain(err)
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

// Done implements change.Source. It must be called for the checkpoints in the order in which Next returned them.
func (r *Replay) Done(change.Checkpoint) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.lent) == 0 {
		return
	}
	for _, p := range r.lent[0] {
		p.unit.release()
	}
	r.lent = r.lent[1:]
}

// Close implements change.Source.
func (r *Replay) Close() error {
	r.space.close()
	return nil
}
