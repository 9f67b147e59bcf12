package picture

import (
	"errors"

	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
)

const (
	firstYear = -4711 // 4712 BC
	lastYear  = 9999
	// The Julian day numbers of 1 January 1 and of 15 October 1582, the first Gregorian day.
	firstCountedDay = 1721424
	reformDay       = 2299161
	secondsPerDay   = 24 * 60 * 60
)

var (
	errYearRange = errors.New("the date is not between 4712 BC and the year 9999")
	// Oracle's day numbers count a year 0 that its dates do not have, so there is no one right answer.
	errUncounted = errors.New("the date is before the year 1, where days and weeks are not counted")
)

// moment is a date and time in Oracle's calendar. Year 0 is 1 BC.
type moment decode.Fields

func readMoment(stored []byte, offset int) (moment, error) {
	fields, err := decode.ReadFields(stored, offset)
	if err == nil && (fields.Year < firstYear || fields.Year > lastYear) {
		err = errYearRange
	}
	return moment(fields), err
}

func (m *moment) appendDate(dst []byte) []byte {
	return encode.Date(dst, m.signedYear(), m.Month, m.Day, m.Hour, m.Minute, m.Second)
}

func (m *moment) appendStored(dst []byte) []byte { return encode.Fraction(m.appendDate(dst), m.Nanos) }

// signedYear is the year as Oracle writes it: -1 is 1 BC.
func (m *moment) signedYear() int {
	if m.Year < 1 {
		return m.Year - 1
	}
	return m.Year
}

func (m *moment) seconds() int   { return m.Hour*3600 + m.Minute*60 + m.Second }
func (m *moment) dayNumber() int { return dayNumber(m.Year, m.Month, m.Day) }
func (m *moment) dayOfYear() int { return m.dayNumber() - dayNumber(m.Year, 1, 1) + 1 }

// weekday is 0 for Sunday.
func (m *moment) weekday() int { return (m.dayNumber() + 1) % 7 }

func (m *moment) setSeconds(n int) { m.Hour, m.Minute, m.Second = n/3600, n/60%60, n%60 }

// dayNumber returns the Julian day number. Its years start in March, so that a leap day comes last.
func dayNumber(year, month, day int) int {
	if month < 3 {
		year, month = year-1, month+12
	}
	year += 4800
	julian := day + (153*(month-3)+2)/5 + 365*year + year/4 - 32083
	if gregorian := julian - year/100 + year/400 + 38; gregorian >= reformDay {
		return gregorian
	}
	return julian
}

func (m *moment) setDayNumber(n int) {
	centuries, days := 0, n+32082
	if n >= reformDay {
		centuries = (4*(n+32044) + 3) / 146097
		days = n + 32044 - 146097*centuries/4
	}
	years := (4*days + 3) / 1461
	days -= 1461 * years / 4
	months := (5*days + 2) / 153
	m.Year, m.Month, m.Day = 100*centuries+years-4800+months/10, months+3-12*(months/10), days-(153*months+2)/5+1
}

// isoYearStart returns the number of the Monday in the week of 4 January.
func isoYearStart(year int) int { return dayNumber(year, 1, 4) / 7 * 7 }

func (m *moment) isoYear() int {
	year := m.Year + 1
	for n := m.dayNumber(); n < isoYearStart(year); {
		year--
	}
	return year
}
