package decode

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/recorded"
)

func TestRecordedValues(t *testing.T) {
	types := map[string]change.Type{
		"NUMBER": change.Number, "FLOAT": change.Float, "BINARY_FLOAT": change.BinaryFloat,
		"BINARY_DOUBLE": change.BinaryDouble, "BOOLEAN": change.Boolean, "CHAR": change.Char, "NCHAR": change.Char,
		"VARCHAR2": change.Varchar, "NVARCHAR2": change.Varchar, "DATE": change.Date, "TIMESTAMP": change.Timestamp,
		"TIMESTAMP WITH TIME ZONE": change.TimestampZoned, "TIMESTAMP WITH LOCAL TIME ZONE": change.TimestampLocal,
		"INTERVAL YEAR TO MONTH": change.IntervalYear, "INTERVAL DAY TO SECOND": change.IntervalDay,
		"ROWID": change.RowIDType, "UROWID": change.URowID, "JSON": change.Unsupported, "VECTOR": change.Unsupported,
	}
	type value struct {
		Type, Hex, Charset string
		Value              json.RawMessage
	}
	for _, c := range recorded.Lines[value](t, "column-bytes", "values.jsonl") {
		t.Run(fmt.Sprintf("%s/%.24s", c.Type, c.Hex), func(t *testing.T) {
			kind, known := types[c.Type]
			if !known {
				t.Fatal("the test does not know this type")
			}
			column := &change.Column{Type: kind, Declared: c.Type}
			column.Charset, _ = CharsetNamed(c.Charset)
			got, err := Append(nil, column, unhex(t, c.Hex))
			if kind == change.Unsupported {
				if err == nil || !strings.Contains(err.Error(), c.Type+" is not supported") {
					t.Fatalf("got %q, %v; want a refusal by name", got, err)
				}
				return
			}
			var stated string
			if err := json.Unmarshal(c.Value, &stated); err != nil {
				t.Fatal(err)
			}
			if want := canonical(t, kind, stated); err != nil || string(got) != want {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		})
	}
}

// canonical respells the values that the data gives in another notation.
func canonical(t *testing.T, kind change.Type, stated string) string {
	respell := func(pattern, template string) string {
		return regexp.MustCompile(pattern).ReplaceAllString(strings.TrimPrefix(stated, "+"), template)
	}
	switch kind {
	case change.BinaryFloat, change.BinaryDouble:
		width := map[change.Type]int{change.BinaryFloat: 32, change.BinaryDouble: 64}[kind]
		value, err := strconv.ParseFloat(stated, width)
		if err != nil {
			t.Fatal(err)
		}
		return strconv.FormatFloat(value, 'g', -1, width)
	case change.IntervalYear:
		return respell(`^(-?)0*(\d+)-0?(\d+)$`, "${1}P${2}Y${3}M")
	case change.IntervalDay:
		return respell(`^(-?)0*(\d+) 0?(\d+):0?(\d+):0?(\d+)(?:(\.\d*[1-9])|\.)?0*$`, "${1}P${2}DT${3}H${4}M${5}${6}S")
	}
	return stated
}

func TestRecordedRegions(t *testing.T) {
	file, err := os.Open(recorded.Path(t, "column-bytes", "time-zone-regions.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		t.Run(row[1], func(t *testing.T) {
			id, err := strconv.Atoi(row[0])
			if err != nil {
				t.Fatal(err)
			}
			// For a name that IANA has dropped, only the instant can be checked.
			zone, dropped := time.LoadLocation(row[1])
			for _, month := range []time.Month{time.January, time.July} {
				instant := time.Date(2024, month, 15, 23, 30, 0, 0, time.UTC)
				got, err := appendZoned(nil, append(storedTime(instant), 0x80|byte(id>>6), byte(id<<2)))
				parsed, _ := time.Parse(time.RFC3339, string(got))
				if err != nil || !parsed.Equal(instant) || dropped == nil && string(got) != instant.In(zone).Format(zonedLayout) {
					t.Errorf("%v gave %q, %v", instant, got, err)
				}
			}
		})
	}
}
