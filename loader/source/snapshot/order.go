package snapshot

import (
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
)

type place = change.Place

// span is the rows after one place, through another. Nil leaves that end open.
type span struct{ after, through *place }

func (s span) holds(p place) bool {
	return (s.after == nil || p.Compare(*s.after) > 0) && (s.through == nil || p.Compare(*s.through) <= 0)
}

// placeOf returns where an image of a row lies, by the key columns or else by the
// ROWID. It reports false if the row does not tell.
func placeOf(row *change.Row, image []change.Value, key []int) (place, bool) {
	if len(key) == 0 {
		return place{RowID: row.RowID}, row.RowID.Object != 0
	}
	p := place{Key: make([][]byte, len(key))}
	for i, column := range key {
		if column < 0 || len(image[column].Data()) == 0 {
			return p, false
		}
		p.Key[i] = image[column].Data()
	}
	return p, true
}

// chooseOrder returns the columns by which to split a table, or none for the
// ROWID. It reports false for a table that has to be read in one chunk. line is its Primary Key line, or nil.
func chooseOrder(version *catalog.Version, line *grammar.Key) (key []string, splits bool) {
	table, definition := version.Table, version.Definition
	for _, i := range table.Key {
		if !sortsAsBytes(&definition.Columns[i]) {
			break
		}
		key = append(key, table.Columns[i].Name)
	}
	if line != nil && len(line.Columns) == 0 {
		key = nil // its changes need not carry the key
	}
	if definition.IndexOrganized || hasLOB(table.Columns) {
		return key, len(key) > 0 // their changes may lack a real ROWID
	}
	if definition.RowMovement {
		return key, true
	}
	return nil, true
}

// sortsAsBytes reports whether Oracle orders a column as its values in a change.Row sort.
func sortsAsBytes(column *change.Column) bool {
	const us7ascii, we8iso8859p1 = 1, 31
	switch column.Type {
	case change.Number, change.Raw:
		return true
	case change.Char, change.Varchar:
		return column.Charset == change.AL32UTF8 || column.Charset == us7ascii || column.Charset == we8iso8859p1
	}
	return false
}

// hasLOB counts the extended strings too, which Oracle stores as LOBs.
func hasLOB(columns []change.Column) bool {
	return slices.ContainsFunc(columns, func(c change.Column) bool { return c.HasLocator() || c.IsExtended() })
}

// indexes returns the place of each named column in the table, or -1.
func indexes(table *change.Table, names []string) []int {
	found := make([]int, len(names))
	for i, name := range names {
		found[i] = slices.IndexFunc(table.Columns, func(c change.Column) bool { return c.Name == name })
	}
	return found
}
