package format

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

type avroKind uint8

const (
	// avroSpelled is a string that holds a value as the JSON message spells it.
	avroSpelled avroKind = iota
	avroString
	avroBytes
	avroInt
	avroLong
	avroDecimal
	avroFloat
	avroDouble
	avroBoolean
	avroLocalMillis
	avroLocalMicros
	avroInstantMicros
)

// avroType is what a column's values are written as.
type avroType struct {
	kind             avroKind
	precision, scale int
}

// avroMostDigits is the largest precision that a NUMBER can be declared with.
const avroMostDigits = 38

func avroTypeOf(c *change.Column, options grammar.AvroOptions) avroType {
	var kind avroKind
	switch counted := !options.TimeStrings && c.Scale <= 6; {
	case c.Type.IsText():
		kind = avroString
	case c.Type.IsBinary():
		kind = avroBytes
	case c.Type == change.Number && c.Scale != change.NoScale && !options.NumberStrings:
		return avroNumberType(cmp.Or(c.Precision, avroMostDigits), c.Scale)
	case c.Type == change.BinaryFloat:
		kind = avroFloat
	case c.Type == change.BinaryDouble:
		kind = avroDouble
	case c.Type == change.Boolean:
		kind = avroBoolean
	case counted && (c.Type == change.Date || c.Type == change.Timestamp && c.Scale <= 3):
		kind = avroLocalMillis
	case counted && c.Type == change.Timestamp:
		kind = avroLocalMicros
	case counted && c.Type == change.TimestampLocal:
		kind = avroInstantMicros
	}
	return avroType{kind: kind}
}

// avroNumberType keeps the scale from 0 to the precision, as Avro demands and Oracle does not.
func avroNumberType(precision, scale int) avroType {
	switch digits := precision - scale; {
	case scale > 0:
		return avroType{avroDecimal, max(precision, scale), scale}
	case digits <= 9:
		return avroType{kind: avroInt}
	case digits <= 18:
		return avroType{kind: avroLong}
	default:
		return avroType{avroDecimal, digits, 0}
	}
}

// widest returns a type with the same bytes that still fits after the column is widened.
// Keys have it, since a key with another schema goes to another partition.
func (t avroType) widest() avroType {
	if t.kind == avroInt {
		t.kind = avroLong
	}
	t.precision = max(t.precision, avroMostDigits)
	return t
}

func (t avroType) schema() json.RawMessage {
	if t.kind == avroDecimal {
		return fmt.Appendf(nil, `{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, t.precision, t.scale)
	}
	return json.RawMessage([...]string{
		avroSpelled: `"string"`, avroString: `"string"`, avroBytes: `"bytes"`, avroInt: `"int"`, avroLong: `"long"`,
		avroFloat: `"float"`, avroDouble: `"double"`, avroBoolean: `"boolean"`,
		avroLocalMillis:   `{"type":"long","logicalType":"local-timestamp-millis"}`,
		avroLocalMicros:   `{"type":"long","logicalType":"local-timestamp-micros"}`,
		avroInstantMicros: `{"type":"long","logicalType":"timestamp-micros"}`,
	}[t.kind])
}

// A union starts with its branch's number, and an array's block with its count, in zig-zag form.
const (
	avroNull    = 0
	avroPresent = 2
	avroOneItem = 2
	avroEnd     = 0
)

func appendAvroString[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

func appendAvroBool(dst []byte, value bool) []byte {
	if value {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// appendValue appends a ["null", T] that is held in memory.
func (e *avroEncoder) appendValue(dst []byte, t *avroType, column *change.Column, data []byte) (_ []byte, err error) {
	if len(data) == 0 {
		return append(dst, avroNull), nil
	}
	switch dst = append(dst, avroPresent); t.kind {
	case avroInt, avroLong:
		n, whole := decode.Int64(data)
		if whole && (t.kind == avroLong || n == int64(int32(n))) {
			return binary.AppendVarint(dst, n), nil
		}
		_, err = appendUnscaled(nil, data, 0, 0)
		return dst, cmp.Or(err, error(inexactError("it has too many digits")))
	case avroLocalMillis:
		n, err := sinceEpoch(column, data, inMillis)
		return binary.AppendVarint(dst, n), err
	case avroLocalMicros, avroInstantMicros:
		n, err := sinceEpoch(column, data, inMicros)
		return binary.AppendVarint(dst, n), err
	case avroFloat, avroDouble:
		return appendAvroFloat(dst, t.kind, data)
	case avroBoolean:
		e.scratch, err = decode.Append(e.scratch[:0], column, data)
		return appendAvroBool(dst, string(e.scratch) == "true"), err
	case avroBytes:
		return appendAvroString(dst, data), nil
	case avroString:
		if column.Charset == change.AL32UTF8 && isPlain(data) {
			return appendAvroString(dst, data), nil
		}
		e.scratch, err = decode.AppendText(e.scratch[:0], column.Charset, data)
	case avroDecimal:
		e.scratch, err = appendUnscaled(e.scratch[:0], data, t.precision, t.scale)
	case avroSpelled:
		e.scratch, err = decode.Append(e.scratch[:0], column, data)
	}
	return appendAvroString(dst, e.scratch), err
}

func appendAvroFloat(dst []byte, kind avroKind, data []byte) ([]byte, error) {
	value, err := decode.Float(data)
	switch {
	case kind == avroFloat && len(data) == 4:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(value))), err
	case kind == avroDouble && len(data) == 8:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(value)), err
	}
	return dst, fmt.Errorf("it has %d bytes", len(data))
}

// streamAvroValue adds a spilled value. Its size goes first, so text that changes size is read twice.
func streamAvroValue(out *Buffer, row *change.Row, i int, value change.Value) error {
	size := value.Handle().Size()
	if column := &row.Map.Columns[i]; column.Type.IsText() && column.Charset != change.AL32UTF8 {
		size = 0
		if err := eachPiece(row, i, value, func(piece []byte) error { size += int64(len(piece)); return nil }); err != nil {
			return err
		}
	}
	out.Bytes = binary.AppendVarint(append(out.Bytes, avroPresent), size)
	end := out.size() + size
	err := stream(out, row, i, value, func(dst, piece []byte) []byte { return append(dst, piece...) })
	if err == nil && out.size() != end {
		return badValue(row, i, fmt.Errorf("it does not have the %d bytes that were expected", size))
	}
	return err
}

// avroBadValue tells a value that its Avro type cannot hold from bytes that are no value.
func avroBadValue(row *change.Row, i int, t *avroType, cause error) error {
	if _, inexact := errors.AsType[inexactError](cause); !inexact {
		return badValue(row, i, cause)
	}
	column, setting := &row.Map.Columns[i], "times"
	if column.Type == change.Number {
		setting = "numbers"
	}
	return Reject(row, "column %s %s does not fit its Avro type %s: %w", column.Name, column.Declared, t.schema(), cause).WithCure(
		"add kafka~avro~%s~string, which holds every value, and let the consumers expect text in all such columns; "+
			"where a file or a subject has the old schema, the next run names a further step", setting)
}
