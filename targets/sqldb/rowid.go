package sqldb

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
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

// withRowID returns the row for such a table. It is valid until the next call.
func (a *applier) withRowID(t *table, row *change.Row) (*change.Row, error) {
	before, after := a.wide.Before[:0], a.wide.After[:0]
	if row.Old() != nil && !row.RowID.Known() {
		return nil, format.RejectWithoutRowID(row)
	}
	a.rowID = row.RowID.Append(a.rowID[:0])
	a.wide = *row
	if a.wide.Map = t.m; row.Before != nil {
		a.wide.Before = append(append(before, row.Before...), change.Bytes(a.rowID))
	}
	if row.After != nil {
		a.wide.After = append(append(after, row.After...), change.Bytes(a.rowID))
	}
	return &a.wide, nil
}
