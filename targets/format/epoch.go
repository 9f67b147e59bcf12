package format

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// timeUnit is a unit of time, as its number of nanoseconds.
type timeUnit int64

const (
	inMillis timeUnit = 1e6
	inMicros timeUnit = 1e3
	inNanos  timeUnit = 1
)

// sinceEpoch counts the units from 1970 to a DATE or any TIMESTAMP. One without
// a zone is read as UTC. The fields are taken as they are into the Gregorian
// calendar, even before 1582, so that a reader gets the same fields back.
func sinceEpoch(column *change.Column, data []byte, unit timeUnit) (int64, error) {
	var text []byte
	var err error
	if column.Type == change.Date || column.Type == change.Timestamp {
		if seconds, nanos, ok := decode.Unix(data); ok {
			return unit.count(seconds, nanos)
		}
		text, err = decode.AppendDateTime(make([]byte, 0, 32), data) // this room stays on the stack
	} else {
		text, err = decode.Append(make([]byte, 0, 48), column, data)
	}
	if err != nil {
		return 0, err
	}
	seconds, nanos, err := readMoment(text)
	if err != nil {
		return 0, err
	}
	return unit.count(seconds, nanos)
}

// readMoment reads package decode's text of a date and time, with or without an offset.
func readMoment(text []byte) (seconds, nanos int64, err error) {
	sign := 1
	if text[0] == '-' {
		sign, text = -1, text[1:]
	}
	pair := func(at int) int { return int(text[at]-'0')*10 + int(text[at+1]-'0') }
	year, month, day := sign*(pair(0)*100+pair(2)), pair(5), pair(8)
	if month == 2 && day == 29 && (year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return 0, 0, inexactError("its day is only in the Julian calendar")
	}
	seconds = time.Date(year, time.Month(month), day, pair(11), pair(14), pair(17), 0, time.UTC).Unix()
	at := len("2006-01-02T15:04:05")
	if at < len(text) && text[at] == '.' {
		worth := int64(1e8)
		for at++; at < len(text) && text[at] >= '0'; at++ {
			nanos, worth = nanos+worth*int64(text[at]-'0'), worth/10
		}
	}
	if at < len(text) {
		offset := int64(pair(at+1)*3600 + pair(at+4)*60)
		if text[at] == '-' {
			offset = -offset
		}
		seconds -= offset
	}
	return seconds, nanos, nil
}

// count returns seconds plus nanos, of which there are 0 to 999,999,999, in the unit.
func (u timeUnit) count(seconds, nanos int64) (int64, error) {
	if nanos%int64(u) != 0 {
		return 0, inexactError(fmt.Sprintf("it is not a whole number of %s", u))
	}
	// The sum is worked out in 128 bits, and fits if the upper half is only the sign.
	perSecond := uint64(1e9 / u)
	high, low := bits.Mul64(uint64(seconds), perSecond)
	low, carry := bits.Add64(low, uint64(nanos/int64(u)), 0)
	if high += carry - uint64(seconds>>63)&perSecond; int64(high) != int64(low)>>63 {
		return 0, inexactError(fmt.Sprintf("its count of %s does not fit 64 bits", u))
	}
	return int64(low), nil
}

func (u timeUnit) String() string {
	switch u {
	case inMillis:
		return "milliseconds"
	case inMicros:
		return "microseconds"
	}
	return "nanoseconds"
}
