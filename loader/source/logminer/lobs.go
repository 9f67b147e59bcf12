package logminer

import (
	"unicode/utf8"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// lobMemory is how much of a LOB is kept in memory. A longer one goes to its transaction's file.
const lobMemory = 32 << 10

// lob is a value that is being put together.
type lob struct {
	column int
	// whole says that what was written is all of the value. Otherwise the database must be asked.
	whole bool
	// touched says that it has been changed, and hidden that a statement set it without showing to what.
	touched, hidden bool
	// unread says that nothing needs its bytes.
	unread bool
	// byCall says that a DBMS_LOB call changes it. Its bytes go to the file, where the next call can add to them.
	byCall bool
	// next is the offset at which a write would go on, in characters for text, or 0 before the first.
	next int64
	// gaps says that the writes do not make one run from offset 1.
	gaps bool

	// The bytes are in data, or else in the file.
	data         []byte
	offset, size int64
}

// lobWork is a transaction's LOBs.
type lobWork struct {
	statement *statement
	locator   locatorRow
	file      assemble.File
	fetches   fetches
	calls     calls
	// written has, by its address, the columns of each update that writes several LOBs.
	written map[change.Address][]int
}

// apply does a write, trim or erase. column has the database's character set.
func (w *lobWork) apply(value *lob, column *change.Column, s *sqlredo.Statement) (fault, err error) {
	value.touched = true
	switch s.Op {
	case sqlredo.XMLBegin, sqlredo.ExtendedBegin:
		*value = lob{column: value.column, whole: true, touched: true}
	case sqlredo.LOBErase:
		value.whole, value.gaps = false, true
	case sqlredo.LOBTrim:
		// Cut to just what was written, the value no longer has any of its earlier content.
		if s.Length == 0 {
			*value = lob{column: value.column, whole: true, touched: true, byCall: value.byCall}
		} else if value.whole = !value.gaps && s.Length == value.next-1; !value.whole {
			value.gaps = true
		}
	default:
		return w.write(value, column, s)
	}
	return nil, nil
}

func (w *lobWork) write(value *lob, column *change.Column, s *sqlredo.Statement) (fault, err error) {
	data, length, offset := s.Data.Text, int64(len(s.Data.Text)), max(value.next, 1)
	if column.Type.IsText() {
		if s.Data.Kind == sqlredo.Hex && !utf8.Valid(data) {
			if data, fault = decode.AppendText(nil, column.Charset, data); fault != nil {
				value.whole, value.gaps = false, true
				return nil, nil //nolint:nilerr // a piece may end within a character; the value is then fetched
			}
		}
		length = int64(utf8.RuneCount(data))
	}
	if s.Op == sqlredo.LOBWrite {
		if s.Offset != offset || s.Amount != length {
			value.whole, value.gaps = false, true
		}
		offset, length = s.Offset, s.Amount
	}
	if value.next = offset + length; value.gaps || value.unread {
		return nil, nil
	}
	if !value.byCall && value.size == 0 && len(value.data)+len(data) <= lobMemory {
		value.data = append(value.data, data...)
		return nil, nil
	}
	if value.size == 0 {
		data, value.data, value.offset = append(value.data, data...), nil, w.file.Size()
	} else if value.offset+value.size != w.file.Size() {
		value.whole, value.gaps = false, true // another value has come between
		return nil, nil
	}
	value.size += int64(len(data))
	_, err = w.file.Write(data)
	return nil, err
}

// value returns a LOB as it stands at the end of its statement.
func (w *lobWork) value(value *lob, row *change.Row) change.Value {
	switch {
	case !value.whole:
		return change.EmptyLOB() // fetchLOBs fills it
	case value.size > 0:
		return change.Spilled(w.file.Section(value.offset, value.size))
	case len(value.data) > 0 || row.Table.Columns[value.column].Type != change.CLOB && row.Table.Columns[value.column].Type != change.BLOB:
		return change.Bytes(value.data)
	}
	return change.EmptyLOB()
}
