package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// debeziumEncoder writes the messages of Debezium's Oracle connector, as Kafka
// Connect's JsonConverter gives them.
type debeziumEncoder struct {
	options grammar.DebeziumOptions
	topic   string
	layouts map[*change.Map]*debeziumLayout
	layout  *debeziumLayout
	source  debeziumSource
	// json writes the values that are as in the JSON format.
	json    jsonEncoder
	key     Buffer
	scratch []byte
}

func debeziumSyntax(spec Spec) (syntax, error) {
	options := spec.Debezium
	options.Name = cmp.Or(options.Name, spec.Loader)
	options.Unavailable = cmp.Or(options.Unavailable, "__debezium_unavailable_value")
	return syntax{encoder: &debeziumEncoder{
		options: options, topic: spec.Topic, layouts: map[*change.Map]*debeziumLayout{}, layout: &debeziumLayout{},
	}}, nil
}

func (e *debeziumEncoder) use(m *change.Map) *debeziumLayout {
	if m != e.layout.m {
		if e.layout = e.layouts[m]; e.layout == nil {
			e.layout = newDebeziumLayout(m, e.topic, e.options)
			e.layouts[m] = e.layout
		}
	}
	return e.layout
}

// Key gives a null key to a truncate, and to the rows of a table without a key.
func (e *debeziumEncoder) Key(dst []byte, m *Message) ([]byte, error) {
	row, layout := m.Row, e.use(m.Row.Map)
	switch {
	case m.Op == change.Heartbeat:
		return e.appendBeatKey(dst), nil
	case m.AboutTable() || !row.Map.ByRowID && len(row.Map.Key) == 0:
		return dst, nil
	case row.Map.ByRowID && row.RowID.Known():
		dst = row.RowID.Append(append(append(dst, layout.key.declared...), `{"ROWID":"`...))
		return append(append(dst, `"}`...), layout.end...), nil
	case row.Map.ByRowID && row.Map.Action == change.Audit:
		return dst, nil
	case row.Map.ByRowID:
		return nil, RejectWithoutRowID(row)
	}
	if err := RequireKey(row); err != nil {
		return nil, err
	}
	e.key.Bytes = e.key.Bytes[:0]
	if err := e.image(&e.key, row, m.keyImage(), row.Map.Key); err != nil {
		return nil, err
	}
	dst = append(dst, layout.key.start(m.keyImage(), nil)...)
	return append(appendAsConnectEscapes(dst, e.key.Bytes), layout.end...), nil
}

// DebeziumTruncateKey stands for a truncate's null key in a compacted topic, which refuses that.
// Kafka Connect reads it as null. A map that may share its topic gets a key of its own.
func DebeziumTruncateKey(m *change.Map, bare bool) []byte {
	switch {
	case m.IsPlain() && bare:
		return []byte("null")
	case m.IsPlain():
		return []byte(`{"schema":null,"payload":null}`)
	case bare: // null has only one spelling
		return []byte(`{"op":"truncate","map":` + quote(eventName(m)) + `}`)
	}
	return []byte(`{"schema":` + connectType{kind: "struct", name: eventName(m)}.schema("", true) + `,"payload":null}`)
}

// appendAsConnectEscapes appends our JSON with the escapes that JsonConverter
// writes. They mean the same, but a key's bytes choose its partition.
func appendAsConnectEscapes(dst, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b >= 0xf0:
			r, _ := utf8.DecodeRune(text[i:])
			high, low := utf16.EncodeRune(r)
			dst, i = fmt.Appendf(dst, `\u%X\u%X`, high, low), i+3
		case b != '\\':
			dst = append(dst, b)
		case text[i+1] != 'u':
			dst, i = append(dst, b, text[i+1]), i+1
		case string(text[i+2:i+6]) == "0008":
			dst, i = append(dst, `\b`...), i+5
		case string(text[i+2:i+6]) == "000c":
			dst, i = append(dst, `\f`...), i+5
		default:
			dst, i = append(append(dst, `\u`...), bytes.ToUpper(text[i+2:i+6])...), i+5
		}
	}
	return dst
}

