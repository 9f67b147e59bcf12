package decode

import (
	"fmt"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// Key names a row for people, by some of the columns that its images have. It
// falls back on the ROWID where there are none, or one is missing or unreadable.
func Key(row *change.Row, columns []change.Column, key []int) string {
	if row.Old() == nil {
		return "the table"
	}
	var parts []string
	for _, i := range key {
		column, value := &columns[i], row.Old()[i]
		text, err := Append(nil, column, value.Data())
		switch {
		case value.IsNull():
			text = []byte("NULL")
		case value.IsAbsent() || err != nil:
			return "ROWID " + row.RowID.String()
		case column.Type.IsText():
			text = fmt.Appendf(nil, "%.100q", text)
		}
		parts = append(parts, column.Name+"="+string(text))
	}
	if len(parts) == 0 {
		return "ROWID " + row.RowID.String()
	}
	return strings.Join(parts, ", ")
}
