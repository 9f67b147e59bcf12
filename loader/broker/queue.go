package broker

import (
	"bytes"
	"fmt"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
)

// What the writer and the readers of a topic in the format Native agree on. docs/kafka-queue.md has the layout.
const (
	// QueuePartition is the one that holds the stream, however many the topic has.
	QueuePartition = 0
	// MaxFrameKey is the length of the longest key.
	MaxFrameKey = 80

	keyPrefix = "Native/"
)

// AppendFrameKey appends the key of a frame's message. Each frame has its own, so that compaction finds nothing to erase.
func AppendFrameKey(dst []byte, stream string, unit uint64, index uint32) []byte {
	return fmt.Appendf(dst, "%s%s/%d/%d", keyPrefix, stream, unit, index)
}

// StreamOf returns the stream that a key names, or "" if it is not a frame's.
func StreamOf(key []byte) string {
	rest, ours := bytes.CutPrefix(key, []byte(keyPrefix))
	stream, _, whole := bytes.Cut(rest, []byte("/"))
	if !ours || !whole {
		return ""
	}
	return string(stream)
}

// TopicID tells a topic from an earlier one of its name. It is "" where the broker gives none.
func TopicID(topic kafka.TopicDescription) string {
	if id := topic.TopicID; id.GetMostSignificantBits()|id.GetLeastSignificantBits() != 0 {
		return id.String()
	}
	return ""
}

// ForInput is New for a loader that reads a topic.
func ForInput(loader string, input grammar.KafkaInput) (*Settings, error) {
	s, err := New(loader, grammar.Output{At: input.At, Login: input.Login, Kafka: grammar.Kafka{
		Brokers: input.Brokers, Properties: input.Properties, JavaProperties: input.JavaProperties, Model: grammar.Flush,
	}})
	if err != nil {
		return nil, err
	}
	return s, s.Check("")
}
