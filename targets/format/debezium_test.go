package format

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

func debeziumSpec(options grammar.DebeziumOptions) Spec {
	return Spec{Messages: grammar.Messages{Format: grammar.Debezium, Debezium: options}, Loader: "shop"}
}

func debeziumAsText() grammar.DebeziumOptions {
	return grammar.DebeziumOptions{DecimalStrings: true, TimeStrings: true, IntervalStrings: true, FloatStrings: true}
}

// debeziumMessage drains after every piece of a LOB, as a target may. An op of 0 is the row's.
func debeziumMessage(spec Spec, row change.Row, op change.Op) (key, value []byte, err error) {
	encoder, err := New(spec)
	if err != nil {
		return nil, nil, err
	}
	m := &Message{Row: &row, Op: cmp.Or(op, row.Op), Seq: 1, Last: true}
	if key, err = encoder.Key(nil, m); err != nil {
		return nil, nil, err
	}
	out := Buffer{Drain: func(b *Buffer) error {
		value, b.Bytes = append(value, b.Bytes...), b.Bytes[:0]
		return nil
	}}
	err = encoder.Encode(&out, m)
	return key, append(value, out.Bytes...), err
}

func debeziumStaff() *change.Map {
	return testMap([]int{0},
		change.Column{Name: "ID", Type: change.Number, Declared: "NUMBER(9)", Precision: 9, NotNull: true},
		change.Column{Name: "1ST", Type: change.Varchar, Declared: "VARCHAR2(9)", Length: 9, Charset: change.AL32UTF8, NotNull: true},
		change.Column{Name: "ORDER#", Type: change.CLOB, Declared: "CLOB", Charset: change.AL16UTF16})
}

func debeziumImage(id, name string, note change.Value) []change.Value {
	return []change.Value{change.Bytes(targettest.Number(id)), change.Bytes([]byte(name)), note}
}

func TestDebeziumMessage(t *testing.T) {
	row := testRow(debeziumStaff(), change.Update, debeziumImage("7", "a", change.Value{}), debeziumImage("7", "b", change.Value{}))
	start := time.Now()
	key, value, err := debeziumMessage(debeziumSpec(grammar.DebeziumOptions{Bare: true}), row, 0)
	const want = `{"before":{"ID":7,"1ST":"a","ORDER#":"__debezium_unavailable_value"},` +
		`"after":{"ID":7,"1ST":"b","ORDER#":"__debezium_unavailable_value"},` +
		`"source":{"version":"3.6.1.redoload","connector":"oracle","name":"shop","ts_ms":1772847880000,"snapshot":"false","db":"HRPDB",` +
		`"sequence":"[\"4713-1.15.580.360.0-staff\"]","ts_us":1772847880000000,"ts_ns":1772847880000000000,` +
		`"schema":"HR","table":"EMPLOYEES","txId":"0a000c003c020000","scn":"4711","commit_scn":"4713","lcr_position":null,` +
		`"rs_id":"0x00000f.00000244.0168","ssn":0,"redo_thread":1,"user_name":null,"redo_sql":null,"row_id":"AAARwWAAYAAAAAOAAA",` +
		`"commit_ts_ms":1772847880000,"start_scn":null,"start_ts_ms":null,"txSeq":1},"transaction":null,"op":"u",`
	written := regexp.MustCompile(`^"ts_ms":(\d{13}),"ts_us":(\d{16}),"ts_ns":(\d{19})}$`).FindSubmatch(bytes.TrimPrefix(value, []byte(want)))
	if err != nil || string(key) != `{"ID":7}` || written == nil {
		t.Fatalf("got %s\n%s\n%v", key, value, err)
	}
	if since, _ := time.ParseDuration(string(written[1]) + "ms"); since.Milliseconds() < start.Add(-time.Hour).UnixMilli() {
		t.Errorf("ts_ms %s is not the time of writing", written[1])
	}
}

func TestDebeziumKeys(t *testing.T) {
	keyless, byRowID := debeziumStaff(), debeziumStaff()
	keyless.Key, byRowID.Key, byRowID.ByRowID = nil, nil, true
	before, after := debeziumImage("7", "a", change.Null()), debeziumImage("8", "a", change.Null())
	for name, c := range map[string]struct {
		row  change.Row
		op   change.Op
		want string
	}{
		"the old half": {testRow(debeziumStaff(), change.Update, before, after), change.Delete, `{"ID":7}`},
		"the new half": {testRow(debeziumStaff(), change.Update, before, after), change.Insert, `{"ID":8}`},
		"no key":       {testRow(keyless, change.Insert, nil, after), 0, ""},
		"by ROWID":     {testRow(byRowID, change.Insert, nil, after), 0, `{"ROWID":"AAARwWAAYAAAAAOAAA"}`},
		"a truncate":   {testRow(byRowID, change.Truncate, nil, nil), 0, ""},
	} {
		if key, _, err := debeziumMessage(debeziumSpec(grammar.DebeziumOptions{Bare: true}), c.row, c.op); err != nil || string(key) != c.want {
			t.Errorf("%s: got %s, %v", name, key, err)
		}
	}
	if key, value, err := debeziumMessage(debeziumSpec(grammar.DebeziumOptions{}), testRow(keyless, change.DDL, nil, nil), 0); len(key)+len(value) > 0 || err != nil {
		t.Errorf("a DDL gave %s, %s, %v", key, value, err)
	}
}

