package sqldb

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// reshape is a change after which a table no longer fits its earlier map. So it waits for the
// new map's first row, and commits with it where the database allows. It can be repeated.
type reshape struct {
	// run is given that row.
	run func(ctx context.Context, first *change.Row) error
	// alters says that the map need not fit its table until then.
	alters bool
	// done says that it has run since the last commit.
	done bool
}

// reshapeFor runs what a checkpoint's rows wait for. It comes before all of them, as DDL may commit.
func (t *Target) reshapeFor(ctx context.Context, rows change.Rows) error {
	if len(t.pending) == 0 {
		return nil
	}
	for _, r := range t.pending {
		r.done = false
	}
	return rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			row := &batch[i]
			if r := t.pending[row.Map]; r != nil && !r.done {
				if err := r.run(ctx, row); err != nil {
					return err
				}
				r.done = true
				if err := t.adopt(ctx, row.Map); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// forgetReshaped follows a commit.
func (t *Target) forgetReshaped() {
	maps.DeleteFunc(t.pending, func(_ *change.Map, r *reshape) bool { return r.done })
}

// spare keeps a new source table from emptying one that only has the same name.
func (t *Target) spare(ctx context.Context, m *change.Map) error {
	if filled, err := t.holdsRows(ctx, t.session, m); err != nil || !filled {
		return err
	}
	return change.Stopf("%s has been created, but %s of %s holds rows that this loader did not write", m.Source.FullName(), destination(m), t.dialect).
		WithCure("rename or empty that table, and run again; or leave the source's out with Exclude")
}

// outlasts reports whether a map's table holds rows that no load brings back.
func outlasts(m *change.Map) bool { return isCommon(m) || m.Action != change.Replicate }

// renew makes a table fit as a map starts anew in it. If that empties it, the reason to keep its shape goes too.
// A column of too small a type may be the operator's choice, so only the retyped and computed ones get more room.
func (t *Target) renew(ctx context.Context, m *change.Map, retyped []string) error {
	d := t.dialect
	found, err := d.describe(ctx, t.session.conn, tableOf(m))
	if err != nil {
		return err
	}
	if found == nil {
		return t.createTable(ctx, m)
	}
	if t.onDDL != grammar.DDLFollow || outlasts(m) && len(m.Key) > 0 && !found.isUnique(d, keyNames(m)) {
		return nil
	}
	// The types of a common table may have been chosen for others.
	joins := isCommon(m) && t.settings.Create
	if joins && !t.knows(m) {
		if joins, err = t.hasRow(ctx, t.session, found.name, "1 = 1"); err != nil {
			return err
		}
	}
	f := &follower{Target: t, earlier: m, m: m, found: found}
	var outgrown []int
	for i := range m.Columns {
		if c := f.column(m.Columns[i].Name); c == nil {
			err = f.add(ctx, i)
		} else if !holdsAll(d, &m.Columns[i], c) && (slices.Contains(retyped, m.Columns[i].Name) || f.needsRoom(i, joins)) {
			outgrown = append(outgrown, i)
		}
		if err != nil {
			return err
		}
	}
	if found = f.found; !t.mayReplace(m, found) {
		for _, i := range outgrown {
			if err := f.retype(ctx, &m.Columns[i], i); err != nil {
				return err
			}
		}
		return f.reindex(ctx)
	}
	if _, faults := compile(d, m, found); len(faults)+len(outgrown) == 0 && found.stricterKey(d, m) == nil {
		return nil
	}
	slog.Info(fmt.Sprintf("%s no longer fits %s, and is created anew as it is emptied", destination(m), m.Source.FullName()))
	if err := t.alter(ctx, m, "DROP TABLE "+d.table(tableOf(m))); err != nil {
		return err
	}
	return t.createTable(ctx, m)
}

// needsRoom reports whether a column that is too small is so by no choice of the operator's.
func (f *follower) needsRoom(i int, joins bool) bool {
	source := &f.m.Columns[i]
	c := f.column(source.Name)
	convert, err := f.dialect.converter(source, *c)
	if at := slices.IndexFunc(f.m.Scope, func(c change.Constant) bool { return c.Column == i }); at >= 0 && err == nil {
		_, err = convert(f.m.Scope[at].Value.Data())
		return err != nil
	}
	// Room for every NUMBER may mean text.
	return (joins || f.m.Origin(i) < 0 && f.knows(f.m)) && (err != nil || !floats(source))
}

// retyped names the columns of a spelled map whose type has changed since its table last had to fit.
func (t *Target) retyped(m *change.Map) (names []string) {
	table, earlier := t.keyOf(m).stored(), t.earlier(m)
	for _, now := range m.Columns {
		var was *change.Column
		if earlier != nil {
			was = named(earlier, now.Name)
		}
		if was != nil && was.Declared != now.Declared || slices.Contains(t.memo.Retyped[table], now.Name) {
			names = append(names, now.Name)
		}
	}
	return names
}

// mayReplace keeps clear of what the operator has built on a table.
func (t *Target) mayReplace(m *change.Map, found *layout) bool {
	return !outlasts(m) && t.settings.Create && t.onDDL == grammar.DDLFollow && !found.customized && !found.references && !found.referenced
}

// shapeCure says how to get a table that fits. With a live source that includes a
// resync, since a plain run starts with the earlier map, which the new table may not fit.
func (t *Target) shapeCure(m *change.Map, found *layout) string {
	cure := "make the table match this one"
	switch {
	case !t.live || !t.knows(m) || t.onDDL != grammar.DDLFollow && !m.Anew:
	case t.mayReplace(m, found):
		cure = resync(m) + ", which replaces the table with this one"
	default:
		cure += ", and " + resync(m)
	}
	return cure + ":\n" + createStatement(t.dialect, t.whole(m)) + ";"
}

func resync(m *change.Map) string {
	return fmt.Sprintf(`run "redoload resync FILE %s"`, m.Source.FullName())
}
