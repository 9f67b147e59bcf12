package picture

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
)

var (
	errNoSuchDay    = errors.New("the text names a month or a day that does not exist")
	errNoSuchTime   = errors.New("the text names a time of day or an offset that does not exist")
	errWrongWeekday = errors.New("the text's day of the week is not that of its date")
	errNotQuoted    = errors.New("the text does not match its date format at a part in double quotes")
	errTextLeft     = errors.New("the text goes on after the end of its date format")
)

// part is a set of the things that a text tells about a date.
type part uint16

const (
	hasYear part = 1 << iota
	hasMonth
	hasDay
	hasEra
	hasWeekday
	hasHour
	hasMinute
	hasSecond
	hasMeridian
	hasFraction
	hasZoneHour
	hasZoneMinute

	timeOfDay = hasHour | hasMinute | hasSecond | hasMeridian | hasFraction
)

func (f field) parts() part {
	return [weekdayName + 1]part{
		year: hasYear, roundedYear: hasYear, signedYear: hasYear | hasEra, era: hasEra,
		month: hasMonth, monthName: hasMonth, day: hasDay,
		dayOfYear: hasMonth | hasDay, julianDay: hasYear | hasEra | hasMonth | hasDay,
		weekday: hasWeekday, weekdayName: hasWeekday,
		hour12: hasHour, hour24: hasHour | hasMeridian, meridian: hasMeridian, minute: hasMinute, second: hasSecond,
		secondOfDay: timeOfDay &^ hasFraction, fraction: hasFraction, zoneHour: hasZoneHour, zoneMinute: hasZoneMinute,
	}[f]
}

// DateReader is a compiled model for TO_DATE.
type DateReader struct {
	elements []element
	kind     Kind
}

// CompileDateReader compiles a model that reads values of a kind; that of TO_DATE is Date.
// The empty model reads ISO 8601.
//
// Where Oracle looks at today's date, the rule is fixed: a model must give the year and the month,
// YY is 2000 to 2099, and RR is 1950 to 2049.
func CompileDateReader(model string, kind Kind) (*DateReader, error) {
	elements, err := split(model, kind)
	if err == nil && model != "" {
		err = checkReadable(elements, kind)
	}
	if err != nil {
		return nil, fmt.Errorf("the date format %w", err)
	}
	return &DateReader{elements, kind}, nil
}

func checkReadable(elements []element, kind Kind) error {
	var seen part
	for _, e := range elements {
		if e.field >= quarter && e.field <= isoYear {
			return fmt.Errorf("has %s, which can be written but not read", e.text)
		}
		if seen&e.field.parts() != 0 {
			earlier := slices.IndexFunc(elements, func(other element) bool { return other.field.parts()&e.field.parts() != 0 })
			return fmt.Errorf("has both %s and %s, which could disagree", elements[earlier].text, e.text)
		}
		seen |= e.field.parts()
	}
	switch {
	case seen&hasYear == 0 || seen&hasMonth == 0:
		return errors.New("lacks the year or the month, which Oracle would take from the day of the run")
	case seen&(hasMeridian|hasHour) == hasMeridian:
		return errors.New("has AM or PM without an hour")
	case kind == Zoned && seen&hasZoneHour == 0:
		return errors.New("lacks TZH, which Oracle would take from the session")
	}
	return nil
}

// Parse appends the value of a text as Oracle stores it: 7 bytes, or 11 if it has a fraction.
// A zoned value has 13: the time in UTC, and the offset.
func (p *DateReader) Parse(dst, text []byte) ([]byte, error) {
	r := reading{scanner: scanner{text: text}, moment: moment{Day: 1}}
	if len(p.elements) == 0 {
		if !r.readISO(p.kind) {
			return dst, errNotISO
		}
	} else if err := r.readAll(p.elements); err != nil {
		return dst, err
	}
	if err := r.check(); err != nil {
		return dst, err
	}
	if p.kind != Zoned {
		return r.appendStored(dst), nil
	}
	minutes := r.zoneHours*60 + r.zoneMinutes
	if r.west {
		minutes = -minutes
	}
	var local [7]byte
	utc, err := readMoment(r.appendDate(local[:0]), -minutes*60)
	if err != nil {
		return dst, err
	}
	return encode.Zone(utc.appendDate(dst), r.Nanos, minutes), nil
}

func (r *reading) check() error {
	switch {
	case r.Year < firstYear || r.Year > lastYear:
		return errYearRange
	case r.Month < 1 || r.Month > 12 || r.Day < 1 || r.Day > decode.MonthLength(r.Year, r.Month),
		r.Year == 1582 && r.Month == 10 && r.Day > 4 && r.Day < 15:
		return errNoSuchDay
	case r.Hour > 23 || r.Minute > 59 || r.Second > 59 || r.zoneHours > 15 || r.zoneMinutes > 59:
		return errNoSuchTime
	case r.has(weekday) && r.Year < 1:
		return errUncounted
	case r.has(weekday) && r.dayOfWeek != r.weekday():
		return errWrongWeekday
	}
	return nil
}
