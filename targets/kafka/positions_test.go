package kafka

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func (r *rig) wantHolds(target *Target, want string) {
	r.t.Helper()
	got, err := target.Holds(r.t.Context(), r.maps())
	if must(r.t, err); got != want {
		r.t.Fatalf("Holds gave %q, want %q", got, want)
	}
}

func TestWrongCleanupPolicy(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"delete", "compact,delete"} {
		r := fakeRig(t, grammar.ExactlyOnce)
		must(t, r.fake.CreateTopic(posTopic, 1, map[string]string{"cleanup.policy": policy}))
		_, err := r.target().Open(t.Context(), change.Resume)
		wantError(t, err, change.Stop, posTopic, "has cleanup.policy="+policy, "kafka-configs.sh")
	}
}

func TestNothingIsCreatedUnasked(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.ExactlyOnce, kfake.AllowAutoTopicCreation())
	stored, err := r.target().Peek(t.Context())
	if must(t, err); stored.Position != nil || r.fake.TopicInfo(posTopic) != nil {
		t.Fatalf("Peek gave %+v, or made the topic", stored)
	}
	r.plan.Output.Kafka.Create = false
	target := r.target()
	_, err = target.Open(t.Context(), change.Resume)
	wantError(t, err, change.Stop, posTopic, "cleanup.policy=compact")
	must(t, r.fake.CreateTopic(posTopic, 1, map[string]string{"cleanup.policy": "compact"}))
	_, err = target.Open(t.Context(), change.Resume)
	must(t, err)
	r.wantHolds(target, "")
	if wantError(t, target.Prepare(t.Context(), r.maps()), change.Stop, partTopic, "kafka~create"); r.fake.TopicInfo(partTopic) != nil {
		t.Fatal("the topic was made")
	}
}

func TestOpenTransactionHidesThePosition(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.ExactlyOnce)
	first := r.open()
	stranger := other(t, r.fake.ListenAddrs()[0], kgo.TransactionalID("stranger"))
	must(t, stranger.BeginTransaction())
	must(t, stranger.ProduceSync(t.Context(), &kgo.Record{Topic: posTopic, Key: []byte("parts2/position"), Value: []byte("?")}).FirstErr())
	must(t, r.commit(first, 2, r.inserts("nut")))

	target := r.target()
	target.patience = 6 * shortly
	if peeked, err := target.Peek(t.Context()); err != nil || peeked.Position.Serial != 1 {
		t.Fatalf("Peek gave %+v and %v, want what is not hidden", peeked.Position, err)
	}
	_, err := target.Open(t.Context(), change.Resume)
	wantError(t, err, change.Passing, posTopic, "open transaction")
	must(t, stranger.EndTransaction(t.Context(), kgo.TryCommit))
	if stored, err := target.Open(t.Context(), change.Resume); err != nil || stored.Position.Serial != 2 {
		t.Fatalf("Open gave %+v and %v, want Serial 2", stored.Position, err)
	}
}

func TestFailedReadIsNoFirstRun(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.ExactlyOnce)
	must(t, r.open().Close())
	for fault, kind := range map[*kerr.Error]change.Kind{kerr.TopicAuthorizationFailed: change.Stop, kerr.NotLeaderForPartition: change.Passing} {
		handle := r.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: fault, Count: -1})
		target := r.target()
		target.patience = 6 * shortly
		_, err := target.Open(t.Context(), change.Resume)
		wantError(t, err, kind, posTopic)
		handle.Remove()
	}
}

func TestDamagedPosition(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]*kgo.Record{
		"position":  {Key: []byte("parts/position"), Value: []byte("{")},
		"tombstone": {Key: []byte("parts/position")},
		"record":    {Key: []byte("parts/record/old"), Value: []byte("{")},
	} {
		t.Run(name, func(t *testing.T) {
			r := fakeRig(t, grammar.ExactlyOnce)
			must(t, r.commit(r.open(), 2, nil, change.Record{Key: "old", Value: json.RawMessage("1")}, change.Record{Key: "kept", Value: json.RawMessage("1")}))
			damage.Topic = posTopic
			must(t, other(t, r.fake.ListenAddrs()[0]).ProduceSync(t.Context(), damage).FirstErr())

			target := r.target()
			_, err := target.Open(t.Context(), change.Accept)
			wantError(t, err, change.Damaged, posTopic)
			stored, err := target.Open(t.Context(), change.Replace)
			if must(t, err); stored.Position != nil {
				t.Fatalf("got %+v", stored.Position)
			}
			must(t, r.commit(target, 1, nil, change.Record{Key: "kept", Value: json.RawMessage("2")}))
			stored, err = target.Peek(t.Context())
			if must(t, err); len(stored.Records) != 1 || string(stored.Records["kept"]) != "2" {
				t.Fatalf("the records are %s", stored.Records)
			}
		})
	}
}

