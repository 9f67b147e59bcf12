package eval

import (
	"encoding/binary"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping/eval/picture"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
)

// A TIMESTAMP without a fraction has a DATE's size. One with a zone always has its fraction.
const (
	dateSize      = 7
	timestampSize = 11
	zonedSize     = 13
	noFraction    = "\x00\x00\x00\x00"

	secondsPerDay = 24 * 60 * 60
	// mostFraction is the digits of a nanosecond.
	mostFraction = 9

	errDateRange fault = "the date is not between 4712 BC and the year 9999"
)

// splitZone returns a time as it is stored, and how many seconds its clock is ahead of that.
func splitZone(data []byte) (stored []byte, offset int) {
	if len(data) != zonedSize {
		return data, 0
	}
	return data[:timestampSize], decode.Offset(data)
}

// appendZone gives the TIMESTAMP in dst the offset that another time may have.
// A region is not followed, since LogMiner gives only its offset, and a row has one result from any source.
func appendZone(dst, other []byte) []byte {
	if len(other) != zonedSize {
		return dst
	}
	return encode.Zone(dst[:dateSize], int(fraction(dst)), decode.Offset(other)/60)
}

// wallClock drops the zone of a time, and the fraction too if kind is Date.
func (c *compiler) wallClock(n *expression.Node, t *term, kind change.Type) *term {
	s := shape{kind: kind}
	if kind != change.Date {
		s.scale = t.scale
	}
	if t.kind == change.Date || t.kind == kind {
		return t.as(s)
	}
	return c.strict(n, s, func(dst []byte, args [][]byte) ([]byte, error) {
		stored, offset := splitZone(args[0])
		dst, err := picture.AddTime(dst, stored, int64(offset), 0)
		if err == nil && kind == change.Date {
			dst = dst[:dateSize]
		}
		return dst, err
	}, t)
}

// dateArithmetic is + and - where a or b is a time.
func (c *compiler) dateArithmetic(n *expression.Node, a, b *term) *term {
	sign := int64(1)
	if n.Text == "-" {
		sign = -1
	} else if b.isTime() {
		a, b = b, a
	}
	switch {
	case sign < 0 && b.isTime() && (a.isTime() || a.isText() || a.kind == untyped):
		a, b = c.common(n, a, b)
		return c.difference(n, a, b)
	case !a.isTime() || b.isTime():
		return c.fail(n.Offset, "%s cannot take %s and %s; add days or an INTERVAL to a date, or subtract a date from another", label(n), a.name(), b.name())
	case b.isInterval():
		return c.addInterval(n, a, b, sign)
	case b.isText() && sign < 0 && isoTime(b.value) != nil:
		return c.dateArithmetic(n, a, c.isoLiteral(b))
	}
	// As in Oracle, days make a DATE of any time, and count to the nearest second.
	return c.strict(n, shape{kind: change.Date}, func(dst []byte, args [][]byte) ([]byte, error) {
		days, err := readNumber(args[1])
		if whole := days.count(); err != nil || max(whole, -whole) > 6_000_000 {
			return nil, errDateRange
		}
		seconds, _ := multiply(days, integer(secondsPerDay))
		seconds, _ = seconds.cut(0, true)
		return picture.AddTime(dst, args[0], sign*seconds.whole(), 0)
	}, c.wallClock(n, a, change.Date), c.number(n, b))
}

// difference is in days between DATEs, and an interval between other times.
func (c *compiler) difference(n *expression.Node, a, b *term) *term {
	inDays := a.kind == change.Date
	// The calendar has fewer than ten million days.
	s := shape{kind: change.IntervalDay, whole: 7, scale: max(a.scale, b.scale)}
	if inDays {
		s = numberShape(7, anyScale)
	}
	return c.strict(n, s, func(dst []byte, args [][]byte) ([]byte, error) {
		seconds, nanos, err := picture.Between(args[1][:min(len(args[1]), timestampSize)], args[0][:min(len(args[0]), timestampSize)])
		if !inDays {
			return encode.DayInterval(dst, seconds, nanos), err
		}
		days, _ := divide(number{small: seconds, known: true}, integer(secondsPerDay))
		return days.append(dst), err
	}, a, b)
}

func (c *compiler) addInterval(n *expression.Node, t, interval *term, sign int64) *term {
	s := t.shape
	if s.kind != change.Date {
		s.scale = max(s.scale, interval.scale)
	}
	return c.strict(n, s, func(dst []byte, args [][]byte) (_ []byte, err error) {
		stored, _ := splitZone(args[0])
		span := args[1]
		wide := func(at int) int64 { return sign * (int64(binary.BigEndian.Uint32(span[at:])) - 1<<31) }
		narrow := func(at int) int64 { return sign * (int64(span[at]) - 60) }
		if interval.kind == change.IntervalYear {
			dst, err = picture.AddMonths(dst, stored, 12*wide(0)+narrow(4))
		} else {
			dst, err = picture.AddTime(dst, stored, secondsPerDay*wide(0)+3600*narrow(4)+60*narrow(5)+narrow(6), wide(7))
		}
		if err != nil {
			return nil, err
		} else if s.kind == change.Date {
			return dst[:dateSize], nil
		}
		return appendZone(dst, args[0]), nil
	}, t, interval)
}

// roundFraction keeps some digits of the seconds.
func (c *compiler) roundFraction(n *expression.Node, t *term, digits int) *term {
	s := shape{kind: t.kind, scale: digits}
	if t.scale <= digits {
		return t.as(s)
	}
	unit := power(int32(mostFraction - digits))
	return c.strict(n, s, func(dst []byte, args [][]byte) ([]byte, error) {
		stored, _ := splitZone(args[0])
		nanos := fraction(stored)
		dst, err := picture.AddTime(dst, stored, 0, (nanos+unit/2)/unit*unit-nanos)
		if err != nil {
			return nil, err
		}
		return appendZone(dst, args[0]), nil
	}, t)
}

// fraction returns the nanoseconds of a time.
func fraction(data []byte) int64 {
	if len(data) < timestampSize {
		return 0
	}
	return int64(binary.BigEndian.Uint32(data[dateSize:]))
}
