package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/trust"
	"github.com/redoload/redoload/targets/format"
	"github.com/redoload/redoload/targets/kafka/registry"
)

// newRegistry adds the lines that only the control file can hold.
func newRegistry(settings broker.Registry, lines grammar.Registry) (*registry.Client, error) {
	if settings.LookupOnly = settings.LookupOnly || lines.LookupOnly; lines.CA.Path != "" {
		settings.TLS = cmp.Or(settings.TLS, &tls.Config{}) // not a copy: a check without the host's name reads this one
		var err error
		if settings.TLS.RootCAs, err = trust.Authorities(lines.CA.Path); err != nil {
			return nil, change.Errorf(change.Misconfigured, "%s: %w", lines.CA.At, err).
				WithCure("name the PEM file of the authority that signed the registry's certificate")
		}
	}
	return registry.New(settings)
}

// keySchemas is Avro's share of the position. A key starts with its schema's id, so
// another id sends the row to another partition, where compaction misses its past.
type keySchemas struct {
	// IDs goes by the topic, and then by mapName.
	IDs map[string]map[string]uint32 `json:"ids,omitempty"`
	// Highest is the highest id of any schema, key or not, that messages may have.
	Highest uint32 `json:"highest,omitempty"`
	// MayChange holds from an operator's word until the next rows are written.
	MayChange bool `json:"may_change,omitempty"`
}

// mapName is a map's target, and its path too where others may have that. It is "" for transactions.
func mapName(schema format.AvroSchema) string {
	switch m := schema.Map; {
	case m == nil:
		return ""
	case m.Named:
		return m.Target + "/" + m.Path()
	default:
		return m.Target
	}
}

func (k *keySchemas) note(topic string, schema format.AvroSchema, id uint32) {
	if k.Highest = max(k.Highest, id); schema.Role != format.AvroKey {
		return
	}
	if k.IDs == nil {
		k.IDs = map[string]map[string]uint32{}
	}
	if k.IDs[topic] == nil {
		k.IDs[topic] = map[string]uint32{}
	}
	k.IDs[topic][mapName(schema)] = id
}

// shared reports whether a topic has, or has had, rows of several targets. A renamed table counts as two.
func (k *keySchemas) shared(spec format.Spec) bool {
	target := spec.Maps[0].Target
	if slices.ContainsFunc(spec.Maps, func(m *change.Map) bool { return m.Target != target }) {
		return true
	}
	for name := range k.IDs[spec.Topic] {
		if name != "" && name != target && !strings.HasPrefix(name, target+"/") {
			return true
		}
	}
	return false
}

// check compares a key's id, which is nil while it has none, with the one that earlier messages have.
func (k *keySchemas) check(topic string, schema format.AvroSchema, id *uint32) error {
	before, known := k.IDs[topic][mapName(schema)]
	switch {
	case schema.Role != format.AvroKey || !known || id != nil && *id == before:
		return nil
	case k.MayChange:
		slog.Warn("the key's schema gets another id: keys move, and compaction keeps each row's last message under its old key",
			"topic", topic, "record", schema.Name, "before", before)
		return nil
	}
	return change.Stopf("%s in topic %s have had schema id %d and would now get another, as the key's columns, a kafka~avro line or "+
		"the registry changed; each key would move to another partition, out of order and out of compaction's reach",
		describeSchema(schema), topic, before).
		WithCure(`undo that change; or let the consumers catch up, and go on with "redoload position FILE --accept"; ` +
			`a compacted topic then keeps its old rows too, until it is emptied and loaded again`)
}

// checkRegistry notices a registry that is new, or back from an older backup. It would
// give the ids of earlier messages to other schemas, and the keys may well get their own again.
func (k *keySchemas) checkRegistry(ctx context.Context, client *registry.Client) error {
	if k.Highest == 0 {
		return nil
	}
	if lacks, err := client.Lacks(ctx, k.Highest); !lacks {
		return err
	}
	loss := fmt.Sprintf("the Schema Registry does not have schema id %d, which an earlier run got: it is another registry, "+
		"or has lost schemas; consumers would read earlier messages with the wrong schema, or not at all", k.Highest)
	if !k.MayChange {
		return change.Stopf("%s", loss).WithCure(`correct kafka~avro~SchemaRegistry, or restore the schemas with their ids; ` +
			`or, once no consumer needs those messages, go on with "redoload position FILE --accept"`)
	}
	slog.Warn(loss)
	k.Highest = 0
	return nil
}

func describeSchema(schema format.AvroSchema) string {
	part := map[format.AvroRole]string{format.AvroKey: "the keys", format.AvroValue: "the values"}[schema.Role]
	switch {
	case schema.Role == format.AvroEventKey:
		return "the keys of truncates and DDL"
	case schema.Map == nil:
		return part + " of transactions"
	}
	return part + " of " + schema.Map.Label()
}

// subject names a schema as Confluent's TopicNameStrategy or TopicRecordNameStrategy does.
// Each starts with the topic's name, since rights are often given by prefix.
func (t *Target) subject(keys *keySchemas, spec format.Spec, schema format.AvroSchema) registry.Schema {
	suffix, byRecord := "value", t.settings.Registry().ValuesByRecord
	if schema.Role != format.AvroValue {
		suffix, byRecord = "key", t.settings.Registry().KeysByRecord
	}
	if byRecord || !spec.PerTransaction && keys.shared(spec) {
		suffix = schema.Namespace + "." + schema.Name
	} else if schema.Role == format.AvroEventKey {
		suffix = "event-key"
	}
	return registry.Schema{Subject: spec.Topic + "-" + suffix, Text: schema.Text, Of: describeSchema(schema)}
}

// schemaIDs registers what is new among a topic's schemas. It returns nil for other formats.
func (t *Target) schemaIDs(ctx context.Context, spec format.Spec) (map[string]uint32, error) {
	if t.registry == nil {
		return nil, nil
	}
	schemas, err := format.AvroSchemas(spec)
	if err != nil {
		return nil, err
	}
	ids, keys := map[string]uint32{}, &t.memory.Keys
	if err := keys.checkRegistry(ctx, t.registry); err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		id, err := t.registry.ID(ctx, t.subject(keys, spec, schema))
		if err != nil {
			return nil, err
		}
		if err := keys.check(spec.Topic, schema, &id); err != nil {
			return nil, err
		}
		ids[schema.Handle] = id
		keys.note(spec.Topic, schema, id)
	}
	return ids, nil
}

// probeRegistry makes the checks of schemaIDs and registers nothing.
func (t *Target) probeRegistry(ctx context.Context, maps []*change.Map) error {
	if t.registry == nil {
		return nil
	}
	specs, err := t.specs(maps, nil)
	if err != nil {
		return err
	}
	if err := t.registry.Reach(ctx); err != nil {
		return err
	}
	stored, _ := t.Peek(ctx) // the caller reports its failure
	var before memory
	if stored.Position != nil {
		_ = json.Unmarshal(stored.Position.Target, &before) // Open reports damage
	}
	if err := before.Keys.checkRegistry(ctx, t.registry); err != nil {
		return err
	}
	var problems []error
	for _, spec := range specs {
		schemas, err := format.AvroSchemas(spec)
		problems = append(problems, err)
		for _, schema := range schemas {
			id, err := t.registry.Try(ctx, t.subject(&before.Keys, spec, schema))
			if err == nil {
				err = before.Keys.check(spec.Topic, schema, id)
			} else if change.KindOf(err) == change.Passing {
				return err
			}
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}
