package kafkarig

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Partitions returns the committed messages of each of a topic's first partitions. It waits so long for
// open transactions to end, and then stops before them.
func (a *Admin) Partitions(topic string, count int, patience time.Duration) [][]*kgo.Record {
	a.t.Helper()
	records, from := make([][]*kgo.Record, count), map[int32]kgo.Offset{}
	for i := range count {
		from[int32(i)] = kgo.NewOffset().AtStart()
	}
	a.with(func(ctx context.Context, client *kgo.Client) error {
		ends, err := stableEnds(ctx, client, topic, count, time.Now().Add(patience))
		for err == nil && slices.Max(ends) > 0 {
			fetches := client.PollFetches(ctx)
			err = fetches.Err()
			for _, record := range fetches.Records() {
				if record.Offset+1 >= ends[record.Partition] {
					ends[record.Partition] = 0
				}
				if !record.Attrs.IsControl() {
					records[record.Partition] = append(records[record.Partition], record)
				}
			}
		}
		return err
	}, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: from}),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxWait(50*time.Millisecond))
	return records
}

func stableEnds(ctx context.Context, client *kgo.Client, topic string, count int, deadline time.Time) ([]int64, error) {
	const uncommitted, committed = 0, 1
	for ; ; time.Sleep(10 * time.Millisecond) {
		var stable []int64
		written, err := ends(ctx, client, topic, count, uncommitted)
		if err == nil {
			stable, err = ends(ctx, client, topic, count, committed)
		}
		if err == nil && (slices.Equal(written, stable) || time.Now().After(deadline)) || err != nil && !kerr.IsRetriable(err) {
			return stable, err
		}
	}
}

func ends(ctx context.Context, client *kgo.Client, topic string, count int, isolation int8) ([]int64, error) {
	request, offsets := kmsg.NewListOffsetsRequest(), make([]int64, count)
	request.IsolationLevel, request.Topics = isolation, []kmsg.ListOffsetsRequestTopic{{Topic: topic}}
	for i := range count {
		latest := kmsg.NewListOffsetsRequestTopicPartition()
		latest.Partition, latest.Timestamp = int32(i), -1
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, latest)
	}
	answer, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	for _, p := range answer.Topics[0].Partitions {
		if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
			return nil, err
		}
		offsets[p.Partition] = p.Offset
	}
	return offsets, nil
}
