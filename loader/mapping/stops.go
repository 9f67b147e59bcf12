package mapping

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping/eval"
	"github.com/redoload/redoload/loader/oracle/decode"
)

var errNotLogged = errors.New("which the log does not hold")

// stop names a source row before the reason. Its key is shown only if the target gets all of it.
func (r *route) stop(row *change.Row, format string, args ...any) *change.Error {
	key := row.Table.Key
	if slices.ContainsFunc(key, func(i int) bool { return !r.shows(i) }) {
		key = nil
	}
	return change.Stopf("%s: %s of %s at SCN %d (transaction %s, commit SCN %d): %w", r.m.Label(), row.Op,
		decode.Key(row, row.Table.Columns, key), row.SCN, row.Commit.XID, row.Commit.SCN, fmt.Errorf(format, args...))
}

func (r *route) failed(row *change.Row, f failure) error {
	at := f.formula.written.Spot().At
	if absent, lacks := errors.AsType[eval.Absent](f.err); lacks {
		return r.lacks(row, absent.Column, fmt.Sprintf("the expression at %s needs", at), "take the column out of the expression")
	}
	return r.stop(row, "the expression at %s fails: %w", at, f.err).WithCure(
		`make it cover such a row, with CASE or NULLIF; if it gives the same for all earlier rows, run "redoload position FILE --accept"`)
}

func (r *route) lacksColumn(row *change.Row, column int) error {
	why := "the update moves the row into the filter, so the target needs"
	if r.m.Action == change.Audit {
		why = "an Audit row needs"
	}
	return r.lacks(row, column, why, fmt.Sprintf("leave it out with MapExclude~%s~%s", r.m.Name, row.Table.Columns[column].Name))
}

// lacks is the error for a column that the log does not hold. without says how to do without it.
func (r *route) lacks(row *change.Row, column int, why, without string) error {
	c := &row.Table.Columns[column]
	err := r.stop(row, "%s the column %s, %w", why, c.Name, errNotLogged)
	if c.IsLong() {
		return err.WithCure("no logging holds an unchanged %s, so %s; to prevent this, %s", c.Declared, r.loadAgain(), without)
	}
	return err.WithCure("%s; then, as that does not mend the logs there are, %s", row.Table.AddLogging("ALL"), r.loadAgain())
}

func (r *route) loadAgain() string {
	if r.live && r.takesAll() {
		return r.outline().loadTogether() + ", which adds the rows as they are now, and leaves a gap: the changes until then that lack the column"
	} else if r.live {
		return r.outline().loadTogether()
	}
	return `copy all selected tables again as of a later SCN N, and go on with "redoload position FILE --set-scn N"`
}

func (r *route) requireRowIDs(row *change.Row) error {
	if !row.Moves {
		return nil
	}
	if !r.needsRowIDs {
		if r.showsRowIDs && r.moved != row.SCN {
			r.moved = row.SCN
			slog.Warn(r.newRowIDs(row))
		}
		return nil
	}
	return change.Stopf("%s is keyed by ROWID, and at SCN %d its rows got new ones: %.200q", r.m.Label(), row.SCN, row.SQL).
		WithCure("%s", r.outline().loadTogether())
}

func (r *route) newRowIDs(row *change.Row) string {
	return fmt.Sprintf("%s has no key, so its messages name rows by ROWID, and at SCN %d the rows got new ones: %.200q", r.m.Label(), row.SCN, row.SQL)
}

func (r *route) stoppedAtTruncate(row *change.Row) error {
	return change.Stopf("On_Truncate is stop, and %s was truncated at SCN %d", r.m.Source.FullName(), row.SCN).
		WithCure("run once with On_Truncate~apply to pass it on, or with On_Truncate~ignore to keep the target's rows; " +
			"either holds for every truncate that the run meets")
}

func (r *route) cannotEmpty(row *change.Row) error {
	cure := "delete them by hand, and run once with On_Truncate~ignore; that run keeps every truncate from every map, so empty those by hand too"
	if r.live {
		cure = r.outline().loadTogether()
	}
	return change.Stopf("%s is to be emptied at SCN %d, but in table %s its rows cannot be told from those of %s",
		r.m.Label(), row.SCN, r.m.Target, r.mixed[0].m.Label()).WithCure("%s; %s", cure, keepApart)
}

func (r *route) onTop(row *change.Row) string {
	return fmt.Sprintf("On_Truncate is ignore, so %s is loaded at SCN %d on top of any rows that it has in table %s", r.m.Label(), row.SCN, r.m.Target)
}

func inheritedGap(of *change.Map, scn uint64) string {
	return fmt.Sprintf("%s has a gap from SCN %d: the capture loads its table again, and meanwhile passes on no change to a row "+
		"that is not loaded yet. Only a map in the capture gets every change", of.Label(), scn)
}

func (r *route) holdsRows(destination string) error {
	how := "to empty it and load it"
	if r.loadsOnce() {
		return r.outline().Doubled()
	} else if r.inherits {
		return change.Stopf("%s is being loaded by the capture, but %s already holds rows", r.m.Label(), destination).
			WithCure("move them away, and run again; otherwise choose another destination")
	} else if r.m.Action != change.Replicate {
		how = "to add to them"
	}
	return change.Stopf("%s is to be loaded, but %s already holds rows", r.m.Label(), destination).
		WithCure("%s, %s; otherwise choose another destination", how, r.outline().loadTogether())
}

func (r *route) holdsOtherKeys(destination string) error {
	return change.Stopf("%s is a Rollup whose key is now computed otherwise, so a load would double the rows that %s has", r.m.Label(), destination).
		WithCure(`give the map another target, or move the rows out of the table, and run again; ` +
			`or, once they have their new keys, run "redoload position FILE --accept"`)
}

func (r *route) namelessRows() error {
	return change.Stopf("%s cannot give its loaded rows an AUDIT_ID each: the table has no ROWIDs, and the map lacks or changes a column of its key", r.m.Label()).
		WithCure("hide that column with Mask~%s~COLUMN~MASK_HASH(COLUMN) in place of any other line for it", r.m.Source.FullName())
}

func (r *route) gap(row *change.Row) string {
	return fmt.Sprintf("%s has a gap from commit SCN %d until its load: it lacks the changes for which the log does not hold a column "+
		"that it needs. The report counts them as filtered", r.m.Label(), row.Commit.SCN)
}
