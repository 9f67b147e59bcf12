package format

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// The records that belong to no table. A table's name holds no small letter unless it was quoted.
const (
	avroTransaction    = "Transaction"
	avroTransactionKey = "TransactionKey"
	avroEventKey       = "EventKey"
)

// avroRecord and avroField are a schema as it is written. The order of their members is
// fixed: a registry gives other text another id, and a key's id decides its partition.
type avroRecord struct {
	Type      string      `json:"type"`
	Name      string      `json:"name"`
	Namespace string      `json:"namespace,omitempty"`
	RealName  string      `json:"realName,omitempty"`
	Fields    []avroField `json:"fields"`
}

type avroField struct {
	Name     string          `json:"name"`
	Type     any             `json:"type"`
	Default  json.RawMessage `json:"default,omitempty"`
	Doc      string          `json:"doc,omitempty"`
	RealName string          `json:"realName,omitempty"`
}

func avroRequired(name string, of any) avroField { return avroField{Name: name, Type: of} }

func avroOptional(name string, of any) avroField {
	return avroField{Name: name, Type: []any{"null", of}, Default: json.RawMessage("null")}
}

func avroArray(of any) any { return json.RawMessage(`{"type":"array","items":` + avroText(of) + `}`) }

func avroText(schema any) string {
	text, _ := json.Marshal(schema) // strings, lists and valid JSON cannot fail
	return string(text)
}

// avroName applies the rule for names in docs/avro.md.
func avroName(name string, escape bool) string {
	var cleaned strings.Builder
	for i, r := range name {
		switch digit := '0' <= r && r <= '9'; {
		case r == '_' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' || digit && i > 0:
			cleaned.WriteRune(r)
		case escape || r > '~':
			fmt.Fprintf(&cleaned, "_u%04X", r)
		case digit:
			cleaned.WriteString("_" + string(r))
		default:
			cleaned.WriteByte('_')
		}
	}
	return cleaned.String()
}

func avroRealName(name, cleaned string) string {
	if name == cleaned {
		return ""
	}
	return name
}

func avroTopRecord(messages grammar.Messages, name string, fields ...avroField) avroRecord {
	return avroRecord{Type: "record", Name: name, Namespace: cmp.Or(messages.Namespace, "redoload"), Fields: fields}
}

// avroTable is a map's schemas, and how its columns are written.
type avroTable struct {
	m          *change.Map
	value, key avroRecord
	// fields holds each column's name in the schema.
	fields []string
	types  []avroType
	// keyColumns is in table order, since not every dictionary knows the order of a key's columns.
	keyColumns []int
}

// records names all the records that the table's schemas define.
func (t *avroTable) records() []string {
	name := t.value.Name
	return []string{name, name + "_Key", name + "_Row", name + "_Column"}
}

func newAvroTable(messages grammar.Messages, m *change.Map) (*avroTable, error) {
	name := avroName(m.Name, messages.Avro.EscapeNames)
	t := &avroTable{m: m, keyColumns: slices.Sorted(slices.Values(m.Key)), key: avroTopRecord(messages, name+"_Key")}
	row, taken := avroRecord{Type: "record", Name: name + "_Row", Fields: []avroField{}}, map[string]string{}
	for i := range m.Columns {
		column := &m.Columns[i]
		fieldName, kind := avroName(column.Name, messages.Avro.EscapeNames), avroTypeOf(column, messages.Avro)
		if other, clash := taken[fieldName]; clash {
			return nil, avroClash(fmt.Sprintf("columns %q and %q of %s", other, column.Name, m.Source.FullName()), fieldName)
		}
		taken[fieldName], t.fields, t.types = column.Name, append(t.fields, fieldName), append(t.types, kind)

		field := avroOptional(fieldName, kind.schema())
		field.Doc, field.RealName = column.Declared, avroRealName(column.Name, fieldName)
		if row.Fields = append(row.Fields, field); slices.Contains(m.Key, i) {
			field.Doc, field.Type = "", []any{"null", kind.widest().schema()}
			t.key.Fields = append(t.key.Fields, field)
		}
	}
	if len(m.Key) == 0 {
		t.key.Fields = []avroField{avroOptional("ROWID", "string")}
	}
	column := avroRecord{Type: "record", Name: name + "_Column", Fields: []avroField{avroRequired("name", "string"), avroRequired("type", "string")}}
	t.value = avroTopRecord(messages, name, slices.Concat([]avroField{
		avroRequired("id", "string"), avroRequired("op", "string"), avroRequired("database", "string"),
		avroRequired("schema", "string"), avroRequired("table", "string"), avroRequired("map", "string"),
		avroOptional("key", t.key), avroOptional("before", row), avroOptional("after", row.Name),
		avroRequired("absent", avroArray("string")), avroRequired("absent_before", avroArray("string")),
		avroOptional("sql", "string"), avroOptional("columns", avroArray(column)), avroRequired("scn", "long"),
	}, avroCommitFields(), []avroField{
		avroRequired("seq", "long"), avroRequired("last", "boolean"), avroOptional("rowid", "string"),
	})...)
	t.value.RealName = avroRealName(m.Name, name)
	return t, nil
}

