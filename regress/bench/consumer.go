package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
)

// newConsumer returns a read_committed consumer of a topic, which also gives the marks that end transactions.
func (k kafkaBench) newConsumer(topic string) (*kgo.Client, error) {
	return kgo.NewClient(kgo.SeedBrokers(k.admin.Address), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), kgo.FetchMaxWait(500*time.Millisecond))
}

// takeAll returns a topic's committed messages, each partition in order, and deletes the topic.
func (k kafkaBench) takeAll(ctx context.Context, topic string) (messages []*kgo.Record, err error) {
	consumer, err := k.newConsumer(topic)
	if err != nil {
		return nil, err
	}
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for ended := map[int32]bool{}; len(ended) < partitions; {
		fetches := consumer.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("read topic %s: %w", topic, err)
		}
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			for _, record := range p.Records {
				if !record.Attrs.IsControl() {
					messages = append(messages, record)
				}
				if record.Offset+1 == p.HighWatermark {
					ended[p.Partition] = true
				}
			}
		})
	}
	k.admin.Delete(topic)
	return messages, nil
}

// checkSame takes a topic's messages, and compares them with some that were checked.
func (k kafkaBench) checkSame(ctx context.Context, topic string, checked []*kgo.Record) error {
	messages, err := k.takeAll(ctx, topic)
	if err != nil {
		return err
	}
	var due [partitions][]*kgo.Record
	for _, m := range checked {
		due[m.Partition] = append(due[m.Partition], m)
	}
	for _, m := range messages {
		next := due[m.Partition]
		if len(next) == 0 || !bytes.Equal(next[0].Key, m.Key) || !bytes.Equal(next[0].Value, m.Value) {
			return fmt.Errorf("topic %s, partition %d, offset %d differs from the run that was checked", topic, m.Partition, m.Offset)
		}
		due[m.Partition] = next[1:]
	}
	if len(messages) < len(checked) {
		return fmt.Errorf("topic %s lacks %d messages", topic, len(checked)-len(messages))
	}
	return nil
}

// checkMessages compares a topic's messages with the model.
func (k kafkaBench) checkMessages(workload *model.Workload, format string, messages []*kgo.Record) (err error) {
	due, schemas := expect.NewTopics(workload.Changes()), map[string]*avro.Schema{}
	for _, m := range messages {
		text := m.Value
		if format == "Avro" {
			schema, datum := k.registry.Open(k.t, m.Topic+"-value", m.Value)
			if schemas[schema] == nil {
				if schemas[schema], err = avro.Parse(schema); err != nil {
					return err
				}
			}
			if text, err = avroAsJSON(schemas[schema], datum, workload.Tables[0]); err != nil {
				return err
			}
		}
		if err := due.Next(text); err != nil {
			return err
		}
	}
	return due.End()
}

// avroAsJSON returns the JSON message that says the same as an Avro one.
func avroAsJSON(schema *avro.Schema, datum []byte, table *model.Table) ([]byte, error) {
	var record map[string]any
	if rest, err := schema.Decode(datum, &record); err != nil || len(rest) > 0 {
		return nil, fmt.Errorf("not one Avro record (%w): %x", err, datum)
	}
	for _, part := range []string{"key", "before", "after"} {
		image, _ := record[part].(map[string]any)
		for _, column := range table.Columns {
			switch value := image[column.Name].(type) {
			case *big.Rat:
				digits, _ := value.FloatPrec()
				image[column.Name] = json.Number(value.FloatString(digits))
			case time.Time:
				image[column.Name] = expect.Text(column.Type.Kind, value)
			}
		}
	}
	return json.Marshal(record)
}