func TestDebeziumRejects(t *testing.T) {
	var lookalike []byte
	for _, b := range []byte("__debezium_unavailable_value") {
		lookalike = append(lookalike, 0, b)
	}
	whole, partial := debeziumImage("7", "a", change.Null()), debeziumImage("7", "a", change.Null())
	partial[1] = change.Value{}
	insert := func(image []change.Value) change.Row { return testRow(debeziumStaff(), change.Insert, nil, image) }
	noRowID := insert(whole)
	noRowID.Map.Key, noRowID.Map.ByRowID, noRowID.RowID = nil, true, change.RowID{}
	for name, c := range map[string]struct {
		row  change.Row
		want string
	}{
		"not logged before":   {testRow(debeziumStaff(), change.Update, partial, whole), "does not hold column 1ST(?s:.*)LOG DATA \\(ALL\\)"},
		"not logged after":    {testRow(debeziumStaff(), change.Update, whole, partial), "does not hold column 1ST(?s:.*)LOG DATA \\(ALL\\)"},
		"beyond int32":        {insert(debeziumImage("2147483648", "a", change.Null())), "int32: it has too many digits(?s:.*)decimals~string"},
		"not whole":           {insert(debeziumImage("1.5", "a", change.Null())), "rounded"},
		"bad bytes":           {insert(debeziumImage("7", "\xff", change.Null())), "1ST is not a valid"},
		"placeholder":         {insert(debeziumImage("7", "a", change.Bytes(lookalike))), "ORDER#(?s:.*)debezium~unavailable"},
		"spilled placeholder": {insert(debeziumImage("7", "a", spill(lookalike))), "ORDER#(?s:.*)debezium~unavailable"},
		"no ROWID":            {noRowID, "the ROWID is its key"},
	} {
		_, _, err := debeziumMessage(debeziumSpec(grammar.DebeziumOptions{}), c.row, 0)
		if change.KindOf(err) != change.Rejected || !regexp.MustCompile(c.want).MatchString(err.Error()) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	row := testRow(debeziumStaff(), change.Update, debeziumImage("7", "a", change.Value{}), debeziumImage("7", "a", spill(lookalike)))
	_, value, err := debeziumMessage(debeziumSpec(grammar.DebeziumOptions{Unavailable: "same"}), row, 0)
	if err != nil || !strings.Contains(string(value), `"ORDER#":"same"},"after":{"ID":7,"1ST":"a","ORDER#":"__debezium_unavailable_value"}`) {
		t.Errorf("with another placeholder: %s, %v", value, err)
	}
}

func TestDebeziumDestinationsDifferByTheWrapper(t *testing.T) {
	for want, options := range map[string]grammar.DebeziumOptions{" as Debezium": debeziumAsText(), " as Debezium without schemas": {Bare: true}} {
		if got := Describe(debeziumSpec(options).Messages); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDebeziumLocalTimesAreInUTC(t *testing.T) {
	for data, want := range map[string]string{
		"787e0307020101075bca00": "2026-03-07T06:00:00.123456Z",
		"c7c70c1f180101":         "9999-12-31T23:00:00.000000-05:00",
	} {
		sample := targettest.Sample{Column: change.Column{Name: "V", Type: change.TimestampLocal, Scale: 6, Zone: time.FixedZone("", -5*3600)}, Value: stored(data)}
		_, value, err := debeziumMessage(debeziumSpec(grammar.DebeziumOptions{Bare: true}), sample.Row("T"), 0)
		if err != nil || !strings.Contains(string(value), `"V":"`+want+`"`) {
			t.Errorf("got %.80s, %v; want %s", value, err, want)
		}
	}
}

func BenchmarkDebezium(b *testing.B) {
	number := func(name string, precision, scale int) change.Column {
		return change.Column{Name: name, Type: change.Number, Precision: precision, Scale: scale}
	}
	text := change.Column{Name: "NOTE", Type: change.Varchar, Charset: change.AL32UTF8}
	row := testRow(testMap([]int{0}, number("ID", 12, 0), number("PRICE", 10, 2), number("RATE", 0, change.NoScale),
		change.Column{Name: "PLACED", Type: change.Date}, text), change.Insert, nil, []change.Value{
		change.Bytes(targettest.Number("1234567")), change.Bytes(targettest.Number("123.45")), change.Bytes(targettest.Number("0.125")),
		stored("787e0307020101"), change.Bytes([]byte("thirty characters of some text")),
	})
	for name, bare := range map[string]bool{"schema": false, "bare": true} {
		b.Run(name, func(b *testing.B) {
			encoder, err := New(debeziumSpec(grammar.DebeziumOptions{Bare: bare}))
			var out Buffer
			for m := (&Message{Row: &row, Op: row.Op}); err == nil && b.Loop(); {
				if out.Bytes, err = encoder.Key(out.Bytes[:0], m); err == nil {
					err = encoder.Encode(&out, m)
				}
			}
			if b.ReportMetric(float64(len(out.Bytes)), "bytes/row"); err != nil {
				b.Fatal(err)
			}
		})
	}
}

func TestDebeziumOptionsThatChangeAKeyAreNamed(t *testing.T) {
	for options, want := range map[grammar.DebeziumOptions]string{
		{}: "", {Name: "shop"}: "", {DecimalStrings: true}: ", keyed by ID as text",
	} {
		if got := DescribeKey(grammar.Messages{Format: grammar.Debezium, Debezium: options}, debeziumStaff()); got != want {
			t.Errorf("%+v gives %q, want %q", options, got, want)
		}
	}
}
