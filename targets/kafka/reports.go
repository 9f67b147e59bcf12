package kafka

import (
	"sync"
	"sync/atomic"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
)

// ticket goes with a message, and comes back in its delivery report.
type ticket struct {
	// number counts a checkpoint's messages from 1. It is 0 for those that are no row.
	number int
	size   int
}

// culprit is the message that most likely made the broker refuse a batch. The
// broker marks an invalid record itself; of a batch that is too large, it is the largest.
type culprit struct {
	ticket
	cause error
	// among counts the messages that were refused.
	among int
}

// reports reads a producer's events, which must never be left to fill their channel.
type reports struct {
	// due counts the delivery reports still to come, and idle is signalled when none is.
	due  atomic.Int64
	idle chan struct{}
	done chan struct{}
	// reached is set once a broker has answered, and allDown once all have failed.
	// hopeless is why none will answer.
	reached, allDown atomic.Bool
	hopeless         atomic.Pointer[change.Error]

	mu      sync.Mutex
	failed  error
	refused culprit
	// notice is the last trouble with a connection. A call that times out does not say why.
	notice error
}

func watch(events <-chan rdkafka.Event) *reports {
	r := &reports{idle: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(r.done)
		for event := range events {
			switch event := event.(type) {
			case *rdkafka.Message:
				r.delivered(event)
			case rdkafka.Error:
				r.note(event)
			}
		}
	}()
	return r
}

func (r *reports) delivered(m *rdkafka.Message) {
	if err := m.TopicPartition.Error; err != nil {
		r.fail(m.Opaque.(*ticket), err)
	}
	if r.due.Add(-1) == 0 {
		select {
		case r.idle <- struct{}{}:
		default:
		}
	}
}

func (r *reports) fail(t *ticket, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// After one failure the client drops other messages, whose reports may come first.
	if r.failed == nil || isBystander(broker.CodeOf(r.failed)) {
		r.failed = err
	}
	if isRefusal(broker.CodeOf(err)) {
		if r.refused.among++; t.size > r.refused.size {
			r.failed, r.refused.ticket, r.refused.cause = err, *t, err
		}
	}
}

func (r *reports) note(err rdkafka.Error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	allDown := err.Code() == rdkafka.ErrAllBrokersDown
	if allDown || broker.LacksToken(err) {
		r.allDown.Store(true)
	}
	// At the start, one broker's refusal says more than another's absence.
	if r.notice == nil || !allDown && (r.reached.Load() || !broker.IsRefusal(r.notice)) {
		r.notice = err
	}
}

// connected forgets the notice, once the broker has answered.
func (r *reports) connected() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notice = nil
	r.reached.Store(true)
	r.hopeless.Store(nil)
}

func (r *reports) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failed, r.refused = nil, culprit{}
}

func (r *reports) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failed
}

func (r *reports) culprit() culprit {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refused
}

func (r *reports) lastNotice() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.notice
}
