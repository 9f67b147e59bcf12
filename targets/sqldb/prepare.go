package sqldb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Prepare implements change.Writer. It runs between checkpoints, in a transaction
// of its own, and reports the faults of all tables at once.
func (t *Target) Prepare(ctx context.Context, maps []*change.Map) (err error) {
	defer func() {
		if err = explain(t.dialect, "prepare the tables of", err); change.KindOf(err) == change.Passing {
			_ = t.Close() // the connection may be lost; the next try makes another
		}
	}()
	defer t.watch()(&err)
	if t.session == nil && t.highwater.epoch > 0 {
		if _, err := t.Abort(ctx); err != nil {
			return err
		}
	}
	if err := t.connected(); err != nil {
		return err
	}
	if t.session.tx != nil {
		return errors.New("a checkpoint is under way")
	}
	defer func() { t.session.rollback() }() // begin may replace the session
	if err := t.begin(ctx); err != nil {
		return err
	}
	var faults []error
	for _, m := range maps {
		err := t.prepareTable(ctx, m)
		if _, explained := errors.AsType[*change.Error](err); err != nil && (!explained || change.KindOf(err) != change.Stop) {
			return fmt.Errorf("%s: %w", destination(m), err)
		}
		faults = append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	if err := t.session.commit(); err != nil {
		return err
	}
	for _, m := range maps {
		name, spelled := t.dialect.fold(m.Target), t.spelled(m)
		retyped := t.retyped(spelled)
		if delete(t.memo.Retyped, name); m.Waits && len(retyped) > 0 {
			if t.memo.Retyped == nil {
				t.memo.Retyped = map[string][]string{}
			}
			t.memo.Retyped[name] = retyped
		}
		t.prepared[name] = spelled
		if !m.Waits && !t.knows(m) {
			t.memo.Tables = append(t.memo.Tables, m.Target)
		}
	}
	return nil
}

// prepareTable makes a table fit its map, or leaves that to the map's first row.
func (t *Target) prepareTable(ctx context.Context, source *change.Map) error {
	m, name := t.spelled(source), t.dialect.fold(source.Target)
	earlier := t.prepared[name]
	delete(t.pending, name)
	t.applier.tables[source] = &table{source: source, m: source}
	var later func(ctx context.Context, first *change.Row) error
	switch {
	case m.Waits:
		return nil
	case m.Outgoing:
		later = func(ctx context.Context, _ *change.Row) error { return t.fit(ctx, nil, m) }
	case m.Anew && t.knows(m):
		retyped := t.retyped(m)
		later = func(ctx context.Context, first *change.Row) error {
			if first.Op == change.Truncate || first.Creates {
				return t.renew(ctx, m, retyped)
			}
			return t.fit(ctx, nil, m)
		}
	case m.Anew || t.onDDL != grammar.DDLFollow:
		earlier = nil
	case earlier != nil && slices.Contains(earlier.Key, change.Renamed(earlier.Columns, m.Columns)): // with the position, if it can be
		later = func(ctx context.Context, _ *change.Row) error { return t.fit(ctx, earlier, m) }
	}
	if later != nil {
		t.pending[name] = &reshape{m: source, run: later}
		return nil
	}
	if err := t.fit(ctx, earlier, m); err != nil {
		return err
	}
	if m.Anew {
		t.pending[name] = &reshape{m: source, run: func(ctx context.Context, first *change.Row) error {
			if !first.Creates {
				return nil
			}
			return t.spare(ctx, m)
		}}
	}
	return t.adopt(ctx, source)
}

// knows reports whether the loader has had the map's table.
func (t *Target) knows(m *change.Map) bool {
	folded := t.dialect.fold(m.Target)
	return slices.ContainsFunc(t.memo.Tables, func(name string) bool { return t.dialect.fold(name) == folded })
}

// fit creates the table or follows its columns from the earlier map, which may be nil. Both maps are spelled.
func (t *Target) fit(ctx context.Context, earlier, m *change.Map) error {
	found, err := t.dialect.describe(ctx, t.session.conn, m.Target)
	switch {
	case err != nil || found != nil && earlier == nil:
		return err
	case found != nil:
		return t.followColumns(ctx, earlier, m, found)
	case t.knows(m):
		return t.gone(m)
	}
	return t.createTable(ctx, m)
}

// adopt gives the applier a map's table as it is now.
func (t *Target) adopt(ctx context.Context, source *change.Map) error {
	found, err := t.dialect.describe(ctx, t.session.conn, source.Target)
	if err != nil {
		return err
	}
	if found == nil {
		return change.Stopf("%s cannot be seen in %s", destination(source), t.dialect).WithCure("give the login rights on it")
	}
	source = t.adoptNarrowed(source, found)
	compiled, err := t.compileFor(source, found)
	if err == nil {
		t.applier.tables[source] = compiled
	}
	return err
}

// compileFor fits a map to the table that was found, or says why it does not fit.
func (t *Target) compileFor(source *change.Map, found *layout) (*table, error) {
	m := t.spelled(source)
	compiled, faults := compile(t.dialect, m, found)
	if len(faults) > 0 {
		return nil, change.Stopf("%s of %s cannot hold %s:\n  %s", destination(m), t.dialect, m.Source.FullName(), strings.Join(faults, "\n  ")).
			WithCure("%s", t.shapeCure(m, found))
	}
	if key := found.stricterKey(t.dialect, m); key != nil {
		compiled.duplicateCure = fmt.Sprintf("the table is unique on (%s), which is not the source's key. "+
			"If the source has no such duplicate, put the row right in the target, and run again; otherwise %s", commas(key), t.shapeCure(m, found))
	}
	// Statements have the target's names from compile. Errors about rows have the source's.
	compiled.source, compiled.m = source, withRowIDColumn(source)
	return compiled, nil
}

func (t *Target) gone(m *change.Map) error {
	cure := `restore the database from a backup; or go on with an empty table after "redoload position FILE --accept"`
	if t.live {
		cure += "; or " + resync(m)
	}
	return change.Stopf("%s is gone from %s, and with it the rows that the position covers", destination(m), t.dialect).WithCure("%s", cure)
}

// alter runs DDL in a transaction that holds the loader's lock, and no rows. Where
// DDL commits, the lock is taken again after each statement, so a fenced loader runs no other.
func (t *Target) alter(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := t.session.conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", strings.Join(strings.Fields(statement), " "), err)
		}
		if !t.dialect.traits().ddlCommits {
			continue
		}
		if err := t.session.commit(); err != nil {
			return err
		}
		if err := t.begin(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *Target) createTable(ctx context.Context, m *change.Map) error {
	if !t.settings.Create {
		return t.notCreated(m)
	}
	return t.alter(ctx, createStatements(t.dialect, m)...)
}

func (t *Target) notCreated(m *change.Map) error {
	return change.Stopf("%s has no %s, and the control file says sql~create~no", t.dialect, destination(m)).
		WithCure("create it:\n%s;", createStatement(t.dialect, m))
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

func createStatements(d dialect, m *change.Map) []string {
	return append([]string{createStatement(d, m)}, indexStatements(d, m)...)
}

// indexStatements gives an index to a table without a key, or each update and delete would read all
// of it. The random part keeps clear of the index of a table that was renamed out of the way.
func indexStatements(d dialect, m *change.Map) (statements []string) {
	if index := d.searchIndex("redoload__"+rand.Text()[:12], m); len(m.Key) == 0 && index != "" {
		statements = append(statements, index)
	}
	return statements
}

// createStatement has no constraint but the key: the source has checked the
// others, and the rows may break them on the way to a transaction's end.
func createStatement(d dialect, m *change.Map) string {
	var names, lines []string
	key := "PRIMARY KEY"
	for i := range m.Columns {
		names = append(names, d.quote(m.Columns[i].Name))
		line := names[i] + " " + d.columnType(m, i)
		if inKey := slices.Contains(m.Key, i); inKey && neverNull(m, i) {
			line += " NOT NULL"
		} else if inKey {
			key = "CONSTRAINT " + d.quote("redoload__"+rand.Text()[:12]) + " UNIQUE"
		}
		lines = append(lines, line)
	}
	if len(m.Key) > 0 {
		lines = append(lines, key+" ("+commas(pick(names, m.Key))+")")
	}
	return d.createTable(m.Target, lines)
}
