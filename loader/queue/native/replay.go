package native

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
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
