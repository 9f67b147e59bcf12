package sqlredo

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/regress/recorded"
)

type recordedCase struct {
	ID, Kind, Charset string
	SQL               string `json:"sql_redo"`
	Types             map[string]string
	Expect            struct {
		Op, Owner, Table, RowID, Column, Hex string
		Text                                 *string
		Set, Where                           map[string]any
		Amount, Offset, Length               int64
	}
}

func TestRecordedStatements(t *testing.T) {
	var p Parser
	for _, file := range []string{"dml.jsonl", "lob-xml.jsonl"} {
		for _, c := range recorded.Lines[recordedCase](t, "sql-redo", file) {
			t.Run(c.ID, func(t *testing.T) {
				s, err := p.Parse(contents.Internal, []byte(c.SQL))
				if (err != nil) != (c.Kind == "unescaped-quote") {
					t.Fatalf("a case of the kind %s gave the error %v", c.Kind, err)
				}
				if err == nil {
					checkStatement(t, &c, s)
					checkColumns(t, &c, s.Set, c.Expect.Set)
					checkColumns(t, &c, s.Where, c.Expect.Where)
				}
			})
		}
	}
}

func checkStatement(t *testing.T, c *recordedCase, s *Statement) {
	e := c.Expect
	if s.Op == XMLWrite {
		e.Amount = s.Amount // not stated
	}
	const layout = "%s %s.%s @%s column %s %d/%d/%d"
	got := fmt.Sprintf(layout, opName(s.Op), s.Owner, s.Table, s.RowID, s.Column, s.Amount, s.Offset, s.Length)
	if want := fmt.Sprintf(layout, e.Op, e.Owner, e.Table, e.RowID, e.Column, e.Amount, e.Offset, e.Length); got != want {
		t.Errorf("got %s; want %s", got, want)
	}
	data, want := s.Data, "null"
	if charset, stated := decode.CharsetNamed(c.Charset); stated && data.Kind == Hex {
		text, _ := decode.AppendText(nil, charset, data.Text)
		data = Literal{Kind: Text, Text: text}
	}
	if e.Text != nil {
		want = "<" + *e.Text + ">"
	} else if e.Hex != "" {
		want = "hex<" + e.Hex + ">"
	}
	expect(t, "the data", showLiteral(data), nil, want)
}

func checkColumns(t *testing.T, c *recordedCase, columns []Column, stated map[string]any) {
	if len(columns) != len(stated) {
		t.Fatalf("got %d columns; want %d", len(columns), len(stated))
	}
	for _, column := range columns {
		name, value := string(column.Name), column.Value
		want, named := stated[name]
		if !named {
			t.Fatalf("an unexpected column %s", name)
		}
		expect(t, name, showLiteral(value), nil, statedLiteral(want))
		object, _ := want.(map[string]any)
		iso, _ := object["time"].(string)
		declared, typed := c.Types[name]
		if value.Kind == Null || value.Kind == EmptyLOB || !typed && iso == "" {
			continue
		}
		kind := typeNamed(t, cmp.Or(declared, "VARCHAR2"))
		got, err := roundTrip(new(Converter), change.Column{Type: kind}, value)
		if kind == change.TimestampLocal {
			iso += "+00:00"
		}
		expect(t, name+" converted", got, err, cmp.Or(iso, canonical(kind, value.Text)))
	}
}

// statedLiteral spells an expected value as showLiteral does.
func statedLiteral(value any) string {
	object, ok := value.(map[string]any)
	switch {
	case value == nil:
		return "null"
	case !ok:
		return fmt.Sprintf("<%s>", value)
	case object["text"] != nil:
		return fmt.Sprintf("<%s>", object["text"])
	case object["hex"] != nil:
		digits := object["hex"].(string)
		return "hex<" + strings.Repeat("0", len(digits)%2) + digits + ">"
	}
	expr := object["expr"].(string)
	if _, err := strconv.ParseFloat(expr, 64); err == nil {
		return "number<" + expr + ">"
	}
	return strings.NewReplacer("TO_DATE('", "date<", "TO_TIMESTAMP('", "timestamp<", "TO_TIMESTAMP_TZ('", "zoned<",
		"TO_YMINTERVAL('", "years<", "TO_DSINTERVAL('", "days<", "', '", "|", "')", ">", "/* JSON */ ", "",
		"EMPTY_CLOB()", "empty", "EMPTY_BLOB()", "empty", "Unsupported Type", "unsupported").Replace(expr)
}

