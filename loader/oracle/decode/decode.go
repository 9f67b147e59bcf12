// Package decode turns Oracle's storage bytes into exact text. Bytes that
// Oracle cannot have written give an error, never a guess. An error does not
// quote the value, and the caller adds the table, column and row to it.
//
// Every Append function returns dst at its old length when it fails.
package decode

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/redoload/redoload/loader/change"
)

// Append appends the canonical UTF-8 text of a value that is not NULL. For a
// LOB, data is the content and not the locator.
func Append(dst []byte, column *change.Column, data []byte) ([]byte, error) {
	switch column.Type {
	case change.Number, change.Float:
		return AppendNumber(dst, data)
	case change.Char, change.Varchar, change.Long, change.CLOB, change.XML:
		return AppendText(dst, column.Charset, data)
	case change.Date:
		if len(data) != dateSize {
			return dst, wrongSize("DATE", data)
		}
		return AppendDateTime(dst, data)
	case change.Timestamp:
		return AppendDateTime(dst, data)
	case change.TimestampZoned:
		return appendZoned(dst, data)
	case change.TimestampLocal:
		return appendLocal(dst, column.Zone, data)
	case change.IntervalYear:
		return appendYearInterval(dst, data)
	case change.IntervalDay:
		return appendDayInterval(dst, data)
	case change.BinaryFloat:
		return appendFloat(dst, "BINARY_FLOAT", 4, data)
	case change.BinaryDouble:
		return appendFloat(dst, "BINARY_DOUBLE", 8, data)
	case change.Boolean:
		return appendBoolean(dst, data)
	case change.Raw, change.LongRaw, change.BLOB:
		return base64.StdEncoding.AppendEncode(dst, data), nil
	case change.RowIDType:
		return appendRowID(dst, data)
	case change.URowID:
		return appendURowID(dst, data)
	default:
		return dst, fmt.Errorf("the type %s is not supported by this version", column.Declared)
	}
}

func wrongSize(typeName string, data []byte) error {
	return fmt.Errorf("not a valid %s: it cannot be %d bytes long", typeName, len(data))
}

func invalid(typeName, reason string) error {
	return fmt.Errorf("not a valid %s: %s", typeName, reason)
}

func appendBoolean(dst, data []byte) ([]byte, error) {
	if len(data) != 1 {
		return dst, wrongSize("BOOLEAN", data)
	}
	if data[0] > 1 {
		return dst, invalid("BOOLEAN", "it is neither 0 nor 1")
	}
	return strconv.AppendBool(dst, data[0] == 1), nil
}

func appendRowID(dst, data []byte) ([]byte, error) {
	if len(data) != 10 {
		return dst, wrongSize("ROWID", data)
	}
	be := binary.BigEndian
	address := be.Uint32(data[4:])
	return appendPhysical(dst, be.Uint32(data), uint16(address>>22), address&(1<<22-1), be.Uint16(data[8:])), nil
}

func appendURowID(dst, data []byte) ([]byte, error) {
	const physical, physicalSize = 1, 13
	if len(data) < 2 || data[0] == physical && len(data) != physicalSize {
		return dst, wrongSize("UROWID", data)
	}
	if data[0] != physical {
		return base64.RawStdEncoding.AppendEncode(append(dst, '*'), data[1:]), nil
	}
	be := binary.BigEndian
	return appendPhysical(dst, be.Uint32(data[1:]), be.Uint16(data[5:]), be.Uint32(data[7:]), be.Uint16(data[11:])), nil
}

func appendPhysical(dst []byte, object uint32, file uint16, block uint32, slot uint16) []byte {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	// Each half is nine digits of six bits.
	for _, half := range [...]uint64{uint64(object)<<18 | uint64(file), uint64(block)<<18 | uint64(slot)} {
		for shift := 48; shift >= 0; shift -= 6 {
			dst = append(dst, alphabet[half>>shift&63])
		}
	}
	return dst
}
