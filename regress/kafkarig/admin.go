package kafkarig

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Fake starts kfake, a stand-in that speaks Kafka's protocol, and returns its address. It ends with the test.
func Fake(t testing.TB) string {
	t.Helper()
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.DefaultNumPartitions(3))
	must(t, err)
	t.Cleanup(fake.Close)
	return fake.ListenAddrs()[0]
}

// Admin does to the topics of a plain broker, real or fake, what operators and retention do. But for Partitions, it knows only their first partitions.
type Admin struct {
	Address string
	t       testing.TB
}

// NewAdmin returns the Admin of the broker at an address.
func NewAdmin(t testing.TB, address string) *Admin { return &Admin{address, t} }

// with gives each step a client of its own, which remembers no topic that has since been deleted.
func (a *Admin) with(step func(context.Context, *kgo.Client) error, options ...kgo.Opt) {
	a.t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(a.Address), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(20*time.Millisecond))...)
	must(a.t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(a.t.Context(), startLimit)
	defer cancel()
	must(a.t, step(ctx, client))
}

// Create makes a topic. The settings are names and values in turn.
func (a *Admin) Create(topic string, partitions int32, settings ...string) {
	a.t.Helper()
	spec := kmsg.CreateTopicsRequestTopic{Topic: topic, NumPartitions: partitions, ReplicationFactor: 1}
	for i := 0; i < len(settings); i += 2 {
		spec.Configs = append(spec.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: settings[i], Value: &settings[i+1]})
	}
	a.with(func(ctx context.Context, client *kgo.Client) error {
		answer, err := (&kmsg.CreateTopicsRequest{TimeoutMillis: 60_000, Topics: []kmsg.CreateTopicsRequestTopic{spec}}).RequestWith(ctx, client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(answer.Topics[0].ErrorCode)
	})
	a.await(topic, true)
}

// Delete removes a topic.
func (a *Admin) Delete(topic string) {
	a.t.Helper()
	a.with(func(ctx context.Context, client *kgo.Client) error {
		request := kmsg.DeleteTopicsRequest{TimeoutMillis: 60_000, TopicNames: []string{topic}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &topic}}}
		answer, err := request.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(answer.Topics[0].ErrorCode)
	})
	a.await(topic, false)
}

// await returns when the broker has heard from its controller.
func (a *Admin) await(topic string, exists bool) {
	a.t.Helper()
	a.with(func(ctx context.Context, client *kgo.Client) error {
		for request := (kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}); ; time.Sleep(10 * time.Millisecond) {
			if answer, err := request.RequestWith(ctx, client); err != nil || exists == (answer.Topics[0].ErrorCode == 0) {
				return err
			}
		}
	})
}

// End returns the offset after a topic's last.
func (a *Admin) End(topic string) (end int64) {
	a.t.Helper()
	a.with(func(ctx context.Context, client *kgo.Client) error {
		request, latest := kmsg.NewListOffsetsRequest(), kmsg.NewListOffsetsRequestTopicPartition()
		latest.Timestamp = -1
		request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{latest}}}
		answer, err := request.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		end = answer.Topics[0].Partitions[0].Offset
		return kerr.ErrorForCode(answer.Topics[0].Partitions[0].ErrorCode)
	})
	return end
}

// Trim removes the messages before an offset, as retention does.
func (a *Admin) Trim(topic string, offset int64) {
	a.t.Helper()
	a.with(func(ctx context.Context, client *kgo.Client) error {
		answer, err := (&kmsg.DeleteRecordsRequest{TimeoutMillis: 60_000, Topics: []kmsg.DeleteRecordsRequestTopic{
			{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}},
		}}).RequestWith(ctx, client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(answer.Topics[0].Partitions[0].ErrorCode)
	})
}

// Messages returns a topic's committed messages.
func (a *Admin) Messages(topic string) (records []*kgo.Record) {
	a.t.Helper()
	end := a.End(topic)
	a.with(func(ctx context.Context, client *kgo.Client) error {
		for next := int64(0); next < end; {
			fetches := client.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				return err
			}
			for _, record := range fetches.Records() {
				if next = record.Offset + 1; !record.Attrs.IsControl() {
					records = append(records, record)
				}
			}
		}
		return nil
	}, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().AtStart()}}),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxWait(50*time.Millisecond))
	return records
}

// Send adds the keys and values of these messages to a topic, each in its partition, without a transaction.
func (a *Admin) Send(topic string, records ...*kgo.Record) {
	a.t.Helper()
	a.with(func(ctx context.Context, client *kgo.Client) error {
		var copies []*kgo.Record
		for _, record := range records {
			copies = append(copies, &kgo.Record{Topic: topic, Partition: record.Partition, Key: record.Key, Value: record.Value})
		}
		return client.ProduceSync(ctx, copies...).FirstErr()
	})
}
