package eval

import (
	"fmt"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
)

// bytesFunc gives a value's storage bytes, with text in UTF-8, and none for NULL.
// They are valid until it is called again, and must not be modified.
type bytesFunc func(*row) ([]byte, error)

// numberFunc gives a NUMBER without the way through its bytes.
type numberFunc func(*row) (number, error)

// term is a compiled part of an expression.
type term struct {
	shape
	// offset is where it stands in the expression.
	offset int
	bytes  bytesFunc
	// computed and tested are set where they are the shorter way to the value.
	computed numberFunc
	tested   testFunc
	// A constant has its bytes in value.
	constant bool
	value    []byte
	// quotient is set for a division of NUMBERs, and gives the same with an operation of the caller's in its place.
	quotient func(s shape, apply func(a, b number) (number, error)) *term
	// source is set for a bare column.
	source *source
}

// untyped is the kind of a bare NULL, which fits any type.
const untyped = change.Unsupported

const (
	// mostText is the bytes in the longest VARCHAR2.
	mostText = 32767
	// mostDigits is the greatest precision that a NUMBER can declare.
	mostDigits = 38
	// anyWhole and anyScale are the most digits that a NUMBER has before and after its point.
	anyWhole, anyScale = 126, 168
)

// shape is a type, with what is known of the size of its values.
type shape struct {
	// kind is never Float, TimestampLocal or a LOB. Char is text that compares as if padded with blanks.
	kind change.Type
	// length bounds the characters of text, or the bytes of RAW. Text that is not wide is all ASCII.
	length int
	wide   bool
	// whole bounds the digits of a NUMBER before its point or of an interval's first field, and scale those after it or in a fraction of a second.
	whole, scale int
}

func textShape(length int, wide bool) shape {
	return shape{kind: change.Varchar, length: min(length, mostText), wide: wide}
}

func numberShape(whole, scale int) shape {
	if whole+scale > mostDigits {
		whole++ // rounding to what a NUMBER holds may carry
	}
	return shape{kind: change.Number, whole: min(max(whole, 0), anyWhole), scale: min(max(scale, 0), anyScale)}
}

func anyNumber() shape { return numberShape(anyWhole, anyScale) }

func (s shape) isText() bool { return s.kind == change.Char || s.kind == change.Varchar }

func (s shape) isBinaryFloat() bool {
	return s.kind == change.BinaryFloat || s.kind == change.BinaryDouble
}

func (s shape) isNumeric() bool { return s.kind == change.Number || s.isBinaryFloat() }

func (s shape) isZoned() bool { return s.kind == change.TimestampZoned }

func (s shape) isTime() bool {
	return s.kind == change.Date || s.kind == change.Timestamp || s.isZoned()
}

// cover widens s until it has room for the values of another shape.
func (s shape) cover(other shape) shape {
	s.length, s.wide = max(s.length, other.length), s.wide || other.wide
	s.whole, s.scale = max(s.whole, other.whole), max(s.scale, other.scale)
	return s
}

func (s shape) isInterval() bool {
	return s.kind == change.IntervalYear || s.kind == change.IntervalDay
}

// column returns the tightest type that holds every value.
func (s shape) column() change.Column {
	c := change.Column{Type: s.kind, Declared: s.name()}
	switch s.kind {
	case untyped, change.Char, change.Varchar:
		c.Type, c.Charset, c.Length = change.Varchar, change.AL32UTF8, max(s.length, 1)
		if c.Declared = fmt.Sprintf("VARCHAR2(%d)", c.Length); s.wide {
			c.Declared = fmt.Sprintf("VARCHAR2(%d CHAR)", c.Length)
		}
	case change.Number:
		switch precision := max(s.whole+s.scale, 1); {
		case precision > mostDigits:
			c.Scale = change.NoScale
		case s.scale == 0:
			c.Precision, c.Declared = precision, fmt.Sprintf("NUMBER(%d)", precision)
		default:
			c.Precision, c.Scale, c.Declared = precision, s.scale, fmt.Sprintf("NUMBER(%d,%d)", precision, s.scale)
		}
	case change.Raw:
		c.Length = max(s.length, 1)
		c.Declared = fmt.Sprintf("RAW(%d)", c.Length)
	case change.Timestamp, change.TimestampZoned:
		c.Scale, c.Declared = s.scale, fmt.Sprintf("TIMESTAMP(%d)%s", s.scale, c.Declared[len("TIMESTAMP"):])
	case change.IntervalYear:
		c.Precision, c.Declared = s.whole, fmt.Sprintf("INTERVAL YEAR(%d) TO MONTH", s.whole)
	case change.IntervalDay:
		c.Precision, c.Scale, c.Declared = s.whole, s.scale, fmt.Sprintf("INTERVAL DAY(%d) TO SECOND(%d)", s.whole, s.scale)
	}
	return c
}

// name returns the type as messages name it.
func (s shape) name() string {
	return map[change.Type]string{
		untyped: "NULL", change.Char: "text", change.Varchar: "text", change.Number: "NUMBER",
		change.BinaryFloat: "BINARY_FLOAT", change.BinaryDouble: "BINARY_DOUBLE", change.Boolean: "BOOLEAN", change.Raw: "RAW",
		change.Date: "DATE", change.Timestamp: "TIMESTAMP", change.TimestampZoned: "TIMESTAMP WITH TIME ZONE",
		change.IntervalYear: "INTERVAL YEAR TO MONTH", change.IntervalDay: "INTERVAL DAY TO SECOND",
	}[s.kind]
}

// constant returns a term of one value, whose shape is as tight as that value allows.
func constant(s shape, value []byte) *term {
	t := &term{shape: s, constant: true, value: value, bytes: func(*row) ([]byte, error) { return value, nil }}
	switch {
	case s.isText():
		t.length = utf8.RuneCount(value)
		t.wide = t.length != len(value)
	case s.kind == change.Number:
		n, _ := readNumber(value) // it was made here
		t.whole, t.scale = n.size()
		t.computed = func(*row) (number, error) { return n, nil }
	}
	return t
}

func null() *term { return constant(shape{}, nil) }

func (t *term) isNull() bool { return t.constant && len(t.value) == 0 }

// as returns the same values under another shape.
func (t *term) as(s shape) *term {
	other := *t
	other.shape = s
	return &other
}

// shared returns a term that is evaluated once for a row, however often it is used.
func (t *term) shared() *term {
	if t.constant || t.source != nil {
		return t
	}
	var serial uint64
	var value []byte
	var err error
	return &term{shape: t.shape, offset: t.offset, bytes: func(r *row) ([]byte, error) {
		if serial != r.serial {
			serial = r.serial
			value, err = t.bytes(r)
		}
		return value, err
	}}
}

// computed returns a term of a NUMBER.
func computed(s shape, compute numberFunc) *term {
	var buffer []byte
	return &term{shape: s, computed: compute, bytes: func(r *row) ([]byte, error) {
		n, err := compute(r)
		if !n.known {
			return nil, err
		}
		buffer = n.append(buffer[:0])
		return buffer, nil
	}}
}

// number returns the way to a term that is a NUMBER or NULL.
func (t *term) number() numberFunc {
	if t.computed != nil {
		return t.computed
	}
	bytes := t.bytes
	return func(r *row) (number, error) {
		data, err := bytes(r)
		if err != nil {
			return number{}, err
		}
		return readNumber(data)
	}
}
