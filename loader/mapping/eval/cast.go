package eval

import (
	"strings"
	"unicode/utf8"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
)

const (
	errWouldCut  fault = "the value is longer than the type, and would be cut; make the type longer, or cut it with SUBSTR"
	errPrecision fault = "the number has more digits than the type; give the type more precision"
)

func (c *compiler) cast(n *expression.Node, t *term) *term {
	to := n.Type
	size := func(i, otherwise int) int {
		if i < len(to.Sizes) {
			return to.Sizes[i]
		}
		return otherwise
	}
	name := strings.TrimSpace(to.Name + " " + to.Suffix)
	plain, sized := len(to.Sizes) == 0, len(to.Sizes) == 1 && to.Sizes[0] > 0
	switch name {
	case "VARCHAR2", "VARCHAR", "NVARCHAR2", "CHAR", "NCHAR":
		if padded := !strings.Contains(name, "VAR"); sized || plain && padded {
			return c.castText(n, c.text(n, t), size(0, 1), padded)
		}
	case "NUMBER", "NUMERIC", "DECIMAL", "DEC", "INTEGER", "INT", "SMALLINT":
		if precision, scale := size(0, mostDigits), size(1, 0); plain && name == "NUMBER" {
			return c.number(n, t).as(anyNumber())
		} else if to.Unit == "" && precision >= 1 && precision <= mostDigits && scale >= -84 && scale <= 127 {
			return castNumber(n, c.number(n, t), precision, scale)
		}
	case "BINARY_FLOAT", "BINARY_DOUBLE":
		if kind := map[string]change.Type{"BINARY_FLOAT": change.BinaryFloat, "BINARY_DOUBLE": change.BinaryDouble}[name]; plain {
			return c.convert(n, c.castable(n, t, t.isNumeric() || t.isText()), kind)
		}
	case "DATE":
		if plain {
			return c.castTime(n, t, change.Date, 0)
		}
	case "TIMESTAMP", "TIMESTAMP WITH TIME ZONE":
		if kind := map[bool]change.Type{true: change.Timestamp, false: change.TimestampZoned}[name == "TIMESTAMP"]; len(to.Sizes) < 2 && to.Unit == "" && size(0, 6) <= mostFraction {
			return c.castTime(n, t, kind, size(0, 6))
		}
	case "RAW":
		if sized && to.Unit == "" {
			return c.castRaw(n, c.convert(n, c.castable(n, t, t.kind == change.Raw || t.isText()), change.Raw), to.Sizes[0])
		}
	case "BOOLEAN":
		if plain {
			return c.convert(n, c.castable(n, t, t.kind == change.Boolean), change.Boolean)
		}
	}
	return c.fail(to.Offset, "CAST has no type %s; write VARCHAR2(n), CHAR(n), NUMBER, NUMBER(p,s), INTEGER, BINARY_FLOAT, BINARY_DOUBLE, "+
		"DATE, TIMESTAMP(n), TIMESTAMP(n) WITH TIME ZONE, RAW(n) or BOOLEAN", to)
}

func (c *compiler) castable(n *expression.Node, t *term, allowed bool) *term {
	if !allowed && t.kind != untyped {
		return c.fail(t.offset, "CAST cannot make %s of %s; go by way of TO_CHAR, or use CASE", n.Type, t.name())
	}
	return t
}

// castText counts characters unless BYTE is written, since the bytes of the source's character set are not the target's.
func (c *compiler) castText(n *expression.Node, t *term, length int, padded bool) *term {
	inBytes := n.Type.Unit == "BYTE"
	s := textShape(length, t.wide || n.Type.Unit == "CHAR")
	if padded {
		s.kind = change.Char
	}
	return c.strict(n, s, func(dst []byte, args [][]byte) ([]byte, error) {
		size := len(args[0])
		if !inBytes {
			size = utf8.RuneCount(args[0])
		}
		// Blanks at the end of a CHAR are padding, and no part of its value.
		for dst = append(dst, args[0]...); size > length && t.kind == change.Char && dst[len(dst)-1] == ' '; size-- {
			dst = dst[:len(dst)-1]
		}
		if size > length {
			return nil, errWouldCut
		}
		for ; padded && size < length; size++ {
			dst = append(dst, ' ')
		}
		return dst, nil
	}, t).as(s)
}

func (c *compiler) castRaw(n *expression.Node, t *term, length int) *term {
	return c.strict(n, shape{kind: change.Raw, length: length}, func(dst []byte, args [][]byte) ([]byte, error) {
		if len(args[0]) > length {
			return nil, errWouldCut
		}
		return append(dst, args[0]...), nil
	}, t)
}

func castNumber(n *expression.Node, t *term, precision, scale int) *term {
	return combined(n, numberShape(precision-scale, scale), t, numberConstant(scale), func(x, _ number) (number, error) {
		x, err := x.cut(scale, true)
		var room [64]byte
		if _, point := x.digits(room[:0]); err == nil && x.sign() != 0 && point > precision-scale {
			err = errPrecision
		}
		return x, err
	})
}

func (c *compiler) castTime(n *expression.Node, t *term, kind change.Type, digits int) *term {
	zoned := kind == change.TimestampZoned
	switch {
	case t.kind == untyped:
		return t.as(shape{kind: kind, scale: digits})
	case t.isText() && kind == change.Date:
		return c.parseTime(n, t, "", shape{kind: kind})
	case t.isText():
		t = c.parseTime(n, t, "", shape{kind: kind, scale: mostFraction})
	case !t.isTime():
		return c.castable(n, t, false)
	case zoned && !t.isZoned():
		return c.fail(t.offset, "this time has no zone, and Oracle would take one from the session; write CAST(TO_CHAR(value) || '+01:00' AS %s)", n.Type)
	case !zoned:
		t = c.wallClock(n, t, kind)
	}
	return c.roundFraction(n, t, digits)
}
