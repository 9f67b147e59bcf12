package targettest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

// The two values of an image that are not text.
const (
	null   = "<null>"
	absent = "<absent>"
)

// row makes a change from images in text. slot sets the ROWID.
func row(m *change.Map, op change.Op, slot int, before, after []string) change.Row {
	return change.Row{
		Table: m.Source, Map: m, Op: op, Before: image(m, before), After: image(m, after),
		RowID: change.RowID{Object: 70001, Block: 1<<22 + uint32(slot/100), Slot: uint16(slot % 100)},
	}
}

func insert(m *change.Map, slot int, after ...string) change.Row {
	return row(m, change.Insert, slot, nil, after)
}

func remove(m *change.Map, slot int, before ...string) change.Row {
	return row(m, change.Delete, slot, before, nil)
}

// update takes the before image, then the after image.
func update(m *change.Map, slot int, both ...string) change.Row {
	return row(m, change.Update, slot, both[:len(m.Columns)], both[len(m.Columns):])
}

func image(m *change.Map, texts []string) []change.Value {
	var values []change.Value
	for i, text := range texts {
		switch {
		case text == absent:
			values = append(values, change.Value{})
		case text == null:
			values = append(values, change.Null())
		case m.Columns[i].Type == change.Number:
			values = append(values, change.Bytes(Number(text)))
		default:
			values = append(values, change.Bytes([]byte(text)))
		}
	}
	return values
}

// Replay applies JSON messages as a consumer would, and returns the map's rows
// at the end. It passes over other maps' messages. With keyed, it keeps the
// last message of each key, as a compacted topic does; otherwise it goes by
// ROWID. A repeated id is dropped if repeats is true, and otherwise fails the test.
func Replay(t testing.TB, m *change.Map, messages [][]byte, keyed, repeats bool) []Row {
	t.Helper()
	rows, seen := map[string]Row{}, map[string]bool{}
	written, truncated := map[string]uint64{}, uint64(0)
	for _, text := range messages {
		var message struct {
			ID, Op, Map, RowID string
			SCN                uint64
			Key                json.RawMessage
			After              map[string]any
		}
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&message); err != nil || decoder.More() {
			t.Fatalf("not one JSON message (%v): %s", err, text)
		}
		// A topic has these on every partition. Each erases what precedes it, however the partitions interleave.
		if message.Op == "truncate" || message.Op == "ddl" {
			if message.Op == "truncate" && message.Map == m.Name {
				truncated = message.SCN
				maps.DeleteFunc(rows, func(key string, _ Row) bool { return written[key] < truncated })
			}
			continue
		}
		if seen[message.ID] && !repeats {
			t.Fatalf("message repeated: %s", text)
		}
		if seen[message.ID] || message.Map != m.Name || message.SCN < truncated {
			continue
		}
		seen[message.ID] = true
		key := message.RowID
		if keyed {
			key = string(message.Key)
		}
		written[key] = message.SCN
		if _, found := rows[key]; !found && message.Op != "insert" && message.Op != "read" {
			t.Fatalf("%s of a row that is not there: %s", message.Op, text)
		}
		switch message.Op {
		case "delete":
			delete(rows, key)
		case "insert", "read":
			rows[key] = Row{}
		}
		for name, value := range message.After {
			if rows[key][name] = fmt.Sprint(value); value == nil {
				delete(rows[key], name)
			}
		}
	}
	return slices.Collect(maps.Values(rows))
}
