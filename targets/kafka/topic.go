package kafka

import (
	"context"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/change"
)

// framing is the most that Kafka adds to a key and a value that travel alone.
const framing = 96

const sizeCure = "raise the topic's max.message.bytes; above 16 MiB also kafka~property~message.max.bytes and " +
	"kafka~property~queue.buffering.max.kbytes"

// topic is a topic that is ready for messages.
type topic struct {
	name       string
	partitions int
	// maps are the newest ones that go there, for which the codec was made.
	maps []*change.Map
	codec
	// compacted says that the topic refuses a null key.
	compacted bool
	open      bundle
	// limit is the size of the largest message that can be sent, and sure that of the
	// largest that the broker takes even if it does not compress.
	limit, sure int
	// room is the broker's limit for a batch, where the client would pack larger
	// ones, and otherwise 0. The client's batch size cannot change once it has
	// fenced, so no more than room bytes are let under way to a partition.
	room     int
	underWay map[int32]int
	drains   uint64
}

func sizeOf(message *rdkafka.Message) int {
	const headerFraming = 10
	size := len(message.Key) + len(message.Value) + framing
	for _, header := range message.Headers {
		size += len(header.Key) + len(header.Value) + headerFraming
	}
	return size
}

// put sends a message to the topic. number is that of its ticket.
func (t *topic) put(ctx context.Context, c *client, message *rdkafka.Message, number int, report bool) error {
	message.TopicPartition.Topic = &t.name
	size, partition := sizeOf(message), message.TopicPartition.Partition
	if err := c.admit(ctx, size); err != nil {
		return err
	}
	first, err := c.takeTurn(ctx, message.TopicPartition)
	if err != nil {
		return err
	}
	if !report && !first && t.room == 0 {
		return c.produce(ctx, message, nil)
	}
	if t.room > 0 {
		if t.underWay[partition]+size > t.room && t.drains == c.drains {
			if err := c.await(ctx); err != nil {
				return err
			}
		}
		if t.drains != c.drains {
			t.drains = c.drains
			clear(t.underWay)
		}
		t.underWay[partition] += size
	}
	return c.produce(ctx, message, &ticket{number: number, size: size})
}
