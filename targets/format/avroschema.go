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
	// maps are all that have these very schemas.
	maps       []*change.Map
	value, key avroRecord
	// text is the value's schema, which holds the key's.
	text string
	// variant follows a record's name in its Handle, where an earlier table has another record of that name.
	variant string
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

// avroRecordNames returns the name of a map's record, and the one that it takes in a union where that is not enough.
func avroRecordNames(m *change.Map) [2]string {
	return [2]string{m.Target, m.Target + "_" + m.Source.Owner + "_" + m.Source.Name + "_" + m.Name}
}

func newAvroTable(messages grammar.Messages, m *change.Map, realName string) (*avroTable, error) {
	name := avroName(realName, messages.Avro.EscapeNames)
	t := &avroTable{maps: []*change.Map{m}, keyColumns: slices.Sorted(slices.Values(m.Key)), key: avroTopRecord(messages, name+"_Key")}
	row, taken := avroRecord{Type: "record", Name: name + "_Row", Fields: []avroField{}}, map[string]string{}
	for i := range m.Columns {
		column := &m.Columns[i]
		fieldName, kind := avroName(column.Name, messages.Avro.EscapeNames), avroTypeOf(column, messages.Avro)
		if other, clash := taken[fieldName]; clash {
			return nil, avroClash(fmt.Sprintf("columns %q and %q of %s", other, column.Name, m.Label()), fieldName, "MapColumn")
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
	t.value.RealName = avroRealName(realName, name)
	t.text = avroText(t.value)
	return t, nil
}

func avroCommitFields() []avroField {
	return []avroField{
		avroRequired("commit_scn", "long"),
		avroOptional("commit_time", json.RawMessage(`{"type":"long","logicalType":"timestamp-millis"}`)),
		avroOptional("xid", "string"),
	}
}

func avroClash(what, name, line string) error {
	return change.Errorf(change.Misconfigured, "%s would both be named %s in Avro", what, name).
		WithCure("add kafka~avro~names~escaped, which keeps a code for each character that Avro does not allow; "+
			"or give one of the two another name, with %s", line)
}

// avroTables compiles the maps that get rows, in the order of their records' names.
func avroTables(spec Spec) (tables []*avroTable, err error) {
	var targets []string
	byTarget, taken := map[string][]*change.Map{}, map[string]string{}
	for _, name := range []string{avroTransaction, avroTransactionKey, avroEventKey} {
		taken[name] = "the loader's own record"
	}
	for _, m := range spec.Maps {
		if m.Waits {
			continue
		}
		if byTarget[m.Target] = append(byTarget[m.Target], m); len(byTarget[m.Target]) == 1 {
			targets = append(targets, m.Target)
		}
	}
	for _, target := range targets {
		variants, err := avroVariants(spec, byTarget[target])
		if err != nil {
			return nil, err
		}
		for _, table := range variants {
			what := "table " + table.maps[0].Label()
			for _, name := range table.records() {
				if other, clash := taken[name+table.variant]; clash {
					return nil, avroClash(other+" and "+what, name, "MapTable")
				}
				taken[name+table.variant] = what
			}
		}
		tables = append(tables, variants...)
	}
	slices.SortStableFunc(tables, func(a, b *avroTable) int { return cmp.Compare(a.value.Name, b.value.Name) })
	return tables, nil
}

// avroVariants compiles the maps of one target, which have one record while their columns and keys are the same.
// Otherwise a registry takes them as versions of that record, and a union needs a name for each map.
func avroVariants(spec Spec, maps []*change.Map) (tables []*avroTable, err error) {
	for _, m := range maps {
		table, err := newAvroTable(spec.Messages, m, avroRecordNames(m)[0])
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(tables, func(t *avroTable) bool { return t.text == table.text }); i >= 0 {
			tables[i].maps = append(tables[i].maps, m)
			continue
		}
		if len(tables) > 0 {
			table.variant = fmt.Sprint(" ", len(tables))
		}
		tables = append(tables, table)
	}
	if len(tables) == 1 || spec.Topic != "" && !spec.PerTransaction {
		return tables, nil
	}
	tables = make([]*avroTable, len(maps))
	for i, m := range maps {
		if tables[i], err = newAvroTable(spec.Messages, m, avroRecordNames(m)[1]); err != nil {
			return nil, err
		}
	}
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
	// Namespace and Name are its record's. Maps of one target may have different records of the same
	// name, so Spec.SchemaIDs goes by the Handle, which is the Name for the first.
	Namespace, Name, Handle string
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
	add := func(role AvroRole, m *change.Map, record avroRecord, variant string) {
		schemas = append(schemas, AvroSchema{
			Role: role, Namespace: record.Namespace, Name: record.Name, Handle: record.Name + variant, Map: m, Text: avroText(record),
		})
	}
	if spec.PerTransaction {
		add(AvroKey, nil, avroTopRecord(spec.Messages, avroTransactionKey, avroRequired("loader", "string")), "")
		add(AvroValue, nil, avroTransactionRecord(spec.Messages, avroUnion(tables)), "")
		return schemas, nil
	}
	for _, table := range tables {
		for _, m := range table.maps {
			add(AvroKey, m, table.key, table.variant)
		}
		add(AvroValue, table.maps[0], table.value, table.variant)
	}
	add(AvroEventKey, nil, avroTopRecord(spec.Messages, avroEventKey, avroRequired("op", "string"), avroRequired("map", "string")), "")
	return schemas, nil
}
