// Package contents is a row of V$LOGMNR_CONTENTS, whether it was just mined or saved in a file.
package contents

import (
	"time"

	"github.com/redoload/redoload/loader/change"
)

// Code is an OPERATION_CODE.
type Code uint8

// The operation codes. Lock is a SELECT FOR UPDATE or a savepoint, and Marker is for other replication tools.
const (
	Internal      Code = 0
	Insert        Code = 1
	Delete        Code = 2
	Update        Code = 3
	DDL           Code = 5
	Start         Code = 6
	Commit        Code = 7
	SelectLOB     Code = 9
	LOBWrite      Code = 10
	LOBTrim       Code = 11
	Lock          Code = 25
	Marker        Code = 27
	LOBEraseOld   Code = 28
	LOBErase      Code = 29
	MissingSCN    Code = 34
	Rollback      Code = 36
	XMLBegin      Code = 68
	XMLWrite      Code = 70
	XMLEnd        Code = 71
	ExtendedBegin Code = 91
	ExtendedWrite Code = 92
	ExtendedEnd   Code = 93
	Unsupported   Code = 255
)

// UnknownOwner is the SEG_OWNER of an object that LogMiner's dictionary lacks.
const UnknownOwner = "UNKNOWN"

// Row is one row of the view. A column that was not fetched or saved is zero.
type Row struct {
	SCN uint64
	// Time is TIMESTAMP as an instant.
	Time time.Time
	// Address is THREAD#, RS_ID and SSN. It makes a message's id, so an export
	// without RS_ID puts something there that no other row of the file has.
	Address   change.Address
	Container uint16
	XID       change.XID
	Code      Code
	// Undo is ROLLBACK = 1, and Continues is CSF = 1.
	Undo, Continues bool
	Status          int
	Info            string
	Owner, Table    string
	// Object is DATA_OBJ#.
	Object uint32
	RowID  string
	User   string
	// SQL is SQL_REDO, as UTF-8. It is needed only until the call that takes the row returns.
	SQL []byte
	// Draft is empty, or what the pipeline that is to take the row has made of SQL beforehand. It is needed as long.
	Draft []byte
}

// Damaged reports whether the row stands for redo that is missing or corrupt.
func (r *Row) Damaged() bool {
	const corrupt, corruptBlock, hole = 4, 1343, 1291
	return r.Code == MissingSCN || r.Status == corrupt || r.Status == corruptBlock || r.Status == hole
}