func avroCommitFields() []avroField {
	return []avroField{
		avroRequired("commit_scn", "long"),
		avroOptional("commit_time", json.RawMessage(`{"type":"long","logicalType":"timestamp-millis"}`)),
		avroOptional("xid", "string"),
	}
}

func avroClash(what, name string) error {
	return change.Errorf(change.Misconfigured, "%s would both be named %s in Avro", what, name).
		WithCure("add kafka~avro~names~escaped, which keeps a code for each character that Avro does not allow; " +
			"or rename one of the two, or Exclude its table")
}

// avroTables compiles the maps that get rows, in the order of their records' names.
func avroTables(spec Spec) (tables []*avroTable, err error) {
	named, taken := map[string]*change.Map{}, map[string]string{}
	for _, name := range []string{avroTransaction, avroTransactionKey, avroEventKey} {
		taken[name] = "the loader's own record"
	}
	for _, m := range spec.Maps {
		if m.Waits {
			continue
		}
		if twin := named[m.Name]; twin != nil {
			return nil, change.Errorf(change.Misconfigured, "%s and %s would both have the Avro record %s", twin.Source.FullName(), m.Source.FullName(), m.Name).
				WithCure("keep them apart, with Schema_Name in kafka~Topic or {schema} in the file's path; or Exclude one of them")
		}
		named[m.Name] = m
		table, err := newAvroTable(spec.Messages, m)
		if err != nil {
			return nil, err
		}
		for _, name := range table.records() {
			if other, clash := taken[name]; clash {
				return nil, avroClash(other+" and table "+m.Source.FullName(), name)
			}
			taken[name] = "table " + m.Source.FullName()
		}
		tables = append(tables, table)
	}
	slices.SortFunc(tables, func(a, b *avroTable) int { return cmp.Compare(a.value.Name, b.value.Name) })
	return tables, nil
}

func avroUnion(tables []*avroTable) []any {
	union := []any{}
	for _, table := range tables {
		union = append(union, table.value)
	}
	return union
}

func avroTransactionRecord(messages grammar.Messages, union []any) avroRecord {
	return avroTopRecord(messages, avroTransaction, slices.Concat(
		[]avroField{avroRequired("id", "string"), avroRequired("op", "string")}, avroCommitFields(),
		[]avroField{avroRequired("changes", avroArray(union)), avroRequired("last", "boolean")})...)
}

// AvroRole says what part of which messages a schema describes.
type AvroRole uint8

// The roles. An event is a truncate or a DDL.
const (
	AvroValue AvroRole = iota
	AvroKey
	AvroEventKey
)

// AvroSchema is a schema that a topic's messages need an id for.
type AvroSchema struct {
	Role AvroRole
	// Namespace and Name are its record's. Spec.SchemaIDs goes by the Name.
	Namespace, Name string
	// Map is nil for a schema that serves all tables.
	Map  *change.Map
	Text string
}

// AvroSchemas returns the schemas of a topic. It returns none while no map gets rows.
func AvroSchemas(spec Spec) (schemas []AvroSchema, err error) {
	tables, err := avroTables(spec)
	if len(tables) == 0 {
		return nil, err
	}
	add := func(role AvroRole, m *change.Map, record avroRecord) {
		schemas = append(schemas, AvroSchema{Role: role, Namespace: record.Namespace, Name: record.Name, Map: m, Text: avroText(record)})
	}
	if spec.PerTransaction {
		add(AvroKey, nil, avroTopRecord(spec.Messages, avroTransactionKey, avroRequired("loader", "string")))
		add(AvroValue, nil, avroTransactionRecord(spec.Messages, avroUnion(tables)))
		return schemas, nil
	}
	for _, table := range tables {
		add(AvroKey, table.m, table.key)
		add(AvroValue, table.m, table.value)
	}
	add(AvroEventKey, nil, avroTopRecord(spec.Messages, avroEventKey, avroRequired("op", "string"), avroRequired("map", "string")))
	return schemas, nil
}
