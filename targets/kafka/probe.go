package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
)

// Probe implements change.Prober. Its client has no transactional id, so it can fence nobody.
func (t *Target) Probe(ctx context.Context, maps []*change.Map) error {
	names, err := t.distinctTopics(maps)
	if err != nil {
		return err
	}
	if err = t.probeBrokers(ctx, names); change.KindOf(err) == change.Passing {
		return err
	}
	return errors.Join(err, t.probeRegistry(ctx, maps))
}

func (t *Target) probeBrokers(ctx context.Context, names []string) error {
	c, err := t.dial("")
	if err != nil {
		return err
	}
	defer c.close()
	if _, err := c.clusterID(ctx); err != nil {
		return err
	}
	if t.config.Model == grammar.ExactlyOnce {
		names = append(names, t.config.PositionTopic)
	}
	if t.beatTopic != "" {
		names = append(names, t.beatTopic)
	}
	topics, err := c.describeRights(ctx, names)
	if err != nil {
		return err
	}
	stored, _ := t.Peek(ctx) // the caller reports its failure
	var failures []error
	var unseen []string
	for _, topic := range topics {
		needs := []string{"Write", "Read", "DescribeConfigs"}
		if topic.Name == t.beatTopic {
			needs = []string{"Write"}
		} else if stored.Position != nil && !t.isPositionTopic(topic.Name) { // only a first run reads it
			needs = []string{"Write", "DescribeConfigs"}
		}
		failures = append(failures, t.probeTopic(ctx, c, topic, needs))
		if topic.AuthorizedOperations == nil {
			unseen = append(unseen, topic.Name)
		}
	}
	if t.untested = nil; len(unseen) > 0 {
		t.untested = append(t.untested, "Write and Read on "+strings.Join(unseen, ", ")+", since Kafka shows them only for a topic that exists")
	}
	if id := t.transactionalID(); id != "" {
		t.untested = append(t.untested, fmt.Sprintf("Write on transactional id %s, and the broker's limit on transaction.timeout.ms, "+
			"since a try would shut out a running loader; the right is given by\n  %s", id, c.settings.Grant("--transactional-id", id, "Write")))
	}
	return errors.Join(failures...)
}

func (t *Target) isPositionTopic(name string) bool {
	return t.config.Model == grammar.ExactlyOnce && name == t.config.PositionTopic
}

func (t *Target) probeTopic(ctx context.Context, c *client, topic rdkafka.TopicDescription, needs []string) error {
	name, code := topic.Name, topic.Error.Code()
	switch code {
	case rdkafka.ErrTopicAuthorizationFailed, rdkafka.ErrUnknownTopicOrPart:
		return t.probeUnseen(ctx, c, name, code == rdkafka.ErrTopicAuthorizationFailed, needs)
	case rdkafka.ErrNoError:
	default:
		return c.explain("look up topics", failed(name, topic.Error))
	}
	lacks := slices.DeleteFunc(needs, func(need string) bool {
		return topic.AuthorizedOperations == nil || slices.ContainsFunc(topic.AuthorizedOperations, func(has rdkafka.ACLOperation) bool {
			return has == rdkafka.ACLOperationAll || strings.EqualFold(strings.ReplaceAll(has.String(), "_", ""), need)
		})
	})
	denied := c.denied(name, "", lacks)
	if !t.isPositionTopic(name) || slices.Contains(lacks, "DescribeConfigs") {
		return denied
	}
	configs, err := c.configs(ctx, []string{name})
	if err == nil {
		err = c.checkPolicy(name, configs[name])
	}
	return errors.Join(denied, err)
}

// probeUnseen tests a topic that is missing, or hidden from a user without any right on it.
func (t *Target) probeUnseen(ctx context.Context, c *client, name string, hidden bool, needs []string) error {
	model, shape := rdkafka.TopicSpecification{NumPartitions: cmp.Or(t.config.Partitions, brokersDefault)}, ""
	if t.isPositionTopic(name) {
		model, shape = positionModel(), positionShape
	}
	var lacks []string
	var failure error
	if hidden {
		lacks = needs
	} else if err := c.ask(ctx, "read the settings of topics", func(ctx context.Context) error {
		// The broker looks at the right before it looks for the topic.
		results, err := c.admin.DescribeConfigs(ctx, []rdkafka.ConfigResource{{Type: rdkafka.ResourceTopic, Name: name}})
		if len(results) > 0 && broker.IsDenial(results[0].Error.Code()) {
			lacks = []string{"DescribeConfigs"}
		}
		return err
	}); err != nil {
		return err
	}
	if t.config.Create {
		model.ReplicationFactor = cmp.Or(t.config.Replicas, brokersDefault)
		if failure = c.create(ctx, []string{name}, model, rdkafka.SetAdminValidateOnly(true)); broker.IsDenial(broker.CodeOf(failure)) {
			lacks, failure = append(lacks, "Create"), nil
		}
	} else if !hidden {
		failure = c.missing([]string{name}, shape)
	}
	remark := ""
	if hidden && slices.Contains(lacks, "Create") {
		remark = " (Create only if the topic is missing, which this user cannot see)"
	}
	return errors.Join(c.denied(name, remark, lacks), failure)
}

// describeRights returns the topics, each with its own error or with the operations that the user may do.
func (c *client) describeRights(ctx context.Context, names []string) (topics []rdkafka.TopicDescription, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	err = c.ask(ctx, "look up topics", func(ctx context.Context) error {
		answer, err := c.admin.DescribeTopics(ctx, rdkafka.NewTopicCollectionOfTopicNames(names), rdkafka.SetAdminOptionIncludeAuthorizedOperations(true))
		topics = answer.TopicDescriptions
		return err
	})
	return topics, err
}

// denied returns the error for operations that the user lacks on a topic, or nil for none.
func (c *client) denied(topic, remark string, operations []string) error {
	if len(operations) == 0 {
		return nil
	}
	return change.Stopf("%s lacks %s on topic %s%s", c.settings.Principal(), strings.Join(operations, ", "), topic, remark).
		WithCure("%s", c.settings.Grant("--topic", topic, operations...))
}
