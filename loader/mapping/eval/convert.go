package eval

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

const (
	errNotFinite fault = "a NUMBER cannot hold NaN or infinity; test for it first, or keep the binary type"
	errNotFloat  fault = "the value is not a number in the range of the binary type"
	errNotHex    fault = "the text is not a RAW; write two hexadecimal digits for each byte"
)

// convert makes the conversions that Oracle makes unasked, from a type that common has allowed.
func (c *compiler) convert(n *expression.Node, t *term, kind change.Type) *term {
	to := shape{kind: kind}
	switch {
	case t.kind == untyped:
		return t.as(to)
	case t.kind == kind:
		return t
	case to.isText():
		return c.text(n, t)
	case kind == change.Number:
		return c.number(n, t)
	case to.isBinaryFloat():
		return c.float(n, t, kind)
	case kind == change.Raw:
		to.length = (t.length + 1) / 2
		return c.strict(n, to, func(dst []byte, args [][]byte) ([]byte, error) {
			text := args[0]
			if len(text)%2 != 0 {
				text = append([]byte{'0'}, text...)
			}
			dst, err := hex.AppendDecode(dst, text)
			if err != nil {
				return nil, errNotHex
			}
			return dst, nil
		}, t)
	}
	return t.as(to.cover(t.shape)) // a DATE's bytes are those of a TIMESTAMP
}

// common converts two terms to one type, as a comparison does. Their text may still differ in its padding.
func (c *compiler) common(n *expression.Node, a, b *term) (*term, *term) {
	if a.isText() && !b.isText() || a.kind == untyped {
		b, a = c.converted(n, b, a)
		return a, b
	}
	return c.converted(n, a, b)
}

// converted is common, where a is text or untyped only if b is too.
func (c *compiler) converted(n *expression.Node, a, b *term) (*term, *term) {
	if a.isTime() && b.isText() {
		b = c.isoLiteral(b)
	}
	kind := a.kind
	switch {
	case a.kind == untyped, b.kind == untyped, a.kind == b.kind, a.isText(), a.kind == change.Raw && b.isText():
	case a.isNumeric() && (b.isNumeric() || b.isText()):
		kind = widest(a.kind, b.kind)
	case a.isTime() && b.isTime() && a.isZoned() != b.isZoned():
		return c.fail(b.offset, "only one of these times has a zone, and Oracle would take the other's from the session; "+
			"write it as in TIMESTAMP '2026-01-31 00:00:00 +01:00', or drop the zone with CAST(value AS TIMESTAMP)"), null()
	case a.isTime() && b.isTime():
		kind = change.Timestamp
	default:
		return c.fail(b.offset, "%s cannot mix %s with %s; give both the same type", label(n), a.name(), b.name()), null()
	}
	if kind == untyped {
		return a, b
	}
	return c.convert(n, a, kind), c.convert(n, b, kind)
}

// numeric leaves a binary number as it is.
func (c *compiler) numeric(n *expression.Node, t *term) *term {
	if t.isBinaryFloat() {
		return t
	}
	return c.number(n, t)
}

func (c *compiler) number(n *expression.Node, t *term) *term {
	switch {
	case t.kind == change.Number:
		return t
	case t.kind == untyped:
		return t.as(numberShape(0, 0))
	case !t.isText() && !t.isBinaryFloat():
		return c.fail(t.offset, "%s needs a number here, not %s", label(n), t.name())
	}
	var buffer []byte
	return c.strict(n, anyNumber(), func(dst []byte, args [][]byte) ([]byte, error) {
		text := args[0]
		if t.isBinaryFloat() {
			value := readFloat(text)
			if math.IsNaN(value) || math.IsInf(value, 0) {
				return nil, errNotFinite
			}
			buffer = strconv.AppendFloat(buffer[:0], value, 'e', -1, floatWidth(t.kind))
			text = buffer
		}
		value, err := parseNumber(text)
		return value.append(dst), err
	}, t)
}

func (c *compiler) float(n *expression.Node, t *term, kind change.Type) *term {
	return c.strict(n, shape{kind: kind}, func(dst []byte, args [][]byte) ([]byte, error) {
		text := args[0]
		if t.isBinaryFloat() {
			return appendFloat(dst, readFloat(text), kind), nil
		} else if t.kind == change.Number {
			text, _ = decode.AppendNumber(dst, text) // it has been checked
		}
		value, err := strconv.ParseFloat(string(bytes.Trim(text, " ")), floatWidth(kind))
		if t.isText() && (err != nil || bytes.ContainsAny(text, "xX_")) {
			return nil, errNotFloat
		}
		return appendFloat(dst, value, kind), nil
	}, t)
}

// counter converts a position or a length to the bytes that count reads.
func (c *compiler) counter(n *expression.Node, t *term) *term {
	t = c.number(n, t)
	return c.strict(n, shape{kind: change.Raw, whole: t.whole}, func(dst []byte, args [][]byte) ([]byte, error) {
		value, err := readNumber(args[0])
		return binary.BigEndian.AppendUint32(dst, uint32(value.count())), err
	}, t)
}

func count(data []byte) int { return int(int32(binary.BigEndian.Uint32(data))) }

// mostCount bounds a counter's values, as far as a text's length needs it.
func (t *term) mostCount() int {
	if len(t.value) > 0 {
		return min(max(count(t.value), 0), mostText)
	}
	return int(min(power(int32(min(t.whole, smallDigits)))-1, mostText))
}

func (c *compiler) texts(n *expression.Node, args []*term) []*term {
	texts := make([]*term, len(args))
	for i, arg := range args {
		texts[i] = c.text(n, arg)
	}
	return texts
}

// text is TO_CHAR without a format.
func (c *compiler) text(n *expression.Node, t *term) *term {
	length := 0
	switch t.kind {
	case change.Char, change.Varchar:
		return t
	case untyped:
		return t.as(shape{kind: change.Char})
	case change.Number, change.Date, change.Timestamp, change.TimestampZoned:
		return c.toChar(n, t, "")
	case change.Raw:
		return c.strict(n, textShape(2*t.length, false), func(dst []byte, args [][]byte) ([]byte, error) {
			const digits = "0123456789ABCDEF"
			for _, b := range args[0] {
				dst = append(dst, digits[b>>4], digits[b&15])
			}
			return dst, nil
		}, t)
	case change.Boolean:
		return c.strict(n, textShape(len("FALSE"), false), func(dst []byte, args [][]byte) ([]byte, error) {
			return append(dst, [...]string{"FALSE", "TRUE"}[args[0][0]]...), nil
		}, t)
	case change.BinaryFloat, change.BinaryDouble:
		length = len("-2.2250738585072014e-308")
	default:
		length = len("-P999999999DT23H59M59.999999999S")
	}
	column := t.column()
	return c.strict(n, textShape(length, false), func(dst []byte, args [][]byte) ([]byte, error) {
		return decode.Append(dst, &column, args[0])
	}, t)
}
