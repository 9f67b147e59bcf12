package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

// tooLarge ends the encoding of a message that has outgrown its limit.
type tooLarge struct{}

func (tooLarge) Error() string { return "the message is too large" }

// route is a map's way to its topic.
type route struct {
	topic *topic
	place *place
	// bundled says that the topic's open message holds changes of the map, through the one at added.
	bundled bool
	added   change.Address
}

// sender turns rows into messages.
type sender struct {
	config   grammar.Kafka
	messages grammar.Messages
	keyed    *format.Keyed
	ahead    *format.Ahead
	name     func(*change.Map) string
	topics   map[string]*topic
	ledger   ledger
	bundles  bundles
	// count is the number of changes in this checkpoint so far.
	count int

	routes map[*change.Map]*route
	places map[string]*place
	// current is the last change's map, and route is its route.
	current *change.Map
	route   *route
	// The client copies a message, so these are used again.
	key, otherKey []byte
	value         format.Buffer
	message       rdkafka.Message
}

func newSender(plan *grammar.Plan, name func(*change.Map) string) sender {
	return sender{
		config: plan.Output.Kafka, messages: plan.Output.Messages, keyed: format.NewKeyed(plan.State), name: name, ahead: &format.Ahead{},
		topics: map[string]*topic{}, routes: map[*change.Map]*route{}, places: map[string]*place{},
		bundles: bundles{dir: plan.State, memory: bundleMemory},
	}
}

func (s *sender) add(t *topic) {
	s.topics[t.name], s.current = t, nil
	clear(s.routes)
}

// restart begins a try at the checkpoint that follows the stored position.
func (s *sender) restart(stored *change.Position) {
	s.count = 0
	s.ledger.restart(stored)
	s.bundles.clear()
}

func (s *sender) close() error {
	s.bundles.clear()
	return s.keyed.Close()
}

func (s *sender) follow(m *change.Map) error {
	r := s.routes[m]
	if r == nil {
		table := m.Path()
		if s.places[table] == nil {
			s.places[table] = &place{table: table}
		}
		r = &route{topic: s.topics[s.name(m)], place: s.places[table]}
		if r.topic == nil {
			return fmt.Errorf("topic %s for %s was not prepared", s.name(m), m.Label())
		}
		s.routes[m] = r
	}
	s.current, s.route = m, r
	return nil
}

func (s *sender) scan(rows change.Rows, visit func(*format.Message) error) error {
	if s.messages.PerTransaction {
		return format.Scan(rows, visit)
	}
	return s.keyed.Scan(rows, visit)
}

// scanAhead is scan, with records encoded on the other cores. A transaction's message may
// outgrow its limit with any change, and only that change's values can then name it.
func (s *sender) scanAhead(rows change.Rows, visit func(*format.Message) error) error {
	if s.messages.PerTransaction {
		return s.scan(rows, visit)
	}
	s.ahead.Keyed, s.ahead.Largest = s.keyed, math.MaxInt
	for _, t := range s.topics {
		s.ahead.Largest = min(s.ahead.Largest, max(1, t.limit-framing))
	}
	s.ahead.EncoderOf = func(m *change.Map) format.Encoder {
		if t := s.topics[s.name(m)]; t != nil {
			return t.encoder
		}
		return nil
	}
	return s.ahead.Scan(rows, visit)
}

// outlet is where one pass over the rows sends them.
type outlet struct {
	client *client
	// report asks for a delivery report of each message.
	report bool
	// pause is called wherever the ledger tells all that was sent, which allows a
	// commit. between says that this is between two transactions.
	pause func(ctx context.Context, between bool) error
}

// limitValue makes the encoding of a message end when its topic cannot take it.
func (s *sender) limitValue() {
	s.value.Drain = func(value *format.Buffer) error {
		if s.message.Value = value.Bytes; sizeOf(&s.message) > s.route.topic.limit {
			return tooLarge{}
		}
		return nil
	}
}

func (s *sender) rejectLarge(m *format.Message) error {
	return format.Reject(m.Row, "its message is larger than the %d bytes that can be sent to topic %s", s.route.topic.limit, s.route.topic.name).
		WithCure(sizeCure)
}

