package kafka

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"
)

const recountEvery = time.Minute

// notePartitions remembers a topic's count, and warns where it has changed.
func (t *Target) notePartitions(topic *topic) {
	if before := t.memory.Partitions[topic.name]; before != 0 && before != topic.partitions {
		slog.Warn("the number of partitions has changed: keys move, so a consumer may see a row's new changes before its old ones",
			"topic", topic.name, "before", before, "now", topic.partitions)
	}
	t.memory.Partitions[topic.name] = topic.partitions
}

// recount takes up, between checkpoints, the partitions that were added during a long run.
// The old counts do no harm until the next time, so a failure is left for the sending to report.
func (t *Target) recount(ctx context.Context) {
	if time.Since(t.counted) < recountEvery {
		return
	}
	counts, _ := t.client.partitions(ctx, slices.Collect(maps.Keys(t.sender.topics)), false)
	for name, count := range counts {
		if topic := t.sender.topics[name]; topic.partitions != count && t.client.learn(ctx, name, count) == nil {
			topic.partitions = count
			t.notePartitions(topic)
		}
	}
	t.counted = time.Now()
}
