package picture

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// reading is the state of one text on its way to a date.
type reading struct {
	scanner
	moment
	// seen has a bit for each field that was read.
	seen                   uint32
	dayOfWeek, ordinal     int
	zoneHours, zoneMinutes int
	bc, pm, west           bool
}

func (r *reading) has(f field) bool { return r.seen&(1<<f) != 0 }

// readAll follows a model. Without FX, as in Oracle, blanks are free, any punctuation stands for any other
// or may be left out, numbers may be short, and the text may end before the time of day does.
func (r *reading) readAll(elements []element) error {
	for i := range elements {
		e := &elements[i]
		if !e.exact {
			if r.skipBlanks(); r.ended() && e.field.parts()&^timeOfDay == 0 {
				continue
			}
		}
		var next field
		if i+1 < len(elements) {
			next = elements[i+1].field
		}
		if ok := r.read(e, next); !ok && e.field == quoted {
			return errNotQuoted
		} else if !ok {
			return fmt.Errorf("the text does not match its date format at %q", e.text)
		}
		r.seen |= 1 << e.field
	}
	if !elements[len(elements)-1].exact {
		r.skipBlanks()
	}
	if !r.ended() {
		return errTextLeft
	}
	return r.combine()
}

func (r *reading) read(e *element, next field) (ok bool) {
	switch e.field {
	case punctuation, radixMark:
		return r.readPunctuation(e, next)
	case quoted:
		return e.exact && r.word(e.text) || !e.exact && r.word(strings.Trim(e.text, " "))
	case year, signedYear, roundedYear:
		return r.readYear(e, next)
	case month, monthName:
		if e.field == month && (e.exact || isDigit(r.here())) {
			r.Month, ok = r.number(e, e.width)
		} else {
			r.Month, ok = r.name(e, 1, 12, func(i int) string { return time.Month(i).String() })
		}
	case weekdayName:
		r.dayOfWeek, ok = r.name(e, 0, 6, func(i int) string { return time.Weekday(i).String() })
		r.seen |= 1 << weekday
	case weekday:
		r.dayOfWeek, ok = r.number(e, e.width)
		r.dayOfWeek--
	case era:
		r.bc = r.word("BC") || r.word("B.C.")
		return r.bc || r.word("AD") || r.word("A.D.")
	case meridian:
		r.pm = r.word("PM") || r.word("P.M.")
		return r.pm || r.word("AM") || r.word("A.M.")
	case fraction:
		if e.width == 0 {
			return r.readFraction(9)
		}
		return r.readFraction(e.width)
	case zoneHour:
		r.west = r.negative()
		r.zoneHours, ok = r.number(e, 2)
	case zoneMinute:
		r.zoneMinutes, ok = r.number(e, e.width)
	case day:
		r.Day, ok = r.number(e, e.width)
	case dayOfYear, julianDay:
		r.ordinal, ok = r.number(e, e.width)
	case hour12, hour24:
		r.Hour, ok = r.number(e, e.width)
	case minute:
		r.Minute, ok = r.number(e, e.width)
	case second:
		r.Second, ok = r.number(e, e.width)
	case secondOfDay:
		var n int
		n, ok = r.number(e, e.width)
		r.setSeconds(n)
	}
	return ok
}

func (r *reading) readPunctuation(e *element, next field) bool {
	mark := e.text[0]
	if e.field == radixMark {
		mark = '.'
	}
	if taken := r.take(mark); taken || e.exact {
		return taken
	}
	// A minus belongs to the number after it, if that may have one.
	if c := r.here(); isPunctuation(c) && !r.ended() && (c != '-' || next != signedYear && next != zoneHour) {
		r.at++
	}
	return true
}

func (r *reading) number(e *element, width int) (int, bool) {
	n, count := r.digits(width)
	return n, count == width || count > 0 && (!e.exact || e.trim)
}

func (r *reading) readFraction(most int) bool {
	n, count := r.digits(most)
	r.Nanos = n * int(math.Pow10(9-count))
	return count > 0
}

func (r *reading) readYear(e *element, next field) (ok bool) {
	if e.field == signedYear && !r.take(' ') {
		r.bc = r.negative()
	}
	width := 4
	if e.width == 2 && (e.exact || next.parts() != 0) {
		width = 2
	}
	start := r.at
	r.Year, ok = r.number(e, width)
	if r.at-start <= 2 && (e.width == 2 || e.field == roundedYear) {
		if r.Year += 2000; e.field == roundedYear && r.Year >= 2050 {
			r.Year -= 100
		}
	}
	return ok
}

// name takes the name of a month or a day, whole or in three letters. FX takes only the form of the element.
func (r *reading) name(e *element, first, last int, nameOf func(int) string) (int, bool) {
	for i := first; i <= last; i++ {
		name := nameOf(i)
		if (!e.exact || e.width > 3) && r.word(name) {
			for n := len(name); e.exact && !e.trim && n < e.width; n++ {
				if !r.take(' ') {
					return 0, false
				}
			}
			return i, true
		}
		if (!e.exact || e.width == 3) && r.word(name[:3]) {
			return i, true
		}
	}
	return 0, false
}

// combine settles what the elements mean together.
func (r *reading) combine() error {
	if r.has(hour12) && (r.Hour < 1 || r.Hour > 12) {
		return errNoSuchTime
	}
	if r.has(meridian) {
		if r.Hour %= 12; r.pm {
			r.Hour += 12
		}
	}
	switch {
	case r.has(julianDay):
		if r.ordinal < firstCountedDay {
			return errUncounted
		}
		r.setDayNumber(r.ordinal)
	case r.Year == 0:
		return errYearRange
	case r.bc && r.has(dayOfYear):
		return errUncounted
	case r.bc:
		r.Year = 1 - r.Year
	case r.has(dayOfYear):
		given := r.Year
		if r.setDayNumber(dayNumber(given, 1, 1) + r.ordinal - 1); r.Year != given {
			return errNoSuchDay
		}
	}
	return nil
}
