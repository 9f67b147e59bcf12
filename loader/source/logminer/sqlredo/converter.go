package sqlredo

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
)

// Converter turns literals into Oracle's storage bytes. The zero value suits a
// session with ISO formats in UTC. Goroutines may share one.
type Converter struct {
	// DateFormat is the NLS_DATE_FORMAT of the session that wrote the texts, or
	// empty. It reads dates that bring no format, and the day of a timestamp.
	// If it has no time of day, dates without one are accepted as midnight.
	DateFormat string
	// Zone is that session's time zone, in which it shows values WITH LOCAL TIME
	// ZONE. Nil is UTC.
	Zone *time.Location

	// regions holds a *time.Location by name, since loading one reads a file.
	regions sync.Map
}

// Append appends the bytes that Oracle stores for a value, except that text
// stays UTF-8. Hex is taken as those bytes, whatever the type. A date, time or
// interval in a text column becomes its ISO 8601 text. Null and EmptyLOB have no
// bytes and are an error. After an error, dst has its old length.
func (c *Converter) Append(dst []byte, column *change.Column, value Literal) ([]byte, error) {
	out, err := c.convert(dst, column, value)
	if err != nil {
		return dst, err
	}
	return out, nil
}

func (c *Converter) convert(dst []byte, column *change.Column, value Literal) ([]byte, error) {
	kind, target := value.Kind, column.Type
	plain := kind == Text || kind == Number
	switch {
	case kind == Null || kind == EmptyLOB:
		return nil, errors.New("NULL and an empty LOB have no stored bytes")
	case kind == Unsupported:
		return nil, errors.New(`LogMiner shows "Unsupported Type" in place of the value`)
	case target == change.Unsupported:
		return nil, fmt.Errorf("the type %s is not supported by this version", column.Declared)
	case kind == Hex, target.IsText() && (plain || kind == XML):
		return append(dst, value.Text...), nil
	case target.IsText():
		return c.appendISO(dst, value)
	case plain && (target == change.Number || target == change.Float):
		return appendNumber(dst, value.Text)
	case plain && target == change.BinaryFloat:
		return appendFloat(dst, value.Text, 32)
	case plain && target == change.BinaryDouble:
		return appendFloat(dst, value.Text, 64)
	case plain && target == change.Boolean:
		return appendBoolean(dst, value.Text)
	case (target == change.Date || target == change.Timestamp) && (kind == Text || kind == Date || kind == Timestamp),
		(target == change.TimestampZoned || target == change.TimestampLocal) && (kind == Text || kind == Timestamp || kind == TimestampZoned):
		return c.appendTime(dst, column, value)
	case target == change.IntervalYear && (kind == IntervalYear || kind == Text):
		return appendYearInterval(dst, value.Text)
	case target == change.IntervalDay && (kind == IntervalDay || kind == Text):
		return appendDayInterval(dst, value.Text)
	case kind == Text && target == change.RowIDType:
		return appendRowID(dst, value.Text)
	case kind == Text && target == change.URowID:
		return appendURowID(dst, value.Text)
	}
	return nil, change.Stopf("the value is not written as one of the column's type %s", column.Declared).
		WithCure("check that the table's definition is the one that was in force when the row changed")
}

// appendISO appends the text that the value would have in a column of its own type.
func (c *Converter) appendISO(dst []byte, value Literal) ([]byte, error) {
	var column change.Column
	var out []byte
	var err error
	switch value.Kind {
	case IntervalYear:
		column.Type = change.IntervalYear
		out, err = appendYearInterval(dst, value.Text)
	case IntervalDay:
		column.Type = change.IntervalDay
		out, err = appendDayInterval(dst, value.Text)
	default:
		var m moment
		if m, err = c.moment(value); err != nil {
			return nil, err
		}
		if !m.zoned && value.Kind == TimestampZoned {
			if err = m.place(c.Zone, nil); err != nil {
				return nil, err
			}
		}
		if column.Type = change.Timestamp; m.zoned {
			column.Type = change.TimestampZoned
		}
		out, err = c.store(dst, &column, m)
	}
	if err != nil {
		return nil, err
	}
	text, err := decode.Append(out, &column, out[len(dst):])
	return append(text[:len(dst)], text[len(out):]...), err
}

func appendBoolean(dst, text []byte) ([]byte, error) {
	switch {
	case string(text) == "1" || equalFold(text, "true"):
		return append(dst, 1), nil
	case string(text) == "0" || equalFold(text, "false"):
		return append(dst, 0), nil
	}
	return nil, invalid("BOOLEAN", "it is none of TRUE, FALSE, 1 and 0")
}

func invalid(typeName, reason string) error {
	return fmt.Errorf("not a valid %s: %s", typeName, reason)
}

func appendRowID(dst, text []byte) ([]byte, error) {
	id, ok := change.ParseRowID(string(text))
	if !ok {
		return nil, invalid("ROWID", "it is not the 18 characters of an object, file, block and row")
	}
	be := binary.BigEndian
	return be.AppendUint16(be.AppendUint32(be.AppendUint32(dst, id.Object), id.Block), id.Slot), nil
}

func appendURowID(dst, text []byte) ([]byte, error) {
	dst, err := encode.URowID(dst, text)
	if err != nil {
		return nil, invalid("UROWID", err.Error())
	}
	return dst, nil
}
