package sqldb

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// asidePrefix starts the name of a column that has had to make way for another.
const asidePrefix = "redoload_old_"

// follower takes a table from one spelled map to the next. It drops nothing. Each step looks at
// the table first, so after a crash between any two statements it can all be done again.
type follower struct {
	*Target
	earlier, m *change.Map
	found      *layout
	// resized says that a column's values may have become longer.
	resized bool
}

func (t *Target) followColumns(ctx context.Context, earlier, m *change.Map, found *layout) error {
	f := &follower{Target: t, earlier: earlier, m: m, found: found}
	renamed := change.Renamed(earlier.Columns, m.Columns)
	for i := range m.Columns {
		var err error
		switch was := named(earlier, m.Columns[i].Name); {
		case i == renamed:
			err = f.rename(ctx, i)
		case was == nil:
			err = f.add(ctx, i)
		case was.Declared != m.Columns[i].Declared:
			err = f.retype(ctx, was, i)
		}
		if err != nil {
			return err
		}
	}
	for _, was := range earlier.Columns {
		now, c := named(m, was.Name), f.column(was.Name)
		if c != nil && (now == nil && c.required || now != nil && was.NotNull && !now.NotNull) {
			if err := f.allowNull(ctx, c); err != nil {
				return err
			}
		}
	}
	return f.reindex(ctx)
}

// reindex chooses the columns of the loader's search index again, where it would refuse longer values.
func (f *follower) reindex(ctx context.Context) error {
	if !f.resized || f.found.dropSearch == "" {
		return nil
	}
	return f.run(ctx, append([]string{f.found.dropSearch}, indexStatements(f.dialect, f.m)...)...)
}

func named(m *change.Map, name string) *change.Column {
	if i := slices.IndexFunc(m.Columns, func(c change.Column) bool { return c.Name == name }); i >= 0 {
		return &m.Columns[i]
	}
	return nil
}

// column returns the table's column of that name, or nil.
func (f *follower) column(name string) *layoutColumn {
	if at := f.found.find(f.dialect, name); at >= 0 {
		return &f.found.columns[at]
	}
	return nil
}

// run alters the table, and reads it again.
func (f *follower) run(ctx context.Context, statements ...string) (err error) {
	if err := f.alter(ctx, f.m, statements...); err != nil {
		return err
	}
	if f.found, err = f.dialect.describe(ctx, f.session.conn, tableOf(f.m)); err == nil && f.found == nil {
		return f.gone(f.m)
	}
	return err
}

func (f *follower) add(ctx context.Context, i int) error {
	return f.provide(ctx, i, f.dialect.quote(f.m.Columns[i].Name)+" IS NOT NULL")
}

// provide sees to it that the table has a column, in which no row meets the condition foreign.
func (f *follower) provide(ctx context.Context, i int, foreign string) error {
	d, name := f.dialect, f.m.Columns[i].Name
	left := f.column(name)
	if left == nil {
		return f.run(ctx, addColumn(d, f.m, i))
	}
	if f.othersMayUse(name) {
		return f.share(ctx, i, foreign)
	}
	// It is left from a dropped column, or from a run that crashed, or the operator has added it.
	filled, err := f.hasRow(ctx, f.session, f.found.name, foreign)
	if err != nil {
		return err
	}
	if _, err := d.converter(&f.m.Columns[i], *left); err != nil || filled {
		return f.replace(ctx, i)
	}
	return f.takeOver(ctx, i)
}

// takeOver makes a column that the table has fit for the map's values.
func (f *follower) takeOver(ctx context.Context, i int) error {
	if !f.m.Columns[i].NotNull {
		if err := f.allowNull(ctx, f.column(f.m.Columns[i].Name)); err != nil {
			return err
		}
	}
	return f.retype(ctx, &f.m.Columns[i], i)
}

func addColumn(d dialect, m *change.Map, i int) string {
	return d.addColumn(tableOf(m), m.Columns[i].Name, d.columnType(m, i))
}

func (f *follower) rename(ctx context.Context, i int) error {
	d, from, to := f.dialect, f.earlier.Columns[i].Name, f.m.Columns[i].Name
	if f.column(from) == nil || d.fold(from) == d.fold(to) {
		return nil
	}
	if f.othersMayUse(from) || f.othersMayUse(to) {
		return f.renameOwn(ctx, i)
	}
	if d.traits().copiesRenamed && !slices.Contains(f.earlier.Key, i) {
		if err := f.provide(ctx, i, fmt.Sprintf("%s IS NOT NULL AND %[1]s IS NOT %s", d.quote(to), d.quote(from))); err != nil {
			return err
		}
		return f.run(ctx, fmt.Sprintf("UPDATE %s SET %s = %s", d.table(tableOf(f.m)), d.quote(to), d.quote(from)))
	}
	if err := f.setAside(ctx, to); err != nil {
		return err
	}
	return f.run(ctx, d.renameColumn(tableOf(f.m), from, to))
}

