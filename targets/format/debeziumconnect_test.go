package format

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/connectcheck"
	"github.com/redoload/redoload/regress/targettest"
)

// connectReading collects messages for one JVM, each with its check.
type connectReading struct {
	t        *testing.T
	messages [][]byte
	checks   []func(connectcheck.Data)
}

func (r *connectReading) add(message []byte, check func(connectcheck.Data)) {
	r.messages, r.checks = append(r.messages, message), append(r.checks, check)
}

func TestConnectReadsDebezium(t *testing.T) {
	r := &connectReading{t: t}
	r.addSamples()
	r.addOps(grammar.DebeziumOptions{}, "topic")
	r.addOps(grammar.DebeziumOptions{Bare: true}, "")
	r.add([]byte(`{"schema":{"type":"struct","fields":[{"type":"double","field":"V"}]},"payload":{"V":"NaN"}}`), func(got connectcheck.Data) {
		if got.Fields["V"] != "0.0" {
			t.Errorf("Connect now reads NaN as %v, so it need not be rejected", got.Fields["V"])
		}
	})
	for i, got := range connectcheck.Read(t, r.messages) {
		if got.Error != "" {
			t.Fatalf("%s\n%.9000s", got.Error, r.messages[i])
		}
		r.checks[i](got)
	}
}

// addSamples wants each sample exact under the default options, or else rejected
// with the one option that cures it; and each exact as text.
func (r *connectReading) addSamples() {
	t := r.t
	cures := map[string]string{
		"NaN": "floats~string", "Infinity": "floats~string", "-Infinity": "floats~string",
		"1500-02-29T00:00:00": "times~isostring", "9999-12-31T23:59:59.999999999": "times~isostring",
		"P999999999Y11M": "intervals~string", "P999999999DT23H59M59.999999999S": "intervals~string",
	}
	cured := map[string]grammar.DebeziumOptions{
		"floats~string": {FloatStrings: true}, "times~isostring": {TimeStrings: true},
		"intervals~string": {IntervalStrings: true}, "decimals~string": {DecimalStrings: true},
	}
	interval := change.Column{Name: "V", Type: change.IntervalDay, Declared: "INTERVAL DAY(2) TO SECOND(9)", Scale: 9}
	for _, sample := range append(targettest.Samples(),
		targettest.Sample{Column: change.Column{Name: "V", Type: change.Number, Declared: "NUMBER", Scale: change.NoScale}, Value: stored("00"), Text: "-Infinity"},
		targettest.Sample{Column: interval, Value: stored("800000003c3c3c62329b00"), Text: "-P0DT0H0M0.5S"},
	) {
		options, cure := grammar.DebeziumOptions{}, cures[sample.Text]
		if cure != "" && sample.Column.Type == change.Number {
			cure = "decimals~string"
		}
		if cure != "" {
			_, _, err := debeziumMessage(debeziumSpec(options), sample.Row("T"), 0)
			if options = cured[cure]; change.KindOf(err) != change.Rejected || !strings.Contains(err.Error(), "debezium~"+cure) {
				t.Errorf("%s %s: got %v", sample.Column.Declared, sample.Text, err)
			}
		}
		r.addSample(sample, options)
		r.addSample(sample, debeziumAsText())
	}
}

func (r *connectReading) addSample(sample targettest.Sample, options grammar.DebeziumOptions) {
	t, declared, want := r.t, sample.Column.Declared, sample.Text
	if want == "1500-02-29T00:00:00" {
		want = "not a time to Java: 1500-02-29T00:00:00Z"
	}
	_, wrapped, err := debeziumMessage(debeziumSpec(options), sample.Row("T"), 0)
	options.Bare = true
	_, bare, bareErr := debeziumMessage(debeziumSpec(options), sample.Row("T"), 0)
	if err != nil || bareErr != nil {
		t.Fatalf("%s %.40q: %v, %v", declared, want, err, bareErr)
	}
	r.add(wrapped, func(got connectcheck.Data) {
		text, ok := got.Fields["after"].(connectcheck.Struct)["V"].(string)
		if !ok || connectcheck.Normal(declared, text) != connectcheck.Normal(declared, want) {
			t.Errorf("%s, %+v: got %.80q, want %.80q", declared, options, text, want)
		}
	})
	r.add(bare, func(got connectcheck.Data) {
		if untimed := bare[:bytes.LastIndex(bare, []byte(`"ts_ms"`))]; got.Fields["op"] != "c" || !bytes.Contains(wrapped, untimed) {
			t.Errorf("%s: the bare form is not the payload: %.200s", declared, bare)
		}
	})
}

