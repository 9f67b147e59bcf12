package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func destination(m *change.Map) string { return "table " + m.Target }

// spelled returns the map with the columns that its table has, under their names there.
func (t *Target) spelled(m *change.Map) *change.Map {
	if m = withRowIDColumn(m); t.settings.Case == grammar.CaseKeep {
		return m
	}
	spelled := *m
	spelled.Columns = slices.Clone(m.Columns)
	for i := range spelled.Columns {
		spelled.Columns[i].Name, spelled.Columns[i].NotNull = t.settings.Case.Spell(m.Columns[i].Name), neverNull(m, i)
	}
	return &spelled
}

// qualified is a table's name for people, and for what is stored.
func (t *Target) qualified(table string) string {
	if t.settings.Schema == "" {
		return table
	}
	return t.settings.Schema + "." + table
}

// Destinations implements change.Layout.
func (t *Target) Destinations(maps []*change.Map) ([]string, error) {
	d, own := t.dialect, t.highwater.name
	const exclude = "leave a table out with Exclude, or load it into another database"
	ours := map[string]string{d.fold(own): own, d.fold(t.highwater.records): t.highwater.records}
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
		if err := t.checkColumns(m); err != nil {
			return nil, err
		}
		// A table's name may be the same in each case, where its columns' are not.
		spelling := map[grammar.Case]string{grammar.CaseLower: " (lower case)", grammar.CaseUpper: " (upper case)"}[t.settings.Case]
		taken[folded], names[i] = m, "table "+t.qualified(m.Target)+spelling
	}
	return names, nil
}

func (t *Target) checkColumns(m *change.Map) error {
	const cure = "rename the column, or leave the table out with Exclude"
	d, taken := t.dialect, map[string]string{}
	for _, c := range withRowIDColumn(m).Columns {
		name := t.settings.Case.Spell(c.Name)
		if err := d.checkName(name, false); err != nil {
			return change.Errorf(change.Misconfigured, "the target cannot have the column %s of %s: %w", c.Name, m.Source.FullName(), err).WithCure(cure)
		}
		if other, clash := taken[d.fold(name)]; clash {
			return change.Errorf(change.Misconfigured, "the target takes the columns %s and %s of %s for one", other, c.Name, m.Source.FullName()).
				WithCure("rename one of them, or leave the table out with Exclude")
		}
		taken[d.fold(name)] = c.Name
	}
	return nil
}

// KeepsTables implements change.TableKeeper.
func (*Target) KeepsTables() {}

// Holds implements change.Keeper.
func (t *Target) Holds(ctx context.Context, maps []*change.Map) (name string, err error) {
	defer func() { err = explain(t.dialect, "look for rows in", err) }()
	defer t.watch()(&err)
	if t.session != nil {
		if _, err := t.revive(ctx); err != nil {
			return "", err
		}
	}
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
			holds, err = t.hasRow(ctx, s, m.Target, "1 = 1")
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

// hasRow reports whether a row of the table meets a condition.
func (t *Target) hasRow(ctx context.Context, s *session, table, condition string) (bool, error) {
	var one int
	err := s.conn.QueryRowContext(ctx, t.dialect.firstRow(table, condition)).Scan(&one)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}
