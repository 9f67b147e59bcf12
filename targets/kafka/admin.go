package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
)

// ask makes a request of the cluster, and repeats it through passing faults,
// such as a new topic that has no leader yet.
func (c *client) ask(ctx context.Context, step string, request func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	go c.giveUpEarly(limited, cancel)
	var last error
	for {
		err := request(limited)
		switch {
		case err == nil:
			c.reports.connected()
			return nil
		case limited.Err() == nil && !isPassing(broker.CodeOf(err)):
			return c.explain(step, err)
		case limited.Err() == nil:
			last = err
		case last != nil && ctx.Err() == nil && c.reports.lastNotice() == nil:
			return c.explain(step, last)
		default:
			return c.silence(ctx, step)
		}
		select {
		case <-limited.Done():
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// failed returns the error of one item in an answer, or nil.
func failed(topic string, err rdkafka.Error) error {
	if err.Code() == rdkafka.ErrNoError {
		return nil
	}
	return rdkafka.NewError(err.Code(), "topic "+topic+": "+err.Error(), false)
}

func (c *client) clusterID(ctx context.Context) (id string, err error) {
	err = c.ask(ctx, "connect", func(ctx context.Context) error {
		cluster, err := c.admin.DescribeCluster(ctx)
		if err == nil && cluster.ClusterID != nil {
			id = *cluster.ClusterID
		}
		return err
	})
	return id, err
}

// partitions returns the partition counts of those topics that exist, once each
// partition has a leader. With all, it also waits for the others to appear.
func (c *client) partitions(ctx context.Context, names []string, all bool) (map[string]int, error) {
	counts := map[string]int{}
	return counts, c.ask(ctx, "look up topics", func(ctx context.Context) error {
		answer, err := c.admin.DescribeTopics(ctx, rdkafka.NewTopicCollectionOfTopicNames(names))
		if err != nil {
			return err
		}
		for _, topic := range answer.TopicDescriptions {
			if topic.Error.Code() == rdkafka.ErrUnknownTopicOrPart && !all {
				continue
			} else if err := failed(topic.Name, topic.Error); err != nil {
				return err
			}
			leaderless := func(p rdkafka.TopicPartitionInfo) bool { return p.Leader == nil || p.Leader.ID < 0 }
			if len(topic.Partitions) == 0 || slices.ContainsFunc(topic.Partitions, leaderless) {
				return failed(topic.Name, rdkafka.NewError(rdkafka.ErrLeaderNotAvailable, "a partition has no leader", false))
			}
			counts[topic.Name] = len(topic.Partitions)
		}
		return nil
	})
}

// topicID returns "" for a topic that is missing, and where the broker gives none.
func (c *client) topicID(ctx context.Context, name string) (id string, exists bool, err error) {
	if counts, err := c.partitions(ctx, []string{name}, false); err != nil || len(counts) == 0 {
		return "", false, err
	}
	err = c.ask(ctx, "look up topic "+name, func(ctx context.Context) error {
		answer, err := c.admin.DescribeTopics(ctx, rdkafka.NewTopicCollectionOfTopicNames([]string{name}))
		for _, topic := range answer.TopicDescriptions {
			id, err = broker.TopicID(topic), failed(name, topic.Error)
		}
		return err
	})
	return id, true, err
}

// learn makes a topic's partitions known to the producer. Left alone, it takes up to a
// second to look for a new topic, and minutes to see a new partition.
func (c *client) learn(ctx context.Context, name string, partitions int) error {
	return c.ask(ctx, "look up topic "+name, func(context.Context) error {
		found, err := c.producer.GetMetadata(&name, false, int(c.patience.Milliseconds()))
		if err == nil && len(found.Topics[name].Partitions) < partitions {
			err = rdkafka.NewError(rdkafka.ErrLeaderNotAvailable, "a broker does not know all its partitions yet", false)
		}
		return err
	})
}

// create makes topics like the model. One that exists by now is left as it is.
func (c *client) create(ctx context.Context, names []string, model rdkafka.TopicSpecification, options ...rdkafka.CreateTopicsAdminOption) error {
	var topics []rdkafka.TopicSpecification
	for _, model.Topic = range names {
		topics = append(topics, model)
	}
	err := c.ask(ctx, "create topics", func(ctx context.Context) error {
		results, err := c.admin.CreateTopics(ctx, topics, options...)
		for _, result := range results {
			if err == nil && result.Error.Code() != rdkafka.ErrTopicAlreadyExists {
				err = failed(result.Topic, result.Error)
			}
		}
		return err
	})
	if stop, ok := errors.AsType[*change.Error](err); ok && stop.Kind == change.Stop && !broker.IsDenial(broker.CodeOf(err)) {
		stop.Cure = "give numbers that the cluster allows in kafka~create~yes~PARTITIONS~REPLICAS, or create the topic yourself"
	}
	return err
}

// configs returns the settings of each topic.
func (c *client) configs(ctx context.Context, names []string) (map[string]map[string]rdkafka.ConfigEntryResult, error) {
	var resources []rdkafka.ConfigResource
	for _, name := range names {
		resources = append(resources, rdkafka.ConfigResource{Type: rdkafka.ResourceTopic, Name: name})
	}
	configs := map[string]map[string]rdkafka.ConfigEntryResult{}
	return configs, c.ask(ctx, "read the settings of topics", func(ctx context.Context) error {
		results, err := c.admin.DescribeConfigs(ctx, resources)
		for _, result := range results {
			if configs[result.Name] = result.Config; err == nil {
				err = failed(result.Name, result.Error)
			}
		}
		return err
	})
}

// partition names one partition of a topic.
type partition struct {
	topic  string
	number int32
}

// offsets returns an offset of each partition. Messages of open transactions
// count too: otherwise the end would be that of the oldest one.
func (c *client) offsets(ctx context.Context, counts map[string]int, which rdkafka.OffsetSpec) (map[partition]int64, error) {
	request := map[rdkafka.TopicPartition]rdkafka.OffsetSpec{}
	for name, count := range counts {
		for number := range int32(count) {
			request[rdkafka.TopicPartition{Topic: &name, Partition: number}] = which
		}
	}
	offsets := map[partition]int64{}
	return offsets, c.ask(ctx, "look up offsets", func(ctx context.Context) error {
		answer, err := c.admin.ListOffsets(ctx, request, rdkafka.SetAdminIsolationLevel(rdkafka.IsolationLevelReadUncommitted))
		if err != nil {
			return err
		}
		for at, info := range answer.ResultInfos {
			if err := failed(*at.Topic, info.Error); err != nil {
				return err
			}
			if info.Offset >= 0 {
				offsets[partition{*at.Topic, at.Partition}] = int64(info.Offset)
			}
		}
		if len(offsets) < len(request) {
			return rdkafka.NewError(rdkafka.ErrOffsetNotAvailable, "the broker left out a partition", false)
		}
		return nil
	})
}
