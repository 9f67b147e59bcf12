package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"
	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

const queueShape = " with one partition and cleanup.policy=delete"

// openTopic finds or creates the topic, and cuts the frames to its size.
func (q *Queue) openTopic(ctx context.Context) error {
	if _, _, err := q.identify(ctx, q.client, q.memory.Queue); err != nil {
		return err
	}
	names := []string{q.name}
	model := rdkafka.TopicSpecification{NumPartitions: 1, Config: map[string]string{"cleanup.policy": "delete"}}
	counts, err := q.provide(ctx, names, model, queueShape)
	if err != nil {
		return err
	}
	topic, _, err := q.fit(ctx, q.client)
	if err != nil {
		return err
	}
	id, _, err := q.identify(ctx, q.client, q.memory.Queue)
	if err == nil {
		err = q.client.learn(ctx, q.name, counts[q.name])
	}
	if err != nil {
		return err
	}
	if counts[q.name] > 1 {
		slog.Info(fmt.Sprintf("topic %s has %d partitions; to keep the order, the format Native uses only the first", q.name, counts[q.name]))
	}
	q.topic, q.memory.Queue.Topic, q.memory.Queue.ID, q.counted = topic, q.name, id, time.Now()
	q.encoder.SetFrameSize(min(native.DefaultFrame, frameRoom(topic)))
	return nil
}

func frameRoom(t *topic) int { return t.sure - framing - broker.MaxFrameKey }

// identify refuses a topic that is not the one which the stream was written to.
func (q *Queue) identify(ctx context.Context, c *client, kept queueMemory) (id string, exists bool, err error) {
	id, exists, err = c.topicID(ctx, q.name)
	if err != nil || kept.Topic != q.name || kept.Stream.Unit == 0 || exists && (id == kept.ID || id == "" || kept.ID == "") {
		return id, exists, err
	}
	fate := "been deleted"
	if exists {
		fate = "been deleted and created anew"
	}
	return id, exists, change.Stopf("topic %s has %s since this loader wrote the commits up to SCN %d to it", q.name, fate, kept.Stream.SCN).
		WithCure(`if all its readers have those, go on with "redoload position FILE --accept"; ` +
			`otherwise send them again with "redoload position FILE --set-scn N", where N is the SCN of the slowest reader`)
}

// watchTopic notices, between checkpoints, a topic that was replaced during a long run.
func (q *Queue) watchTopic(ctx context.Context) error {
	if q.client.ended != nil || time.Since(q.counted) < recountEvery {
		return q.client.ended
	}
	_, _, err := q.identify(ctx, q.client, q.memory.Queue)
	if err == nil {
		q.counted = time.Now()
	}
	return err
}

// fit checks the topic's settings, and returns them with its limits.
func (q *Queue) fit(ctx context.Context, c *client) (*topic, map[string]rdkafka.ConfigEntryResult, error) {
	const alter = "kafka-configs.sh --bootstrap-server %s --alter --topic %s --add-config %s"
	configs, err := c.configs(ctx, []string{q.name})
	if err != nil {
		return nil, nil, err
	}
	config := configs[q.name]
	if policy := config["cleanup.policy"].Value; strings.Contains(policy, "compact") {
		return nil, nil, change.Stopf("topic %s has cleanup.policy=%s, and readers of the format Native need every message", q.name, policy).
			WithCure(alter, c.brokers, q.name, "cleanup.policy=delete")
	}
	topic := q.sized(q.name, 1, config)
	if room := frameRoom(topic); room < native.MinFrame {
		return nil, nil, change.Stopf("topic %s takes messages of %d bytes, and the format Native needs %d", q.name, topic.sure, topic.sure-room+native.MinFrame).
			WithCure("raise the topic's max.message.bytes, or kafka~property~message.max.bytes if that is the limit")
	}
	return topic, config, nil
}

// Probe implements change.Prober.
func (q *Queue) Probe(ctx context.Context, _ []*change.Map) error {
	if err := q.probeBrokers(ctx, []string{q.name}); err != nil {
		return err
	}
	stored, _ := q.Peek(ctx) // the caller reports its failure
	kept, err := q.kept(stored.Position)
	if err != nil {
		return err
	}
	c, err := q.dial("")
	if err != nil {
		return err
	}
	defer c.close()
	if _, exists, err := q.identify(ctx, c, kept); broker.IsDenial(broker.CodeOf(err)) {
		return nil // probeBrokers has seen that it can be created
	} else if err != nil || !exists {
		return err
	}
	_, config, err := q.fit(ctx, c)
	var limits []string
	if ms, _ := strconv.ParseInt(config["retention.ms"].Value, 10, 64); ms > 0 {
		limits = append(limits, humanize.FtoaWithDigits(float64(ms)/float64(time.Hour.Milliseconds()), 2)+" hours")
	}
	if size, _ := strconv.ParseInt(config["retention.bytes"].Value, 10, 64); size > 0 {
		limits = append(limits, humanize.IBytes(uint64(size)))
	}
	q.keeps = strings.Join(limits, " or ")
	return err
}

func (q *Queue) retention() string {
	limit := "its retention"
	if q.keeps != "" {
		limit += ", " + q.keeps + ","
	}
	return fmt.Sprintf("topic %s does not wait for its readers: one that falls behind by more than %s stops", q.name, limit)
}
