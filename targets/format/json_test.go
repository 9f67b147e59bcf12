package format

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/redoload/redoload/loader/change"
)

func testMap(key []int, columns ...change.Column) *change.Map {
	table := &change.Table{Database: "HRPDB", Owner: "HR", Name: "EMPLOYEES", Columns: columns, Key: key}
	return &change.Map{Name: "staff", Source: table, Target: "staff", Columns: columns, Key: key}
}

func testRow(m *change.Map, op change.Op, before, after []change.Value) change.Row {
	return change.Row{
		Table: m.Source, Map: m, Op: op, Before: before, After: after, SCN: 4711, Last: true,
		Commit:  &change.Commit{XID: change.XID{Segment: 10, Slot: 12, Sequence: 572}, SCN: 4713, Time: time.Unix(1772847880, 0)},
		Address: change.Address{Thread: 1, Sequence: 15, Block: 580, Offset: 360},
		RowID:   change.RowID{Object: 72726, Block: 0x0600000E},
	}
}

func stored(text string) change.Value {
	data, _ := hex.DecodeString(text)
	return change.Bytes(data)
}

func encode(row change.Row) (string, error) {
	var out Buffer
	err := newJSON().Encode(&out, &Message{Row: &row, Op: row.Op, Seq: 1, Last: true})
	return string(out.Bytes), err
}

