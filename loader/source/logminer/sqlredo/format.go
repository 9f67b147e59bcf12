package sqlredo

import (
	"bytes"
	"time"
)

// element is one unit of an Oracle date format.
type element uint8

// The elements. Those from hour24 on belong to the time of day.
const (
	unknownElement element = iota
	blank
	punctuation
	quotedText
	modifier
	signedYear
	fullYear
	roundedFullYear
	roundedYear
	centuryYear
	era
	monthNumber
	monthWord
	dayNumber
	weekday
	hour24
	hour12
	minutes
	seconds
	radix
	fraction
	meridian
	zoneHour
	zoneMinute
	zoneRegion
	zoneDaylight
)

type spelling struct {
	name    string
	element element
}

// nextElement splits the first element off a format that is not empty.
func nextElement(format []byte) (e element, text, rest []byte) {
	switch format[0] {
	case ' ':
		return blank, nil, format[1:]
	case '-', '/', '.', ',', ':', ';':
		return punctuation, nil, format[1:]
	case '"':
		text, rest, _ = bytes.Cut(format[1:], []byte(`"`))
		return quotedText, text, rest
	}
	// A name comes before those that are its start.
	for _, s := range [...]spelling{
		{"dd", dayNumber}, {"mm", monthNumber}, {"month", monthWord}, {"mon", monthWord},
		{"yyyy", fullYear}, {"syyyy", signedYear}, {"rrrr", roundedFullYear}, {"rr", roundedYear}, {"yy", centuryYear},
		{"hh24", hour24}, {"hh12", hour12}, {"hh", hour12}, {"mi", minutes}, {"ss", seconds}, {"x", radix}, {"ff", fraction},
		{"am", meridian}, {"pm", meridian}, {"a.m.", meridian}, {"p.m.", meridian},
		{"tzh", zoneHour}, {"tzm", zoneMinute}, {"tzr", zoneRegion}, {"tzd", zoneDaylight},
		{"bc", era}, {"ad", era}, {"b.c.", era}, {"a.d.", era},
		{"day", weekday}, {"dy", weekday}, {"fm", modifier}, {"fx", modifier},
	} {
		if hasPrefixFold(format, s.name) {
			if rest = format[len(s.name):]; s.element == fraction && len(rest) > 0 && isDigit(rest[0]) {
				rest = rest[1:]
			}
			return s.element, nil, rest
		}
	}
	return unknownElement, nil, nil
}

func (e element) part() part {
	switch e {
	case signedYear, fullYear, roundedFullYear, roundedYear, centuryYear:
		return hasYear
	case monthNumber, monthWord:
		return hasMonth
	case dayNumber:
		return hasDay
	case hour24, hour12:
		return hasHour
	case minutes:
		return hasMinute
	case seconds:
		return hasSecond
	}
	return 0
}

func timeParts(format []byte) (parts part) {
	for len(format) > 0 {
		var e element
		e, _, format = nextElement(format)
		parts |= e.part()
	}
	return parts & wholeTime
}

// byFormat reads the text by a format, or only as far as the day. An error is
// a fault of the format; a text that does not match leaves r failed.
func (r *reading) byFormat(format []byte, dayOnly bool) error {
	for rest := format; len(rest) > 0; {
		e, text, after := nextElement(rest)
		if e == unknownElement {
			return unclear("the element at byte %d of the date format %q is not supported by this version", len(format)-len(rest), string(format))
		}
		if dayOnly && r.parts&wholeDate == wholeDate && e != blank && e != era {
			break
		}
		rest = after
		next := blank
		if len(rest) > 0 {
			next, _, _ = nextElement(rest)
		}
		r.peek()
		r.parts |= e.part()
		if e < hour24 {
			r.dayElement(e, next, text)
		} else {
			r.timeElement(e)
		}
	}
	return nil
}

func (r *reading) dayElement(e, next element, text []byte) {
	switch e {
	case punctuation:
		// A value without a fraction may lack the mark too.
		if next != fraction || r.here() == '.' || r.here() == ',' || r.here() == ':' {
			r.separator()
		}
	case quotedText:
		text = bytes.TrimSpace(text)
		if end := r.at + len(text); end <= len(r.text) && bytes.EqualFold(r.text[r.at:end], text) {
			r.at = end
		} else {
			r.fail("the quoted text")
		}
	case signedYear:
		r.year = r.sign() * r.digits(4, 4)
	case fullYear:
		r.year = r.digits(4, 4)
	case roundedFullYear, roundedYear, centuryYear:
		start, most := r.at, 4
		if next.part() != 0 && e != roundedFullYear {
			most = 2
		}
		if r.year = r.digits(2, most); r.at-start == 2 {
			r.year = withCentury(r.year, time.Now().Year(), e != centuryYear)
		} else if r.at-start != 4 {
			r.fail("a year")
		}
	case era:
		if r.bc = r.prefix("bc") || r.prefix("b.c."); !r.bc && !r.prefix("ad") && !r.prefix("a.d.") {
			r.fail("an era")
		}
	case monthNumber:
		r.month = r.digits(1, 2)
	case monthWord:
		r.month = r.monthName()
	case dayNumber:
		r.day = r.digits(1, 2)
	case weekday:
		r.run(isLetter)
	}
}

func (r *reading) timeElement(e element) {
	switch e {
	case hour24, hour12:
		r.hour, r.twelveHours = r.digits(1, 2), e == hour12
	case minutes:
		r.minute = r.digits(1, 2)
	case seconds:
		r.second = r.digits(1, 2)
	case radix:
		_ = r.take('.') || r.take(',')
	case fraction:
		r.nanos = r.nanoseconds()
	case meridian:
		if !r.takeMeridian() {
			r.fail("AM or PM")
		}
	case zoneHour:
		r.zoneHours()
	case zoneMinute:
		r.offsetMinutes = r.digits(1, 2)
	case zoneRegion:
		r.zone()
	case zoneDaylight:
		r.abbreviation()
	}
}

// withCentury completes a year of two digits as Oracle does: YY is in this
// century, and RR in the hundred years around the nearest turn of a century.
func withCentury(short, thisYear int, rounded bool) int {
	if !rounded {
		return thisYear/100*100 + short
	}
	turn := (thisYear + 50) / 100 * 100
	if short >= 50 {
		return turn - 100 + short
	}
	return turn + short
}
