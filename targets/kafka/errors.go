package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
)

const rightsCure = `give the loader's Kafka user the rights that "redoload check FILE" lists`

// unanswered marks a step whose outcome is not known.
type unanswered struct{ error }

func (u unanswered) Unwrap() error { return u.error }

// refusal marks a batch that the broker would not take because of what it holds.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func isRefusal(code rdkafka.ErrorCode) bool {
	switch code {
	case rdkafka.ErrMsgSizeTooLarge, rdkafka.ErrRecordListTooLarge, rdkafka.ErrInvalidRecord:
		return true
	}
	return false
}

// isBystander reports whether a message failed only because another one did.
func isBystander(code rdkafka.ErrorCode) bool {
	switch code {
	case rdkafka.ErrPurgeQueue, rdkafka.ErrPurgeInflight, rdkafka.ErrInvalidDifferentRecord, rdkafka.ErrOutOfOrderSequenceNumber:
		return true
	}
	return false
}

// isShutOut reports whether the broker has ended this producer's turn. It says
// the same for a successor as for a transaction that timed out.
func isShutOut(code rdkafka.ErrorCode) bool {
	return code == rdkafka.ErrFenced || code == rdkafka.ErrProducerFenced || code == rdkafka.ErrInvalidProducerEpoch
}

func isPassing(code rdkafka.ErrorCode) bool { return broker.IsPassing(code) || isBystander(code) }

func takenOver(transactionalID string, sign error) error {
	return change.TakenOver("another loader has taken over transactional id %s: %w", transactionalID, sign)
}

// explain gives an error of the client its kind and its cure.
func (c *client) explain(step string, err error) error {
	cause, _ := errors.AsType[rdkafka.Error](err)
	code, age := cause.Code(), time.Since(c.began)
	err = fmt.Errorf("%s at Kafka %s: %w", step, c.brokers, err)
	final := cause.IsFatal() && c.transactionalID != ""
	switch {
	case (isShutOut(code) || code == rdkafka.ErrInvalidTxnState) && !c.began.IsZero() && age >= c.settings.TransactionTimeout:
		err, final = change.Stopf("%w; the transaction was open for %v, and transaction.timeout.ms allows %v",
			err, age.Round(time.Millisecond), c.settings.TransactionTimeout).WithCure("%s", c.timeoutCure()), true
		c.expired = true
	case isShutOut(code) && final:
		err = takenOver(c.transactionalID, err)
	case code == rdkafka.ErrInvalidTransactionTimeout:
		err = change.Stopf("%w", err).WithCure("lower kafka~property~transaction.timeout.ms, or raise the broker's transaction.max.timeout.ms")
	case broker.IsDenial(code):
		err = change.Stopf("%w", err).WithCure(rightsCure)
	case isRefusal(code):
		err = refusal{change.Stopf("%w", err).WithCure("check the topic's max.message.bytes, and the broker's log")}
	case code == rdkafka.ErrUnknownTopic || code == rdkafka.ErrUnknownPartition:
		err = change.Stopf("%w", err).WithCure("find out why the topic was deleted while the loader ran, before you run again")
	case !final && (cause.TxnRequiresAbort() || isPassing(code) || isShutOut(code) || code == rdkafka.ErrFatal):
		err = change.Errorf(change.Passing, "%w", err)
	default:
		err = change.Stopf("%w", err).WithCure("look for the cause in the broker's log, then run again")
	}
	if final {
		c.ended = err
	}
	return err
}

// silence returns the error for a step that got no answer in time.
func (c *client) silence(ctx context.Context, step string) error {
	if ctx.Err() != nil {
		return unanswered{fmt.Errorf("%s at Kafka %s: %w", step, c.brokers, ctx.Err())}
	}
	err := change.Errorf(change.Passing, "%s at Kafka %s: no answer within %v", step, c.brokers, c.patience).
		WithCure("check that the brokers run, and that kafka~connect and their advertised addresses can be reached")
	if notice := c.reports.lastNotice(); notice != nil {
		if hopeless := c.diagnose(ctx); hopeless != nil {
			return unanswered{fmt.Errorf("%s at Kafka %s: %w", step, c.brokers, hopeless)}
		}
		err.Cause = fmt.Errorf("%w: %s", err.Cause, c.settings.WithoutSecrets(notice.Error()))
	}
	return unanswered{err}
}

// diagnose says why waiting cannot help, or returns nil.
func (c *client) diagnose(ctx context.Context) *change.Error {
	if known := c.reports.hopeless.Load(); known != nil {
		return known
	}
	ctx, cancel := context.WithTimeout(ctx, c.patience/3)
	defer cancel()
	return c.settings.Diagnose(ctx, c.reports.lastNotice())
}

// giveUpEarly ends the wait for a first answer, once all brokers have failed and waiting cannot help.
func (c *client) giveUpEarly(ctx context.Context, giveUp func()) {
	for wait := time.Second; !c.reports.reached.Load(); wait *= 2 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if c.reports.allDown.Load() {
			if hopeless := c.diagnose(ctx); hopeless != nil {
				c.reports.hopeless.Store(hopeless)
				giveUp()
			}
		}
	}
}
