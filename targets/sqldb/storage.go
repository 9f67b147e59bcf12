package sqldb

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// storage says which values a target column holds exactly. Servers round and cut
// without an error, so each value is checked against it before it is bound.
type storage struct {
	class class
	// least and most bound an integer.
	least, most int64
	// precision is a decimal's digits, or 0 for any number of them; or a float's bits, 32 or 64.
	precision int
	// scale is a decimal's, or the digits in a fraction of a second.
	scale int
	// length is the most units of text or bytes, or 0 for any. padded says that a shorter value is filled up.
	length int64
	unit   unit
	padded bool
	// noNUL says that text cannot hold U+0000; ascii, that the character set may lack any other than those.
	noNUL, ascii bool
	// infinite says that a float or decimal holds NaN and the infinities.
	infinite bool
	// firstYear is the earliest that a date holds, in ISO numbering.
	firstYear int
}

// class is a family of types, and says what its converted values are.
type class uint8

const (
	classUnknown class = iota
	classInteger       // int64
	classDecimal       // a string of plain digits
	classFloat         // float64
	classBoolean       // int64, 0 or 1
	classText          // string
	classBinary        // []byte
	// The times are strings such as "2026-03-07 01:44:39.5", with " BC" at the end before the year 1.
	classDate
	classTimestamp
	// classZoned has an offset such as "+05:45" after the time.
	classZoned
	// classInterval has precision leading digits. Only its dialect converts to it.
	classInterval
)

// unit is what a text column's length counts.
type unit uint8

const (
	inBytes unit = iota
	inCharacters
	inUTF16
)

func (u unit) String() string { return [...]string{"bytes", "characters", "UTF-16 units"}[u] }

func integerOf(bits int) storage {
	return storage{class: classInteger, least: math.MinInt64 >> (64 - bits), most: math.MaxInt64 >> (64 - bits)}
}

// converter refuses a pair of types that would alter values as a rule. declared names the target's.
func (s storage) converter(source *change.Column, declared string) (converter, error) {
	t := source.Type
	isNumber, isFloat := t == change.Number || t == change.Float, t == change.BinaryFloat || t == change.BinaryDouble
	var convert converter
	switch {
	case s.class == classBinary && t.IsBinary():
		convert = func(data []byte) (any, error) { return data, s.checkLength(int64(len(data))) }
	case s.class == classText && !t.IsBinary():
		convert = throughText(source, s.text)
	case t == change.Boolean && (s.class == classBoolean || s.class == classInteger):
		convert = toBit(source)
	case s.class == classInteger && isNumber:
		convert = s.integer
	case s.class == classDecimal && isNumber:
		convert = throughText(source, s.decimal)
	case s.class == classFloat && isFloat && (s.precision == 64 || t == change.BinaryFloat):
		convert = s.float
	case s.class == classZoned && (t == change.TimestampZoned || t == change.TimestampLocal),
		(s.class == classTimestamp || s.class == classDate) && (t == change.Date || t == change.Timestamp):
		convert = throughText(source, s.moment)
	case s.class == classTimestamp && t == change.TimestampLocal:
		convert = throughText(source, s.inUTC)
	default:
		return nil, fmt.Errorf("its type %s would round or alter values of %s", declared, source.Declared)
	}
	hint := ""
	if s.class >= classDate {
		hint = "; a table that is created under sql~times~text holds every date"
	}
	return func(data []byte) (any, error) {
		arg, err := convert(data)
		if _, unfit := errors.AsType[misfit](err); unfit {
			return nil, fmt.Errorf("the value does not fit %s: %w%s", declared, err, hint)
		}
		return arg, err
	}, nil
}

// misfit is a sound value that its column cannot hold. It does not quote the value.
type misfit string

func (m misfit) Error() string { return string(m) }

// throughText converts a value's canonical text.
func throughText(source *change.Column, convert func(text []byte) (any, error)) converter {
	var scratch []byte
	return func(data []byte) (any, error) {
		if len(data) == 0 {
			return convert(nil)
		}
		text, err := decode.Append(scratch[:0], source, data)
		if err != nil {
			return nil, err
		}
		if cap(text) <= maxScratch {
			scratch = text
		}
		return convert(text)
	}
}

