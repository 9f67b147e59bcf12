package sqldb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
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
	t.admit(maps)
	// Another loader may create or alter a table that they share at the same moment. A second look finds its work.
	const tries = 4
	for failures := map[tableName]int{}; ; {
		err := t.prepareAll(ctx, maps)
		failed, ok := errors.AsType[*tableFailure](err)
		if !ok || !failed.contested || failures[failed.table] == tries {
			return err
		}
		failures[failed.table]++
	}
}

func (t *Target) prepareAll(ctx context.Context, maps []*change.Map) error {
	defer func() { t.session.rollback() }() // begin may replace the session
	if err := t.begin(ctx); err != nil {
		return err
	}
	if err := t.requireOneSpelling(ctx, t.session); err != nil {
		return err
	}
	var faults []error
	for _, group := range t.byTable(maps) {
		// All maps of a table have had their say in it before any is compiled against it.
		var err error
		for i := 0; i < len(group) && err == nil; i++ {
			err = t.prepareTable(ctx, group[i])
		}
		for _, m := range group {
			if err == nil && (m == group[0] || !m.Shared) {
				err = t.adopt(ctx, m)
			}
		}
		if _, explained := errors.AsType[*change.Error](err); err != nil && (!explained || change.KindOf(err) != change.Stop) {
			return fmt.Errorf("%s: %w", destination(group[0]), err)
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
		t.notePrepared(m)
	}
	return nil
}

func (t *Target) notePrepared(m *change.Map) {
	key, spelled := t.keyOf(m), t.spelled(m)
	retyped := t.retyped(spelled)
	if delete(t.memo.Retyped, key.stored()); m.Waits && len(retyped) > 0 {
		if t.memo.Retyped == nil {
			t.memo.Retyped = map[string][]string{}
		}
		t.memo.Retyped[key.stored()] = retyped
	}
	t.prepared[key] = withVersion(t.prepared[key], spelled)
	if !m.Waits && !t.knows(m) {
		t.memo.Tables = append(t.memo.Tables, t.nameOf(m).stored())
	}
}

// earlier returns the spelled map that a table was last made to fit in place of this one, or nil.
func (t *Target) earlier(m *change.Map) *change.Map {
	prepared := t.prepared[t.keyOf(m)]
	if i := slices.IndexFunc(prepared, m.Is); i >= 0 {
		return prepared[i]
	} else if len(prepared) == 1 && !m.Shared {
		return prepared[0]
	}
	return nil
}

// prepareTable makes a table fit its map, or leaves that to the map's first row.
func (t *Target) prepareTable(ctx context.Context, source *change.Map) (err error) {
	m, earlier := t.spelled(source), t.earlier(source)
	t.applier.tables[source] = &table{source: source, m: source, ground: &ground{}}
	// No row tells such a map that its source table is a new one.
	if m.Anew && !m.Waits && earlier == nil && !t.knows(m) && (m.Action != change.Replicate || t.isMixed(m)) {
		if err := t.spare(ctx, m); err != nil {
			return err
		}
	}
	var later func(ctx context.Context, first *change.Row) error
	switch {
	case m.Waits:
		return nil
	case m.Outgoing:
		later = func(ctx context.Context, _ *change.Row) error { return t.fit(ctx, nil, m) }
	case m.Anew && t.knows(m) && !outlasts(m):
		retyped := t.retyped(m)
		later = func(ctx context.Context, first *change.Row) error {
			if first.Op == change.Truncate || first.Creates {
				return t.renew(ctx, m, retyped)
			}
			return t.fit(ctx, nil, m)
		}
	case m.Anew && t.knows(m), earlier == nil && t.reloads(m), isCommon(m) && !t.knows(m) && t.settings.Create:
		// It only gains columns and room, so that need not wait for a truncate, which may never come.
		err = t.renew(ctx, m, t.retyped(m))
	case m.Anew || t.onDDL != grammar.DDLFollow:
		err = t.fit(ctx, nil, m)
	case earlier != nil && !isCommon(m) && slices.Contains(earlier.Key, change.Renamed(earlier.Columns, m.Columns)): // with the position, if it can be
		later = func(ctx context.Context, _ *change.Row) error { return t.fit(ctx, earlier, m) }
	default:
		err = t.fit(ctx, earlier, m)
	}
	switch {
	case err != nil:
	case later != nil:
		t.pending[source] = &reshape{run: later, alters: true}
	case m.Anew && !t.knows(m):
		t.pending[source] = &reshape{run: func(ctx context.Context, first *change.Row) error {
			if !first.Creates {
				return nil
			}
			return t.spare(ctx, m)
		}}
	}
	return err
}

// reloads reports whether a load is about to add to a table that stays, under a map that may be new or edited.
func (t *Target) reloads(m *change.Map) bool { return m.Unloaded && outlasts(m) && t.knows(m) }

// knows reports whether the loader has had the map's table.
func (t *Target) knows(m *change.Map) bool {
	key := t.keyOf(m)
	return slices.ContainsFunc(t.memo.Tables, func(name string) bool { return storedName(name).folded(t.dialect) == key })
}

// fit creates the table or follows its columns from the earlier map, which may be nil. Both maps are spelled.
func (t *Target) fit(ctx context.Context, earlier, m *change.Map) error {
	found, err := t.dialect.describe(ctx, t.session.conn, tableOf(m))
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

// adopt gives the applier a table as it is now, for each of its maps but those that have yet to shape it.
func (t *Target) adopt(ctx context.Context, source *change.Map) error {
	ready := slices.DeleteFunc(append(t.partners(source), source), func(m *change.Map) bool {
		r := t.pending[m]
		return m.Waits || r != nil && r.alters && !r.done
	})
	if len(ready) == 0 {
		return nil
	}
	found, err := t.dialect.describe(ctx, t.session.conn, t.nameOf(source))
	if err != nil {
		return err
	}
	if found == nil {
		return change.Stopf("%s cannot be seen in %s", destination(source), t.dialect).WithCure("give the login rights on it")
	}
	common := &ground{}
	for _, m := range ready {
		compiled, err := t.compileFor(t.adoptNarrowed(m, found), found)
		if err != nil {
			return err
		}
		compiled.ground, compiled.mixed, common.rollup = common, t.isMixed(m), common.rollup || compiled.keepsDead()
		common.filling = common.filling || m.Filling && compiled.keepsDead()
		t.applier.tables[compiled.source] = compiled
	}
	return nil
}

// compileFor fits a map to the table that was found, or says why it does not fit.
func (t *Target) compileFor(source *change.Map, found *layout) (*table, error) {
	m := t.spelled(source)
	compiled, faults := compile(t.dialect, m, found)
	if len(faults) > 0 {
		return nil, change.Stopf("%s of %s cannot hold %s:\n  %s", destination(m), t.dialect, m.Label(), strings.Join(faults, "\n  ")).
			WithCure("%s", t.shapeCure(m, found))
	}
	switch key := found.stricterKey(t.dialect, m); {
	case key != nil:
		compiled.duplicateCure = fmt.Sprintf("the table is unique on (%s), which is not the source's key. "+
			"If the source has no such duplicate, put the row right in the target, and run again; otherwise %s", commas(key), t.shapeCure(m, found))
	case m.Action == change.Audit:
		compiled.duplicateCure = "an Audit table takes each change once. If it has been loaded at this very SCN before, run again once the " +
			"database has a newer one. If the position was moved back to an SCN, delete the rows with " +
			"a later commit SCN, which are coming again, but keep the loaded ones, which are not, and run again; otherwise take out a MapKey line that does not tell changes apart"
	case t.isMixed(source):
		compiled.duplicateCure = "if the row is of another map of this table, put a constant in their keys that tells them apart; otherwise " + cureDrift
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

// forgetMissing lets the tables that are gone be created again. It warns, as the position may be moved for another reason.
func (t *Target) forgetMissing(ctx context.Context) error {
	var present []string
	for _, name := range t.memo.Tables {
		found, err := t.dialect.describe(ctx, t.session.conn, storedName(name))
		if err != nil {
			return err
		}
		if found != nil {
			present = append(present, name)
		} else {
			slog.Warn(fmt.Sprintf("table %s is gone from %s; this move gives up its rows, and a run that needs it creates it empty", storedName(name), t.dialect))
		}
	}
	t.memo.Tables = present
	return nil
}