func TestJSONMessage(t *testing.T) {
	m := testMap([]int{0}, change.Column{Name: "ID", Type: change.Number}, change.Column{Name: "SALARY", Type: change.Number},
		change.Column{Name: "NOT LOGGED", Type: change.Number})
	id := stored("c108")
	const head = `{"id":"4713-1.15.580.360.0-staff","op":"OP","database":"HRPDB","schema":"HR","table":"EMPLOYEES","map":"staff",`
	const tail = `,"scn":4711,"commit_scn":4713,"commit_time":"2026-03-07T01:44:40Z","xid":"10.12.572","seq":1,"last":true,` +
		`"rowid":"AAARwWAAYAAAAAOAAA"}`
	for middle, row := range map[string]change.Row{
		`"key":{"ID":7},"before":{"ID":7,"SALARY":1200.5},"after":{"ID":7,"SALARY":1300}`: testRow(m, change.Update,
			[]change.Value{id, stored("c20d0133"), {}}, []change.Value{id, stored("c20e"), {}}),
		`"key":{"ID":7},"after":{"ID":7,"SALARY":null}`: testRow(m, change.Insert, nil, []change.Value{id, change.Null(), {}}),
		`"key":{"ID":7,"SALARY":1300},"after":{"ID":7,"SALARY":1300}`: testRow(testMap([]int{1, 0}, m.Columns...), change.Insert,
			nil, []change.Value{id, stored("c20e"), {}}),
		`"key":null,"before":{"SALARY":1300}`: testRow(m, change.Delete, []change.Value{{}, stored("c20e"), {}}, nil),
		`"key":{"ROWID":"AAARwWAAYAAAAAOAAA"},"before":{}`: testRow(testMap(nil, m.Columns...), change.Delete,
			make([]change.Value, 3), nil),
	} {
		want := strings.Replace(head, "OP", row.Op.String(), 1) + middle + tail
		if got, err := encode(row); err != nil || got != want {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
}

func afterValue(t interface{ Fatal(...any) }, column change.Column, value change.Value) json.RawMessage {
	column.Name = `A"B`
	text, err := encode(testRow(testMap(nil, column), change.Insert, nil, []change.Value{value}))
	var message struct{ After map[string]json.RawMessage }
	if err == nil {
		err = json.Unmarshal([]byte(text), &message)
	}
	if err != nil || strings.ContainsAny(text, "\r\n") {
		t.Fatal(text, err)
	}
	return message.After[column.Name]
}

func TestJSONValues(t *testing.T) {
	for _, test := range []struct {
		kind       change.Type
		data, want string
	}{
		{change.Number, "3f534966", `-0.1828`},
		{change.Number, "ff65", `"Infinity"`},
		{change.BinaryFloat, "bfddb3d7", `1.7320508`},
		{change.BinaryDouble, "fff8000000000000", `"NaN"`},
		{change.BinaryDouble, "000fffffffffffff", `"-Infinity"`},
		{change.Boolean, "01", `true`},
		{change.Date, "787e0307022d28", `"2026-03-07T01:44:39"`},
		{change.TimestampZoned, "787c010811233228e96e708480", `"2024-01-08T19:34:49.6863868+03:00"`},
		{change.IntervalDay, "8000000246505a9b2e0200", `"P2DT10H20M30.456S"`},
		{change.Raw, "beef", `"vu8="`},
		{change.Varchar, "00e9002220ac", `"é\"€"`},
	} {
		if got := afterValue(t, change.Column{Type: test.kind, Charset: change.AL16UTF16}, stored(test.data)); string(got) != test.want {
			t.Errorf("%s: got %s, want %s", test.data, got, test.want)
		}
	}
}

func TestJSONTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Mostly plain text with one odd character, which is what the fast path must notice.
		plain := rapid.StringMatching(`[ !#-\[\]-~]{0,20}`)
		want := plain.Draw(t, "start") + string(rapid.OneOf(rapid.Int32Range(0, 255), rapid.Rune()).Draw(t, "odd")) + plain.Draw(t, "end")
		var got string
		value := afterValue(t, change.Column{Type: change.Varchar, Charset: change.AL32UTF8}, change.Bytes([]byte(want)))
		if err := json.Unmarshal(value, &got); err != nil || got != want {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func spill(data []byte) change.Value {
	return change.Spilled(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

func TestJSONStreamsSpilledValues(t *testing.T) {
	text, binary := strings.Repeat("é\"\n😀", 100_000), bytes.Repeat([]byte{1, 2, 3, 250}, 200_001)
	m := testMap(nil, change.Column{Name: "ID", Type: change.Number}, change.Column{Name: "C", Type: change.CLOB, Charset: change.AL32UTF8},
		change.Column{Name: "B", Type: change.BLOB})
	id := stored("c108")
	row := testRow(m, change.Update, []change.Value{id, spill([]byte(text)), spill(nil)}, []change.Value{id, spill(nil), spill(binary)})
	var whole bytes.Buffer
	out := Buffer{Drain: func(b *Buffer) error {
		whole.Write(b.Bytes)
		b.Bytes = b.Bytes[:0]
		return nil
	}}
	if err := newJSON().Encode(&out, &Message{Row: &row, Op: row.Op}); err != nil || cap(out.Bytes) > 4*pieceSize {
		t.Fatalf("the buffer grew to %d bytes; %v", cap(out.Bytes), err)
	}
	whole.Write(out.Bytes)
	var got struct{ Before, After map[string]any }
	if err := json.Unmarshal(whole.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	if got.Before["C"] != text || got.Before["B"] != "" || got.After["ID"] != 7.0 || got.After["B"] != base64.StdEncoding.EncodeToString(binary) {
		t.Error("the values did not come back")
	}
}

func TestJSONRejectsBadBytes(t *testing.T) {
	for name, value := range map[string]change.Value{
		"in memory": change.Bytes([]byte("caf\xe9")), "spilled": spill([]byte("caf\xe9 ")), "spilled and cut": spill([]byte("caf\xc3")),
	} {
		m := testMap([]int{0}, change.Column{Name: "ID", Type: change.Number},
			change.Column{Name: "NOTE", Type: change.CLOB, Declared: "CLOB", Charset: change.AL32UTF8})
		_, err := encode(testRow(m, change.Insert, nil, []change.Value{stored("c108"), value}))
		const want = "HR.EMPLOYEES (staff): insert of ID=7 at SCN 4711 (transaction 10.12.572, commit SCN 4713): column NOTE is not a valid CLOB"
		if change.KindOf(err) != change.Rejected || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
