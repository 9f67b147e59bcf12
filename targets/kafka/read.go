package kafka

import (
	"context"
	"slices"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/change"
)

// heldUp marks a read that has all there is before an open transaction, but not what lies behind it.
type heldUp struct{ error }

func (h heldUp) Unwrap() error { return h.error }

// read visits the committed messages of the topics' first counts partitions,
// until visit returns false or each has been read to where it ends now. A
// consumer's "end" is only the oldest open transaction, which hides all later
// commits; read waits for that to end, but no longer than wait.
func (c *client) read(ctx context.Context, counts map[string]int, wait time.Duration, visit func(*rdkafka.Message) bool) error {
	ends, err := c.offsets(ctx, counts, rdkafka.LatestOffsetSpec)
	if err != nil {
		return err
	}
	return c.readTo(ctx, rdkafka.OffsetBeginning, ends, wait, visit)
}

// readTo is read from an offset, for partitions whose ends are known. It uses up ends.
func (c *client) readTo(ctx context.Context, from rdkafka.Offset, ends map[partition]int64, wait time.Duration, visit func(*rdkafka.Message) bool) error {
	var assignment []rdkafka.TopicPartition
	for at, end := range ends {
		if end == 0 {
			delete(ends, at)
		} else {
			assignment = append(assignment, rdkafka.TopicPartition{Topic: &at.topic, Partition: at.number, Offset: from})
		}
	}
	if len(ends) == 0 {
		return nil
	}
	config := c.settings.Consumer()
	consumer, err := rdkafka.NewConsumer(&config)
	if err != nil {
		return c.settings.Refused(err)
	}
	defer consumer.Close()
	step := "read topic " + *assignment[0].Topic
	if slices.ContainsFunc(assignment, func(p rdkafka.TopicPartition) bool { return *p.Topic != *assignment[0].Topic }) {
		step = "read the tables' topics"
	}
	// A consumer that does not know the leader yet waits half a second before it asks for the first offset.
	_, _ = consumer.GetMetadata(assignment[0].Topic, false, 500) // the reading meets any fault again
	if err := consumer.Assign(assignment); err != nil {
		return c.explain(step, err)
	}

	blocked := "" // the topic of the last event, if that was an early end
	for heard := time.Now(); len(ends) > 0; {
		switch event := consumer.Poll(50).(type) {
		case *rdkafka.Message:
			if err := event.TopicPartition.Error; err != nil {
				return c.explain(step, err)
			}
			if heard, blocked = time.Now(), ""; !visit(event) {
				return nil
			}
		case rdkafka.PartitionEOF:
			at := partition{*event.Topic, event.Partition}
			if heard = time.Now(); int64(event.Offset) >= ends[at] {
				delete(ends, at)
			} else {
				blocked = at.topic
			}
		case rdkafka.Error:
			// The consumer looks for its group although it never uses it.
			if code := event.Code(); isPassing(code) && code != rdkafka.ErrInvalidMsg {
				c.reports.note(event)
			} else if code != rdkafka.ErrGroupAuthorizationFailed {
				return c.explain(step, event)
			}
		}
		if blocked != "" && time.Since(heard) > wait {
			return heldUp{change.Errorf(change.Passing, "read topic %s at Kafka %s: a producer's open transaction hides the end", blocked, c.brokers).
				WithCure("wait until it ends or times out; give each loader a position topic of its own")}
		}
		if ctx.Err() != nil || blocked == "" && time.Since(heard) > c.patience {
			return c.silence(ctx, step)
		}
	}
	return nil
}
