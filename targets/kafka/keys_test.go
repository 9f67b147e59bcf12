package kafka

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func bareDebezium() grammar.Messages {
	return grammar.Messages{Format: grammar.Debezium, Debezium: grammar.DebeziumOptions{Bare: true}}
}

// wantCompacted checks what compaction would leave: the last value of each key in its partition, unless that is null.
func (r *rig) wantCompacted(want ...string) {
	r.t.Helper()
	left := map[string]string{}
	for _, record := range readRecords(r.t, r.fake, partTopic) {
		if record.Partition != partitionOf(record.Key, 3) {
			r.t.Fatalf("key %s is in partition %d", record.Key, record.Partition)
		}
		if delete(left, string(record.Key)); record.Value != nil {
			var message struct{ After struct{ ID, NAME string } }
			must(r.t, json.Unmarshal(record.Value, &message))
			left[string(record.Key)] = message.After.ID + " " + message.After.NAME
		}
	}
	if got := slices.Sorted(maps.Values(left)); !slices.Equal(got, want) {
		r.t.Fatalf("compaction leaves %q, want %q", got, want)
	}
}

func TestShiftedKeysWithTombstones(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		for _, messages := range []grammar.Messages{{}, bareDebezium()} {
			r := fakeRig(t, model)
			r.plan.Output.Messages, r.plan.Output.Kafka.Tombstones = messages, true
			target := r.open()
			must(t, r.commit(target, 2, slices.Concat(r.transaction("+1 nut", "+2 bolt", "+3 pin"), r.transaction("1>2 nut", "2>3 bolt", "3>4 pin"))))
			r.wantCompacted("2 nut", "3 bolt", "4 pin")
			must(t, r.commit(target, 3, r.transaction("4>5 pin", "3>4 bolt", "2>3 nut", "-4 bolt")))
			r.wantCompacted("3 nut", "5 pin")
		}
	})
}

func TestDeathWithinAKeyChange(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		r.plan.Output.Kafka.Tombstones = true
		r.set("batch.num.messages", "1")
		target := r.open()
		must(t, r.commit(target, 2, r.transaction("+7 nut")))
		// The broker takes the delete, and nothing after it.
		fault := r.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: -1, When: func(request kmsg.Request) bool {
			return !strings.Contains(string(request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records), `"op":"delete"`)
		}})
		rows := r.transaction("7>8 nut")
		target.client.patience = shortly
		wantError(t, r.commit(target, 3, rows), change.Passing)
		kill(target)
		fault.Remove()
		target = r.open()
		r.wantSerial(2)
		must(t, r.commit(target, 3, rows))
		r.wantCompacted("8 nut")
	})
}

func TestHalvesOfAKeyChange(t *testing.T) {
	t.Parallel()
	const newKey, oldKey = ` [{__debezium.newkey {"ID":"8"}}]`, ` [{__debezium.oldkey {"ID":"7"}}]`
	for _, test := range []struct {
		messages   grammar.Messages
		tombstones bool
		want       []string
	}{
		{want: []string{`{"ID":"7"} delete []`, `{"ID":"8"} insert []`, `{"ID":"8"} delete []`}},
		{bareDebezium(), true, []string{
			`{"ID":"7"} d` + newKey, `{"ID":"7"} null` + newKey, `{"ID":"8"} c` + oldKey, `{"ID":"8"} d []`, `{"ID":"8"} null []`,
		}},
	} {
		r := fakeRig(t, grammar.Transaction, kfake.DefaultNumPartitions(1))
		r.plan.Output.Messages, r.plan.Output.Kafka.Tombstones = test.messages, test.tombstones
		must(t, r.commit(r.open(), 2, r.transaction("7>8 nut", "-8 nut")))
		var got []string
		for _, record := range readRecords(t, r.fake, partTopic) {
			message := struct{ Op string }{"null"}
			if record.Value != nil {
				must(t, json.Unmarshal(record.Value, &message))
			}
			got = append(got, fmt.Sprintf("%s %s %s", record.Key, message.Op, record.Headers))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestNullKeysKeepARowInOnePartition(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.Transaction)
	r.plan.Output.Messages, r.plan.Output.Kafka.Tombstones, r.parts.Key = bareDebezium(), true, nil
	var changes []string
	for i := range 20 {
		changes = append(changes, fmt.Sprint("+1 row", i), fmt.Sprint("1>2 row", i), fmt.Sprint("-2 row", i))
	}
	must(t, r.commit(r.open(), 2, r.transaction(changes...)))
	ops, partitions := map[string]string{}, map[int32]bool{}
	for _, record := range readRecords(t, r.fake, partTopic) {
		var message struct {
			Op     string
			Source struct {
				RowID string `json:"row_id"`
			}
		}
		if must(t, json.Unmarshal(record.Value, &message)); record.Key != nil {
			t.Fatalf("the key is %q", record.Key)
		}
		ops[fmt.Sprint(record.Partition, message.Source.RowID)] += message.Op
		partitions[record.Partition] = true
	}
	if got := slices.Collect(maps.Values(ops)); len(partitions) != 3 || !slices.Equal(got, slices.Repeat([]string{"cud"}, 20)) {
		t.Fatalf("got %v", ops)
	}
}

func TestCompactedTopic(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.Transaction)
	must(t, r.fake.CreateTopic(partTopic, 2, map[string]string{"cleanup.policy": "compact,delete"}))
	prepare := func(messages grammar.Messages, m *change.Map) error {
		r.plan.Output.Messages = messages
		target := r.target()
		_, err := target.Open(t.Context(), change.Resume)
		must(t, err)
		return target.Prepare(t.Context(), []*change.Map{m})
	}
	keyless, byRowID := newMap("SHOP", "PART"), newMap("SHOP", "PART")
	keyless.Key, byRowID.Key, byRowID.ByRowID = nil, nil, true
	wantError(t, prepare(grammar.Messages{PerTransaction: true}, r.parts), change.Stop, partTopic, "compacted", "cleanup.policy=delete")
	wantError(t, prepare(bareDebezium(), keyless), change.Stop, partTopic, "null key", "Primary Key~SHOP.PART~")
	must(t, prepare(grammar.Messages{}, keyless))
	must(t, prepare(bareDebezium(), byRowID))

	rows := r.transaction("+1 nut", "+2 nut")
	rows[0].Op, rows[0].After, rows[1].Op, rows[1].After = change.Truncate, nil, change.DDL, nil
	must(t, r.commit(r.open(), 2, rows))
	var got []string
	for _, record := range readRecords(t, r.fake, partTopic) {
		got = append(got, fmt.Sprint(record.Partition, " ", string(record.Key)))
	}
	// Debezium has no message for a DDL.
	if slices.Sort(got); !slices.Equal(got, []string{"0 null", "1 null"}) {
		t.Fatalf("got %q", got)
	}
}

func TestPrepareKeepsTheOtherMapsOfATopic(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.Flush)
	r.plan.Output.Kafka.Topic, r.more = []grammar.TopicPart{{Text: "all"}}, []*change.Map{newMap("SHOP", "BIN")}
	target, altered := r.open(), newMap("SHOP", "PART")
	must(t, target.Prepare(t.Context(), []*change.Map{altered}))
	if got := target.sender.topics["all"].maps; !slices.Equal(got, []*change.Map{r.more[0], altered}) {
		t.Fatalf("got %v", got)
	}
}
