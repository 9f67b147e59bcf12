package sqldb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

func destination(m *change.Map) string { return "table " + m.Target }

// Destinations implements change.Layout.
func (t *Target) Destinations(maps []*change.Map) ([]string, error) {
	d, own := t.dialect, t.highwater.name
	const exclude = "leave a table out with Exclude, or load it into another database"
	ours := map[string]string{d.fold(own): own, d.fold(own + recordsSuffix): own + recordsSuffix}
	taken := map[string]*change.Map{}
	names := make([]string, len(maps))
	for i, m := range maps {
		source, folded := m.Source.FullName(), d.fold(m.Target)
		if err := d.checkName(m.Target, true); err != nil {
			return nil, change.Errorf(change.Misconfigured, "%s cannot go to table %s: %w", source, m.Target, err).
				WithCure("leave the table out with Exclude")
		}
		if name, clash := ours[folded]; clash {
			return nil, change.Errorf(change.Misconfigured, "%s would go to table %s, but %s holds the loader's position", source, m.Target, name).
				WithCure("choose another name with sql~highwater~TABLE")
		}
		if other := taken[folded]; other != nil {
			return nil, change.Errorf(change.Misconfigured, "%s and %s would share a table: the target takes %s and %s for one name",
				other.Source.FullName(), source, other.Target, m.Target).WithCure(exclude)
		}
		columns := map[string]string{}
		for _, c := range withRowIDColumn(m).Columns {
			if other, clash := columns[d.fold(c.Name)]; clash {
				return nil, change.Errorf(change.Misconfigured, "the target takes the columns %s and %s of %s for one", other, c.Name, source).
					WithCure("rename one of them, or leave the table out with Exclude")
			}
			columns[d.fold(c.Name)] = c.Name
		}
		taken[folded], names[i] = m, destination(m)
	}
	return names, nil
}

// Holds implements change.Keeper.
func (t *Target) Holds(ctx context.Context, maps []*change.Map) (name string, err error) {
	defer func() { err = explain(t.dialect, "look for rows in", err) }()
	s := t.session
	if s == nil {
		if s, err = connect(ctx, t.dialect, accessRead); errors.Is(err, errNoDatabase) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		defer s.close()
	}
	for _, m := range maps {
		found, err := t.dialect.describe(ctx, s.conn, m.Target)
		var holds bool
		if err == nil && found != nil {
			query := "SELECT CASE WHEN EXISTS (SELECT 1 FROM " + t.dialect.table(m.Target) + ") THEN 1 ELSE 0 END"
			err = s.conn.QueryRowContext(ctx, query).Scan(&holds)
		}
		if err != nil {
			return "", err
		}
		if holds {
			return destination(m), nil
		}
	}
	return "", nil
}

