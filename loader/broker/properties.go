package broker

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// The properties that the loader reads too.
const (
	transactionTimeout = "transaction.timeout.ms"
	deliveryTimeout    = "delivery.timeout.ms"
	messageBytes       = "message.max.bytes"
	batchBytes         = "batch.size"
	queueKBytes        = "queue.buffering.max.kbytes"
	inFlight           = "max.in.flight.requests.per.connection"
	protocol           = "security.protocol"
	hostCheck          = "ssl.endpoint.identification.algorithm"
)

// property is a line of a Java file, or a kafka~property line. The zero property is one that is not given.
type property struct {
	grammar.Property
	inJavaFile bool
}

func (p property) given() bool { return p.Name != "" }

func (p property) mistake(reason, cure string) error {
	return change.Errorf(change.Misconfigured, "%s: Kafka property %s %s", p.At, p.Name, reason).WithCure("%s", cure)
}

// path returns the file that the property names. librdkafka looks for that of
// a kafka~property line in the working folder, so one that is there comes first.
func (p property) path() (string, error) {
	if _, err := os.Stat(p.Value); err == nil && !p.inJavaFile && isLibrdkafkas(p.Name) {
		return p.Value, nil
	}
	path, err := p.Resolve(p.Value)
	if err != nil {
		return "", p.mistake("has an unclear path: "+err.Error(), "correct the path")
	}
	return path, nil
}

func (s *Settings) ignore(p property, why string) {
	s.notes = append(s.notes, grammar.Note{At: p.At, Text: fmt.Sprintf("Kafka property %s is ignored: it %s", p.Name, why)})
}

// take translates one property.
func (s *Settings) take(p property) error {
	r := ruleFor(p.Name)
	if p.expectsSecurity() {
		s.secured = cmp.Or(s.secured, p)
	}
	switch {
	case p.inJavaFile && r.does == 0 && !isLibrdkafkas(p.Name):
		return s.takeUnknown(p)
	case p.inJavaFile && p.Value == "" && !strings.HasSuffix(p.Name, hostCheck):
		return nil // Java's way to give no value
	case r.does == converted || r.does == forRegistry:
		return s.keep(p.Name, p)
	case r.does != noted && r.does != refused, !p.inJavaFile && isLibrdkafkas(p.Name):
		return s.pass(p, r)
	case r.does == noted:
		s.ignore(p, r.why)
	case r.isHarmless(p.Value) || p.Value == "":
		s.ignore(p, "asks for what the loader does anyway")
	default:
		return p.mistake(r.why, r.cure)
	}
	return nil
}

// takeUnknown ignores a name as Java does, unless a slip in it would cost security.
func (s *Settings) takeUnknown(p property) error {
	switch {
	case p.Value == "" || p.Name == "username" || p.Name == "password" || !regexp.MustCompile(`^(log4j2?|[a-z]+)([._-][A-Za-z0-9]+)*$`).MatchString(p.Name):
		// It may be a piece of a secret, so it is not shown.
		return change.Errorf(change.Misconfigured, "%s: this line is not a Kafka property with a value", p.At).
			WithCure(`if it continues the line before, end that one with \ and no space after it; otherwise remove it`)
	case regexp.MustCompile(`^(ssl|sasl|security)\.`).MatchString(p.Name):
		return p.mistake("is unknown", "correct its spelling, or "+removeLine)
	}
	s.ignore(p, "is known neither to Java's producer nor to librdkafka")
	return nil
}

// keep records who gave a setting, and refuses a second value for it.
func (s *Settings) keep(name string, p property) error {
	first := s.given[name]
	if !first.given() {
		s.given[name] = p
		return nil
	}
	same := first.Value == p.Value || name == "acks" || (name == protocol || name == hostCheck) && strings.EqualFold(first.Value, p.Value)
	if strings.HasSuffix(name, ".location") {
		a, _ := first.path()
		b, _ := p.path()
		same = a == b
	}
	if !same {
		return p.mistake(fmt.Sprintf("differs from %s at %s", first.Name, first.At), "keep one of the two")
	}
	return nil
}

