package kafka

import (
	"context"
	"errors"
	"fmt"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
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
	// tableKey takes the place of a null key in a message about a whole table, where the topic refuses that.
	tableKey []byte
	// limit is the size of the largest message that can be sent.
	limit int
	// room is the broker's limit for a batch, where the client would pack larger
	// ones, and otherwise 0. The client's batch size cannot change once it has
	// fenced, so no more than room bytes are let under way to a partition.
	room     int
	underWay []int
	drains   uint64
}

// put sends a message to the topic. number is that of its ticket.
func (t *topic) put(ctx context.Context, c *client, message *rdkafka.Message, number int, report bool) error {
	message.TopicPartition.Topic = &t.name
	if !report && t.room == 0 {
		return c.produce(ctx, message, nil)
	}
	size, partition := len(message.Key)+len(message.Value)+framing, message.TopicPartition.Partition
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

// sender turns rows into messages.
type sender struct {
	keyed  *format.Keyed
	name   func(*change.Map) string
	topics map[string]*topic
	// count is the number of messages in this checkpoint so far.
	count int

	routes map[*change.Map]*topic
	// current is the last message's map, and topic is its topic.
	current *change.Map
	topic   *topic
	// The client copies a message, so these are used again.
	key     []byte
	value   format.Buffer
	message rdkafka.Message
}

func newSender(keyed *format.Keyed, name func(*change.Map) string) sender {
	return sender{keyed: keyed, name: name, topics: map[string]*topic{}, routes: map[*change.Map]*topic{}}
}

func (s *sender) add(t *topic) {
	s.topics[t.name], s.current = t, nil
	clear(s.routes)
}

func (s *sender) route(m *change.Map) error {
	t := s.routes[m]
	if t == nil {
		if t = s.topics[s.name(m)]; t == nil {
			return fmt.Errorf("topic %s for %s was not prepared", s.name(m), m.Source.FullName())
		}
		s.routes[m] = t
	}
	s.current, s.topic = m, t
	return nil
}

// send queues the rows' messages. With report, each gets a delivery report.
func (s *sender) send(ctx context.Context, c *client, rows change.Rows, report bool) error {
	tooLarge := errors.New("too large")
	s.value.Drain = func(value *format.Buffer) error {
		if len(s.message.Key)+len(value.Bytes)+framing > s.topic.limit {
			return tooLarge
		}
		return nil
	}
	return s.keyed.Scan(rows, func(m *format.Message) error {
		if s.count++; s.count%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := s.encode(m); errors.Is(err, tooLarge) {
			return format.Reject(m.Row, "its message is larger than the %d bytes that can be sent to topic %s", s.topic.limit, s.topic.name).
				WithCure(sizeCure)
		} else if err != nil || len(s.value.Bytes) == 0 {
			return err
		}
		if m.AboutTable() {
			return s.broadcast(ctx, c, report)
		}
		return s.topic.put(ctx, c, &s.message, s.count, report)
	})
}

// broadcast sends the message to every partition, since it bears on the rows of each.
func (s *sender) broadcast(ctx context.Context, c *client, report bool) error {
	for partition := range s.topic.partitions {
		s.message.TopicPartition.Partition = int32(partition)
		if err := s.topic.put(ctx, c, &s.message, s.count, report); err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) encode(m *format.Message) (err error) {
	if m.Row.Map != s.current {
		if err := s.route(m.Row.Map); err != nil {
			return err
		}
	}
	if s.key, err = s.topic.encoder.Key(s.key[:0], m); err != nil {
		return err
	}
	switch {
	case len(s.key) > 0:
		s.message.Key = s.key
	case m.AboutTable():
		s.message.Key = s.topic.tableKey
	default:
		// Java would spread null keys at random. The ROWID keeps a row's changes in order.
		s.message.Key, s.key = nil, m.Row.RowID.Append(s.key)
	}
	s.value.Bytes = s.value.Bytes[:0]
	if err := s.topic.encoder.Encode(&s.value, m); err != nil {
		return err
	}
	s.message.Value, s.message.TopicPartition.Partition = s.value.Bytes, partitionOf(s.key, s.topic.partitions)
	return s.value.Drain(&s.value)
}

// reject finds the culprit's row again, and returns the error that names it.
func (s *sender) reject(written []change.Rows, culprit culprit) error {
	cure := sizeCure
	if codeOf(culprit.cause) == rdkafka.ErrInvalidRecord {
		cure = "look for the broker's reason in its log, and check the topic's settings"
	}
	others := ""
	if culprit.among > 1 {
		others = fmt.Sprintf(", the largest of %d that were refused together", culprit.among)
	}
	number := 0
	for _, rows := range written {
		err := s.keyed.Scan(rows, func(m *format.Message) error {
			if number++; number < culprit.number {
				return nil
			}
			return format.Reject(m.Row, "topic %s refused its message of about %d bytes%s: %w",
				s.name(m.Row.Map), culprit.size, others, culprit.cause).WithCure("%s", cure)
		})
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("the broker refused message %d of a checkpoint that now has only %d: %w", culprit.number, number, culprit.cause)
}
