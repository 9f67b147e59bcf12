package encode

import (
	"encoding/binary"
	"time"
)

// Timestamp appends the TIMESTAMP that t's clock shows in its own location.
func Timestamp(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year <= 0 {
		year--
	}
	hour, minute, second := t.Clock()
	return Fraction(Date(dst, year, int(month), day, hour, minute, second), t.Nanosecond())
}

// Date appends a DATE. The year before 1 is -1.
func Date(dst []byte, year, month, day, hour, minute, second int) []byte {
	return append(dst, byte(year/100+100), byte(year%100+100), byte(month), byte(day), byte(hour+1), byte(minute+1), byte(second+1))
}

// Fraction makes a TIMESTAMP of the DATE that dst ends with.
func Fraction(dst []byte, nanos int) []byte {
	if nanos == 0 {
		return dst
	}
	return binary.BigEndian.AppendUint32(dst, uint32(nanos))
}

// Zone makes a TIMESTAMP WITH TIME ZONE of the DATE that dst ends with, which is in UTC.
// The offset is in minutes east.
func Zone(dst []byte, nanos, offset int) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(nanos)), byte(offset/60+20), byte(offset%60+60))
}

// YearInterval appends an INTERVAL YEAR TO MONTH.
func YearInterval(dst []byte, months int64) []byte {
	return append(appendWide(dst, months/12), narrow(months%12))
}

// DayInterval appends an INTERVAL DAY TO SECOND. The signs of its parts must not differ.
func DayInterval(dst []byte, seconds, nanos int64) []byte {
	dst = append(appendWide(dst, seconds/86400), narrow(seconds/3600%24), narrow(seconds/60%60), narrow(seconds%60))
	return appendWide(dst, nanos)
}

func appendWide(dst []byte, part int64) []byte {
	return binary.BigEndian.AppendUint32(dst, uint32(part)+1<<31)
}

func narrow(part int64) byte { return byte(part + 60) }
