package broker

import (
	"strings"
	"testing"
	"time"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func settings(pairs ...string) (*Settings, error) {
	var properties []grammar.Property
	for i := 0; i < len(pairs); i += 2 {
		at := grammar.Place{File: "a.ini", Line: i/2 + 1, Column: 16}
		properties = append(properties, grammar.Property{Name: pairs[i], Value: pairs[i+1], At: at})
	}
	return New("a", grammar.Output{Kafka: grammar.Kafka{Properties: properties}})
}

func TestRefusedProperties(t *testing.T) {
	for _, test := range []struct{ name, value, want string }{
		{"sasl.pasword", "hunter2", "is unknown"},
		{"security.protocol", "hunter2", "cannot have this value"},
		{"sasl.jaas.config", "hunter2", "semicolon"},
		{"acks", "0", "lost"},
		{"topic.request.required.acks", "0", "lost"},
		{"enable.idempotence", "false", "lost"},
		{"test.mock.num.brokers", "3", "lost"},
		{"transactional.id", "hunter2", "kafka~transactional_id"},
		{"metadata.broker.list", "hunter2", "kafka~connect"},
		{"isolation.level", "read_uncommitted", "set by the loader"},
		{"go.delivery.reports", "true", "set by the loader"},
		{"transaction.timeout.ms", "6000s", "whole number"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := settings("linger.ms", "7", test.name, test.value)
			if change.KindOf(err) != change.Misconfigured {
				t.Fatalf("got %v", err)
			}
			text := err.Error()
			if !strings.HasPrefix(text, "a.ini:2:16: Kafka property "+test.name) || !strings.Contains(text, test.want) ||
				strings.Contains(text, test.value) {
				t.Fatalf("got %q, want the place, the name and %q, without the value", text, test.want)
			}
		})
	}
}

func TestAcceptedProperties(t *testing.T) {
	s, err := settings("acks", "all", "transaction.timeout.ms", "300000", "compression.type", "lz4",
		"queue.buffering.max.kbytes", "100", "security.protocol", "SASL_SSL", "sasl.mechanism", "PLAIN",
		"ssl.keystore.location", "/not/read/yet.p12", "ssl.keystore.password", "hunter2")
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Check("id"); err != nil {
		t.Fatal(err)
	}
	if s.TransactionTimeout != 5*time.Minute || !s.Compressed || s.MessageBytes != 100<<10 {
		t.Errorf("got %v, compressed %v, %d bytes", s.TransactionTimeout, s.Compressed, s.MessageBytes)
	}
	if s.Producer("")["sasl.mechanism"] != "PLAIN" || s.Consumer()["sasl.mechanism"] != "PLAIN" {
		t.Error("a property did not reach both clients")
	}
}

func TestPropertiesThatCannotGoTogether(t *testing.T) {
	for name, value := range map[string]string{"max.in.flight": "6", "retries": "0", "delivery.timeout.ms": "120000"} {
		s, err := settings(name, value)
		if err == nil {
			err = s.Check("id")
		}
		if change.KindOf(err) != change.Misconfigured {
			t.Errorf("%s=%s gave %v", name, value, err)
		}
	}
}

func TestRefusalShowsNoValue(t *testing.T) {
	s, err := settings("security.protocol", "SASL_PLAINTEXT", "sasl.mechanism", "hunter2")
	if err != nil {
		t.Fatal(err)
	}
	config := s.Producer("")
	if _, err = kafka.NewProducer(&config); err == nil {
		t.Fatal("librdkafka took an unknown mechanism")
	}
	if text := s.Refused(err).Error(); strings.Contains(text, "hunter2") || !strings.Contains(text, "sasl.mechanism") {
		t.Fatalf("got %q", text)
	}
}
