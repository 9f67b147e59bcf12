package kafka

import (
	"strings"
	"sync/atomic"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"
)

// strays finds requests to end a transaction that may still be on their way. The client repeats one whose
// connection has failed, and only its log tells of that. The broker would take the first for the end of whichever
// transaction is then open, and commit or drop a part of it. A new producer has an epoch that such a request lacks.
type strays struct {
	log  chan rdkafka.LogEvent
	seen atomic.Bool
	// logged counts the transactions whose end the log has reached, and ended those that the client has ended.
	logged atomic.Int64
	ended  int64
	news   chan struct{}
}

// watchStrays asks for the log in a producer's settings. Close it after that producer.
func watchStrays(config rdkafka.ConfigMap) *strays {
	s := &strays{log: make(chan rdkafka.LogEvent, 64), news: make(chan struct{}, 1)}
	if config["transactional.id"] == nil {
		return s
	}
	const everything = 7
	config["debug"], config["log_level"], config["go.logs.channel.enable"], config["go.logs.channel"] = "eos", everything, true, s.log
	go func() {
		for line := range s.log {
			s.read(line.Message)
		}
	}()
	return s
}

func (s *strays) read(line string) {
	switch {
	case strings.Contains(line, "EndTxn returned _"): // the names of errors that are not the broker's begin so
		s.seen.Store(true)
	case strings.HasSuffix(line, "-> CommitNotAcked"), strings.HasSuffix(line, "-> AbortedNotAcked"):
		s.logged.Add(1)
		select {
		case s.news <- struct{}{}:
		default:
		}
	}
}

// catchUp follows the end of a transaction, and waits until the log has reached that.
func (s *strays) catchUp() {
	const patience = time.Minute // the lines are queued already
	s.ended++
	for limit := time.After(patience); s.logged.Load() < s.ended; {
		select {
		case <-s.news:
		case <-limit:
			s.seen.Store(true)
			return
		}
	}
}

func (s *strays) close() { close(s.log) }
