package kafka

import (
	"context"
	"errors"
	"strings"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
)

// client is one producer, with its transaction and the events that it gives.
// Without a transactional id, commit and abort just wait for every report.
type client struct {
	producer        *rdkafka.Producer
	admin           *rdkafka.AdminClient
	settings        *broker.Settings
	brokers         string
	transactionalID string
	patience        time.Duration

	reports *reports
	strays  *strays
	// drains counts the times that no reported message was under way.
	drains uint64
	firsts firsts
	fenced bool
	// began is when the open transaction began, and zero without one.
	began time.Time
	// repeated is a transaction call that has timed out, until the next transaction begins.
	repeated func(context.Context) error
	// ended is the error after which a transactional producer is of no more use.
	ended error
	// expired says that it ended with a transaction that was open for too long, for which timeoutCure is the cure.
	expired     bool
	timeoutCure func() string
	backlog     backlog
	// spoiled says that the producer has dropped messages after a failure, and must be replaced.
	spoiled bool
}

func (t *Target) dial(transactionalID string) (*client, error) {
	config := t.settings.Producer(transactionalID)
	strays := watchStrays(config)
	producer, err := rdkafka.NewProducer(&config)
	if err != nil {
		strays.close()
		return nil, t.settings.Refused(err)
	}
	admin, err := rdkafka.NewAdminClientFromProducer(producer)
	if err != nil {
		producer.Close()
		strays.close()
		return nil, err
	}
	return &client{
		producer: producer, admin: admin, settings: t.settings, brokers: strings.Join(t.config.Brokers, ","),
		transactionalID: transactionalID, patience: t.patience, reports: watch(producer.Events()), strays: strays, timeoutCure: t.timeoutCure,
	}, nil
}

func (c *client) close() {
	c.admin.Close()
	c.producer.Close()
	c.strays.close()
	<-c.reports.done
}

// fence shuts out the earlier producer with this transactional id, and waits
// until its transaction has ended. It does so only once.
func (c *client) fence(ctx context.Context) error {
	if c.transactionalID == "" || c.fenced {
		return nil
	}
	err := c.persist(ctx, "take over transactional id "+c.transactionalID, c.producer.InitTransactions)
	c.fenced = err == nil
	return err
}

func (c *client) begin(ctx context.Context) error {
	if c.ended != nil {
		return c.ended
	}
	if c.strays.seen.Load() {
		return change.Errorf(change.Passing, "begin a transaction at Kafka %s: the request that ended the last one was sent twice, so the producer is replaced", c.brokers)
	}
	if err := c.realign(ctx, c.producer.BeginTransaction()); err != nil {
		return c.explain("begin a transaction", err)
	}
	c.began = time.Now()
	return nil
}

// commit must be repeated after an unanswered error; abort is not allowed then.
func (c *client) commit(ctx context.Context) error {
	if c.transactionalID == "" {
		return c.await(ctx)
	}
	return c.end(ctx, "commit the transaction", c.producer.CommitTransaction)
}

// abort lets the queue run empty first. The client gives the sequence numbers of the
// messages that it drops to later ones. If the broker has taken a batch and its answer was
// lost, it would take the next batch for a repeat: it would acknowledge it, and not store it.
func (c *client) abort(ctx context.Context) error {
	if c.ended == nil && !c.began.IsZero() {
		if err, silent := errors.AsType[unanswered](c.settle(ctx)); silent {
			return err
		}
		// A transaction that fails drops its messages at once.
		c.spoiled = c.spoiled || c.rootCause(nil) != nil
	}
	if err := c.end(ctx, "abort the transaction", c.producer.AbortTransaction); err != nil {
		return err
	}
	// A message still under way could arrive after its own repeat and the newer ones.
	if err := c.drain(ctx); err != nil {
		return err
	}
	c.spoiled = c.spoiled || c.transactionalID == "" && (c.reports.failure() != nil || c.producer.GetFatalError() != nil)
	c.reports.clear()
	c.backlog, c.firsts = backlog{}, firsts{}
	return nil
}

