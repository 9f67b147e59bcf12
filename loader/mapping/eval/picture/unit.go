package picture

import (
	"errors"
	"strings"

	"github.com/redoload/redoload/loader/oracle/decode"
)

// Unit is what ROUND and TRUNC of a date go by. The zero Unit is the day.
type Unit uint8

const (
	toDay Unit = iota
	toHour
	toMinute
	toMonth
	toQuarter
	toYear
	// The rest are refused before the year 1.
	toCentury
	toISOYear
	toSunday
	toMonday
	toWeekOfYear
	toWeekOfMonth
)

// CompileUnit returns the unit with one of Oracle's names. The empty name is the day.
func CompileUnit(name string) (Unit, error) {
	switch strings.ToUpper(name) {
	case "", "DDD", "DD", "J":
		return toDay, nil
	case "HH", "HH12", "HH24":
		return toHour, nil
	case "MI":
		return toMinute, nil
	case "MONTH", "MON", "MM", "RM":
		return toMonth, nil
	case "Q":
		return toQuarter, nil
	case "SYYYY", "YYYY", "YEAR", "SYEAR", "YYY", "YY", "Y", "RRRR", "RR":
		return toYear, nil
	case "CC", "SCC":
		return toCentury, nil
	case "IYYY", "IYY", "IY", "I":
		return toISOYear, nil
	case "DAY", "DY", "D":
		return toSunday, nil
	case "IW":
		return toMonday, nil
	case "WW":
		return toWeekOfYear, nil
	case "W":
		return toWeekOfMonth, nil
	}
	return 0, errors.New("this is not a unit of a date (CC, YYYY, IYYY, Q, MM, WW, IW, W, DAY, DD, HH and MI are)")
}

// Trunc appends the DATE at which a value's unit starts. The value is given as to DateWriter.Format.
func (u Unit) Trunc(dst, stored []byte, offset int) ([]byte, error) {
	return u.apply(dst, stored, offset, false)
}

// Round is like Trunc, but from the middle of a unit on it gives the start of the next.
func (u Unit) Round(dst, stored []byte, offset int) ([]byte, error) {
	return u.apply(dst, stored, offset, true)
}

func (u Unit) apply(dst, stored []byte, offset int, round bool) ([]byte, error) {
	m, err := readMoment(stored, offset-offset%60)
	switch {
	case err != nil:
		return dst, err
	case u > toYear && m.Year < 1:
		return dst, errUncounted
	case u <= toMinute:
		m.toClock([...]int{toDay: secondsPerDay, toHour: 3600, toMinute: 60}[u], round)
	case u <= toCentury:
		m.toMonths(u, round)
	default:
		m.toWeeks(u, round)
	}
	if m.Year > lastYear {
		return dst, errYearRange
	}
	return m.appendDate(dst), nil
}

func (m *moment) toClock(size int, round bool) {
	seconds := m.seconds()
	if round {
		seconds += size / 2
	}
	if seconds -= seconds % size; seconds == secondsPerDay {
		m.Year, m.Month, m.Day = decode.NextDay(m.Year, m.Month, m.Day)
		seconds = 0
	}
	m.setSeconds(seconds)
}

func (m *moment) toMonths(u Unit, round bool) {
	size := [...]int{toMonth: 1, toQuarter: 3, toYear: 12, toCentury: 1200}[u]
	// Counted from a year that starts a century and is before all dates.
	const origin = -4799
	months := (m.Year-origin)*12 + m.Month - 1
	if round {
		// The middle of an odd number of months is the 16th.
		if months += size / 2; size%2 == 1 && m.Day >= 16 {
			months++
		}
	}
	months -= months % size
	*m = moment{Year: origin + months/12, Month: months%12 + 1, Day: 1}
}

func (m *moment) toWeeks(u Unit, round bool) {
	n := m.dayNumber()
	var start int
	switch u {
	case toISOYear:
		year := m.isoYear()
		if round && n >= dayNumber(year, 7, 1) {
			year++
		}
		start, round = isoYearStart(year), false
	case toSunday:
		start = n - m.weekday()
	case toMonday:
		start = n - n%7
	case toWeekOfYear:
		start = n - (m.dayOfYear()-1)%7
	default:
		start = n - (n-dayNumber(m.Year, m.Month, 1))%7
	}
	if round && (n-start)*secondsPerDay+m.seconds() >= 7*secondsPerDay/2 {
		start += 7
	}
	m.setDayNumber(start)
	m.setSeconds(0)
}
