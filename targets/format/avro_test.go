package format

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/avrocheck"
	"github.com/redoload/redoload/regress/targettest"
)

func avroSpec(t testing.TB, options grammar.AvroOptions, maps ...*change.Map) Spec {
	return Spec{Messages: grammar.Messages{Format: grammar.Avro, Avro: options}, Loader: "hr", Maps: maps, SpillDir: t.TempDir()}
}

// avroFile also returns the most that the output's buffer had to hold.
func avroFile(spec Spec, rows ...change.Row) (content []byte, held int, err error) {
	document, err := NewDocument(spec)
	if err != nil {
		return nil, 0, err
	}
	content = slices.Clone(document.Head())
	out := &Buffer{Drain: func(b *Buffer) error {
		content, held, b.Bytes = append(content, b.Bytes...), max(held, len(b.Bytes)), b.Bytes[:0]
		return nil
	}}
	err = Scan(change.List(rows), func(m *Message) error {
		if err := document.Add(out, m); err != nil || !m.Last {
			return cmp.Or(err, out.drain())
		}
		return cmp.Or(document.End(out), out.drain())
	})
	err = cmp.Or(err, document.Flush(out), out.drain())
	return content, held, err
}

func readAvro(t *testing.T, java *avrocheck.Java, spec Spec, rows ...change.Row) []avrocheck.Record {
	t.Helper()
	content, _, err := avroFile(spec, rows...)
	if err != nil {
		t.Fatal(err)
	}
	return java.File(t, content)
}

func wantAvro(t *testing.T, got any, want string) {
	t.Helper()
	var tree any
	if err := json.Unmarshal([]byte(want), &tree); err != nil || !reflect.DeepEqual(got, tree) {
		t.Errorf("got  %s\nwant %s %v", avroText(got), want, err)
	}
}

func avroNumber(name string, precision, scale int) change.Column {
	return change.Column{Name: name, Type: change.Number, Declared: fmt.Sprintf("NUMBER(%d,%d)", precision, scale), Precision: precision, Scale: scale}
}

func avroNumbers(texts ...string) (image []change.Value) {
	for _, text := range texts {
		image = append(image, change.Bytes(targettest.Number(text)))
	}
	return image
}

func TestApacheAvroReads(t *testing.T) {
	java := avrocheck.Start(t)
	for name, test := range map[string]func(*testing.T, *avrocheck.Java){
		"every sample": avroSamples, "every op": avroOps, "transactions": avroTransactions, "keys": avroKeys,
		"odd names": avroOddNames, "blocks larger than memory": avroLargeBlocks,
	} {
		t.Run(name, func(t *testing.T) { test(t, java) })
	}
}

func avroSamples(t *testing.T, java *avrocheck.Java) {
	for _, options := range []grammar.AvroOptions{{}, {NumberStrings: true, TimeStrings: true}} {
		samples := slices.DeleteFunc(targettest.Samples(), func(s targettest.Sample) bool {
			return !options.TimeStrings && s.Text == "1500-02-29T00:00:00" // see TestAvroRejectsWhatItsTypeCannotHold
		})
		spec, rows := avroSpec(t, options), []change.Row(nil)
		for i, sample := range samples {
			rows = append(rows, sample.Row(fmt.Sprint("T", i)))
			spec.Maps = append(spec.Maps, rows[i].Map)
		}
		for _, spec.PerTransaction = range []bool{false, true} {
			records := readAvro(t, java, spec, rows...)
			for i, sample := range samples {
				record := records[i]
				if spec.PerTransaction {
					record = record["changes"].([]any)[0].(avrocheck.Record)
				}
				got := record["after"].(avrocheck.Record)["V"].(string)
				if size := map[change.Type]int{change.BinaryFloat: 32, change.BinaryDouble: 64}[sample.Column.Type]; size > 0 {
					if value, err := strconv.ParseFloat(got, size); err == nil && !math.IsInf(value, 0) {
						got = strconv.FormatFloat(value, 'g', -1, size)
					}
				}
				if got != sample.Text {
					t.Errorf("%+v, %s: got %.80q, want %.80q", options, sample.Column.Declared, got, sample.Text)
				}
			}
		}
	}
}

