package sqldb

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

// changesAny reports whether the edit is an update of one of these columns.
func (e *edit) changesAny(columns []int) bool {
	return e.op == change.Update && slices.ContainsFunc(columns, e.changes)
}

func anyNull(image []change.Value, columns []int) bool {
	return slices.ContainsFunc(columns, func(i int) bool { return image[i].IsNull() })
}

// single applies an edit with a statement of its own. It returns the database's error as it is.
func (a *applier) single(ctx context.Context, e *edit) error {
	if !e.op.HasBefore() {
		return a.insert(ctx, e)
	}
	n, err := a.modify(ctx, e)
	if err == nil && n == 0 {
		return a.miss(ctx, e)
	}
	return err
}

func (a *applier) insert(ctx context.Context, e *edit) (err error) {
	if e.leftToLoad() {
		return nil
	}
	if a.args, err = e.bind(a.args[:0], e.after, e.t.all); err != nil {
		return err
	}
	n, err := a.session.exec(ctx, &e.t.rows.insert, a.args...)
	if err == nil && n == 0 {
		return errDropped
	}
	return err
}

// modify runs an update or delete, and returns how many rows it found.
func (a *applier) modify(ctx context.Context, e *edit) (n int64, err error) {
	t := e.t
	a.changed = e.changed(a.changed[:0])
	if a.args, err = e.bind(a.args[:0], e.after, a.changed); err != nil {
		return 0, err
	}
	if a.args, err = e.matchArgs(a.args); err != nil {
		return 0, err
	}
	if len(t.unmatched) > 0 {
		if err := a.requireOneVariant(ctx, e, a.args[len(a.changed):]); err != nil {
			return 0, err
		}
	}
	switch {
	case e.op == change.Delete:
		a.tally.parentGone = a.tally.parentGone || t.rows.layout.referenced
		n, err = a.session.exec(ctx, t.statement(deleteRow, nil, e.before), a.args...)
	case len(a.changed) == 0:
		err = a.session.scan(ctx, t.statement(countRows, nil, e.before), a.args, &n)
	default:
		n, err = a.session.exec(ctx, t.statement(updateRow, a.changed, e.before), a.args...)
	}
	if err == nil && n > 1 && anyNull(e.before, t.m.Key) {
		err = e.refuse("name columns that tell the rows apart in the Primary Key line, or ROWID",
			"its key has a NULL, and matches %d rows of %s", n, destination(t.m))
	}
	return n, err
}

// matchArgs appends the values that identify the edit's row and are not NULL.
func (e *edit) matchArgs(args []any) ([]any, error) {
	for _, i := range e.t.match {
		if !e.before[i].IsNull() {
			arg, err := e.convert(e.before[i], i)
			if err != nil {
				return args, err
			}
			args = append(args, arg)
		}
	}
	return args, nil
}

// requireOneVariant refuses a change that could mean any of several different rows.
// Few databases compare LOBs, so they are read, where several rows match.
func (a *applier) requireOneVariant(ctx context.Context, e *edit, args []any) error {
	var n int64
	if err := a.session.scan(ctx, e.t.statement(countRows, nil, e.before), args, &n); err != nil || n <= 1 {
		return err
	}
	rows, err := a.session.conn.QueryContext(ctx, e.t.statement(readRows, e.t.unmatched, e.before).text, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	results, err := rows.Columns()
	if err != nil {
		return err
	}
	var first []any
	for rows.Next() {
		values, into := make([]any, len(results)), make([]any, len(results))
		for i := range values {
			into[i] = &values[i]
		}
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if first == nil {
			first = values
		} else if !reflect.DeepEqual(first, values) {
			return e.refuse("give the source table a primary key, or leave it out with Exclude",
				"the table has no key, and the %s matches rows of %s that differ only in LOB or LONG columns", e.op, destination(e.t.m))
		}
	}
	return rows.Err()
}

// miss follows On_Missing for an update or delete that found no row.
func (a *applier) miss(ctx context.Context, e *edit) error {
	t := e.t
	// Oracle logs the deletes that it cascades, and the target has made its own by then.
	cascaded := e.op == change.Delete && t.rows.layout.cascaded && a.tally.parentGone
	switch {
	case t.source.Filling:
		return a.insert(ctx, e)
	case a.onMissing == grammar.MissingError && !cascaded:
		return e.refuse(cureDrift, "the %s finds no row in %s", e.op, destination(t.m))
	case a.onMissing == grammar.MissingInsert && e.op == change.Update:
		if i := slices.IndexFunc(e.after, change.Value.IsAbsent); i >= 0 {
			cure := cureDrift
			if !t.m.Columns[i].IsLong() {
				cure += "; or " + format.LoggingCure(t.m.Source, "ALL")
			}
			return e.refuse(cure, "the update finds no row in %s, and cannot insert one, since the log lacks column %s", destination(t.m), t.m.Columns[i].Name)
		}
		if err := a.insert(ctx, e); err != nil {
			return err
		}
	}
	a.tally.missed = append(a.tally.missed, t)
	return nil
}

func (a *applier) countMissed() {
	for _, t := range a.tally.missed {
		a.missing[t.source]++
	}
	a.tally.missed = a.tally.missed[:0]
}

// Missing implements change.Matcher.
func (t *Target) Missing() map[*change.Map]uint64 { return t.applier.missing }

// purpose is what a statement does with the rows that match.
type purpose byte

const (
	updateRow purpose = iota
	deleteRow
	countRows
	readRows
)

// statement returns the one that sets or reads these columns of the row with this image. Its
// arguments are the values to set, then those of the image that identify the row and are not NULL.
func (t *table) statement(p purpose, columns []int, image []change.Value) *statement {
	w := t.rows
	w.shape = append(w.shape[:0], byte(p))
	for _, i := range t.match {
		if w.shape = append(w.shape, 0); image[i].IsNull() {
			w.shape[len(w.shape)-1] = 1
		}
	}
	for _, i := range columns {
		w.shape = append(w.shape, byte(i>>8), byte(i))
	}
	st := w.shapes[string(w.shape)]
	if st == nil {
		if len(w.shapes) == maxShapes {
			clear(w.shapes)
		}
		st = &statement{text: t.compose(p, t.pick(columns), image)}
		w.shapes[string(w.shape)] = st
	}
	return st
}

func (t *table) compose(p purpose, columns []*column, image []change.Value) string {
	w := t.rows
	m := &markers{syntax: w.syntax}
	var set, top string
	if p == updateRow {
		set = m.assign(columns)
	}
	var conditions []string
	for _, i := range t.match {
		if image[i].IsNull() {
			conditions = append(conditions, t.columns[i].quoted+" IS NULL")
		} else {
			conditions = append(conditions, m.match([]*column{&t.columns[i]}))
		}
	}
	where := allOf(conditions)
	switch {
	case p == countRows:
		return fmt.Sprintf("SELECT COUNT(*) FROM %s WHERE %s", w.name, where)
	case p == readRows:
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s", w.syntax.contents(quotedNames(columns)), w.name, where)
	case len(t.m.Key) == 0:
		// compile has seen that it does not fail.
		if top, where, _ = w.syntax.oneOf(w.layout, where); top != "" {
			top = " " + top
		}
	}
	if p == deleteRow {
		return fmt.Sprintf("DELETE%s FROM %s WHERE %s", top, w.name, where)
	}
	return fmt.Sprintf("%s%s %s SET %s WHERE %s", w.syntax.verb("UPDATE"), top, w.name, set, where)
}
