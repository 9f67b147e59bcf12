package format

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/redoload/redoload/loader/change"
)

// oneByOne gives each row in a batch of its own, and spoils it afterwards.
type oneByOne []change.Row

func (rows oneByOne) Scan(visit func([]change.Row) error) error {
	for i := range rows {
		batch := []change.Row{rows[i].Clone()}
		if err := visit(batch); err != nil {
			return err
		}
		for _, value := range append(batch[0].Before, batch[0].After...) {
			clear(value.Data())
		}
		batch[0] = change.Row{}
	}
	return nil
}

// moves makes one transaction. Each move is a row's number, its old key and its new key; 0 is none.
func moves(list ...[3]int) []change.Row {
	text := change.Column{Name: "K", Type: change.Varchar, Charset: change.AL32UTF8}
	m := testMap([]int{0}, text, text)
	var rows []change.Row
	for _, move := range list {
		image := func(key int) []change.Value {
			if key == 0 {
				return nil
			}
			return []change.Value{change.Bytes([]byte(strconv.Itoa(key))), change.Bytes([]byte(strconv.Itoa(move[0])))}
		}
		row := testRow(m, change.Update, image(move[1]), image(move[2]))
		if row.Before == nil {
			row.Op = change.Insert
		} else if row.After == nil {
			row.Op = change.Delete
		}
		row.RowID.Block, row.Last = uint32(move[0]), len(rows) == len(list)-1
		rows = append(rows, row)
	}
	return rows
}

func keyedMessages(dir string, rows change.Rows) (string, error) {
	keyed := NewKeyed(dir)
	defer keyed.Close()
	var got []string
	err := keyed.Scan(rows, func(m *Message) error {
		text := fmt.Sprintf("%d %s %s", m.Seq, m.Op, m.keyImage()[0].Data())
		if m.Last {
			text += " last"
		}
		got = append(got, text)
		return nil
	})
	return strings.Join(got, ", "), err
}

