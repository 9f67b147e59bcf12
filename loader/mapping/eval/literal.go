package eval

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping/eval/picture"
	"github.com/redoload/redoload/loader/oracle/encode"
)

func numberConstant(n int) *term { return constant(anyNumber(), integer(n).append(nil)) }

func textConstant(text string) *term { return constant(shape{kind: change.Char}, []byte(text)) }

func (c *compiler) literal(n *expression.Node) *term {
	switch {
	case n.Kind == expression.Number:
		return c.numberLiteral(n)
	case n.Kind == expression.String && len(n.Text) > mostText:
		return c.fail(n.Offset, "this text is longer than %d bytes; shorten it", mostText)
	case n.Kind == expression.String && n.Text != "":
		return textConstant(n.Text)
	case n.Kind == expression.Typed && n.Type.Name == "INTERVAL":
		return c.intervalLiteral(n)
	case n.Kind == expression.Typed:
		return c.timeLiteral(n)
	case n.Text == "TRUE":
		return constant(shape{kind: change.Boolean}, []byte{1})
	case n.Text == "FALSE":
		return constant(shape{kind: change.Boolean}, []byte{0})
	}
	return null()
}

func (c *compiler) numberLiteral(n *expression.Node) *term {
	digits := strings.TrimRight(n.Text, "FD")
	if kind, binary := map[string]change.Type{"F": change.BinaryFloat, "D": change.BinaryDouble}[n.Text[len(digits):]]; binary {
		if value, err := strconv.ParseFloat(digits, floatWidth(kind)); err == nil {
			return constant(shape{kind: kind}, appendFloat(nil, value, kind))
		}
		return c.fail(n.Offset, "%v", errNotFloat)
	}
	value, err := parseNumber([]byte(digits))
	if mantissa, _, _ := strings.Cut(digits, "E"); err != nil || value.sign() == 0 && strings.Trim(mantissa, "0.") != "" {
		return c.fail(n.Offset, "this number is out of range; a NUMBER lies between 1E-130 and 1E+126")
	}
	return constant(anyNumber(), value.append(nil))
}

// digitsOf returns how many digits of a fraction of a second are needed.
func digitsOf(nanos int64) int {
	_, scale := number{small: nanos, scale: mostFraction, known: true}.size()
	return scale
}

// isoTime returns the constant of the least type that holds a time in ISO 8601 form, or nil.
func isoTime(text []byte) *term {
	for _, kind := range [...]change.Type{change.Date, change.Timestamp, change.TimestampZoned} {
		reader, _ := picture.CompileDateReader("", shape{kind: kind}.pictureKind()) // it has no model to fail on
		if value, err := reader.Parse(nil, text); err == nil {
			return constant(shape{kind: kind, scale: digitsOf(fraction(value))}, value)
		}
	}
	return nil
}

// isoLiteral reads text that stands against a date.
func (c *compiler) isoLiteral(text *term) *term {
	t := isoTime(text.value)
	if t == nil {
		return c.fail(text.offset, "text cannot stand for a date, since Oracle would read it by the session's format; write DATE '2026-01-31', or TO_DATE(text, format)")
	}
	t.offset = text.offset
	return t
}

func (c *compiler) timeLiteral(n *expression.Node) *term {
	// Oracle takes fields of one digit too.
	text := regexp.MustCompile(`\.?\d+`).ReplaceAllStringFunc(n.Text, func(field string) string { return fmt.Sprintf("%02s", field) })
	// Oracle has no year 0: its -1 is 1 BC, which is 0 in ISO 8601.
	text = regexp.MustCompile(`^ *(-\d{4}|0000)`).ReplaceAllStringFunc(text, func(field string) string {
		if year, _ := strconv.Atoi(strings.TrimSpace(field)); year < 0 {
			return fmt.Sprintf("-%04d", -year-1)
		}
		return "no year"
	})
	switch t := isoTime([]byte(text)); {
	case n.Type.Name == "DATE" && (t == nil || t.kind != change.Date):
		return c.fail(n.Offset, "this is not a day of the calendar; write it as in DATE '2026-01-31'")
	case t == nil:
		return c.fail(n.Offset, "this is not a time of the calendar; write it as in TIMESTAMP '2026-01-31 23:59:00.5', and any zone as an offset such as +01:00")
	case n.Type.Name == "TIMESTAMP" && t.kind == change.Date:
		return t.as(shape{kind: change.Timestamp})
	default:
		return t
	}
}

func (c *compiler) intervalLiteral(n *expression.Node) *term {
	type field struct {
		name, before string
		// size is in months or seconds, and limit bounds the field unless it comes first.
		size, limit int64
	}
	fields := []field{{"YEAR", "", 12, 0}, {"MONTH", "-", 1, 12}}
	first, last, ranged := strings.Cut(n.Type.Suffix, " TO ")
	s := shape{kind: change.IntervalYear}
	if first != "YEAR" && first != "MONTH" {
		fields = []field{{"DAY", "", secondsPerDay, 0}, {"HOUR", " ", 3600, 24}, {"MINUTE", ":", 60, 60}, {"SECOND", ":", 1, 60}}
		s.kind = change.IntervalDay
	}
	leading := fields[0].size
	if !ranged {
		last = first
	}
	fields = fields[slices.IndexFunc(fields, func(f field) bool { return f.name == first }):]
	fields = fields[:slices.IndexFunc(fields, func(f field) bool { return f.name == last })+1]
	form := `^ *([-+]?)(\d{1,9})`
	for _, f := range fields[min(len(fields), 1):] {
		form += f.before + `(\d\d?)`
	}
	parts := regexp.MustCompile(form + `(?:\.(\d{0,9}))? *$`).FindStringSubmatch(n.Text)
	valid := len(fields) > 0 && parts != nil && (last == "SECOND" || parts[len(parts)-1] == "")
	var total int64
	for i := 0; valid && i < len(fields); i++ {
		value, _ := strconv.ParseInt(parts[2+i], 10, 64) // it is a few digits
		total, valid = total+value*fields[i].size, i == 0 || value < fields[i].limit
	}
	if !valid {
		return c.fail(n.Offset, "this is not an interval; write it as in INTERVAL '90' MINUTE, INTERVAL '1 12:30:00.5' DAY TO SECOND or INTERVAL '2-6' YEAR TO MONTH")
	}
	nanos, _ := strconv.ParseInt((parts[len(parts)-1] + "000000000")[:mostFraction], 10, 64)
	s.whole, s.scale = len(strconv.FormatInt(total/leading, 10)), digitsOf(nanos)
	if parts[1] == "-" {
		total, nanos = -total, -nanos
	}
	if s.kind == change.IntervalYear {
		return constant(s, encode.YearInterval(nil, total))
	}
	return constant(s, encode.DayInterval(nil, total, nanos))
}