func (c *client) end(ctx context.Context, step string, call func(context.Context) error) error {
	if c.ended != nil || c.began.IsZero() {
		return c.ended
	}
	err := c.persist(ctx, step, call)
	if err == nil {
		c.began = time.Time{}
		c.strays.catchUp()
	}
	return err
}

// persist repeats a transaction call until it has an answer. Such a call obeys
// a deadline but not a cancellation, and goes on where it timed out, so it is
// made in short turns.
func (c *client) persist(ctx context.Context, step string, call func(context.Context) error) error {
	for deadline := time.Now().Add(c.patience); ; {
		turn, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
		err := call(turn)
		cause, _ := errors.AsType[rdkafka.Error](err)
		if cause.IsRetriable() {
			c.repeated = call
			<-turn.Done()
		}
		cancel()
		switch {
		case err == nil:
			c.reports.connected()
			return nil
		case !cause.IsRetriable():
			return c.explain(step, err)
		case ctx.Err() != nil || time.Now().After(deadline):
			return c.silence(ctx, step)
		}
	}
}

// produce queues a message, and waits for room if it must. With a ticket, the
// message gets a delivery report.
func (c *client) produce(ctx context.Context, message *rdkafka.Message, ticket *ticket) error {
	var events chan rdkafka.Event
	if message.Opaque = nil; ticket != nil {
		events, message.Opaque = c.producer.Events(), ticket
		c.reports.due.Add(1)
	}
	err := c.producer.Produce(message, events)
	if err == nil {
		return nil
	}
	for deadline := time.Now().Add(c.patience); broker.CodeOf(err) == rdkafka.ErrQueueFull && ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
		if err = c.producer.Produce(message, events); err == nil {
			return nil
		}
	}
	if ticket != nil {
		c.reports.due.Add(-1)
	}
	step := "send to topic " + *message.TopicPartition.Topic
	switch code := broker.CodeOf(err); {
	case code == rdkafka.ErrQueueFull:
		return c.silence(ctx, step)
	case code != rdkafka.ErrState && code != rdkafka.ErrFatal:
	case c.transactionalID != "":
		err = c.rootCause(err)
	default:
		if cause := c.await(ctx); cause != nil {
			return cause
		}
	}
	return c.explain(step, err)
}

// await waits for every report that is due, and returns the failure among them.
func (c *client) await(ctx context.Context) error {
	if err := c.drain(ctx); err != nil {
		return err
	}
	failure := c.reports.failure()
	if failure == nil {
		return nil
	}
	return c.explain("deliver a message", c.rootCause(failure))
}

// rootCause returns what made the transaction fail, where err may be only a
// consequence. To begin a second transaction always fails, and with that cause.
func (c *client) rootCause(err error) error {
	if c.began.IsZero() {
		return err
	}
	if cause, _ := errors.AsType[rdkafka.Error](c.producer.BeginTransaction()); cause.IsFatal() || cause.TxnRequiresAbort() {
		return cause
	}
	return err
}

// drain waits until no report is due, for as long as reports keep coming.
func (c *client) drain(ctx context.Context) error {
	last, heard := int64(0), time.Now()
	for due := c.reports.due.Load(); due > 0; due = c.reports.due.Load() {
		if due != last {
			last, heard = due, time.Now()
		}
		if ctx.Err() != nil || time.Since(heard) > c.patience {
			return c.silence(ctx, "deliver the messages")
		}
		if c.reports.failure() != nil {
			// The client puts the batches behind a failed one back in its queue, and never sends them.
			if err := c.producer.Purge(rdkafka.PurgeQueue | rdkafka.PurgeNonBlocking); err != nil {
				return c.explain("drop the messages behind a failed one", err)
			}
		}
		select {
		case <-c.reports.idle:
		case <-time.After(50 * time.Millisecond):
		}
	}
	c.drains++
	return nil
}
