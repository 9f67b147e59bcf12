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
	// sent has the client's count of drains when each partition's first message was queued.
	sent  map[partitionName]uint64
	since time.Time
}

type partitionName struct {
	topic     string
	partition int32
}

// expire is called between checkpoints. A broker forgets a quiet producer, by default after a day.
func (f *firsts) expire() {
	if time.Since(f.since) > time.Minute {
		*f = firsts{}
	}
}

// takeTurn waits until a message may be queued. first says that it needs a delivery report.
func (c *client) takeTurn(ctx context.Context, to rdkafka.TopicPartition) (first bool, err error) {
	name := partitionName{*to.Topic, to.Partition}
	drains, sent := c.firsts.sent[name]
	switch {
	case sent && drains == c.drains:
		return false, c.await(ctx)
	case sent:
		return false, nil
	case c.firsts.sent == nil:
		c.firsts = firsts{sent: map[partitionName]uint64{}, since: time.Now()}
	}
	c.firsts.sent[name] = c.drains
	return true, nil
}
