package format

import (
	"fmt"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// Reject returns the error for a row that a target cannot take. It names the
// table, key and SCN before the reason. The format may use %w.
func Reject(row *change.Row, format string, args ...any) *change.Error {
	err := change.Errorf(change.Rejected, "%s: %s of %s at SCN %d (transaction %s, commit SCN %d): %w",
		row.Table.FullName(), row.Op, describeKey(row), row.SCN, row.Commit.XID, row.Commit.SCN,
		fmt.Errorf(format, args...))
	if row.Old() != nil {
		err.Row = row.Ordinal
	}
	return err
}

// describeKey falls back on the ROWID where the key is missing or unreadable.
func describeKey(row *change.Row) string {
	if row.Old() == nil {
		return "the table"
	}
	var parts []string
	for _, i := range row.Map.Key {
		column, value := &row.Map.Columns[i], row.Old()[i]
		text, err := decode.Append(nil, column, value.Data())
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
	return fmt.Sprintf(`ALTER TABLE "%s"."%s" ADD SUPPLEMENTAL LOG DATA (%s) COLUMNS; then copy all selected tables again `+
		`as of a later SCN N, and go on with "redoload position FILE --set-scn N"`, table.Owner, table.Name, columns)
}
