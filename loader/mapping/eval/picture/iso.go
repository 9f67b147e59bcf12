package picture

import (
	"errors"

	"github.com/redoload/redoload/loader/oracle/decode"
)

var errNotISO = errors.New("the text is not a date in ISO 8601 form, such as 2024-01-31 or 2024-01-31T23:59:00, " +
	"or has a fraction or a zone that does not go with its type")

func (w *DateWriter) appendISO(dst []byte, m *moment, offset int) []byte {
	var stored [11]byte
	dst, _ = decode.AppendDateTime(dst, m.appendStored(stored[:0])) // m has been checked
	if !w.zoned {
		return dst
	}
	minutes := max(offset, -offset) / 60
	dst = appendPadded(appendOffsetSign(dst, offset), minutes/60, 2)
	return appendPadded(append(dst, ':'), minutes%60, 2)
}

// readISO takes a day, and as much of a time as there is. Only a zoned value has an offset, and it must.
func (r *reading) readISO(kind Kind) bool {
	ok := true
	number := func(size int) int {
		n, count := r.digits(size)
		ok = ok && count == size
		return n
	}
	after := func(mark byte) int {
		ok = r.take(mark) && ok
		return number(2)
	}
	r.skipBlanks()
	bc := r.take('-')
	if r.Year = number(4); bc {
		r.Year = -r.Year
	}
	r.Month, r.Day = after('-'), after('-')
	if r.take('T') || r.take(' ') && isDigit(r.here()) {
		r.Hour, r.Minute = number(2), after(':')
		if r.take(':') {
			if r.Second = number(2); r.take('.') {
				ok = r.readFraction(9) && ok && (kind != Date || r.Nanos == 0)
			}
		}
	}
	if r.skipBlanks(); kind == Zoned && !r.take('Z') {
		if r.west = r.take('-'); !r.west && !r.take('+') {
			return false
		}
		r.zoneHours, r.zoneMinutes = number(2), after(':')
	}
	r.skipBlanks()
	return ok && r.ended()
}
