package format

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// sqlMostJoins keeps the parts of one text well within the depth of expression that engines allow.
const sqlMostJoins = 200

// literal adds a value of column i that is not absent.
func (e *sqlEncoder) literal(out *Buffer, row *change.Row, i int, value *change.Value) error {
	column, data := &row.Map.Columns[i], value.Data()
	switch {
	case value.IsNull():
		out.Bytes = append(out.Bytes, "NULL"...)
	case value.IsSpilled():
		return sqlStream(out, row, i, *value)
	case column.Type.IsBinary():
		out.Bytes = append(hex.AppendEncode(append(out.Bytes, "X'"...), data), '\'')
	case column.Type.IsText() && isPlainText(column, data, "'"):
		out.Bytes = append(append(append(out.Bytes, '\''), data...), '\'')
	default:
		text, err := e.text.of(row, i, data)
		if err != nil {
			return err
		}
		out.Bytes = sqlLiteral(out.Bytes, column, text)
	}
	return nil
}

func sqlStream(out *Buffer, row *change.Row, i int, value change.Value) error {
	start, appendPiece := "X'", hex.AppendEncode
	if row.Map.Columns[i].Type.IsText() {
		var form sqlTextForm
		if err := eachPiece(row, i, value, func(piece []byte) error { form.see(piece); return nil }); err != nil {
			return err
		}
		start, appendPiece = form.start(), form.appendPiece
	}
	out.Bytes = append(out.Bytes, start...)
	err := stream(out, row, i, value, appendPiece)
	out.Bytes = append(out.Bytes, '\'')
	return err
}

// sqlTextForm chooses how to write a text. The clients of SQL engines cut a line at
// NUL and drop a CR at its end. So a literal is ended after each CR, and joined to the rest;
// text with a NUL or with many CRs gets Unicode escapes, which fewer engines know.
type sqlTextForm struct {
	nul     bool
	returns int
}

func (f *sqlTextForm) see(piece []byte) {
	f.nul = f.nul || bytes.IndexByte(piece, 0) >= 0
	f.returns += bytes.Count(piece, []byte{'\r'})
}

func (f *sqlTextForm) escapes() bool { return f.nul || f.returns > sqlMostJoins }

func (f *sqlTextForm) start() string {
	if f.escapes() {
		return "U&'"
	}
	return "'"
}

func (f *sqlTextForm) appendPiece(dst, piece []byte) []byte {
	if f.escapes() {
		return sqlEscape(dst, piece, '\'')
	}
	for {
		line, rest, found := bytes.Cut(piece, []byte{'\r'})
		if dst = appendDoubling(dst, line, '\''); !found {
			return dst
		}
		dst, piece = append(dst, "\r' || '"...), rest
	}
}

// sqlEscape appends the inside of a literal or name that starts with U&.
func sqlEscape(dst, text []byte, quote byte) []byte {
	for i, b := range text {
		if b < ' ' || b == '\\' {
			dst = hex.AppendEncode(append(dst, `\00`...), text[i:i+1])
		} else {
			dst = appendDoubling(dst, text[i:i+1], quote)
		}
	}
	return dst
}

func sqlName(name string) string {
	if strings.ContainsAny(name, "\x00\r\n") {
		return `U&"` + string(sqlEscape(nil, []byte(name), '"')) + `"`
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// sqlLiteral appends the literal for the text that JSON has for a value.
func sqlLiteral(dst []byte, column *change.Column, text []byte) []byte {
	switch t := column.Type; {
	case t == change.Boolean:
		return append(dst, bytes.ToUpper(text)...)
	case t == change.Date || t == change.Timestamp:
		return append(sqlTime(append(dst, "TIMESTAMP '"...), text), '\'')
	case t == change.TimestampZoned || t == change.TimestampLocal:
		// PostgreSQL ignores the offset in a TIMESTAMP literal.
		dst = sqlTime(append(dst, "CAST('"...), text)
		return fmt.Appendf(dst, "' AS TIMESTAMP(%d) WITH TIME ZONE)", sqlFractionDigits(text[:len(text)-len("+00:00")]))
	case t == change.IntervalYear || t == change.IntervalDay:
		return sqlInterval(dst, text)
	case !isFiniteNumber(column, text):
		// That includes NaN and the infinities: an engine that has them reads them from a string.
		var form sqlTextForm
		form.see(text)
		return append(form.appendPiece(append(dst, form.start()...), text), '\'')
	case t == change.BinaryFloat:
		// Without the cast, the digits would not equal the REAL that they were stored as.
		return append(append(append(dst, "CAST("...), text...), " AS REAL)"...)
	}
	return append(dst, text...)
}

// sqlTime turns ISO 8601 into SQL's form. ANSI has no years BC; engines
// differ on what a negative one means, but either know the suffix or refuse it.
func sqlTime(dst, text []byte) []byte {
	date, clock, _ := bytes.Cut(text, []byte{'T'})
	digits, day := date[:len(date)-len("-01-01")], date[len(date)-len("-01-01"):]
	if digits[0] != '-' && string(digits) != "0000" {
		return append(append(append(dst, date...), ' '), clock...)
	}
	year, _ := strconv.Atoi(string(digits)) // the decoder wrote it
	return fmt.Appendf(dst, "%04d%s %s BC", 1-year, day, clock)
}

// sqlFractionDigits counts the digits after the point.
func sqlFractionDigits(text []byte) int {
	_, fraction, _ := bytes.Cut(text, []byte{'.'})
	return len(fraction)
}

// sqlInterval puts the sign before the literal: inside it, PostgreSQL would apply it to the days alone.
// A precision is given only where ANSI's default is too small.
func sqlInterval(dst, text []byte) []byte {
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
		precision(len(parts[0]), 2), precision(sqlFractionDigits(parts[3]), 6))
}