// send queues the rows' messages, but for those that the ledger leaves out.
func (s *sender) send(ctx context.Context, out outlet, rows change.Rows) error {
	s.limitValue()
	halfway := false
	return s.scanAhead(rows, func(m *format.Message) (err error) {
		if s.count++; s.count%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if !halfway {
			if err := out.pause(ctx, m.Seq == 1); err != nil {
				return err
			}
		}
		if halfway = leavesKey(m); m.Row.Map != s.current {
			if err := s.follow(m.Row.Map); err != nil {
				return err
			}
		}
		if s.messages.PerTransaction {
			err = s.bundle(ctx, out, m)
		} else if !s.ledger.leaveOut(s.route.place, m) {
			err = s.record(ctx, out, m)
		}
		switch {
		case errors.Is(err, tooLarge{}):
			return s.rejectLarge(m)
		case err != nil || !m.Last:
			return err
		}
		if err := s.endBundles(ctx, out, m.Row.Commit); err != nil {
			return err
		}
		return s.ledger.endTransaction(m.Row.Commit)
	})
}

// record sends one change as a message of its own.
func (s *sender) record(ctx context.Context, out outlet, m *format.Message) error {
	t := s.route.topic
	s.ledger.note(s.route.place, m.Row.Commit, m.Row.Address)
	if err := s.encode(t, m); err != nil || len(s.message.Value) == 0 {
		return err
	}
	if m.AboutTable() { // it bears on the rows of each partition
		for partition := range t.partitions {
			s.message.TopicPartition.Partition = int32(partition)
			if err := t.put(ctx, out.client, &s.message, s.count, out.report); err != nil {
				return err
			}
		}
		return nil
	}
	err := t.put(ctx, out.client, &s.message, s.count, out.report)
	if err == nil && m.Op == change.Delete && s.config.Tombstones && s.message.Key != nil {
		s.message.Value = nil
		err = t.put(ctx, out.client, &s.message, s.count, out.report)
	}
	return err
}

func (s *sender) encode(t *topic, m *format.Message) (err error) {
	if s.key, err = t.encoder.Key(s.key[:0], m); err != nil {
		return err
	}
	switch {
	case len(s.key) > 0:
		s.message.Key = s.key
	case m.AboutTable() && t.compacted:
		s.message.Key = format.DebeziumTruncateKey(m.Row.Map, s.messages.Debezium.Bare)
	default:
		// Java would spread null keys at random. The ROWID keeps a row's changes in order.
		s.message.Key, s.key = nil, m.Row.RowID.Append(s.key)
	}
	if s.message.Headers = s.message.Headers[:0]; m.Op != m.Row.Op && s.messages.Format == grammar.Debezium {
		if err := s.nameOtherKey(t, *m); err != nil {
			return err
		}
	}
	s.value.Bytes, s.message.TopicPartition.Partition = s.value.Bytes[:0], partitionOf(s.key, t.partitions)
	if err := t.encoder.Encode(&s.value, m); err != nil {
		return err
	}
	return s.value.Drain(&s.value)
}

// nameOtherKey gives one half of a key change Debezium's header, which holds the key of the other half.
func (s *sender) nameOtherKey(t *topic, half format.Message) (err error) {
	name := "__debezium.oldkey"
	if half.Op == change.Delete {
		name, half.Op = "__debezium.newkey", change.Insert
	} else {
		half.Op = change.Delete
	}
	s.otherKey, err = t.encoder.Key(s.otherKey[:0], &half)
	s.message.Headers = append(s.message.Headers, rdkafka.Header{Key: name, Value: s.otherKey})
	return err
}

// reject finds the culprit's row again, and returns the error that names it.
func (s *sender) reject(written []change.Rows, culprit culprit) error {
	what, cure := "its message", sizeCure
	if s.messages.PerTransaction {
		what = "its transaction's message"
	}
	if broker.CodeOf(culprit.cause) == rdkafka.ErrInvalidRecord {
		cure = "look for the broker's reason in its log, and check the topic's settings"
	} else if s.messages.PerTransaction && !s.config.Split {
		cure = partsCure
	}
	others := ""
	if culprit.among > 1 {
		others = fmt.Sprintf(", the largest of %d that were refused together", culprit.among)
	}
	number := 0
	for _, rows := range written {
		err := s.scan(rows, func(m *format.Message) error {
			if number++; number < culprit.number {
				return nil
			}
			return format.Reject(m.Row, "topic %s refused %s of about %d bytes%s: %w",
				s.name(m.Row.Map), what, culprit.size, others, culprit.cause).WithCure("%s", cure)
		})
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("the broker refused message %d of a checkpoint that now has only %d: %w", culprit.number, number, culprit.cause)
}
