package format

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"strconv"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// debeziumForm is a way to write a value.
type debeziumForm uint8

const (
	debeziumAsJSON debeziumForm = iota
	debeziumInt8
	debeziumInt16
	debeziumInt32
	debeziumInt64
	debeziumDecimal
	debeziumVariableDecimal
	debeziumNumberText
	debeziumFloat
	debeziumMillis
	debeziumMicros
	debeziumNanos
	debeziumTimeText
	debeziumZoned
	debeziumDuration
	debeziumIntervalText
)

// debeziumType gives the type that Debezium has for a column. It has none for
// BOOLEAN, LONG, LONG RAW and UROWID, which get the nearest plain one.
func debeziumType(c *change.Column, options grammar.DebeziumOptions) connectType {
	named := func(kind, name string, form debeziumForm, cure string) connectType {
		return connectType{kind: kind, name: "io.debezium." + name, version: 1, form: form, cure: cure}
	}
	const times, floats = "debezium~times~isostring", "debezium~floats~string"
	switch c.Type {
	case change.Number, change.Float:
		return debeziumNumberType(c, options.DecimalStrings)
	case change.BinaryFloat, change.BinaryDouble:
		if options.FloatStrings {
			return connectType{kind: "string", form: debeziumNumberText}
		} else if c.Type == change.BinaryFloat {
			return connectType{kind: "float", form: debeziumFloat, cure: floats}
		}
		return connectType{kind: "double", form: debeziumFloat, cure: floats}
	case change.Date, change.Timestamp:
		switch {
		case options.TimeStrings:
			return named("string", "time.IsoTimestamp", debeziumTimeText, "")
		case c.Type == change.Date || c.Scale <= 3:
			return named("int64", "time.Timestamp", debeziumMillis, times)
		case c.Scale <= 6:
			return named("int64", "time.MicroTimestamp", debeziumMicros, times)
		}
		return named("int64", "time.NanoTimestamp", debeziumNanos, times)
	case change.TimestampZoned, change.TimestampLocal:
		return named("string", "time.ZonedTimestamp", debeziumZoned, "")
	case change.IntervalYear, change.IntervalDay:
		if options.IntervalStrings {
			return named("string", "time.Interval", debeziumIntervalText, "")
		}
		return named("int64", "time.MicroDuration", debeziumDuration, "debezium~intervals~string")
	case change.XML:
		return named("string", "data.Xml", debeziumAsJSON, "")
	case change.Boolean:
		return connectType{kind: "boolean"}
	case change.Raw, change.LongRaw, change.BLOB:
		return connectType{kind: "bytes"}
	}
	return connectType{kind: "string"}
}

func debeziumNumberType(c *change.Column, asText bool) connectType {
	precision := cmp.Or(c.Precision, 38)
	whole, digits := c.Scale <= 0 && c.Scale != change.NoScale, precision-c.Scale
	t := connectType{cure: "debezium~decimals~string"}
	if whole && c.Scale < 0 && digits < 19 { // Debezium gives these as integers in every mode
		asText, t.cure = false, ""
	}
	switch {
	case asText:
		t.kind, t.form = "string", debeziumNumberText
	case c.Scale == change.NoScale:
		t.kind, t.form, t.name, t.version = "struct", debeziumVariableDecimal, "io.debezium.data.VariableScaleDecimal", 1
		t.fields, t.more = connectFields("int32:scale bytes:value"), `,"doc":"Variable scaled decimal"`
	case whole && digits < 3:
		t.kind, t.form = "int8", debeziumInt8
	case whole && digits < 5:
		t.kind, t.form = "int16", debeziumInt16
	case whole && digits < 10:
		t.kind, t.form = "int32", debeziumInt32
	case whole && digits < 19:
		t.kind, t.form = "int64", debeziumInt64
	default:
		t.kind, t.form, t.name, t.version = "bytes", debeziumDecimal, "org.apache.kafka.connect.data.Decimal", 1
		t.more = fmt.Sprintf(`,"parameters":{"scale":"%d","connect.decimal.precision":"%d"}`, c.Scale, precision)
	}
	return t
}

