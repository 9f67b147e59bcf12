package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func destination(m *change.Map) string { return "table " + tableOf(m).String() }

// spelled returns the map with the columns that its table has, under their names there.
func (t *Target) spelled(m *change.Map) *change.Map {
	spelled := *withRowIDColumn(m)
	spelled.Columns = slices.Clone(spelled.Columns)
	if spelled.Schema == t.settings.Schema {
		spelled.Schema = ""
	}
	for i := range spelled.Columns {
		c := &spelled.Columns[i]
		if t.settings.Case != grammar.CaseKeep {
			c.Name, c.NotNull = t.settings.Case.Spell(c.Name), neverNull(&spelled, i)
		}
		// A fixed length would pad the shorter values of the table's other maps.
		if c.Type == change.Char && isCommon(m) {
			c.Type = change.Varchar
		}
	}
	return &spelled
}

// qualified is a table's name for people, and for what is stored.
func (t *Target) qualified(table tableName) string { return table.within(t.settings.Schema).String() }

// Destinations implements change.Layout.
func (t *Target) Destinations(maps []*change.Map) ([]string, error) {
	taken := map[tableName]*change.Map{}
	names := make([]string, len(maps))
	for i, m := range maps {
		if err := t.checkNames(m); err != nil {
			return nil, err
		}
		key := tableOf(m).within(t.settings.Schema).folded(t.dialect)
		if other := taken[key]; other != nil && t.nameOf(other) != t.nameOf(m) {
			return nil, change.Errorf(change.Misconfigured, "%s and %s would share a table: the target takes %s and %s for one name",
				other.Label(), m.Label(), tableOf(other), tableOf(m)).
				WithCure("give one of them another TARGET in a MapTable line, or leave it out with Exclude; to merge them, spell both alike")
		}
		// A table's name may be the same in each case, where its columns' are not.
		spelling := map[grammar.Case]string{grammar.CaseLower: " (lower case)", grammar.CaseUpper: " (upper case)"}[t.settings.Case]
		taken[key], names[i] = m, "table "+t.qualified(tableOf(m))+spelling
	}
	return names, t.checkSharing(maps)
}

func (t *Target) checkNames(m *change.Map) error {
	d := t.dialect
	err := d.checkName(m.Target, true)
	if err == nil && m.Schema != "" {
		err = d.checkSchema(m.Schema)
	}
	if err != nil {
		return change.Errorf(change.Misconfigured, "%s cannot go to %s: %w", m.Label(), destination(m), err).
			WithCure("give it another TARGET in a MapTable line, or leave the table out with Exclude")
	}
	for _, own := range []string{t.highwater.name, t.highwater.records} {
		if d.fold(own) == d.fold(m.Target) {
			return change.Errorf(change.Misconfigured, "%s would go to %s, but %s holds the loader's position", m.Label(), destination(m), own).
				WithCure("choose another name with sql~highwater~TABLE")
		}
	}
	return t.checkColumns(m)
}

func (t *Target) checkColumns(m *change.Map) error {
	const cure = "rename the column with MapColumn, or leave the table out with Exclude"
	d, taken := t.dialect, map[string]string{}
	for _, c := range withRowIDColumn(m).Columns {
		name := t.settings.Case.Spell(c.Name)
		if err := d.checkName(name, false); err != nil {
			return change.Errorf(change.Misconfigured, "the target cannot have the column %s of %s: %w", c.Name, m.Label(), err).WithCure(cure)
		}
		if other, clash := taken[d.fold(name)]; clash {
			return change.Errorf(change.Misconfigured, "the target takes the columns %s and %s of %s for one", other, c.Name, m.Label()).
				WithCure("rename one of them with MapColumn, or leave the table out with Exclude")
		}
		taken[d.fold(name)] = c.Name
	}
	return nil
}

// KeepsTables implements change.TableKeeper.
func (*Target) KeepsTables() {}

// Holds implements change.Keeper. It keeps to each map's scope.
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
		holds, err := t.holdsRows(ctx, s, t.spelled(m))
		if err != nil {
			return "", err
		}
		if holds {
			return destination(m), nil
		}
	}
	return "", nil
}

// holdsRows is hasOwnRow for a table that may not exist.
func (t *Target) holdsRows(ctx context.Context, s *session, m *change.Map) (bool, error) {
	found, err := t.dialect.describe(ctx, s.conn, tableOf(m))
	if found == nil || err != nil {
		return false, err
	}
	return t.hasOwnRow(ctx, s, m, found)
}

// hasOwnRow reports whether a row within a spelled map's scope meets all conditions.
func (t *Target) hasOwnRow(ctx context.Context, s *session, m *change.Map, found *layout, conditions ...string) (bool, error) {
	own := scopeOf(t.dialect, m, found)
	if own.condition != "" {
		conditions = append(conditions, own.condition)
	}
	return t.hasRow(ctx, s, found.name, allOf(conditions), own.args...)
}

// hasRow reports whether a row of the table meets a condition.
func (t *Target) hasRow(ctx context.Context, s *session, table tableName, condition string, args ...any) (bool, error) {
	var one int
	err := s.conn.QueryRowContext(ctx, t.dialect.firstRow(table, condition), args...).Scan(&one)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}
