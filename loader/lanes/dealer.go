package lanes

import (
	"errors"

	"github.com/redoload/redoload/loader/change"
)

// ErrBarrier ends a deal at a row that cannot be left to one lane while the others go on.
var ErrBarrier = errors.New("a row is a barrier for all lanes")

// Dealer hands each row to its lane.
type Dealer struct {
	// Tally has been moved past every row that was dealt, whoever's it is.
	Tally change.Tally
	// Shares has a place for each lane, from 0. It is nil for a lane whose rows are not kept.
	Shares []*Share

	spreads Spreads
	routes  map[*change.Map]*route
	hasher  hasher
	// transaction counts the source's, from 1.
	transaction uint64
}

// NewDealer keeps the rows of some of the lanes. Beyond memory bytes in all, they spill to a folder.
func NewDealer(lanes int, kept []int, memory int64, dir string) *Dealer {
	d := &Dealer{Shares: make([]*Share, lanes)}
	for _, lane := range kept {
		d.Shares[lane-1] = &Share{limit: int(memory) / len(kept), dir: dir}
	}
	return d
}

// Begin drops the rows so far, and starts a deal after those of a tally.
func (d *Dealer) Begin(from change.Tally, spreads Spreads) {
	d.Release()
	d.Tally, d.spreads, d.routes, d.transaction = from, spreads, map[*change.Map]*route{}, 1
}

// Deal takes the next mapped rows.
func (d *Dealer) Deal(batch []change.Row) error {
	var m *change.Map
	var r *route
	for i := range batch {
		row := &batch[i]
		if row.Map != m {
			if m, r = row.Map, d.routes[row.Map]; r == nil {
				r = new(routeOf(m, d.spreads[m.Path()], len(d.Shares)))
				d.routes[m] = r
			}
		}
		lane := d.hasher.lane(r, row, len(d.Shares))
		if lane == 0 {
			return ErrBarrier
		}
		if share := d.Shares[lane-1]; share != nil {
			if err := share.add(row, d.transaction); err != nil {
				return err
			}
		}
		d.Tally.Rows++
		if d.Tally.Sum += mark(row, lane); row.Last {
			d.transaction++
		}
	}
	return nil
}

// Rows returns a lane's share, or nil if it has none.
func (d *Dealer) Rows(lane int) change.Rows {
	if share := d.Shares[lane-1]; share.Transactions() > 0 {
		return share
	}
	return nil
}

// Release drops the rows, and frees their spill space.
func (d *Dealer) Release() {
	for _, share := range d.Shares {
		if share != nil {
			share.reset()
		}
	}
}
