package kafka

import (
	"context"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"
)

// firsts keeps a producer's second message for a partition back until its first is stored. A broker
// takes any sequence number from a producer of which the partition has no batch. Were the first batch
// refused, as by a new leader, the second would be stored, and the first then pass for a repeat.
type firsts struct {
	// sent goes by the topic, and then by the partition.
	sent  map[string][]firstMessage
	since time.Time
}

type firstMessage struct {
	queued bool
	// drains is the client's count at that time.
	drains uint64
}

// expire is called between checkpoints. A broker forgets a quiet producer, by default after a day.
func (f *firsts) expire() {
	if time.Since(f.since) > time.Minute {
		*f = firsts{}
	}
}

// takeTurn waits until a message may be queued. first says that it needs a delivery report.
func (c *client) takeTurn(ctx context.Context, to rdkafka.TopicPartition) (first bool, err error) {
	sent, partition := c.firsts.sent[*to.Topic], int(to.Partition)
	if partition < len(sent) && sent[partition].queued {
		if sent[partition].drains == c.drains {
			return false, c.await(ctx)
		}
		return false, nil
	}
	if c.firsts.sent == nil {
		c.firsts = firsts{sent: map[string][]firstMessage{}, since: time.Now()}
	}
	sent = append(sent, make([]firstMessage, max(0, partition+1-len(sent)))...)
	sent[partition], c.firsts.sent[*to.Topic] = firstMessage{true, c.drains}, sent
	return true, nil
}
