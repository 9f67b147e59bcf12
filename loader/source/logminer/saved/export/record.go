package export

import (
	"slices"
	"strings"
)

// Column is a column of V$LOGMNR_CONTENTS that is of use.
type Column uint8

// The columns. Any other in a file is passed over.
const (
	other Column = iota
	SQLRedo
	SCN
	CommitSCN
	Timestamp
	CommitTimestamp
	Thread
	RSID
	SSN
	XID
	XIDUSN
	XIDSLT
	XIDSQN
	Operation
	OperationCode
	Rollback
	CSF
	Status
	Info
	SegOwner
	SegName
	TableName
	DataObject
	RowID
	Username
	ContainerID
	ContainerName
	columns
)

func (c Column) String() string {
	return [columns]string{
		"", "SQL_REDO", "SCN", "COMMIT_SCN", "TIMESTAMP", "COMMIT_TIMESTAMP", "THREAD#", "RS_ID", "SSN",
		"XID", "XIDUSN", "XIDSLT", "XIDSQN", "OPERATION", "OPERATION_CODE", "ROLLBACK", "CSF", "STATUS", "INFO",
		"SEG_OWNER", "SEG_NAME", "TABLE_NAME", "DATA_OBJ#", "ROW_ID", "USERNAME", "SRC_CON_ID", "SRC_CON_NAME",
	}[c]
}

func (c Column) numeric() bool {
	return slices.Contains([]Column{
		SCN, CommitSCN, Thread, SSN, XIDUSN, XIDSLT, XIDSQN, OperationCode, Rollback, CSF, Status, DataObject, ContainerID,
	}, c)
}

// columnNamed ignores case, spaces, underscores and #, which tools change.
func columnNamed(name string) Column {
	name = strings.ToUpper(strings.TrimSpace(name))
	if name == "ROWID" { // the pseudo-column is that of the view's own row
		return other
	}
	bare := func(s string) string {
		return strings.Map(func(r rune) rune {
			if strings.ContainsRune(` _#"`, r) {
				return -1
			}
			return r
		}, s)
	}
	name = bare(name)
	for c := SQLRedo; c < columns; c++ {
		if bare(c.String()) == name {
			return c
		}
	}
	return other
}

// Record is one row of the view, as the file spells it.
type Record struct {
	// Line is where it begins.
	Line int
	// Cells are empty for NULL. All but SQL_REDO are trimmed.
	Cells [columns]string
	// Unterminated says that the file ends with it and without a line break, so its last cell may be cut short.
	Unterminated bool

	has uint32
}

// Has reports whether the record has a column, NULL or not.
func (r *Record) Has(c Column) bool { return r.has&(1<<c) != 0 }

func (r *Record) set(c Column, text string) {
	if c == other {
		return
	}
	if c != SQLRedo {
		text = strings.TrimSpace(text)
	}
	// These are how tools show NULL.
	if text == "(null)" || text == "NULL" || text == "null" || text == `\N` {
		text = ""
	}
	r.Cells[c], r.has = text, r.has|1<<c
}
