package sqldb

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// layout is a table as the database has it.
type layout struct {
	name    tableName
	columns []layoutColumn
	// unique lists the sets of columns in which no two rows are exactly equal.
	unique [][]string
	// address is an expression that tells equal rows apart, if there is one.
	address string
	// customized says that it may have more than the loader gives a table, which would be lost with it.
	customized bool
	// dropSearch drops the loader's search index, if it has one that limits the size of a row.
	dropSearch string
	// indexed lists the columns of every unique index, also of one that is partial or merges distinct values.
	// An expression is "".
	indexed [][]string
	// statements are those that made the table, and then its indexes and triggers, where alterColumn needs them.
	statements []string
	// triggers says that it has any.
	triggers bool
	// references says that it has a foreign key, and referenced that one points to it.
	references, referenced bool
	// cascaded says that the database may delete or change its rows along with their parents.
	cascaded bool
}

// layoutColumn is a column that can be written.
type layoutColumn struct {
	name     string
	declared string
	storage  storage
	// required is NOT NULL with no default.
	required, notNull bool
	// numbered says that NULL turns into a new number.
	numbered bool
	// attributes is what follows the type in its definition, where a change of type must repeat that.
	attributes string
}

// find returns the index of a column, or -1.
func (l *layout) find(d catalog, name string) int {
	name = d.fold(name)
	return slices.IndexFunc(l.columns, func(c layoutColumn) bool { return d.fold(c.name) == name })
}

// isUnique reports whether exactly these columns have a unique index.
func (l *layout) isUnique(d catalog, names []string) bool {
	return slices.ContainsFunc(l.unique, func(index []string) bool { return sameNames(d, index, names) })
}

// isKeyed reports whether a column is part of a unique set.
func (l *layout) isKeyed(d catalog, name string) bool {
	return slices.ContainsFunc(slices.Concat(l.unique...), func(other string) bool { return d.fold(other) == d.fold(name) })
}

// stricterKey returns a unique set of source columns in which the map's key allows duplicates, or nil.
func (l *layout) stricterKey(d catalog, m *change.Map) []string {
	for _, names := range l.unique {
		var inSource, inKey int
		for i := range m.Columns {
			if slices.ContainsFunc(names, func(name string) bool { return d.fold(name) == d.fold(m.Columns[i].Name) }) {
				if inSource++; slices.Contains(m.Key, i) {
					inKey++
				}
			}
		}
		if inSource == len(names) && (len(m.Key) == 0 || inKey < len(m.Key)) {
			return names
		}
	}
	return nil
}