// appendValue appends a value that is in memory and not NULL.
func (e *debeziumEncoder) appendValue(dst []byte, f *debeziumField, data []byte) (_ []byte, err error) {
	column := f.column
	switch f.form {
	case debeziumInt8, debeziumInt16, debeziumInt32, debeziumInt64:
		// Connect would cut a wider value to the type's bits without a word.
		spare := 64 - 8<<(f.form-debeziumInt8)
		if n, ok := decode.Int64(data); ok && n<<spare>>spare == n {
			return strconv.AppendInt(dst, n, 10), nil
		}
		_, err = appendUnscaled(nil, data, 0, 0)
		return dst, cmp.Or(err, error(inexactError("it has too many digits")))
	case debeziumDecimal:
		e.scratch, err = appendUnscaled(e.scratch[:0], data, 0, column.Scale)
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), e.scratch), '"'), err
	case debeziumVariableDecimal:
		d, err := readDecimal(make([]byte, longestNumber), data)
		e.scratch = d.appendUnscaled(e.scratch[:0])
		dst = append(strconv.AppendInt(append(dst, `{"scale":`...), int64(d.scale), 10), `,"value":"`...)
		return append(base64.StdEncoding.AppendEncode(dst, e.scratch), `"}`...), err
	case debeziumMillis, debeziumMicros, debeziumNanos:
		n, err := sinceEpoch(column, data, [...]timeUnit{inMillis, inMicros, inNanos}[f.form-debeziumMillis])
		return strconv.AppendInt(dst, n, 10), err
	case debeziumAsJSON:
		return e.json.appendValue(dst, column, data)
	}
	if e.scratch, err = decode.Append(e.scratch[:0], column, data); err != nil {
		return dst, err
	}
	return e.appendFromText(dst, f, e.scratch)
}

// appendFromText appends a value in one of the forms that are made from package decode's text.
func (e *debeziumEncoder) appendFromText(dst []byte, f *debeziumField, text []byte) ([]byte, error) {
	finite := text[len(text)-1] <= '9'
	switch f.form {
	case debeziumFloat:
		if finite && bytes.ContainsAny(text, ".e") {
			return append(dst, text...), nil
		} else if finite {
			return append(append(dst, text...), ".0"...), nil // or a reader without the schema takes it for an integer
		} else if !e.options.Bare {
			return dst, inexactError("it is NaN or infinite, which Kafka Connect would read as 0")
		}
		dst = append(append(dst, '"'), text...)
	case debeziumNumberText:
		if dst = append(dst, '"'); finite && f.column.Type == change.Number {
			dst = appendWithFraction(dst, text, f.column.Scale)
		} else {
			dst = append(dst, text...)
		}
	case debeziumTimeText:
		dst = append(append(append(dst, '"'), text...), 'Z')
	case debeziumZoned:
		dst = appendDebeziumZoned(append(dst, '"'), f.column, text)
	case debeziumDuration:
		n, err := readDebeziumInterval(text).micros()
		return strconv.AppendInt(dst, n, 10), err
	default:
		dst = readDebeziumInterval(text).append(append(dst, '"'))
	}
	return append(dst, '"'), nil
}

// appendWithFraction appends text, and zeros until it has that many digits after the point.
func appendWithFraction(dst, text []byte, digits int) []byte {
	dst = append(dst, text...)
	if point := bytes.IndexByte(text, '.'); point >= 0 {
		digits -= len(text) - point - 1
	} else if digits > 0 {
		dst = append(dst, '.')
	}
	for range digits {
		dst = append(dst, '0')
	}
	return dst
}

// appendDebeziumZoned gives the fraction the column's digits, and a local time in
// UTC. A time keeps its offset where Java could not read it in UTC.
func appendDebeziumZoned(dst []byte, column *change.Column, text []byte) []byte {
	const utc = "+00:00"
	if column.Type == change.TimestampLocal && !bytes.HasSuffix(text, []byte(utc)) {
		seconds, nanos, err := readMoment(text)
		if moment := time.Unix(seconds, nanos).UTC(); err == nil && moment.Year() <= 9999 {
			text = moment.AppendFormat(text[:0], "2006-01-02T15:04:05.999999999-07:00")
		}
	}
	clock, offset := text[:len(text)-len(utc)], text[len(text)-len(utc):]
	if dst = appendWithFraction(dst, clock, column.Scale); string(offset) == utc {
		return append(dst, 'Z')
	}
	return append(dst, offset...)
}
