package compare

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// unit is what is compared as one: a map, with those that have the same columns and scope in its table.
type unit struct {
	*Result
	shape Shape
	// own are those maps. others only claim rows, as nothing in the table tells whose a row is.
	own, others []*change.Map
	// extras says that a row which no map has is a difference.
	extras bool
	// direct says that an identity tells where to look in each source table. size is that of a batch under a hold.
	direct bool
	size   int

	// scanned says that suspects has all there are.
	scanned  bool
	suspects spool
}

func (u *unit) maps() []*change.Map { return slices.Concat(u.own, u.others) }

func (u *unit) note(format string, args ...any) {
	u.Notes = append(u.Notes, fmt.Sprintf(format, args...))
}

// mixes goes by the destination, as one map may name the schema that another leaves to the target.
func (r *run) mixes(a, b *change.Map) bool {
	destination := func(m *change.Map) string { return r.mapper.Destinations[slices.Index(r.mapper.Maps, m)] }
	return a != b && a.Shared && a.Target == b.Target && destination(a) == destination(b) && !a.Apart(b)
}

// units returns one for each wanted map that no earlier unit has.
func (r *run) units(ctx context.Context, wanted func(*change.Map) bool) (units []*unit, err error) {
	for i, m := range r.mapper.Maps {
		if !wanted(m) || slices.ContainsFunc(units, func(u *unit) bool { return slices.Contains(u.own, m) }) {
			continue
		}
		u := &unit{own: []*change.Map{m}, Result: &Result{Table: m.Label(), Target: r.mapper.Destinations[i], Since: *r.position}}
		u.Maps, units = u.own, append(units, u)
		if u.Skipped = r.unrepeatable(m); u.Skipped == "" {
			err = r.shapeUnit(ctx, u, units)
		}
		if err != nil && !r.fail(ctx, u, err) {
			return nil, err
		}
	}
	return units, nil
}

// unrepeatable says why the source as it is does not tell what a map's rows are, or returns "".
func (r *run) unrepeatable(m *change.Map) string {
	switch {
	case m.Action == change.Audit:
		return "an Audit map holds a history, which the source does not have"
	case r.mapper.PicksChanges(m):
		return "its filter uses OLD, so its rows depend on past changes"
	}
	return ""
}

// unready fails for a map whose rows are not meant to be right at the position.
func (r *run) unready(m *change.Map) error {
	if load, loading := r.loads[m.Source.FullName()]; loading && load.Fills(m.Name) {
		return change.Stopf("the load of %s is unfinished", m.Label()).WithCure(`let "redoload run FILE" finish it`)
	}
	if slices.Contains(r.edited, m) {
		return change.Stopf("%s is new or has changed since the position was saved", m.Label()).
			WithCure(`run "redoload run FILE" first, which says what to do about that`)
	}
	return nil
}

// shapeUnit finds a unit's partners, and what can be compared. units ends with it.
func (r *run) shapeUnit(ctx context.Context, u *unit, units []*unit) error {
	m := u.own[0]
	if err := r.unready(m); err != nil {
		return err
	}
	own, err := r.copyOf(ctx, m)
	if err != nil {
		return err
	}
	u.shape = own.Shape()
	keeps := r.keepsRows(m)
	if path := r.dropped[u.Target]; path != "" {
		keeps = "they may be rows of " + path + ", which the control file no longer has"
	}
	for _, other := range r.mapper.Maps {
		if !r.mixes(m, other) {
			continue
		}
		if r.unrepeatable(other) != "" || r.unready(other) != nil {
			keeps = "they may be rows of " + other.Label()
			continue
		}
		theirs, err := r.copyOf(ctx, other)
		if err != nil {
			return err
		}
		if r.keepsRows(other) != "" {
			keeps = "they may be rows of " + other.Label()
		}
		switch shape := theirs.Shape(); {
		case slices.Equal(shape.Names, u.shape.Names) && len(other.Scope) == len(m.Scope):
			u.own, u.Table = append(u.own, other), u.Table+", "+other.Label()
		case u.shape.Keyed && slices.Equal(shape.Names[:shape.Identity], u.shape.Names[:u.shape.Identity]):
			u.others = append(u.others, other)
		default:
			u.Skipped = fmt.Sprintf("no key tells its rows from those of %s, which has other columns", other.Label())
			return nil
		}
	}
	u.Maps = u.own
	if u.extras = keeps == ""; !u.extras {
		u.Partial = true
		u.note("extra rows are not looked for: %s. So this settles no gap", keeps)
	}
	// The first unit of a table reports the rows that nobody claims.
	if u.extras = u.extras && !slices.ContainsFunc(units, func(first *unit) bool {
		return first != u && first.extras && r.mixes(first.own[0], m) && len(first.own[0].Scope) <= len(m.Scope)
	}); !u.extras {
		u.others = nil
	}
	u.noteColumns()
	u.direct, u.size = true, batchRows
	for _, each := range u.maps() {
		c, _ := r.copyOf(ctx, each) // it is known
		if u.direct = u.direct && addressing(each, c.Shape()) != nil; slices.ContainsFunc(each.Source.Columns, isLong) {
			u.size = longBatchRows
		}
	}
	return nil
}

func isLong(c change.Column) bool { return c.IsLong() }

// keepsRows says why a map's target may rightly have rows that its source lacks, or returns "".
func (r *run) keepsRows(m *change.Map) string {
	switch {
	case m.Action == change.Rollup:
		return "a Rollup keeps deleted rows"
	case r.Plan.Mapping.OnTruncate == grammar.TruncateIgnore:
		return "On_Truncate~ignore keeps rows"
	}
	return ""
}

func (u *unit) noteColumns() {
	var names []string
	for i, c := range u.own[0].Columns {
		if c.OfChange && !slices.Contains(u.shape.Columns, i) {
			names = append(names, c.Name)
		}
	}
	if len(names) > 0 {
		u.note("not compared, as they tell of the change and not of the row: %s", strings.Join(names, ", "))
	}
	if len(u.shape.Lacking) > 0 {
		u.note("not compared, as the target has no such column: %s", strings.Join(u.shape.Lacking, ", "))
	}
}

// addressing returns the way from an identity to its source row, or nil if there is none, as under a masked key.
func addressing(m *change.Map, shape Shape) func([]Cell) Address {
	identity := shape.Columns[:shape.Identity]
	if at := slices.Index(identity, RowID); at >= 0 {
		return func(cells []Cell) Address {
			id, _ := change.ParseRowID(cells[at].Text) // no row has any other text
			return Address{RowID: id}
		}
	}
	var places []int
	for _, source := range m.Source.Key {
		at := slices.IndexFunc(identity, func(column int) bool { return m.Origin(column) == source })
		if places = append(places, at); at < 0 {
			return nil
		}
	}
	if places == nil {
		return nil
	}
	return func(cells []Cell) (a Address) {
		for _, at := range places {
			a.Key = append(a.Key, cells[at].Text)
		}
		return a
	}
}
