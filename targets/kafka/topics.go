package kafka

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// brokersDefault asks for the broker's number of partitions or replicas.
const brokersDefault = -1

func (t *Target) distinctTopics(maps []*change.Map) ([]string, error) {
	if t.messages.Format == grammar.Native {
		return []string{t.config.FixedTopic(t.loader)}, nil
	}
	names, err := t.topicNames(maps)
	slices.Sort(names)
	return slices.Compact(names), err
}

// Prepare implements change.Writer.
func (t *Target) Prepare(ctx context.Context, maps []*change.Map) error {
	if t.client == nil {
		return errNotOpen()
	}
	names, err := t.distinctTopics(maps)
	if err != nil || len(names) == 0 {
		return err
	}
	model := rdkafka.TopicSpecification{NumPartitions: cmp.Or(t.config.Partitions, brokersDefault)}
	counts, err := t.provide(ctx, names, model, "")
	if err != nil {
		return err
	}
	configs, err := t.client.configs(ctx, names)
	if err != nil {
		return err
	}
	specs, err := t.specs(maps, t.sender.topics)
	if err != nil {
		return err
	}
	for _, spec := range specs {
		name := spec.Topic
		topic, err := t.ready(ctx, name, counts[name], configs[name])
		if err != nil {
			return err
		}
		topic.maps = spec.Maps
		if topic.codec, err = t.newCodec(ctx, spec); err != nil {
			return err
		}
		if strings.Contains(configs[name]["cleanup.policy"].Value, "compact") {
			if err := t.fitCompacted(topic); err != nil {
				return err
			}
		}
		t.notePartitions(topic)
		t.sender.add(topic)
	}
	return t.prepareBeatTopic(ctx)
}

// provide returns the topics' partition counts. It looks before it creates,
// since many clusters deny that right. needs describes the model to an operator.
func (t *Target) provide(ctx context.Context, names []string, model rdkafka.TopicSpecification, needs string) (map[string]int, error) {
	counts, err := t.client.partitions(ctx, names, false)
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return counts[name] > 0 })
	if len(missing) == 0 {
		return counts, nil
	}
	if !t.config.Create {
		return nil, t.client.missing(missing, needs)
	}
	model.ReplicationFactor = cmp.Or(t.config.Replicas, brokersDefault)
	if err := t.client.create(ctx, missing, model); err != nil {
		return nil, err
	}
	return t.client.partitions(ctx, names, true)
}

func (c *client) missing(names []string, needs string) error {
	return change.Stopf("Kafka %s has no topic %s, and kafka~create is no", c.brokers, strings.Join(names, ", ")).
		WithCure("create it%s, or set kafka~create~yes", needs)
}

// ready works out a topic's limits, and makes it known to the producer.
func (t *Target) ready(ctx context.Context, name string, partitions int, config map[string]rdkafka.ConfigEntryResult) (*topic, error) {
	return t.sized(name, partitions, config), t.client.learn(ctx, name, partitions)
}

func (t *Target) sized(name string, partitions int, config map[string]rdkafka.ConfigEntryResult) *topic {
	topic := &topic{name: name, partitions: partitions, limit: t.settings.MessageBytes, sure: t.settings.MessageBytes}
	// Where the broker does not tell its limit, it still enforces it.
	if limit, err := strconv.Atoi(config["max.message.bytes"].Value); err == nil {
		if topic.sure = min(topic.sure, limit); !t.settings.Compressed { // the limit holds after compression
			topic.limit = topic.sure
		}
		if limit < t.settings.BatchBytes+framing {
			topic.room, topic.underWay = limit, map[int32]int{}
		}
	}
	return topic
}

// Holds implements change.Keeper. Aborted messages are not data, but messages
// that retention has deleted may have been.
func (t *Target) Holds(ctx context.Context, maps []*change.Map) (string, error) {
	names, err := t.distinctTopics(maps)
	if err != nil || len(names) == 0 {
		return "", err
	}
	c := t.client
	if c == nil {
		if c, err = t.dial(""); err != nil {
			return "", err
		}
		defer c.close()
	}
	counts, err := c.partitions(ctx, names, false)
	if err != nil || len(counts) == 0 {
		return "", err
	}
	starts, err := c.offsets(ctx, counts, rdkafka.EarliestOffsetSpec)
	if err != nil {
		return "", err
	}
	for at, start := range starts {
		if start > 0 {
			return "topic " + at.topic, nil
		}
	}
	found := ""
	err = c.read(ctx, counts, t.patience, func(m *rdkafka.Message) bool {
		found = "topic " + *m.TopicPartition.Topic
		return false
	})
	return found, err
}