func avroOps(t *testing.T, java *avrocheck.Java) {
	m := testMap([]int{0}, avroNumber("ID", 5, 0), avroNumber("PAY", 8, 2), avroNumber("NOTE#", 5, 0))
	id, pay := avroNumbers("7")[0], avroNumbers("1200.5", "1300")
	ddl, read := testRow(m, change.DDL, nil, nil), testRow(m, change.Read, nil, []change.Value{id, pay[0], change.Null()})
	ddl.SQL, read.Commit, read.RowID = "alter table", &change.Commit{SCN: 4713}, change.RowID{}
	for own, row := range map[string]change.Row{
		`"key":{"ID":"7"},"after":{"ID":"7","PAY":null,"NOTE_":null}`: testRow(m, change.Insert, nil, []change.Value{id, change.Null(), change.Null()}),
		`"key":{"ID":"7"},"before":{"ID":"7","PAY":null,"NOTE_":null},"after":{"ID":"7","PAY":"1300","NOTE_":null},` +
			`"absent":["NOTE_"],"absent_before":["PAY","NOTE_"]`: testRow(m, change.Update, []change.Value{id, {}, {}}, []change.Value{id, pay[1], {}}),
		`"before":{"ID":null,"PAY":"1200.5","NOTE_":null},"absent":["ID"],"absent_before":["ID"]`: testRow(m, change.Delete,
			[]change.Value{{}, pay[0], change.Null()}, nil),
		`"key":null`: testRow(m, change.Truncate, nil, nil),
		`"sql":"alter table","columns":[{"name":"ID","type":"NUMBER(5,0)"},{"name":"PAY","type":"NUMBER(8,2)"},` +
			`{"name":"NOTE#","type":"NUMBER(5,0)"}]`: ddl,
		`"id":"4713-r.c108@fc8aac68239c646b-staff","key":{"ID":"7"},"after":{"ID":"7","PAY":"1200.5","NOTE_":null},"commit_time":null,"xid":null,"rowid":null`: read,
	} {
		// The last of two members with one name counts.
		wantAvro(t, readAvro(t, java, avroSpec(t, grammar.AvroOptions{}, m), row)[0], `{"id":"4713-1.15.580.360.0-staff","op":"`+row.Op.String()+
			`","database":"HRPDB","schema":"HR","table":"EMPLOYEES","map":"staff","key":null,"before":null,"after":null,"absent":[],`+
			`"absent_before":[],"sql":null,"columns":null,"scn":"4711","commit_scn":"4713","commit_time":"2026-03-07T01:44:40+00:00",`+
			`"xid":"10.12.572","seq":"1","last":"true","rowid":"AAARwWAAYAAAAAOAAA",`+own+`}`)
	}
}

func avroTransactions(t *testing.T, java *avrocheck.Java) {
	samples := targettest.Samples()
	b, a := samples[0].Row("B"), samples[1].Row("A")
	spec := avroSpec(t, grammar.AvroOptions{}, b.Map, a.Map)
	first := b
	first.Last, spec.PerTransaction = false, true
	records := readAvro(t, java, spec, first, a, b)
	var changes []string
	for _, record := range records {
		for _, each := range record["changes"].([]any) {
			each := each.(avrocheck.Record)
			changes = append(changes, fmt.Sprint(each["table"], each["after"], each["seq"], each["last"]))
		}
		delete(record, "changes")
		wantAvro(t, record, `{"id":"4713-10.12.572","op":"transaction","commit_scn":"4713","commit_time":"2026-03-07T01:44:40+00:00",`+
			`"xid":"10.12.572","last":"true"}`)
	}
	if want := []string{"Bmap[ID:1 V:99]1false", "Amap[ID:1 V:-99]2true", "Bmap[ID:1 V:99]1true"}; len(records) != 2 || !slices.Equal(changes, want) {
		t.Errorf("got %d messages with %q", len(records), changes)
	}
}

