// Package broker turns a control file's Kafka lines and Java properties files into
// settings for librdkafka's producers and consumers, and for the Schema Registry.
package broker

import (
	"cmp"
	"crypto/x509"
	"errors"
	"maps"
	"slices"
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

	loader   string
	registry Registry
	common   kafka.ConfigMap
	// given holds who gave each setting, under its usual name.
	given map[string]property
	notes []grammar.Note
	// secured is the first line that makes sense only with TLS or a login.
	secured property
	// certificate is the client's, where it came from one of Java's stores.
	certificate *x509.Certificate
}

// New reads the properties and the stores that they name. Each mistake is Misconfigured, and shows no value.
func New(loader string, output grammar.Output) (*Settings, error) {
	s := &Settings{loader: loader, given: map[string]property{}, common: kafka.ConfigMap{
		"bootstrap.servers":        strings.Join(output.Kafka.Brokers, ","),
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
	if err := s.takeAll(output.Kafka); err != nil {
		return nil, err
	}
	if err := errors.Join(s.checkProtocol(), s.setLogin(output), s.setStores(), s.setRegistry(output)); err != nil {
		return nil, err
	}
	keepFreedMemory()
	s.fitTimes(output.Kafka.Model)
	s.TransactionTimeout = time.Duration(s.common[transactionTimeout].(int)) * time.Millisecond
	s.MessageBytes = min(s.common[messageBytes].(int), s.common[queueKBytes].(int)<<10)
	s.BatchBytes = s.common[batchBytes].(int)
	return s, nil
}

func (s *Settings) takeAll(config grammar.Kafka) error {
	var mistakes []error
	for _, file := range config.JavaProperties {
		lines, err := grammar.ReadJava(file)
		if err != nil {
			mistakes = append(mistakes, change.Errorf(change.Misconfigured, "%w", err))
		}
		for _, line := range lines {
			mistakes = append(mistakes, s.take(property{line, true}))
		}
	}
	for _, line := range config.Properties {
		mistakes = append(mistakes, s.take(property{line, false}))
	}
	return errors.Join(mistakes...)
}

// fitTimes settles what Java allows and librdkafka would refuse, or the target could not work with.
func (s *Settings) fitTimes(model grammar.Model) {
	if p := s.given[deliveryTimeout]; p.inJavaFile && model != grammar.Flush && s.outlivesTransaction(p) {
		s.ignore(p, "is above "+transactionTimeout+", which holds in its place")
		delete(s.common, deliveryTimeout)
		delete(s.given, deliveryTimeout)
	}
	// In a transaction the target waits for its queue to run empty, and would wait out the linger each time.
	const linger, mostLinger = "linger.ms", 100
	if wait, _ := strconv.ParseFloat(s.given[linger].Value, 64); model != grammar.Flush && wait > mostLinger {
		s.common[linger] = mostLinger
	}
	const longest = "reconnect.backoff.max.ms"
	if wait, _ := strconv.Atoi(s.given["reconnect.backoff.ms"].Value); !s.given[longest].given() {
		s.common[longest] = max(wait, s.common[longest].(int))
	}
}

func (s *Settings) outlivesTransaction(timeout property) bool {
	wait, _ := strconv.Atoi(timeout.Value)
	return wait > s.common[transactionTimeout].(int)
}

// Notes names the properties that have no effect, in the order of their lines.
func (s *Settings) Notes() []grammar.Note {
	return slices.SortedStableFunc(slices.Values(s.notes), func(a, b grammar.Note) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line))
	})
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
	// The longest first, since one value may hold another.
	for _, p := range slices.SortedFunc(maps.Values(s.given), func(a, b property) int { return len(b.Value) - len(a.Value) }) {
		if len(p.Value) > 3 { // a shorter one would match by chance
			text = strings.ReplaceAll(text, p.Value, "(the value of "+p.Name+")")
		}
	}
	return change.Errorf(change.Misconfigured, "the Kafka client refuses its settings: %s", text).
		WithCure("correct the kafka~property lines, or the Java properties file")
}

// Check reports settings of a producer that cannot go together.
func (s *Settings) Check(transactionalID string) error {
	if err := try(s.Producer(transactionalID)); err != nil {
		return s.Refused(err)
	}
	if p := s.given[deliveryTimeout]; transactionalID != "" && s.outlivesTransaction(p) { // librdkafka finds this one too late for try
		return change.Errorf(change.Misconfigured, "Kafka property %s is above %s", p.Name, transactionTimeout).
			WithCure("remove the line at %s, or raise kafka~property~%s", p.At, transactionTimeout)
	}
	return nil
}
