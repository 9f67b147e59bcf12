package kafka

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/targettest"
)

func (r *rig) fixture(prefix string, read func(topic string) [][]byte) targettest.Fixture {
	r.plan.Output.Kafka.Topic[0] = grammar.TopicPart{Text: prefix}
	r.plan.Name = targettest.Loader
	flush := r.plan.Output.Kafka.Model == grammar.Flush
	return targettest.Fixture{
		New: func() change.Target { return r.target() }, Kill: kill, Repeats: flush, Fences: !flush,
		Table: func(m *change.Map) []targettest.Row {
			return targettest.Replay(r.t, m, read(prefix+".SHOP."+m.Name), true, flush)
		},
	}
}

func TestSuiteOnFakeBroker(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		targettest.Run(t, func(t *testing.T) targettest.Fixture {
			r := fakeRig(t, model)
			return r.fixture("suite", func(topic string) [][]byte { return readFake(t, r.fake, topic) })
		})
	})
}

func TestRealBroker(t *testing.T) {
	t.Parallel()
	broker := kafkarig.Start(t)
	var loaders atomic.Int32
	realRig := func(t *testing.T, model grammar.Model) *rig {
		return newRig(t, fmt.Sprint("loader", loaders.Add(1)), broker.Address, model)
	}
	// read also checks that each key is where Java's producer would put it. A
	// message about a whole table is on every partition, under a key that names its op.
	read := func(t *testing.T, topic string) (values [][]byte) {
		broker.Scan(t, func(m kafkarig.Message) {
			values = append(values, m.Value)
			var message struct{ Op, Map string }
			if must(t, json.Unmarshal(m.Value, &message)); message.Op == "truncate" || message.Op == "ddl" {
				if want := fmt.Sprintf(`{"op":%q,"map":%q}`, message.Op, message.Map); string(m.Key) != want {
					t.Fatalf("the key is %s, want %s", m.Key, want)
				}
			} else if m.Partition != m.JavaPartition {
				t.Fatalf("key %s is in partition %d, and Java chooses %d", m.Key, m.Partition, m.JavaPartition)
			}
		}, topic)
		return values
	}

	// Not parallel, so it ends before the others begin.
	t.Run("the broker is killed during a checkpoint", func(t *testing.T) {
		r := realRig(t, grammar.ExactlyOnce)
		r.set("transaction.timeout.ms", "600000")
		target, rows := r.open(), r.inserts(slices.Repeat([]string{"nut"}, 20_000)...)
		must(t, target.Write(t.Context(), rows))
		broker.Kill()
		target.client.patience = shortly
		wantError(t, r.commit(target, 2, nil), change.Passing, broker.Address)
		broker.Restart(t)
		target.client.patience = time.Minute
		serial, err := target.Abort(t.Context())
		if must(t, err); serial == 1 {
			must(t, r.commit(target, 2, rows))
		}
		if got := len(read(t, r.plan.Name+".SHOP.PART")); got != len(rows) {
			t.Fatalf("%d messages came back, want %d", got, len(rows))
		}
		r.wantSerial(2)
	})

	t.Run("suite", func(t *testing.T) {
		each(t, func(t *testing.T, model grammar.Model) {
			targettest.Run(t, func(t *testing.T) targettest.Fixture {
				r := realRig(t, model)
				return r.fixture(r.plan.Name, func(topic string) [][]byte { return read(t, topic) })
			})
		})
	})

	t.Run("more messages than any queue holds", func(t *testing.T) {
		each(t, func(t *testing.T, model grammar.Model) {
			r := realRig(t, model)
			r.plan.Output.Kafka.Partitions = 7
			r.set("transaction.timeout.ms", "600000")
			target, count := r.open(), require.Size(120_000, 1_500_000)
			must(t, r.commit(target, 2, r.inserts(slices.Repeat([]string{"x"}, count)...)))
			if got := len(read(t, r.plan.Name+".SHOP.PART")); got != count {
				t.Fatalf("%d messages came back, want %d", got, count)
			}
		}, grammar.Flush, grammar.ExactlyOnce)
	})

	t.Run("a limit lowered during the run", func(t *testing.T) {
		each(t, func(t *testing.T, model grammar.Model) {
			r := realRig(t, model)
			target := r.open()
			setLimit(t, broker.Address, r.plan.Name+".SHOP.PART", "5000")
			wantError(t, r.commit(target, 2, r.inserts("nut", strings.Repeat("x", 9000), "pin")),
				change.Rejected, "SHOP.PART", `ID="2"`, "SCN 2", "max.message.bytes")
			r.wantAbort(target, 1)
			must(t, r.commit(target, 2, r.inserts("bolt")))
		})
	})

	t.Run("a transaction that outlives its timeout", func(t *testing.T) {
		t.Parallel()
		r := realRig(t, grammar.Transaction)
		r.set("transaction.timeout.ms", "2000")
		target := r.open()
		must(t, target.Write(t.Context(), r.inserts("nut")))
		awaitAbort(t, broker.Address, r.plan.Output.Kafka.TransactionalID)
		wantError(t, r.commit(target, 2, nil), change.Stop, "kafka~large_transaction~split", "kafka~property~transaction.timeout.ms", "transaction.max.timeout.ms")
	})

	t.Run("ExactlyOnce outlives a timeout, unless it has a successor", func(t *testing.T) {
		t.Parallel()
		r := realRig(t, grammar.ExactlyOnce)
		testRevival(t, r)
		if got := len(read(t, r.plan.Name+".SHOP.PART")); got != 2 {
			t.Fatalf("%d messages came back, want 2", got)
		}
	})

	t.Run("a batch whose answer is lost before an abort", func(t *testing.T) {
		t.Parallel()
		r := realRig(t, grammar.ExactlyOnce)
		testLostAnswer(t, r, func(*Target) {})
		if got := len(read(t, r.plan.Name+".SHOP.PART")); got != 1 {
			t.Fatalf("%d messages came back, want 1", got)
		}
	})

	t.Run("a timeout above the broker's", func(t *testing.T) {
		t.Parallel()
		r := realRig(t, grammar.Transaction)
		r.set("transaction.timeout.ms", "3600000")
		_, err := r.target().Open(t.Context(), change.Resume)
		wantError(t, err, change.Stop, "transaction.max.timeout.ms")
	})
}

// setLimit returns once the broker goes by the new limit.
func setLimit(t *testing.T, address, topic, limit string) {
	client := other(t, address)
	alter := kmsg.NewPtrIncrementalAlterConfigsRequest()
	alter.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "max.message.bytes", Value: &limit}},
	}}
	altered, err := alter.RequestWith(t.Context(), client)
	must(t, err)
	must(t, kerr.ErrorForCode(altered.Resources[0].ErrorCode))
	// The broker applies changes in order, so this one is in force once a later topic has a leader.
	newRig(t, "after-"+topic, address, grammar.Flush).open()
}

// awaitAbort returns once the broker has aborted the transaction by itself.
func awaitAbort(t *testing.T, address, id string) {
	client, describe := other(t, address), kmsg.NewPtrDescribeTransactionsRequest()
	describe.TransactionalIDs = []string{id}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		answer, err := describe.RequestWith(t.Context(), client)
		if must(t, err); answer.TransactionStates[0].State == "CompleteAbort" {
			return
		}
	}
	t.Fatal("the broker did not abort the transaction")
}
