package mined

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/redoload/redoload/regress/model"
)

// DateFormat is the session's NLS_DATE_FORMAT.
const DateFormat = "SYYYY-MM-DD HH24:MI:SS"

// Literal returns a value as SQL_REDO spells it. It works from the value's text,
// so one that has only storage bytes comes as HEXTORAW.
func Literal(t model.Type, value model.Value) string {
	if value.Text == "" {
		return rawLiteral(t, value)
	}
	switch text := value.Text; t.Kind {
	case model.KindNumber:
		return "'" + number(text) + "'"
	case model.KindBinaryFloat:
		return "'" + float(text, 32, 9) + "'"
	case model.KindBinaryDouble:
		return "'" + float(text, 64, 17) + "'"
	case model.KindNChar, model.KindNVarchar, model.KindNCLOB:
		return unistr(text)
	case model.KindRaw, model.KindLongRaw, model.KindBLOB:
		return hexLiteral(value.Stored)
	case model.KindDate:
		return "TO_DATE('" + clock(text) + "', '" + DateFormat + "')"
	case model.KindTimestamp:
		return "TO_TIMESTAMP('" + withFraction(clock(text), 9) + "')"
	case model.KindTimestampZoned, model.KindTimestampLocal:
		cut := len(text) - len("+00:00")
		wall := withFraction(clock(text[:cut]), 9)
		if t.Kind == model.KindTimestampZoned {
			wall += " " + text[cut:]
		}
		return "TO_TIMESTAMP_TZ('" + wall + "')"
	case model.KindIntervalYear, model.KindIntervalDay:
		return interval(t, text)
	}
	return textLiteral(value.Text)
}

// rawLiteral spells a value whose type the dictionary no longer knows.
func rawLiteral(t model.Type, value model.Value) string {
	switch {
	case value.IsNull():
		return "NULL"
	case value.Empty && t.Kind == model.KindBLOB:
		return "EMPTY_BLOB()"
	case value.Empty:
		return "EMPTY_CLOB()"
	case value.Text != "" && (t.Kind == model.KindCLOB || t.Kind == model.KindNCLOB):
		return hexLiteral(model.NationalText(value.Text).Stored)
	}
	return hexLiteral(value.Stored)
}

func textLiteral(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

func hexLiteral(s string) string { return "HEXTORAW('" + hex.EncodeToString([]byte(s)) + "')" }

func unistr(s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		switch {
		case unit == '\\':
			out = append(out, `\\`...)
		case unit < 0x80:
			out = append(out, byte(unit))
		default:
			out = fmt.Appendf(out, `\%04X`, unit)
		}
	}
	return "UNISTR(" + textLiteral(string(out)) + ")"
}

// number drops the zero before a point, and takes an exponent beyond 40 characters.
func number(text string) string {
	unsigned := strings.TrimPrefix(text, "-")
	sign := text[:len(text)-len(unsigned)]
	if strings.HasPrefix(unsigned, "0.") {
		unsigned = unsigned[1:]
	}
	if len(unsigned) <= 40 {
		return sign + unsigned
	}
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	exponent := len(digits) - len(fraction) - 1
	return fmt.Sprintf("%s%sE%+03d", sign, shortest(digits[:1]+"."+digits[1:]), exponent)
}

// shortest keeps at least one digit after the point.
func shortest(mantissa string) string { return withFraction(strings.TrimRight(mantissa, "0"), 1) }

func float(text string, bits, digits int) string {
	f, _ := strconv.ParseFloat(text, bits) // the model wrote it
	switch {
	case math.IsNaN(f):
		return "Nan"
	case math.IsInf(f, 0):
		return strings.TrimSuffix(text, "inity")
	case f == 0:
		return text
	}
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(f, 'E', digits-1, bits), "E")
	exponent, _ := strconv.Atoi(power)
	return fmt.Sprintf("%sE%+04d", shortest(mantissa), exponent)
}

// clock rewrites an ISO 8601 time, whose year 0 is Oracle's 1 BC.
func clock(iso string) string {
	end := 1 + strings.IndexByte(iso[1:], '-')
	year, _ := strconv.Atoi(iso[:end]) // the model wrote it
	if year <= 0 {
		year--
	}
	return fmt.Sprintf("% 05d%s", year, strings.Replace(iso[end:], "T", " ", 1))
}

// withFraction pads a fraction to at least so many digits.
func withFraction(s string, digits int) string {
	whole, fraction, _ := strings.Cut(s, ".")
	if fraction += strings.Repeat("0", max(0, digits-len(fraction))); fraction == "" {
		return whole
	}
	return whole + "." + fraction
}

// interval pads the fields of an ISO 8601 duration to the column's precisions.
func interval(t model.Type, iso string) string {
	sign := "+"
	if iso[0] == '-' {
		sign = "-"
	}
	fields := strings.FieldsFunc(iso, func(r rune) bool { return r != '.' && (r < '0' || r > '9') })
	leading, digits := 2, 6
	if first, _, _ := strings.Cut(t.Declared, " TO "); strings.Contains(first, "(") {
		leading = t.Sizes[0]
	}
	if t.Kind == model.KindIntervalYear {
		return fmt.Sprintf("TO_YMINTERVAL('%s%0*s-%02s')", sign, leading, fields[0], fields[1])
	}
	if strings.HasSuffix(t.Declared, ")") {
		digits = t.Sizes[len(t.Sizes)-1]
	}
	seconds, fraction, _ := strings.Cut(fields[3], ".")
	wall := fmt.Sprintf("%02s:%02s:%02s.%s", fields[1], fields[2], seconds, fraction)
	return fmt.Sprintf("TO_DSINTERVAL('%s%0*s %s')", sign, leading, fields[0], withFraction(wall, digits))
}
