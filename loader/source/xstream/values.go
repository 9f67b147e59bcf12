package xstream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

// appendStored appends Oracle's stored bytes of a value that is not NULL. Text stays UTF-8.
func appendStored(dst []byte, column *change.Column, value *oci.Column) ([]byte, error) {
	switch t, code := column.Type, value.Type; {
	case code == oci.Number && (t == change.Number || t == change.Float):
		if len(value.Data) == 0 {
			return dst, errors.New("it is not a valid NUMBER")
		}
		return append(dst, value.Data...), nil
	case (code == oci.Varchar || code == oci.Char) && t.IsText(), code == oci.Raw && t.IsBinary():
		return append(dst, value.Data...), nil
	case code == oci.Float && t == change.BinaryFloat:
		return encode.Float(dst, float64(math.Float32frombits(binary.NativeEndian.Uint32(value.Data))), 32), nil
	case code == oci.Double && t == change.BinaryDouble:
		return encode.Float(dst, math.Float64frombits(binary.NativeEndian.Uint64(value.Data)), 64), nil
	case code == oci.Date && t == change.Date, code == oci.Timestamp && t == change.Timestamp:
		return appendClock(dst, oci.ReadParts(value.Data)), nil
	case code == oci.TimestampZoned && t == change.TimestampZoned:
		p := oci.ReadParts(value.Data)
		utc, err := shifted(p, -60*int(p.Offset))
		return encode.Zone(appendDate(dst, utc), utc.Nanos, int(p.Offset)), err
	case code == oci.TimestampLocal && t == change.TimestampLocal:
		return appendLocal(dst, oci.ReadParts(value.Data), column.Zone)
	case code == oci.IntervalYear && t == change.IntervalYear:
		p := oci.ReadParts(value.Data)
		return encode.YearInterval(dst, 12*int64(p.Year)+int64(p.Month)), nil
	case code == oci.IntervalDay && t == change.IntervalDay:
		p := oci.ReadParts(value.Data)
		return encode.DayInterval(dst, ((int64(p.Day)*24+int64(p.Hour))*60+int64(p.Minute))*60+int64(p.Second), int64(p.Nanos)), nil
	case code == oci.RowID && t == change.URowID:
		return encode.URowID(dst, value.Data)
	}
	return dst, fmt.Errorf("it comes with the type code %d, which this version cannot read as that type", value.Type)
}

func appendClock(dst []byte, p oci.Parts) []byte {
	return encode.Fraction(encode.Date(dst, int(p.Year), int(p.Month), int(p.Day), int(p.Hour), int(p.Minute), int(p.Second)), int(p.Nanos))
}

func appendDate(dst []byte, f decode.Fields) []byte {
	if f.Year <= 0 { // Fields has a year 0, and Oracle has none
		f.Year--
	}
	return encode.Date(dst, f.Year, f.Month, f.Day, f.Hour, f.Minute, f.Second)
}

// shifted moves a clock by Oracle's calendar, which before 1582 is not Go's.
func shifted(p oci.Parts, seconds int) (decode.Fields, error) {
	var room [11]byte
	return decode.ReadFields(appendClock(room[:0], p), seconds)
}

// appendLocal appends a time as the database's zone shows it, whichever zone it has come in.
func appendLocal(dst []byte, p oci.Parts, zone *time.Location) ([]byte, error) {
	var offset int
	if zone != nil {
		_, offset = instant(p, time.UTC).Add(-time.Duration(p.Offset) * time.Minute).In(zone).Zone()
	}
	local, err := shifted(p, offset-60*int(p.Offset))
	return encode.Fraction(appendDate(dst, local), local.Nanos), err
}

// instant reads a clock of a zone. In the hour that the zone has twice, it may be either.
func instant(p oci.Parts, zone *time.Location) time.Time {
	return time.Date(int(p.Year), time.Month(p.Month), int(p.Day), int(p.Hour), int(p.Minute), int(p.Second), 0, zone).UTC()
}