func TestAbortBelievesThePositionTopic(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.ExactlyOnce)
	target := r.open()
	must(t, r.commit(target, 2, r.inserts("nut")))
	// As if the client had reported this commit as failed.
	target.doubted, target.stored = &checkpoint{position: *target.stored}, &change.Position{Serial: 1}
	r.wantAbort(target, 2)
}

func TestAnotherCluster(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model, kfake.ClusterID("first"))
		must(t, r.open().Close())
		r.plan.Output.Kafka.Brokers = newFake(t, kfake.ClusterID("second")).ListenAddrs()
		target := r.target()
		_, err := target.Open(t.Context(), change.Resume)
		wantError(t, err, change.Stop, `"first"`, `"second"`, "--accept")
		_, err = target.Open(t.Context(), change.Accept)
		must(t, err)
		must(t, r.commit(target, 2, nil))
		r.open()
		r.wantSerial(2)
	}, grammar.Flush, grammar.Transaction)
}

func TestHoldsGoesByCommittedMessages(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.Transaction)
	r.plan.Output.Kafka.Partitions = 1
	target := r.open()
	stranger := other(t, r.fake.ListenAddrs()[0], kgo.TransactionalID("stranger"))
	must(t, stranger.BeginTransaction())
	must(t, stranger.ProduceSync(t.Context(), &kgo.Record{Topic: partTopic, Value: []byte("?")}).FirstErr())
	must(t, stranger.EndTransaction(t.Context(), kgo.TryAbort))
	r.wantHolds(target, "")
	must(t, r.commit(target, 2, r.inserts("nut")))
	r.wantHolds(target, "topic "+partTopic)
	must(t, r.fake.DeleteRecords(partTopic, 0, r.fake.PartitionInfo(partTopic, 0).HighWatermark))
	r.wantHolds(target, "topic "+partTopic)
}

// It replaces the default logger, so it does not run beside the others.
func TestAddedPartitionsAreReportedOnce(t *testing.T) {
	log, r := captureLog(t), fakeRig(t, grammar.Flush)
	must(t, r.open().Close())
	r.grow(5)
	must(t, r.commit(r.open(), 2, nil))
	r.open()
	if strings.Count(log.String(), "topic="+partTopic+" before=3 now=5") != 1 {
		t.Fatalf("the log is %q", log.String())
	}
}

func TestPartitionsAddedDuringARun(t *testing.T) {
	log, r := captureLog(t), fakeRig(t, grammar.ExactlyOnce)
	target := r.open()
	must(t, r.commit(target, 2, r.inserts("nut")))
	r.grow(7)
	target.counted = target.counted.Add(-recountEvery)
	must(t, r.commit(target, 3, r.inserts(slices.Repeat([]string{"bolt"}, 50)...)))
	r.open()
	if strings.Count(log.String(), "before=3 now=7") != 1 {
		t.Fatalf("the log is %q", log.String())
	}
	for _, record := range readRecords(t, r.fake, partTopic) {
		if bytes.Contains(record.Value, []byte("bolt")) && record.Partition != partitionOf(record.Key, 7) {
			t.Fatalf("key %s is in partition %d", record.Key, record.Partition)
		}
	}
}

func (r *rig) grow(partitions int32) {
	grow := kmsg.NewPtrCreatePartitionsRequest()
	grow.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: partTopic, Count: partitions}}
	_, err := grow.RequestWith(r.t.Context(), other(r.t, r.fake.ListenAddrs()[0]))
	must(r.t, err)
}

// captureLog is not for parallel tests.
func captureLog(t *testing.T) *bytes.Buffer {
	log, before := new(bytes.Buffer), slog.Default()
	t.Cleanup(func() { slog.SetDefault(before) })
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	return log
}
