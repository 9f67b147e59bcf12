package sqldb

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// reshaper changes a table so that it no longer fits its earlier map, and compiles m. So it runs in
// the transaction that moves the position past that map. It can be repeated, as that may not commit.
type reshaper func(ctx context.Context, m *change.Map, empties bool) (*table, error)

// reshaped returns the table for a row, after any change of shape that goes with the row.
func (a *applier) reshaped(ctx context.Context, t *table, row *change.Row) (*table, error) {
	if t.rows != nil && row.Op != change.Truncate && row.Op != change.DDL {
		return t, nil
	}
	next, err := t.reshape(ctx, t.m, row.Op == change.Truncate || row.Creates)
	if err != nil {
		return nil, err
	}
	next.source, next.reshape, a.tables[t.source] = t.source, t.reshape, next
	return next, nil
}

// renameKey follows the rename of a key column. A copy of the column, as others get, would not be the key.
func (t *Target) renameKey(earlier *change.Map) reshaper {
	return func(ctx context.Context, m *change.Map, _ bool) (*table, error) {
		d, i := t.dialect, change.Renamed(earlier.Columns, m.Columns)
		from, to := earlier.Columns[i].Name, m.Columns[i].Name
		found, err := d.describe(ctx, t.session.conn, m.Target)
		switch {
		case err != nil:
			return nil, err
		case found == nil || found.find(d, from) < 0:
		case found.find(d, to) >= 0: // left from an earlier column, or the same name to the target
			return t.fit(ctx, earlier, m)
		default:
			if _, err := t.session.conn.ExecContext(ctx, d.renameColumn(m.Target, from, to)); err != nil {
				return nil, err
			}
		}
		return t.fit(ctx, nil, m)
	}
}

// renew makes a table fit as it is emptied: with its rows goes the reason to keep its shape.
func (t *Target) renew(ctx context.Context, m *change.Map, empties bool) (*table, error) {
	if !empties {
		return t.fit(ctx, nil, m)
	}
	found, err := t.dialect.describe(ctx, t.session.conn, m.Target)
	if err == nil && found != nil {
		found, err = t.addMissing(ctx, m, found)
	}
	if err == nil && found != nil && t.mayReplace(found) {
		if _, faults := compile(t.dialect, m, found); len(faults) > 0 || found.stricterKey(t.dialect, m) != nil {
			slog.Info(fmt.Sprintf("%s no longer fits %s, and is created anew as it is emptied", destination(m), m.Source.FullName()))
			found = nil
			_, err = t.session.conn.ExecContext(ctx, "DROP TABLE "+t.dialect.table(m.Target))
		}
	}
	if err == nil && found == nil {
		err = t.createTable(ctx, m)
	}
	if err != nil {
		return nil, err
	}
	return t.fit(ctx, nil, m)
}

// addMissing adds the columns that DDL brought while the table waited for its load.
func (t *Target) addMissing(ctx context.Context, m *change.Map, found *layout) (*layout, error) {
	d := t.dialect
	for i := range m.Columns {
		if column := &m.Columns[i]; found.find(d, column.Name) < 0 {
			if _, err := t.session.conn.ExecContext(ctx, addColumn(d, m, i)); err != nil {
				return nil, err
			}
		}
	}
	return d.describe(ctx, t.session.conn, m.Target)
}

// mayReplace keeps clear of what the operator has built on a table.
func (t *Target) mayReplace(found *layout) bool { return t.create && !found.customized }

// stricterKey returns a unique set of source columns in which the map's key allows duplicates, or nil.
func (l *layout) stricterKey(d catalog, m *change.Map) []string {
	for _, names := range l.unique {
		var inSource, inKey int
		for i := range m.Columns {
			if slices.ContainsFunc(names, func(name string) bool { return d.fold(name) == d.fold(m.Columns[i].Name) }) {
				if inSource++; slices.Contains(m.Key, i) {
					inKey++
				}
			}
		}
		if inSource == len(names) && (len(m.Key) == 0 || inKey < len(m.Key)) {
			return names
		}
	}
	return nil
}

// shapeCure says how to get a table that fits. With a live source that includes a
// resync, since a plain run starts with the earlier map, which the new table may not fit.
func (t *Target) shapeCure(m *change.Map, found *layout) string {
	cure := "make the table match this one"
	switch {
	case !t.live || !t.knows(m):
	case t.mayReplace(found):
		cure = resync(m) + ", which replaces the table with this one"
	default:
		cure += ", and " + resync(m)
	}
	return cure + ":\n" + createStatement(t.dialect, m) + ";"
}

func resync(m *change.Map) string {
	return fmt.Sprintf(`run "redoload resync FILE %s"`, m.Source.FullName())
}
