// Package broker turns a control file's Kafka lines into settings for
// librdkafka's producers and consumers. It opens no connection.
package broker

import (
	"errors"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Settings is the checked client settings of one loader.
type Settings struct {
	// TransactionTimeout is how long a Kafka transaction may stay open.
	TransactionTimeout time.Duration
	// MessageBytes is the largest message that the client takes, and BatchBytes
	// the most that it packs into one batch, both before compression.
	MessageBytes, BatchBytes int
	Compressed               bool

	loader     string
	registry   Registry
	common     kafka.ConfigMap
	properties []grammar.Property
}

// New checks the properties. Each mistake is Misconfigured, and shows no value.
func New(loader string, output grammar.Output) (*Settings, error) {
	brokers, properties := output.Kafka.Brokers, output.Kafka.Properties
	s := &Settings{loader: loader, properties: properties, registry: newRegistry(output.Kafka.Registry), common: kafka.ConfigMap{
		"bootstrap.servers":        strings.Join(brokers, ","),
		"client.id":                "redoload",
		"allow.auto.create.topics": false,
		"enable.metrics.push":      false,
		"socket.keepalive.enable":  true,
		"reconnect.backoff.max.ms": 2000,
		// Failures arrive as events too, so the log would only repeat them on standard
		// error. No level hides a fatal one: that line goes to a queue that nobody reads.
		"log_level": 0,
		"log.queue": true,
		// The queue is C memory, which Go's collector does not see.
		queueKBytes:        32 << 10,
		messageBytes:       16 << 20,
		batchBytes:         512 << 10,
		transactionTimeout: 60_000,
	}}
	var mistakes []error
	for _, property := range properties {
		if err := s.set(property); err != nil {
			mistakes = append(mistakes, err)
		}
	}
	if len(mistakes) > 0 {
		return nil, errors.Join(mistakes...)
	}
	s.TransactionTimeout = time.Duration(s.common[transactionTimeout].(int)) * time.Millisecond
	s.MessageBytes = min(s.common[messageBytes].(int), s.common[queueKBytes].(int)<<10)
	s.BatchBytes = s.common[batchBytes].(int)
	return s, nil
}

// Producer returns the settings of a producer that keeps its messages in order.
// With a transactional id, it sends them in transactions. Only a message that
// asks for a delivery report gets one.
func (s *Settings) Producer(transactionalID string) kafka.ConfigMap {
	config := maps.Clone(s.common)
	config["enable.idempotence"] = true
	config["go.delivery.reports"] = false
	config["go.delivery.report.fields"] = "none"
	config["go.events.channel.size"] = 4096
	config["go.produce.channel.size"] = 1
	if transactionalID != "" {
		config["transactional.id"] = transactionalID
	} else {
		// No message may overtake one that failed.
		config["enable.gapless.guarantee"] = true
	}
	return config
}

// Consumer returns the settings of a consumer of committed messages. It is
// assigned its partitions: librdkafka demands a group id, but joins no group.
func (s *Settings) Consumer() kafka.ConfigMap {
	config := maps.Clone(s.common)
	maps.Copy(config, kafka.ConfigMap{
		"group.id":                   "redoload." + s.loader,
		"isolation.level":            "read_committed",
		"enable.auto.commit":         false,
		"enable.partition.eof":       true,
		"auto.offset.reset":          "error",
		"check.crcs":                 true,
		"fetch.wait.max.ms":          20,
		"fetch.queue.backoff.ms":     10,
		"queued.max.messages.kbytes": 16 << 10,
	})
	return config
}

// Refused returns the error for a client that librdkafka would not make.
func (s *Settings) Refused(cause error) error {
	text := cause.Error()
	for _, property := range s.properties {
		if len(property.Value) > 3 { // a shorter one would match by chance
			text = strings.ReplaceAll(text, property.Value, "(the value of "+property.Name+")")
		}
	}
	return change.Errorf(change.Misconfigured, "the Kafka client refuses its settings: %s", text).
		WithCure("correct the kafka~property lines")
}

// Check reports settings of a producer that cannot go together.
func (s *Settings) Check(transactionalID string) error {
	if err := try(s.Producer(transactionalID)); err != nil {
		return s.Refused(err)
	}
	for _, property := range s.properties { // librdkafka finds this one too late for try
		name := strings.TrimPrefix(property.Name, "topic.")
		wait, _ := strconv.Atoi(property.Value)
		if transactionalID != "" && (name == "message.timeout.ms" || name == "delivery.timeout.ms") && wait > s.common[transactionTimeout].(int) {
			return change.Errorf(change.Misconfigured, "Kafka property %s is above %s", name, transactionTimeout).
				WithCure("remove the line at %s, or raise kafka~property~%s", property.At, transactionTimeout)
		}
	}
	return nil
}