// pass hands a property to librdkafka.
func (s *Settings) pass(p property, r rule) error {
	name := usualName(cmp.Or(r.to, p.Name))
	if r.value != nil {
		p.Value = r.value(p.Value)
	}
	// librdkafka takes a topic's property with or without this prefix.
	plain := strings.TrimPrefix(name, "topic.")
	if reason, cure := forbidden(plain, p.Value); reason != "" {
		return p.mistake(reason, cure)
	}
	var value kafka.ConfigValue = p.Value
	number, notNumber := strconv.Atoi(p.Value)
	switch {
	case plain == transactionTimeout || plain == messageBytes || plain == batchBytes || plain == queueKBytes:
		// librdkafka would read 6000s as 6000.
		if value = number; notNumber != nil {
			return p.mistake("must be a whole number", "write it in digits, without a unit")
		}
	case strings.HasSuffix(name, ".location") && p.Value != "probe" && p.Value != "" && name != "ssl.engine.location":
		path, err := p.path()
		if err != nil {
			return err
		}
		value = path
	case plain == "compression.type" || plain == "compression.codec":
		s.Compressed = s.Compressed || !strings.EqualFold(p.Value, "none")
	}
	const reference = "see the producer's settings in Kafka's manual, or CONFIGURATION.md of librdkafka"
	switch err := try(kafka.ConfigMap{name: p.Value}); {
	case err == nil || strings.HasPrefix(err.Error(), "`"): // it needs another property: that is for Check
	case isUnknown(err):
		return p.mistake("is unknown", reference)
	case r.does == tuned && notNumber == nil:
		s.ignore(p, "is outside librdkafka's range, so the default holds")
		return nil
	default:
		return p.mistake("cannot have this value, or is not supported by this version", reference)
	}
	s.common[name] = value
	return s.keep(name, p)
}

// forbidden says why a property may not go to librdkafka, or returns "".
func forbidden(name, value string) (reason, cure string) {
	const ours = "is set by the loader"
	number, notNumber := strconv.Atoi(value)
	switch name {
	case "bootstrap.servers", "metadata.broker.list":
		return ours, "name the brokers with kafka~connect"
	case "transactional.id":
		return ours, "name it with kafka~transactional_id"
	case "allow.auto.create.topics":
		return ours, "use kafka~create"
	case "acks":
		if value != "all" && value != "-1" {
			return weakens, removeLine + ", or set it to all"
		}
	case "enable.idempotence":
		if value != "true" {
			return weakens, removeLine
		}
	case "retries":
		if notNumber == nil && number < 1 {
			return weakens, removeLine
		}
	case inFlight:
		if number > 5 {
			return weakens, removeLine + ", or set it to 5 or less"
		}
	case "enable.gapless.guarantee", "queuing.strategy", "delivery.report.only.error", "test.mock.num.brokers":
		return weakens, removeLine
	case "partitioner", "sticky.partitioning.linger.ms", "group.id", "isolation.level", "enable.auto.commit",
		"auto.commit.enable", "enable.partition.eof", "auto.offset.reset", "check.crcs", "fetch.wait.max.ms",
		"fetch.queue.backoff.ms", "queued.max.messages.kbytes", "enabled_events", "log_level", "log.queue":
		return ours, removeLine
	case "debug", "statistics.interval.ms", "plugin.library.paths":
		return "is not supported by this version", removeLine
	}
	if strings.HasPrefix(name, "go.") {
		return ours, removeLine
	}
	return "", ""
}

func isLibrdkafkas(name string) bool {
	// A forbidden one is not tried, since some act as soon as they are set.
	reason, _ := forbidden(strings.TrimPrefix(name, "topic."), "0")
	return reason != "" || !isUnknown(try(kafka.ConfigMap{name: "0"}))
}

func isUnknown(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "No such configuration property") || strings.Contains(err.Error(), "Java "))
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