func (r *connectReading) addOps(options grammar.DebeziumOptions, name string) {
	t, spec, m := r.t, debeziumSpec(options), debeziumStaff()
	spec.Topic, m.Name = "topic", `a"b\`
	byRowID := *m
	byRowID.Key, byRowID.ByRowID = nil, true
	seven, eight := debeziumImage("7", "a", change.Value{}), debeziumImage("8", "b", change.Null())
	const is7, is8 = "map[1ST:a ID:7 ORDER#:__debezium_unavailable_value]", "map[1ST:b ID:8 ORDER#:<nil>]"
	read := testRow(m, change.Read, nil, eight)
	read.Commit, read.Address = &change.Commit{SCN: 4713}, change.Address{}
	for _, c := range []struct {
		row              change.Row
		op               change.Op
		key, want, place string
	}{
		{testRow(m, change.Insert, nil, eight), 0, "map[ID:8]", "c <nil> " + is8 + " false", "1.15.580.360.0"},
		{testRow(m, change.Update, seven, eight), 0, "map[ID:7]", "u " + is7 + " " + is8 + " false", "1.15.580.360.0"},
		{testRow(m, change.Update, seven, eight), change.Delete, "map[ID:7]", "d " + is7 + " <nil> false", "1.15.580.360.0d"},
		{testRow(m, change.Update, seven, eight), change.Insert, "map[ID:8]", "c <nil> " + is8 + " false", "1.15.580.360.0i"},
		{testRow(&byRowID, change.Delete, seven, nil), 0, "map[ROWID:AAARwWAAYAAAAAOAAA]", "d " + is7 + " <nil> false", "1.15.580.360.0"},
		{read, 0, "map[ID:8]", "r <nil> " + is8 + " true", "rAAARwWAAYAAAAAOAAA"},
		{testRow(m, change.Truncate, nil, nil), 0, "", "t <nil> <nil> false", "1.15.580.360.0"},
		// NULL in columns that the dictionary takes for NOT NULL:
		{testRow(m, change.Insert, nil, []change.Value{change.Null(), change.Null(), change.Null()}), 0,
			"map[ID:<nil>]", "c <nil> map[1ST:<nil> ID:<nil> ORDER#:<nil>] false", "1.15.580.360.0"},
	} {
		key, value, err := debeziumMessage(spec, c.row, c.op)
		if err != nil || (len(key) == 0) != (c.key == "") {
			t.Fatalf("%s: key %s, %v", c.want, key, err)
		}
		if c.key != "" {
			r.add(key, func(got connectcheck.Data) {
				if fmt.Sprint(got.Fields) != c.key || strings.TrimSuffix(got.Name, ".Key") != name {
					t.Errorf("got the key %+v, want %s", got, c.key)
				}
			})
		}
		r.add(value, func(got connectcheck.Data) {
			source := got.Fields["source"].(connectcheck.Struct)
			if fmt.Sprintf("%v %v %v %v", got.Fields["op"], got.Fields["before"], got.Fields["after"], source["snapshot"]) != c.want ||
				source["sequence"] != `["4713-`+c.place+`-a\"b\\"]` || strings.TrimSuffix(got.Name, ".Envelope") != name ||
				source["ts_ms"].(string) < "1772847880000" {
				t.Errorf("got %+v, want %s", got, c.want)
			}
		})
	}
}

// The key's bytes choose the partition, so nothing less than the same bytes will do.
func TestDebeziumWritesTheSameBytes(t *testing.T) {
	number := func(text string) change.Value { return change.Bytes(targettest.Number(text)) }
	columns := []struct {
		declared         string
		kind             change.Type
		precision, scale int
		value            change.Value
		literal          any
	}{
		{"NUMBER(5)", change.Number, 5, 0, number("7"), "7"},
		{"NUMBER(8,2)", change.Number, 8, 2, number("-1.5"), "-1.5"},
		{"VARCHAR2(20)", change.Varchar, 0, 0, change.Bytes([]byte("é\"/\\u000c\n\b\f\x1f\x7f😀")), "é\"/\\u000c\n\b\f\x1f\x7f😀"},
		{"DATE", change.Date, 0, 0, stored("787e0307020101"), "TO_DATE('2026-03-07 01:00:00', 'YYYY-MM-DD HH24:MI:SS')"},
		{"NUMBER", change.Number, 0, change.NoScale, number("0.125"), ".125"},
		{"NUMBER", change.Number, 0, change.NoScale, number("1200"), "1200"},
		{"NUMBER", change.Number, 0, change.NoScale, change.Null(), nil},
		{"FLOAT(126)", change.Float, 126, change.NoScale, number("-2.5"), "-2.5"},
		{"INTEGER", change.Number, 0, 0, number("90071992547409931000"), "90071992547409931000"},
		{"NUMBER(2)", change.Number, 2, 0, number("-99"), "-99"},
		{"NUMBER(3)", change.Number, 3, 0, number("999"), "999"},
		{"NUMBER(4)", change.Number, 4, 0, number("0"), "0"},
		{"NUMBER(9)", change.Number, 9, 0, number("1"), "1"},
		{"NUMBER(10)", change.Number, 10, 0, number("1"), "1"},
		{"NUMBER(18)", change.Number, 18, 0, number("1"), "1"},
		{"NUMBER(19)", change.Number, 19, 0, number("128"), "128"},
		{"NUMBER(2,-2)", change.Number, 2, -2, number("1200"), "1200"},
		{"NUMBER(17,-2)", change.Number, 17, -2, number("1200"), "1200"},
		{"NUMBER(15,5)", change.Number, 15, 5, number("75"), "75"},
		{"NUMBER(3,7)", change.Number, 3, 7, number("0.0000999"), ".0000999"},
		{"BINARY_FLOAT", change.BinaryFloat, 0, 0, stored("bdcccccd"), "1.0E-001"},
		{"BINARY_DOUBLE", change.BinaryDouble, 0, 0, stored("c014000000000000"), "5.0E+000"},
		{"TIMESTAMP(3)", change.Timestamp, 0, 3, stored("77a90c1f183c3c3b8b87c0"), "TO_TIMESTAMP('1969-12-31 23:59:59.999')"},
		{"TIMESTAMP(4)", change.Timestamp, 0, 4, stored("787e0307020101"), "TO_TIMESTAMP('2026-03-07 01:00:00.0000')"},
		{"TIMESTAMP(6)", change.Timestamp, 0, 6, stored("787e0307020101075bca00"), "TO_TIMESTAMP('2026-03-07 01:00:00.123456')"},
		{"TIMESTAMP(7)", change.Timestamp, 0, 7, stored("787e0307020101075bca00"), "TO_TIMESTAMP('2026-03-07 01:00:00.1234560')"},
		{"TIMESTAMP(9) WITH TIME ZONE", change.TimestampZoned, 0, 9, stored("787e0307020101075bca001969"), "TO_TIMESTAMP_TZ('2026-03-07 06:45:00.123456 +05:45')"},
		{"TIMESTAMP(0) WITH TIME ZONE", change.TimestampZoned, 0, 0, stored("787e0307020101143c"), "TO_TIMESTAMP_TZ('2026-03-07 01:00:00 +00:00')"},
		{"TIMESTAMP(6) WITH LOCAL TIME ZONE", change.TimestampLocal, 0, 6, stored("787e0307020101"), "TO_TIMESTAMP_TZ('2026-03-07 01:00:00.000000')"},
		{"INTERVAL YEAR(2) TO MONTH", change.IntervalYear, 2, 0, stored("7fffffff39"), "TO_YMINTERVAL('-01-03')"},
		{"INTERVAL DAY(2) TO SECOND(6)", change.IntervalDay, 2, 6, stored("8000000248535e9b2e0200"), "TO_DSINTERVAL('+02 12:23:34.456000')"},
		{"INTERVAL DAY(2) TO SECOND(6)", change.IntervalDay, 2, 6, stored("7fffffff3c3b3c62329b00"), "TO_DSINTERVAL('-01 00:01:00.500000')"},
		{"RAW(3)", change.Raw, 0, 0, stored("fbff00"), "HEXTORAW('fbff00')"},
		{"ROWID", change.RowIDType, 0, 0, stored("00011c160600000e0000"), "AAARwWAAYAAAAAOAAA"},
		{"XMLTYPE", change.XML, 0, 0, change.Value{}, nil},
		{"CLOB", change.CLOB, 0, 0, change.Value{}, nil},
		{"BLOB", change.BLOB, 0, 0, change.Value{}, nil},
	}
	table := &change.Table{Database: "DB", Owner: "SHOP", Name: "ORDER#", Key: []int{3, 0, 2, 1, 4}}
	row := change.Row{Table: table, Op: change.Insert, Commit: &change.Commit{Time: time.Unix(1772847880, 0)}}
	create, literals := "CREATE TABLE SHOP.ORDER# (", []any{}
	for i, c := range columns {
		name := fmt.Sprintf("%d Størrelse ", i)
		table.Columns = append(table.Columns, change.Column{
			Name: name, Type: c.kind, Declared: c.declared, Precision: c.precision, Scale: c.scale, Charset: change.AL32UTF8, NotNull: i < 5,
		})
		create, literals, row.After = create+`"`+name+`" `+c.declared+", ", append(literals, c.literal), append(row.After, c.value)
	}
	create += `PRIMARY KEY ("3 Størrelse ", "0 Størrelse ", "2 Størrelse ", "1 Størrelse ", "4 Størrelse "));`
	row.Map = &change.Map{Name: table.Name, Source: table, Target: table.Name, Columns: table.Columns, Key: table.Key}
	theirs := connectcheck.Write(t, []connectcheck.Insert{
		{Create: create, Values: literals, Settings: map[string]string{"topic.prefix": "shop"}},
		{Create: create, Values: literals, Settings: map[string]string{"topic.prefix": "other", "unavailable.value.placeholder": "same",
			"decimal.handling.mode": "string", "time.precision.mode": "isostring", "interval.handling.mode": "string"}},
	})
	for i, options := range []grammar.DebeziumOptions{{}, {Name: "other", Unavailable: "same", DecimalStrings: true, TimeStrings: true, IntervalStrings: true}} {
		key, value, err := debeziumMessage(debeziumSpec(options), row, 0)
		if err != nil {
			t.Fatal(err)
		}
		toSource := func(value []byte) []byte { return value[:bytes.Index(value, []byte(`"source":{`))] }
		for _, pair := range [][2][]byte{{key, theirs[i].Key}, {appendAsConnectEscapes(nil, toSource(value)), toSource(theirs[i].Value)}} {
			if got, want := pair[0], pair[1]; !bytes.Equal(got, want) {
				at := 0
				for at < min(len(got), len(want)) && got[at] == want[at] {
					at++
				}
				t.Errorf("%+v:\n got …%.300s\nwant …%.300s", options, got[max(at-60, 0):], want[max(at-60, 0):])
			}
		}
	}
}