// setAside frees a column's name, if it is taken.
func (f *follower) setAside(ctx context.Context, name string) error {
	c := f.column(name)
	if c == nil {
		return nil
	}
	if err := f.allowNull(ctx, c); err != nil {
		return err
	}
	aside := asidePrefix + "1"
	for n := 2; f.column(aside) != nil; n++ {
		aside = fmt.Sprint(asidePrefix, n)
	}
	slog.Warn(fmt.Sprintf("column %s of %s makes way for a new one, and is renamed to %s", name, destination(f.m), aside))
	return f.run(ctx, f.dialect.renameColumn(tableOf(f.m), c.name, aside))
}

// replace starts a column afresh.
func (f *follower) replace(ctx context.Context, i int) error {
	if err := f.setAside(ctx, f.m.Columns[i].Name); err != nil {
		return err
	}
	return f.run(ctx, addColumn(f.dialect, f.m, i))
}

// allowNull leaves a column of a unique key alone, as that may be the primary key.
func (f *follower) allowNull(ctx context.Context, c *layoutColumn) error {
	if !c.notNull && !c.required || f.found.isKeyed(f.dialect, c.name) && f.wasKey(c.name) {
		return nil
	}
	return f.run(ctx, f.dialect.allowNull(f.found, c)...)
}

func (f *follower) wasKey(name string) bool {
	isName := func(i int) bool { return f.dialect.fold(f.earlier.Columns[i].Name) == f.dialect.fold(name) }
	return len(f.earlier.Key) == 0 || slices.ContainsFunc(f.earlier.Key, isName)
}

// retype makes room for a column's new type, unless there is room already.
func (f *follower) retype(ctx context.Context, was *change.Column, i int) error {
	d, now := f.dialect, &f.m.Columns[i]
	c := f.column(now.Name)
	f.resized = true
	switch {
	case c == nil && f.column(asidePrefix+"1") != nil: // a crash came in the middle of replace
		return f.replace(ctx, i)
	case c == nil || holdsAll(d, now, c):
		return nil
	}
	if declared, exact := f.widerType(was, i, c); exact {
		// Where the type stays, it is the widest that there is.
		if strings.EqualFold(declared, c.declared) {
			return nil
		}
		if statements := d.alterColumn(f.found, c, declared); statements != nil {
			return f.run(ctx, statements...)
		}
	}
	// Oracle allows most other changes of type only to an empty column.
	filled, err := f.hasRow(ctx, f.session, f.found.name, d.quote(c.name)+" IS NOT NULL")
	if err != nil {
		return err
	}
	if !filled && !f.found.isKeyed(d, c.name) && !f.othersMayUse(c.name) {
		return f.replace(ctx, i)
	}
	cure := f.shapeCure(f.m, f.found)
	if _, err := d.converter(now, *c); err == nil {
		cure = "to keep the column, and reject the values that do not fit it, run once with On_DDL~ignore; otherwise " + cure
	}
	if was == now {
		return change.Stopf("column %s of %s is %s, and %s of %s cannot change its type %s without altering what it holds",
			now.Name, f.m.Label(), now.Declared, destination(f.m), d, c.declared).WithCure("%s", cure)
	}
	return change.Stopf("column %s of %s has changed from %s to %s, and %s of %s cannot change its type %s without altering what it holds",
		now.Name, f.m.Label(), was.Declared, now.Declared, destination(f.m), d, c.declared).WithCure("%s", cure)
}

// widerType returns a type for all that a column holds and will get. exact says that the
// database's conversion leaves each value as the loader would have written it.
func (f *follower) widerType(was *change.Column, i int, c *layoutColumn) (declared string, exact bool) {
	wider := *f.m
	wider.Columns = slices.Clone(f.m.Columns)
	if !c.storage.cover(was, &wider.Columns[i]) {
		return "", false
	}
	declared = f.dialect.columnType(&wider, i)
	// Each database has its own text for a time or a fraction: 1.50, or .5.
	wholeNumbers := c.storage.class == classInteger || c.storage.class == classDecimal && c.storage.precision > 0 && c.storage.scale <= 0
	if c.storage.class == classText {
		return declared, isTextType(declared)
	}
	// The widest decimal of sql~numbers~decimal may have less room on one side of the point.
	var precision, scale int
	if _, size, _ := strings.Cut(declared, "("); c.storage.class == classDecimal {
		if _, err := fmt.Sscanf(size, "%d,%d", &precision, &scale); err == nil {
			before, after := c.storage.digits()
			return declared, scale >= after && precision-scale >= before
		}
	}
	return declared, wholeNumbers || !isTextType(declared)
}
