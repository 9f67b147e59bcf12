package format

import (
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Spec says what the messages of one topic, file or service look like.
type Spec struct {
	grammar.Messages
	Loader string
	// Maps are the newest versions of the maps whose rows go there. Avro and CSV take no others.
	Maps []*change.Map
	// Topic is set for Kafka.
	Topic string
	// Share names this destination, where a transaction's changes may be spread over several.
	Share string
	// SpillDir is where a block that is larger than memory waits until its size is known.
	SpillDir string
	// SchemaIDs holds a registry's id for each of AvroSchemas, by its Handle. It is nil outside Kafka.
	SchemaIDs map[string]uint32
}

// syntax is all that differs between formats.
type syntax struct {
	encoder Encoder
	// bundle is nil where the format has no message for a whole transaction.
	bundle bundleSyntax
	// head and tail are the lines that a document begins and ends with.
	head, tail string
}

// syntaxOf does no I/O. Maps that the format cannot hold are Misconfigured.
func syntaxOf(spec Spec) (syntax, error) {
	s, err := plainSyntax(spec)
	s.encoder = &twinned{own: s.encoder, spec: spec}
	return s, err
}

func plainSyntax(spec Spec) (syntax, error) {
	switch spec.Format {
	case grammar.XML:
		return xmlSyntax(spec)
	case grammar.Avro:
		return avroSyntax(spec)
	case grammar.Debezium:
		return debeziumSyntax(spec)
	case grammar.CSV:
		return csvSyntax(spec)
	case grammar.SQLText:
		return sqlSyntax(spec)
	default:
		return jsonSyntax(), nil
	}
}

// New returns the encoder of single rows.
func New(spec Spec) (Encoder, error) {
	s, err := syntaxOf(spec)
	return s.encoder, err
}

// Describe returns what follows a destination's name, such as " as XML". It is
// stored with the position, so that an edit is noticed, and its wording is fixed.
func Describe(messages grammar.Messages) string {
	text := " as " + messages.Format.String()
	switch {
	case messages.PerTransaction:
		return text + " transactions"
	case messages.Format == grammar.Debezium && messages.Debezium.Bare:
		return text + " without schemas"
	case messages.Format == grammar.CSV && messages.Formulas:
		return text + " with formulas"
	case messages.Format == grammar.JSON:
		return ""
	}
	return text
}

// DescribeKey returns what follows Describe for a topic, where the options bear on the bytes of a map's key.
func DescribeKey(messages grammar.Messages, m *change.Map) string {
	var names []string
	for _, i := range m.Key {
		column := &m.Columns[i]
		if messages.Format == grammar.Debezium &&
			debeziumType(column, messages.Debezium).form != debeziumType(column, grammar.DebeziumOptions{}).form {
			names = append(names, column.Name)
		}
	}
	if names == nil {
		return ""
	}
	return ", keyed by " + strings.Join(names, " and ") + " as text"
}

// DescribeSchema returns what follows Describe for a file, where its statements name a map's schema.
func DescribeSchema(m *change.Map) string {
	if m.Schema == "" {
		return ""
	}
	return " for schema " + m.Schema
}
