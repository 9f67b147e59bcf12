// Package literal spells values and names in ANSI SQL, for files and queues that hold statements.
package literal

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// Head is a comment to all but MySQL and MariaDB, where a backslash could otherwise end a literal.
const Head = "/*!50503 SET NAMES utf8mb4, sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES' */;\n"

// MostJoins keeps the parts of one text well within the depth of expression that engines allow.
const MostJoins = 200

// appendQuoted appends text with each quote written twice.
func appendQuoted(dst, text []byte, quote byte) []byte {
	for {
		at := bytes.IndexByte(text, quote)
		if at < 0 {
			return append(dst, text...)
		}
		dst, text = append(append(dst, text[:at+1]...), quote), text[at+1:]
	}
}

// TextForm chooses how to write a text. The clients of SQL engines cut a line at
// NUL and drop a CR at its end. So a literal is ended after each CR, and joined to the rest;
// text with a NUL or with many CRs gets Unicode escapes, which fewer engines know.
type TextForm struct {
	// OneLine asks for a literal without line breaks, as a comment needs it.
	OneLine bool

	nul, breaks bool
	returns     int
}

// See must be given all of the text first.
func (f *TextForm) See(piece []byte) {
	f.breaks = f.breaks || f.OneLine && bytes.ContainsAny(piece, "\r\n")
	f.nul = f.nul || bytes.IndexByte(piece, 0) >= 0
	f.returns += bytes.Count(piece, []byte{'\r'})
}

func (f *TextForm) escapes() bool { return f.nul || f.breaks || f.returns > MostJoins }

// Start returns the beginning of the literal. A quote ends it.
func (f *TextForm) Start() string {
	if f.escapes() {
		return "U&'"
	}
	return "'"
}

// Append appends a piece of the text, which may be cut anywhere.
func (f *TextForm) Append(dst, piece []byte) []byte {
	if f.escapes() {
		return escape(dst, piece, '\'')
	}
	for {
		line, rest, found := bytes.Cut(piece, []byte{'\r'})
		if dst = appendQuoted(dst, line, '\''); !found {
			return dst
		}
		dst, piece = append(dst, "\r' || '"...), rest
	}
}

// escape appends the inside of a literal or name that starts with U&.
func escape(dst, text []byte, quote byte) []byte {
	for i, b := range text {
		if b < ' ' || b == '\\' {
			dst = hex.AppendEncode(append(dst, `\00`...), text[i:i+1])
		} else {
			dst = appendQuoted(dst, text[i:i+1], quote)
		}
	}
	return dst
}

// Name returns a name in quotes, on one line.
func Name(name string) string {
	if strings.ContainsAny(name, "\x00\r\n") {
		return `U&"` + string(escape(nil, []byte(name), '"')) + `"`
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Append appends the literal for the text that JSON has for a value.
func Append(dst []byte, column *change.Column, text []byte) []byte {
	switch t := column.Type; {
	case t == change.Boolean:
		return append(dst, bytes.ToUpper(text)...)
	case t == change.Date || t == change.Timestamp:
		return append(appendTime(append(dst, "TIMESTAMP '"...), text), '\'')
	case t == change.TimestampZoned || t == change.TimestampLocal:
		// PostgreSQL ignores the offset in a TIMESTAMP literal.
		dst = appendTime(append(dst, "CAST('"...), text)
		return fmt.Appendf(dst, "' AS TIMESTAMP(%d) WITH TIME ZONE)", fractionDigits(text[:len(text)-len("+00:00")]))
	case t == change.IntervalYear || t == change.IntervalDay:
		return appendInterval(dst, text)
	case t != change.Number && t != change.Float && t != change.BinaryFloat && t != change.BinaryDouble || text[len(text)-1] > '9':
		// That includes NaN and the infinities: an engine that has them reads them from a string.
		var form TextForm
		form.See(text)
		return append(form.Append(append(dst, form.Start()...), text), '\'')
	case t == change.BinaryFloat:
		// Without the cast, the digits would not equal the REAL that they were stored as.
		return append(append(append(dst, "CAST("...), text...), " AS REAL)"...)
	}
	return append(dst, text...)
}

// appendTime turns ISO 8601 into SQL's form. ANSI has no years BC; engines
// differ on what a negative one means, but either know the suffix or refuse it.
func appendTime(dst, text []byte) []byte {
	date, clock, _ := bytes.Cut(text, []byte{'T'})
	digits, day := date[:len(date)-len("-01-01")], date[len(date)-len("-01-01"):]
	if digits[0] != '-' && string(digits) != "0000" {
		return append(append(append(dst, date...), ' '), clock...)
	}
	year, _ := strconv.Atoi(string(digits)) // the decoder wrote it
	return fmt.Appendf(dst, "%04d%s %s BC", 1-year, day, clock)
}

// fractionDigits counts the digits after the point.
func fractionDigits(text []byte) int {
	_, fraction, _ := bytes.Cut(text, []byte{'.'})
	return len(fraction)
}

// appendInterval puts the sign before the literal: inside it, PostgreSQL would apply it to the days alone.
// A precision is given only where ANSI's default is too small.
func appendInterval(dst, text []byte) []byte {
	if text[0] == '-' {
		dst = append(dst, '-')
	}
	parts := bytes.FieldsFunc(text, func(r rune) bool { return r != '.' && (r < '0' || r > '9') })
	precision := func(digits, usual int) string {
		if digits <= usual {
			return ""
		}
		return "(" + strconv.Itoa(digits) + ")"
	}
	if len(parts) == 2 {
		return fmt.Appendf(dst, "INTERVAL '%s-%s' YEAR%s TO MONTH", parts[0], parts[1], precision(len(parts[0]), 2))
	}
	return fmt.Appendf(dst, "INTERVAL '%s %s:%s:%s' DAY%s TO SECOND%s", parts[0], parts[1], parts[2], parts[3],
		precision(len(parts[0]), 2), precision(fractionDigits(parts[3]), 6))
}