// canonical respells a literal's text as package decode writes the value.
func canonical(kind change.Type, text []byte) string {
	respell := func(pattern, template string) string {
		return regexp.MustCompile(pattern).ReplaceAllString(strings.TrimPrefix(string(text), "+"), template)
	}
	switch kind {
	case change.BinaryFloat, change.BinaryDouble:
		width := map[change.Type]int{change.BinaryFloat: 32, change.BinaryDouble: 64}[kind]
		value, _ := strconv.ParseFloat(string(text), width)
		return strconv.FormatFloat(value, 'g', -1, width)
	case change.IntervalYear:
		return respell(`^(-?)0*(\d+)-0?(\d+)$`, "${1}P${2}Y${3}M")
	case change.IntervalDay:
		return respell(`^(-?)0*(\d+) 0?(\d+):0?(\d+):0?(\d+)(?:(\.\d*[1-9])|\.)?0*$`, "${1}P${2}DT${3}H${4}M${5}${6}S")
	case change.Raw, change.BLOB:
		quoted, _ := json.Marshal(text)
		return strings.Trim(string(quoted), `"`)
	}
	return string(text)
}

func typeNamed(t *testing.T, declared string) change.Type {
	kind, known := map[string]change.Type{
		"NUMBER": change.Number, "FLOAT": change.Float, "BINARY_FLOAT": change.BinaryFloat,
		"BINARY_DOUBLE": change.BinaryDouble, "BOOLEAN": change.Boolean, "CHAR": change.Char, "NCHAR": change.Char,
		"VARCHAR2": change.Varchar, "NVARCHAR2": change.Varchar, "DATE": change.Date, "TIMESTAMP": change.Timestamp,
		"TIMESTAMP WITH TIME ZONE": change.TimestampZoned, "TIMESTAMP WITH LOCAL TIME ZONE": change.TimestampLocal,
		"INTERVAL YEAR TO MONTH": change.IntervalYear, "INTERVAL DAY TO SECOND": change.IntervalDay,
		"RAW": change.Raw, "CLOB": change.CLOB, "BLOB": change.BLOB, "XMLTYPE": change.XML,
		"ROWID": change.RowIDType, "UROWID": change.URowID, "JSON": change.Unsupported, "VECTOR": change.Unsupported,
	}[regexp.MustCompile(`\(.*?\)`).ReplaceAllString(declared, "")]
	if !known {
		t.Fatalf("the test does not know the type %s", declared)
	}
	return kind
}

// TestRecordedBytes converts each stated value, and compares with the bytes that Oracle stored.
func TestRecordedBytes(t *testing.T) {
	type value struct {
		Type, Hex, Charset, Region string
		Value                      any
	}
	for _, c := range recorded.Lines[value](t, "column-bytes", "values.jsonl") {
		t.Run(fmt.Sprintf("%s/%.24s", c.Type, c.Hex), func(t *testing.T) {
			column := &change.Column{Type: typeNamed(t, c.Type), Declared: c.Type}
			got, err := new(Converter).Append(nil, column, Literal{Kind: Text, Text: fmt.Append(nil, c.Value)})
			want := strings.ToLower(c.Hex)
			switch {
			case column.Type == change.Unsupported:
				want = "!" + c.Type + " is not supported"
			case column.Type.IsText():
				want = fmt.Sprintf("%x", c.Value) // UTF-8, whatever the character set
			case c.Region != "" && err == nil:
				got, want = got[:len(got)-2], want[:len(want)-4] // an offset takes the region's place
			}
			expect(t, fmt.Sprint(c.Value), hex.EncodeToString(got), err, want)
		})
	}
}
