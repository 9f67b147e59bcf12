package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
)

// turn is the longest that a poll keeps a signal waiting.
const turn = 50 * time.Millisecond

// conn reads the committed messages of a topic's stream. It joins no group, and stores nothing in Kafka.
type conn struct {
	settings *broker.Settings
	topic    string
	// patience is how long one try waits for a broker that gives no sign of progress.
	patience time.Duration

	// consumer is nil until it is needed, and after close.
	consumer *rdkafka.Consumer
	admin    *rdkafka.AdminClient
	assigned bool
	// notice is the last trouble with a connection. A call that times out does not say why.
	notice  error
	allDown bool
	// stuck is an end behind an open transaction, for which look has waited in vain.
	stuck int64
}

func newConn(settings *broker.Settings, topic string) *conn {
	return &conn{settings: settings, topic: topic, patience: 10 * time.Second}
}

func (c *conn) dial() (err error) {
	if c.consumer != nil {
		return nil
	}
	config := c.settings.Consumer()
	if c.consumer, err = rdkafka.NewConsumer(&config); err != nil {
		return c.settings.Refused(err)
	}
	if c.admin, err = rdkafka.NewAdminClientFromConsumer(c.consumer); err != nil {
		c.close()
	}
	return err
}

func (c *conn) close() {
	if c.admin != nil {
		c.admin.Close()
	}
	if c.consumer != nil {
		_ = c.consumer.Close() // it has nothing to commit
	}
	c.consumer, c.admin, c.assigned, c.notice, c.allDown = nil, nil, false, nil, false
}

// extent is what a topic holds.
type extent struct {
	// partitions is 0 for a topic that is missing.
	partitions int
	id         string
	// start is the oldest offset, end follows the last that is committed, and written the last of all.
	start, end, written int64
}

// look gives a commit that is under way a moment to show: its writer may have ended already.
func (c *conn) look(ctx context.Context) (e extent, err error) {
	if err := c.dial(); err != nil {
		return e, err
	}
	if e, err = c.describe(ctx); err != nil || e.partitions == 0 {
		return e, err
	}
	if e.start, err = c.offset(ctx, broker.QueuePartition, rdkafka.EarliestOffsetSpec, rdkafka.IsolationLevelReadUncommitted); err != nil {
		return e, err
	}
	if e.written, err = c.offset(ctx, broker.QueuePartition, rdkafka.LatestOffsetSpec, rdkafka.IsolationLevelReadUncommitted); err != nil {
		return e, err
	}
	for deadline := time.Now().Add(c.patience / 3); ; time.Sleep(turn / 5) {
		if e.end, err = c.offset(ctx, broker.QueuePartition, rdkafka.LatestOffsetSpec, rdkafka.IsolationLevelReadCommitted); err != nil {
			return e, err
		} else if e.end >= e.written {
			e.written = e.end
			return e, nil
		} else if e.written == c.stuck || time.Now().After(deadline) {
			c.stuck = e.written
			return e, nil
		}
	}
}

func (c *conn) describe(ctx context.Context) (e extent, err error) {
	err = c.ask(ctx, "look up", func(ctx context.Context) error {
		answer, err := c.admin.DescribeTopics(ctx, rdkafka.NewTopicCollectionOfTopicNames([]string{c.topic}))
		for _, topic := range answer.TopicDescriptions {
			if code := topic.Error.Code(); code == rdkafka.ErrNoError {
				e.partitions, e.id = len(topic.Partitions), broker.TopicID(topic)
			} else if code != rdkafka.ErrUnknownTopicOrPart {
				return topic.Error
			}
		}
		return err
	})
	return e, err
}

func (c *conn) offset(ctx context.Context, partition int, which rdkafka.OffsetSpec, level rdkafka.IsolationLevel) (offset int64, err error) {
	request := map[rdkafka.TopicPartition]rdkafka.OffsetSpec{{Topic: &c.topic, Partition: int32(partition)}: which}
	err = c.ask(ctx, "look up the offsets of", func(ctx context.Context) error {
		answer, err := c.admin.ListOffsets(ctx, request, rdkafka.SetAdminIsolationLevel(level))
		for _, info := range answer.ResultInfos {
			if info.Error.Code() != rdkafka.ErrNoError {
				return info.Error
			} else if offset = int64(info.Offset); offset >= 0 {
				return nil
			}
		}
		return cmp.Or[error](err, rdkafka.NewError(rdkafka.ErrOffsetNotAvailable, "the broker left out the partition", false))
	})
	return offset, err
}

// ask makes a request, and repeats it through passing faults. Meanwhile it
// reads the events that say why there is no answer, unless they would come with messages.
func (c *conn) ask(ctx context.Context, step string, request func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	answer := make(chan error, 1)
	go func() {
		err := request(limited)
		for err != nil && limited.Err() == nil && broker.IsPassing(broker.CodeOf(err)) {
			time.Sleep(turn)
			err = request(limited)
		}
		answer <- err
	}()
	var hopeless *change.Error
	for began, wait := time.Now(), time.Second; ; {
		select {
		case err := <-answer:
			if err == nil {
				c.notice, c.allDown = nil, false
				return nil
			} else if hopeless != nil {
				return fmt.Errorf("%s: %w", c.doing(step), hopeless)
			} else if limited.Err() != nil {
				return c.silence(ctx, step)
			}
			return c.explain(step, err)
		case <-time.After(turn):
		}
		for !c.assigned {
			event, ok := c.consumer.Poll(0).(rdkafka.Error)
			if !ok {
				break
			}
			c.note(event)
		}
		if c.allDown && hopeless == nil && time.Since(began) > wait {
			if hopeless, wait = c.diagnose(ctx), 2*wait+time.Second; hopeless != nil {
				cancel()
			}
		}
	}
}

