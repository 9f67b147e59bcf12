package format

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// debeziumLayout is all that is the same in the messages of one map.
type debeziumLayout struct {
	m          *change.Map
	fields     []debeziumField
	all        []int
	key, value debeziumWrapper
	// end closes the wrapper.
	end string
	// These are the parts of the source block that name the table.
	sourceStart, database, sequenceEnd, table string
}

type debeziumField struct {
	connectType
	column *change.Column
	// label is ,"NAME":
	label string
	// unavailable stands for an absent value. It is nil where the log must hold the column.
	unavailable []byte
}

// debeziumWrapper is what goes before a payload: its schema, or nothing in the bare form.
type debeziumWrapper struct {
	// declared requires the NOT NULL columns, and lenient none.
	declared, lenient string
	required          []int
}

// start returns a schema that the images fit. A constraint can be dropped or disabled by
// a name that the dictionary does not know, and Connect refuses NULL in a required field.
func (w *debeziumWrapper) start(before, after []change.Value) string {
	for _, i := range w.required {
		if before != nil && before[i].IsNull() || after != nil && after[i].IsNull() {
			return w.lenient
		}
	}
	return w.declared
}

func newDebeziumLayout(m *change.Map, topic string, options grammar.DebeziumOptions) *debeziumLayout {
	l := &debeziumLayout{m: m}
	for i := range m.Columns {
		column := &m.Columns[i]
		field := debeziumField{connectType: debeziumType(column, options), column: column, label: "," + quote(column.Name) + ":"}
		if column.IsLong() {
			if field.unavailable = []byte(quote(options.Unavailable)); column.Type.IsBinary() {
				field.unavailable = []byte(quote(base64.StdEncoding.EncodeToString([]byte(options.Unavailable))))
			}
		}
		l.fields, l.all = append(l.fields, field), append(l.all, i)
	}
	l.nameSource(options.Name)
	if options.Bare {
		return l
	}
	if topic == "" {
		topic = debeziumTopic(options.Name + "." + strings.TrimPrefix(m.Source.Owner+"."+m.Target, "."))
	}
	l.end = "}"
	l.key = l.wrapper(m.Key, func(fields []string) string {
		if m.ByRowID {
			fields = []string{connectType{kind: "string"}.schema("ROWID", false)}
		}
		return connectType{kind: "struct", fields: fields, name: topic + ".Key"}.schema("", false)
	})
	l.value = l.wrapper(l.all, func(fields []string) string { return debeziumEnvelope(topic, fields) })
	return l
}

// debeziumTopic replaces what a topic's name cannot hold, as Debezium does.
func debeziumTopic(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || r == '-' || r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' {
			return r
		}
		return '_'
	}, name)
}

func (l *debeziumLayout) wrapper(columns []int, schema func(fields []string) string) (w debeziumWrapper) {
	var declared, lenient []string
	for _, i := range columns {
		f := &l.fields[i]
		// A before image may lack a column that tells of the change.
		required := f.column.NotNull && (!f.column.OfChange || l.m.Action == change.Audit)
		declared, lenient = append(declared, f.schema(f.column.Name, !required)), append(lenient, f.schema(f.column.Name, true))
		if required {
			w.required = append(w.required, i)
		}
	}
	w.declared, w.lenient = `{"schema":`+schema(declared)+`,"payload":`, `{"schema":`+schema(lenient)+`,"payload":`
	return w
}

// connectType is a type of Kafka Connect, and the way to write a column's values in it.
type connectType struct {
	kind, name string
	// fields are the schemas of a struct's members.
	fields  []string
	version int
	// more is the further members of the schema, each after a comma.
	more string

	form debeziumForm
	// cure is the directive under which every value of the column fits, if there is one.
	cure string
}

// schema has its members in JsonConverter's order, so that a key has the bytes, and
// with them the partition, that Debezium gives it. field is "" for a whole message.
func (t connectType) schema(field string, optional bool) string {
	text := `{"type":"` + t.kind + `"`
	if t.kind == "struct" {
		text += `,"fields":[` + strings.Join(t.fields, ",") + `]`
	}
	text += fmt.Sprintf(`,"optional":%t`, optional)
	if t.name != "" {
		text += `,"name":` + quote(t.name)
	}
	if t.version > 0 {
		text += fmt.Sprintf(`,"version":%d`, t.version)
	}
	if text += t.more; field != "" {
		text += `,"field":` + quote(field)
	}
	return text + "}"
}

// connectFields gives the schemas for words such as "string:db", with a ? after one that is optional.
func connectFields(words string) (fields []string) {
	for word := range strings.FieldsSeq(words) {
		word, optional := strings.CutSuffix(word, "?")
		kind, name, _ := strings.Cut(word, ":")
		fields = append(fields, connectType{kind: kind}.schema(name, optional))
	}
	return fields
}

func debeziumEnvelope(topic string, columns []string) string {
	row := connectType{kind: "struct", fields: columns, name: topic + ".Value"}
	transaction := connectType{
		kind: "struct", name: "event.block", version: 1, fields: connectFields("string:id int64:total_order int64:data_collection_order"),
	}
	fields := append(
		[]string{row.schema("before", true), row.schema("after", true), debeziumSourceSchema(), transaction.schema("transaction", true)},
		connectFields("string:op int64:ts_ms? int64:ts_us? int64:ts_ns?")...)
	return connectType{kind: "struct", fields: fields, name: topic + ".Envelope", version: 2}.schema("", false)
}
