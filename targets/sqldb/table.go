package sqldb

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// maxShapes bounds the statements that one table remembers.
const maxShapes = 512

// table is a map compiled against its target table.
type table struct {
	// source is the map that rows come with, and m the same with any ROWID column.
	source  *change.Map
	m       *change.Map
	columns []column
	// all indexes every column, and match those that identify a row. Where
	// there is no key, unmatched has the row's own that cannot be compared.
	all, match, unmatched []int
	// uniques has the map's columns in each unique index.
	uniques [][]int
	// ordered says that every step counts, so changes are neither folded nor reordered.
	ordered bool
	folded  *folded
	scope   scope
	// key is the map's key in the table's order, so that it is the same for all maps of the table.
	key    []int
	ground *ground
	// mixed says that another map's rows may have the same keys.
	mixed bool

	rows *writer
	// duplicateCure is the cure for a duplicate key, where that need not be drift.
	duplicateCure string
}

// writer holds the statements that change single rows of one SQL table.
type writer struct {
	syntax syntax
	layout *layout
	// name is quoted, and columns are all of the map's.
	name    string
	columns []*column

	insert statement
	// shapes has the other statements, by their purpose, their NULLs and their columns.
	shapes map[string]*statement
	shape  []byte
}

func newWriter(s syntax, found *layout, columns []*column) *writer {
	name := s.table(found.name)
	return &writer{
		syntax: s, layout: found, name: name, columns: columns, shapes: map[string]*statement{},
		insert: statement{text: fmt.Sprintf("%s INTO %s (%s) VALUES (%s)",
			s.verb("INSERT"), name, commas(quotedNames(columns)), commas((&markers{syntax: s}).values(columns)))},
	}
}

func (t *table) pick(indexes []int) []*column {
	columns := make([]*column, len(indexes))
	for n, i := range indexes {
		columns[n] = &t.columns[i]
	}
	return columns
}

// compile fits a map to the table that was found, or lists why it does not fit.
func compile(d dialect, m *change.Map, found *layout) (*table, []string) {
	t := &table{m: m, columns: make([]column, len(m.Columns))}
	faults := t.fitColumns(d, found)
	var err error
	if len(m.Key) > 0 {
		err = t.matchByKey(d, found)
	} else {
		err = t.matchByContent(d, found)
	}
	if err != nil {
		faults = append(faults, err.Error())
	}
	if len(faults) > 0 {
		return nil, faults
	}
	t.rows, t.folded = newWriter(d, found, t.pick(t.all)), &folded{}
	t.scope, t.key = scopeOf(d, m, found), t.inTableOrder(d, found, slices.Clone(m.Key))
	t.findUniques(d, found)
	t.ordered = len(m.Key) == 0 || len(t.uniques) > 1 || found.triggers || found.references || found.referenced
	return t, nil
}

func (t *table) findUniques(d catalog, found *layout) {
	indexed := found.indexed
	if len(indexed) < len(found.unique) {
		indexed = found.unique
	}
	for _, names := range indexed {
		// An expression may use any column.
		t.uniques = append(t.uniques, t.inTableOrder(d, found, slices.DeleteFunc(slices.Clone(t.all), func(i int) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return name == "" || d.fold(name) == d.fold(t.columns[i].name) })
		})))
	}
}

func (t *table) inTableOrder(d catalog, found *layout, columns []int) []int {
	slices.SortFunc(columns, func(i, j int) int { return found.find(d, t.columns[i].name) - found.find(d, t.columns[j].name) })
	return columns
}

// neverNull reports whether the source keeps NULL out of a map's column. A Primary Key line may name others.
func neverNull(m *change.Map, i int) bool {
	return m.Columns[i].NotNull || m.ByRowID && slices.Contains(m.Key, i) ||
		m.Action != change.Audit && slices.Contains(m.Source.Key, m.Origin(i))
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
		t.all = append(t.all, i)
		t.columns[i].layoutColumn, t.columns[i].quoted = found.columns[at], d.quote(found.columns[at].name)
		var err error
		if t.columns[i].convert, err = d.converter(source, found.columns[at]); err != nil {
			faults = append(faults, fmt.Sprintf("column %s: %v", source.Name, err))
		}
		if slices.Contains(t.m.Key, i) && neverNull(t.m, i) {
			t.columns[i].noNull = errors.New("it is part of the key, and NULL")
		} else if found.columns[at].numbered {
			t.columns[i].noNull = errors.New("the target would turn its NULL into a new number")
		}
	}
	for at, c := range found.columns {
		if !used[at] && c.required {
			faults = append(faults, fmt.Sprintf("column %s is NOT NULL with no default, and the source lacks it", c.name))
		}
	}
	return faults
}

func keyNames(m *change.Map) (names []string) {
	for _, i := range m.Key {
		names = append(names, m.Columns[i].Name)
	}
	return names
}

func (t *table) matchByKey(d dialect, found *layout) error {
	if names := keyNames(t.m); !found.isUnique(d, names) {
		return fmt.Errorf("it has no primary key or unique index on exactly (%s) that keeps distinct values apart", commas(names))
	}
	t.match = t.m.Key
	return nil
}

func (t *table) matchByContent(d dialect, found *layout) error {
	for i := range t.m.Columns {
		switch c := &t.m.Columns[i]; {
		case c.OfChange:
		case c.IsLong():
			t.unmatched = append(t.unmatched, i)
		default:
			t.match = append(t.match, i)
		}
	}
	_, _, err := d.oneOf(found, "")
	return err
}
