package sqlredo

import (
	"time"

	"github.com/redoload/redoload/loader/change"
)

const (
	isoFormat = "YYYY-MM-DD HH24:MI:SS"
	dateCure  = "export again with ISO formats (NLS_DATE_FORMAT = 'SYYYY-MM-DD HH24:MI:SS', and the same with .FF9 for timestamps), " +
		"or give the format with the control-file line logminer~date_format~FORMAT"
)

func unclear(cause string, args ...any) error { return change.Stopf(cause, args...).WithCure(dateCure) }

// part is a set of the fields that a date's text has.
type part uint8

const (
	hasYear part = 1 << iota
	hasMonth
	hasDay
	hasHour
	hasMinute
	hasSecond

	wholeDate = hasYear | hasMonth | hasDay
	wholeTime = hasHour | hasMinute | hasSecond
)

// reading is one attempt at the text of a date.
type reading struct {
	scanner
	moment
	parts                        part
	twelveHours, meridian, pm    bool
	bc, west                     bool
	offsetHours, offsetMinutes   int
	regionName, zoneAbbreviation []byte
}

// moment reads a date by its own format, else by DateFormat, else as one of the
// forms that have only one meaning.
func (c *Converter) moment(value Literal) (moment, error) {
	iso := isISO(value.Format) || len(value.Format) == 0 && (c.DateFormat == "" || isISO(c.DateFormat))
	if iso {
		if m, ok := readISO(value.Text); ok {
			return m, m.check()
		}
	}
	start := reading{scanner: scanner{text: value.Text}}
	r := start
	if len(value.Format) > 0 {
		if err := r.byFormat(value.Format, false); err != nil {
			return moment{}, err
		}
		if !r.matched() {
			return moment{}, unclear("the date does not match its format %q, in which names must be English", value.Format)
		}
		return c.finish(&r)
	}
	if c.DateFormat != "" {
		// Timestamps have a format of their own, which as a rule writes the day in the same way.
		for _, dayOnly := range [...]bool{false, true} {
			if err := r.byFormat([]byte(c.DateFormat), dayOnly); err != nil {
				return moment{}, err
			}
			if dayOnly {
				r.anyTime()
			}
			if r.matched() {
				return c.finish(&r)
			}
			r = start
		}
	}
	cause := r.anyDay()
	if r.anyTime(); cause == "" && r.matched() {
		return c.finish(&r)
	}
	switch {
	case c.DateFormat != "":
		return moment{}, unclear("the date does not match the format %q of logminer~date_format", c.DateFormat)
	case cause == "":
		cause = "its form is not known"
	}
	return moment{}, unclear("the date has no format, and %s", cause)
}

func isISO[T string | []byte](format T) bool {
	return string(format) == isoFormat || string(format) == "S"+isoFormat
}

// readISO is the short way for the formats that a live session sets.
func readISO(text []byte) (m moment, ok bool) {
	const size = len("2006-01-02 15:04:05")
	sign := 1
	if len(text) > 0 && (text[0] == ' ' || text[0] == '-') {
		if text[0] == '-' {
			sign = -1
		}
		text = text[1:]
	}
	if len(text) < size || text[4] != '-' || text[7] != '-' || text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return m, false
	}
	ok = true
	pair := func(at int) int {
		ok = ok && isDigit(text[at]) && isDigit(text[at+1])
		return int(text[at]-'0')*10 + int(text[at+1]-'0')
	}
	m.year, m.month, m.day = sign*(pair(0)*100+pair(2)), pair(5), pair(8)
	m.hour, m.minute, m.second = pair(11), pair(14), pair(17)
	s := scanner{text: text, at: size}
	if s.here() == '.' {
		s.at++
		m.nanos = s.nanoseconds()
	}
	if s.ended() {
		return m, ok
	}
	at := s.at
	if len(text)-at != len("+02:00") || text[at] != '+' && text[at] != '-' || text[at+3] != ':' {
		return m, false
	}
	return m, m.setOffset(text[at] == '-', pair(at+1), pair(at+4)) && ok
}

func (m *moment) setOffset(west bool, hours, minutes int) bool {
	if m.zoned, m.offset = true, hours*3600+minutes*60; west {
		m.offset = -m.offset
	}
	return hours <= 15 && minutes <= 59
}

func (r *reading) matched() bool { return !r.failed() && r.ended() }

