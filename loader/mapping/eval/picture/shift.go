package picture

import (
	"errors"

	"github.com/redoload/redoload/loader/oracle/decode"
)

const nanosPerSecond = 1_000_000_000

var errShortMonth = errors.New("the month has no such day; add days instead, or TRUNC the date to its month first")

// AddTime appends a stored DATE or TIMESTAMP, moved by some seconds and by less than one more.
func AddTime(dst, stored []byte, seconds, nanos int64) ([]byte, error) {
	m, err := readMoment(stored, 0)
	if err != nil {
		return dst, err
	}
	// A second is borrowed, so that the division rounds down.
	nanos += int64(m.Nanos) + nanosPerSecond
	seconds += int64(m.seconds()) + nanos/nanosPerSecond - 1
	rest := (seconds%secondsPerDay + secondsPerDay) % secondsPerDay
	m.Nanos = int(nanos % nanosPerSecond)
	m.setSeconds(int(rest))
	if days := (seconds - rest) / secondsPerDay; days != 0 {
		day := int64(m.dayNumber()) + days
		if m.Year < 1 || day < firstCountedDay {
			return dst, errUncounted
		} else if day >= int64(dayNumber(lastYear+1, 1, 1)) {
			return dst, errYearRange
		}
		m.setDayNumber(int(day))
	}
	return m.appendStored(dst), nil
}

// AddMonths appends a stored DATE or TIMESTAMP, moved by some months. As in Oracle, the day must exist there.
func AddMonths(dst, stored []byte, months int64) ([]byte, error) {
	m, err := readMoment(stored, 0)
	months += int64(12*m.Year + m.Month - 1)
	switch {
	case err != nil:
		return dst, err
	case m.Year < 1 || months < 12:
		return dst, errUncounted
	case months/12 > lastYear:
		return dst, errYearRange
	}
	m.Year, m.Month = int(months/12), int(months%12)+1
	if m.Day > decode.MonthLength(m.Year, m.Month) || m.Year == 1582 && m.Month == 10 && m.Day > 4 && m.Day < 15 {
		return dst, errShortMonth
	}
	return m.appendStored(dst), nil
}

// Between returns the time from one stored DATE or TIMESTAMP to another, in parts whose signs do not differ.
func Between(from, to []byte) (seconds, nanos int64, err error) {
	a, err := readMoment(from, 0)
	if err != nil {
		return 0, 0, err
	}
	b, err := readMoment(to, 0)
	if err != nil {
		return 0, 0, err
	} else if a.Year < 1 || b.Year < 1 {
		return 0, 0, errUncounted
	}
	seconds, nanos = int64(b.dayNumber()-a.dayNumber())*secondsPerDay+int64(b.seconds()-a.seconds()), int64(b.Nanos-a.Nanos)
	switch {
	case seconds > 0 && nanos < 0:
		return seconds - 1, nanos + nanosPerSecond, nil
	case seconds < 0 && nanos > 0:
		return seconds + 1, nanos - nanosPerSecond, nil
	}
	return seconds, nanos, nil
}
