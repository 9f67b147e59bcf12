package picture

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// DateWriter is a compiled model for TO_CHAR of a date.
type DateWriter struct {
	elements []element
	length   int
	// iso is for the empty model.
	iso, zoned, countsDays bool
}

// CompileDateWriter compiles a model for values of a kind. FF without a digit writes precision digits.
// The empty model writes ISO 8601, as the targets do.
func CompileDateWriter(model string, kind Kind, precision int) (*DateWriter, error) {
	w := &DateWriter{iso: model == "", zoned: kind == Zoned}
	if w.iso {
		w.length = len("-4711-01-01T00:00:00") + [...]int{Timestamp: len(".123456789"), Zoned: len(".123456789+00:00")}[kind]
		return w, nil
	}
	var err error
	if w.elements, err = split(model, kind); err == nil && len(w.elements) == 0 {
		err = errors.New("has nothing to write")
	}
	if err != nil {
		return nil, fmt.Errorf("the date format %w", err)
	}
	for i := range w.elements {
		e := &w.elements[i]
		if e.field == fraction && e.width == 0 {
			e.width = min(max(precision, 0), 9)
		}
		w.length += e.width
		w.countsDays = w.countsDays || e.field >= week
	}
	return w, nil
}

// MaxLength returns the greatest length of what Format appends, in bytes.
func (w *DateWriter) MaxLength() int { return w.length }

// Format appends TO_CHAR of a stored DATE or TIMESTAMP (7 or 11 bytes).
// A zoned value is stored in UTC, and is written as the time at offset seconds east of it. Others have offset 0.
func (w *DateWriter) Format(dst, stored []byte, offset int) ([]byte, error) {
	offset -= offset % 60 // an offset is written without seconds, so those of a local mean time go into the time of day
	m, err := readMoment(stored, offset)
	switch {
	case err != nil:
		return dst, err
	case w.iso:
		return w.appendISO(dst, &m, offset), nil
	case w.countsDays && m.Year < 1:
		return dst, errUncounted
	}
	for i := range w.elements {
		dst = w.elements[i].append(dst, &m, offset)
	}
	return dst, nil
}

func (e *element) append(dst []byte, m *moment, offset int) []byte {
	width := e.width
	switch e.field {
	case punctuation, quoted:
		return append(dst, e.text...)
	case radixMark:
		return append(dst, '.')
	case monthName:
		return e.appendName(dst, time.Month(m.Month).String())
	case weekdayName:
		return e.appendName(dst, time.Weekday(m.weekday()).String())
	case meridian:
		return e.appendName(dst, e.names()[m.Hour/12])
	case era:
		return e.appendName(dst, e.names()[min(max(m.Year, 0), 1)])
	case fraction:
		return appendPadded(dst, m.Nanos, 9)[:len(dst)+width]
	case signedYear:
		if width--; m.Year < 1 {
			dst = append(dst, '-')
		} else if !e.trim {
			dst = append(dst, ' ')
		}
	case zoneHour:
		dst, width = appendOffsetSign(dst, offset), width-1
	}
	if e.trim {
		width = 1
	}
	return appendPadded(dst, e.number(m, max(offset, -offset)), width)
}

func appendOffsetSign(dst []byte, offset int) []byte {
	if offset < 0 {
		return append(dst, '-')
	}
	return append(dst, '+')
}

func (e *element) number(m *moment, offset int) int {
	switch e.field {
	case year, signedYear, roundedYear:
		return max(m.signedYear(), -m.signedYear()) % int(math.Pow10(e.width))
	case quarter:
		return (m.Month + 2) / 3
	case month:
		return m.Month
	case day:
		return m.Day
	case hour12:
		return (m.Hour+11)%12 + 1
	case hour24:
		return m.Hour
	case minute:
		return m.Minute
	case second:
		return m.Second
	case secondOfDay:
		return m.seconds()
	case zoneHour:
		return offset / 3600
	case zoneMinute:
		return offset / 60 % 60
	case week:
		return (m.dayOfYear() + 6) / 7
	case isoWeek:
		return (m.dayNumber()-isoYearStart(m.isoYear()))/7 + 1
	case isoYear:
		return m.isoYear()
	case dayOfYear:
		return m.dayOfYear()
	case julianDay:
		return m.dayNumber()
	}
	return m.weekday() + 1
}

// appendName writes a name in the case of the element's first two letters. AM and AD go by the first alone.
func (e *element) appendName(dst []byte, name string) []byte {
	lowerFirst := isLower(e.text[0])
	lowerRest := lowerFirst || isLower(e.text[1]) && e.field != meridian && e.field != era
	for i := range min(len(name), e.width) {
		c := upper(name[i])
		if isLetter(c) && (lowerFirst || lowerRest && i > 0) {
			c |= 0x20
		}
		dst = append(dst, c)
	}
	for i := len(name); i < e.width && !e.trim; i++ {
		dst = append(dst, ' ')
	}
	return dst
}
