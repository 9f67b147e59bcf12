package compare

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// rows is what one side has of one identity, by the digest of the other values.
type rows map[digest]*variant

// variant is rows that are equal.
type variant struct {
	count int
	// columns has a digest for each that is not of the identity.
	columns []digest
	// kept are the source's mapped rows, where they are to be written.
	kept []change.Row
}

func (r rows) count() (n int) {
	for _, v := range r {
		n += v.count
	}
	return n
}

func (r rows) equal(other rows) bool {
	return maps.EqualFunc(r, other, func(a, b *variant) bool { return a.count == b.count })
}

// surplus counts the rows that the other side lacks, and returns one of them.
func (r rows) surplus(other rows) (n int, one *variant) {
	for sum, v := range r {
		more := v.count
		if other[sum] != nil {
			more -= other[sum].count
		}
		if more > 0 {
			n, one = n+more, v
		}
	}
	return n, one
}

// pair is both sides of one identity at one position.
type pair struct {
	source, target rows
	claimed        bool
	// places say where the source's rows are.
	places map[*change.Table][]Address
	// torn says that the source changed it at an SCN of which the target has only some commits.
	torn bool
}

// pairs is a batch, by identity.
type pairs map[string]*pair

func newPairs(identities []string) pairs {
	batch := make(pairs, len(identities))
	for _, identity := range identities {
		batch[identity] = &pair{source: rows{}, target: rows{}, places: map[*change.Table][]Address{}}
	}
	return batch
}

func (b pairs) identities() []string { return slices.Sorted(maps.Keys(b)) }

func (b pairs) cells() (all [][]Cell) {
	for _, identity := range b.identities() {
		all = append(all, cellsOf(identity))
	}
	return all
}

func (b pairs) of(u *unit, cells []Cell) *pair {
	return b[string(appendCells(nil, cells[:u.shape.Identity]))]
}

// verdict counts the rows that differ.
func (p *pair) verdict(u *unit) (missing, extra, different int) {
	missing, _ = p.source.surplus(p.target)
	extra, _ = p.target.surplus(p.source)
	if u.extras || u.shape.Keyed {
		different = min(missing, extra)
	}
	if extra -= different; !u.extras || p.claimed {
		extra = 0
	}
	return missing - different, extra, different
}

func (p *pair) agrees(u *unit) bool {
	missing, extra, different := p.verdict(u)
	return missing+extra+different == 0
}

// columns returns the places in the Shape at which a different row differs.
func (p *pair) columns(u *unit) (places []int) {
	_, ours := p.source.surplus(p.target)
	_, theirs := p.target.surplus(p.source)
	for i := range ours.columns {
		if ours.columns[i] != theirs.columns[i] {
			places = append(places, u.shape.Identity+i)
		}
	}
	return places
}

func (r *run) tally(into rows, values []Cell) *variant {
	sum := r.digester.of(values)
	if into[sum] == nil {
		into[sum] = &variant{}
		for i := range values {
			into[sum].columns = append(into[sum].columns, r.digester.of(values[i:i+1]))
		}
	}
	into[sum].count++
	return into[sum]
}

// errBehind means that some lane has yet to reach the first one's position.
var errBehind = errors.New("the lanes are not at one position")

