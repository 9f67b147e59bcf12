package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
)

// source is one use of a column.
type source struct {
	column *change.Column
	index  int
	old    bool
	absent error
	buffer []byte
}

// source finds a column, or fails and returns nil.
func (c *compiler) source(n *expression.Node) *source {
	if index := c.find(n.Text); index >= 0 {
		c.inputs = append(c.inputs, index)
		return &source{column: &c.Columns[index], index: index, old: n.Old, absent: Absent{Column: index}}
	}
	names := make([]string, len(c.Columns))
	for i := range names {
		names[i] = c.Columns[i].Name
	}
	cure := "name a column of the table, and put text in single quotes"
	if guess := expression.Nearest(n.Text, names); guess != "" {
		cure = "did you mean " + expression.QuoteName(guess) + "?"
	}
	c.fail(n.Offset, "unknown column %s; %s", expression.QuoteName(n.Text), cure)
	return nil
}

func (c *compiler) column(n *expression.Node) *term {
	s := c.source(n)
	if s == nil {
		return null()
	}
	column := s.column
	t := &term{shape: shape{kind: column.Type}, source: s, bytes: s.stored()}
	switch column.Type {
	case change.Char, change.Varchar:
		// Even a length in bytes bounds only the characters: a source may have turned the text into UTF-8.
		t.length, t.wide, t.bytes = cmp.Or(column.Length, mostText), true, s.text()
	case change.RowIDType:
		t.shape, t.bytes = textShape(18, false), s.text()
	case change.URowID:
		t.shape, t.bytes = textShape(1+4000*4/3, false), s.text()
	case change.Number, change.Float:
		if t.shape = anyNumber(); column.Type == change.Number && column.Scale != change.NoScale {
			t.shape = numberShape(cmp.Or(column.Precision, mostDigits)-column.Scale, column.Scale)
		}
		t.computed = s.number
	case change.Raw:
		t.length = cmp.Or(column.Length, mostText)
	case change.Timestamp, change.TimestampZoned:
		t.scale = column.Scale
	case change.TimestampLocal:
		t.kind, t.scale, t.bytes = change.TimestampZoned, column.Scale, s.zoned()
	case change.IntervalYear, change.IntervalDay:
		t.whole, t.scale = column.Precision, column.Scale
	case change.Unsupported:
		return c.fail(n.Offset, "%s has the type %s, which this version cannot read; leave it out", column.Name, column.Declared)
	case change.Long, change.LongRaw, change.CLOB, change.BLOB, change.XML:
		return c.fail(n.Offset, "%s is a %s, which may be larger than memory; only IS NULL and IS NOT NULL can test it", column.Name, column.Declared)
	}
	return t
}

func (s *source) value(r *row) change.Value {
	switch {
	case !s.old:
		return r.now[s.index]
	case r.old == nil:
		return change.Null()
	}
	return r.old[s.index]
}

// read gives the bytes as they are stored.
func (s *source) read(r *row) ([]byte, error) {
	value := s.value(r)
	if data := value.Data(); data != nil {
		return data, nil
	}
	return s.fetch(value.Handle())
}

// fetch reads an extended VARCHAR2 or RAW, which is kept as a LOB.
func (s *source) fetch(content *io.SectionReader) ([]byte, error) {
	if content == nil {
		return nil, s.absent
	}
	if content.Size() > utf8.UTFMax*mostText { // a source may have turned it into UTF-8
		return nil, s.invalid(errors.New("it is longer than its type allows"))
	}
	size := int(content.Size())
	s.buffer = slices.Grow(s.buffer[:0], size)[:size]
	if n, err := content.ReadAt(s.buffer, 0); n < size {
		return nil, s.invalid(err)
	}
	return s.buffer, nil
}

func (s *source) invalid(cause error) error {
	return fmt.Errorf("column %s %s: %w", s.column.Name, s.column.Declared, cause)
}

// stored gives the bytes in the one form that equal values share. They are checked, so that
// damaged ones cannot decide a comparison; those of text are checked where it is read as such.
func (s *source) stored() bytesFunc {
	kind := s.column.Type
	if kind.IsText() || kind.IsBinary() {
		return s.read
	}
	var buffer []byte
	return func(r *row) ([]byte, error) {
		data, err := s.read(r)
		if len(data) == 0 {
			return nil, err
		}
		if kind == change.Number {
			if _, _, ok := decode.Scaled(data); ok {
				return data, nil
			}
		}
		if buffer, err = decode.Append(buffer[:0], s.column, data); err != nil {
			return nil, s.invalid(err)
		}
		switch kind {
		case change.Timestamp, change.TimestampLocal:
			if string(data[dateSize:]) == noFraction {
				return data[:dateSize], nil
			}
		case change.TimestampZoned:
			if len(data) == dateSize+2 {
				buffer = append(append(append(buffer[:0], data[:dateSize]...), noFraction...), data[dateSize:]...)
				return buffer, nil
			}
		case change.BinaryFloat, change.BinaryDouble:
			value, _ := decode.Float(data)
			buffer = appendFloat(buffer[:0], value, kind)
			return buffer, nil
		}
		return data, nil
	}
}

// zoned reads a TIMESTAMP WITH LOCAL TIME ZONE as the same instant in the database's zone.
func (s *source) zoned() bytesFunc {
	var buffer []byte
	return func(r *row) ([]byte, error) {
		data, err := s.read(r)
		if len(data) == 0 {
			return nil, err
		}
		utc, offset, err := decode.ReadLocal(data, s.column.Zone)
		if err != nil {
			return nil, s.invalid(err)
		}
		if utc.Year < 1 {
			utc.Year--
		}
		buffer = encode.Date(buffer[:0], utc.Year, utc.Month, utc.Day, utc.Hour, utc.Minute, utc.Second)
		buffer = encode.Zone(buffer, utc.Nanos, offset/60)
		return buffer, nil
	}
}

func (s *source) text() bytesFunc {
	isUTF8 := s.column.Type.IsText() && s.column.Charset == change.AL32UTF8
	var buffer []byte
	return func(r *row) ([]byte, error) {
		data, err := s.read(r)
		if len(data) == 0 || isUTF8 && decode.IsUTF8(data) {
			return data, err
		}
		if buffer, err = decode.Append(buffer[:0], s.column, data); err != nil {
			return nil, s.invalid(err)
		}
		return buffer, nil
	}
}

func (s *source) number(r *row) (number, error) {
	data, err := s.read(r)
	if err != nil {
		return number{}, err
	}
	n, err := readNumber(data)
	if err != nil {
		return n, s.invalid(err)
	}
	return n, nil
}
