package sqldb

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// isCommon reports whether a map's table may hold the rows of other maps, or of other loaders.
func isCommon(m *change.Map) bool { return m.Shared || len(m.Scope) > 0 }

// withVersion returns a table's maps with m in place of its earlier version.
func withVersion(known []*change.Map, m *change.Map) []*change.Map {
	if !m.Shared {
		return []*change.Map{m}
	}
	if i := slices.IndexFunc(known, m.Is); i >= 0 {
		known[i] = m
		return known
	}
	return append(known, m)
}

// admit makes the maps current. What the versions before them waited for is void.
func (t *Target) admit(fresh []*change.Map) {
	for _, m := range fresh {
		t.current[t.keyOf(m)] = withVersion(t.current[t.keyOf(m)], m)
	}
	maps.DeleteFunc(t.pending, func(m *change.Map, _ *reshape) bool {
		return slices.Contains(fresh, m) || !slices.Contains(t.current[t.keyOf(m)], m)
	})
}

// partners returns the other maps of a map's table.
func (t *Target) partners(m *change.Map) []*change.Map {
	if !m.Shared {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.current[t.keyOf(m)]), m.Is)
}

// mixes reports whether nothing tells a map's rows from those of another in the group. None may be spelled.
func mixes(m *change.Map, group []*change.Map) bool {
	return slices.ContainsFunc(group, func(other *change.Map) bool { return !m.Is(other) && !m.Apart(other) })
}

func (t *Target) isMixed(m *change.Map) bool {
	group := t.current[t.keyOf(m)]
	return m.Shared && mixes(group[slices.IndexFunc(group, m.Is)], group)
}

// scope finds a map's own rows. Its condition is "" where that is all of them.
type scope struct {
	condition string
	args      []any
}

// scopeOf takes a spelled map. A table that lacks a constant's column has no scopes.
func scopeOf(d dialect, m *change.Map, found *layout) scope {
	var own scope
	var columns []*column
	for _, constant := range m.Scope {
		source := &m.Columns[constant.Column]
		at := found.find(d, source.Name)
		if at < 0 {
			return scope{}
		}
		c := &column{layoutColumn: found.columns[at], quoted: d.quote(found.columns[at].name)}
		convert, err := d.converter(source, c.layoutColumn)
		if err != nil {
			return scope{}
		}
		arg, err := convert(constant.Value.Data())
		if err != nil { // then no row has it
			return scope{condition: "1 = 0"}
		}
		columns, own.args = append(columns, c), append(own.args, arg)
	}
	if len(columns) > 0 {
		own.condition = (&markers{syntax: d}).match(columns)
	}
	return own
}

// othersMayUse reports whether a column may be written by another map or loader, so that it must stay as it is named.
func (f *follower) othersMayUse(name string) bool {
	isIt := func(c change.Column) bool { return f.dialect.fold(c.Name) == f.dialect.fold(name) }
	return len(f.m.Scope) > 0 ||
		slices.ContainsFunc(f.partners(f.m), func(m *change.Map) bool { return slices.ContainsFunc(f.spelled(m).Columns, isIt) })
}

// share is provide for a column that is there, and may be another's too.
func (f *follower) share(ctx context.Context, i int, foreign string) error {
	name := f.m.Columns[i].Name
	filled, err := f.hasOwnRow(ctx, f.session, f.m, f.found, foreign)
	switch {
	case err != nil:
		return err
	case !filled || f.m.Action == change.Audit:
	case f.isMixed(f.m):
		slog.Warn(fmt.Sprintf("%s has a new column %s; the values that %s already has there are taken for those of its other maps", f.m.Label(), name, destination(f.m)))
	default:
		return change.Stopf("%s has a new column %s, but its rows in %s already have values there, and the column may be others' too",
			f.m.Label(), name, destination(f.m)).WithCure("save them if you need them, set the column to NULL in those rows, and run again")
	}
	return f.takeOver(ctx, i)
}

// renameOwn follows a rename in the map's own rows, by a copy. The old column stays for the others.
func (f *follower) renameOwn(ctx context.Context, i int) error {
	d, from, to := f.dialect, f.earlier.Columns[i].Name, f.m.Columns[i].Name
	audit := f.m.Action == change.Audit
	if slices.Contains(f.earlier.Key, i) || !audit && f.isMixed(f.m) {
		was := f.earlier.Source.Columns[max(change.Renamed(f.earlier.Source.Columns, f.m.Source.Columns), 0)].Name
		return change.Stopf("column %s of %s is now %s, which cannot be followed in its own rows of %s alone", from, f.m.Label(), to, destination(f.m)).
			WithCure("keep the name with the line MapColumn~%s~%s~%[2]s, and run again", f.m.Name, was)
	}
	if err := f.provide(ctx, i, "1 = 0"); err != nil {
		return err
	}
	slog.Warn(fmt.Sprintf("%s now writes %s in place of %s, which stays in %s for others' rows", f.m.Label(), to, from, destination(f.m)))
	if f.isMixed(f.m) { // a history keeps its earlier rows as they were written
		return nil
	}
	own := scopeOf(d, f.m, f.found)
	if own.condition == "" {
		return nil // adopt says why the table does not fit
	}
	_, err := f.session.conn.ExecContext(ctx,
		fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", d.table(f.found.name), d.quote(to), d.quote(from), own.condition), own.args...)
	return err
}
