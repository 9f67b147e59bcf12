package kafkarig_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoload/redoload/regress/kafkarig"
)

func TestOnlyCommittedMessagesComeBackAfterAKill(t *testing.T) {
	broker := kafkarig.Start(t, "num.partitions=12")
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Address), kgo.TransactionalID("rig"), kgo.AllowAutoTopicCreation(),
		kgo.DefaultProduceTopic("parts"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	defer client.Close()
	send := func(end kgo.TransactionEndTry, records ...*kgo.Record) {
		must(client.BeginTransaction())
		must(client.ProduceSync(t.Context(), records...).FirstErr())
		must(client.EndTransaction(t.Context(), end))
	}
	send(kgo.TryCommit, &kgo.Record{Key: []byte("abc"), Value: []byte("a\n\x00")}, &kgo.Record{Value: []byte{}},
		&kgo.Record{Key: []byte("kafka")})
	send(kgo.TryAbort, &kgo.Record{Value: []byte("aborted")})

	want := []kafkarig.Message{
		{Topic: "parts", JavaPartition: 3, Key: []byte("abc"), Value: []byte("a\n\x00")},
		{Topic: "parts", JavaPartition: -1, Offset: 1, Value: []byte{}},
		{Topic: "parts", JavaPartition: 4, Offset: 2, Key: []byte("kafka")},
	}
	if diff := cmp.Diff(want, broker.Consume(t, "parts", "missing")); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
	broker.Kill()
	broker.Restart(t)
	if diff := cmp.Diff(want, broker.Consume(t)); diff != "" {
		t.Fatalf("after the restart (-want +got):\n%s", diff)
	}
}
