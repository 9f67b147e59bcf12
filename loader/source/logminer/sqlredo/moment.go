package sqlredo

import (
	"errors"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
)

const (
	firstYear     = -4712
	lastYear      = 9999
	secondsPerDay = 24 * 60 * 60
)

// moment is a date and time in Oracle's calendar, which package time cannot
// hold: it has 29 February 1500, and no year 0.
type moment struct {
	year, month, day            int
	hour, minute, second, nanos int
	// offset is in seconds east of UTC, and is known if zoned is set.
	offset int
	zoned  bool
}

// Clock reads the TIMESTAMP cell of an export, by the rules for a date that
// brings no format. The result is the wall clock, labelled UTC.
func (c *Converter) Clock(text string) (time.Time, error) {
	m, err := c.moment(Literal{Kind: Date, Text: []byte(text)})
	if err != nil {
		return time.Time{}, err
	}
	if m.zoned && m.offset != 0 {
		return time.Time{}, unclear("the time has a zone, which the TIMESTAMP column of V$LOGMNR_CONTENTS has not")
	}
	wall := m.wall()
	if wall.Day() != m.day {
		return time.Time{}, invalid("time of a change", "its day is only in the Julian calendar")
	}
	return wall, nil
}

func (c *Converter) appendTime(dst []byte, column *change.Column, value Literal) ([]byte, error) {
	m, err := c.moment(value)
	if err != nil {
		return nil, err
	}
	return c.store(dst, column, m)
}

func (c *Converter) store(dst []byte, column *change.Column, m moment) ([]byte, error) {
	switch {
	case column.Type == change.TimestampZoned:
		if !m.zoned {
			return nil, change.Stopf("the TIMESTAMP WITH TIME ZONE is written without its zone").
				WithCure("export again with NLS_TIMESTAMP_TZ_FORMAT = 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM'")
		}
		if err := m.move(0); err != nil {
			return nil, err
		}
		// The seconds in the offset of a local mean time are dropped here, but count in the instant.
		return encode.Zone(m.appendDate(dst), m.nanos, m.offset/60), nil
	case column.Type == change.TimestampLocal:
		if err := m.localize(c.Zone, column.Zone); err != nil {
			return nil, err
		}
	case m.zoned:
		return nil, errors.New("the value has a time zone, which the column's type cannot hold")
	case column.Type == change.Date && m.nanos != 0:
		return nil, errors.New("the value has a fraction of a second, which a DATE cannot hold")
	}
	return encode.Fraction(m.appendDate(dst), m.nanos), nil
}

func (m *moment) appendDate(dst []byte) []byte {
	return encode.Date(dst, m.year, m.month, m.day, m.hour, m.minute, m.second)
}

func (m *moment) check() error {
	// Before the common era, a leap year may be counted by its own number too.
	leapDayBC := m.year < 0 && m.year%4 == 0 && m.month == 2 && m.day == 29
	switch {
	case m.year == 0 || m.year < firstYear || m.year > lastYear:
		return invalid("date", "its year is out of range")
	case m.month < 1 || m.month > 12 || m.day < 1 || m.day > decode.MonthLength(m.isoYear(), m.month) && !leapDayBC:
		return invalid("date", "its month or day is out of range")
	case m.hour > 23 || m.minute > 59 || m.second > 59:
		return invalid("date", "its time of day is out of range")
	}
	return nil
}

// isoYear counts 1 BC as 0.
func (m *moment) isoYear() int {
	if m.year < 0 {
		return m.year + 1
	}
	return m.year
}

// wall reads the fields as UTC. It is some days off before the reform, when no zone had any rules.
func (m *moment) wall() time.Time {
	return time.Date(m.isoYear(), time.Month(m.month), m.day, m.hour, m.minute, m.second, m.nanos, time.UTC)
}

// move sets the fields to what a clock at another offset shows. It leaves m.offset as it is.
func (m *moment) move(offset int) error {
	if offset == m.offset {
		return nil
	}
	before := *m
	m.add(offset - m.offset)
	back := *m
	if back.add(m.offset - offset); back != before {
		return invalid("date", "its day is not in the calendar")
	}
	return m.check()
}

func (m *moment) add(seconds int) {
	seconds += m.hour*3600 + m.minute*60 + m.second
	for ; seconds < 0; seconds += secondsPerDay {
		m.step(decode.PreviousDay)
	}
	for ; seconds >= secondsPerDay; seconds -= secondsPerDay {
		m.step(decode.NextDay)
	}
	m.hour, m.minute, m.second = seconds/3600, seconds/60%60, seconds%60
}

func (m *moment) step(to func(year, month, day int) (int, int, int)) {
	if m.year, m.month, m.day = to(m.isoYear(), m.month, m.day); m.year <= 0 {
		m.year-- // back from ISO numbering
	}
}
