package format

import (
	"bytes"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

func TestAvroTypes(t *testing.T) {
	decimal := func(rest string) string { return `{"type":"bytes","logicalType":"decimal",` + rest + `}` }
	count := func(name string) string { return `{"type":"long","logicalType":"` + name + `"}` }
	want := map[string]string{
		"NUMBER(9,0)": `"int"`, "NUMBER(10,0)": `"long"`, "NUMBER(16,-2)": `"long"`, "NUMBER(17,-2)": decimal(`"precision":19,"scale":0`),
		"NUMBER(3,7)": decimal(`"precision":7,"scale":7`), "INTEGER": decimal(`"precision":38,"scale":0`), "NUMBER": `"string"`, "FLOAT(126)": `"string"`,
		"DATE": count("local-timestamp-millis"), "TIMESTAMP(6)": count("local-timestamp-micros"), "TIMESTAMP(9)": `"string"`,
		"TIMESTAMP(6) WITH LOCAL TIME ZONE": count("timestamp-micros"), "BINARY_FLOAT": `"float"`, "BLOB": `"bytes"`, "BOOLEAN": `"boolean"`,
	}
	for _, sample := range targettest.Samples() {
		schemas, err := AvroSchemas(avroSpec(t, grammar.AvroOptions{}, sample.Row("T").Map))
		if of, listed := want[sample.Column.Declared]; err != nil || listed && !strings.Contains(schemas[1].Text, `{"name":"V","type":["null",`+of+`],"default":null`) {
			t.Errorf("%s: %v, %v", sample.Column.Declared, schemas, err)
		}
		delete(want, sample.Column.Declared)
	}
	if len(want) > 0 {
		t.Errorf("no sample is a %v", want)
	}
}

func TestAvroDecimalIsRescaled(t *testing.T) {
	m := testMap(nil, avroNumber("PRICE", 15, 5))
	content, _, err := avroFile(avroSpec(t, grammar.AvroOptions{}, m), testRow(m, change.Insert, nil, avroNumbers("75")))
	if want := []byte{avroPresent, 2 * 3, 0x72, 0x70, 0xE0}; err != nil || !bytes.Contains(content, want) {
		t.Errorf("% x, %v", content, err)
	}
}

func TestAvroRejectsWhatItsTypeCannotHold(t *testing.T) {
	date, huge := change.Column{Name: "V", Type: change.Date}, "1"+strings.Repeat("0", 38)
	for _, test := range []struct {
		column       change.Column
		value        change.Value
		reason, cure string
	}{
		{date, stored("7364021d010101"), "Julian", "times"},
		{change.Column{Name: "V", Type: change.Timestamp, Scale: 3}, stored("787e0307020101075bcd15"), "milliseconds", "times"},
		{avroNumber("V", 0, 0), stored("ff65"), "infinite", "numbers"},
		{avroNumber("V", 5, 0), stored("ff65"), "infinite", "numbers"},
		{avroNumber("V", 0, 0), avroNumbers(huge)[0], "more than 38 digits", "numbers"},
		{avroNumber("V", 9, 0), avroNumbers("2147483648")[0], "too many digits", "numbers"},
		{avroNumber("V", 18, 0), avroNumbers("9223372036854775808")[0], "too many digits", "numbers"},
		{avroNumber("V", 9, 0), avroNumbers("1.5")[0], "rounded", "numbers"},
		{avroNumber("V", 9, 2), avroNumbers("1.005")[0], "rounded", "numbers"},
	} {
		m := testMap(nil, test.column)
		row := testRow(m, change.Insert, nil, []change.Value{test.value})
		_, _, err := avroFile(avroSpec(t, grammar.AvroOptions{}, m), row)
		if change.KindOf(err) != change.Rejected || !strings.Contains(err.Error(), test.reason) || !strings.Contains(err.Error(), "kafka~avro~"+test.cure+"~string") {
			t.Errorf("%s: got %v", test.reason, err)
		}
		if _, _, err := avroFile(avroSpec(t, grammar.AvroOptions{TimeStrings: test.cure == "times", NumberStrings: test.cure == "numbers"}, m), row); err != nil {
			t.Errorf("the cure does not work: %v", err)
		}
	}
}

func TestAvroRejectsBadText(t *testing.T) {
	m := testMap(nil, change.Column{Name: "V", Type: change.CLOB, Declared: "CLOB", Charset: change.AL32UTF8})
	for _, value := range []change.Value{change.Bytes([]byte("caf\xe9")), spill([]byte("caf\xe9 "))} {
		_, _, err := avroFile(avroSpec(t, grammar.AvroOptions{}, m), testRow(m, change.Insert, nil, []change.Value{value}))
		if change.KindOf(err) != change.Rejected || !strings.Contains(err.Error(), "not a valid CLOB") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAvroNamesThatCollide(t *testing.T) {
	sample := targettest.Samples()[0]
	for want, maps := range map[string][]*change.Map{
		`columns "A$B" and "A#B" of HR.EMPLOYEES (staff) would both be named A_B`: {testMap(nil, avroNumber("A$B", 5, 0), avroNumber("A#B", 5, 0))},
		"table SHOP.T$ and table SHOP.T# would both be named T_":                  {sample.Row("T$").Map, sample.Row("T#").Map},
		"table SHOP.T and table SHOP.T#Row would both be named T_Row":             {sample.Row("T").Map, sample.Row("T#Row").Map},
	} {
		if _, err := New(avroSpec(t, grammar.AvroOptions{}, maps...)); change.KindOf(err) != change.Misconfigured || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if _, err := New(avroSpec(t, grammar.AvroOptions{EscapeNames: true}, maps...)); err != nil {
			t.Errorf("the cure does not work: %v", err)
		}
		maps[0].Waits = true
		if _, err := New(avroSpec(t, grammar.AvroOptions{}, maps...)); err != nil {
			t.Errorf("a map that gets no rows has to fit: %v", err)
		}
	}
	twin := sample.Row("T").Map
	twin.Source.Owner = "HR"
	for _, want := range []string{"T", "T_HR_T_T T_SHOP_T_T"} {
		tables, err := avroTables(Spec{Maps: []*change.Map{sample.Row("T").Map, twin}})
		var names []string
		for _, table := range tables {
			names = append(names, table.value.Name)
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("the records of one target are %s, %v; want %s", got, err, want)
		}
		twin.Columns = append(twin.Columns, avroNumber("MORE", 5, 0))
	}
}

// Any change to this text would give each key another id, and so another partition.
func TestAvroKeySchemaOutlastsWidening(t *testing.T) {
	const want = `{"type":"record","name":"staff_Key","namespace":"redoload","fields":[{"name":"A","type":["null","long"],"default":null},` +
		`{"name":"B","type":["null",{"type":"bytes","logicalType":"decimal","precision":38,"scale":2}],"default":null},` +
		`{"name":"C_","type":["null","string"],"default":null,"realName":"C#"}]}`
	text := func(declared string) change.Column {
		return change.Column{Name: "C#", Type: change.Varchar, Declared: declared}
	}
	for _, m := range []*change.Map{
		testMap([]int{0, 1, 2}, avroNumber("A", 5, 0), avroNumber("B", 5, 2), text("VARCHAR2(5)")),
		testMap([]int{3, 1, 2}, avroNumber("NEW", 1, 0), avroNumber("A", 18, 0), avroNumber("B", 30, 2), text("VARCHAR2(50)")),
	} {
		if schemas, err := AvroSchemas(avroSpec(t, grammar.AvroOptions{}, m)); err != nil || schemas[0].Text != want {
			t.Errorf("got %s, %v", schemas[0].Text, err)
		}
	}
}

func TestAvroHeadFollowsTheSchema(t *testing.T) {
	samples := targettest.Samples()
	head := func(maps ...*change.Map) string {
		content, _, err := avroFile(avroSpec(t, grammar.AvroOptions{}, maps...))
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	a, b, wider := samples[0].Row("A"), samples[0].Row("B"), samples[6].Row("B")
	if head(a.Map, b.Map) != head(b.Map, samples[0].Row("A").Map) || head(a.Map, b.Map) == head(a.Map, wider.Map) {
		t.Error("the head must change with the schema, and with nothing else")
	}
	if _, _, err := avroFile(avroSpec(t, grammar.AvroOptions{}, b.Map), wider); err == nil {
		t.Error("a row was written under another version's schema")
	}
}

func BenchmarkAvroUpdate(b *testing.B) {
	m := testMap([]int{0}, avroNumber("ID", 10, 0), avroNumber("PAY", 10, 2), change.Column{Name: "AT", Type: change.Date},
		change.Column{Name: "NAME", Type: change.Varchar, Charset: change.AL32UTF8})
	before := append(avroNumbers("123456", "1200.5"), stored("787e0307022d28"), change.Bytes([]byte("a name of some length")))
	row := testRow(m, change.Update, before, append(avroNumbers("123456", "1300"), before[2:]...))
	encoder, _ := New(avroSpec(b, grammar.AvroOptions{}, m))
	out, message := &Buffer{}, &Message{Row: &row, Op: row.Op}
	b.ReportAllocs()
	for b.Loop() {
		out.Bytes = out.Bytes[:0]
		if err := encoder.Encode(out, message); err != nil {
			b.Fatal(err)
		}
	}
}
