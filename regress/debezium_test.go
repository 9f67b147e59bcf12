package regress

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/connectcheck"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// testDebezium replays topics as a Connect sink would: plain types under
// Debezium's defaults, and every type at its limits as text.
func testDebezium(t *testing.T, broker *kafkarig.Broker) {
	plain := model.Awkward(7, 600)
	plain.AllTypes = false
	topics, tables, final := []string{}, map[string]*model.Table{}, map[string]map[model.RowID][]model.Value{}
	for name, c := range map[string]struct {
		work  model.Options
		lines []string
	}{
		"dbz":      {plain, nil},
		"dbz-text": {model.Awkward(8, 600), []string{"debezium~times~isostring", "debezium~intervals~string", "debezium~floats~string", "debezium~decimals~string"}},
	} {
		l := newLoad(t, c.work, redolog.Awkward(7), append(c.lines, "LoaderName~"+name, "output~kafka~synch~"+broker.Address+"~record~Debezium",
			"kafka~Topic~LoaderName,'.',Schema_Name,'.',Table_Name", "kafka~create~yes~3~1")...)
		l.run().Want(t, 0, "600 rows")
		for _, table := range l.workload.Tables {
			if topic := name + "." + table.FullName(); !table.Unselected {
				topics, tables[topic], final[topic] = append(topics, topic), table, l.workload.Final()[table.FullName()]
			}
		}
	}
	messages := broker.Consume(t, topics...)
	read := readWithConnect(t, messages)
	wantKeyChangeHeaders(t, messages, read)

	copies := map[string]map[string]string{}
	for _, topic := range topics {
		copies[topic] = map[string]string{}
	}
	for i, m := range messages {
		rows, value := copies[m.Topic], read[string(m.Value)]
		after, _ := value.Fields["after"].(connectcheck.Struct)
		key := fmt.Sprint(read[string(m.Key)].Fields)
		if (m.Key == nil) != (len(tables[m.Topic].Key) == 0) || m.Key != nil && m.Partition != m.JavaPartition {
			t.Fatalf("%s has the key %s on partition %d", m.Topic, m.Key, m.Partition)
		} else if m.Key == nil {
			key = value.Fields["source"].(connectcheck.Struct)["row_id"].(string)
		}
		switch {
		case m.Value == nil || m.Key == nil && value.Fields["op"] == "d":
			delete(rows, key)
		case value.Name != m.Topic+".Envelope":
			t.Fatalf("the schema in %s is %s", m.Topic, value.Name)
		case value.Fields["op"] != "d":
			rows[key] = normalRow(tables[m.Topic], func(_ int, name string) any { return after[name] })
		default:
			next := slices.IndexFunc(messages[i+1:], func(n kafkarig.Message) bool { return n.Topic == m.Topic && n.Partition == m.Partition })
			if next < 0 || messages[i+1+next].Value != nil || !bytes.Equal(messages[i+1+next].Key, m.Key) {
				t.Fatalf("no tombstone follows the delete of %s in %s", key, m.Topic)
			}
		}
	}
	for topic, table := range tables {
		var want []string
		for _, row := range final[topic] {
			want = append(want, normalRow(table, func(i int, _ string) any {
				if row[i].IsNull() {
					return nil
				}
				return row[i].Text
			}))
		}
		got := slices.Sorted(maps.Values(copies[topic]))
		if slices.Sort(want); len(want) == 0 || !slices.Equal(got, want) {
			extra := slices.DeleteFunc(slices.Clone(got), func(row string) bool { return slices.Contains(want, row) })
			missing := slices.DeleteFunc(slices.Clone(want), func(row string) bool { return slices.Contains(got, row) })
			t.Errorf("%s has %d rows, want %d\n  extra %.900s\nmissing %.900s", topic, len(got), len(want), fmt.Sprint(extra), fmt.Sprint(missing))
		}
	}
}

// readWithConnect returns what JsonConverter makes of each key, value and header, by its bytes.
func readWithConnect(t *testing.T, messages []kafkarig.Message) map[string]connectcheck.Data {
	var texts [][]byte
	for _, m := range messages {
		texts = slices.AppendSeq(append(texts, m.Key, m.Value), maps.Values(m.Headers))
	}
	texts = slices.DeleteFunc(texts, func(text []byte) bool { return text == nil })
	read := map[string]connectcheck.Data{}
	for i, data := range connectcheck.Read(t, texts) {
		if read[string(texts[i])] = data; data.Error != "" || data.Name == "" {
			t.Fatalf("%s: %s", data.Error, texts[i])
		}
	}
	return read
}

// wantKeyChangeHeaders checks that the halves of each key change name each other's key.
func wantKeyChangeHeaders(t *testing.T, messages []kafkarig.Message, read map[string]connectcheck.Data) {
	byID, pairs := map[string]kafkarig.Message{}, 0
	for _, m := range messages {
		if source, ok := read[string(m.Value)].Fields["source"].(connectcheck.Struct); ok {
			id := fmt.Sprint(m.Topic, source["sequence"])
			if _, repeated := byID[id]; repeated {
				t.Fatalf("two messages have the sequence %s", id)
			}
			byID[id] = m
		}
	}
	for id, old := range byID {
		if at := strings.LastIndex(id, "d-"); at >= 0 {
			moved := byID[id[:at]+"i"+id[at+1:]]
			if pairs++; !bytes.Equal(old.Headers["__debezium.newkey"], moved.Key) || !bytes.Equal(moved.Headers["__debezium.oldkey"], old.Key) {
				t.Fatalf("%s: the headers are %s and %s", id, old.Headers, moved.Headers)
			}
		}
	}
	if pairs == 0 {
		t.Fatal("no key was changed")
	}
}

func normalRow(table *model.Table, value func(i int, name string) any) string {
	cells := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		if text, ok := value(i, column.Name).(string); ok {
			cells[i] = "=" + connectcheck.Normal(column.Type.Declared, text)
		}
	}
	return fmt.Sprintf("%q", cells)
}
