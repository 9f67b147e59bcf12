package broker

import (
	"strconv"
	"strings"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// The properties whose numbers the loader needs too.
const (
	transactionTimeout = "transaction.timeout.ms"
	messageBytes       = "message.max.bytes"
	batchBytes         = "batch.size"
	queueKBytes        = "queue.buffering.max.kbytes"
)

func (s *Settings) set(property grammar.Property) error {
	name, value := property.Name, property.Value
	mistake := func(reason, cure string) error {
		return change.Errorf(change.Misconfigured, "%s: Kafka property %s %s", property.At, name, reason).WithCure("%s", cure)
	}
	// librdkafka takes a topic's property with or without this prefix.
	plain := strings.TrimPrefix(name, "topic.")
	if reason, cure := forbidden(plain, value); reason != "" {
		return mistake(reason, cure)
	}
	const reference = "see CONFIGURATION.md of librdkafka, whose names and values differ from Java's"
	switch err := try(kafka.ConfigMap{name: value}); {
	case err == nil || strings.HasPrefix(err.Error(), "`"): // it needs another property: that is for Check
	case strings.Contains(err.Error(), "No such configuration property"):
		return mistake("is unknown", reference)
	default:
		return mistake("cannot have this value, or is not supported by this version", reference)
	}
	s.common[name] = value
	switch plain {
	case transactionTimeout, messageBytes, batchBytes, queueKBytes:
		// librdkafka would read 6000s as 6000.
		number, err := strconv.Atoi(value)
		if err != nil {
			return mistake("must be a whole number", "write it in digits, without a unit")
		}
		s.common[name] = number
	case "compression.type", "compression.codec":
		s.Compressed = s.Compressed || !strings.EqualFold(value, "none")
	}
	return nil
}

// forbidden says why a control file may not set a property, or returns "".
func forbidden(name, value string) (reason, cure string) {
	const ours, weakens, remove = "is set by the loader", "would let messages be lost, doubled or reordered", "remove the line"
	switch name {
	case "bootstrap.servers", "metadata.broker.list":
		return ours, "name the brokers with kafka~connect"
	case "transactional.id":
		return ours, "name it with kafka~transactional_id"
	case "allow.auto.create.topics":
		return ours, "use kafka~create"
	case "acks", "request.required.acks":
		if value != "all" && value != "-1" {
			return weakens, remove
		}
	case "enable.idempotence":
		if value != "true" {
			return weakens, remove
		}
	case "enable.gapless.guarantee", "queuing.strategy", "delivery.report.only.error", "test.mock.num.brokers":
		return weakens, remove
	case "partitioner", "sticky.partitioning.linger.ms", "group.id", "isolation.level", "enable.auto.commit",
		"auto.commit.enable", "enable.partition.eof", "auto.offset.reset", "check.crcs", "fetch.wait.max.ms",
		"fetch.queue.backoff.ms", "queued.max.messages.kbytes", "enabled_events", "log_level", "log.queue":
		return ours, remove
	case "debug", "statistics.interval.ms", "plugin.library.paths":
		return "is not supported by this version", remove
	}
	if strings.HasPrefix(name, "go.") {
		return ours, remove
	}
	return "", ""
}

// try lets librdkafka judge settings without making a client, which would read
// files and connect. The Go binding has no call for that, so try adds a
// contradiction that librdkafka finds after most of its other checks.
func try(config kafka.ConfigMap) error {
	config["enable.idempotence"], config["queuing.strategy"] = true, "lifo"
	producer, err := kafka.NewProducer(&config)
	if err == nil {
		producer.Close()
	} else if strings.HasPrefix(err.Error(), "`queuing.strategy`") {
		return nil
	}
	return err
}