func TestKeyedMessages(t *testing.T) {
	for want, rows := range map[string][]change.Row{
		"1 delete 7, 2 insert 8 last":                         moves([3]int{1, 7, 8}),
		"1 delete 1, 2 insert 2, 3 insert 3, 4 insert 4 last": moves([3]int{1, 1, 2}, [3]int{2, 2, 3}, [3]int{3, 3, 4}),
		"1 delete 1, 2 insert 2, 3 insert 1 last":             moves([3]int{1, 1, 2}, [3]int{2, 2, 1}),
		"1 delete 1, 2 insert 2, 3 delete 2, 4 insert 3 last": moves([3]int{1, 1, 2}, [3]int{1, 2, 3}),
		"1 delete 1, 2 insert 2 last":                         moves([3]int{1, 1, 2}, [3]int{2, 2, 2}, [3]int{2, 2, 0}),
		"1 insert 5, 2 insert 6":                              moves([3]int{1, 0, 5}, [3]int{2, 0, 6}, [3]int{3, 0, 7})[:2],
		"1 insert 5, 2 update 5 last, 1 delete 5 last":        append(moves([3]int{1, 0, 5}, [3]int{1, 5, 5}), moves([3]int{9, 5, 0})...),
	} {
		if got, err := keyedMessages(t.TempDir(), oneByOne(rows)); err != nil || got != want {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestKeyedHalvesHaveTheirOwnIDs(t *testing.T) {
	var got []string
	encoder := newJSON()
	err := NewKeyed(t.TempDir()).Scan(change.List(moves([3]int{1, 7, 8})), func(m *Message) error {
		var out Buffer
		err := encoder.Encode(&out, m)
		got = append(got, string(out.Bytes))
		return err
	})
	if err != nil || len(got) != 2 || !strings.Contains(got[0], `360.0d-staff","op":"delete"`) || strings.Contains(got[0], `"after"`) ||
		!strings.Contains(got[1], `360.0i-staff","op":"insert"`) || strings.Contains(got[1], `"before"`) {
		t.Fatal(got, err)
	}
}

func TestKeyedRejects(t *testing.T) {
	noKey, partial := moves([3]int{1, 7, 7}), moves([3]int{1, 7, 8})
	noKey[0].Before[0], partial[0].After[1] = change.Value{}, change.Value{}
	withLOB := []change.Row{partial[0]}
	withLOB[0].Map = testMap([]int{0}, partial[0].Map.Columns[0], change.Column{Name: "DOC", Type: change.CLOB, Declared: "CLOB"})
	otherKey := moves([3]int{1, 7, 7})
	otherKey[0].Table.Key, otherKey[0].Before[0] = []int{1}, change.Value{}
	// A filter has made an insert and a delete of the updates of SET id = id + 1.
	unclear := moves([3]int{1, 0, 2}, [3]int{2, 2, 0})
	for i := range unclear {
		unclear[i].RowID, unclear[i].Rekeyed = change.RowID{}, true
	}
	for want, rows := range map[string][]change.Row{
		"its key column K\n  cure: " + otherKey[0].Table.AddLogging("ALL"):             otherKey,
		"without ROWIDs it is unclear":                                                 unclear,
		"MapKey~staff~COLUMN,..., or leave the column out with MapExclude~staff~DOC":   withLOB,
		`"redoload resync FILE HR.EMPLOYEES"`:                                          withLOB,
		`ALTER TABLE "HR"."EMPLOYEES" ADD SUPPLEMENTAL LOG DATA (PRIMARY KEY) COLUMNS`: noKey,
		`ALTER TABLE "HR"."EMPLOYEES" ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS`:         partial,
		"deferred constraint": moves([3]int{1, 0, 5}, [3]int{2, 0, 5}, [3]int{2, 5, 0}),
	} {
		if _, err := keyedMessages(t.TempDir(), change.List(rows)); change.KindOf(err) != change.Rejected || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestKeyedTakesRowsAtOneKeyUnderRollupAndAudit(t *testing.T) {
	rollup, audit := moves([3]int{1, 0, 5}, [3]int{2, 0, 5}, [3]int{2, 5, 6}), moves([3]int{1, 0, 5}, [3]int{1, 0, 5})
	rollup[0].Map.Action, audit[0].Map.Action = change.Rollup, change.Audit
	const want = "1 insert 5, 2 insert 5, 3 delete 5, 4 insert 6 last, 1 insert 5, 2 insert 5 last"
	if got, err := keyedMessages(t.TempDir(), oneByOne(append(rollup, audit...))); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

// compact applies the messages to table, as a compacted topic would.
func compact(dir string, table map[string]string, rows []change.Row) error {
	keyed := NewKeyed(dir)
	defer keyed.Close()
	return keyed.Scan(change.List(rows), func(m *Message) error {
		if key := string(m.keyImage()[0].Data()); m.Op == change.Delete {
			delete(table, key)
		} else {
			table[key] = string(m.Row.After[1].Data())
		}
		return nil
	})
}

func TestKeyedStatementsThatPermuteKeys(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		keys, table := []int{1, 2, 3, 4, 5}, map[string]string{"1": "0", "2": "1", "3": "2", "4": "3", "5": "4"}
		var list [][3]int
		for range rapid.IntRange(1, 4).Draw(t, "statements") {
			next := rapid.Permutation([]int{1, 2, 3, 4, 5, 6, 7}).Draw(t, "keys")[:5]
			for _, row := range rapid.Permutation([]int{0, 1, 2, 3, 4}).Draw(t, "order") {
				list = append(list, [3]int{row, keys[row], next[row]})
			}
			keys = next
		}
		want := map[string]string{}
		for row, key := range keys {
			want[strconv.Itoa(key)] = strconv.Itoa(row)
		}
		if err := compact(dir, table, moves(list...)); err != nil || !maps.Equal(table, want) {
			t.Fatalf("got %v, %v; want %v", table, err, want)
		}
	})
}

func TestKeyedShiftLargerThanMemory(t *testing.T) {
	const half = memorySlots/2 + 1000
	table, want := map[string]string{}, map[string]string{}
	var list [][3]int
	// The first half moves onto keys that the second half leaves only much later.
	for i := 1; i <= 2*half; i++ {
		table[strconv.Itoa(i)], want[strconv.Itoa(i+half)] = strconv.Itoa(i), strconv.Itoa(i)
		list = append(list, [3]int{i, i, i + half})
	}
	if err := compact(t.TempDir(), table, moves(list...)); err != nil || !maps.Equal(table, want) {
		t.Fatalf("got %d rows, %v; they are not the %d shifted ones", len(table), err, len(want))
	}
}
