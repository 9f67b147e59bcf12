// Package mined gives the rows that V$LOGMNR_CONTENTS would show for the model's
// events. It shares no code with the product, so it cannot share its mistakes.
//
// The session mines with DICT_FROM_ONLINE_CATALOG, NO_ROWID_IN_STMT and
// NO_SQL_DELIMITER, in the time zone +00:00, with dates as SYYYY-MM-DD HH24:MI:SS.
// All columns are logged. A table with a BOOLEAN gives only UNSUPPORTED rows, so
// a workload starts from model.Minable, not from model.Awkward.
//
// These forms have no recording behind them: years BC, Inf and Nan, ROWID
// columns, row locks, the ROWIDs of XML rows, a NULL XMLTYPE, the text of an undo
// row for a LOB, the Raw form of LOB and XML rows, and the texts of SYS rows.
package mined

import (
	"time"
	"unicode/utf8"

	"github.com/redoload/redoload/regress/model"
)

// The values of OPERATION_CODE.
const (
	CodeInternal    = 0
	CodeInsert      = 1
	CodeDelete      = 2
	CodeUpdate      = 3
	CodeDDL         = 5
	CodeStart       = 6
	CodeCommit      = 7
	CodeLocator     = 9
	CodeLOBWrite    = 10
	CodeLOBTrim     = 11
	CodeLOBErase    = 29
	CodeRollback    = 36
	CodeXMLBegin    = 68
	CodeXMLWrite    = 70
	CodeXMLEnd      = 71
	CodeUnsupported = 255
)

const (
	// Placeholder is the ROW_ID of a row that names no table row.
	Placeholder = "AAAAAAAAAAAAAAAAAA"
	// PartialSequence is the XIDSQN of a row that has only a part of its transaction's id.
	PartialSequence = 1<<32 - 1

	pieceSize = 4000
)

// Row is a row of V$LOGMNR_CONTENTS.
type Row struct {
	SCN  uint64
	Time time.Time
	// Thread, Sequence, Block and Offset are the redo address, which a Renderer leaves at 0.
	Thread, Sequence, Block, Offset, SSN int

	XID           model.XID
	Code          int
	Operation     string
	Rollback, CSF bool
	Status        int

	Info, Owner, Table, RowID, User, SQL string
	Object, DataObject                   uint32
	// Raw is the same change with "COL 1" and HEXTORAW, as it is shown once the
	// table has been altered since. It is nil for a row that does not depend on that.
	Raw *Row
	// Ragged makes Split cut inside characters, and LongUndo makes it add an empty
	// last piece, as a long SQL_UNDO does.
	Ragged, LongUndo bool
}

// Split cuts a row into pieces of at most 4000 bytes, with CSF set on all but the
// last. Choose between a row and its Raw first: pieces of a cut row have no Raw.
func Split(row Row) []Row {
	var pieces []Row
	for {
		cut := row.cut()
		if cut == len(row.SQL) && !row.LongUndo {
			return append(pieces, row)
		}
		row.Raw = nil
		piece := row
		piece.SQL, piece.CSF, piece.Ragged, piece.LongUndo = row.SQL[:cut], true, false, false
		pieces = append(pieces, piece)
		if row.SQL = row.SQL[cut:]; row.SQL == "" {
			row.LongUndo = false
		}
		row.Ragged = row.Ragged && len(row.SQL) > pieceSize
	}
}

// cut returns the length of the first piece.
func (r Row) cut() int {
	for i := min(len(r.SQL)-1, pieceSize); i > 0; i-- {
		if starts := utf8.RuneStart(r.SQL[i]); r.Ragged && !starts || !r.Ragged && starts && len(r.SQL) > pieceSize {
			return i
		} else if !r.Ragged && len(r.SQL) <= pieceSize {
			break
		}
	}
	return min(len(r.SQL), pieceSize)
}

func operation(code int) string {
	switch code {
	case CodeInsert:
		return "INSERT"
	case CodeDelete:
		return "DELETE"
	case CodeUpdate:
		return "UPDATE"
	case CodeDDL:
		return "DDL"
	case CodeStart:
		return "START"
	case CodeCommit:
		return "COMMIT"
	case CodeLOBWrite:
		return "LOB_WRITE"
	case CodeLOBTrim:
		return "LOB_TRIM"
	case CodeLOBErase:
		return "LOB_ERASE"
	case CodeRollback:
		return "ROLLBACK"
	case CodeXMLBegin:
		return "XML DOC BEGIN"
	case CodeXMLWrite:
		return "XML DOC WRITE"
	case CodeXMLEnd:
		return "XML DOC END"
	case CodeUnsupported:
		return "UNSUPPORTED"
	}
	return "INTERNAL"
}
