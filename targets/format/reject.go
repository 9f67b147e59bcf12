package format

import (
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// Reject returns the error for a row that a target cannot take. It names the
// map, key and SCN before the reason. The format may use %w.
func Reject(row *change.Row, format string, args ...any) *change.Error {
	err := change.Errorf(change.Rejected, "%s: %s of %s at SCN %d (transaction %s, commit SCN %d): %w",
		row.Map.Label(), row.Op, decode.Key(row, row.Map.Columns, row.Map.Key), row.SCN, row.Commit.XID, row.Commit.SCN,
		fmt.Errorf(format, args...))
	if row.Old() != nil {
		err.Row = row.Ordinal
	}
	return err
}

// RequireKey rejects a row whose key columns are not all in the log.
func RequireKey(row *change.Row) error {
	m, image := row.Map, row.Old()
	absent, logging := -1, "PRIMARY KEY"
	for _, i := range m.Key {
		switch {
		case !image[i].IsAbsent():
			continue
		case m.Columns[i].OfChange: // the virtual column DBKey
			return RejectWithoutRowID(row)
		case !slices.Contains(m.Source.Key, m.Origin(i)):
			logging = "ALL"
		}
		if absent < 0 {
			absent = i
		}
	}
	if absent < 0 {
		return nil
	}
	return Reject(row, "the log does not hold its key column %s", m.Columns[absent].Name).WithCure("%s", LoggingCure(row.Table, logging))
}

// KeyLine returns the start of the line that gives a map another key. A MapKey overrules a Primary Key line.
func KeyLine(m *change.Map) string {
	if m.IsPlain() {
		return "Primary Key~" + m.Source.FullName()
	}
	return "MapKey~" + m.Name
}

// absentCure says how to have a column in every change, or do without it.
func absentCure(m *change.Map, column int) string {
	from := m.Origin(column)
	switch {
	case from < 0:
		return LoggingCure(m.Source, "ALL") + "; no logging helps where the column is made from a LOB or a LONG: make it without that, or leave it out"
	case !m.Columns[column].IsLong():
		return LoggingCure(m.Source, "ALL")
	}
	return fmt.Sprintf(`no logging holds an unchanged %s, so load the table again from a live database, with "redoload resync FILE %s"; `+
		"if its keys change often, first key it by columns that do not, with %s~COLUMN,..., or leave the column out with MapExclude~%s~%s",
		m.Columns[column].Declared, m.Source.FullName(), KeyLine(m), m.Name, m.Source.Columns[from].Name)
}

// RejectWithoutRowID rejects a row that only its ROWID could identify.
func RejectWithoutRowID(row *change.Row) error {
	return Reject(row, "the ROWID is its key, but the source gives none, as LogMiner does for some changes to LOBs").
		WithCure("name the columns that identify a row with %s~COLUMN,... (kafka~Partition~DBKey overrules that line)", KeyLine(row.Map))
}

// LoggingCure says how to make the log hold a table's PRIMARY KEY or ALL columns.
func LoggingCure(table *change.Table, columns string) string {
	return table.AddLogging(columns) + `; then copy all selected tables again as of a later SCN N, and go on with "redoload position FILE --set-scn N"`
}