func avroKeys(t *testing.T, java *avrocheck.Java) {
	columns := []change.Column{avroNumber("A", 20, 0), avroNumber("B", 5, 0), avroNumber("C", 24, 4)}
	m, image := testMap([]int{1, 0}, columns...), avroNumbers("90071992547409931", "-3", "12345678901234567.8901")
	for want, row := range map[string]change.Row{
		`{"A":"90071992547409931","B":"-3"}`:           testRow(m, change.Delete, image, nil),
		`{"ROWID":"AAARwWAAYAAAAAOAAA"}`:               testRow(testMap(nil, columns...), change.Insert, nil, image),
		`{"op":"truncate","map":"HR.EMPLOYEES/staff"}`: testRow(m, change.Truncate, nil, nil),
		`{"op":"ddl","map":"HR.EMPLOYEES/staff"}`:      testRow(m, change.DDL, nil, nil),
	} {
		spec := avroSpec(t, grammar.AvroOptions{}, row.Map)
		spec.SchemaIDs = map[string]uint32{"staff_Key": 0x01020300, "staff": 0x01020301, "EventKey": 0x01020302}
		schemas, err := AvroSchemas(spec)
		encoder, _ := New(spec)
		key, keyErr := encoder.Key(nil, &Message{Row: &row, Op: row.Op})
		if err != nil || keyErr != nil || !bytes.HasPrefix(key, []byte{0, 1, 2, 3}) {
			t.Fatal(key, err, keyErr)
		}
		schema := schemas[key[4]].Text
		wantAvro(t, java.Datum(t, schema, schema, key[5:]), want)
	}
}

func avroOddNames(t *testing.T, java *avrocheck.Java) {
	m := testMap([]int{0})
	for _, name := range []string{"1ST", "Unit price ", "STØRRELSE", "ORDER#", "名前", "住所"} {
		m.Columns = append(m.Columns, avroNumber(name, 5, 0))
	}
	m.Target = "2ND$"
	row := testRow(m, change.Insert, nil, avroNumbers("1", "2", "3", "4", "5", "6"))
	for escape, want := range map[bool]string{
		false: `{"_1ST":"1","Unit_price_":"2","ORDER_":"4",`, true: `{"_u0031ST":"1","Unit_u0020price_u0020":"2","ORDER_u0023":"4",`,
	} {
		spec := avroSpec(t, grammar.AvroOptions{EscapeNames: escape}, m)
		wantAvro(t, readAvro(t, java, spec, row)[0]["after"], want+`"ST_u00D8RRELSE":"3","_u540D_u524D":"5","_u4F4F_u6240":"6"}`)
		if content, _, _ := avroFile(spec); !bytes.Contains(content, []byte(`"realName":"Unit price "`)) || !bytes.Contains(content, []byte(`"realName":"2ND$"`)) {
			t.Errorf("the real names are not in %q", content)
		}
	}
}

func avroLargeBlocks(t *testing.T, java *avrocheck.Java) {
	blob := bytes.Repeat([]byte{1, 2, 3, 250, 7}, 400_001)
	m := testMap([]int{0}, avroNumber("ID", 9, 0), change.Column{Name: "C", Type: change.CLOB, Charset: change.AL16UTF16},
		change.Column{Name: "B", Type: change.BLOB}, avroNumber("N", 9, 0))
	rows := make([]change.Row, 10_000)
	for i := range rows {
		n := avroNumbers(strconv.Itoa(i))[0]
		rows[i] = testRow(m, change.Update, []change.Value{n, {}, {}, n}, []change.Value{n, {}, {}, n})
		rows[i].Last = i == 0 || i >= len(rows)-2
	}
	rows[5].Before[1], rows[5].After[2] = spill(bytes.Repeat([]byte("\x20\xac"), 500_000)), spill(blob)
	spec := avroSpec(t, grammar.AvroOptions{}, m)
	for _, spec.PerTransaction = range []bool{false, true} {
		content, held, err := avroFile(spec, rows...)
		if err != nil || held > 2*avroBlockMemory {
			t.Fatalf("%d bytes were held; %v", held, err)
		}
		var records []any
		for _, record := range java.File(t, content) {
			if changes, ok := record["changes"].([]any); ok {
				records = append(records, changes...)
			} else {
				records = append(records, record)
			}
		}
		image := func(i int, name string) avrocheck.Record {
			return records[i].(avrocheck.Record)[name].(avrocheck.Record)
		}
		for i := range rows {
			if n := strconv.Itoa(i); image(i, "after")["ID"] != n || image(i, "after")["N"] != n {
				t.Fatalf("row %d is %.80v", i, records[i])
			}
		}
		if image(5, "before")["C"] != strings.Repeat("€", 500_000) || image(5, "after")["B"] != base64.StdEncoding.EncodeToString(blob) {
			t.Error("the LOBs did not come back")
		}
	}
}