func (c *conn) note(event rdkafka.Error) {
	allDown := event.Code() == rdkafka.ErrAllBrokersDown
	if c.allDown = c.allDown || allDown || broker.LacksToken(event); event.Code() == rdkafka.ErrGroupAuthorizationFailed {
		return // the consumer looks for its group although it never uses it
	}
	// One broker's refusal says more than another's absence.
	if c.notice == nil || !allDown && !broker.IsRefusal(c.notice) {
		c.notice = event
	}
}

// diagnose says why waiting cannot help, or returns nil.
func (c *conn) diagnose(ctx context.Context) *change.Error {
	ctx, cancel := context.WithTimeout(ctx, c.patience/3)
	defer cancel()
	return c.settings.Diagnose(ctx, c.notice)
}

func (c *conn) assign(offset int64) error {
	c.assigned = true
	err := c.consumer.Assign([]rdkafka.TopicPartition{{Topic: &c.topic, Partition: broker.QueuePartition, Offset: rdkafka.Offset(offset)}})
	if err != nil {
		return c.explain("read", err)
	}
	return nil
}

// errQuiet says that a poll got neither a message nor the end.
var errQuiet = errors.New("nothing has arrived")

// poll returns the next message; or none, if all that is committed has been read. reached is the offset after either.
func (c *conn) poll(ctx context.Context, wait time.Duration) (m *rdkafka.Message, reached int64, err error) {
	for deadline := time.Now().Add(wait); ctx.Err() == nil; {
		switch event := c.consumer.Poll(int(max(min(turn, time.Until(deadline)), 0).Milliseconds()) + 1).(type) {
		case *rdkafka.Message:
			if err := event.TopicPartition.Error; err != nil {
				return nil, 0, c.explain("read", err)
			}
			return event, int64(event.TopicPartition.Offset) + 1, nil
		case rdkafka.PartitionEOF:
			return nil, int64(event.Offset), nil
		case rdkafka.Error:
			switch code := event.Code(); code {
			case rdkafka.ErrTransport, rdkafka.ErrResolve, rdkafka.ErrTimedOut, rdkafka.ErrDestroyBroker, rdkafka.ErrGroupAuthorizationFailed:
				c.note(event) // it may be about another broker, and the client connects again by itself
			default:
				return nil, 0, c.explain("read", event)
			}
		}
		if !time.Now().Before(deadline) {
			return nil, 0, errQuiet
		}
	}
	return nil, 0, ctx.Err()
}

// await is poll for a broker that is known to have more.
func (c *conn) await(ctx context.Context) (m *rdkafka.Message, reached int64, err error) {
	if m, reached, err = c.poll(ctx, c.patience); errors.Is(err, errQuiet) {
		err = c.silence(ctx, "read")
	}
	return m, reached, err
}

// scan visits the messages between two offsets, for as long as visit returns true.
func (c *conn) scan(ctx context.Context, from, to int64, visit func(*rdkafka.Message) bool) error {
	if from >= to {
		return nil
	}
	err := c.assign(from)
	for err == nil && from < to {
		var m *rdkafka.Message
		if m, from, err = c.await(ctx); m != nil && (from > to || !visit(m)) {
			break
		}
	}
	return err
}

func (c *conn) doing(step string) string {
	return fmt.Sprintf("%s topic %s at Kafka %s", step, c.topic, c.settings.Brokers())
}

// explain gives an error of the client its kind and its cure.
func (c *conn) explain(step string, err error) error {
	code := broker.CodeOf(err)
	err = fmt.Errorf("%s: %s", c.doing(step), c.settings.WithoutSecrets(err.Error()))
	switch {
	case broker.IsDenial(code):
		return change.Stopf("%w; %s needs Read on it", err, c.settings.Principal()).WithCure("%s", c.settings.Grant("--topic", c.topic, "Read"))
	case broker.IsPassing(code), code == rdkafka.ErrAuthentication, code == rdkafka.ErrSsl,
		// The topic has changed, and the next look tells how.
		code == rdkafka.ErrAutoOffsetReset, code == rdkafka.ErrOffsetOutOfRange, code == rdkafka.ErrLogTruncation,
		code == rdkafka.ErrUnknownPartition, code == rdkafka.ErrUnknownTopic, code == rdkafka.ErrUnknownTopicID:
		return change.Errorf(change.Passing, "%w", err)
	}
	return change.Stopf("%w", err).WithCure("look for the cause in the broker's log, then run again")
}

// silence returns the error for a step that got no answer in time.
func (c *conn) silence(ctx context.Context, step string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err := change.Errorf(change.Passing, "%s: no answer within %v", c.doing(step), c.patience).
		WithCure("check that the brokers run, and that kafka~connect and their advertised addresses can be reached")
	if c.notice != nil {
		if hopeless := c.diagnose(ctx); hopeless != nil {
			return fmt.Errorf("%s: %w", c.doing(step), hopeless)
		}
		err.Cause = fmt.Errorf("%w: %s", err.Cause, c.settings.WithoutSecrets(c.notice.Error()))
	}
	return err
}
