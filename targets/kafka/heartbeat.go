package kafka

import (
	"cmp"
	"context"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

// beatTopicOf returns the topic that Debezium's heartbeats go to, or "". Its consumers take all in a table's topic for a change.
func beatTopicOf(plan *grammar.Plan) string {
	messages := plan.Output.Messages
	if plan.Heartbeat == 0 || messages.Format != grammar.Debezium {
		return ""
	}
	return "__debezium-heartbeat." + clean(cmp.Or(messages.Debezium.Name, plan.Name))
}

func (t *Target) prepareBeatTopic(ctx context.Context) error {
	name := t.beatTopic
	if name == "" || t.sender.topics[name] != nil {
		return nil
	}
	counts, err := t.provide(ctx, []string{name}, rdkafka.TopicSpecification{NumPartitions: 1}, "")
	if err != nil {
		return err
	}
	topic, err := t.ready(ctx, name, counts[name], nil)
	if err == nil {
		topic.codec, err = t.newCodec(ctx, t.spec(name, nil))
	}
	if err == nil {
		t.sender.add(topic)
	}
	return err
}

// sendBeats puts a heartbeat into each partition, behind all that it vouches for. The
// ledger has no part in that: a beat is never left out, and never splits a checkpoint.
func (t *Target) sendBeats(ctx context.Context, out outlet, beats change.Beats) error {
	sent := map[string]bool{}
	return format.Scan(beats, func(m *format.Message) error {
		name := cmp.Or(t.beatTopic, t.sender.name(m.Row.Map))
		if sent[name] {
			return nil
		}
		sent[name] = true
		topic := t.sender.topics[name]
		message, err := topic.encodeBeat(m)
		for partition := 0; partition < topic.partitions && err == nil; partition++ {
			message.TopicPartition.Partition = int32(partition)
			err = topic.put(ctx, out.client, &message, 0, out.report)
		}
		return err
	})
}

func (c codec) encodeBeat(m *format.Message) (message rdkafka.Message, err error) {
	var value format.Buffer
	if c.bundler != nil {
		err = c.bundler.Add(&value, m)
		c.bundler.End(&value, true)
		message.Key = c.bundler.Key(nil)
	} else if message.Key, err = c.encoder.Key(nil, m); err == nil {
		err = c.encoder.Encode(&value, m)
	}
	message.Value = value.Bytes
	return message, err
}

// RelaysBeats implements change.Relay.
func (*Queue) RelaysBeats() {}
