package regress

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/kafkarig"
)

const byDBKey = "kafka~Partition~DBKey"

func testDBKey(t *testing.T, broker *kafkarig.Broker) {
	lines := append(toKafka(broker, "dbkey", "ExactlyOnce"), "Table~SHOP.A", "Primary Key~SHOP.A~N", "kafka~tombstones~yes")
	m := toLoad(t, tablesAB+`INSERT INTO shop.a VALUES (1, 'x'); COMMIT;
		UPDATE shop.a SET id = 2, n = 'y' WHERE id = 1; COMMIT;
		DELETE FROM shop.a WHERE id = 2; COMMIT;
		ALTER TABLE shop.a MOVE;`, append(lines, byDBKey)...)
	if plan := m.Succeed("check", "load.ini").Stdout; !strings.Contains(plan, "Primary Key has no effect: "+byDBKey) {
		t.Fatalf("the plan is\n%s", plan)
	}
	m.run().Want(t, 0)
	m.playCommits(2)
	m.run().Want(t, 0)
	var ops []string
	messages := broker.Consume(t, "dbkey.A")
	for _, message := range messages {
		value := expect.Message{Op: "tombstone"}
		if message.Value != nil {
			m.Must(json.Unmarshal(message.Value, &value))
			if want := fmt.Sprintf(`{"ROWID":%q}`, value.RowID); string(message.Key) != want || value.Key["ROWID"] != value.RowID {
				t.Fatalf("the key is %s in %s", message.Key, message.Value)
			}
		}
		if ops = append(ops, value.Op); string(message.Key) != string(messages[0].Key) || message.Partition != message.JavaPartition {
			t.Fatalf("%s has the key %s, in partition %d", value.Op, message.Key, message.Partition)
		}
	}
	if want := []string{"read", "update", "delete", "tombstone"}; !slices.Equal(ops, want) {
		t.Fatalf("got %q, want %q", ops, want)
	}

	m.control(lines...)
	m.run().Want(t, 1, "now has the key (N), but had (ROWID)")
	m.control(append(lines, byDBKey)...)
	m.playAll()
	m.run().Want(t, 1, "SHOP.A is keyed by ROWID", "resync")
	m.Must(m.server.Exec("UPDATE DBA_TABLES SET IOT_TYPE = 'IOT'"))
	m.run().Want(t, 1, "SHOP.A is index-organized", "in place of that line")
}

func testTransactionUnit(t *testing.T, broker *kafkarig.Broker) {
	output := func(unit string, more ...string) []string {
		return append(more, "LoaderName~unit", "output~kafka~synch~"+broker.Address+"~"+unit+"~JSON")
	}
	l := smallLoad(t, output("transaction")...)
	if plan := l.Succeed("check", "load.ini").Stdout; !strings.Contains(plan, "each topic gets one message with its share") {
		t.Fatalf("the plan is\n%s", plan)
	}
	l.edit(output("transaction", "kafka~Topic~LoaderName")...)
	l.run().Want(t, 0)
	var changes strings.Builder
	for _, message := range broker.Consume(t, "unit") {
		var transaction struct {
			Changes []json.RawMessage
			Last    bool
		}
		l.Must(json.Unmarshal(message.Value, &transaction))
		for i, c := range transaction.Changes {
			if last := strings.Contains(string(c), `"last":true`); !transaction.Last || last != (i == len(transaction.Changes)-1) {
				t.Fatalf("this is not one whole transaction: %s", message.Value)
			}
			fmt.Fprintf(&changes, "%s\n", c)
		}
		if message.Partition != message.JavaPartition {
			t.Fatalf("the key %s is in partition %d", message.Key, message.Partition)
		}
	}
	l.Must(expect.Lines(strings.NewReader(changes.String()), l.workload.Changes()))

	l.edit(output("record", "kafka~Topic~LoaderName")...)
	l.run().Want(t, 1, "now goes to topic unit, but its earlier changes went to topic unit as JSON transactions")
}