// finish settles what the parts mean together, and refuses a text that has lost some.
func (c *Converter) finish(r *reading) (moment, error) {
	switch missing := wholeTime &^ r.parts; {
	case r.parts&wholeDate != wholeDate:
		return moment{}, unclear("the date's format lacks the year, the month or the day")
	case missing != 0 && (c.DateFormat == "" || timeParts([]byte(c.DateFormat))&missing != 0):
		return moment{}, change.Stopf("the date is written without its whole time of day, which the export has lost").
			WithCure(dateCure + "; a FORMAT without a time, such as DD-MON-RR, accepts the loss")
	case r.twelveHours && !r.meridian:
		return moment{}, unclear("the date's format has a 12-hour clock without AM or PM")
	case r.twelveHours && (r.hour < 1 || r.hour > 12):
		return moment{}, invalid("date", "its hour is not on a 12-hour clock")
	case r.twelveHours:
		if r.hour %= 12; r.pm {
			r.hour += 12
		}
	}
	if r.bc && r.year > 0 {
		r.year = -r.year
	}
	if r.zoned && !r.setOffset(r.west, r.offsetHours, r.offsetMinutes) {
		return moment{}, invalid("date", "its offset is out of range")
	}
	if err := r.check(); err != nil || r.regionName == nil {
		return r.moment, err
	}
	zone, err := c.region(r.regionName)
	if err == nil {
		err = r.place(zone, r.zoneAbbreviation)
	}
	return r.moment, err
}

// anyDay reads a day that needs no format: its year has four digits, and comes
// first or beside a month's name. It returns why a day that it knows is ambiguous.
func (r *reading) anyDay() (cause string) {
	const shortYear = "its year has no century"
	sign := r.sign()
	var values, sizes [3]int // the size of a month's name is 0
	for i := range values {
		if i > 0 {
			r.separator()
		}
		if isLetter(r.peek()) {
			values[i] = r.monthName()
			continue
		}
		start := r.at
		values[i] = r.digits(1, 4)
		sizes[i] = r.at - start
	}
	short := func(i int) bool { return sizes[i] == 1 || sizes[i] == 2 }
	switch {
	case r.failed():
	case sizes[0] == 4 && sizes[1] <= 2 && short(2):
		r.year, r.month, r.day = sign*values[0], values[1], values[2]
	case sizes[2] == 2:
		return shortYear
	case sign < 0 || sizes[2] != 4:
		r.fail("a day")
	case short(0) && sizes[1] == 0:
		r.day, r.month, r.year = values[0], values[1], values[2]
	case sizes[0] == 0 && short(1):
		r.month, r.day, r.year = values[0], values[1], values[2]
	default:
		return "either its day or its month may come first"
	}
	r.parts |= wholeDate
	return ""
}

// anyTime reads what follows the day: a time, AM or PM, and a zone, as far as they are there.
func (r *reading) anyTime() {
	if r.ended() {
		return
	}
	if !r.take('T') && (r.at == 0 || r.text[r.at-1] != ' ') {
		r.fail("a space")
	}
	r.hour = r.digits(1, 2)
	r.separator()
	r.minute = r.digits(2, 2)
	r.parts |= hasHour | hasMinute
	if r.take(':') || r.take('.') {
		r.second = r.digits(2, 2)
		r.parts |= hasSecond
		if r.take('.') || r.take(',') {
			r.nanos = r.nanoseconds()
		}
	}
	r.twelveHours = r.takeMeridian()
	if !r.ended() {
		r.zone()
		r.abbreviation()
	}
}

func (r *reading) separator() {
	switch r.peek() {
	case '-', '/', '.', ',', ':', ';':
		r.at++
	default:
		if r.at == 0 || r.text[r.at-1] != ' ' {
			r.fail("a separator")
		}
	}
}

func (r *reading) monthName() int {
	r.peek()
	for month := time.January; month <= time.December; month++ {
		name := month.String()
		for _, size := range [...]int{len(name), 3} {
			if rest := r.text[r.at:]; len(rest) >= size && rest[0]&^0x20 == name[0] && hasPrefixFold(rest[1:], name[1:size]) {
				r.at += size
				return int(month)
			}
		}
	}
	r.fail("a month")
	return 0
}

func (r *reading) takeMeridian() bool {
	r.pm = r.keyword("pm") || r.prefix("p.m.")
	r.meridian = r.pm || r.keyword("am") || r.prefix("a.m.")
	return r.meridian
}

// zone reads an offset, Z or a region.
func (r *reading) zone() {
	switch c := r.peek(); {
	case r.keyword("z"):
		r.zoned = true
	case isLetter(c):
		r.regionName = r.run(isZoneByte)
	case c == '+' || c == '-':
		r.zoneHours()
		if r.take(':') || isDigit(r.here()) {
			r.offsetMinutes = r.digits(2, 2)
		}
	default:
		r.fail("a time zone")
	}
}

func (r *reading) zoneHours() {
	r.zoned, r.west = true, r.negative()
	r.offsetHours = r.digits(1, 2)
}

// abbreviation reads a name such as CEST, which Oracle writes only beside a region.
func (r *reading) abbreviation() {
	if r.peek(); !r.zoned {
		r.zoneAbbreviation = r.run(isZoneByte)
	}
}

func isZoneByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '/' || c == '_' || c == '-' || c == '+'
}
