package sqldb

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// maxUpdates bounds the update statements that one table remembers.
const maxUpdates = 512

// table is a map compiled against its target table.
type table struct {
	// source is the map that rows come with, and m the same with any ROWID column.
	source  *change.Map
	m       *change.Map
	columns []column
	// all indexes every column, and match those that identify a row.
	all, match []int
	// stored names every target column, quoted: first the map's, then any others.
	stored []string

	rows *writer
	// variants counts the different rows among those that match. It is
	// set for a table that has no key and has columns that cannot be matched.
	variants *statement
	// waiting is nil until a row of this table has had to wait.
	waiting *waitingRoom
	// duplicateCure is the cure for a duplicate key, where that need not be drift.
	duplicateCure string
}

// writer holds the statements that change single rows of one SQL table.
type writer struct {
	syntax  syntax
	name    string
	columns []string
	// where identifies one row. Its arguments come last.
	where func(*markers) string

	insert, delete statement
	// updates is keyed by the indexes of the columns to set, two bytes each.
	updates map[string]*statement
	key     []byte
}

func newWriter(s syntax, name string, columns []string, where func(*markers) string) *writer {
	return &writer{
		syntax: s, name: name, columns: columns, where: where,
		insert: statement{text: fmt.Sprintf("%s INTO %s (%s) VALUES (%s)",
			s.verb("INSERT"), name, commas(columns), (&markers{syntax: s}).list(len(columns)))},
		delete:  statement{text: "DELETE FROM " + name + " WHERE " + where(&markers{syntax: s})},
		updates: map[string]*statement{},
	}
}

// update returns the statement that sets these columns. With none, it still counts the row.
func (w *writer) update(changed []int) *statement {
	w.key = w.key[:0]
	for _, i := range changed {
		w.key = append(w.key, byte(i>>8), byte(i))
	}
	if st := w.updates[string(w.key)]; st != nil {
		return st
	}
	if len(w.updates) == maxUpdates {
		clear(w.updates)
	}
	m := &markers{syntax: w.syntax}
	set := commas(m.equal(pick(w.columns, changed)...))
	if len(changed) == 0 {
		set = w.columns[0] + " = " + w.columns[0]
	}
	st := &statement{text: fmt.Sprintf("%s %s SET %s WHERE %s", w.syntax.verb("UPDATE"), w.name, set, w.where(m))}
	w.updates[string(w.key)] = st
	return st
}

// find returns the index of a column, or -1.
func (l *layout) find(d catalog, name string) int {
	name = d.fold(name)
	return slices.IndexFunc(l.columns, func(c layoutColumn) bool { return d.fold(c.name) == name })
}

// isUnique reports whether exactly these columns have a unique index.
func (l *layout) isUnique(d catalog, names []string) bool {
	set := func(names []string) (folded []string) {
		for _, name := range names {
			folded = append(folded, d.fold(name))
		}
		slices.Sort(folded)
		return folded
	}
	return slices.ContainsFunc(l.unique, func(index []string) bool { return slices.Equal(set(index), set(names)) })
}

// compile fits a map to the table that was found, or lists why it does not fit.
func compile(d dialect, m *change.Map, found *layout) (*table, []string) {
	t := &table{m: m, columns: make([]column, len(m.Columns))}
	faults := t.fitColumns(d, found)
	if len(faults) > 0 {
		return nil, faults
	}
	var err error
	if len(m.Key) > 0 {
		err = t.matchByKey(d, found)
	} else {
		err = t.matchByContent(d, found)
	}
	if err != nil {
		return nil, []string{err.Error()}
	}
	return t, nil
}

func (t *table) fitColumns(d dialect, found *layout) (faults []string) {
	indexes := make(map[string]int, len(found.columns))
	for at, c := range found.columns {
		indexes[d.fold(c.name)] = at
	}
	used := make([]bool, len(found.columns))
	for i := range t.m.Columns {
		source := &t.m.Columns[i]
		at, ok := indexes[d.fold(source.Name)]
		if !ok {
			faults = append(faults, fmt.Sprintf("column %s is missing", source.Name))
			continue
		}
		used[at] = true
		t.all, t.stored = append(t.all, i), append(t.stored, d.quote(source.Name))
		t.columns[i].layoutColumn, t.columns[i].quoted = found.columns[at], d.quote(source.Name)
		var err error
		if t.columns[i].convert, err = d.converter(source, found.columns[at]); err != nil {
			faults = append(faults, fmt.Sprintf("column %s: %v", source.Name, err))
		}
		if slices.Contains(t.m.Key, i) {
			t.columns[i].noNull = errors.New("it is part of the key, and NULL")
		} else if found.columns[at].numbered {
			t.columns[i].noNull = errors.New("the target would turn its NULL into a new number")
		}
	}
	for at, c := range found.columns {
		if used[at] {
			continue
		}
		t.stored = append(t.stored, d.quote(c.name))
		if c.required {
			faults = append(faults, fmt.Sprintf("column %s is NOT NULL with no default, and the source lacks it", c.name))
		}
	}
	return faults
}

func (t *table) matchByKey(d dialect, found *layout) error {
	var names []string
	for _, i := range t.m.Key {
		names = append(names, t.m.Columns[i].Name)
	}
	if !found.isUnique(d, names) {
		return fmt.Errorf("it has no primary key or unique index on exactly (%s) that keeps distinct values apart", commas(names))
	}
	t.match = t.m.Key
	t.rows = newWriter(d, d.table(t.m.Target), t.stored[:len(t.all)], t.exactly(d))
	return nil
}

func (t *table) matchByContent(d dialect, found *layout) error {
	var long []int
	for i := range t.m.Columns {
		if t.m.Columns[i].IsLong() {
			long = append(long, i)
		} else {
			t.match = append(t.match, i)
		}
	}
	if _, _, err := d.oneOf(found, ""); err != nil {
		return err
	}
	name, equal := d.table(t.m.Target), t.exactly(d)
	t.rows = newWriter(d, name, t.stored[:len(t.all)], func(m *markers) string {
		_, condition, _ := d.oneOf(found, equal(m))
		return condition
	})
	if len(long) > 0 {
		t.variants = &statement{text: fmt.Sprintf("SELECT COUNT(*) FROM (SELECT DISTINCT %s FROM %s WHERE %s) variants",
			commas(pick(t.stored, long)), name, equal(&markers{syntax: d}))}
	}
	return nil
}

// exactly returns the condition on the columns that identify a row.
func (t *table) exactly(s syntax) func(*markers) string {
	return func(m *markers) string {
		var conditions []string
		for _, i := range t.match {
			c := &t.columns[i]
			conditions = append(conditions, s.equal(c.quoted, s.typed(m.next(), &c.layoutColumn), &c.layoutColumn))
		}
		return allOf(conditions)
	}
}