func (s *storage) checkLength(length int64) error {
	switch {
	case s.length > 0 && length > s.length:
		return misfit(fmt.Sprintf("it has %d %s, and there is room for %d", length, s.unit, s.length))
	case s.padded && length < s.length:
		return misfit(fmt.Sprintf("its %d %s would be padded to %d", length, s.unit, s.length))
	}
	return nil
}

func (s *storage) text(text []byte) (any, error) {
	if s.noNUL && bytes.IndexByte(text, 0) >= 0 {
		return nil, misfit("it holds the character U+0000")
	}
	if s.ascii && utf8.RuneCount(text) != len(text) {
		return nil, misfit("it is not ASCII, and the column's character set is not Unicode")
	}
	length := int64(len(text))
	if s.unit != inBytes && (s.padded || s.length > 0 && length > s.length) {
		length = 0
		for _, b := range text {
			if utf8.RuneStart(b) {
				length++
			}
			if b >= 0xF0 && s.unit == inUTF16 {
				length++
			}
		}
	}
	return string(text), s.checkLength(length)
}

func (s *storage) integer(data []byte) (any, error) {
	if n, ok := decode.Int64(data); ok && s.least <= n && n <= s.most {
		return n, nil
	}
	if _, err := decode.AppendNumber(nil, data); err != nil {
		return nil, err
	}
	return nil, misfit(fmt.Sprintf("it is not a whole number from %d to %d", s.least, s.most))
}

func (s *storage) decimal(text []byte) (any, error) {
	if text[len(text)-1] > '9' {
		if !s.infinite {
			return nil, misfit("it is infinite")
		}
		return string(text), nil
	}
	// Both count from the point. The first is negative for 0.001, and the second for 1000.
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(text, "-0"), []byte("."))
	before, after := len(whole), len(fraction)
	if before == 0 {
		before = len(bytes.TrimLeft(fraction, "0")) - after
	}
	if after == 0 {
		after = len(bytes.TrimRight(whole, "0")) - before
	}
	switch isZero := len(whole)+len(fraction) == 0; {
	case s.precision == 0 || isZero:
	case after > s.scale:
		return nil, misfit(fmt.Sprintf("it would be rounded to %d decimal places", s.scale))
	case before > s.precision-s.scale:
		return nil, misfit("it is too large")
	}
	return string(text), nil
}

func (s *storage) float(data []byte) (any, error) {
	f, err := decode.Float(data)
	if err == nil && !s.infinite && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return nil, misfit("it is NaN or infinite")
	}
	return f, err
}

// moment takes the text of a DATE or any TIMESTAMP, and may change it.
func (s *storage) moment(text []byte) (any, error) {
	const seconds = len("2006-01-02T15:04:05")
	text, negative := bytes.CutPrefix(text, []byte("-"))
	year := int(text[0]-'0')*1000 + int(text[1]-'0')*100 + int(text[2]-'0')*10 + int(text[3]-'0')
	if negative {
		year = -year
	}
	digits := 0
	for i := seconds + 1; i < len(text) && text[seconds] == '.' && text[i] >= '0'; i++ {
		digits++
	}
	switch {
	case year < s.firstYear:
		return nil, misfit(fmt.Sprintf("its year is before %d", s.firstYear))
	case string(text[5:10]) == "02-29" && year%100 == 0 && year%400 != 0:
		return nil, misfit("its day is only in the Julian calendar")
	case digits > s.scale:
		return nil, misfit(fmt.Sprintf("it has %d digits in its fraction of a second, and there is room for %d", digits, s.scale))
	case s.class == classDate && string(text[10:]) != "T00:00:00":
		return nil, misfit("it has a time of day")
	}
	if text[10] = ' '; s.class == classDate {
		text = text[:10]
	}
	if year < 1 {
		return fmt.Sprintf("%04d%s BC", 1-year, text[4:]), nil
	}
	return string(text), nil
}

// inUTC is moment for an instant that goes to a column without a zone.
func (s *storage) inUTC(text []byte) (any, error) {
	instant, err := time.Parse(time.RFC3339Nano, string(text))
	if year := instant.UTC().Year(); err != nil || year > 9999 {
		return nil, misfit("its day in UTC is outside the Gregorian years 0 to 9999")
	}
	return s.moment(instant.UTC().AppendFormat(text[:0], "2006-01-02T15:04:05.999999999"))
}
