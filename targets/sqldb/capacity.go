package sqldb

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// isTextType reports whether a result of columnType is text.
func isTextType(declared string) bool {
	name, _, _ := strings.Cut(strings.ToLower(declared), "(")
	return slices.ContainsFunc([]string{"char", "text", "clob"}, func(word string) bool { return strings.Contains(name, word) })
}

// floats reports whether a column is a number whose point can be anywhere.
func floats(c *change.Column) bool {
	return c.Type == change.Float || c.Type == change.Number && c.Scale == change.NoScale
}

// digits returns how many a NUMBER with a scale has before and after its point.
func digits(c *change.Column) (before, after int) {
	const most = 38
	if c.Precision == 0 {
		return most - c.Scale, c.Scale
	}
	return c.Precision - c.Scale, c.Scale
}

// digits returns the same for the numbers that an integer or a decimal holds throughout.
func (s *storage) digits() (before, after int) {
	if s.class == classInteger {
		return len(strconv.FormatInt(s.most, 10)) - 1, 0
	}
	return s.precision - s.scale, s.scale
}

// holdsAll reports whether a target column has room for every value of the source's type.
// It leaves aside what no wider type would mend, such as a NaN or a day before the year 1.
func holdsAll(d catalog, source *change.Column, target *layoutColumn) bool {
	if _, err := d.converter(source, *target); err != nil {
		return false
	}
	switch s := &target.storage; s.class {
	case classInteger, classDecimal:
		if source.Type != change.Number && source.Type != change.Float || s.class == classDecimal && s.precision == 0 {
			return true
		}
		before, after := digits(source)
		roomBefore, roomAfter := s.digits()
		return !floats(source) && before <= roomBefore && after <= roomAfter && (s.class == classDecimal || s.least < 0)
	case classText, classBinary:
		return s.length == 0 || s.length >= longest(source, s.unit)
	case classTimestamp, classZoned:
		return source.Type == change.Date || source.Scale <= s.scale
	case classInterval:
		return source.Precision <= s.precision && source.Scale <= s.scale
	case classDate:
		return false
	default:
		return true
	}
}

// longest returns the length of a column's longest value, or a little less where that is not a matter of its declaration.
func longest(c *change.Column, u unit) int64 {
	switch {
	case c.Type.IsLOB() || c.Type == change.Long || c.Type == change.LongRaw:
		return maxValue
	case c.Type == change.Number && !floats(c):
		before, after := digits(c)
		return int64(1 + max(before, 1) + max(after, 0) + min(max(after, 0), 1))
	case floats(c):
		return 40
	case c.Type == change.Timestamp || c.Type == change.TimestampZoned || c.Type == change.TimestampLocal:
		return int64(len("2006-01-02T15:04:05.") + c.Scale)
	case c.Type == change.Boolean:
		return int64(len("false"))
	case c.Type == change.Raw:
		return int64(c.Length)
	case !c.Type.IsText():
		return int64(len("AAAAAAAAAAAAAAAAAA"))
	}
	length, inChars := int64(c.Length), strings.Contains(c.Declared, " CHAR)")
	switch {
	case u == inBytes && inChars:
		return 4 * length
	case u == inBytes && (c.Charset != change.AL32UTF8 || c.Recoded):
		return 3 * length
	case u == inUTF16 && inChars && c.Charset == change.AL32UTF8:
		return 2 * length
	}
	return length
}

// cover widens now, a source column that was another, until it also has room for all that s has.
// It reports false if they are of different kinds.
func (s *storage) cover(was, now *change.Column) bool {
	switch {
	case (s.class == classInteger || s.class == classDecimal) && isNumber(was) && isNumber(now):
		return floats(now) || s.coverNumber(was, now)
	case s.class == classText && was.Type.IsText() && now.Type.IsText(), s.class == classBinary && now.Type.IsBinary():
		if now.Length > 0 {
			now.Length = max(now.Length, int(min(s.length, math.MaxInt32)))
		}
		return true
	case s.class == classText:
		// The values are the loader's own text, and stay text.
		const room = 200
		*now = change.Column{Name: now.Name, Type: change.Varchar, Length: max(room, int(s.length), now.Length), Charset: change.AL32UTF8}
		return was.Type != change.Raw && !was.Type.IsText()
	case s.class == classInterval:
		now.Precision, now.Scale = max(now.Precision, s.precision), max(now.Scale, s.scale)
		return now.Type == was.Type
	case s.class == classFloat:
		return now.Type == change.BinaryDouble
	case s.class == classDate || s.class == classTimestamp || s.class == classZoned:
		if now.Type != change.Date {
			now.Scale = max(now.Scale, s.scale)
		}
		return now.Type == was.Type || was.Type == change.Date && now.Type == change.Timestamp
	}
	return false
}

func (s *storage) coverNumber(was, now *change.Column) bool {
	const most = 38
	before, after := digits(now)
	if !floats(was) {
		wasBefore, wasAfter := digits(was)
		before, after = max(before, wasBefore), max(after, wasAfter)
	}
	roomBefore, roomAfter := s.digits()
	// An integer has as much room as it has, whatever was asked for.
	if after = max(after, roomAfter, 0); s.class == classDecimal || roomBefore+after <= most {
		before = max(before, roomBefore)
	}
	if now.Precision, now.Scale = max(before, 0)+after, after; now.Precision > most {
		now.Precision, now.Scale = 0, change.NoScale
	}
	return true
}
