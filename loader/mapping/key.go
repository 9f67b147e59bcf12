package mapping

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// keyOf finds the columns of a Primary Key line. Within a run they stay the key under any new name.
func (m *Mapper) keyOf(table *change.Table, line grammar.Key, earlier *change.Map) ([]int, error) {
	names := slices.Clone(line.Columns)
	if earlier != nil {
		renamed := change.Renamed(earlier.Columns, table.Columns)
		for n, i := range earlier.Key {
			if names[n] = earlier.Columns[i].Name; i == renamed {
				names[n] = table.Columns[i].Name
				slog.Warn(fmt.Sprintf("%s: the key column %s of %s is now %s; write that name in the line before the next run",
					line.Tables.At, earlier.Columns[i].Name, table.FullName(), names[n]))
			}
		}
	}
	var key []int
	for _, name := range names {
		column := slices.IndexFunc(table.Columns, func(c change.Column) bool { return c.Name == name })
		if column < 0 || table.Columns[column].Type.IsLOB() {
			return nil, change.Errorf(change.Misconfigured, "%s: %s has no column %s that can be part of a key", line.Tables.At, table.FullName(), name).
				WithCure("%s", m.keyCure(table, column < 0))
		}
		key = append(key, column)
	}
	return key, nil
}

func (m *Mapper) keyCure(table *change.Table, missing bool) string {
	const cure = "name its columns, other than LOBs, or ROWID"
	if !m.live || !missing || m.waiting[table.FullName()] {
		return cure
	}
	return fmt.Sprintf(`%s. If the column comes from a DDL that the loader has not reached, run "redoload resync FILE %s"`, cure, table.FullName())
}
