package sqldb

import (
	"context"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// followColumns gives a table the columns that DDL has added or renamed. It drops
// nothing, so the table still fits the earlier map if the run ends before the DDL
// is committed; doing all of it again then does no harm.
func (t *Target) followColumns(ctx context.Context, earlier, m *change.Map, found *layout) error {
	d := t.dialect
	if i := change.Renamed(earlier.Columns, m.Columns); slices.Contains(earlier.Key, i) && found.find(d, m.Columns[i].Name) < 0 {
		return t.alter(ctx, d.renameColumn(m.Target, earlier.Columns[i].Name, m.Columns[i].Name))
	} else if i >= 0 && found.find(d, earlier.Columns[i].Name) < 0 {
		return nil
	}
	has := func(m *change.Map, name string) bool {
		return slices.ContainsFunc(m.Columns, func(c change.Column) bool { return c.Name == name })
	}
	for i := range m.Columns {
		column := &m.Columns[i]
		if has(earlier, column.Name) {
			continue
		}
		table, name := d.table(m.Target), d.quote(column.Name)
		var statements []string
		fill := "NULL" // a column of this name may be left from an earlier one that was dropped
		if found.find(d, column.Name) < 0 {
			statements, fill = []string{addColumn(d, m, i)}, ""
		}
		// One statement cannot both drop and add, so another name in the same place is a rename.
		if len(earlier.Columns) == len(m.Columns) && !has(m, earlier.Columns[i].Name) {
			fill = d.quote(earlier.Columns[i].Name)
		}
		if fill != "" {
			statements = append(statements, fmt.Sprintf("UPDATE %s SET %s = %s", table, name, fill))
		}
		if err := t.alter(ctx, statements...); err != nil {
			return err
		}
	}
	return nil
}

func addColumn(d dialect, m *change.Map, i int) string {
	return d.addColumn(m.Target, m.Columns[i].Name, d.columnType(m, i))
}
