package snapshot

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/encode"
)

// dumpCode returns Oracle's code of a column that is selected through DUMP, which
// gives the stored bytes, or 0 for another. The driver's own values would
// lose an interval's nanoseconds, the Julian leap days and some time zones.
func dumpCode(column *change.Column) int {
	switch column.Type {
	case change.Number, change.Float:
		// The driver reads a positive number below 1E-128 as zero. No declared scale allows one.
		if column.Scale == change.NoScale {
			return 2
		}
	case change.Date:
		return 12
	case change.RowIDType:
		return 69
	case change.BinaryFloat:
		return 100
	case change.BinaryDouble:
		return 101
	case change.Timestamp:
		return 180
	case change.TimestampZoned:
		return 181
	case change.IntervalYear:
		return 182
	case change.IntervalDay:
		return 183
	case change.URowID:
		return 208
	case change.TimestampLocal:
		return 231
	}
	return 0
}

// appendValue appends the storage bytes of what the driver gave for a column, and nothing for NULL.
func appendValue(dst []byte, column *change.Column, value driver.Value) ([]byte, error) {
	switch value := value.(type) {
	case nil:
		return dst, nil
	case []byte:
		if column.Type.IsBinary() {
			return append(dst, value...), nil
		}
	case string:
		switch code := dumpCode(column); {
		case code != 0:
			return appendDump(dst, code, value)
		case column.Type == change.Number || column.Type == change.Float:
			return appendNumber(dst, value)
		case column.Type.IsText():
			return append(dst, value...), nil
		}
	}
	return dst, fmt.Errorf("the driver gave a %T", value)
}

// appendDump reads text such as "Typ=12 Len=7: 120,126,1,31,9,1,1".
func appendDump(dst []byte, code int, text string) ([]byte, error) {
	if text == "NULL" {
		return dst, nil
	}
	head, list, _ := strings.Cut(text, ": ")
	kind, length, _ := strings.Cut(head, " Len=")
	start := len(dst)
	for field := range strings.SplitSeq(list, ",") {
		b, err := strconv.ParseUint(field, 10, 8)
		if err != nil {
			return dst, errors.New("DUMP did not give a list of bytes")
		}
		dst = append(dst, byte(b))
	}
	stated, _ := strconv.Atoi(strings.TrimPrefix(kind, "Typ="))
	if size, _ := strconv.Atoi(length); stated != code || size != len(dst)-start {
		return dst, fmt.Errorf("DUMP gave %q and %d bytes, where the type %d was expected", head, len(dst)-start, code)
	}
	return dst, nil
}

// appendNumber encodes a plain decimal as a NUMBER.
func appendNumber(dst []byte, text string) ([]byte, error) {
	text, negative := strings.CutPrefix(text, "-")
	if text == "Infinity" {
		return encode.Infinity(dst, negative), nil
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if whole == "" && fraction == "" {
		return dst, errors.New("the driver gave a number without digits")
	}
	var room [64]byte
	dst, err := encode.Decimal(dst, negative, append(append(room[:0], whole...), fraction...), len(whole))
	if err != nil {
		return dst, fmt.Errorf("the driver gave a number that no NUMBER can hold: %w", err)
	}
	return dst, nil
}

// parseRowID reads the 18 characters of a physical ROWID.
func parseRowID(text string) (change.RowID, error) {
	id, ok := change.ParseRowID(text)
	if !ok {
		return id, errors.New("the row has no physical ROWID")
	}
	return id, nil
}
