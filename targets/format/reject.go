package format

import (
	"fmt"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// Reject returns the error for a row that a target cannot take. It names the
// table, key and SCN before the reason. The format may use %w.
func Reject(row *change.Row, format string, args ...any) *change.Error {
	err := change.Errorf(change.Rejected, "%s: %s of %s at SCN %d (transaction %s, commit SCN %d): %w",
		row.Table.FullName(), row.Op, decode.Key(row, row.Map.Columns, row.Map.Key), row.SCN, row.Commit.XID, row.Commit.SCN,
		fmt.Errorf(format, args...))
	if row.Old() != nil {
		err.Row = row.Ordinal
	}
	return err
}

// RequireKey rejects a row whose key columns are not all in the log.
func RequireKey(row *change.Row) error {
	for _, i := range row.Map.Key {
		if row.Old()[i].IsAbsent() {
			return Reject(row, "the log does not hold its key column %s", row.Map.Columns[i].Name).
				WithCure("%s", LoggingCure(row.Table, "PRIMARY KEY"))
		}
	}
	return nil
}

// RejectWithoutRowID rejects a row that only its ROWID could identify.
func RejectWithoutRowID(row *change.Row) error {
	return Reject(row, "the ROWID is its key, but the source gives none, as LogMiner does for some changes to LOBs").
		WithCure("name the columns that identify a row with Primary Key~%s~COLUMN,... (kafka~Partition~DBKey overrules that line)", row.Table.FullName())
}

// LoggingCure says how to make the log hold a table's PRIMARY KEY or ALL columns.
func LoggingCure(table *change.Table, columns string) string {
	return table.AddLogging(columns) + `; then copy all selected tables again as of a later SCN N, and go on with "redoload position FILE --set-scn N"`
}
