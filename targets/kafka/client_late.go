package kafka

import (
	"context"
	"strings"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/broker"
)

// realign takes the result of BeginTransaction, and makes sure of it after a call that was repeated. If the late answer
// to its first try meets the repeat, the producer may stay one step short of ready, or give a spare result to the next call.
// The broker has answered either way. A transaction has surely begun once a second one is refused.
func (c *client) realign(ctx context.Context, err error) error {
	const tries = 8
	call := c.repeated
	if call == nil {
		return err
	}
	defer func() { c.repeated = nil }()
	inState := func(name string) bool {
		return broker.CodeOf(err) == rdkafka.ErrState && strings.Contains(err.Error(), name)
	}
	for range tries {
		time.Sleep(time.Millisecond) // for a result that is still on its way
		switch {
		case inState("InTransaction"):
			return nil
		case inState("NotAcked"):
			turn, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			err = call(turn) // it needs no broker
			if cancel(); err != nil {
				return err
			}
		case err != nil:
			return err
		}
		err = c.producer.BeginTransaction()
	}
	return err
}