// Encode adds nothing for a DDL, which shows in the schema of the next message.
func (e *debeziumEncoder) Encode(out *Buffer, m *Message) error {
	if m.Op == change.DDL {
		return nil
	}
	if m.Op == change.Heartbeat {
		out.Bytes = e.appendBeat(out.Bytes, m)
		return nil
	}
	row, layout := m.Row, e.use(m.Row.Map)
	var before, after []change.Value
	if m.Op.HasBefore() {
		before = row.Before
	} else if m.scoped() {
		before = m.keyImage()
	}
	if m.Op.HasAfter() {
		after = row.After
	}
	out.Bytes = append(append(out.Bytes, layout.value.start(before, after)...), `{"before":`...)
	if err := e.image(out, row, before, layout.all); err != nil {
		return err
	}
	out.Bytes = append(out.Bytes, `,"after":`...)
	if err := e.image(out, row, after, layout.all); err != nil {
		return err
	}
	out.Bytes = append(e.source.append(out.Bytes, m, layout), layout.end...)
	return nil
}

// image adds those columns of an image as an object, or null for no image.
func (e *debeziumEncoder) image(out *Buffer, row *change.Row, image []change.Value, columns []int) error {
	if image == nil {
		out.Bytes = append(out.Bytes, "null"...)
		return nil
	}
	dst, skip := append(out.Bytes, '{'), 1
	for _, i := range columns {
		field, value := &e.layout.fields[i], image[i]
		dst, skip = append(dst, field.label[skip:]...), 0
		var err error
		switch {
		case value.IsNull() || value.IsAbsent() && field.column.OfChange:
			dst = append(dst, "null"...)
		case field.unavailable != nil || value.IsSpilled():
			out.Bytes = dst
			err = e.large(out, row, i, value)
			dst = out.Bytes
		case value.IsAbsent():
			err = Reject(row, "the log does not hold column %s, and a Debezium message has no way to leave it out", field.column.Name).
				WithCure("%s", absentCure(row.Map, i))
		default:
			if dst, err = e.appendValue(dst, field, value.Data()); err != nil {
				err = debeziumBadValue(row, i, field, err)
			}
		}
		if err != nil {
			return err
		}
	}
	out.Bytes = append(dst, '}')
	return nil
}

// large adds a value that is spilled, or of a column that no logging puts in every change.
func (e *debeziumEncoder) large(out *Buffer, row *change.Row, i int, value change.Value) (err error) {
	field, from := &e.layout.fields[i], len(out.Bytes)
	switch {
	case value.IsAbsent():
		out.Bytes = append(out.Bytes, field.unavailable...)
		return nil
	case !value.IsSpilled():
		if out.Bytes, err = e.json.appendValue(out.Bytes, field.column, value.Data()); err != nil {
			return badValue(row, i, err)
		}
	case value.Handle().Size() > 2*int64(len(field.unavailable)): // too long to be the placeholder in any character set
		return streamValue(out, row, i, value)
	default:
		undrained := Buffer{Bytes: out.Bytes}
		if err := streamValue(&undrained, row, i, value); err != nil {
			return err
		}
		out.Bytes = undrained.Bytes
	}
	if bytes.Equal(out.Bytes[from:], field.unavailable) {
		return Reject(row, "column %s holds the very text that tells a consumer that it is unchanged", field.column.Name).
			WithCure("choose another with debezium~unavailable~TEXT, and tell the consumers")
	}
	return nil
}

// debeziumBadValue tells a value that its form cannot hold from bytes that are no value.
func debeziumBadValue(row *change.Row, i int, field *debeziumField, cause error) error {
	if _, inexact := errors.AsType[inexactError](cause); !inexact || field.cure == "" {
		return badValue(row, i, cause)
	}
	return Reject(row, "column %s %s does not fit its Debezium type %s: %w",
		field.column.Name, field.column.Declared, cmp.Or(field.name, field.kind), cause).
		WithCure("add %s, which holds every value; consumers then get text in all such columns, keys included", field.cure)
}
