package sqldb

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// rowIDColumn is where a table that is keyed by the source's ROWID keeps it.
const rowIDColumn = "DBKEY"

// withRowIDColumn returns the map as its table has it: with the ROWID as a last column and key, if it asks for that.
func withRowIDColumn(m *change.Map) *change.Map {
	if !m.ByRowID {
		return m
	}
	wide := *m
	column := change.Column{Name: rowIDColumn, Type: change.Varchar, Declared: "VARCHAR2(18)", Length: 18, Charset: change.AL32UTF8}
	wide.Columns, wide.Key = append(slices.Clip(m.Columns), column), []int{len(m.Columns)}
	return &wide
}
