package kafka

import (
	"context"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

// codec writes one topic's messages. It has an encoder for the unit record, or a bundler for the unit transaction.
type codec struct {
	encoder format.Encoder
	bundler *format.Bundler
}

// newCodec is called by Prepare: before a topic's first message, and whenever one of its maps has changed.
func (t *Target) newCodec(ctx context.Context, spec format.Spec) (c codec, err error) {
	if spec.SchemaIDs, err = t.schemaIDs(ctx, spec); err != nil {
		return c, err
	}
	if spec.PerTransaction {
		c.bundler, err = format.NewBundler(spec)
	} else {
		c.encoder, err = format.New(spec)
	}
	return c, err
}

// spec describes the messages of a topic that takes these maps.
func (t *Target) spec(topic string, maps []*change.Map) format.Spec {
	spec := format.Spec{Messages: t.messages, Loader: t.loader, Maps: maps, Topic: topic, SpillDir: t.spillDir}
	if t.config.TopicPerTable() {
		spec.Share = topic
	}
	return spec
}

// specs returns the Spec of each topic that one of the maps goes to, in the order
// of their names. It adds those of a topic's earlier maps that they do not replace.
func (t *Target) specs(maps []*change.Map, earlier map[string]*topic) ([]format.Spec, error) {
	names, err := t.topicNames(maps)
	if err != nil {
		return nil, err
	}
	byTopic := map[string][]*change.Map{}
	for i, m := range maps {
		byTopic[names[i]] = append(byTopic[names[i]], m)
	}
	slices.Sort(names)
	var specs []format.Spec
	for _, name := range slices.Compact(names) {
		fresh := byTopic[name]
		var kept []*change.Map
		if topic := earlier[name]; topic != nil {
			kept = slices.DeleteFunc(slices.Clone(topic.maps), func(old *change.Map) bool { return slices.ContainsFunc(fresh, old.Is) })
		}
		specs = append(specs, t.spec(name, append(kept, fresh...)))
	}
	return specs, nil
}

// keyless returns a map whose rows get a null key, or nil.
func (c codec) keyless(maps []*change.Map) *change.Map {
	for _, m := range maps {
		if len(m.Key) > 0 || m.Waits {
			continue
		}
		row := change.Row{
			Table: m.Source, Map: m, Commit: &change.Commit{}, Op: change.Insert,
			RowID: change.RowID{Object: 1}, After: make([]change.Value, len(m.Columns)),
		}
		if key, err := c.encoder.Key(nil, &format.Message{Row: &row, Op: row.Op}); err == nil && len(key) == 0 {
			return m
		}
	}
	return nil
}

// fitCompacted refuses messages that compaction would erase, or that the broker would refuse for it.
func (t *Target) fitCompacted(topic *topic) error {
	const keep = "kafka-configs.sh --bootstrap-server %s --alter --topic %s --add-config cleanup.policy=delete"
	if topic.bundler != nil {
		return change.Stopf("topic %s is compacted, which would erase each transaction's message when the next one comes", topic.name).
			WithCure(keep+"; or use the unit record", t.client.brokers, topic.name)
	}
	if m := topic.keyless(topic.maps); m != nil {
		return change.Stopf("topic %s is compacted, and so refuses the null key that %s gives the rows of %s, which has no key",
			topic.name, t.messages.Format, m.Label()).
			WithCure("name a key with %s~COLUMN,... or ~ROWID; or run "+keep, format.KeyLine(m), t.client.brokers, topic.name)
	}
	if i := slices.IndexFunc(topic.maps, func(m *change.Map) bool { return m.Repeats && !m.Waits }); i >= 0 {
		return change.Stopf("topic %s is compacted, which would keep only the last Audit row of each key of %s", topic.name, topic.maps[i].Label()).
			WithCure(keep+"; or key that map by AUDIT_ID, as it is without MapKey and kafka~Partition~DBKey", t.client.brokers, topic.name)
	}
	if a, b := t.collision(topic.maps); a != nil {
		slog.Warn(describeCollision(topic.name, a, b))
	}
	topic.compacted = true
	return nil
}