// Prepare implements change.Writer. It runs between checkpoints, in a transaction
// of its own, and reports the faults of all tables at once.
func (t *Target) Prepare(ctx context.Context, maps []*change.Map) (err error) {
	defer func() { err = explain(t.dialect, "prepare the tables of", err) }()
	if err := t.connected(); err != nil {
		return err
	}
	if t.session.tx != nil {
		return errors.New("a checkpoint is under way")
	}
	defer t.session.rollback()
	if err := t.begin(ctx); err != nil {
		return err
	}
	var tables []*table
	var faults []error
	for _, m := range maps {
		compiled, err := t.prepareTable(ctx, withRowIDColumn(m))
		if err == nil {
			compiled.source = m
		}
		if _, explained := errors.AsType[*change.Error](err); err != nil && !explained {
			return fmt.Errorf("%s: %w", destination(m), err)
		}
		tables, faults = append(tables, compiled), append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	if err := t.session.commit(); err != nil {
		return err
	}
	for _, compiled := range tables {
		t.applier.tables[compiled.source], t.prepared[t.dialect.fold(compiled.m.Target)] = compiled, compiled.m
		if !compiled.m.Waits {
			t.memo.Tables = append(t.memo.Tables, t.dialect.fold(compiled.m.Target))
		}
	}
	slices.Sort(t.memo.Tables)
	t.memo.Tables = slices.Compact(t.memo.Tables)
	return nil
}

func (t *Target) prepareTable(ctx context.Context, m *change.Map) (*table, error) {
	earlier := t.prepared[t.dialect.fold(m.Target)]
	switch {
	case m.Waits:
		return &table{m: m}, nil
	case m.Anew && t.knows(m):
		return &table{m: m, reshape: t.renew}, nil
	case m.Anew:
		earlier = nil
	case earlier != nil && slices.Contains(earlier.Key, change.Renamed(earlier.Columns, m.Columns)):
		return &table{m: m, reshape: t.renameKey(earlier)}, nil
	}
	return t.fit(ctx, earlier, m)
}

// knows reports whether the loader has had the map's table.
func (t *Target) knows(m *change.Map) bool {
	return slices.Contains(t.memo.Tables, t.dialect.fold(m.Target))
}

// fit creates the table or follows its columns from the earlier map, which may be nil. It drops nothing.
func (t *Target) fit(ctx context.Context, earlier, m *change.Map) (*table, error) {
	found, err := t.dialect.describe(ctx, t.session.conn, m.Target)
	if err == nil && (found == nil || earlier != nil) {
		switch {
		case found != nil:
			err = t.followColumns(ctx, earlier, m, found)
		case t.knows(m):
			err = t.gone(m)
		default:
			err = t.createTable(ctx, m)
		}
		if err == nil {
			found, err = t.dialect.describe(ctx, t.session.conn, m.Target)
		}
	}
	if err != nil {
		return nil, err
	}
	compiled, faults := compile(t.dialect, m, found)
	if len(faults) > 0 {
		return nil, change.Stopf("%s of %s cannot hold %s:\n  %s", destination(m), t.dialect, m.Source.FullName(), strings.Join(faults, "\n  ")).
			WithCure("%s", t.shapeCure(m, found))
	}
	if key := found.stricterKey(t.dialect, m); key != nil {
		compiled.duplicateCure = fmt.Sprintf("the table is unique on (%s), which is not the source's key. "+
			"If the source has no such duplicate, put the row right in the target, and run again; otherwise %s", commas(key), t.shapeCure(m, found))
	}
	return compiled, nil
}

func (t *Target) gone(m *change.Map) error {
	cure := `restore the database from a backup; or go on with an empty table after "redoload position FILE --accept"`
	if t.live {
		cure += "; or " + resync(m)
	}
	return change.Stopf("%s is gone from %s, and with it the rows that the position covers", destination(m), t.dialect).WithCure("%s", cure)
}

func (t *Target) createTable(ctx context.Context, m *change.Map) error {
	statement := createStatement(t.dialect, m)
	if !t.create {
		return change.Stopf("%s has no %s, and the control file says sql~create~no", t.dialect, destination(m)).
			WithCure("create it:\n%s;", statement)
	}
	_, err := t.session.conn.ExecContext(ctx, statement)
	// Without an index, each update and delete would read the whole table to find its row. The
	// random part keeps clear of the index of a table that was renamed out of the way.
	if index := t.dialect.searchIndex("redoload_"+rand.Text()[:12], m); err == nil && len(m.Key) == 0 && index != "" {
		_, err = t.session.conn.ExecContext(ctx, index)
	}
	return err
}

// forgetMissing lets the tables that are gone be created again.
func (t *Target) forgetMissing(ctx context.Context) error {
	var present []string
	for _, name := range t.memo.Tables {
		found, err := t.dialect.describe(ctx, t.session.conn, name)
		if err != nil {
			return err
		}
		if found != nil {
			present = append(present, name)
		}
	}
	t.memo.Tables = present
	return nil
}

// createStatement has no constraint but the primary key: the source has checked
// the others, and the rows may break them on the way to a transaction's end.
func createStatement(d dialect, m *change.Map) string {
	var names, lines []string
	for i := range m.Columns {
		names = append(names, d.quote(m.Columns[i].Name))
		line := names[i] + " " + d.columnType(m, i)
		if slices.Contains(m.Key, i) {
			line += " NOT NULL"
		}
		lines = append(lines, line)
	}
	if len(m.Key) > 0 {
		lines = append(lines, "PRIMARY KEY ("+commas(pick(names, m.Key))+")")
	}
	return d.createTable(m.Target, lines)
}