// readTarget fills in the target's side, and returns its position. That is nil if the loader has committed meanwhile.
func (r *run) readTarget(ctx context.Context, u *unit, batch pairs) (*change.Position, error) {
	before, level, err := r.now(ctx, u)
	if err != nil || !level {
		return nil, cmp.Or(err, errBehind)
	}
	for _, p := range batch {
		clear(p.target)
	}
	err = r.copies[u.own[0]].Find(ctx, batch.cells(), func(cells []Cell) error {
		if p := batch.of(u, cells); p != nil {
			r.tally(p.target, cells[u.shape.Identity:])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	after, _, err := r.now(ctx, u)
	if err != nil || after.Serial != before.Serial {
		return nil, err
	}
	return after, nil
}

// hold runs work while the loader cannot commit, and all its lanes are at one position.
func (r *run) hold(ctx context.Context, u *unit, work func(context.Context) error) error {
	const tries, looks, step = 8, 10, 20 * time.Millisecond
	for try := 1; ; try++ {
		if err := r.ready(ctx, u); err != nil {
			return err
		}
		began := time.Now()
		err := r.inspector.Hold(ctx, func(ctx context.Context) error {
			// The other lanes go no further than the first.
			err := work(ctx)
			for look := 1; look < looks && errors.Is(err, errBehind) && change.Pause(ctx, step) == nil; look++ {
				err = work(ctx)
			}
			return err
		})
		if err != nil {
			r.disconnect()
		}
		// A loader that polls for the lock must get its turn.
		if err := change.Pause(ctx, min(time.Since(began), time.Second/4)); err != nil {
			return err
		}
		if !errors.Is(err, errBehind) && change.KindOf(err) != change.Passing {
			return err
		} else if try == tries && errors.Is(err, errBehind) {
			return change.Stopf("%w", err).WithCure(`let "redoload run FILE" bring them together`)
		} else if try == tries {
			return err
		}
	}
}

// confirm is the second pass for a batch. It holds the position only if the loader commits too often to read in between.
func (r *run) confirm(ctx context.Context, u *unit, identities []string) (batch pairs, at *change.Position, err error) {
	const tries = 3
	err = r.atNewer(ctx, u, func() (_ uint64, err error) {
		batch, at, err = newPairs(identities), nil, r.ready(ctx, u)
		for try := 0; try < tries && at == nil && err == nil; try++ {
			at, err = r.readTarget(ctx, u, batch)
		}
		if at == nil && (err == nil || errors.Is(err, errBehind)) {
			err = r.hold(ctx, u, func(ctx context.Context) (err error) {
				at, err = r.readTarget(ctx, u, batch)
				return err
			})
		}
		if at == nil || err != nil {
			return 0, cmp.Or(err, errReshaped)
		}
		return at.SCN, r.readSource(ctx, u, at, batch, false, func(table *change.Table, scn uint64, visit func(*change.Row) error) error {
			if err := r.lookUp(ctx, u, batch, table, scn, visit); !errors.Is(err, ErrNoAddress) {
				return err
			}
			for next, more := r.Source.Chunks(table), true; more; {
				if more, err = next(ctx, scn, visit); err != nil {
					return err
				}
			}
			return nil
		})
	})
	return batch, at, err
}

// lookUp visits every row of a table that may have one of the identities, if those tell where it is.
func (r *run) lookUp(ctx context.Context, u *unit, batch pairs, table *change.Table, scn uint64, visit func(*change.Row) error) error {
	if !u.direct {
		return ErrNoAddress
	}
	var all []Address
	for _, m := range u.maps() {
		if m.Source == table {
			address := addressing(m, r.copies[m].Shape())
			for _, cells := range batch.cells() {
				all = append(all, address(cells))
			}
		}
	}
	return r.Source.Find(ctx, table, scn, all, visit)
}

// reading visits some rows of a table as of an SCN.
type reading func(table *change.Table, scn uint64, visit func(*change.Row) error) error

// readSource fills in the source's side as of a position.
func (r *run) readSource(ctx context.Context, u *unit, at *change.Position, batch pairs, keep bool, read reading) error {
	fill := func(batch pairs, scn uint64) error {
		for _, table := range u.tables() {
			var place func() Address
			visit := r.mapped(u, scn, func(of side, row *change.Row, cells []Cell) error {
				p := batch.of(u, cells)
				if p == nil {
					return nil
				}
				if p.places[table] = append(p.places[table], place()); of == claimed {
					p.claimed = true
				} else if v := r.tally(p.source, cells[u.shape.Identity:]); keep {
					v.kept = append(v.kept, row.Clone())
				}
				return nil
			})
			err := read(table, scn, func(source *change.Row) error {
				place = func() Address { return addressOf(source) }
				return visit(source)
			})
			if err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	if err := fill(batch, at.SCN); err != nil || len(at.Delivered) == 0 {
		return err
	}
	// The target lies between two states of the source. It can be judged where those are the same.
	earlier := newPairs(batch.identities())
	err := fill(earlier, at.SCN-1)
	for identity, p := range batch {
		p.torn = !p.source.equal(earlier[identity].source) || p.claimed != earlier[identity].claimed
	}
	return err
}

// addressOf takes a row that is not mapped.
func addressOf(row *change.Row) Address {
	if row.RowID.Known() {
		return Address{RowID: row.RowID}
	}
	var a Address
	for _, i := range row.Table.Key {
		text, column := row.After[i].Data(), &row.Table.Columns[i]
		if !column.Type.IsBinary() {
			text, _ = decode.Append(nil, column, text) // without a text, Find says that it has no address
		}
		a.Key = append(a.Key, string(text))
	}
	return a
}
