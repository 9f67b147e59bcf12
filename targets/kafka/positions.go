package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/change"
)

// The keys in the position topic, after the loader's name.
const (
	positionKey  = "position"
	ownerKey     = "owner"
	recordPrefix = "record/"
)

// positionTopic keeps the ExactlyOnce position, and each record, under a key of
// its own in partition 0 of a compacted topic.
type positionTopic struct {
	name   string
	prefix string
	topic  *topic
	// leftovers are the records of a position that is gone. The next commit removes them.
	leftovers []string
	// sent is the last position that went into a transaction, and known the last one known to be there.
	sent, known []byte
	// owner is the name under which this run has claimed the topic.
	owner string
}

func newPositionTopic(name, loader string) *positionTopic {
	return &positionTopic{name: name, prefix: url.PathEscape(loader) + "/"}
}

const positionShape = " with one partition and cleanup.policy=compact"

func positionModel() rdkafka.TopicSpecification {
	// The open segment is never compacted, and every start reads it, so keep it small.
	return rdkafka.TopicSpecification{NumPartitions: 1, Config: map[string]string{"cleanup.policy": "compact", "segment.bytes": "8388608"}}
}

func (c *client) checkPolicy(name string, config map[string]rdkafka.ConfigEntryResult) error {
	if policy := config["cleanup.policy"].Value; policy != "compact" {
		return change.Stopf("the position topic %s has cleanup.policy=%s, which would erase the position of an idle loader", name, policy).
			WithCure("kafka-configs.sh --bootstrap-server %s --alter --topic %s --add-config cleanup.policy=compact", c.brokers, name)
	}
	return nil
}

func (t *Target) openPositionTopic(ctx context.Context, mode change.OpenMode) (change.Stored, error) {
	p, names := t.positions, []string{t.positions.name}
	if _, err := t.provide(ctx, names, positionModel(), positionShape); err != nil {
		return change.Stored{}, err
	}
	configs, err := t.client.configs(ctx, names)
	if err != nil {
		return change.Stored{}, err
	}
	if err := t.client.checkPolicy(p.name, configs[p.name]); err != nil {
		return change.Stored{}, err
	}
	if p.topic, err = t.ready(ctx, p.name, 1, configs[p.name]); err != nil {
		return change.Stored{}, err
	}
	// Only after this can the position no longer change.
	if err := t.client.fence(ctx); err != nil {
		return change.Stored{}, err
	}
	if err := t.claim(ctx); err != nil {
		return change.Stored{}, err
	}
	found, err := p.read(ctx, t.client)
	if err != nil {
		return change.Stored{}, err
	}
	p.known, p.sent = found[positionKey], found[positionKey]
	stored, err := found.decode(p.name)
	if err != nil && (mode != change.Replace || change.KindOf(err) != change.Damaged) {
		return change.Stored{}, err
	}
	if p.leftovers = nil; stored.Position == nil {
		p.leftovers = slices.Sorted(maps.Keys(found.records()))
	}
	return stored, nil
}

func (p *positionTopic) read(ctx context.Context, c *client) (contents, error) {
	found := contents{}
	return found, c.read(ctx, map[string]int{p.name: 1}, c.patience, p.collect(found))
}

// peek gives a commit that is under way a moment to show, and then goes by the one before.
func (p *positionTopic) peek(ctx context.Context, l *lookout) (change.Stored, error) {
	c, first := l.client, map[string]int{p.name: 1}
	counts, err := c.partitions(ctx, []string{p.name}, false)
	if err != nil || len(counts) == 0 {
		return change.Stored{}, err
	}
	ends, err := c.offsets(ctx, first, rdkafka.LatestOffsetSpec)
	if err != nil {
		return change.Stored{}, err
	}
	end := ends[partition{p.name, 0}]
	if end < max(l.next, l.end) { // the topic has been made anew
		*l = lookout{client: c, found: contents{}}
	}
	if end != l.end {
		from, collect := cmp.Or(rdkafka.Offset(l.next), rdkafka.OffsetBeginning), p.collect(l.found)
		err = c.readTo(ctx, from, ends, min(c.patience/5, 3*time.Second), func(m *rdkafka.Message) bool {
			l.next = int64(m.TopicPartition.Offset) + 1
			return collect(m)
		})
	}
	if _, early := errors.AsType[heldUp](err); err == nil {
		l.end = end
	} else if !early || l.found[positionKey] == nil {
		return change.Stored{}, err
	}
	return l.found.decode(p.name)
}

// contents holds the last value of each of one loader's keys.
type contents map[string][]byte

func (p *positionTopic) collect(found contents) func(*rdkafka.Message) bool {
	return func(m *rdkafka.Message) bool {
		if key, ours := strings.CutPrefix(string(m.Key), p.prefix); ours && m.Value == nil {
			delete(found, key)
		} else if ours {
			found[key] = m.Value
		}
		return true
	}
}

func (c contents) records() map[string]json.RawMessage {
	records := map[string]json.RawMessage{}
	for key, value := range c {
		if key, ok := strings.CutPrefix(key, recordPrefix); ok {
			records[key] = value
		}
	}
	return records
}

func (c contents) decode(topic string) (change.Stored, error) {
	place, records := "topic "+topic, c.records()
	data, found := c[positionKey]
	if !found && len(records) > 0 {
		return change.Stored{}, change.DamagedPosition(place, errors.New("only its records are left"))
	} else if !found {
		return change.Stored{}, nil
	}
	position, err := change.DecodePosition(data, place)
	if err == nil {
		err = change.CheckRecords(records)
	}
	if err != nil {
		return change.Stored{}, err
	}
	for key, value := range records {
		if !json.Valid(value) {
			return change.Stored{}, change.DamagedPosition(place, fmt.Errorf("record %s is not JSON", key))
		}
	}
	return change.Stored{Position: position, Records: records}, nil
}

// send adds the position and the changed records to the transaction. Where the marks
// of a piece do not fit, it adds nothing and returns tooLarge.
func (p *positionTopic) send(ctx context.Context, c *client, next checkpoint) error {
	encoded, err := next.position.Encode()
	if err != nil {
		return err
	}
	if next.midway && len(p.prefix+positionKey)+len(encoded)+framing > p.topic.sure {
		return tooLarge{}
	}
	for _, key := range p.leftovers {
		if err := p.put(ctx, c, recordPrefix+key, nil); err != nil {
			return err
		}
	}
	for _, record := range next.records {
		if err := p.put(ctx, c, recordPrefix+record.Key, record.Value); err != nil {
			return err
		}
	}
	p.sent = encoded
	return p.put(ctx, c, positionKey, encoded)
}

func (p *positionTopic) put(ctx context.Context, c *client, key string, value []byte) error {
	message := &rdkafka.Message{Key: []byte(p.prefix + key), Value: value}
	if size := sizeOf(message); size > p.topic.limit {
		return change.Stopf("%s has %d bytes, and only %d can be sent to topic %s", message.Key, size, p.topic.limit, p.name).WithCure(sizeCure)
	}
	return p.topic.put(ctx, c, message, 0, false)
}
